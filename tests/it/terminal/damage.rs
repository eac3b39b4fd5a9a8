//! Crashes, upgrades and other people's hands.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;

use super::signal;
use crate::support::{Sandbox, until};

fn recorder(s: &Sandbox) -> i64 {
    let state = fs::read_to_string(s.journal("t").join("recorder.state")).unwrap();
    let json = state.lines().next().unwrap().split_once(' ').unwrap().1;
    serde_json::from_str::<serde_json::Value>(json).unwrap()["pid"]
        .as_i64()
        .unwrap()
}

fn kill_recorder(s: &Sandbox) {
    signal(recorder(s), Signal::SIGKILL);
    until("tmux to notice", || {
        s.tmux(&["display", "-p", "-t", "=pairmux:=t", "#{pane_pipe}"]) == "0\n"
    });
}

#[test]
fn a_killed_recorder_is_replaced_and_the_gap_is_admitted() {
    let s = Sandbox::with_shell("bash");
    s.run("x=kept").done(0, "");
    kill_recorder(&s);
    assert!(s.run("echo $x").done(0, "kept").mentions("may be missing"));
    assert!(!s.run("echo $x").done(0, "kept").mentions("may be missing"));
}

super::in_each_shell!(a_command_that_ends_unrecorded_gives_its_exit_code);

fn a_command_that_ends_unrecorded_gives_its_exit_code(shell: &str) {
    let s = Sandbox::with_shell(shell);
    let gate = s.hold("echo unseen; sh -c 'exit 6'");
    kill_recorder(&s);
    gate.open();
    let back_at_prompt = |after: &str| {
        let screen = || s.tmux(&["capture-pane", "-p", "-t", "=pairmux:=t"]);
        let ends = ["$", "#"].map(|prompt| format!("{after}\n{prompt}"));
        until("a prompt", || {
            ends.iter().any(|end| screen().trim_end().ends_with(end))
        });
    };
    back_at_prompt("unseen");
    let reply = s
        .pm(&["wait", "t", "--done", "--timeout", "30s"])
        .expect("done");
    assert!(
        reply["exit_code"] == 6 && reply.mentions("may be missing"),
        "{reply}"
    );

    let gate = s.hold("echo second; sh -c 'exit 6'");
    kill_recorder(&s);
    gate.open();
    back_at_prompt("second");
    s.human("echo theirs\r");
    back_at_prompt("\ntheirs");
    s.run("echo next").done(0, "next");
    assert_eq!(s.pm(&["log", "t", "--cmd", "2"])["exit_code"], 6);
}

#[test]
fn an_unusual_prompt_is_recognised_after_a_gap() {
    let s = Sandbox::with_shell("fish");
    s.run("function fish_prompt; printf 'my shell> '; end")
        .done(0, "");
    s.until_screen("t", "\nmy shell>");
    kill_recorder(&s);
    s.until_status("t", "idle");
    s.human("half");
    s.until_screen("t", "half");
    s.run("echo back").done(0, "back");
}

#[test]
fn a_question_that_ended_unrecorded_still_stops_its_answer() {
    let s = Sandbox::with_shell("bash");
    s.human("read -p 'Name? ' x\r");
    s.until_status("t", "awaiting-input");
    kill_recorder(&s);
    s.human("\r");
    until("a prompt", || {
        s.tmux(&["capture-pane", "-p", "-t", "=pairmux:=t"])
            .trim_end()
            .ends_with("\n$")
    });
    s.pm(&["send", "t", "--text", "x > y", "--enter"])
        .fails("E_STALE");
    s.run("exec bash").done(0, "");
}

#[test]
fn caches_and_sockets_are_rebuilt() {
    let s = Sandbox::with_shell("bash");
    s.run("echo one").done(0, "one");
    fs::write(s.journal("t").join("recorder.state"), "garbage").unwrap();
    s.run("echo two").done(0, "two");
    // As a cleaner of /tmp does.
    fs::remove_dir_all(
        s.root
            .join(format!("t/pairmux-{}", rustix::process::getuid().as_raw())),
    )
    .unwrap();
    s.run("echo three").done(0, "three");
}

#[test]
fn a_stopped_waiter_holds_nobody_up() {
    let s = Sandbox::with_shell("bash");
    let mut waiter = s.arm(&["t", "--pattern", "^finally$"]);
    let pid = waiter.child().id().into();
    signal(pid, Signal::SIGSTOP);
    // Far more wake-ups than its socket has room for.
    s.pm_with_input(&["send", "t", "--stdin"], ":\r".repeat(1000).as_bytes())
        .expect("sent");
    s.pm(&["wait", "t", "--idle", "300"]).expect("idle");
    s.run("seq 100000 | tail -n 1; echo finally")
        .done(0, "100000\nfinally");
    signal(pid, Signal::SIGCONT);
    waiter.reply().expect("pattern-found");
}

#[test]
fn replacing_the_binary_breaks_no_terminal() {
    let s = Sandbox::new();
    let install = || {
        let copy = format!(
            "cp {} ../bin/next && mv ../bin/next ../bin/pairmux",
            crate::support::binary()
        );
        assert!(
            s.command("sh")
                .args(["-c", &copy])
                .status()
                .unwrap()
                .success()
        );
    };
    install();
    s.pm(&["new", "--name", "t"]).expect("created");
    let gate = s.hold("echo across; (exit 2)");
    install();
    gate.open();
    s.pm(&["wait", "t", "--done"]).done(2, "across");
    assert_eq!(s.run("exit 5").expect("dead")["exit_code"], 5);
}

#[test]
fn programs_that_print_and_exit_at_once_lose_nothing() {
    let s = Sandbox::with_shell("bash");
    let text: String = (0..2000).map(|n| format!("line {n:04}\n")).collect();
    s.write("cwd/data", &text);
    for batch in 0..30 {
        let names: Vec<_> = (0..10).map(|n| format!("p{batch}-{n}")).collect();
        let jobs = names
            .iter()
            .map(|name| s.start(&["new", "--name", name, "--cmd", "cat data"]));
        for (name, job) in names.iter().zip(jobs.collect::<Vec<_>>()) {
            assert_eq!(job.reply().exit_status, 0);
            s.pm(&["wait", name, "--done"]).expect("done");
            assert!(
                s.pm(&["log", name, "--range", "1:end"]).output() == text.trim_end(),
                "{name}"
            );
        }
    }
}

#[test]
fn input_around_a_panes_death_never_crashes_the_server() {
    let s = Sandbox::with_shell("bash");
    for round in 0..16 {
        let name = format!("p{round}");
        let created = s.pm(&[
            "new",
            "--name",
            &name,
            "--cmd",
            "echo $PPID; head -n 3",
            "--until",
            "^\\d+$",
        ]);
        if round % 2 == 1 {
            s.tmux(&[
                "set",
                "-p",
                "-t",
                &format!("=pairmux:={name}"),
                "remain-on-exit",
                "on",
            ]);
        }
        if round % 4 >= 2 {
            signal(created.output().parse().unwrap(), Signal::SIGKILL);
        }
        until("the pane to die", || {
            let senders: Vec<_> = (0..3)
                .map(|_| s.start(&["send", &name, "--enter"]))
                .collect();
            let replies: Vec<_> = senders.into_iter().map(|sender| sender.reply()).collect();
            replies
                .iter()
                .all(|reply| reply["error"]["code"] == "E_DEAD")
        });
    }
    s.run("echo alive").done(0, "alive");
}

#[test]
fn a_command_whose_run_died_before_typing_never_runs() {
    let s = Sandbox::with_shell("bash");
    let start = format!(
        r#"{{"ts":"{}","type":"cmd_start","cmd_id":1,"text":"touch ran","marked":true}}"#,
        jiff::Timestamp::now()
    );
    let mut index = fs::File::options()
        .append(true)
        .open(s.journal("t").join("index.jsonl"))
        .unwrap();
    writeln!(index, "{start}").unwrap();
    fs::write(
        s.journal("t").join("command"),
        "__pm_take 1 'touch ran' 'touch ran'\n",
    )
    .unwrap();
    s.until_status("t", "idle");
    assert_eq!(s.run("ls").done(0, "")["cmd_id"], 2);
    assert_eq!(s.pm(&["log", "t", "--cmd", "1"])["exit_code"], -1);
}

#[test]
fn state_and_sockets_are_private() {
    let s = Sandbox::with_shell("zsh");
    s.run("true").done(0, "");
    s.pm(&["send", "t", "--enter"]);
    let runtime = s
        .root
        .join(format!("t/pairmux-{}", rustix::process::getuid().as_raw()));
    let mut find = s.command("find");
    find.arg(s.home.join(".local/state/pairmux"))
        .args(["-perm", "/077"]);
    assert_eq!(
        String::from_utf8(find.output().unwrap().stdout).unwrap(),
        ""
    );
    assert_eq!(
        fs::metadata(&runtime).unwrap().permissions().mode() & 0o777,
        0o700
    );
    fs::set_permissions(&runtime, fs::Permissions::from_mode(0o755)).unwrap();
    s.run("true").fails("E_INTERNAL");
}

#[test]
#[ignore = "needs root, to act as a second user"]
fn root_another_user_is_kept_out_and_their_directory_is_refused() {
    let s = Sandbox::with_shell("bash");
    let runtime = s.root.join("t/pairmux-0");
    fs::set_permissions(&s.root, fs::Permissions::from_mode(0o755)).unwrap();
    let as_other = |script: &str| {
        use std::os::unix::process::CommandExt;
        s.command("sh")
            .uid(65534)
            .gid(65534)
            .args(["-c", script])
            .output()
            .unwrap()
            .status
            .success()
    };
    let socket = fs::read_dir(&runtime)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(as_other(&format!("cat {}/.bashrc", s.home.display())));
    assert!(!as_other(&format!(
        "cat {}/raw.log",
        s.journal("t").display()
    )));
    assert!(!as_other(&format!("test -e {}", socket.display())));
    std::os::unix::fs::chown(&runtime, Some(65534), None).unwrap();
    s.run("true").fails("E_INTERNAL");
    s.pm(&["new"]).fails("E_INTERNAL");
}
