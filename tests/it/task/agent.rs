//! Tasks whose agent is interactive.

use super::project::Project;
use crate::support::until;

const PROMPT: &str = "Fix it; don't $(touch x)!\n修复 it";
const START: [&str; 6] = ["start", PROMPT, "--branch", "t", "--agent", "claude"];

pub fn with_agent() -> Project {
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
    start("go", &["claude", "--cmd", "claude;"]).fails("E_BAD_ARGS");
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

#[test]
fn an_agent_takes_a_command_from_a_flag_or_from_the_repository() {
    let project = with_agent();
    project.stub("logged", r#"echo "$1" >>~/models; exec claude"#);
    project.sh(r#"printf 'agent = "claude"\ncmd = "logged usual"' >.pairmux.toml"#);
    let start = |flags: &[&str]| project.task(&[&["start", "go"], flags].concat());
    start(&["--agent", "claude", "--cmd", "logged own # cheap"]).expect("created");
    start(&[]).fails("E_UNSAFE");
    project.task(&["trust"]).expect("trusted");
    assert_eq!(start(&[]).expect("created")["task"]["agent"], "claude");
    assert_eq!(
        project.sh("cat ~/models .worktrees/*/told"),
        "own\nusual\ngo\ngo"
    );
}

#[test]
fn sync_asks_the_agent_to_resolve_a_conflict() {
    let project = with_agent();
    project.task(&START).expect("created");
    project.pm(&["wait", "t"]).expect("awaiting-input");
    project.sh("echo theirs >.worktrees/t/a; echo ours >a; git commit -qam ours");
    let refused = project.task(&["sync", "t", "--tell"]).fails("E_CONFLICT");
    assert_eq!(refused["told"], true, "{refused}");
    assert!(
        project
            .sh("cat .worktrees/t/told")
            .contains("conflicts in: a.")
    );
}

#[test]
fn rows_say_what_the_agent_asks_and_that_it_has_finished() {
    let project = with_agent();
    project.pm(&["new", "--name", "t", "--agent", "claude"]);
    let row = || project.pm(&["ls"])["terminals"][0].clone();
    assert!(row()["unseen"].is_null());
    let asked = project.pm(&["tell", "t", "ask", "--wait"]);
    let event = project
        .pm(&["events", "--wait", "--on", "needs-input"])
        .to_string();
    let fingerprint = asked["screen"]["dialog"]["fingerprint"].as_str().unwrap();
    assert!(
        event.contains(fingerprint) && event.contains("Bash command"),
        "{event}"
    );
    project.pm(&["answer", "t", "1", "--fingerprint", fingerprint]);
    project.pm(&["wait", "t"]).expect("awaiting-input");
    assert_eq!(row()["unseen"], true);
    assert!(project.text(&["ls"]).contains("[claude:idle]  [unseen]"));
}

#[test]
fn supervise_reports_a_handoff_while_it_goes_on() {
    let project = with_agent();
    project.task(&START).expect("created");
    project.begin("worker", "printf 'Which colour? '; read -r line", &[]);
    let supervise =
        "exec pairmux supervise --supervisor t --continuous --on needs-input worker >~/out";
    let mut job = project.spawn(project.command("sh").args(["-c", supervise]));
    until("the report", || {
        project
            .sh("cat ~/out || true")
            .contains("handed over worker")
    });
    assert!(job.is_running());
}
