//! A command means what it does when it is typed, and finds what its caller and the last one left.

use super::in_each_shell;
use crate::support::{Sandbox, is_bash_3, shows_waits};

in_each_shell!(
    a_pipeline_and_a_last_argument_carry_over,
    output_through_tee_is_the_commands_own,
    kill_ends_plain_background_jobs,
);

fn a_pipeline_and_a_last_argument_carry_over(shell: &str) {
    let s = Sandbox::with_shell(shell);
    let statuses = match shell {
        "bash" => "echo $? ${PIPESTATUS[@]}",
        "zsh" => "echo $? $pipestatus",
        "fish" => "echo $status $pipestatus",
        _ => "",
    };
    for last in [0, 2].into_iter().filter(|_| !statuses.is_empty()) {
        s.run(&format!("sh -c 'exit 7' | sh -c 'exit {last}'"))
            .done(last, "");
        s.run(statuses).done(0, &format!("{last} 7 {last}"));
    }
    if shell != "fish" {
        s.run("mkdir 'a b' # a comment").done(0, "");
        s.run("cd \"$_\" && basename \"$PWD\"").done(0, "a b");
        s.run("false one two").done(1, "");
        s.run("echo $? $_").done(0, "1 two");
    }
}

#[test]
fn errexit_ends_a_shell_only_for_an_untested_failure() {
    for shell in ["bash", "zsh", "dash"] {
        let s = Sandbox::with_shell(shell);
        s.run("set -e").done(0, "");
        s.run("[ -f missing ] && echo found").done(1, "");
        s.run("! true").done(1, "");
        s.run("echo alive").done(0, "alive");
        assert!(
            !s.run("false; echo went on").output().contains("went on"),
            "{shell}"
        );
    }
}

#[test]
fn what_a_command_does_to_its_shell_leaves_it_usable() {
    for (shell, commands) in [
        (
            "bash",
            &[
                "exec </dev/tty",
                "declare -p > saved",
                ":",
                ". ./saved 2>/dev/null; :",
            ][..],
        ),
        (
            "bash",
            &[
                "bind -r '\\e[24;8~'",
                ":",
                ":",
                "PROMPT_COMMAND+=('PS1=\"% \"')",
                "shopt -u promptvars",
            ],
        ),
        (
            "zsh",
            &[
                "exec </dev/tty",
                "typeset -pm '__pm*' > saved",
                ":",
                ". ./saved",
                "bindkey -d",
            ],
        ),
        (
            "dash",
            &[
                "exec </dev/tty",
                "set > saved",
                ":",
                ". ./saved",
                "alias command=echo",
            ],
        ),
    ] {
        let s = Sandbox::with_shell(shell);
        // The last two stop dash's marks, and then only the kernel shows that it is at its prompt.
        let count = if shell == "dash" && !shows_waits() {
            3
        } else {
            commands.len()
        };
        for command in &commands[..count] {
            s.run(command).done(0, "");
            s.run("echo still; (exit 3)").done(3, "still");
        }
    }
}

#[test]
fn a_trace_holds_only_the_command() {
    let s = Sandbox::with_shell("bash");
    // Each `eval` adds a sign, and the old bash needs two.
    let traced = if is_bash_3("bash") {
        "+++ echo hello\nhello"
    } else {
        "++ echo hello\nhello"
    };
    s.run("BASH_XTRACEFD=1; set -x").done(0, "");
    s.run("echo hello").done(0, traced);
    s.run("set +x; exec 5>&1; BASH_XTRACEFD=5").expect("done");
    s.run("set -x").expect("done");
    s.run("echo hello").done(0, traced);
}

fn output_through_tee_is_the_commands_own(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.write(
        "cwd/slow",
        "exec > >(sleep 0.1; tee log) 2>&1\necho one; echo two >&2; exit 3",
    );
    s.run("bash slow").done(3, "one\ntwo");
    if shell == "bash" || shell == "fish" {
        s.pm(&["send", "t", "--text", "bash slow", "--enter", "--wait"])
            .done(3, "one\ntwo");
    }
    s.pm(&["new", "--name", "p", "--cmd", "bash slow"]);
    s.pm(&["wait", "p", "--done"]).done(3, "one\ntwo");
    let gate = s.gate();
    let late = s
        .run(&format!("bash -c 'exec > >({gate}; cat); echo late'"))
        .done(0, "");
    assert!(late.mentions("may be missing"), "{late}");
    gate.open();
}

#[test]
fn a_shell_whose_own_output_goes_through_tee_loses_none() {
    for shell in ["bash", "zsh"] {
        let s = Sandbox::with_shell(shell);
        s.run("echo late > >(sleep 0.1; cat)").done(0, "late");
        s.run("exec > >(while read -r line; do sleep 0.02; echo \"$line\"; done)")
            .done(0, "");
        for number in 0..10 {
            s.run(&format!("echo {number}"))
                .done(0, &number.to_string());
        }
    }
}

fn kill_ends_plain_background_jobs(shell: &str) {
    let s = Sandbox::with_shell(shell);
    let last = if shell == "fish" { "$last_pid" } else { "$!" };
    s.run(&format!("sleep 600 & echo {last} > pid"))
        .expect("done");
    s.pm(&["kill", "t"]).expect("killed");
    let pid = std::fs::read_to_string(s.cwd.join("pid")).unwrap();
    crate::support::until("the job to end", || {
        let state = s
            .command("ps")
            .args(["-o", "stat=", "-p", pid.trim()])
            .output()
            .unwrap();
        matches!(state.stdout.trim_ascii(), [] | [b'Z', ..])
    });
}

#[test]
fn kill_spares_a_disowned_job_and_names_it() {
    let s = Sandbox::with_shell("bash");
    let gate = s.gate();
    s.run(&format!("{gate} & disown")).expect("done");
    assert!(s.pm(&["kill", "t"]).expect("killed").mentions("cat (pid"));
    gate.open();
}

#[test]
fn a_terminal_has_its_own_callers_umask_and_limits_and_nothing_of_anothers() {
    let s = Sandbox::new();
    let call = |script: &str| {
        assert!(
            s.command("bash")
                .args(["-c", script])
                .output()
                .unwrap()
                .status
                .success()
        )
    };
    call("umask 000; ulimit -Sn 100 -Sf 100; exec 7>lock; FIRSTS=private pairmux new --name first");
    call("umask 077; ulimit -Sn 200; pairmux new --name t");
    s.run("umask; ulimit -n").done(0, "0077\n200");
    s.pm(&["run", "first", "umask; ulimit -n; echo $FIRSTS"])
        .done(0, "0000\n100\nprivate");
    s.run("seq 100000 | tail -n 50000; echo end").expect("done");
    assert!(!s.tmux(&["show-environment", "-g"]).contains("FIRSTS"));
    if cfg!(target_os = "linux") {
        let server = s.tmux(&["display", "-p", "#{pid}"]);
        s.run(&format!(
            "ls -l /proc/{}/fd | grep -c cwd/lock",
            server.trim()
        ))
        .done(1, "0");
    }
}

#[test]
fn a_limit_that_the_server_cannot_give_is_admitted() {
    let s = Sandbox::new().unprivileged();
    let first = s
        .command("sh")
        .args(["-c", "ulimit -n 100; pairmux new --name first"])
        .output();
    assert!(first.unwrap().status.success());
    assert!(
        s.pm(&["new", "--name", "t"])
            .expect("created")
            .mentions("open files")
    );
}
