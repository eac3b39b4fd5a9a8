//! The user's own profiles.

use serde_json::json;

use super::{sandbox, start};
use crate::support::Sandbox;

const AGENTS: &str = "home/.config/pairmux/agents";

/// The profile that the manual builds.
fn example() -> &'static str {
    let manual = include_str!("../../../docs/agent-profiles.md");
    let (_, block) = manual.split_once("```toml\n").unwrap();
    block.split_once("```").unwrap().0
}

#[test]
fn a_file_adds_an_agent_that_can_be_started_and_told() {
    let sandbox = sandbox();
    let script = sandbox.write("agent/toy", include_str!("fake_agent.py"));
    let python = sandbox.python("");
    let (interpreter, _) = python.rsplit_once(' ').unwrap();
    sandbox.stub("toy", &format!("exec {interpreter} {}", script.display()));
    let saved = format!("\u{feff}{}", example().replace('\n', "\r\n"));
    let path = sandbox.write(&format!("{AGENTS}/toy.toml"), saved);
    let listed = sandbox.pm(&["agent", "ls"]);
    let expected = json!({"name": "toy", "source": path, "installed": true});
    assert_eq!(listed["agents"][0], expected);
    assert_eq!(listed["agents"][1]["source"], "built-in");

    let started = sandbox.pm(&["new", "--name", "a", "--agent", "toy"]);
    assert_eq!(started.expect("awaiting-input").text("agent"), "toy");
    let asked = sandbox.pm(&["tell", "a", "run x", "--wait"]);
    super::answer(&sandbox, "a", "1", &asked).expect("answered");
    sandbox.pm(&["wait", "a"]).expect("awaiting-input");
    assert!(sandbox.cwd.join("x").exists());
    let explained = sandbox.text(&["screen", "a", "--explain"]);
    assert!(
        explained.contains("MATCH toy.toml:16  idle: "),
        "{explained}"
    );
}

#[test]
fn a_faulty_file_is_named_with_its_line_and_breaks_nothing_else() {
    let sandbox = sandbox();
    let path = sandbox.write(&format!("{AGENTS}/codex.toml"), "[box]\nlayout = 'round'\n");
    let fault = "/agents/codex.toml, line 2: unknown variant `round`";
    assert!(
        sandbox
            .pm(&["new", "--agent", "codex"])
            .fails("E_BAD_ARGS")
            .to_string()
            .contains(fault)
    );
    assert!(
        sandbox
            .pm(&["doctor"])
            .expect("issues")
            .to_string()
            .contains(fault)
    );
    assert!(sandbox.pm(&["agent", "ls"]).expect("ok").mentions(fault));
    start(&sandbox, "a", &[]);
    sandbox.pm(&["tell", "a", "hi", "--wait"]).expect("replied");

    // The built-in profile does not quietly stand in for the one that was meant to replace it.
    std::fs::rename(&path, path.with_file_name("claude.toml")).unwrap();
    assert_eq!(sandbox.pm(&["screen", "a"])["screen"]["state"], "unknown");
    assert!(
        sandbox
            .pm(&["tell", "a", "hi"])
            .fails("E_BAD_ARGS")
            .to_string()
            .contains("line 2")
    );
}

#[test]
fn a_check_scores_captures_against_their_labels() {
    let sandbox = Sandbox::new();
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/agent/screens");
    assert_eq!(
        sandbox.pm(&["agent", "check", own]).expect("ok")["failed"],
        0
    );

    sandbox.write(
        "cwd/a.ansi",
        include_str!("screens/claude-quote-90x28.ansi"),
    );
    let label = json!({"screens": {"a.ansi": {"agent": "claude", "state": "working"}}});
    sandbox.write("cwd/labels.json", label.to_string());
    let failed = sandbox.pm(&["agent", "check", "."]).fails("E_INVALID");
    assert_eq!(failed["misreadings"][0]["grade"], "unsafe");
    sandbox
        .pm(&["agent", "check", "missing"])
        .fails("E_BAD_ARGS");
}

#[test]
fn a_plug_in_is_installed_and_removed_whole_and_another_file_is_left_alone() {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join(".pi/agent/extensions/pairmux.js");
    let change = |verb| sandbox.pm(&["agent", verb, "pi"])["changed"].clone();
    assert_eq!([change("install"), change("install")], [true, false]);
    assert!(
        std::fs::read_to_string(&path)
            .unwrap()
            .contains("pairmux\", [\"agent\"")
    );
    assert_eq!([change("uninstall"), change("uninstall")], [true, false]);
    assert!(!path.exists());
    std::fs::write(&path, "mine").unwrap();
    sandbox.pm(&["agent", "install", "pi"]).fails("E_BAD_ARGS");
    sandbox
        .pm(&["agent", "install", "aider"])
        .fails("E_BAD_ARGS");
}
