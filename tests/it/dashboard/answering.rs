//! Questions, secrets, dialogs and messages.

use std::fs;

use super::{Dashboard, users_tmux};
use crate::agent;
use crate::support::{Sandbox, until};

#[test]
fn whoever_asks_is_counted_and_one_key_away() {
    let sandbox = Sandbox::with_shell("bash");
    for name in ["a", "t/inner"] {
        sandbox.pm(&["new", "--name", name]).expect("created");
    }
    users_tmux(&sandbox, &["new", "-d", "-s", "mine", "-n", "w", "bash"]);
    let dashboard = Dashboard::open(&sandbox, "mine");
    dashboard.press("\t", "nobody needs you");
    sandbox.pm(&["run", "t/inner", "read -p 'Colour? ' x; echo \"[$x]\""]);
    users_tmux(
        &sandbox,
        &[
            "send-keys",
            "read -p 'Sure? [y/N] ' x; echo \"<$x>\"",
            "Enter",
        ],
    );
    assert!(dashboard.shows("2 need you").contains("Colour?"));
    // A fold or a filter hides nobody from Tab.
    dashboard.press("j ", "▸ ○ t");
    dashboard.press("/zzz\r", "Nothing matches");
    dashboard.press("\ta", "Answer t/inner");
    dashboard.press("blue; -x\r", "[blue; -x]");
    dashboard.shows("1 needs you");
    dashboard.press("\ta", "Answer mine:w");
    dashboard.press("y\r", "<y>");
    dashboard.loses("needs you");
}

#[test]
fn a_secret_is_neither_shown_nor_kept() {
    let sandbox = Sandbox::with_shell("bash");
    sandbox
        .run("read -sp 'Password: ' x; echo \"got ${#x}\"")
        .expect("awaiting-input");
    let dashboard = Dashboard::open(&sandbox, "1 needs you");
    let drawn = sandbox.fresh("drawn");
    dashboard.tmux(&["pipe-pane", &format!("cat >{}", drawn.display())]);
    // Even for someone who chooses to send a plain line.
    dashboard.press("s", "Secret for t");
    dashboard.press("ЖЖЖЖЖ", "typed, and hidden");
    dashboard.press("\r", "got 5");
    until("the frames to be saved", || {
        fs::read_to_string(&drawn).is_ok_and(|all| all.contains("got"))
    });
    let found = sandbox
        .command("grep")
        .args(["-rlF", "Ж"])
        .arg(&sandbox.home)
        .arg(drawn)
        .output();
    assert_eq!(String::from_utf8(found.unwrap().stdout).unwrap(), "");
}

#[test]
fn a_secret_that_comes_too_late_does_not_reach_the_shell() {
    let sandbox = Sandbox::with_shell("bash");
    sandbox
        .run("read -sp 'Password: ' x")
        .expect("awaiting-input");
    let dashboard = Dashboard::open(&sandbox, "1 needs you");
    dashboard.press("a", "Secret for t");
    sandbox.human("\r");
    sandbox.until_status("t", "idle");
    dashboard.loses("needs you");
    dashboard.press("touch leaked\r", "no longer asking");
    dashboard.escape("Not done");
    dashboard.press("ptouch leaked\r", "at its shell's prompt");
    sandbox.run("true").expect("done");
    assert!(!sandbox.cwd.join("leaked").exists());
}

#[test]
fn an_agent_is_told_and_its_dialog_is_answered_by_key_or_click() {
    let sandbox = agent::sandbox();
    agent::start(&sandbox, "bot", &[]);
    let dashboard = Dashboard::open(&sandbox, "1 ready");
    dashboard.press("srun one\r", "1 needs you");
    assert!(dashboard.press("a", "bot asks").contains("touch one"));
    dashboard.press("1", "1 finished");
    dashboard.press("srun two\r", "choose an option");
    dashboard.click("choose an option");
    dashboard.click("2  No");
    dashboard.shows("answered bot");
    assert_eq!(agent::logged(&sandbox, "told"), ["run one", "run two"]);
    assert_eq!(agent::logged(&sandbox, "chosen"), ["Yes", "No"]);
}

#[test]
fn an_answer_is_for_the_dialog_that_was_read() {
    let sandbox = agent::sandbox();
    agent::start(&sandbox, "bot", &[]);
    sandbox
        .pm(&["tell", "bot", "ask", "--wait"])
        .expect("awaiting-input");
    let dashboard = Dashboard::open(&sandbox, "1 needs you");
    dashboard.press("a", "2  Blue");
    sandbox.pm(&["send", "bot", "--text", "1"]);
    sandbox.until_screen("bot", "Which size?");
    dashboard.press("2", "Not done");
    assert_eq!(agent::logged(&sandbox, "chosen"), ["Red"]);
}

#[test]
fn a_message_that_has_to_wait_holds_nothing_up_and_is_not_lost() {
    let sandbox = agent::sandbox();
    agent::start(&sandbox, "bot", &[]);
    sandbox.pm(&["tell", "bot", "hold never"]).expect("told");
    let dashboard = Dashboard::open(&sandbox, "1 working");
    dashboard.press("sa long thought\r", "telling bot");
    dashboard.press("?", "Step in");
    dashboard.press("qq", "Still telling bot");
    dashboard.press("nC", "Not done");
    dashboard.press("s", "a long thought");
    assert_eq!(agent::logged(&sandbox, "told"), ["hold never"]);
}

#[test]
fn typed_keys_arrive_in_order_and_stop_with_the_terminal() {
    let sandbox = Sandbox::with_shell("bash");
    let dashboard = Dashboard::open(&sandbox, "1 idle");
    dashboard.press("iqxecho 1$((6*7))3\x01\x04\x04\x05\x1b[D-\r", "142-3");
    dashboard.press("\x11mlook here\r", "✎ look here");
    assert_eq!(sandbox.pm(&["peek", "t"])["notes"][0], "look here");
    dashboard.press("iexit\r", "Typing into t has stopped");
    // What was still being typed is no command.
    dashboard.type_keys("qPy\r");
    dashboard.escape("has stopped");
    dashboard.press("?", "Step in");
    sandbox.pm(&["peek", "t"]).expect("dead");
}

#[test]
fn an_agent_is_interrupted_only_while_it_works() {
    let sandbox = agent::sandbox();
    agent::start(&sandbox, "a", &[]);
    sandbox.pm(&["tell", "a", "hold never"]).expect("told");
    let dashboard = Dashboard::open(&sandbox, "working");
    dashboard.press("c", "own key");
    dashboard.press("y", "interrupted a");
    // At rest, the same key would make it quit.
    dashboard.press("c", "own key");
    dashboard.press("y", "no key was pressed");
    sandbox
        .pm(&["tell", "a", "alive", "--wait"])
        .expect("replied");
}

#[test]
fn a_line_for_an_unknown_full_screen_program_needs_a_confirmation() {
    let sandbox = Sandbox::new();
    let program = r"printf '\033[?1049hAllow it?'; stty raw; head -c 3 > typed; exec sleep 600";
    sandbox.pm(&["new", "--name", "a", "--cmd", program]);
    sandbox.until_status("a", "awaiting-input");
    let dashboard = Dashboard::open(&sandbox, "Allow it?");
    dashboard.press("s", "Answer a");
    dashboard.press("no\r", "Send anyway");
    let typed = || fs::read_to_string(sandbox.cwd.join("typed")).unwrap();
    assert_eq!(typed(), "");
    dashboard.press("y", "sent to a");
    until("the line to arrive", || typed() == "no\r");
}
