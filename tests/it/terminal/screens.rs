//! Full-screen programs: the view, waiting for the screen, and the mouse.

use serde_json::json;

use crate::support::Sandbox;

/// A terminal of 60x12 in which a Python program has set the tty to raw, and goes on with `source`.
fn running(source: &str) -> Sandbox {
    let s = Sandbox::new();
    s.pm(&["new", "--name", "t", "--size", "60x12"]);
    s.run(&s.python(&format!("tty.setcbreak(0)\n{source}")))
        .expect("awaiting-input");
    s
}

/// One that asks for the mouse with `modes`, and ends by printing what it was sent before `q`.
fn with_mouse(modes: &str) -> Sandbox {
    running(&format!(
        r#"print("\x1b[?1049h\x1b[?{modes}h\x1b[H二 Save\n\nOpen Open")
got = b""
while not got.endswith(b"q"): got += os.read(0, 99)
print("\x1b[?1049l" + ascii(got[:-1])[2:-1])"#
    ))
}

#[test]
fn the_view_has_the_size_the_cursor_and_the_highlights() {
    let s = running(
        r#"print("\x1b[?1049h\x1b[3;5H二 \x1b[7m chosen \x1b[0m\x1b[5;7H\x1b[?25l", end="")
os.read(0, 1)"#,
    );
    let reply = s.pm(&["peek", "t", "--screen"]);
    assert_eq!(reply.output(), "\n\n    二  chosen");
    let view = json!({
        "cols": 60, "rows": 12, "alternate": true,
        "cursor": {"row": 5, "col": 7, "visible": false},
        "highlights": [{"row": 3, "col": 9, "text": "chosen"}],
    });
    assert_eq!(reply["view"], view);
    assert!(s.pm(&["peek", "t"])["view"].is_null());
}

#[test]
fn send_returns_an_editors_whole_screen_and_none_of_it_afterwards() {
    let s = Sandbox::with_shell("bash");
    s.write("cwd/f", "one\ntwo\nthree\n");
    let reply = s.run("vim -u NONE -N -n f; echo left");
    assert_eq!(reply["view"]["alternate"], true, "{reply}");
    let reply = s.pm(&["send", "t", "--text", "jx", "--wait"]);
    assert!(reply.output().starts_with("one\nwo\nthree\n~"), "{reply}");
    assert_eq!(reply["view"]["cursor"]["row"], 2);
    assert!(reply["next"].is_null() && reply["prompt"]["options"].is_null());
    let reply = s.pm(&["send", "t", "--text", "j", "--wait", "--head", "1"]);
    assert!(reply.output().starts_with("one\n…"), "{reply}");
    s.pm(&["send", "t", "--text", ":wq", "--enter", "--wait"])
        .done(0, "left");
}

#[test]
fn send_returns_the_screen_of_a_program_that_never_stops_drawing() {
    crate::support::needs_wait_evidence!();
    let s = Sandbox::with_shell("bash");
    let clock = s.python(
        r#"tty.setcbreak(0)
got = b""
print("\x1b[?1049h")
while True:
    if select.select([0], [], [], 0.03)[0]: got += os.read(0, 9)
    print("\x1b[Hgot", got.decode(), time.time())"#,
    );
    s.pm(&["run", "t", &clock, "--until", "got"])
        .expect("pattern-found");
    // The test would time out long before the call.
    let mut send = s.start(&["send", "t", "--text", "x", "--wait", "--timeout", "1h"]);
    crate::support::until("the reply", || !send.is_running());
    let reply = send.reply();
    assert!(reply.output().starts_with("got x"), "{reply}");
}

#[test]
fn a_wait_holds_when_a_text_is_or_is_not_on_the_screen() {
    let s = Sandbox::with_shell("bash");
    let wait = |flag, pattern| s.pm(&["wait", "t", flag, pattern, "--timeout", "300ms"]);
    let (first, second) = (s.gate(), s.gate());
    let command = format!("printf loading; {first}; printf '\\rfinished'; {second}");
    s.pm(&["run", "t", &command, "--detach"]);
    let reply = s.pm(&["wait", "t", "--visible", "^load"]);
    assert_eq!(reply.expect("pattern-found").output(), "loading");
    // The word is in the command, which does not count.
    let reply = wait("--visible", "finished").expect("timeout");
    assert!(reply.mentions("--visible finished"));
    wait("--gone", "loading").expect("timeout");
    let waits = [["--visible", "finished"], ["--gone", "loading"]];
    let waits = waits.map(|[flag, pattern]| s.arm(&["t", flag, pattern]));
    first.open();
    for wait in waits {
        wait.reply().expect("pattern-found");
    }
    s.pm(&["wait", "t", "--gone", "loading"])
        .expect("pattern-found");
}

#[test]
fn the_mouse_speaks_the_encoding_that_was_asked_for() {
    for (modes, expected) in [
        ("1000;1006", r"\x1b[<0;4;1M\x1b[<0;4;1m\x1b[<64;1;4M"),
        ("1000", r"\x1b[M $!\x1b[M#$!\x1b[M`!$"),
    ] {
        let s = with_mouse(modes);
        s.pm(&["send", "t", "--click", "Save"]).expect("sent");
        for refused in [
            ["--click", "Open"],
            ["--click", "Quit"],
            ["--click-at", "61,1"],
        ] {
            s.pm(&["send", "t", refused[0], refused[1]])
                .fails("E_UNSAFE");
        }
        s.pm(&["send", "t", "--scroll", "up", "--text", "q", "--wait"])
            .done(0, expected);
        // The program has left the mode on, and the shell would take a click for keys.
        s.pm(&["send", "t", "--click-at", "1,1"]).fails("E_UNSAFE");
    }
}

#[test]
fn a_program_that_has_not_asked_for_the_mouse_gets_none() {
    let s = with_mouse("1006");
    s.pm(&["send", "t", "--click", "Save"]).fails("E_UNSAFE");
    s.pm(&["send", "t", "--scroll", "down"]).fails("E_UNSAFE");
    s.pm(&["send", "t", "--text", "q", "--wait"]).done(0, "");
}

#[test]
fn next_fits_the_program_that_asks() {
    let s = Sandbox::with_shell("bash");
    let reply = s.run("seq 999 | less");
    assert_eq!(reply["next"][0], "pairmux send t --text q --wait");
    s.pm(&["send", "t", "--text", "q", "--wait"]).expect("done");

    let reply = s.run(&s.python("while input('calc> '): print(42)"));
    let answer = "pairmux send t --text ANSWER --enter --wait";
    assert_eq!(reply["next"], json!([answer]));
    let turn = s.pm(&["send", "t", "--text", "6*7", "--enter", "--wait"]);
    assert!(turn["next"].is_null(), "{turn}");
    s.pm(&["send", "t", "--enter", "--wait"]).expect("done");

    let reply = s.run("PS1='me@far:~$ ' dash");
    assert_eq!(reply["next"], json!(["pairmux run t COMMAND --nested"]));
}
