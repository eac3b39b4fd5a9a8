//! Driving coding agents, against a fake one.

mod conversation;
mod dialogs;
mod guards;
mod hooks;
mod idleness;
mod profiles;
mod settings;

use std::fs;

use serde_json::Value;

use crate::support::{Reply, Sandbox};

/// A sandbox with the fake agent on PATH as `claude`.
pub fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let script = sandbox.write("agent/claude", include_str!("fake_agent.py"));
    let python = sandbox.python("");
    let (interpreter, _) = python.rsplit_once(' ').unwrap();
    sandbox.stub(
        "claude",
        &format!("exec {interpreter} {} \"$@\"", script.display()),
    );
    sandbox.set("FAKE_LOG", sandbox.root.join("fake.jsonl"));
    sandbox
}

/// Starts the fake agent in a terminal, and waits for its first screen.
pub fn start(sandbox: &Sandbox, name: &str, more: &[&str]) -> Reply {
    let new = [&["new", "--name", name, "--agent", "claude"], more].concat();
    sandbox.pm(&new).expect("awaiting-input")
}

/// What the fake agent really was `told`, or what was `chosen`.
pub fn logged(sandbox: &Sandbox, what: &str) -> Vec<String> {
    let log = fs::read_to_string(sandbox.root.join("fake.jsonl")).unwrap_or_default();
    let entries = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries
        .filter_map(|entry| entry[what].as_str().map(Into::into))
        .collect()
}

fn fingerprint(reply: &Reply) -> &str {
    reply["screen"]["dialog"]["fingerprint"].as_str().unwrap()
}

/// Answers the dialog that `seen` carries.
fn answer(sandbox: &Sandbox, target: &str, number: &str, seen: &Reply) -> Reply {
    sandbox.pm(&["answer", target, number, "--fingerprint", fingerprint(seen)])
}
