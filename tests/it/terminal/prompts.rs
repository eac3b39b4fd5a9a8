//! Questions are recognised from what the kernel shows, and nothing else is taken for one.

use serde_json::json;

use crate::support::{Sandbox, python};

#[test]
fn each_way_of_reading_is_a_question_with_its_evidence() {
    crate::support::needs_wait_evidence!();
    let s = Sandbox::with_shell("bash");
    let ask = "print('zorble ', end='')\n";
    for (source, kind, basis) in [
        ("os.read(0, 9)", "open", "blocked-read"),
        ("open('/dev/tty').readline()", "open", "blocked-read"),
        (
            "import getpass; getpass.getpass('')",
            "secret",
            "blocked-read",
        ),
        ("tty.setcbreak(0); os.read(0, 9)", "raw", "blocked-read"),
        ("select.select([0], [], [])", "open", "waits-on-tty"),
        (
            "p = select.poll(); p.register(0, select.POLLIN); p.poll()",
            "open",
            "waits-on-tty",
        ),
        (
            "p = select.epoll(); p.register(0, select.EPOLLIN); p.poll()",
            "open",
            "waits-on-tty",
        ),
    ] {
        let reply = s
            .run(&s.python(&format!("{ask}{source}")))
            .expect("awaiting-input");
        let prompt = &reply["prompt"];
        assert_eq!(
            json!([prompt["kind"], prompt["text"]]),
            json!([kind, "zorble"]),
            "{source}"
        );
        assert_eq!(prompt["evidence"][0], basis, "{source}");
        assert_eq!(s.pm(&["peek", "t"])["prompt"], *prompt);
        assert_eq!(s.pm(&["ls"])["terminals"][0]["prompt"], *prompt);
        s.pm(&["send", "t", "--key", "C-c", "--wait"])
            .expect("done");
    }
}

#[test]
fn a_reader_that_hides_its_system_call_is_found_by_its_lock() {
    crate::support::needs_wait_evidence!();
    let s = Sandbox::new().unprivileged();
    s.pm(&["new", "--name", "t"]).expect("created");
    // The kernel shields a program whose file cannot be read, as it does a setuid one.
    s.run("mkdir own; cp $(command -v cat) $(command -v sleep) own; chmod 111 own/*")
        .done(0, "");
    s.run("own/sleep 1").done(0, "");
    assert_eq!(
        s.run("own/cat").expect("awaiting-input")["prompt"]["evidence"][0],
        "blocked-read"
    );
}

#[test]
fn a_program_that_does_not_read_is_running() {
    crate::support::needs_wait_evidence!();
    let s = Sandbox::with_shell("bash");
    for source in [
        "print('Password: ', end=''); time.sleep(1.2)",
        "tty.setcbreak(0); print('Go on? [y/N] ', end=''); time.sleep(1.2)",
        "os.system('stty -echo'); time.sleep(1.2); os.system('stty echo')",
        "a, b = socket.socketpair(); print('Name: ', end=''); select.select([a], [], [], 1.2)",
    ] {
        assert_eq!(
            s.run(&s.python(source)).expect("done")["exit_code"],
            0,
            "{source}"
        );
    }
}

#[test]
fn a_server_that_takes_shortcuts_is_running() {
    let s = Sandbox::with_shell("bash");
    let source = "server = socket.create_server(('127.0.0.1', 0))\n\
                  print('press h + enter for help')\n\
                  select.select([server, 0], [], [], 1.5)";
    s.run(&s.python(source)).done(0, "press h + enter for help");
}

#[test]
fn a_reader_outside_the_job_counts() {
    let s = Sandbox::with_shell("bash");
    let source = "name = os.ttyname(0); os.system('stty -echo'); print('PIN', end='')\n\
                  if os.fork(): os.wait()\n\
                  else: os.setsid(); select.select([os.open(name, os.O_RDONLY | os.O_NOCTTY)], [], [], 30)";
    assert_eq!(
        s.run(&s.python(source)).expect("awaiting-input")["prompt"]["kind"],
        "secret"
    );
    s.pm(&["send", "t", "--enter", "--wait"]).expect("done");
}

#[test]
fn the_end_of_a_quiet_command_is_never_taken_for_a_question() {
    let s = Sandbox::with_shell("bash");
    // These end just as the first look for a question is taken.
    for milliseconds in 44..64 {
        s.run(&format!("sleep 0.0{milliseconds}")).done(0, "");
    }
}

#[test]
fn each_turn_at_an_interpreter_has_its_whole_reply() {
    let s = Sandbox::with_shell("bash");
    s.run(&format!("{} -qS", python().display()))
        .expect("awaiting-input");
    let turn = |line: &str| {
        s.pm(&["send", "t", "--text", line, "--enter", "--wait"])
            .expect("awaiting-input")
    };
    for number in 0..30 {
        let reply = turn(&format!("{number} * 2"));
        assert_eq!(reply.output(), format!("{}\n>>> ", number * 2));
        assert_eq!(s.pm(&["peek", "t"])["prompt"], reply["prompt"]);
        assert_eq!(reply["prompt"]["evidence"][1], "repeated");
    }
    assert_eq!(
        turn("1\r2\r3")
            .output()
            .matches(['1', '2', '3'])
            .next_back(),
        Some("3")
    );
    // The program prints its own prompt, and is not reading.
    let imitation = "import os; _ = os.write(1, b'>>> '); _ = os.system('sleep 0.1; echo late')";
    assert_eq!(turn(imitation).output(), ">>> late\n>>> ");
}

#[test]
fn vim_and_less_show_their_screens() {
    let s = Sandbox::with_shell("bash");
    assert_eq!(
        s.run("vim -u NONE -i NONE -n file")
            .expect("awaiting-input")["prompt"]["kind"],
        "raw"
    );
    s.pm(&[
        "send", "t", "--text", "ihello", "--key", "Escape", "--text", ":wq", "--enter", "--wait",
    ])
    .expect("done");
    s.run("cat file").done(0, "hello");
    assert!(
        s.run("seq 500 | less")
            .expect("awaiting-input")
            .output()
            .ends_with("49\n:")
    );
    s.pm(&["send", "t", "--text", "q", "--wait"]).expect("done");
}
