//! The forms of `answer`, and what a fingerprint stands for.

use serde_json::json;

use super::{answer, fingerprint, logged, sandbox, start};
use crate::support::{Reply, Sandbox, until};

fn ask(sandbox: &Sandbox, message: &str) -> Reply {
    let reply = sandbox.pm(&["tell", "a", message, "--wait"]);
    reply.expect("awaiting-input")
}

fn answer_with(sandbox: &Sandbox, words: &[&str], seen: &Reply) -> Reply {
    sandbox.pm(&[&["answer", "a", "--fingerprint", fingerprint(seen)], words].concat())
}

#[test]
fn checkboxes_end_up_as_named_and_are_submitted() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    let asked = ask(&sandbox, "tick");
    let checked = |reply: &Reply| {
        json!([0, 1, 2].map(|at| &reply["screen"]["dialog"]["options"][at]["checked"]))
    };
    assert_eq!(checked(&asked), json!([false, true, false]));
    answer_with(&sandbox, &["1,4", "--submit"], &asked).fails("E_UNSAFE");
    let toggled = answer(&sandbox, "a", "3", &asked).expect("answered");
    assert_eq!(checked(&toggled), json!([false, true, true]));
    answer_with(&sandbox, &["--submit"], &asked).fails("E_STALE");
    answer_with(&sandbox, &["1,3", "--submit"], &toggled).expect("answered");
    assert_eq!(sandbox.pm(&["wait", "a"]).output(), "Auth Search");
}

#[test]
fn text_goes_only_into_a_field_and_a_cancel_chooses_nothing() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    let asked = ask(&sandbox, "name");
    answer_with(&sandbox, &["1", "--text", "x"], &asked).fails("E_UNSAFE");
    answer_with(&sandbox, &["1,2", "--submit"], &asked).fails("E_UNSAFE");
    assert_eq!(
        answer_with(&sandbox, &["1", "--cancel"], &asked).exit_status,
        2
    );
    answer_with(&sandbox, &["2", "--text", "1 Grace"], &asked).expect("answered");
    assert_eq!(sandbox.pm(&["wait", "a"]).output(), "1 Grace");

    let command = ask(&sandbox, "run x");
    assert_eq!(sandbox.pm(&["answer", "a", "--cancel"]).exit_status, 2);
    answer_with(&sandbox, &["--cancel"], &asked).fails("E_STALE");
    answer_with(&sandbox, &["--cancel"], &command).expect("answered");
    assert_eq!(logged(&sandbox, "chosen"), ["1 Grace", "cancelled"]);
}

#[test]
fn an_option_that_has_scrolled_away_is_reached() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    let menu = ask(&sandbox, "models");
    assert_eq!(menu["screen"]["dialog"]["truncated"], true);
    let missing = answer(&sandbox, "a", "7", &menu).fails("E_UNSAFE");
    answer(&sandbox, "a", "6", &missing).expect("answered");
    assert_eq!(logged(&sandbox, "chosen"), ["model 6"]);
}

#[test]
fn a_hook_supplies_the_part_of_a_command_that_is_hidden() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    let asked = ask(&sandbox, "tall one");
    let dialog = &asked["screen"]["dialog"];
    assert_eq!(dialog["truncated"], true);
    assert_eq!(dialog["subject"], "touch one\necho last");
}

#[test]
fn dialogs_that_look_the_same_differ_even_if_nobody_saw_the_first_close() {
    let sandbox = sandbox();
    // Started without hooks, so only the recording shows what happened.
    sandbox.pm(&["new", "--name", "t", "--cmd", "claude"]);
    let first = sandbox.pm(&["tell", "t", "tall one two", "--wait"]);
    sandbox.pm(&["send", "t", "--key", "Down"]);
    sandbox.until_screen("t", "❯ 2. No");
    assert_eq!(
        fingerprint(&sandbox.pm(&["screen", "t"])),
        fingerprint(&first)
    );

    sandbox.human("1");
    let log = sandbox.journal("t").join("raw.log");
    until("the second dialog to be recorded", || {
        let printed = std::fs::read_to_string(&log).unwrap();
        printed.matches("Preparing").count() == 2 && printed.ends_with("cancel")
    });
    let second = answer(&sandbox, "t", "1", &first).fails("E_STALE");
    assert_eq!(
        second["screen"]["dialog"]["subject"],
        first["screen"]["dialog"]["subject"]
    );
    answer(&sandbox, "t", "2", &second).expect("answered");
    assert!(sandbox.cwd.join("one").exists() && !sandbox.cwd.join("two").exists());
}
