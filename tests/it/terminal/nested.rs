//! `run --nested`, in a shell behind real ssh and in local ones.

use std::net::{TcpListener, TcpStream};

use crate::support::{Job, Reply, Sandbox, is_bash_3, program, until};

fn nested(s: &Sandbox, command: &str) -> Reply {
    s.pm_with_input(&["run", "t", "-", "--nested"], command.as_bytes())
}

/// What a nested shell has to get right, wherever it is.
fn check(s: &Sandbox) {
    nested(s, "kept=yes; cd /; echo 'a\tb' \"c!!\" 日本 # comment").done(0, "a\tb c!! 日本");
    nested(s, "echo $kept; pwd\n(exit 3)").done(3, "yes\n/");
    nested(s, "echo $?").done(0, "3");
    assert_ne!(nested(s, "echo \"unclosed").expect("done")["exit_code"], 0);
    let long = "~.0123456789\\".repeat(8000);
    nested(s, &format!("printf %s '{long}' | wc -c | tr -d ' '")).done(0, "104000");
    let asked = nested(s, "printf 'Go on? [y/N] '; read x; (exit $x)").expect("awaiting-input");
    assert_eq!(asked.output(), "Go on? [y/N] ");
    s.pm(&["send", "t", "--text", "5", "--enter", "--wait"])
        .done(5, "");
    // bash 3.2 itself goes on with the rest of a list.
    let then = if is_bash_3("bash") { "&&" } else { ";" };
    let sleeper = &format!("sh -c 'echo begun; exec sleep 60' {then} echo went on");
    s.pm(&["run", "t", sleeper, "--nested", "--until", "begun"])
        .expect("pattern-found");
    let interrupted = s
        .pm(&["send", "t", "--key", "C-c", "--wait"])
        .expect("done");
    assert!(
        interrupted["exit_code"] == 130 && !interrupted.output().contains("went on"),
        "{interrupted}"
    );
    nested(s, "echo still here").done(0, "still here");
}

#[test]
fn a_local_shell() {
    for inner in ["bash", "zsh", "dash"] {
        let s = Sandbox::with_shell("bash");
        s.run(inner).expect("awaiting-input");
        assert!(s.run("true").fails("E_BUSY").mentions("--nested"));
        check(&s);
        assert_eq!(nested(&s, "exit 7").expect("done")["exit_code"], 7);
        s.run("echo own").done(0, "own");
    }
}

#[test]
fn only_a_shell_is_typed_at() {
    let s = Sandbox::with_shell("bash");
    nested(&s, "echo own").fails("E_BAD_ARGS");
    s.run("printf '$ '; cat > got").expect("awaiting-input");
    assert!(!nested(&s, "true").fails("E_BUSY").mentions("--nested"));
    s.pm(&["send", "t", "--key", "C-d", "--wait"])
        .expect("done");
    s.run("cat got").done(0, "");
}

/// Starts an sshd on loopback, and returns it with the command that logs in.
fn sshd(s: &Sandbox) -> (Job, String) {
    for key in ["host", "user"] {
        let made = s
            .command("ssh-keygen")
            .args(["-q", "-t", "ed25519", "-N", "", "-f", key])
            .status();
        assert!(made.unwrap().success());
    }
    // As root, sshd wants this directory, which only its service creates.
    let _ = std::fs::create_dir_all("/run/sshd");
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let (dir, home) = (s.cwd.display(), s.home.display());
    let config = s.write("sshd_config", format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {dir}/host\nAuthorizedKeysFile {dir}/user.pub\n\
         StrictModes no\nUsePAM yes\nPidFile none\nPasswordAuthentication no\nSetEnv HOME={home}\n"
    ));
    let server = s.spawn(
        s.command(program("sshd"))
            .args(["-D", "-E", "sshd.log", "-f"])
            .arg(config),
    );
    until("sshd to listen", || {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let options = "-F none -o UserKnownHostsFile=known -o LogLevel=ERROR";
    (
        server,
        format!("ssh {options} -t -i user -p {port} 127.0.0.1 'HOME={home} exec bash'"),
    )
}

#[test]
fn a_shell_behind_ssh() {
    let s = Sandbox::with_shell("bash");
    let (_server, login) = sshd(&s);
    assert!(
        s.run(&login)
            .expect("awaiting-input")
            .output()
            .contains("continue connecting")
    );
    s.pm(&["send", "t", "--text", "yes", "--enter", "--wait"])
        .expect("awaiting-input");
    nested(&s, "echo ${SSH_TTY:+remote}").done(0, "remote");
    check(&s);

    // Longer than any delay after which silence counts as a question, short of the last.
    nested(&s, "printf working...; sleep 3; echo; sleep 1").done(0, "working...");

    assert_eq!(nested(&s, "exit 7").expect("done")["exit_code"], 7);
    nested(&s, "touch wrong-machine").fails("E_BAD_ARGS");
    s.run("test -e wrong-machine").done(1, "");
    assert_eq!(s.pm(&["wait", "t", "--cmd", "1"])["exit_code"], 7);
}
