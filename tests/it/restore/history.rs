//! What `ls` and `history` keep of a terminal.

use serde_json::json;

use super::each;
use crate::support::{Sandbox, until};

#[test]
fn a_row_says_where_a_terminal_was_and_how_it_ended() {
    let s = Sandbox::with_shell("bash");
    s.run("cd /usr; sh -c 'exit 3'").done(3, "");
    let row = s.row("t");
    assert_eq!(
        [
            &row["cwd"],
            &row["last_cmd"],
            &row["last_exit"],
            &row["ended"]
        ],
        [
            &json!("/usr"),
            &json!("cd /usr; sh -c 'exit 3'"),
            &json!(3),
            &json!(null)
        ]
    );
    s.pm(&["new", "--name", "exits", "--cmd", "exit 4"]);
    for name in ["killed", "closed", "dropped"] {
        s.pm(&["new", "--name", name, "--cmd", "sleep 600"]);
    }
    s.pm(&["kill", "killed"]).expect("killed");
    s.tmux(&["kill-window", "-t", "=pairmux:=closed"]);
    until("the pane to close", || s.row("closed")["ended"] == "killed");
    // A person's note is not a kill, whatever it says.
    s.hold("true");
    s.pm(&["note", "t", "killed"]);
    s.lose_server();
    assert_eq!(s.row("dropped")["ended"], "lost");
    s.pm(&["kill", "dropped"]);
    s.pm(&["kill", "exits"]);
    let ended =
        ["exits", "killed", "closed", "dropped", "t"].map(|name| s.row(name)["ended"].clone());
    assert_eq!(ended, ["exited", "killed", "killed", "killed", "lost"]);
    assert_eq!(s.row("exits")["command"], "exit 4");
    assert_eq!(
        (&s.row("t")["cwd"], &s.row("t")["last_exit"]),
        (&json!("/usr"), &json!(-1))
    );
    assert!(s.pm(&["peek", "t"]).mentions("pairmux restore t"));
    assert!(s.run("true").fails("E_DEAD").mentions("pairmux restore t"));
}

#[test]
fn history_lists_the_latest_commands_and_those_of_the_previous_journal() {
    let s = Sandbox::with_shell("dash");
    s.pm(&["history", "t", "--prev"]).fails("E_NO_TERMINAL");
    s.run("cd /usr").done(0, "");
    s.run("echo old; false").done(1, "old");
    let gate = s.hold("exit 5");
    let history = s.pm(&["history", "t"]);
    assert_eq!(
        each(&history, "commands", "exit_code"),
        [&json!(0), &json!(1), &json!(null)]
    );
    assert_eq!(
        each(&history, "commands", "cwd"),
        [s.cwd.to_str().unwrap(), "/usr", "/usr"]
    );
    gate.open();
    s.until_status("t", "dead");
    s.pm(&["run", "t", "echo new", "--create"]).done(0, "new");
    assert_eq!(
        each(&s.pm(&["history", "t"]), "commands", "command"),
        ["echo new"]
    );
    let previous = s.pm(&["history", "t", "--prev", "--tail", "2"]);
    assert_eq!(each(&previous, "commands", "cmd_id"), [2, 3]);
    assert_eq!(each(&previous, "commands", "exit_code"), [1, 5]);
    assert!(previous.mentions("pairmux log t --prev --cmd 3"));
    assert_eq!(s.pm(&["log", "t", "--prev", "--cmd", "2"]).output(), "old");
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_id_from_before_a_reboot_is_not_ours() {
    let s = Sandbox::with_shell("bash");
    s.lose_server();
    let mut other = s.spawn(s.command("sleep").arg("600"));
    let pid = other.child().id();
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let started: u64 = stat.split(' ').nth(21).unwrap().parse().unwrap();
    let path = s.journal("t").join("meta.json");
    let mut meta: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    // With another boot's id, and as an earlier release wrote it, with only a date.
    for (boot, created_at) in [
        (json!(1), meta["created_at"].clone()),
        (json!(null), json!("2001-01-01T00:00:00Z")),
    ] {
        meta["leader"] = json!({"pid": pid, "started": started, "boot": boot});
        meta["created_at"] = created_at;
        std::fs::write(&path, meta.to_string()).unwrap();
        s.pm(&["kill", "t"]).expect("killed");
        assert!(other.is_running());
    }
}
