//! Commands on a host whose link is sound.

use std::fs;

use serde_json::json;

use super::{Far, pair};
use crate::agent;
use crate::support::{Client, Console, Sandbox, until};

#[test]
fn a_terminal_on_a_host_is_used_as_one_here_is() {
    let (mut near, far) = pair();
    near.set("ONLY_HERE", "1");
    near.pm(&["new", "--name", "t"]).expect("created");
    let made = near.pm(&["new", "--name", "u@far", "--env", "SENT=it's $(x)"]);
    assert_eq!(made.text("terminal"), "u@far");
    assert!(made.mentions("pairmux run u@far"), "{made}");
    near.pm(&[
        "run",
        "u",
        "echo \"$SENT,$ONLY_HERE,$PWD\"",
        "--host",
        "far",
    ])
    .done(0, &format!("it's $(x),,{}", far.s.cwd.display()));

    let asked = near.pm_with_input(&["run", "t@far", "-"], b"read -p 'Name: ' x\necho $x >name");
    assert!(
        asked
            .expect("awaiting-input")
            .mentions("pairmux send t@far")
    );
    near.pm_with_input(
        &["send", "t@far", "--stdin", "--enter", "--wait"],
        b"caf\xff",
    )
    .expect("done");
    assert_eq!(fs::read(far.s.cwd.join("name")).unwrap(), b"caf\xff\n");
    assert!(!near.cwd.join("name").exists());

    assert_eq!(
        near.pm(&["run", "t@far", "(exit 7)", "--check"])
            .exit_status,
        7
    );
    let plain = near.text(&["run", "t@far", "echo hello"]);
    assert!(
        plain.starts_with("done  terminal=t@far") && plain.contains("\nhello\n"),
        "{plain}"
    );
    assert!(
        near.pm(&["peek", "v@far"])
            .fails("E_NO_TERMINAL")
            .mentions("pairmux --host far ls")
    );
    let typo = near.pm(&["run", "t@fat", "true"]).fails("E_BAD_ARGS");
    assert_eq!(typo["error"]["message"], "no host is called fat");
    near.pm(&["run", "t", "true", "--host", ""])
        .fails("E_BAD_ARGS");
    near.pm(&["host", "ls", "--host", "far"])
        .fails("E_BAD_ARGS");

    assert_eq!(near.pm(&["kill", "t@far"]).text("terminal"), "t@far");
    far.s.pm(&["peek", "t"]).expect("dead");
    near.pm(&["peek", "t"]).expect("idle");
}

#[test]
fn a_window_may_be_named_like_an_address() {
    let (near, _far) = pair();
    near.pm(&["mux", "new-session", "me@box"]).expect("created");
    near.pm(&["mux", "capture", "me@box"]).expect("ok");
    near.pm(&["mux", "capture", "me@box@far"])
        .fails("E_NO_TERMINAL");
    near.pm(&["mux", "capture", "%0@far"]).expect("ok");
}

#[test]
fn streams_and_large_replies_arrive_whole() {
    let (near, _far) = pair();
    let count = |text: &str| text.lines().filter(|line| line.len() == 99).count();
    let flood = "seq -f %099.0f 15000";
    assert_eq!(
        count(&near.text(&["run", "t@far", flood, "--stream"])),
        15000
    );
    assert_eq!(
        count(near.pm(&["log", "t@far", "--cmd", "1"]).output()),
        15000
    );
}

#[test]
fn pictures_and_notifications_end_up_here() {
    let (mut near, far) = pair();
    let path = near.pm(&["screenshot", "t@far"]).text("path").to_owned();
    assert!(path.starts_with(near.cwd.to_str().unwrap()));
    assert!(fs::read(path).unwrap().starts_with(b"\x89PNG"));
    near.set("PAIRMUX_NOTIFY_CMD", "cat >notice");
    near.pm(&["wait", "t@far", "--note", "--notify", "--timeout", "0"])
        .expect("timeout");
    let notice = fs::read_to_string(near.cwd.join("notice")).unwrap();
    assert!(
        notice.contains(r#""attach":"pairmux attach t@far""#),
        "{notice}"
    );
    assert_eq!(fs::read_dir(&far.s.cwd).unwrap().count(), 0);
}

#[test]
fn tools_reach_a_host() {
    let (near, far) = pair();
    let mut client = Client::new(&near, &["--toolsets", "all"]);
    let ran = client.reply("run", json!({"terminal": "t@far", "command": "echo hi"}));
    assert_eq!(
        (&ran["terminal"], &ran["output"]),
        (&json!("t@far"), &json!("hi"))
    );
    assert_eq!(
        client.reply("ls", json!({"host": "far"}))["terminals"][0]["host"],
        "far"
    );
    assert_eq!(
        client.reply("ls", json!({"all_hosts": true}))["terminals"][0]["name"],
        "t@far"
    );
    let picture = client.call("screenshot", json!({"target": "t@far"}));
    assert_eq!(picture["content"][1]["type"], "image");
    far.unplug();
    until("the link to end", || {
        client.reply("peek", json!({"terminal": "t@far"}))["error"]["delivery"] == "unsent"
    });
}

#[test]
fn an_agent_and_a_task_on_a_host() {
    let near = Sandbox::new();
    let far = Far::new(agent::sandbox().with_repository()).added_to(&near, "far");
    agent::start(&near, "a@far", &[]);
    let asked = near.pm_with_input(&["tell", "a@far", "-", "--wait"], b"run made");
    let fingerprint = asked["screen"]["dialog"]["fingerprint"].as_str().unwrap();
    near.pm(&["answer", "a@far", "1", "--fingerprint", fingerprint])
        .expect("answered");
    assert_eq!(near.pm(&["wait", "a@far"]).output(), "finished");

    let started = near.pm(&[
        "task", "start", "new", "--branch", "b@far", "--cmd", "touch",
    ]);
    let terminal = started.text("terminal");
    assert!(terminal.ends_with("@far"), "{started}");
    near.pm(&["wait", terminal, "--done"]).expect("done");
    let listed = near.pm(&["task", "ls", "--host", "far"]);
    assert_eq!(listed["tasks"][0]["terminal"], terminal);
    near.pm(&["task", "complete", "b@far"]).expect("merged");
    assert!(far.s.cwd.join("new").exists());
}

#[test]
fn a_lost_terminal_is_restored_on_its_host() {
    let (near, far) = pair();
    near.pm(&["run", "t@far", "cd /"]).done(0, "");
    far.s.tmux(&["kill-server"]);
    far.s.until_status("t", "dead");
    assert_eq!(
        near.pm(&["restore", "--host", "far"])["restored"][0]["terminal"],
        "t@far"
    );
    near.pm(&["run", "t@far", "pwd"]).done(0, "/");
    assert_eq!(
        near.pm(&["history", "t@far"])["commands"][0]["command"],
        "cd /"
    );
}

#[test]
fn attach_lends_this_terminal() {
    let (near, far) = pair();
    let console = Console::open(&near, "pairmux attach t@far; stty -a | grep -o ' icanon'");
    until("a viewer", || {
        far.s.tmux(&["list-clients"]).contains("100x30")
    });
    console.type_keys("echo $((6 * 7))!\r");
    console.shows("42!");
    console.tmux(&["resize-window", "-x90", "-y20"]);
    until("the new size", || {
        far.s.tmux(&["list-clients"]).contains("90x20")
    });
    console.tmux(&["send-keys", "C-b", "d"]);
    console.shows(" icanon");
    Console::open(&near, "pairmux attach absent@far").shows("E_NO_TERMINAL");
    near.pm(&["attach", "t@far"]).fails("E_BAD_ARGS");
}
