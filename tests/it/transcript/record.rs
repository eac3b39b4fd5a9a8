//! `transcript record` with our own server: scenarios, stand-ins, settling and the leak guard.

use super::*;

#[test]
fn a_malformed_scenario_is_refused_at_its_place_before_any_call() {
    let s = machine();
    let touch = running(&format!("touch {}/called", s.root.display()));
    let then = |last: Value| json!({"steps": [touch[0], touch[1], last]}).to_string();
    let argument = |value: Value| then(step("mux_kill", json!({"target": value})));
    for (text, fault) in [
        ("".into(), "scenario.json:1:1: EOF"),
        (
            "// é\n{}".into(),
            "scenario.json:1:1: expected value: this is not JSON near `// é`",
        ),
        (
            "{\"steps\": [\n {\"tool\": \"a\"},\n]}".into(),
            "scenario.json:3:1: trailing comma",
        ),
        (
            "{\"steps\": [\n {\"tool\": 1}]}".into(),
            "scenario.json:2:11: invalid type",
        ),
        (
            then(json!({"tool": "a", "args": {}})),
            "unknown field `args`",
        ),
        (then(json!({"caption": "a"})), "missing field `tool`"),
        (
            then(json!({"tool": "a", "expect": {"exit": 1}})),
            "unknown field `exit`",
        ),
        (
            json!({"steps": []}).to_string(),
            "/steps: there must be from 1 to 1000",
        ),
        (
            json!({"steps": vec![&touch[0]; 1001]}).to_string(),
            "/steps: there must be",
        ),
        (
            argument(reference(2, "id")),
            "/steps/2/arguments/target: cannot follow",
        ),
        (
            argument(json!([{"$ref": "steps/0"}])),
            "/steps/2/arguments/target/0: cannot follow",
        ),
        (
            argument(json!({"$ref": "/prompt", "or": 1})),
            "stands alone",
        ),
        (
            then(step("nothing", json!({}))),
            "/steps/2/tool: the server has no tool",
        ),
    ] {
        s.write("cwd/scenario.json", text);
        refused(s.pm(&RECORD), "E_BAD_ARGS", fault);
    }
    assert!(!s.root.join("called").exists() && !s.cwd.join("t.json").exists());
}

#[test]
fn a_scenario_may_have_a_byte_order_mark_and_crlf() {
    let s = machine();
    let text = "\u{feff}{\"prompt\": \"é\",\r\n\"steps\": [{\"tool\": \"pairmux_ls\"}]}\r\n";
    let wide = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [text.as_bytes(), &wide] {
        s.write("cwd/scenario.json", bytes);
        s.pm(&RECORD).expect("created");
        assert_eq!(recorded(&s)["prompt"], "é");
    }
}

#[test]
fn a_reference_that_leads_nowhere_says_what_is_there() {
    let steps = [
        step("mux_ls", json!({})),
        step("mux_kill", json!({"target": reference(0, "id")})),
    ];
    let fault = "/steps/0/structuredContent has next, ok, schema, status, topology";
    refused(record(&machine(), &steps, &[]), "E_BAD_ARGS", fault);
}

#[test]
fn a_failed_recording_leaves_the_old_file_and_no_other() {
    let s = machine();
    let old = s.write("cwd/t.json", "old");
    refused(
        record(&s, &running("false"), &[]),
        "E_INVALID",
        "/steps/1: the exit code is 1",
    );
    let steps = [
        step("mux_kill", json!({"target": "%5"})),
        running("true").remove(1),
    ];
    refused(
        record(&s, &steps, &[]),
        "E_INVALID",
        "mux_kill failed: E_NO_TERMINAL",
    );
    for (output, fault) in [
        ("./scenario.json", "it is the file that is being read"),
        ("missing/t.json", "cannot write missing/t.json"),
        (".", "not a regular file"),
    ] {
        refused(
            record(&s, &steps, &["--output", output]),
            "E_BAD_ARGS",
            fault,
        );
    }
    assert_eq!(std::fs::read_to_string(old).unwrap(), "old");
    assert_eq!(std::fs::read_dir(&s.cwd).unwrap().count(), 2);
}

#[test]
fn each_life_of_the_server_has_a_stand_in_which_is_stale_elsewhere() {
    let s = machine();
    let generation = |step| reference(step, "topology/generation");
    let open = step("mux_new_session", json!({"name": "s"}));
    let kill = |step_seen| {
        step(
            "mux_kill",
            json!({"target": "s", "generation": generation(step_seen)}),
        )
    };
    let mut stale = kill(0);
    stale["expect"] = json!({"error": "E_STALE"});
    record(&s, &[open.clone(), kill(0), open, stale, kill(2)], &[]).expect("created");
    let steps = recorded(&s)["steps"].take();
    let seen = [0, 1, 2].map(|n| steps[n]["tmux"]["generation"].clone());
    assert_eq!(seen, ["generation-1", "", "generation-2"]);

    s.pm(&["mux", "new-session", "s"]).expect("created");
    let stand_in = ["mux", "kill", "s", "--generation", "generation-1"];
    s.pm(&stand_in).fails("E_STALE");
}

#[test]
fn terminals_tasks_and_paths_are_the_same_in_every_run() {
    let s = machine();
    let commit = "pwd; git init -q && git commit -q --allow-empty -m first && git rev-parse HEAD";
    let steps = [
        step("new", json!({"name": "t", "cwd": "/sandbox/project"})),
        step("run", json!({"terminal": "t", "command": commit})),
        step(
            "log",
            json!({"terminal": "t", "since": reference(1, "cursor"), "grep": "x"}),
        ),
        step("ls", json!({})),
        step("task_ls", json!({})),
        step("kill", json!({"terminal": "t"})),
    ];
    record(&s, &steps, &[]).expect("created");
    let output = recorded(&s)["steps"][1]["structuredContent"]["output"].take();
    assert!(
        output.as_str().unwrap().starts_with("/sandbox/project\n"),
        "{output}"
    );
    on_file(&s, "check", &["--rerun"]).expect("ok");
}

#[test]
fn zoom_titles_links_and_odd_names_are_consistent() {
    let s = machine();
    let mut steps = running(
        "tmux split-window -d \\; split-window -dh \\; rename-window 'a|b' \\; \
         new-session -d -s 'x|y' \\; link-window -s s:0 -t 'x|y:5'",
    );
    for change in [
        "set -g pane-border-status top",
        "resize-pane -Z -t %0",
        "set -g pane-border-status bottom",
        "resize-pane -Z -t %0",
    ] {
        steps.push(running(&format!("tmux {change}")).remove(1));
    }
    record(&s, &steps, &[]).expect("created");
    let steps = recorded(&s)["steps"].take();
    let shapes = [1, 2, 3, 4, 5].map(|n| {
        let window = &steps[n]["tmux"]["sessions"][1]["windows"][1];
        assert_eq!(window["name"], "a|b");
        ["top", "height"].map(|member| window["panes"][0][member].as_i64().unwrap())
    });
    assert_eq!(shapes, [[0, 25], [1, 24], [1, 49], [0, 49], [0, 25]]);
}

#[test]
fn a_leak_is_refused_in_any_disguise_and_nothing_is_written() {
    let s = machine();
    // Read from a file, so that only the result shows it.
    let showing = |secret: &str, filter: &str| {
        let file = s.fresh("secret");
        std::fs::write(&file, secret).unwrap();
        running(&format!("cat {} | {filter}", file.display()))
    };
    let (home, cwd) = (s.home.to_str().unwrap(), s.cwd.to_str().unwrap());
    for (steps, fault) in [
        (
            showing(home, "cat"),
            "your home directory appears at /steps/1/",
        ),
        (
            showing(cwd, "sed s,/,%2F,g"),
            "your current directory appears",
        ),
        (showing("mira", "base64"), "your user name appears"),
        (
            showing("Kestrel.local", "fold -w 3"),
            "this machine's name appears",
        ),
        (running("pwd | base64"), "the sandbox's real path appears"),
    ] {
        refused(record(&s, &steps, &[]), "E_LEAK", fault);
        assert!(!s.cwd.join("t.json").exists());
    }
    record(&s, &running("echo mira"), &["--allow", "mira"]).expect("created");
    s.stub("id", "echo root");
    record(&s, &running("echo root"), &[]).expect("created");
}

#[test]
fn a_recording_with_an_image_says_that_the_guard_cannot_read_it() {
    let s = machine();
    let mut steps = running("true");
    assert!(!record(&s, &steps, &[]).mentions("cannot read images"));
    steps.push(step("screenshot", json!({"target": reference(0, "pane")})));
    let reply = record(&s, &steps, &[]).expect("created");
    assert!(reply.mentions("cannot read images"), "{reply}");
}

#[test]
fn a_window_that_is_renamed_while_names_are_checked_is_recorded_with_its_new_name() {
    let s = machine();
    let tmux = crate::support::program("tmux").display().to_string();
    let checks = s.root.join("checks").display().to_string();
    // The second check belongs to the sample that would otherwise agree with the first.
    let script = format!(
        r#"case "$*" in *"list-windows -a"*automatic-rename*)
            [ -e {checks} ] && set -- "$@" ';' rename-window -t @0 renamed
            : >{checks}
        esac
        exec {tmux} "$@""#
    );
    s.stub("tmux", &script);
    record(&s, &running("")[..1], &[]).expect("created");
    let state = &recorded(&s)["steps"][0]["tmux"];
    assert_eq!(state["sessions"][0]["windows"][0]["name"], "renamed");
}
