//! Tasks whose agent is interactive.

use super::project::Project;
use crate::support::until;

const PROMPT: &str = "Fix it; don't $(touch x)!\n修复 it";
const START: [&str; 6] = ["start", PROMPT, "--branch", "t", "--agent", "claude"];

fn with_agent() -> Project {
    let project = Project::new();
    let script = project.write("fake/claude.py", include_str!("agent.py"));
    let python = project.python("");
    let python = python.split(' ').next().unwrap();
    project.stub("claude", &format!("exec {python} {}", script.display()));
    project
}

#[test]
fn the_prompt_arrives_and_the_terminal_takes_wait_and_tell() {
    let project = with_agent();
    project.task(&START).expect("created");
    project.pm(&["wait", "t"]).expect("awaiting-input");
    project
        .pm(&["tell", "t", "now ask", "--wait"])
        .expect("awaiting-input");
    project.task(&["complete", "t"]).fails("E_BUSY");
    let screen = project.pm(&["screen", "t"]);
    let fingerprint = screen["screen"]["dialog"]["fingerprint"].as_str().unwrap();
    project
        .pm(&["answer", "t", "1", "--fingerprint", fingerprint])
        .expect("answered");
    project.pm(&["wait", "t"]).expect("awaiting-input");
    project.task(&["complete", "t"]).expect("merged");
    assert_eq!(project.sh("cat told"), format!("{PROMPT}\nnow ask"));
    project.assert_clean("master");
}

#[test]
fn a_trust_menu_gets_no_key_unless_that_was_asked_for() {
    let project = with_agent();
    project.write("home/untrusted", "");
    let refused = project.task(&START).fails("E_UNSAFE");
    assert_eq!(refused["screen"]["dialog"]["kind"], "trust");
    assert_eq!(refused["task"]["status"], "awaiting-input");
    project
        .task(&[&START[..], &["--trust"]].concat())
        .expect("created");
    assert_eq!(project.sh("cat .worktrees/t/told"), PROMPT);
    assert_eq!(project.tasks().len(), 1);
}

#[test]
fn a_start_that_is_killed_while_it_types_delivers_the_prompt_once() {
    for typed in ["text", "enter"] {
        let project = with_agent();
        let job = project.start(&[&["task"], &START[..]].concat());
        let sent = format!(
            "cat ~/.local/state/pairmux/.sockets/*/t/index.jsonl | grep '\"{typed}\"[,}}]' || true"
        );
        until("the key", || !project.sh(&sent).is_empty());
        drop(job);
        let again = project.task(&START);
        assert!(
            again.status() == "created" || again["error"]["code"] == "E_EXISTS",
            "{again}"
        );
        assert_eq!(project.sh("cat .worktrees/t/told"), PROMPT, "{typed}");
    }
}

#[test]
fn a_prompt_or_an_agent_that_cannot_work_leaves_nothing() {
    let project = with_agent();
    let start =
        |prompt, flags: &[&str]| project.task(&[&["start", prompt, "--agent"], flags].concat());
    start("!rm -r x", &["claude"]).fails("E_UNSAFE");
    start("a\x1b[201~", &["claude"]).fails("E_BAD_ARGS");
    start("go", &["nobody"]).fails("E_BAD_ARGS");
    assert_eq!(start("go", &["claude", "--cmd", "true"]).exit_status, 2);
    project.stub("claude", "echo please log in; exit 1");
    assert_eq!(
        start("go", &["claude"]).fails("E_BAD_ARGS").output(),
        "please log in"
    );
    project.assert_clean("master");
}

#[test]
fn one_tasks_agent_can_supervise_anothers() {
    let project = with_agent();
    project.task(&START).expect("created");
    project.begin("worker", "printf 'Which colour? '; read -r line", &[]);
    let selection = [
        "--branch",
        "worker",
        "--on",
        "needs-input",
        "--timeout",
        "60s",
    ];
    let reply = project.pm(&[&["supervise", "--supervisor", "t"], &selection[..]].concat());
    assert_eq!(
        reply["handoffs"].as_array().map(Vec::len),
        Some(1),
        "{reply}"
    );
    assert!(
        project
            .sh("cat .worktrees/t/told")
            .contains("Which colour?")
    );
}

#[test]
fn a_worktree_is_not_removed_under_another_terminal_that_works_in_it() {
    let project = with_agent();
    project.work("t", "echo work > file");
    let tree = project.tree("t");
    let open = |name, more: &[&str]| {
        project.pm(&[
            &["new", "--name", name, "--cwd", tree.to_str().unwrap()],
            more,
        ]
        .concat())
    };
    open("shell", &[]).expect("created");
    project
        .pm(&["run", "shell", "read -r line"])
        .expect("awaiting-input");
    assert!(
        project
            .task(&["complete", "t"])
            .fails("E_BUSY")
            .to_string()
            .contains("shell is at work")
    );
    project
        .pm(&["send", "shell", "--enter", "--wait"])
        .expect("done");

    open("hand", &["--agent", "claude"]).expect("awaiting-input");
    let asked = project.pm(&["tell", "hand", "ask", "--wait"]);
    assert!(
        project
            .task(&["complete", "t"])
            .fails("E_BUSY")
            .to_string()
            .contains("hand is at work")
    );
    let fingerprint = asked["screen"]["dialog"]["fingerprint"].as_str().unwrap();
    project
        .pm(&["answer", "hand", "1", "--fingerprint", fingerprint])
        .expect("answered");
    project.pm(&["wait", "hand"]).expect("awaiting-input");
    assert!(
        project
            .task(&["complete", "t"])
            .expect("merged")
            .mentions("still running")
    );
}

#[test]
fn a_report_has_a_humans_notes_and_not_ours() {
    let project = with_agent();
    project.task(&START).expect("created");
    project.pm(&["note", "t", "STOP"]).expect("noted");
    project.pm(&["kill", "t"]).expect("killed");
    assert_eq!(
        project.task(&["report", "t"])["notes"],
        serde_json::json!(["STOP"])
    );
    assert!(!project.text(&["peek", "t"]).contains("  killed"));
}
