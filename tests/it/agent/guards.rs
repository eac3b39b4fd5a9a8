//! What gets no key.

use std::fs;

use super::{answer, logged, sandbox, start};
use crate::support::Sandbox;

const BOX: &str = include_str!("screens/claude-quote-90x28.ansi");

#[test]
fn a_dialog_gets_no_message_and_no_answer_but_its_own() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    sandbox.pm(&["tell", "a", "hold gate run x"]).expect("told");
    let waiting = sandbox.start(&["tell", "a", "1 yes"]);
    sandbox.write("cwd/gate", "");
    let refused = waiting.reply().fails("E_UNSAFE");
    sandbox.pm(&["answer", "a", "--trust"]).fails("E_UNSAFE");
    sandbox.pm(&["answer", "a", "1"]).fails("E_BAD_ARGS");
    answer(&sandbox, "a", "3", &refused).fails("E_UNSAFE");
    assert!(logged(&sandbox, "chosen").is_empty());

    let both = [(); 2].map(|()| {
        sandbox.start(&[
            "answer",
            "a",
            "2",
            "--fingerprint",
            super::fingerprint(&refused),
        ])
    });
    let mut statuses = both.map(|call| call.reply().status().to_owned());
    statuses.sort();
    assert_eq!(statuses, ["answered", "error"]);

    let other = sandbox
        .pm(&["tell", "a", "run y", "--wait"])
        .expect("awaiting-input");
    let stale = answer(&sandbox, "a", "1", &refused).fails("E_STALE");
    assert_eq!(stale["screen"], other["screen"]);
    assert_eq!(logged(&sandbox, "chosen"), ["No"]);
}

#[test]
fn a_draft_is_erased_only_on_request() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    sandbox.pm(&["send", "a", "--paste", "--text", "half\ntyped"]);
    sandbox.until_screen("a", "typed");
    let refused = sandbox.pm(&["tell", "a", "mine"]).fails("E_UNSAFE");
    assert_eq!(refused["screen"]["draft"], "half\ntyped");
    sandbox.pm(&["tell", "a", "mine", "--clear"]).expect("told");
    assert_eq!(logged(&sandbox, "told"), ["mine"]);
}

#[test]
fn what_cannot_arrive_intact_is_refused() {
    let sandbox = sandbox();
    start(&sandbox, "a", &[]);
    let tell = |text: &[u8]| sandbox.pm_with_input(&["tell", "a", "-"], text);
    tell(b"a\x1b[201~\r1").fails("E_BAD_ARGS");
    tell(b"a\tb").fails("E_BAD_ARGS");
    tell(&vec![b'a'; (1 << 20) + 1]).fails("E_BAD_ARGS");
    tell(b" !rm x").fails("E_UNSAFE");
    tell(b"/clear").fails("E_UNSAFE");
    tell("\u{feff}a\r\nb\r\n".as_bytes()).expect("told");
    assert_eq!(logged(&sandbox, "told"), ["a\nb"]);
}

#[test]
fn a_message_that_is_not_taken_is_erased_and_not_called_told() {
    let sandbox = sandbox();
    start(&sandbox, "a", &["--env", "FAKE_DEAF=1"]);
    let failed = sandbox
        .pm(&["tell", "a", "hello", "--timeout", "0"])
        .fails("E_UNSAFE");
    assert_eq!(
        (failed.text("delivery"), &failed["screen"]["draft"]),
        ("unconfirmed", &"".into())
    );
}

#[test]
fn a_shell_gets_nothing_whatever_its_screen_shows() {
    let sandbox = Sandbox::new();
    let relic = sandbox.write("relic", BOX.trim_end());
    sandbox.write("home/.bashrc", format!("PS1=; cat {}", relic.display()));
    sandbox.pm(&["new", "--name", "t", "--size", "100x40"]);
    // Lines that this one leaves unread would go to a shell later.
    let sleeper = format!("cat {}; exec sleep 600", relic.display());
    sandbox.pm(&["new", "--name", "s", "--size", "100x40", "--cmd", &sleeper]);
    let saved = sandbox.pm(&["screen", "--file", relic.to_str().unwrap()]);
    assert_eq!(saved["screen"]["state"], "idle");
    for name in ["t", "s"] {
        sandbox.until_screen(name, "for shortcuts");
        sandbox.pm(&["tell", name, "touch typed"]).fails("E_UNSAFE");
        let index = fs::read_to_string(sandbox.journal(name).join("index.jsonl")).unwrap();
        assert!(!index.contains("sent"), "{index}");
    }
    assert_eq!(sandbox.pm(&["screen", "t"])["screen"]["state"], "unknown");
}

#[test]
fn new_says_what_is_wrong_with_an_agent() {
    let mut sandbox = Sandbox::new();
    sandbox.pm(&["new", "--agent", "clod"]).fails("E_BAD_ARGS");
    sandbox.stub("codex", "echo \"cannot start: $*\"; exit 3");
    let failed = sandbox.pm(&["new", "--agent", "codex"]).expect("dead");
    assert!(
        failed.output().contains("cannot start: -c notify=["),
        "{failed}"
    );
    sandbox.write("home/.codex/config.toml", "notify = [\"mine\"]\n");
    let unhooked = sandbox.pm(&["new", "--agent", "codex", "--cmd", "codex -m x"]);
    assert!(
        unhooked.output().ends_with("cannot start: -m x")
            && unhooked.mentions("agent install codex"),
        "{unhooked}"
    );
    sandbox.set("PATH", sandbox.root.join("bin"));
    sandbox
        .pm(&["new", "--agent", "gemini"])
        .fails("E_BAD_ARGS");
}
