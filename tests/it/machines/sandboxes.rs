//! Calls from inside a sandbox like those of coding agents.

use crate::support::{Reply, Sandbox, python};

fn without_sockets(s: &Sandbox, arguments: &[&str]) -> Reply {
    let mut command = s.command(python());
    command.args(["-c", include_str!("forbid_connect.py"), "pairmux", "--json"]);
    s.spawn(command.args(arguments)).reply()
}

/// Every path in the sandbox, and the content of the journals' indexes.
fn files(s: &Sandbox) -> Vec<u8> {
    let list = "find .. -print -name index.jsonl -exec cat {} +";
    s.command("sh").args(["-c", list]).output().unwrap().stdout
}

#[test]
fn without_sockets_a_call_says_why_and_changes_nothing() {
    let s = Sandbox::with_shell("bash").with_repository();
    let gate = s.hold("echo survived");
    s.until_status("t", "running");
    let before = files(&s);
    for call in [
        "run t true",
        "run other true --create",
        "new",
        "new --name t",
        "send t --key C-c",
        "wait t --done",
        "restart t",
        "restore",
        "kill t",
        "kill --all",
        "note t hello",
        "mux ls",
        "task start work --cmd echo",
        "mux new-session s",
        "peek t --screen",
    ] {
        let refused = without_sockets(&s, &Vec::from_iter(call.split(' '))).fails("E_UNREACHABLE");
        assert!(
            refused.mentions("sandbox.excludedCommands"),
            "{call}: {refused}"
        );
    }
    let doctor = without_sockets(&s, &["doctor"]).expect("issues");
    assert!(doctor.output().contains("a sandbox forbids"), "{doctor}");
    assert_eq!(String::from_utf8(files(&s)), String::from_utf8(before));
    let peeked = without_sockets(&s, &["peek", "t"]).expect("running");
    assert!(peeked.mentions("only the journal"), "{peeked}");
    gate.open();
    s.pm(&["wait", "t", "--done"]).done(0, "survived");
}

#[test]
#[ignore = "needs root"]
fn root_a_server_that_dies_with_its_namespace_is_announced() {
    let s = Sandbox::new();
    let confined = |call: &str| {
        let mut command = s.command("unshare");
        let script = format!("pairmux --json {call}; true");
        command.args(["--pid", "--fork", "--mount-proc", "sh", "-c", &script]);
        s.spawn(&mut command).reply()
    };
    for call in ["run t 'echo hello' --create", "mux new-session s"] {
        let reply = confined(call);
        assert!(reply.mentions("no terminal survives"), "{reply}");
    }
    confined("doctor").expect("issues");
    s.pm(&["new", "--name", "outside"]).expect("created");
    assert!(
        !confined("mux new-session s")
            .expect("created")
            .mentions("sandbox")
    );
    let killed = confined("kill outside").expect("killed");
    assert!(killed.mentions("cannot be seen from here"), "{killed}");
}
