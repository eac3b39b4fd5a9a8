//! Adding, listing and checking hosts.

use std::fs;
use std::net::TcpListener;

use nix::sys::signal::kill;
use serde_json::json;

use super::{Far, pair};
use crate::support::{Reply, Sandbox, program, until};

#[track_caller]
fn says(reply: Reply, words: &str) {
    let reply = reply.fails("E_UNREACHABLE");
    assert!(
        reply["error"]["message"].as_str().unwrap().contains(words),
        "{reply}"
    );
}

/// A machine with the everyday programs but for tmux, and no pairmux.
fn bare() -> Far {
    let mut s = Sandbox::new();
    fs::remove_file(s.root.join("bin/pairmux")).unwrap();
    for name in ["sh", "uname", "mkdir", "head", "wc", "chmod", "mv", "rm"] {
        std::os::unix::fs::symlink(program(name), s.root.join("bin").join(name)).unwrap();
    }
    s.set("PATH", s.root.join("bin"));
    Far::new(s)
}

#[test]
fn a_host_is_stored_only_if_it_answers_and_forgetting_it_ends_nothing() {
    let (near, far) = pair();
    let add = |name, command| near.pm(&["host", "add", name, "--exec", command]);
    says(add("b", "sh -c 'echo no such box >&2'"), "no such box");
    says(add("b", "true;"), "without a word");
    says(add("b", "yes"), "not from pairmux");
    add("far", "env").fails("E_EXISTS");
    add("../b", "env").fails("E_BAD_ARGS");
    near.pm(&["host", "add", "b", "--ssh", "-oProxyCommand=x"])
        .fails("E_BAD_ARGS");
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(
        near.pm(&["host", "ls"])["hosts"],
        json!([{"name": "far", "reachable": true, "version": version, "exec": far.exec_command()}])
    );
    far.unplug();
    assert_eq!(near.pm(&["host", "ls"])["hosts"][0]["reachable"], false);
    near.pm(&["host", "remove", "far"]).expect("ok");
    near.pm(&["host", "remove", "far"]).fails("E_BAD_ARGS");
    near.pm(&["peek", "t@far"]).fails("E_BAD_ARGS");
    far.s.pm(&["peek", "t"]).expect("idle");
}

#[test]
fn calls_share_one_link_which_ends_when_it_is_idle() {
    let (mut near, far) = pair();
    let first = far.server();
    let calls = [0; 4].map(|_| near.start(&["peek", "t@far"]));
    calls
        .into_iter()
        .for_each(|call| drop(call.reply().expect("idle")));
    assert_eq!(far.server(), first);
    far.cut();
    near.set("PAIRMUX_LINK_IDLE", "100ms");
    near.pm(&["run", "t@far", "sleep 0.3"]).done(0, "");
    until("the link to end", || {
        kill(far.server().unwrap(), None).is_err()
    });
}

#[test]
fn pairmux_is_copied_only_when_asked_and_only_where_it_can_run() {
    let (near, far) = (Sandbox::new(), bare());
    let command = far.exec_command();
    let add =
        |more: &[&str]| near.pm(&[&["host", "add", "far", "--exec", &command], more].concat());
    let copy = far.s.home.join(".local/share/pairmux/bin/pairmux");
    far.s.stub(
        "pairmux",
        "[ $1 = version ] && echo 0.6.0 || echo 'not a command'",
    );
    says(add(&[]), "the pairmux there is too old: it has 0.6.0");
    let greeting = r#"{"protocol":9,"oldest_protocol":8,"version":"9","has_tmux":true,"epoch":"","clock":"2030-01-01T00:00:00Z"}"#;
    far.s.stub(
        "pairmux",
        &format!("[ $1 = version ] && echo 9 || echo 'pairmux-says {greeting}'"),
    );
    says(add(&[]), "the pairmux on this machine is too old");

    let uname = far.s.root.join("bin/uname");
    fs::remove_file(&uname).unwrap();
    far.s.stub("uname", "echo Plan9 mips");
    add(&["--install"]).fails("E_BAD_ARGS");
    assert!(!copy.exists());
    fs::remove_file(&uname).unwrap();
    std::os::unix::fs::symlink(program("uname"), uname).unwrap();
    add(&["--install"]).expect("created");
    assert!(copy.exists());
}

#[test]
fn each_way_in_which_ssh_fails_is_told_apart() {
    let near = Sandbox::new();
    let far = Far::new(Sandbox::new()).behind_ssh(&near);
    near.pm(&["host", "add", "far", "--ssh", "far"])
        .expect("created");
    let peek = || {
        far.cut();
        until("the link to end", || {
            near.pm(&["host", "ls"])["hosts"][0]["reachable"] == false
        });
        near.pm(&["run", "t@far", "true", "--timeout", "0"])
    };
    far.s.write("user.pub", "");
    says(peek(), "authentication failed");
    assert!(
        near.pm(&["doctor"])
            .expect("issues")
            .output()
            .contains("Permission denied")
    );
    near.write("known_hosts", "");
    says(peek(), "host key");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = silent.local_addr().unwrap().port();
    near.write("ssh_config", format!("HostName 127.0.0.1\nPort {port}\n"));
    says(
        near.pm(&["run", "t@far", "true", "--timeout", "0"]),
        "timeout",
    );
    drop(silent);
    says(peek(), "Connection refused");
}
