//! A wait ends when there is something to tell, and only then.

use std::fs;

use super::in_each_shell;
use crate::support::{Console, Sandbox};

in_each_shell!(
    a_bare_enter_completes_nothing,
    a_pattern_skips_the_echo_of_a_run
);

fn a_bare_enter_completes_nothing(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.run("false").done(1, "");
    s.pm(&["wait", "t", "--idle", "100"]).expect("idle");
    let waiter = s.arm(&["t", "--done"]);
    s.pm(&["send", "t", "--enter"]);
    s.pm(&["wait", "t", "--idle", "100"]).expect("idle");
    s.human("sh -c 'echo typed; exit 4'\r");
    waiter.reply().done(4, "typed");
}

fn a_pattern_skips_the_echo_of_a_run(shell: &str) {
    let s = Sandbox::with_shell(shell);
    let before = s.pm(&["peek", "t"]);
    let waiter = s.arm(&["t", "--pattern", "READY|eval"]);
    s.run("echo first # READY").done(0, "first");
    s.run("echo READY now").done(0, "READY now");
    let late = s.pm(&[
        "wait",
        "t",
        "--pattern",
        "READY|eval",
        "--since",
        before.text("cursor"),
    ]);
    for reply in [waiter.reply(), late] {
        assert_eq!(
            reply.expect("pattern-found").output().lines().last(),
            Some("READY now")
        );
    }
}

#[test]
fn a_late_result_comes_once_and_by_id_any_number_of_times() {
    let s = Sandbox::with_shell("bash");
    s.hold("echo late; (exit 6)").open();
    s.until_status("t", "idle");
    s.pm(&["wait", "t", "--done"]).done(6, "late");
    s.pm(&["wait", "t", "--done", "--timeout", "0"])
        .expect("timeout");
    s.run("true").done(0, "");
    s.pm(&["kill", "t"]);
    for _ in 0..2 {
        assert_eq!(
            s.pm(&["wait", "t", "--cmd", "1", "--check"])
                .done(6, "late")
                .exit_status,
            6
        );
    }
}

#[test]
fn a_shells_death_is_a_late_result_only_if_nobody_has_had_it() {
    let s = Sandbox::with_shell("bash");
    s.hold("exit 6").open();
    s.until_status("t", "dead");
    assert_eq!(
        s.pm(&["wait", "t", "--done"]).expect("dead")["exit_code"],
        6
    );
    s.pm(&["run", "t", "exit 7", "--create"]).expect("dead");
    s.pm(&["wait", "t", "--done"]).fails("E_DEAD");
}

#[test]
fn a_refused_run_loses_no_note() {
    let s = Sandbox::with_shell("bash");
    s.hold("true").open();
    s.until_status("t", "idle");
    s.pm(&["note", "t", "mine now"]);
    s.human("cat\r");
    s.until_status("t", "awaiting-input");
    assert_eq!(s.run("true").fails("E_BUSY")["notes"][0], "mine now");
}

#[test]
fn done_sleeps_through_a_question_and_a_timeout_carries_it() {
    let s = Sandbox::with_shell("bash");
    s.run("read -p 'Sure? ' x; (exit 5)")
        .expect("awaiting-input");
    let waiter = s.arm(&["t", "--done"]);
    let timeout = s
        .pm(&["wait", "t", "--done", "--timeout", "200ms"])
        .expect("timeout");
    assert_eq!(timeout["prompt"]["text"], "Sure?");
    s.human("y\r");
    waiter.reply().done(5, "Sure? y");
}

#[test]
fn a_pattern_wait_ends_with_a_failure_but_not_with_a_success() {
    let s = Sandbox::with_shell("bash");
    let gate = s.hold("echo crashed; (exit 3)");
    let waiter = s.arm(&["t", "--pattern", "listening"]);
    gate.open();
    waiter.reply().done(3, "crashed");

    let child = s.gate();
    let gate = s.hold(&format!("({child}; echo listening) &"));
    let waiter = s.arm(&["t", "--pattern", "listening"]);
    gate.open();
    s.until_status("t", "idle");
    child.open();
    waiter.reply().expect("pattern-found");
}

#[test]
fn cursors_chain_without_a_gap_or_a_repeat() {
    let s = Sandbox::new();
    let mut reply = s.pm(&[
        "new",
        "--name",
        "t",
        "--cmd",
        "seq 3 | sed 's/^/item /'; cat",
    ]);
    let start = reply.text("cursor").to_owned();
    for number in 1..=3 {
        reply = s.pm(&[
            "wait",
            "t",
            "--pattern",
            "item \\d",
            "--since",
            reply.text("cursor"),
        ]);
        assert_eq!(reply.output(), format!("item {number}"));
    }
    assert_eq!(
        s.pm(&["peek", "t", "--since", reply.text("cursor")])
            .output(),
        ""
    );
    assert_eq!(
        s.pm(&["log", "t", "--since", &start]).output(),
        "item 1\nitem 2\nitem 3"
    );

    s.pm(&["new", "--name", "other"]);
    s.pm(&["peek", "other", "--since", &start]).fails("E_STALE");
    s.pm(&["kill", "t"]);
    s.pm(&["new", "--name", "t"]);
    s.pm(&["log", "t", "--since", &start]).fails("E_STALE");
    s.pm(&["peek", "t", "--since", "nonsense"])
        .fails("E_BAD_ARGS");
}

#[test]
fn until_returns_at_the_line_and_leaves_the_command_running() {
    let s = Sandbox::with_shell("bash");
    let gate = s.gate();
    let found = s.pm(&[
        "run",
        "t",
        &format!("echo a; echo up; {gate}; echo down"),
        "--until",
        "^up",
    ]);
    assert_eq!((found.status(), found.output()), ("pattern-found", "a\nup"));
    gate.open();
    s.pm(&["wait", "t", "--done"]).done(0, "a\nup\ndown");
    s.pm(&["run", "t", "echo no; false", "--until", "yes"])
        .done(1, "no");
    let program = |name, command| s.pm(&["new", "--name", name, "--cmd", command, "--until", "up"]);
    assert_eq!(
        program("a", "echo up; sleep 60")
            .expect("pattern-found")
            .output(),
        "up"
    );
    assert_eq!(program("b", "exit 3").expect("dead")["exit_code"], 3);
    program("c", "read x").expect("awaiting-input");
}

#[test]
fn a_programs_exit_code_is_reported_everywhere() {
    let s = Sandbox::new();
    let gate = s.gate();
    s.pm(&[
        "new",
        "--name",
        "t",
        "--cmd",
        &format!("{gate}; echo end; exit 7"),
    ])
    .expect("running");
    let waiter = s.arm(&["t", "--done"]);
    gate.open();
    waiter.reply().done(7, "end");
    s.pm(&["wait", "t", "--done"]).done(7, "end");
    assert_eq!(s.pm(&["peek", "t"]).expect("dead")["exit_code"], 7);
    assert_eq!(s.pm(&["ls"])["terminals"][0]["exit_code"], 7);
}

#[test]
fn kill_wakes_every_wait_with_dead() {
    let s = Sandbox::with_shell("bash");
    let conditions = [
        &["t", "--note"][..],
        &["t", "--human"],
        &["t", "--done"],
        &["t", "--pattern", "never"],
    ];
    let waiters = conditions.map(|condition| s.arm(condition));
    s.pm(&["kill", "t"]).expect("killed");
    for waiter in waiters {
        waiter.reply().expect("dead");
    }
}

#[test]
fn a_pane_can_leave_a_note_on_its_own_terminal() {
    let s = Sandbox::with_shell("bash");
    let waiter = s.arm(&["t", "--note"]);
    assert_eq!(
        s.run("pairmux note $PAIRMUX_NAME finished")["notes"][0],
        "finished"
    );
    assert_eq!(waiter.reply().expect("note").output(), "finished");
}

#[test]
fn a_human_answers_a_secret_from_an_attached_client() {
    let s = Sandbox::with_shell("bash");
    let gate = s.gate();
    let login = format!(
        "until read -sp 'Password: ' x; [ $x = hunter$((1 + 1)) ]; do echo no; done; {gate}"
    );
    assert!(!s.run(&login).expect("awaiting-input").mentions("send"));
    let mut waiter = s.arm(&["t", "--human"]);
    let console = Console::open(&s, "pairmux attach t");
    console.shows("Password:\n");
    console.type_keys("wrong\r");
    console.shows("Password: no\nPassword:");
    assert!(waiter.is_running());
    console.type_keys("hunter2\r");
    assert_eq!(waiter.reply().expect("running").output(), "");
    for file in fs::read_dir(s.journal("t")).unwrap() {
        assert!(
            !String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains("hunter2")
        );
    }
}

#[test]
fn the_notify_command_gets_json_and_its_failure_is_reported() {
    let mut s = Sandbox::with_shell("bash");
    s.run("read -sp 'Token: ' x").expect("awaiting-input");
    s.set("PAIRMUX_NOTIFY_CMD", "cat > told; exit 3");
    let reply = s.pm(&["wait", "t", "--human", "--notify", "--timeout", "0"]);
    assert!(
        reply["next"][0]
            .as_str()
            .unwrap()
            .contains("may have reached nobody"),
        "{reply}"
    );
    let told: serde_json::Value =
        serde_json::from_slice(&fs::read(s.cwd.join("told")).unwrap()).unwrap();
    assert_eq!(
        (&told["attach"], &told["prompt"]["text"]),
        (&"pairmux attach t".into(), &"Token:".into())
    );
}

#[test]
fn hints_carry_the_callers_socket() {
    let s = Sandbox::new();
    let cut = s.pm(&[
        "--socket", "side", "run", "t", "seq 3", "--create", "--head", "0", "--tail", "1",
    ]);
    let full = s
        .command("sh")
        .args(["-c", cut["truncated"]["get_full"].as_str().unwrap()])
        .output();
    assert!(
        String::from_utf8(full.unwrap().stdout)
            .unwrap()
            .ends_with("\n1\n2\n3\n")
    );
}

#[test]
fn a_pattern_is_found_in_a_line_of_which_only_a_part_is_new() {
    let s = Sandbox::with_shell("bash");
    let (gate, pattern) = (s.gate(), "Compiling.*done");
    let first = s.pm(&[
        "run",
        "t",
        &format!("printf 'Compiling... '; {gate}; echo done"),
        "--until",
        "Compiling",
    ]);
    let since = ["--since", first.text("cursor")];
    gate.open();
    s.pm(&[&["wait", "t", "--pattern", pattern], &since[..]].concat())
        .expect("pattern-found");
    s.pm(&[
        &["wait", "t", "--pattern", "Compiling", "--timeout", "0"],
        &since[..],
    ]
    .concat())
        .expect("timeout");

    let draw = format!(
        r"printf '\e[?1049h\e[3HState: LOADING\e[5H'; {gate}; printf '\e[3;8HREADY  '; cat"
    );
    s.pm(&["run", "t", &draw, "--until", "LOADING"])
        .expect("pattern-found");
    let waiter = s.arm(&["t", "--pattern", "State: READY"]);
    gate.open();
    waiter.reply().expect("pattern-found");
}

#[test]
fn check_fails_for_a_line_that_never_came_and_for_a_question() {
    let s = Sandbox::with_shell("bash");
    assert_eq!(
        s.pm(&["run", "t", "true", "--until", "^up", "--check"])
            .exit_status,
        125
    );
    assert_eq!(
        s.pm(&["run", "t", "(exit 3)", "--until", "^up", "--check"])
            .exit_status,
        3
    );
    let asked = s.pm(&["run", "t", "seq 100; read -p 'Go on? ' x", "--tail", "200"]);
    assert!(
        asked
            .expect("awaiting-input")
            .output()
            .starts_with("1\n2\n")
    );
    assert_eq!(
        s.pm(&["wait", "t", "--done", "--check", "--timeout", "0"])
            .exit_status,
        125
    );
}

#[test]
fn until_outlasts_a_program_that_only_listens_for_keys() {
    let s = Sandbox::with_shell("bash");
    let watcher = "tty.setcbreak(0)\nprint('testing')\nselect.select([0], [], [], 1)\nprint('watching')\nos.read(0, 1)";
    s.pm(&["run", "t", &s.python(watcher), "--until", "watching"])
        .expect("pattern-found");
}

#[test]
fn a_human_who_has_just_answered_is_not_waited_for() {
    let s = Sandbox::with_shell("bash");
    s.run(&format!("read -s -p 'Password: ' x; {}", s.gate()))
        .expect("awaiting-input");
    s.human("hunter2\r");
    crate::support::until("the answer", || {
        s.pm(&["ls"])["terminals"][0]["status"] == "running"
    });
    s.pm(&["wait", "t", "--human", "--timeout", "30s"])
        .expect("running");
}
