//! `restart` and `restore` of shells and programs.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::each;
use crate::support::{SHELLS, Sandbox, until};

#[test]
fn every_shell_comes_back_where_it_was_and_its_journal_goes_on() {
    let mut s = Sandbox::new();
    s.set("INHERITED", "first-secret");
    for shell in SHELLS {
        let new = ["new", "--name", shell, "--shell", shell, "--size", "90x20"];
        s.pm(&[&new[..], &["--env", "GIVEN=a b"]].concat());
        s.pm(&["run", shell, "echo old; sh -c 'exit 3'"])
            .done(3, "old");
        let cut_off = "cd /usr; echo ran >> ~/ran; echo begun; sleep 600";
        s.pm(&["run", shell, cut_off, "--until", "begun"]);
        s.pm(&["note", shell, "look here"]);
        until("the directory", || s.row(shell)["cwd"] == "/usr");
    }
    let cursor = s.pm(&["peek", "bash"]).text("cursor").to_owned();
    // Without waiting for anything to notice.
    s.tmux(&["kill-server"]);
    s.set("INHERITED", "second-secret");
    let restored = s.pm(&["restore"]).expect("restored");
    assert_eq!(
        each(&restored, "restored", "terminal"),
        ["bash", "dash", "fish", "zsh"]
    );
    for shell in SHELLS {
        assert_eq!(s.pm(&["peek", shell])["notes"], json!(["look here"]));
        s.pm(&["wait", shell, "--done"]).done(-1, "begun");
        s.pm(&["wait", shell, "--cmd", "1"]).done(3, "old");
        let check = "pwd; stty size; echo $GIVEN; echo $INHERITED | cut -c 1-6";
        let reply = s
            .pm(&["run", shell, check])
            .done(0, "/usr\n20 90\na b\nsecond");
        assert_eq!(
            (&reply["cmd_id"], &reply["notes"]),
            (&json!(3), &json!(["look here"]))
        );
    }
    let later = s.pm(&["log", "bash", "--since", &cursor]);
    assert!(later.output().contains("20 90") && !later.output().contains("old"));
    assert_eq!(
        fs::read_to_string(s.home.join("ran")).unwrap(),
        "ran\n".repeat(4)
    );
    let search = s
        .command("grep")
        .args(["-r", "[td]-secret"])
        .arg(&s.home)
        .output();
    assert_eq!(String::from_utf8_lossy(&search.unwrap().stdout), "");
    assert_eq!(s.pm(&["restore"]).expect("ok")["restored"], json!([]));
}

#[test]
fn restore_runs_no_old_command_and_says_what_it_skips() {
    let s = Sandbox::with_shell("bash");
    fs::create_dir(s.cwd.join("gone")).unwrap();
    s.pm(&["new", "--name", "moved", "--cwd", "gone"]);
    s.pm(&[
        "new",
        "--name",
        "server",
        "--cmd",
        "echo ran >> ran; echo up; sleep 600",
        "--until",
        "up",
    ]);
    s.pm(&["new", "--name", "t/inner"]);
    s.pm(&["new", "--name", "ended"]);
    s.pm(&["kill", "ended"]);
    s.command("tmux")
        .args(["-L", "pairmux-t", "kill-server"])
        .status()
        .unwrap();
    s.lose_server();
    fs::remove_dir(s.cwd.join("gone")).unwrap();
    for (flags, status) in [(&["--dry-run"][..], "dry-run"), (&[], "restored")] {
        assert_eq!(s.pane_count(), 0);
        let reply = s.pm(&[&["restore"], flags].concat()).expect(status);
        assert_eq!(each(&reply, "restored", "terminal"), ["t", "t/inner"]);
        assert_eq!(each(&reply, "skipped", "terminal"), ["moved", "server"]);
        assert!(reply.mentions("pairmux restart server") && reply.mentions("restart moved --cwd"));
    }
    s.pm(&["run", "t/inner", "echo $PAIRMUX_NAME"])
        .done(0, "inner");
    assert_eq!(
        each(&s.pm(&["restore", "ended", "t"]), "skipped", "terminal"),
        ["ended", "t"]
    );
    s.pm(&["restore", "absent"]).fails("E_NO_TERMINAL");
    assert_eq!(fs::read_to_string(s.cwd.join("ran")).unwrap(), "ran\n");
    let cursor = s
        .pm(&["restart", "server"])
        .expect("restarted")
        .text("cursor")
        .to_owned();
    s.pm(&["wait", "server", "--pattern", "up", "--since", &cursor])
        .expect("pattern-found");
    assert_eq!(fs::read_to_string(s.cwd.join("ran")).unwrap(), "ran\nran\n");
    s.pm(&["restart", "moved"]).fails("E_BAD_ARGS");
    s.pm(&["restart", "moved", "--cwd", "/usr"])
        .expect("restarted");
    s.pm(&["run", "moved", "pwd"]).done(0, "/usr");
}

#[test]
fn restart_ends_a_live_terminal_and_no_call_moves_on_to_the_next_life() {
    let s = Sandbox::with_shell("bash");
    s.run("cd /usr; MINE=1").done(0, "");
    s.hold("true");
    let waiting = s.arm(&["t", "--pattern", "next life"]);
    s.pm(&["restart", "t"]).expect("restarted");
    let reply = s
        .run("echo next life in $PWD$MINE")
        .done(0, "next life in /usr");
    assert!(reply["notes"].is_null());
    waiting.reply().expect("dead");
    s.run("exit 7").expect("dead");
    s.pm(&["restart", "t"]).expect("restarted");
    // The marks of earlier lives, exit marks among them, are only output now.
    s.run("head -c 20000 $PAIRMUX_TERMINAL_DIR/raw.log > ~/old; cat ~/old")
        .expect("done");
    assert_eq!(
        each(&s.pm(&["history", "t"]), "commands", "exit_code"),
        [0, -1, 0, 7, 0]
    );
    assert_eq!((s.pane_count(), &s.row("t")["status"]), (1, &json!("idle")));
}

#[test]
fn restores_that_overlap_or_are_killed_start_each_terminal_once() {
    let s = Sandbox::new();
    let names = ["a", "b", "c", "d"];
    for name in names {
        s.pm(&["new", "--name", name, "--shell", "dash"]);
    }
    for delay in [None, Some(5), Some(15), Some(30), Some(60)] {
        s.lose_server();
        let first = s.start(&["restore"]);
        let first = match delay {
            None => Some(first),
            // Wherever it has got to by then, the outcome has to be the same.
            Some(millis) => {
                std::thread::sleep(Duration::from_millis(millis));
                drop(first);
                None
            }
        };
        let second = s.pm(&["restore"]);
        assert_eq!(second["skipped"], json!([]));
        if let Some(first) = first.map(|job| job.reply()) {
            let count = |reply| each(reply, "restored", "terminal").len();
            assert_eq!(count(&first) + count(&second), names.len());
        }
        for name in names {
            s.pm(&["run", name, "echo $PAIRMUX_NAME"]).done(0, name);
        }
        until("one pane each", || s.pane_count() == names.len());
    }
}

#[test]
fn terminals_of_earlier_releases_come_back_as_far_as_their_files_allow() {
    let s = Sandbox::with_shell("bash");
    s.run("echo old").done(0, "old");
    s.pm(&["new", "--name", "program", "--cmd", "sleep 600"]);
    s.lose_server();
    for name in ["t", "program"] {
        let journal = s.journal(name);
        fs::remove_file(journal.join("recipe.json")).unwrap();
        let _ = fs::remove_file(journal.join("cwd"));
    }
    let reply = s.pm(&["restore"]);
    assert_eq!(each(&reply, "restored", "terminal"), ["t"]);
    assert_eq!(each(&reply, "skipped", "terminal"), ["program"]);
    s.run("pwd").done(0, s.cwd.to_str().unwrap());
    s.pm(&["restart", "program"]).fails("E_BAD_ARGS");
}
