//! An agent is idle only on positive evidence, and every command says the same of it.

use serde_json::json;

use super::{sandbox, start};
use crate::support::until;

#[test]
fn a_screen_with_no_sign_of_work_does_not_disprove_a_hook() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    sandbox
        .pm(&["tell", "a", "stall gate first"])
        .expect("told");
    let next = sandbox.start(&["tell", "a", "second", "--wait"]);
    // Longer than the silence after which a screen could overrule the hook.
    let waited = sandbox
        .pm(&["wait", "a", "--timeout", "2s"])
        .expect("timeout");
    assert_eq!(waited.text("agent_state"), "working");
    assert_eq!(sandbox.pm(&["screen", "a"])["screen"]["state"], "working");
    sandbox.write("cwd/gate", "");
    assert_eq!(next.reply().expect("replied").output(), "reply to second");

    let log = sandbox.pm(&["log", "a", "--turns"]);
    let replies = [0, 1].map(|at| &log["turns"][at]["reply"]);
    assert_eq!(replies, ["reply to first", "reply to second"]);
    let cut = sandbox.pm(&["log", "a", "--turns", "--max-bytes", "60"]);
    assert_eq!(cut["turns"][0]["turn"], 2);
    assert_eq!(cut["truncated"]["get_full"], "pairmux log a --turns");
}

#[test]
fn without_hooks_such_a_screen_is_unknown() {
    let sandbox = sandbox();
    sandbox.pm(&["new", "--name", "a", "--cmd", "claude"]);
    sandbox.pm(&["tell", "a", "stall never"]).expect("told");
    let refused = sandbox.pm(&["tell", "a", "x", "--timeout", "1s"]);
    assert_eq!(refused.fails("E_UNSAFE")["screen"]["state"], "unknown");
    let row = &sandbox.pm(&["ls"])["terminals"][0];
    assert_eq!(
        (&row["status"], row.get("agent_state")),
        (&json!("running"), None)
    );
}

#[test]
fn a_subagent_keeps_its_agent_at_work() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    let told = sandbox.start(&["tell", "a", "sub gate result", "--wait"]);
    until("the subagent to start", || {
        sandbox.pm(&["ls"])["terminals"][0]["background"] == true
    });
    let screen = &sandbox.pm(&["screen", "a"])["screen"];
    assert_eq!(
        (&screen["state"], &screen["background"]),
        (&json!("working"), &json!(true))
    );
    sandbox.write("cwd/gate", "");
    assert_eq!(told.reply().expect("replied").output(), "reply to result");
}

#[test]
fn an_earlier_turns_report_does_not_make_an_unfamiliar_screen_idle() {
    let sandbox = sandbox();
    // As Codex's `notify` does, this hook reports only the end of a turn.
    let hook = json!({"type": "command", "command": "pairmux agent state idle --agent claude"});
    let settings = json!({"hooks": {"Stop": [{"hooks": [hook]}]}});
    sandbox.write("home/.claude/settings.json", settings.to_string());
    sandbox.pm(&["new", "--name", "a", "--cmd", "claude"]);
    assert_eq!(
        sandbox.pm(&["tell", "a", "one", "--wait"]).output(),
        "reply to one"
    );
    sandbox.pm(&["tell", "a", "odd", "--timeout", "5s"]);
    let waited = sandbox.pm(&["wait", "a"]).expect("awaiting-input");
    assert!(waited["agent_state"].is_null(), "{waited}");
    assert!(
        waited.mentions("--human") && !waited.mentions("pairmux send"),
        "{waited}"
    );
}

#[test]
fn a_note_stays_until_a_reply_that_acts_has_shown_it() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    sandbox.pm(&["note", "a", "STOP"]).expect("noted");
    let refused = ["tell", "a", "/no"];
    for call in [
        &["screen", "a"][..],
        &["wait", "a"],
        &refused,
        &["tell", "a", "hi", "--wait"],
    ] {
        assert_eq!(sandbox.pm(call)["notes"], json!(["STOP"]), "{call:?}");
    }
    assert!(sandbox.pm(&["screen", "a"])["notes"].is_null());

    // This note comes before the keys of a `tell` that is already waiting.
    sandbox.pm(&["tell", "a", "hold gate"]).expect("told");
    let waiting = sandbox.start(&["tell", "a", "next"]);
    sandbox.pm(&["note", "a", "LATE"]).expect("noted");
    sandbox.write("cwd/gate", "");
    assert_eq!(waiting.reply().expect("told")["notes"], json!(["LATE"]));
}
