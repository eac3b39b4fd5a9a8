//! `events --on`, for our terminals and for other panes.

use std::fs;

use serde_json::json;

use super::{Stream, each, text};
use crate::support::{SHELLS, Sandbox, until};

const OFTEN: [&str; 2] = ["--interval", "20ms"];

#[test]
fn a_running_terminal_does_not_hide_a_blocked_one() {
    let sandbox = Sandbox::with_terminals(&["t", "u"]);
    let [attention, completed] =
        ["attention", "completed"].map(|on| Stream::open(&sandbox, &["--on", on]));
    let gate = sandbox.hold("echo finished");
    sandbox
        .pm(&["run", "u", "read -p 'Deploy? ' x"])
        .expect("awaiting-input");
    let found = &attention.next()["matches"];
    assert_eq!(
        (each(found, "path"), text(&found[0]["prompt"]["text"])),
        (vec!["u"], "Deploy?")
    );
    sandbox
        .pm(&["send", "u", "--enter", "--wait"])
        .expect("done");
    gate.open();
    attention.expect(&["attention t u"]);
    assert!(text(&completed.next()["matches"][0]["output"]).contains("\nfinished"));
}

#[test]
fn completed_needs_work_unless_that_is_assumed() {
    let sandbox = Sandbox::with_shell("bash");
    let wait =
        |flags: &[&str]| sandbox.pm(&[&["events", "--wait", "--timeout", "200ms"], flags].concat());
    wait(&["--on", "completed"]).expect("timeout");
    wait(&["--on", "running"]).expect("timeout");
    wait(&["--on", "completed", "--assume-busy"]).expect("matched");
    assert_eq!(
        wait(&["--on", "idle"]).expect("matched")["events"][0]["on"],
        "idle"
    );
    let stream = Stream::open(&sandbox, &["--on", "completed"]);
    sandbox.pm(&["new", "--name", "newcomer"]);
    for _ in 0..2 {
        sandbox.run("true");
        stream.expect(&["completed t"]);
    }
    sandbox.pm(&["kill", "t"]);
    wait(&["--on", "needs-input", "--terminal", "t"]).expect("dead");
}

#[test]
fn text_matches_neither_old_output_nor_any_echo() {
    for shell in SHELLS {
        let sandbox = Sandbox::with_shell(shell);
        sandbox.run("echo ready old");
        let stream = Stream::open(&sandbox, &["--pattern", r"ready \w+"]);
        sandbox.run("true ready run");
        sandbox.human("true ready typed");
        sandbox.until_screen("t", "ready typed");
        sandbox
            .pm(&["send", "t", "--enter", "--wait"])
            .expect("done");
        sandbox.run("printf 'ready %s\\n' new");
        assert_eq!(
            stream.next()["matches"][0]["lines"],
            json!(["ready new"]),
            "{shell}"
        );
    }
}

#[test]
fn text_matches_a_background_jobs_output() {
    let sandbox = Sandbox::with_shell("bash");
    let (stream, gate) = (
        Stream::open(&sandbox, &["--pattern", "listening"]),
        sandbox.gate(),
    );
    sandbox.run(&format!("({gate}; echo listening) &"));
    gate.open();
    stream.expect(&["text t"]);
}

#[test]
fn text_in_a_foreign_pane_is_only_its_new_output() {
    let sandbox = Sandbox::with_pane("bash");
    sandbox
        .mux(&["run", "%0", "echo ready old"])
        .done(0, "ready old");
    until("the prompt", || {
        sandbox.mux(&["capture", "%0"]).output().ends_with('$')
    });
    let stream = Stream::open(
        &sandbox,
        &[&OFTEN[..], &["--pane", "%0", "--pattern", r"ready \w+"]].concat(),
    );
    sandbox.enter("%0", "true ready typed; printf 'ready %s\\n' new; seq 300");
    assert_eq!(stream.next()["matches"][0]["lines"], json!(["ready new"]));
}

#[test]
fn work_between_two_looks_at_a_foreign_pane_is_not_missed() {
    let sandbox = Sandbox::with_pane("bash");
    until("the prompt", || {
        sandbox.mux(&["capture", "%0"]).output().ends_with('$')
    });
    let stream = Stream::open(&sandbox, &["--session", "s", "--on", "completed"]);
    sandbox.enter("%0", "true");
    let found = &stream.next()["matches"][0];
    assert_eq!(
        ["id", "session_name", "window_name", "command", "status"].map(|name| text(&found[name])),
        ["%0", "s", "w", "bash", "idle"]
    );
}

#[test]
fn a_pane_that_closes_ends_the_wait_for_it() {
    let sandbox = Sandbox::with_pane("bash");
    sandbox.mux(&["split", "%0"]).expect("created");
    let stream = Stream::open(
        &sandbox,
        &[&OFTEN[..], &["--pane", "%1", "--on", "needs-input"]].concat(),
    );
    sandbox.enter("%1", "read -p 'Name: ' x");
    stream.expect(&["needs-input %1"]);
    sandbox.tmux(&["kill-pane", "-t", "%1"]);
    stream.expect(&["end dead"]);
}

#[test]
fn a_branch_selects_our_terminals_and_other_panes_in_its_worktree() {
    let sandbox = Sandbox::with_pane("bash");
    let script = "git init -q . && git -c user.name=n -c user.email=e@example.com commit -q --allow-empty -m first \
                  && git worktree add -q -b fix/one tree";
    assert!(
        sandbox
            .command("sh")
            .args(["-c", script])
            .status()
            .unwrap()
            .success()
    );
    sandbox.pm(&["new", "--name", "t", "--cwd", "tree"]);
    let stream = Stream::open(&sandbox, &[&OFTEN[..], &["--branch", "fix/one"]].concat());
    assert_eq!(each(&stream.snapshot["terminals"], "path"), ["t"]);
    sandbox.enter("%0", "cd tree");
    stream.expect(&["added %0"]);
    sandbox.pm(&["kill", "t"]);
    stream.skip_to("t dead");
    sandbox.tmux(&["kill-server"]);
    let late = sandbox.pm(&[
        "events",
        "--wait",
        "--branch",
        "fix/one",
        "--on",
        "completed",
        "--assume-busy",
    ]);
    assert_eq!(
        each(&late.expect("matched")["events"][0]["matches"], "status"),
        ["dead"]
    );
}

#[test]
fn an_agent_that_ends_its_turn_has_completed() {
    let sandbox = Sandbox::with_shell("bash");
    let gate = sandbox.gate();
    let turn = format!(
        "pairmux agent state working; echo begun; {gate}; pairmux agent state idle; sleep 600"
    );
    sandbox.pm(&["run", "t", &turn, "--until", "^begun"]);
    // An agent that is first seen idle has only just started, so the stream has to see it at work.
    let stream = Stream::open(&sandbox, &["--on", "completed"]);
    gate.open();
    let found = &stream.next()["matches"][0];
    assert_eq!(
        (text(&found["status"]), text(&found["agent_state"])),
        ("awaiting-input", "idle")
    );
}

#[test]
fn terminals_take_no_tmux_call_and_other_panes_one_for_each_look() {
    crate::support::needs_wait_evidence!();
    let mut sandbox = Sandbox::with_pane("bash");
    sandbox.mux(&["split", "%0"]);
    sandbox.mux(&["split", "%0", "--right"]);
    sandbox.pm(&["new", "--name", "t"]);
    let (log, tmux) = (sandbox.write("calls", ""), crate::support::program("tmux"));
    sandbox.stub(
        "tmux",
        &format!("echo \"$*\" >> \"$CALLS\"; exec {} \"$@\"", tmux.display()),
    );
    sandbox.set("CALLS", &log);
    let calls = || Vec::from_iter(fs::read_to_string(&log).unwrap().lines().map(String::from));
    let stream = Stream::open(&sandbox, &OFTEN);
    sandbox.run("true");
    stream.expect(&["t running", "t idle"]);
    assert_eq!(calls(), [""; 0]);
    let _stream = Stream::open(&sandbox, &[&OFTEN[..], &["--session", "s"]].concat());
    let at_start = calls().len();
    until("five looks", || calls().len() > at_start + 5);
    for call in &calls()[at_start..at_start + 5] {
        assert!(
            call.contains("list-panes")
                && ["-t%0", "-t%1", "-t%2"]
                    .iter()
                    .all(|pane| call.contains(pane)),
            "{call}"
        );
    }
}
