//! What real clients need beyond the protocol.

use serde_json::json;

use crate::support::{Client, Sandbox};

#[test]
fn geminis_own_argument_is_let_through() {
    let s = Sandbox::new();
    let reply = Client::new(&s, &[]).reply("ls", json!({"wait_for_previous": true}));
    assert_eq!(reply["status"], "ok");
}

#[test]
fn both_forms_of_a_result_say_what_happened_before_the_output() {
    let s = Sandbox::with_shell("bash");
    let mut client = Client::new(&s, &[]);
    let command = "seq 3; read -p 'Name: '";
    client.begin(1, "run", json!({"terminal": "t", "command": command}));
    let line = client.read_line().replace('\\', "");
    let (text, structured) = line.split_once("structuredContent").unwrap();
    for form in [text, structured] {
        let at = |name| form.find(&format!("\"{name}\":")).unwrap();
        let places = ["ok", "status", "prompt", "next", "cursor", "output"].map(at);
        assert!(places.is_sorted(), "{form}");
    }
}

#[test]
fn only_codex_gets_a_picture_without_structured_content() {
    let s = Sandbox::with_shell("bash");
    for (name, is_structured) in [("codex-mcp-client", false), ("claude-code", true)] {
        let mut server = s.pairmux(&["mcp", "serve", "--toolsets", "mux"]);
        let mut client = Client::named(name, &s, &mut server);
        for tool in &client.tools {
            let has_schema = is_structured || tool["name"] != "pairmux_screenshot";
            assert_eq!(tool.get("outputSchema").is_some(), has_schema, "{tool}");
        }
        let result = client.call("screenshot", json!({"target": "t"}));
        assert_eq!(result["content"][1]["type"], "image");
        assert_eq!(result.get("structuredContent").is_some(), is_structured);
        assert_eq!(client.reply("mux_ls", json!({}))["status"], "ok");
    }
}

#[test]
fn a_server_that_no_shell_started_gets_the_login_shells_path() {
    let mut s = Sandbox::new();
    s.set("SHELL", crate::support::program("zsh"));
    s.write("home/.zprofile", "echo welcome; PATH=/opt/brew/bin:$PATH\n");
    for (terminal, is_from_a_shell) in [("desktop", false), ("shell", true)] {
        let mut server = s.pairmux(&["mcp", "serve"]);
        server.envs(is_from_a_shell.then_some(("SHLVL", "1")));
        let arguments = json!({"terminal": terminal, "command": "echo $PATH", "create": true});
        let reply = Client::of(&s, &mut server).reply("run", arguments);
        let path = reply["output"].as_str().unwrap();
        assert_eq!(path.contains(":/opt/brew/bin:"), !is_from_a_shell, "{path}");
    }
}
