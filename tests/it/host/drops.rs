//! Calls whose link drops.

use std::fs;
use std::time::Duration;

use nix::sys::signal::Signal;

use super::{Far, cut, pair};
use crate::support::{Sandbox, until};

fn lines(far: &Far, file: &str) -> Vec<String> {
    let text = fs::read_to_string(far.s.cwd.join(file)).unwrap_or_default();
    text.lines().map(Into::into).collect()
}

#[test]
fn a_call_goes_on_after_the_host_was_away() {
    let (near, far) = pair();
    let gate = far.s.gate();
    let command = format!("echo x >>ran; echo before; {gate}; echo after; (exit 3)");
    let run = near.spawn(&mut near.pairmux(&["run", "t@far", &command, "--stream", "--check"]));
    until("the command to start", || !lines(&far, "ran").is_empty());
    far.unplug();
    gate.open();
    far.s.until_status("t", "idle");
    far.plug_in();
    let output = run.output();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.starts_with("before\nafter\ndone"), "{text}");
    assert_eq!(
        (output.status.code(), lines(&far, "ran").len()),
        (Some(3), 1)
    );
}

#[test]
fn an_error_says_whether_the_call_was_sent() {
    let (near, far) = pair();
    near.pm(&["new", "--name", "t"]).expect("created");
    let command = format!("echo x >>ran; {}", far.s.gate());
    let run = near.start(&["run", "t@far", &command, "--timeout", "3s"]);
    until("the command to start", || !lines(&far, "ran").is_empty());
    far.unplug();
    let lost = run.reply().fails("E_UNREACHABLE");
    assert_eq!(
        (lost.text("delivery"), &lost["error"]["delivery"]),
        ("unconfirmed", &lost["delivery"])
    );

    let unsent = near
        .pm(&["run", "t@far", "echo x >>ran"])
        .fails("E_UNREACHABLE");
    assert_eq!(
        unsent["error"]["message"],
        "cannot reach far: the cable is out"
    );
    assert_eq!(unsent["delivery"], "unsent");

    far.plug_in();
    let hint = lost["error"]["hint"].as_str().unwrap();
    let found = near.command("sh").args(["-c", hint]).output().unwrap();
    assert!(
        String::from_utf8(found.stdout)
            .unwrap()
            .contains("echo x >>ran"),
        "{hint}"
    );
    assert!(lines(&far, "ran").len() == 1 && !near.cwd.join("ran").exists());
}

#[test]
fn a_call_that_was_held_up_does_not_run_after_its_caller_gave_up() {
    let (near, far) = pair();
    far.signal(Signal::SIGSTOP);
    let lost = near.pm(&["send", "t@far", "--text", "touch late\n", "--timeout", "0"]);
    assert_eq!(lost.fails("E_UNREACHABLE")["delivery"], "unconfirmed");
    far.signal(Signal::SIGCONT);
    near.pm(&["run", "t@far", "ls"]).done(0, "");
}

#[test]
fn a_caller_that_goes_ends_its_wait_and_loses_no_result() {
    let (near, far) = pair();
    let gate = far.s.gate();
    let run = near.start(&["run", "t@far", &format!("{gate}; echo late")]);
    let is_locked = || {
        far.s.pm(&["ls"])["terminals"][0]
            .get("lock_holder")
            .is_some()
    };
    until("the run to start", || {
        far.s.pm(&["peek", "t"]).status() == "running"
    });
    drop(run);
    until("the run to end", || !is_locked());
    gate.open();
    near.pm(&["wait", "t@far", "--done"]).done(0, "late");
}

/// bench/cuts.py has the long form.
#[test]
fn no_command_runs_twice_however_ssh_is_cut() {
    let near = Sandbox::new();
    let far = Far::new(Sandbox::with_shell("bash")).behind_ssh(&near);
    near.pm(&["host", "add", "far", "--ssh", "far"])
        .expect("created");
    let mut seed = 20_u64;
    for round in 0..12 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        near.pm(&["peek", "t@far"]).expect("idle");
        let command = format!("echo {round} >>ran; sleep 0.02; echo {round}; (exit {round})");
        let run = near.start(&["run", "t@far", &command]);
        // This picks the moment of the cut, and waits for nothing.
        std::thread::sleep(Duration::from_micros((seed >> 33) % 40_000));
        match round % 2 {
            0 => far.cut(),
            _ => cut(&near.root.join("ssh.pid")),
        }
        run.reply().done(round, &round.to_string());
    }
    assert_eq!(
        lines(&far, "ran"),
        Vec::from_iter((0..12).map(|round| round.to_string()))
    );
}
