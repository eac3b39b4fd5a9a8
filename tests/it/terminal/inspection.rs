//! A terminal's host reports what its caller may not see.

use std::fs;
use std::process::Command;

use crate::support::{Reply, Sandbox, until};

/// A sandbox with all of Linux's evidence, whatever the other tests run with.
fn with_full_evidence() -> Sandbox {
    let mut s = Sandbox::new();
    s.env.remove("PAIRMUX_EVIDENCE");
    s
}

fn call(s: &Sandbox, mut wrapper: Command, arguments: &[&str]) -> Reply {
    s.spawn(wrapper.args(["pairmux", "--json"]).args(arguments))
        .reply()
}

#[test]
fn a_host_makes_its_socket_again() {
    let s = with_full_evidence();
    s.pm(&["new", "--name", "t"]).expect("created");
    let pattern = format!("{}/t/pairmux-*/host.*", s.root.display());
    let socket = glob::glob(&pattern).unwrap().next().unwrap().unwrap();
    s.run("cat").expect("awaiting-input");
    fs::remove_file(&socket).unwrap();
    s.pm(&["peek", "t"]).expect("awaiting-input");
    until("the socket to come back", || socket.exists());
    s.pm(&["kill", "t"]).expect("killed");
    until("the socket to go with its host", || !socket.exists());
}

#[test]
#[ignore = "needs root"]
fn root_a_caller_in_another_pid_namespace_sees_a_question() {
    let s = with_full_evidence();
    s.pm(&["new", "--name", "t"]).expect("created");
    let inside = |arguments: &[&str]| {
        let mut unshare = s.command("unshare");
        unshare.args(["--pid", "--fork", "--mount-proc"]);
        call(&s, unshare, arguments)
    };
    let asked = inside(&["run", "t", "read -p 'zorble ' x; echo got $x"]).expect("awaiting-input");
    assert_eq!(asked["prompt"]["evidence"][0], "blocked-read");
    inside(&["send", "t", "--text", "it", "--enter", "--wait"]).done(0, "got it");
    inside(&["run", "t", "printf 'Name: '; sleep 0.7"]).done(0, "Name: ");
}

#[test]
#[ignore = "needs root"]
fn root_a_process_that_proc_hides_may_still_be_asking() {
    let s = with_full_evidence().unprivileged();
    let hidden = |arguments: &[&str]| {
        let script = "mount -t proc -o hidepid=2 proc /proc && \
                      exec setpriv --reuid 65534 --regid 65534 --clear-groups \"$@\"";
        let mut unshare = Command::new("unshare");
        unshare.env_clear().envs(&s.env).current_dir(&s.cwd);
        unshare.args(["--mount", "sh", "-c", script, "sh"]);
        call(&s, unshare, arguments)
    };
    hidden(&["new", "--name", "t"]).expect("created");
    // A program whose file cannot be read is hidden, as a setuid one is.
    let copy = "mkdir own; cp $(command -v cat) $(command -v bash) own; chmod 111 own/*";
    hidden(&["run", "t", copy]).done(0, "");
    for command in ["own/cat", "sh -c 'own/cat; true'"] {
        hidden(&["run", "t", command]).expect("awaiting-input");
        hidden(&["send", "t", "--key", "C-d", "--wait"]).expect("done");
    }
    hidden(&["run", "t", "own/bash"]).expect("awaiting-input");
    hidden(&["run", "t", "echo $((6 * 7))", "--nested"]).done(0, "42");
}
