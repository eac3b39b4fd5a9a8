//! The readers, against captures of the real agents.

use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Screen, State};

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/it/agent/screens")
}

fn capture(name: &str) -> String {
    std::fs::read_to_string(folder().join(name)).unwrap()
}

fn labels() -> serde_json::Map<String, Value> {
    let labels: Value = serde_json::from_str(&capture("labels.json")).unwrap();
    labels["screens"].as_object().unwrap().clone()
}

fn read(capture: &str) -> Screen {
    Screen::read(capture.as_bytes())
}

fn fingerprint(capture: &str) -> String {
    read(capture).dialog.unwrap().fingerprint
}

#[test]
fn every_capture_is_read_as_labelled() {
    let words =
        |text: &Value| Vec::from_iter(text.as_str().unwrap_or("").split_whitespace()).join(" ");
    for (name, label) in labels() {
        let got = json!(read(&capture(&name)));
        let also = label["also"].as_array().cloned().unwrap_or_default();
        assert!(
            got["state"] == label["state"] || also.contains(&got["state"]),
            "{name}: {got}"
        );
        if got["state"] == "unknown" {
            continue;
        }
        assert_eq!(got["agent"], label["agent"], "{name}");
        assert_eq!(words(&got["draft"]), words(&label["draft"]), "{name}");
        for member in ["kind", "question", "options"] {
            let wanted = &label["dialog"][member];
            assert!(
                wanted.is_null() || got["dialog"][member] == *wanted,
                "{name}: {got}"
            );
        }
    }
}

#[test]
fn a_screen_with_a_prompt_below_it_is_a_relic() {
    for name in labels().keys() {
        let screen = read(&format!("{}\ndemo$ ", capture(name).trim_end()));
        assert_eq!(screen.state, State::Unknown, "{name}");
    }
}

#[test]
fn a_half_drawn_dialog_is_never_a_message_box() {
    let dialogs = labels()
        .into_iter()
        .filter(|(_, label)| label["state"] == "dialog");
    for (name, _) in dialogs {
        let mut drawn = String::new();
        for row in capture(&name).split_inclusive('\n') {
            drawn.push_str(row);
            assert!(
                matches!(read(&drawn).state, State::Unknown | State::Dialog),
                "{name}:\n{drawn}"
            );
        }
    }
}

#[test]
fn a_fingerprint_covers_the_command_and_not_the_mark() {
    for name in [
        "claude-command-44x30.ansi",
        "codex-command-44x30.ansi",
        "gemini-command-160x40.ansi",
    ] {
        let shown = capture(name);
        assert_ne!(
            fingerprint(&shown),
            fingerprint(&shown.replace("touch", "shred")),
            "{name}"
        );
    }
    assert_eq!(
        fingerprint(&capture("claude-command-moved-100x30.ansi")),
        fingerprint(&capture("claude-command-over-box-100x30.ansi"))
    );
}

#[test]
fn claude_calls_a_folder_under_git_a_repository() {
    let menu = capture("claude-trust-44x30.ansi").replace("folder?", "repository?");
    let dialog = read(&menu).dialog.unwrap();
    assert_eq!(
        (dialog.question.as_str(), dialog.trusting),
        ("Trust this repository?", Some(1))
    );
}

#[test]
fn only_the_folder_menu_can_be_trusted() {
    let trusting = |name| read(&capture(name)).dialog.unwrap().trusting;
    assert_eq!(trusting("claude-trust-44x30.ansi"), Some(1));
    assert_eq!(trusting("codex-trust-100x30.ansi"), Some(0));
    assert_eq!(trusting("gemini-trust-44x30.ansi"), Some(0));
    assert_eq!(trusting("codex-hooks-44x30.ansi"), None);
}

#[test]
fn a_box_that_has_scrolled_still_shows_its_draft() {
    let rule = "─".repeat(30);
    let claude = format!("─── ↑ 2 more {rule}\n  c\n  d\n{rule}\n  ⏸ manual mode on");
    let codex = format!("{rule}\n› c{}↑\n  d\n{rule}", " ".repeat(26));
    for shown in [claude, codex] {
        assert_eq!(read(&shown).draft.as_deref(), Some("c\nd"), "{shown}");
    }
}

#[test]
fn the_box_that_codex_draws_while_it_loads_is_not_ready() {
    let rule = "─".repeat(30);
    let shown = format!(
        "  >_ OpenAI Codex (v0.177.3)\n\n{rule}\n› \x1b[2mAsk\x1b[0m\n{rule}\n  ? for shortcuts"
    );
    assert_eq!(read(&shown).state, State::Unknown);
}

#[test]
fn a_long_status_line_does_not_hide_geminis_spinner() {
    let shown = capture("gemini-working-44x30.ansi").replace("(esc to cance", "\n? for shortcuts");
    assert_eq!(read(&shown).state, State::Working);
}

#[test]
fn a_spinner_that_is_drawn_over_is_not_taken_for_none() {
    let shown = capture("gemini-working-44x30.ansi").replace(" \x1b[38;5;229m⠸", "? for shortcuts");
    assert!(!shown.contains('⠸'));
    assert_eq!(read(&shown).state, State::Working);
}

#[test]
fn a_cursor_among_the_options_is_a_text_field() {
    let is_typing = |shown: &str| read(shown).dialog.unwrap().is_typing;
    for (name, label) in labels() {
        assert!(
            label["state"] != "dialog" || !is_typing(&capture(&name)),
            "{name}"
        );
    }
    let claude = capture("claude-ask2-100x30.ansi");
    assert!(is_typing(
        &claude.replace("Type something else", "own\x1b[7m")
    ));
    let gemini = capture("gemini-ask2-100x30.ansi");
    assert!(is_typing(
        &gemini.replace("Skip tests for now", "\x1b[7m \x1b[0m")
    ));
}

#[test]
fn geminis_saved_reply_is_that_of_the_latest_turn_only() {
    let find = "gemini"
        .parse::<super::Agent>()
        .unwrap()
        .saved_reply
        .unwrap();
    let answered = "torn\"}\n{\"type\":\"gemini\",\"content\":\"a b\"}\n{\"$set\":{}}\n";
    assert_eq!(find(answered).as_deref(), Some("a b"));
    assert_eq!(
        find(&format!(
            "{answered}{{\"type\":\"user\",\"content\":\"c\"}}"
        )),
        None
    );
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn a_damaged_capture_gets_a_coherent_verdict(which: prop::sample::Index, cuts: [(prop::sample::Index, u8); 3]) {
        static NAMES: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| labels().keys().cloned().collect());
        let mut bytes = capture(which.get::<String>(&NAMES)).into_bytes();
        for (at, len) in cuts {
            let at = at.index(bytes.len() + 1);
            bytes.drain(at..bytes.len().min(at + usize::from(len)));
        }
        let screen = Screen::read(&bytes);
        prop_assert_eq!(screen.dialog.is_some(), screen.state == State::Dialog);
        prop_assert!(screen.state == State::Unknown || screen.agent.is_some());
        prop_assert!(screen.draft.is_some() || matches!(screen.state, State::Dialog | State::Unknown));
    }
}
