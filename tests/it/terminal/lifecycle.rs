//! What `new` gives a terminal, what `kill` leaves, and what `attach` shows.

use std::fs;

use crate::support::{Console, Sandbox, program, until};

#[test]
fn the_callers_environment_arrives_and_is_stored_nowhere() {
    let mut s = Sandbox::with_shell("bash");
    s.set("API_TOKEN", "sesame-1");
    s.set("CLAUDECODE", "1");
    s.set("TERM", "dumb");
    s.write("cwd/C# %d;/.keep", "");
    let flags = [
        "--env", "A=1", "--env", "B=x y=z", "--size", "90x20", "--cwd", "C# %d;",
    ];
    s.pm(&[&["new", "--name", "u"], &flags[..]].concat())
        .expect("created");
    let show = "echo ${API_TOKEN#sesame} $A $B ${CLAUDECODE-gone} ${PWD##*/}; stty size; [ $TERM != dumb ]";
    s.pm(&["run", "u", show])
        .done(0, "-1 1 x y=z gone C# %d;\n20 90");
    let search = "grep -r 'sesame-[1]' ~/.local/state; ps -eo args | grep 'sesame-[1]'";
    assert_eq!(
        s.command("sh")
            .args(["-c", search])
            .output()
            .unwrap()
            .stdout,
        b""
    );
}

#[test]
fn a_login_profile_adds_to_the_callers_path_and_does_not_replace_it() {
    let s = Sandbox::new();
    s.write("home/.profile", "PATH=/from/profile:/bin");
    s.pm(&["new", "--name", "t", "--cmd", "echo $PATH"]);
    let path = s.pm(&["wait", "t", "--done"]);
    assert!(
        path.output().starts_with(s.env["PATH"].to_str().unwrap()),
        "{path}"
    );
    assert!(path.output().contains(":/from/profile"), "{path}");
}

#[test]
fn a_state_directory_may_have_any_name() {
    for shell in crate::support::SHELLS {
        let mut s = Sandbox::new();
        s.set("PAIRMUX_STATE_DIR", s.root.join("it's #{a} %d \\ 日本;"));
        s.pm(&["new", "--name", "t", "--shell", shell])
            .expect("created");
        s.run("echo hi").done(0, "hi");
    }
}

#[test]
fn the_users_tmux_conf_is_read_and_cannot_break_us() {
    let s = Sandbox::new();
    let settings = [
        "destroy-unattached on",
        "exit-unattached on",
        "remain-on-exit on",
        "window-size manual",
        "default-command false",
        "base-index 5",
        "@mine kept",
    ];
    s.write(
        "home/.tmux.conf",
        settings
            .map(|setting| format!("set -g {setting}\n"))
            .concat(),
    );
    for name in ["0", "t"] {
        s.pm(&["new", "--name", name]).expect("created");
        s.pm(&["run", name, "stty size"]).done(0, "50 220");
    }
    assert_eq!(s.tmux(&["show", "-gv", "@mine"]), "kept\n");
    s.run("exit 1").expect("dead");
    s.pm(&["run", "0", "echo alive"]).done(0, "alive");
}

#[test]
fn a_server_that_sizes_its_windows_by_hand_survives_and_keeps_doing_so() {
    let s = Sandbox::new();
    s.tmux(&[
        "new-session",
        "-d",
        "-s",
        "theirs",
        ";",
        "set",
        "-g",
        "window-size",
        "manual",
    ]);
    for name in ["first", "second"] {
        s.pm(&["run", name, "stty size", "--create"])
            .done(0, "50 220");
    }
    assert_eq!(s.tmux(&["list-panes", "-a"]).lines().count(), 3);
    assert_eq!(s.tmux(&["show", "-gv", "window-size"]), "manual\n");
}

#[test]
fn a_live_terminal_keeps_its_name_from_a_caller_who_lacks_its_journal() {
    let mut s = Sandbox::with_shell("bash");
    s.set("PAIRMUX_STATE_DIR", s.fresh("state"));
    s.pm(&["new", "--name", "t"]).fails("E_EXISTS");
    assert_eq!(s.tmux(&["list-panes", "-a"]).lines().count(), 1);
}

#[test]
fn a_further_terminal_takes_one_call_of_tmux() {
    let s = Sandbox::with_shell("bash");
    let (calls, tmux) = (s.fresh("calls"), crate::support::program("tmux"));
    let spy = format!("echo >>{}; exec {} \"$@\"", calls.display(), tmux.display());
    s.stub("tmux", &spy);
    s.pm(&["new", "--name", "u"]).expect("created");
    assert_eq!(std::fs::read_to_string(calls).unwrap(), "\n");
}

#[test]
fn a_shell_that_ends_as_it_starts_leaves_its_output_and_code() {
    let s = Sandbox::new();
    s.write("home/.bashrc", "echo refused; exit 7");
    for _ in 0..5 {
        let reply = s.pm(&["new"]).expect("dead");
        assert!(
            reply.output().starts_with("refused") && reply["exit_code"] == 7,
            "{reply}"
        );
    }
}

#[test]
fn a_failed_new_leaves_nothing_and_keeps_the_old_journal() {
    let mut s = Sandbox::with_shell("bash");
    s.run("echo earlier").done(0, "earlier");
    s.pm(&["kill", "t"]);
    s.stub(
        "tmux",
        "case $* in *-V) echo tmux 3.1c ;; *) echo unknown flag >&2; exit 1 ;; esac",
    );
    let old = s.pm(&["new", "--name", "t"]).fails("E_TMUX");
    assert!(
        old.to_string().contains("3.1c is too old") && old.mentions("install tmux"),
        "{old}"
    );
    fs::remove_file(s.root.join("bin/tmux")).unwrap();
    let path = s.env["PATH"].clone();
    s.set("PATH", s.root.join("bin"));
    assert!(
        s.pm(&["new", "--name", "t"])
            .fails("E_TMUX")
            .mentions("install tmux")
    );
    s.set("PATH", path);
    assert_eq!(s.pm(&["log", "t", "--cmd", "1"]).output(), "earlier");
    s.set("PAIRMUX_STATE_DIR", program("bash").join("under-a-file"));
    assert!(
        s.pm(&["new"])
            .fails("E_INTERNAL")
            .mentions("PAIRMUX_STATE_DIR")
    );
    assert_eq!(s.tmux(&["list-panes", "-a"]), "");
}

#[test]
fn kill_ends_a_stubborn_job_names_a_nohup_one_and_spares_other_panes() {
    let s = Sandbox::with_shell("bash");
    let theirs = s.tmux(&[
        "split-window",
        "-d",
        "-P",
        "-F",
        "#{pane_id}",
        "-t",
        "=pairmux:=t",
        "sleep",
        "60",
    ]);
    let gate = s.gate();
    s.run(&format!(
        "nohup sh -c 'touch ready; {gate}; touch survived' >/dev/null 2>&1 &"
    ))
    .expect("done");
    until("the job to start", || s.cwd.join("ready").exists());
    let stubborn = "sh -c 'trap \"\" HUP TERM; echo $$; exec sleep 60'";
    let pid = s
        .pm(&["run", "t", stubborn, "--until", "^\\d+$"])
        .output()
        .to_owned();
    assert!(
        s.pm(&["kill", "t"])
            .expect("killed")
            .mentions("still running in the background: sh (pid")
    );
    let state = s
        .command("ps")
        .args(["-o", "stat=", "-p", &pid])
        .output()
        .unwrap()
        .stdout;
    assert!(matches!(state.first(), None | Some(b'Z')));
    assert_eq!(s.tmux(&["list-panes", "-a", "-F", "#{pane_id}"]), theirs);
    gate.open();
    until("the job to go on", || s.cwd.join("survived").exists());
}

#[test]
fn nothing_of_ours_is_left_after_the_last_terminal() {
    let s = Sandbox::with_shell("bash");
    s.run("pairmux new --name inner").expect("done");
    assert!(s.pm(&["kill", "--all"]).mentions("pairmux-t"));
    until("every process to end", || {
        let processes = s
            .command("ps")
            .args(["-eo", "args"])
            .output()
            .unwrap()
            .stdout;
        !String::from_utf8_lossy(&processes).contains(s.root.to_str().unwrap())
    });
}

#[test]
fn each_viewer_has_an_own_view_and_the_size_comes_back() {
    let s = Sandbox::with_shell("bash");
    s.pm(&["run", "u", "echo in-u", "--create"]);
    s.run("echo in-t").done(0, "in-t");
    let (first, second) = (
        Console::open(&s, "pairmux attach t"),
        Console::open(&s, "pairmux attach u"),
    );
    first.shows("in-t");
    second.shows("in-u");
    second.shows("Leave with Ctrl-b d");
    until("the pane to fit its viewer", || {
        s.run("stty size").output() == "29 100"
    });
    assert!(
        first.screen().contains("in-t") && s.pm(&["send", "t", "--text", ""]).mentions("a human")
    );
    assert_eq!(s.pm(&["ls"])["terminals"].as_array().unwrap().len(), 2);
    s.pm(&["run", "v", "stty size", "--create"])
        .done(0, "50 220");
    first.type_keys("\x02d");
    first.shows("[status 0]");
    until("the size to come back", || {
        s.run("stty size").output() == "50 220"
    });
    assert!(!s.pm(&["send", "t", "--text", ""]).mentions("a human"));
}

#[test]
fn attach_works_from_inside_another_tmux_but_not_from_the_pane_itself() {
    let s = Sandbox::with_shell("bash");
    let own = s.run("pairmux --json --socket pairmux attach t");
    assert!(own.output().contains("E_BAD_ARGS"), "{own}");
    let console = Console::open(&s, "tmux -L mine new 'pairmux attach t; echo back $?; cat'");
    console.shows("Back  Ctrl-q");
    console.type_keys("\x11");
    console.shows("back 0");
}
