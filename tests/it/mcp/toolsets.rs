//! Which tools are offered, and how they are described.

use serde_json::{Value, json};

use crate::support::{Client, Sandbox};

fn names(client: &Client) -> String {
    let name = |tool: &Value| tool["name"].as_str().unwrap().replace("pairmux_", "");
    Vec::from_iter(client.tools.iter().map(name)).join(" ")
}

#[test]
fn the_tools_with_their_hints_and_arguments() {
    let s = Sandbox::new();
    let line = |tool: &Value| {
        let mut line = format!("{} [", tool["name"].as_str().unwrap());
        for (hint, letter) in [
            ("readOnly", 'R'),
            ("destructive", 'D'),
            ("idempotent", 'I'),
            ("openWorld", 'O'),
        ] {
            let holds = tool["annotations"][format!("{hint}Hint")]
                .as_bool()
                .unwrap();
            line.extend(holds.then_some(letter));
        }
        line.push(']');
        let input = &tool["inputSchema"];
        for (name, schema) in input["properties"].as_object().unwrap() {
            let is_required = input["required"]
                .as_array()
                .is_some_and(|all| all.contains(&json!(name)));
            line += &format!(" {name}{}", if is_required { "*" } else { "" });
            if schema["type"] != "string" {
                line += &format!(":{}", schema["type"]).replace('"', "");
            }
        }
        line
    };
    let tools = Client::new(&s, &["--toolsets", "all"]).tools;
    insta::assert_snapshot!(Vec::from_iter(tools.iter().map(line)).join("\n"), @r"
    pairmux_new [DO] agent command cwd env:array host journal_limit max_bytes:integer name shell size timeout until until_port:integer until_url
    pairmux_run [DO] command* create:boolean cwd detach:boolean env:array head:integer host max_bytes:integer nested:boolean shell size tail:integer terminal* timeout until until_port:integer until_url
    pairmux_peek [RI] host max_bytes:integer screen:boolean since tail:integer terminal*
    pairmux_wait [O] all:boolean command_id:[integer,string] done:boolean fail_fast:boolean gone head:integer host human:boolean idle_ms:integer max_bytes:integer note:boolean notify:boolean pattern port:integer prompt:boolean since tail:integer terminal* timeout url visible
    pairmux_send [DO] choose click click_at enter:boolean head:integer host keys:array max_bytes:integer paste:boolean scroll sequence:array tail:integer terminal* text timeout toggle:boolean until wait:boolean
    pairmux_log [RI] command_id:[integer,string] context:integer grep head:integer host max_bytes:integer max_matches:integer prev:boolean range since tail:integer terminal* turns:boolean
    pairmux_ls [RI] all_hosts:boolean host tree:boolean
    pairmux_kill [D] all:boolean force:boolean grace host terminal
    pairmux_note [] host terminal* text*
    pairmux_doctor [I] host
    pairmux_history [RI] host prev:boolean tail:integer terminal*
    pairmux_restart [DO] cwd force:boolean host terminal*
    pairmux_restore [IO] dry_run:boolean host terminals:array
    pairmux_events [O] all_hosts:boolean assume_busy:boolean branch host interval lines:integer max:integer max_bytes:integer notify:boolean on pane pattern session since status terminal:array timeout tree:boolean window
    pairmux_report [] host text*
    pairmux_tell [DO] clear:boolean command:boolean host max_bytes:integer terminal* text* timeout wait:boolean
    pairmux_screen [RI] explain:boolean file host terminal
    pairmux_answer [DO] cancel:boolean fingerprint host number:integer numbers:array submit:boolean terminal* text trust:boolean
    pairmux_agent_ls [RI] host profile
    pairmux_agent_check [RI] dir* host
    pairmux_agent_install [I] agent* dry_run:boolean host
    pairmux_agent_uninstall [DI] agent* dry_run:boolean host
    pairmux_supervise [DO] assume_busy:boolean branch continuous:boolean goal host interval lines:integer max_handoffs:integer on pane pattern session supervisor* timeout tree:boolean window worker:array
    pairmux_skill_install [DI] dry_run:boolean host target
    pairmux_task_start [DO] agent base branch cmd from host prompt* repo setup timeout trust:boolean
    pairmux_task_ls [RI] host repo
    pairmux_task_report [RI] branch* host max_bytes:integer repo
    pairmux_task_diff [RI] branch* host max_bytes:integer repo
    pairmux_task_log [RI] all:boolean branch* host max_bytes:integer repo test:boolean
    pairmux_task_sync [DO] branch* host message repo tell:boolean timeout
    pairmux_task_resume [IO] all:boolean branch dry_run:boolean host repo
    pairmux_task_complete [DO] branch* expect force:boolean host message no_merge:boolean repo squash:boolean teardown test timeout
    pairmux_task_abort [D] branch* host repo teardown
    pairmux_task_trust [DI] dry_run:boolean host repo
    pairmux_prune [DI] dry_run:boolean force:boolean host older_than terminal
    pairmux_mux_ls [RI] generation host
    pairmux_mux_capture [RI] ansi:boolean generation host lines:integer max_bytes:integer target*
    pairmux_mux_search [RI] generation host max:integer pattern* target
    pairmux_mux_new_session [DO] cmd cwd generation host name* size
    pairmux_mux_new_window [DO] cmd cwd generation host name session*
    pairmux_mux_split [DO] cmd cwd generation host pane* right:boolean
    pairmux_mux_rename [I] generation host name* target*
    pairmux_mux_resize [I] generation height:integer host target* width:integer
    pairmux_mux_select [I] generation host target*
    pairmux_mux_layout [I] generation host layout* window*
    pairmux_mux_send [DO] choose click click_at enter:boolean generation head:integer host key:array max_bytes:integer pane* paste:boolean scroll sequence:array tail:integer text timeout toggle:boolean until wait:boolean
    pairmux_mux_run [DO] command* generation head:integer host max_bytes:integer pane* tail:integer timeout
    pairmux_mux_kill [D] force:boolean generation host target*
    pairmux_mux_adopt [] generation host name* pane*
    pairmux_screenshot [RI] host scale:integer target* theme
    ");
}

#[test]
fn schemas_are_valid_and_descriptions_short_and_free_of_the_command_line() {
    let s = Sandbox::new();
    for tool in Client::new(&s, &["--toolsets", "all"]).tools {
        let (input, output) = (&tool["inputSchema"], &tool["outputSchema"]);
        assert!(
            jsonschema::meta::is_valid(input) && jsonschema::meta::is_valid(output),
            "{tool}"
        );
        assert_eq!(input["additionalProperties"], false);
        assert!(!tool.to_string().contains(r#""enum":[]"#), "{tool}");
        let arguments = input["properties"].as_object().unwrap().values();
        for described in arguments.chain([&tool]) {
            let text = described["description"].as_str().unwrap();
            let is_for_a_shell = text.contains("--") || text.contains("standard input");
            assert!(text.len() < 260 && !is_for_a_shell, "{text}");
        }
    }
}

#[test]
fn only_the_chosen_tools_are_listed_or_callable() {
    let s = Sandbox::with_shell("bash");
    let offered = |flags| names(&Client::new(&s, flags));
    let terminal =
        "new run peek wait send log ls kill note doctor history restart restore events report";
    assert_eq!(offered(&[]), terminal);
    let tasks = "task_start task_ls task_report task_diff task_log task_sync task_resume task_complete task_abort task_trust";
    assert_eq!(
        offered(&["--toolsets", "task,terminal,task"]),
        format!("{terminal} {tasks}")
    );
    assert_eq!(
        offered(&["--toolsets", "task", "--toolsets=terminal"]),
        format!("{terminal} {tasks}")
    );

    let mut reader = Client::new(&s, &["--toolsets", "terminal,task", "--read-only"]);
    assert_eq!(
        names(&reader),
        "peek log ls history task_ls task_report task_diff task_log"
    );
    for (tool, why) in [
        ("kill", "without --read-only"),
        ("mux_ls", "mux in --toolsets"),
        ("nope", "no tool"),
    ] {
        let params = json!({"name": format!("pairmux_{tool}"), "arguments": {"terminal": "t"}});
        let error = reader.request("tools/call", params)["error"].take();
        assert!(
            error["code"] == -32602 && error["message"].as_str().unwrap().contains(why),
            "{error}"
        );
    }
    s.pm(&["peek", "t"]).expect("idle");
}

#[test]
fn an_unknown_toolset_stops_the_start() {
    let s = Sandbox::new();
    for sets in ["terminal,bogus", "terminal,"] {
        let refused = s
            .pm(&["mcp", "serve", "--toolsets", sets])
            .fails("E_BAD_ARGS");
        assert!(
            refused.exit_status == 2
                && refused
                    .to_string()
                    .contains("terminal, agent, task, mux, all"),
            "{refused}"
        );
    }
}

#[test]
fn a_start_that_fails_says_why_on_standard_error_only() {
    let output = Sandbox::new()
        .pairmux(&["mcp", "serve", "--toolsets", "x"])
        .output()
        .unwrap();
    assert!(
        output.stdout.is_empty() && output.status.code() == Some(2),
        "{output:?}"
    );
    assert!(String::from_utf8_lossy(&output.stderr).contains("invalid value 'x'"));
}

#[test]
fn a_renamed_argument_is_understood_under_both_names_but_not_twice() {
    let s = Sandbox::new();
    let mut client = Client::new(&s, &["--toolsets", "mux"]);
    for (session, argument) in [("a", "cmd"), ("b", "command")] {
        let made = client.reply(
            "mux_new_session",
            json!({"name": session, argument: "exec cat"}),
        );
        let sessions = made["topology"]["sessions"].as_array().unwrap();
        assert_eq!(
            sessions.last().unwrap()["windows"][0]["panes"][0]["command"],
            "cat"
        );
    }
    for (tool, arguments, fault) in [
        (
            "mux_split",
            json!({"pane": "%0", "cmd": "a", "command": "b"}),
            "are the same argument",
        ),
        ("mux_send", json!({"text": "x"}), "missing field `pane`"),
        (
            "mux_send",
            json!({"pane": "%0", "txet": "x"}),
            "unknown field `txet`; the tool takes choose,",
        ),
        (
            "mux_resize",
            json!({"target": "%0", "width": 10_001}),
            "width must be at most 10000",
        ),
    ] {
        let result = client.call(tool, arguments);
        assert!(
            result["content"][0]["text"]
                .as_str()
                .unwrap()
                .contains(fault),
            "{result}"
        );
    }
}
