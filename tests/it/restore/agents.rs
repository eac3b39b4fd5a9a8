//! Coding agents and tasks come back in their own conversations.

use std::fs;

use serde_json::{Value, json};

use super::each;
use crate::support::{Sandbox, python, until};

pub fn sandbox() -> Sandbox {
    let s = Sandbox::new();
    let script = s.write("agent/claude", include_str!("agent.py"));
    s.stub(
        "claude",
        &format!("exec {} {} \"$@\"", python().display(), script.display()),
    );
    s
}

/// One member of each entry of the stand-in's log that has it.
fn logged(s: &Sandbox, member: &str) -> Vec<Value> {
    let log = fs::read_to_string(s.home.join("log")).unwrap_or_default();
    let entries = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries
        .filter_map(|entry| entry.get(member).cloned())
        .collect()
}

fn start(s: &Sandbox, name: &str, command: &str) {
    s.pm(&["new", "--name", name, "--agent", "claude", "--cmd", command])
        .expect("awaiting-input");
}

#[test]
fn an_agent_resumes_its_latest_conversation_with_its_flags_and_is_sent_nothing() {
    let mut s = sandbox();
    s.set("CLAUDE_CONFIG_DIR", s.root.join("agent"));
    start(&s, "t", "claude --model big 'first prompt'");
    s.pm(&["tell", "t", "one", "--wait"]).expect("replied");
    s.human("/clear\r");
    until("the next conversation", || {
        !logged(&s, "cleared").is_empty()
    });
    s.pm(&["tell", "t", "two", "--wait"]).expect("replied");
    s.lose_server();
    s.set("CLAUDE_CONFIG_DIR", s.root.join("elsewhere"));
    s.pm(&["restore"]).expect("restored");
    s.pm(&["tell", "t", "three", "--wait"]).expect("replied");
    let conversations = logged(&s, "conversation");
    assert!(conversations[0] != conversations[1] && conversations[1] == conversations[2]);
    assert_eq!(
        logged(&s, "started")[1],
        json!(["--resume", conversations[1], "--model", "big"])
    );
    assert_eq!(logged(&s, "told"), ["one", "two", "three"]);
    s.pm(&["restart", "t"]).expect("restarted");
    assert_eq!(
        logged(&s, "started")[2],
        json!(["--model", "big", "first prompt"])
    );
}

#[test]
fn a_conversation_that_is_unknown_empty_open_or_gone_is_not_passed_off_as_resumed() {
    let s = sandbox();
    start(&s, "unknown", "claude --bare");
    start(&s, "empty", "claude");
    for name in ["open", "gone"] {
        start(&s, name, "claude");
        s.pm(&["tell", name, "hello", "--wait"]).expect("replied");
    }
    s.lose_server();
    let conversations = logged(&s, "conversation");
    let [open, gone] = [0, 1].map(|number| conversations[number].as_str().unwrap());
    fs::remove_file(s.home.join(gone)).unwrap();
    start(&s, "by-hand", &format!("claude --resume {open}"));
    let reply = s.pm(&["restore"]);
    assert_eq!(each(&reply, "restored", "terminal"), ["empty"]);
    assert_eq!(
        each(&reply, "skipped", "terminal"),
        ["gone", "open", "unknown"]
    );
    let reasons = each(&reply, "skipped", "reason");
    for (reason, words) in
        reasons
            .iter()
            .zip(["No conversation found", "is open in pid", "unknown"])
    {
        assert!(reason.as_str().unwrap().contains(words), "{reason}");
    }
}

#[test]
fn a_lost_task_is_resumed_and_can_still_be_completed() {
    let s = sandbox().with_repository();
    s.pm(&[
        "task", "start", "work", "--branch", "a", "--agent", "claude",
    ])
    .expect("created");
    s.pm(&[
        "task",
        "start",
        "sleep 600",
        "--branch",
        "b",
        "--cmd",
        "sh -c",
    ])
    .expect("created");
    s.pm(&["wait", "a"]).expect("awaiting-input");
    s.lose_server();
    let listing = s.pm(&["task", "ls"]);
    assert_eq!(each(&listing, "tasks", "status"), ["lost", "lost"]);
    assert!(listing.mentions("pairmux task resume"));
    s.pm(&["task", "resume"]).fails("E_BAD_ARGS");
    let reply = s.pm(&["task", "resume", "--all"]).expect("restored");
    assert_eq!(each(&reply, "restored", "terminal"), ["a"]);
    assert_eq!(each(&reply, "skipped", "terminal"), ["b"]);
    assert_eq!(
        each(&s.pm(&["task", "resume", "a"]), "skipped", "reason"),
        ["it is running"]
    );
    s.pm(&["restart", "b"]).expect("restarted");
    assert_eq!(
        each(&s.pm(&["task", "ls"]), "tasks", "status"),
        ["awaiting-input", "running"]
    );
    assert_eq!(logged(&s, "told"), ["work"]);
    s.pm(&["task", "complete", "a"]).expect("merged");
    s.pm(&["task", "abort", "b"]).expect("aborted");
    assert_eq!(s.pane_count(), 0);
}
