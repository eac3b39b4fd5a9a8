//! Calling tools: arguments, malformed messages, progress and cancellation.

use serde_json::json;

use crate::support::{Client, Sandbox, until};

#[test]
fn a_session_with_the_later_options() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &[]);
    let mut reply = |tool, arguments| client.call(tool, arguments)["structuredContent"].take();
    let asked = reply(
        "run",
        json!({"terminal": "t", "command": "read x; echo \"<$x>\"", "create": true}),
    );
    assert_eq!(asked["prompt"]["kind"], "open");
    let sequence = json!([{"text": "ab"}, {"key": "BSpace"}, {"text": "--json"}]);
    let done = reply(
        "send",
        json!({"terminal": "t", "sequence": sequence, "enter": true, "wait": true}),
    );
    assert!(
        done["output"].as_str().unwrap().ends_with("<a--json>"),
        "{done}"
    );
    assert_eq!(
        reply("wait", json!({"terminal": "t", "command_id": 1}))["exit_code"],
        0
    );
    assert_eq!(
        reply("run", json!({"terminal": "t", "command": "-"}))["error"]["code"],
        "E_BAD_ARGS"
    );
}

#[test]
fn bad_arguments_are_explained_without_an_envelope() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &[]);
    for (tool, arguments, fault) in [
        (
            "peek",
            json!({"terminal": "t", "tail": null}),
            "tail must be of type integer",
        ),
        (
            "peek",
            json!({"terminal": "t", "tail": 0}),
            "tail must be at least 1",
        ),
        (
            "peek",
            json!({"terminal": "t", "bogus": 1}),
            "unknown field `bogus`",
        ),
        ("run", json!({"terminal": "t"}), "missing field `command`"),
        (
            "run",
            json!({"terminal": "t", "command": "x", "timeout": "5"}),
            "with a unit",
        ),
        ("kill", json!({}), "either"),
    ] {
        let result = client.call(tool, arguments);
        assert!(
            result["isError"] == true && result.get("structuredContent").is_none(),
            "{result}"
        );
        assert!(
            result["content"][0]["text"]
                .as_str()
                .unwrap()
                .contains(fault),
            "{result}"
        );
    }
}

#[test]
fn malformed_messages_get_their_error_and_the_server_goes_on() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &[]);
    for (line, code) in [
        ("{", -32700),
        ("[]", -32600),
        (
            r#"{"jsonrpc":"2.0","id":1,"method":"ping","extra":1}"#,
            -32600,
        ),
        (r#"{"jsonrpc":"2.0","id":1,"method":"initialize"}"#, -32600),
        (
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}"#,
            -32602,
        ),
        (
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":"x"}}"#,
            -32602,
        ),
        (&" ".repeat(9 << 20), -32600),
    ] {
        client.write(line);
        assert_eq!(client.read()["error"]["code"], code, "{}", line.trim());
    }
    assert_eq!(client.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn waits_block_no_call_and_a_cancelled_run_frees_its_lock() {
    let s = Sandbox::with_shell("bash");
    let mut client = Client::new(&s, &[]);
    for id in 1..50 {
        client.begin(id, "wait", json!({"terminal": "t", "pattern": "never"}));
    }
    let gate = s.gate();
    client.begin(
        50,
        "run",
        json!({"terminal": "t", "command": format!("{gate}; echo went on")}),
    );
    s.until_status("t", "running");
    client.write(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 50}}),
    );
    until("the lock to go", || {
        client.call("ls", json!({}))["structuredContent"]["terminals"][0]
            .get("lock_holder")
            .is_none()
    });
    gate.open();
    s.pm(&["wait", "t", "--cmd", "1"]).done(0, "went on");
    client.leave();
}

#[test]
fn waits_past_the_limit_are_refused_and_other_calls_go_on() {
    let s = Sandbox::with_shell("bash");
    let mut limited = s.command("sh");
    limited.args(["-c", "ulimit -n 256; exec pairmux mcp serve"]);
    let mut client = Client::of(&s, &mut limited);
    for id in 0..33 {
        client.begin(id, "wait", json!({"terminal": "t", "pattern": "never"}));
    }
    let refused = client.read();
    assert_eq!(
        refused["result"]["structuredContent"]["error"]["code"],
        "E_BUSY"
    );
    assert_eq!(
        client.reply("peek", json!({"terminal": "t"}))["status"],
        "idle"
    );
    let other = (refused["id"].as_u64().unwrap() + 1) % 33;
    client.write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": other}}));
    until("a place to come free", || {
        client.reply("run", json!({"terminal": "t", "command": "true"}))["status"] == "done"
    });
}

#[test]
fn a_long_run_reports_its_latest_line_until_it_ends() {
    let s = Sandbox::with_shell("bash");
    let mut client = Client::new(&s, &[]);
    let gate = s.gate();
    let arguments = json!({"terminal": "t", "command": format!("echo step $((1 + 1)); {gate}")});
    let params =
        json!({"name": "pairmux_run", "arguments": arguments, "_meta": {"progressToken": "p"}});
    client.write(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
    let mut counts = Vec::new();
    until("two notifications, the last with the line", || {
        let note = client.read();
        assert_eq!(note["method"], "notifications/progress");
        assert_eq!(note["params"]["progressToken"], "p");
        counts.push(note["params"]["progress"].as_f64().unwrap());
        counts.len() > 1 && note["params"]["message"] == "step 2"
    });
    assert!(counts.is_sorted_by(|a, b| a < b), "{counts:?}");
    gate.open();
    until("the result", || client.read()["id"] == 1);
    client.leave();
}

#[test]
fn a_path_in_an_argument_cannot_reach_the_protocol() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &["--toolsets", "agent"]);
    let reply = client.reply("screen", json!({"file": "/dev/stdin"}));
    assert_eq!(reply["screen"]["state"], "unknown");
}

#[test]
fn a_client_whose_version_is_refused_can_fall_back_to_a_handshake() {
    let s = Sandbox::new();
    let mut client = Client::silent(&s, &mut s.pairmux(&["mcp", "serve"]));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2099-01-01", "io.modelcontextprotocol/clientCapabilities": {}});
    assert_eq!(
        client.request("tools/list", json!({"_meta": meta}))["error"]["code"],
        -32022
    );
    client.write(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}),
    );
    let hello = json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    assert_eq!(
        client.request("initialize", hello)["result"]["protocolVersion"],
        "2024-11-05"
    );
}

#[test]
fn the_servers_budget_holds_for_every_call_that_gives_none() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &["--max-bytes", "100"]);
    let run = json!({"terminal": "t", "command": "seq 1000", "create": true});
    for (tool, arguments) in [
        ("run", run),
        ("log", json!({"terminal": "t", "command_id": "last"})),
        ("log", json!({"terminal": "t", "grep": "1"})),
        ("new", json!({"command": "seq 1000", "until": "^1000"})),
    ] {
        let reply = client.reply(tool, arguments);
        let length = reply["output"].as_str().unwrap().len();
        assert!(length <= 100 && reply["truncated"].is_object(), "{reply}");
    }
    let whole = json!({"terminal": "t", "command_id": 1, "max_bytes": 0});
    assert!(client.reply("log", whole)["truncated"].is_null());
}

#[test]
fn output_that_is_too_large_for_a_result_is_cut() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &[]);
    // JSON doubles the size of each quote.
    let command = r#"printf '%0600000d\n' 0 | tr 0 '"'; printf '%0600000d\n' 0"#;
    let run = json!({"terminal": "t", "command": command, "create": true, "max_bytes": 0});
    let log = json!({"terminal": "t", "command_id": 1});
    for reply in [client.reply("run", run), client.reply("log", log)] {
        assert_eq!(reply["truncated"]["get_full"], "pairmux log t --cmd 1");
    }
    let fitting = client.reply("log", json!({"terminal": "t", "grep": "^0+$"}));
    assert!(fitting["output"].as_str().unwrap().len() > 600_000);
}
