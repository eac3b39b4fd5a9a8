//! The command given is the command run, and its end is reported as it was.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::in_each_shell;
use crate::support::{Sandbox, is_bash_3, until};

in_each_shell!(
    any_text_arrives_byte_for_byte,
    the_largest_command_arrives_whole,
    script_syntax_means_what_it_means_in_a_script,
    an_incomplete_command_is_an_error_and_no_more,
    a_humans_draft_is_neither_run_nor_joined,
    a_humans_program_is_left_alone,
    printed_marks_end_nothing,
    ctrl_c_ends_the_whole_command,
    exit_is_a_death_with_its_code,
    exec_keeps_the_terminal_usable,
    redirected_output_still_ends,
    the_last_status_carries_over,
    the_screen_shows_the_command_as_written,
    history_files_are_left_alone,
);

/// One word that every shell reads as `bytes`.
fn word(bytes: &[u8]) -> Vec<u8> {
    let escape = |byte: &u8| match byte {
        b'\'' | b'\\' => vec![b'\'', b'\\', *byte, b'\''],
        _ => vec![*byte],
    };
    [
        b"'".to_vec(),
        bytes.iter().flat_map(escape).collect(),
        b"'".to_vec(),
    ]
    .concat()
}

fn store(s: &Sandbox, bytes: &[u8]) -> Vec<u8> {
    let command = [b"printf %s ".as_slice(), &word(bytes), b" > got"].concat();
    s.pm_with_input(&["run", "t", "-"], &command).done(0, "");
    fs::read(s.cwd.join("got")).unwrap()
}

pub fn any_text_arrives_byte_for_byte(shell: &str) {
    let s = Sandbox::with_shell(shell);
    let piece = prop_oneof![
        "[\t\n !#$%&;'\"\\\\`^{}*~\x01\x03\x04\x15\x1b\x7f日é🙂a-c]{0,8}"
            .prop_map(String::into_bytes),
        // A script whose every line ends in CR LF is taken for one from Windows.
        Just(b"\rx".to_vec()),
        prop::collection::vec((1..=255u8).prop_filter("CR", |byte| *byte != b'\r'), 0..4),
    ];
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(piece, 0..12), |pieces| {
        prop_assert_eq!(store(&s, &pieces.concat()), pieces.concat());
        Ok(())
    });
    outcome.unwrap();
}

fn the_largest_command_arrives_whole(shell: &str) {
    let s = Sandbox::with_shell(shell);
    let text: Vec<u8> = (0..(1 << 20) - 18)
        .map(|n| b"0123456789 \n"[n % 12])
        .collect();
    assert!(store(&s, &text) == text);
}

#[test]
fn an_oversized_command_or_a_nul_is_refused_with_nothing_typed() {
    let s = Sandbox::with_shell("bash");
    let oversized = format!("touch ran #{}", "x".repeat(1 << 20));
    for command in [oversized.as_bytes(), b"touch ran\0"] {
        s.pm_with_input(&["run", "t", "-"], command)
            .fails("E_BAD_ARGS");
    }
    assert_eq!(s.run("ls").done(0, "")["cmd_id"], 1);
}

pub fn script_syntax_means_what_it_means_in_a_script(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.run("echo 'a\tb' \"c!!\" d!x;").done(0, "a\tb c!! d!x");
    s.run("echo one # comment\nfalse\nsh -c 'echo two; exit 4'\n")
        .done(4, "one\ntwo");
    s.run("# only a comment").done(0, "");
    s.run("sleep 60 &").expect("done");
    s.run("printf unfinished").done(0, "unfinished");
}

fn an_incomplete_command_is_an_error_and_no_more(shell: &str) {
    let s = Sandbox::with_shell(shell);
    for command in [
        "echo \"unclosed",
        "echo $(unclosed",
        "if true",
        "true &&",
        "echo )",
    ] {
        let reply = s.run(command).expect("done");
        // zsh takes a dangling `&&` as complete, in a script too.
        assert!(
            reply["exit_code"] != 0 || (shell, command) == ("zsh", "true &&"),
            "{reply}"
        );
        s.run("sh -c 'echo next; exit 9'").done(9, "next");
    }
}

pub fn a_humans_draft_is_neither_run_nor_joined(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.human("touch theirs");
    s.until_screen("t", "touch theirs");
    s.run("echo mine; ls").done(0, "mine");
    // A shell without a line editor has nowhere to keep it.
    if shell != "dash" {
        if is_bash_3(shell) {
            s.human("\x19");
        }
        s.until_screen("t", "mine\n$ touch theirs");
        s.human("\r");
        until("the draft to run", || s.cwd.join("theirs").exists());
    }
}

fn a_humans_program_is_left_alone(shell: &str) {
    let s = Sandbox::with_shell(shell);
    for reader in ["cat > got", "read line; echo $line > got"] {
        s.human(&format!("{reader}\r"));
        s.until_status("t", "awaiting-input");
        s.run("echo intruder").fails("E_BUSY");
        s.human(if reader.starts_with("cat") {
            "theirs\r\x04"
        } else {
            "theirs\r"
        });
        s.until_status("t", "idle");
        assert_eq!(fs::read_to_string(s.cwd.join("got")).unwrap(), "theirs\n");
    }
}

#[test]
fn half_a_command_at_the_second_prompt_is_busy() {
    for shell in ["bash", "zsh", "dash"] {
        let s = Sandbox::with_shell(shell);
        s.human("for x in 1; do\r");
        s.until_status("t", "awaiting-input");
        s.run("echo intruder").fails("E_BUSY");
        s.pm(&["send", "t", "--key", "C-c"]).expect("sent");
        s.until_status("t", "idle");
        s.run("echo mine").done(0, "mine");
    }
}

fn printed_marks_end_nothing(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.run("true").done(0, "");
    let replay = r"cp $PAIRMUX_TERMINAL_DIR/raw.log copy; cat copy; printf '\033]133;D;0\007\033]7779;p;0\007\n'";
    let gate = s.gate();
    let command = format!("{replay}; echo replayed; {gate}; sh -c 'exit 5'");
    s.pm(&["run", "t", &command, "--until", "^replayed"])
        .expect("pattern-found");
    s.pm(&["peek", "t"]).expect("running");
    gate.open();
    assert_eq!(
        s.pm(&["wait", "t", "--done"]).expect("done")["exit_code"],
        5
    );
}

pub fn ctrl_c_ends_the_whole_command(shell: &str) {
    let s = Sandbox::with_shell(shell);
    // bash 3.2 itself goes on with the rest of a list.
    let then = if is_bash_3(shell) { "&&" } else { ";" };
    s.run(&format!("cat {then} touch went-on"))
        .expect("awaiting-input");
    let reply = s
        .pm(&["send", "t", "--key", "C-c", "--wait"])
        .expect("done");
    assert_eq!(reply["exit_code"], 130);
    s.run("ls").done(0, "");
}

pub fn exit_is_a_death_with_its_code(shell: &str) {
    let s = Sandbox::with_shell(shell);
    let reply = s.run("echo bye; exit 3").expect("dead");
    assert!(
        reply["exit_code"] == 3 && reply.output().starts_with("bye"),
        "{reply}"
    );
    assert_eq!(s.pm(&["log", "t", "--cmd", "1"])["exit_code"], 3);
}

fn exec_keeps_the_terminal_usable(shell: &str) {
    let s = Sandbox::with_shell("bash");
    for _ in 0..2 {
        assert_eq!(
            s.run(&format!("exec {shell}")).expect("done")["exit_code"],
            0
        );
        s.run("sh -c 'echo again; exit 9'").done(9, "again");
    }
    s.pm(&["send", "t", "--text", "exec bash", "--enter", "--wait"])
        .expect("done");
    s.run("echo ${BASH_VERSION:+bash}").done(0, "bash");
}

fn redirected_output_still_ends(shell: &str) {
    let s = Sandbox::with_shell(shell);
    // fish has no way to redirect itself.
    s.run(if shell == "fish" {
        "true"
    } else {
        "exec > log"
    })
    .done(0, "");
    s.run("sh -c 'echo shown >&2; exit 4'").done(4, "shown");
}

pub fn the_last_status_carries_over(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.run("sh -c 'exit 7'").done(7, "");
    s.run(if shell.ends_with("fish") {
        "echo $status"
    } else {
        "echo $?"
    })
    .done(0, "7");
}

pub fn the_screen_shows_the_command_as_written(shell: &str) {
    let s = Sandbox::new();
    s.write("home/.shrc", "PS1='$ '");
    s.pm(&[
        "new",
        "--name",
        "t",
        "--shell",
        shell,
        "--size",
        "40x4",
        "--env",
        "ENV=../home/.shrc",
    ]);
    for word in ["one", "two", "three"] {
        s.run(&format!("echo {word}")).done(0, word);
    }
    s.until_screen("t", "two\n$ echo three\nthree\n$");
    let log = s.pm(&["log", "t"]);
    assert!(
        log.output().contains("$ echo one\none\n$ echo two\ntwo\n"),
        "{log}"
    );
    assert!(!log.output().contains("__pm"), "{log}");
}

fn history_files_are_left_alone(shell: &str) {
    let s = Sandbox::new();
    s.write("home/.bashrc", "PROMPT_COMMAND='history -a'");
    s.write(
        "home/.zshrc",
        "HISTFILE=~/.zsh_history SAVEHIST=9; setopt inc_append_history",
    );
    let fish = ".local/share/fish/fish_history";
    let files = [
        (".bash_history", "old\n"),
        (".zsh_history", "old\n"),
        (fish, "- cmd: old\n  when: 1\n"),
    ];
    for (file, content) in files {
        s.write(&format!("home/{file}"), content);
    }
    s.pm(&["new", "--name", "t", "--shell", shell])
        .expect("created");
    s.run("echo ran").done(0, "ran");
    s.pm(&["send", "t", "--text", "exit", "--enter"]);
    s.until_status("t", "dead");
    for (file, content) in files {
        assert_eq!(
            fs::read_to_string(s.home.join(file)).unwrap(),
            content,
            "{file}"
        );
    }
}

#[test]
fn errexit_acts_as_it_does_on_a_typed_command() {
    let s = Sandbox::with_shell("bash");
    s.run("set -eu").done(0, "");
    s.run("[ -e missing ] && echo found").done(1, "");
    let reply = s.run("false; echo went on").expect("dead");
    assert!(
        reply["exit_code"] == 1 && !reply.output().contains("went on"),
        "{reply}"
    );
}

#[test]
fn strict_options_and_shadowed_builtins_trip_nothing_of_ours() {
    for shell in ["bash", "zsh", "dash"] {
        for setting in [
            "set -eua; set -C",
            "IFS=0123456789 PATH=",
            "alias builtin=false; printf() { false; }",
            "stty raw -echo",
        ] {
            let s = Sandbox::with_shell(shell);
            s.run(setting).done(0, "");
            s.run("echo one").done(0, "one");
            s.run("echo two").done(0, "two");
        }
    }
}

#[test]
fn tracing_shows_nothing_of_ours() {
    for shell in ["bash", "zsh", "dash"] {
        let s = Sandbox::with_shell(shell);
        s.run("set -x").done(0, "");
        let reply = s.run("echo traced").expect("done");
        let lines: Vec<_> = reply.output().lines().collect();
        assert!(
            matches!(lines[..], [trace, "traced"] if trace.ends_with("echo traced")),
            "{reply}"
        );
    }
}

#[test]
fn hooks_come_back_however_they_were_removed() {
    for (shell, edit) in [
        ("bash", "PROMPT_COMMAND=true"),
        ("bash", "PROMPT_COMMAND=\"true; $PROMPT_COMMAND\""),
        ("bash", "unset PROMPT_COMMAND PS0"),
        ("bash", "shopt -u promptvars; PS0="),
        ("zsh", "precmd_functions=(); preexec_functions=()"),
        ("zsh", "bindkey -d"),
        ("zsh", "unsetopt zle"),
        ("fish", "fish_vi_key_bindings"),
        ("dash", "PS1=\"(venv) $PS1\""),
        ("dash", "PS1='$ '"),
    ] {
        let s = Sandbox::with_shell(shell);
        s.run(edit).done(0, "");
        s.run("sh -c 'echo ran; exit 3'").done(3, "ran");
        s.pm(&["wait", "t", "--idle", "100"]).expect("idle");
        s.pm(&["send", "t", "--text", "sh -c 'exit 4'", "--enter", "--wait"])
            .done(4, "");
        s.pm(&["send", "t", "--text", edit, "--enter"])
            .expect("sent");
        s.until_status("t", "idle");
        s.run("sh -c 'echo again; exit 5'").done(5, "again");
    }
}

#[test]
fn the_line_editor_may_be_turned_off_and_on() {
    let s = Sandbox::with_shell("bash");
    for edit in ["set +o emacs", "set -o vi"] {
        s.run(edit).done(0, "");
        s.run("sh -c 'echo ran; exit 3'").done(3, "ran");
    }
}

#[test]
fn a_scrolled_back_pane_still_runs_commands() {
    let s = Sandbox::with_shell("bash");
    s.tmux(&["copy-mode", "-t", "=pairmux:=t"]);
    s.run("echo through").done(0, "through");
}

#[test]
fn run_and_send_start_no_tmux_client() {
    let s = Sandbox::with_shell("bash");
    s.stub("tmux", "touch ../tmux-was-started; exit 1");
    s.run("echo hi").done(0, "hi");
    for call in [
        &["send", "t", "--key", "Up"][..],
        &["peek", "t"],
        &["ls"],
        &["note", "t", "x"],
    ] {
        assert_eq!(s.pm(call).exit_status, 0);
    }
    fs::remove_file(s.root.join("bin/tmux")).unwrap();
    assert!(!s.root.join("tmux-was-started").exists());
}

#[test]
fn a_shell_of_an_unknown_kind_gets_simple_commands_typed() {
    let s = Sandbox::new();
    let shell = s.root.join("bin/othershell");
    assert!(
        s.command("cp")
            .arg(crate::support::program("dash"))
            .arg(&shell)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        s.pm(&["new", "--name", "t", "--shell", "othershell"])["mode"],
        "sentinel"
    );
    s.run("echo hi; (exit 3);").done(3, "hi");
    s.run("echo a\tb").fails("E_BAD_ARGS");
}

#[test]
fn one_line_serves_a_ci_step() {
    let s = Sandbox::new();
    let status = |command: &str, timeout| {
        s.pm(&[
            "run",
            "ci",
            command,
            "--create",
            "--check",
            "--timeout",
            timeout,
        ])
        .exit_status
    };
    assert_eq!((status("true", "20m"), status("(exit 3)", "20m")), (0, 3));
    assert_eq!((status("exit 4", "20m"), status("read x", "20m")), (4, 125));
    assert_eq!(status("true", "20m"), 125);
    s.pm(&["kill", "ci"]);
    assert_eq!(status("sleep 60", "0"), 124);
    assert_eq!(
        s.pm(&["wait", "ci", "--done", "--check", "--timeout", "0"])
            .exit_status,
        124
    );
}
