//! pairmux types nothing of its own, and passes on no answer, unless the right reader is there.

use std::fs;

use super::in_each_shell;
use crate::support::{Sandbox, program, shows_waits, until};

const ASK: &str = "printf 'me@host $ '; IFS= read -r x; echo \"$x\" > got";

/// A terminal whose prompt hook runs `action` once, after a command has made the file `enter`.
fn with_prompt_hook(shell: &str, action: &str) -> Sandbox {
    let mut s = Sandbox::new();
    s.stub(
        "hook",
        &format!("[ -e enter ] || exit 0; rm enter; exec </dev/tty >/dev/tty; {action}"),
    );
    s.write("home/.bashrc", "PS1='$ '; PROMPT_COMMAND=hook");
    s.write("home/.zshrc", "PS1='$ '; precmd() { hook }");
    s.write(
        "home/.config/fish/conf.d/hook.fish",
        "function run_hook --on-event fish_prompt; hook; end",
    );
    s.set("ENV", s.write("home/.shrc", "PS1='$(hook)$ '"));
    s.pm(&["new", "--name", "t", "--shell", shell])
        .expect("created");
    s
}

/// Calls that must leave the question alone. Then it is answered.
fn check_question(s: &Sandbox) {
    s.until_status("t", "awaiting-input");
    s.pm(&["wait", "t", "--done", "--timeout", "800ms"])
        .expect("timeout");
    s.pm(&["wait", "t"]).expect("awaiting-input");
    s.run("touch ran").fails("E_BUSY");
    s.pm(&["run", "t", "touch ran", "--nested"]).fails("E_BUSY");
    s.human("mine\n");
    s.until_status("t", "idle");
    s.run("cat got; test -e ran").done(1, "mine");
}

in_each_shell!(
    a_prompt_hooks_question_is_left_alone,
    a_humans_question_is_left_alone,
    a_start_up_files_question_is_left_alone,
    a_busy_prompt_hook_is_running_and_run_waits_for_it,
    an_answer_whose_question_has_gone_is_refused_once,
    a_wait_sees_the_end_of_an_exec_without_typing,
);

fn a_prompt_hooks_question_is_left_alone(shell: &str) {
    let s = with_prompt_hook(shell, ASK);
    s.run("touch enter").done(0, "");
    check_question(&s);
    // After a bare Enter no command has run, and the hook asks all the same.
    s.until_status("t", "idle");
    s.write("cwd/enter", "");
    s.human("\r");
    check_question(&s);
}

/// The shell's own way to ask that is most like its prompt.
fn own_question(shell: &str) -> &'static str {
    match shell {
        // Only the interpreter's own state tells an exact imitation from the prompt.
        "bash" if !shows_waits() => "read -e -p 'Ticket # ' x; echo $x > got",
        "zsh" if !shows_waits() => "x=; vared -p 'Ticket # ' x; echo $x > got",
        "bash" => "read -e -p 'me@host $ ' x; echo $x > got",
        "zsh" => "x=; vared -p 'me@host $ ' x; echo $x > got",
        "fish" => "read -P 'Ticket # ' x; echo $x > got",
        _ => "printf '$ '; x=$(head -n 1); echo $x > got",
    }
}

fn a_humans_question_is_left_alone(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.human(&format!("{}\r", own_question(shell)));
    check_question(&s);
}

fn a_start_up_files_question_is_left_alone(shell: &str) {
    let mut s = Sandbox::new();
    for file in [".bashrc", ".zshrc", ".config/fish/conf.d/ask.fish", ".shrc"] {
        s.write(&format!("home/{file}"), own_question(shell));
    }
    s.set("ENV", s.home.join(".shrc"));
    s.pm(&["new", "--name", "t", "--shell", shell])
        .expect("created");
    s.run("touch ran").fails("E_BUSY");
    s.human("mine\r");
    s.until_status("t", "idle");
    s.run("cat got; test -e ran").done(1, "mine");
}

fn a_busy_prompt_hook_is_running_and_run_waits_for_it(shell: &str) {
    let s = with_prompt_hook(shell, "cat ../gate0");
    let gate = s.gate();
    s.run("touch enter").done(0, "");
    s.pm(&["run", "t", "touch ran", "--timeout", "0"])
        .fails("E_BUSY");
    s.pm(&["peek", "t"]).expect("running");
    let run = s.start(&["run", "t", "test -e ran"]);
    until("the run to wait", || {
        !s.pm(&["ls"])["terminals"][0]["lock_holder"].is_null()
    });
    gate.open();
    run.reply().done(1, "");
}

fn an_answer_whose_question_has_gone_is_refused_once(shell: &str) {
    let s = Sandbox::with_shell(shell);
    s.write("cwd/y", "kept");
    s.run("sh -c 'printf \"> \"; read x; echo bye; exit 3'")
        .expect("awaiting-input");
    s.human("\r");
    until("the end", || {
        s.pm(&["ls"])["terminals"][0]["status"] == "idle"
    });
    let refused = s
        .pm(&["send", "t", "--text", "x > y", "--enter"])
        .fails("E_STALE");
    assert!(
        refused["exit_code"] == 3 && refused.output().ends_with("bye"),
        "{refused}"
    );
    s.pm(&["send", "t", "--text", "cat y", "--enter", "--wait"])
        .done(0, "kept");
}

fn a_wait_sees_the_end_of_an_exec_without_typing(shell: &str) {
    let s = Sandbox::with_shell("bash");
    s.hold(&format!("echo before; exec {shell}")).open();
    s.pm(&["wait", "t", "--done"]).done(0, "before");
    assert!(!s.journal("t").join("hooks").exists());
    s.run("echo after").done(0, "after");
    assert_eq!(s.pm(&["log", "t", "--cmd", "1"])["exit_code"], 0);
}

#[test]
fn the_line_that_reloads_the_hooks_is_no_part_of_the_output() {
    let s = Sandbox::new();
    s.pm(&["new", "--name", "t", "--size", "40x20"])
        .expect("created");
    s.run("echo before; exec bash").done(0, "before");
    assert_eq!(s.pm(&["log", "t", "--cmd", "1"]).output(), "before");
}

#[test]
fn a_foreign_shells_question_is_left_alone() {
    let s = Sandbox::new();
    s.tmux(&["new-session", "-d", "bash"]);
    s.until_status("%0", "idle");
    s.tmux(&["send-keys", "-t", "%0", own_question("bash"), "Enter"]);
    s.until_status("%0", "awaiting-input");
    s.pm(&["mux", "run", "%0", "true"]).fails("E_BUSY");
    s.pm(&["mux", "adopt", "%0", "--name", "t"]);
    assert!(!s.cwd.join("got").exists());
}

#[test]
fn a_shell_that_a_start_up_file_starts_is_the_terminals() {
    let s = Sandbox::new();
    s.write(
        "home/.bashrc",
        format!("PS1='$ '\n{}\n", program("fish").display()),
    );
    s.pm(&["new", "--name", "t"]).expect("created");
    s.run("math 6 + 7").done(0, "13");
    s.run("exit").expect("done");
    s.run("echo ${BASH_VERSION:+bash}").done(0, "bash");
}

#[test]
fn a_stalled_relay_keeps_the_timeout_and_stays_usable() {
    let s = Sandbox::with_shell("bash");
    let relay = "import pty\ndef pass_on(fd):\n    keys = os.read(fd, 4096)\n    \
                 while os.path.exists('stall'): time.sleep(0.02)\n    return keys\n\
                 pty.spawn(['bash'], stdin_read=pass_on)";
    s.run(&s.python(relay)).expect("awaiting-input");
    assert_eq!(
        s.pm(&["run", "t", "true", "--nested"]).done(0, "")["nested"],
        true
    );
    let stall = s.write("cwd/stall", "");
    s.pm(&["run", "t", "touch ran", "--nested", "--timeout", "0"])
        .fails("E_BUSY");
    fs::remove_file(stall).unwrap();
    until("the far shell", || {
        s.pm(&["run", "t", "test -e ran", "--nested"])["exit_code"] == 1
    });
}
