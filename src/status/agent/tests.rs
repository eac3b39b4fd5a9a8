//! The readers, against captures of the real agents.

use std::collections::BTreeMap;
use std::path::PathBuf;

use proptest::prelude::*;

use super::label::Label;
use super::{Agent, LabelFile, ProfileSource, Screen, State};

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/it/agent/screens")
}

fn capture(name: &str) -> String {
    std::fs::read_to_string(folder().join(name)).unwrap()
}

fn labels() -> BTreeMap<String, Label> {
    let file: LabelFile = serde_json::from_str(&capture("labels.json")).unwrap();
    file.screens
}

fn read(capture: &str) -> Screen {
    Screen::read(capture.as_bytes())
}

fn fingerprint(capture: &str) -> String {
    read(capture).dialog.unwrap().fingerprint
}

#[test]
fn every_capture_is_read_as_labelled() {
    for (name, label) in labels() {
        assert_eq!(label.difference(&read(&capture(&name))), None, "{name}");
    }
}

#[test]
fn a_fault_in_a_profile_is_named_with_its_line() {
    let load = |text: &str| {
        let source = ProfileSource::new("x".into(), Some("F".into()), Ok(text.into()));
        Box::leak(Box::new(source)).load().map(drop)
    };
    let good = "[box]\r\nlayout = 'line'\r\n[[rule]]\nstate = 'idle'\nreason = 'r'\n";
    assert_eq!(load(good), Ok(()));
    for (text, start) in [
        (
            format!("{good}when.box = '('"),
            "F, line 6: \"(\" is not a regular expression",
        ),
        (
            format!("{good}when.foot = 'a'"),
            "F, line 6: unknown variant `foot`",
        ),
        (
            format!("{good}colour = 1"),
            "F, line 6: unknown field `colour`",
        ),
        (
            format!("interrupt = ['esc']\n{good}"),
            "F, line 1: \"esc\" is not the name of a key",
        ),
        (good.replace("'line'", "line"), "F, line 2: "),
        (String::new(), "F, line 1: missing field `box`"),
    ] {
        let fault = load(&text).unwrap_err();
        assert!(fault.starts_with(start), "{fault}");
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
        .filter(|(_, label)| label.state == State::Dialog);
    // aider's past prompts look like its live one. Its tty's mode tells them apart.
    for (name, _) in dialogs.filter(|(name, _)| !name.starts_with("aider")) {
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
        "claude-command-90x28.ansi",
        "codex-command-48x28.ansi",
        "gemini-command-84x28.ansi",
    ] {
        let shown = capture(name);
        assert_ne!(
            fingerprint(&shown),
            fingerprint(&shown.replace("touch", "shred")),
            "{name}"
        );
    }
    assert_eq!(
        fingerprint(&capture("claude-command-moved-90x28.ansi")),
        fingerprint(&capture("claude-command-over-box-90x28.ansi"))
    );
}

#[test]
fn claude_calls_a_folder_under_git_a_repository() {
    let menu = capture("claude-trust-48x28.ansi").replace("folder?", "repository?");
    let dialog = read(&menu).dialog.unwrap();
    assert_eq!(
        (dialog.question.as_str(), dialog.trusting),
        ("Trust this repository?", Some(1))
    );
}

#[test]
fn only_the_folder_menu_can_be_trusted() {
    let trusting = |name| read(&capture(name)).dialog.unwrap().trusting;
    assert_eq!(trusting("claude-trust-48x28.ansi"), Some(1));
    assert_eq!(trusting("codex-trust-84x26.ansi"), Some(0));
    assert_eq!(trusting("gemini-trust-84x28.ansi"), Some(0));
    assert_eq!(trusting("codex-hooks-60x24.ansi"), None);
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
    let shown =
        capture("gemini-working-46x28.ansi").replace("(esc to cancel, 2s)", "\n? for shortcuts");
    assert_eq!(read(&shown).state, State::Working);
}

#[test]
fn a_spinner_that_is_drawn_over_is_not_taken_for_none() {
    let shown = capture("gemini-working-46x28.ansi").replace(" \x1b[38;5;229m⠸", "? for shortcuts");
    assert!(!shown.contains('⠸'));
    assert_eq!(read(&shown).state, State::Working);
}

#[test]
fn a_cursor_among_the_options_is_a_text_field() {
    let is_typing = |shown: &str| read(shown).dialog.unwrap().is_typing;
    for (name, label) in labels() {
        assert!(
            label.state != State::Dialog || is_typing(&capture(&name)) == name.contains("-field-"),
            "{name}"
        );
    }
    let claude = capture("claude-ask2-90x28.ansi");
    assert!(is_typing(
        &claude.replace("Type something else", "own\x1b[7m")
    ));
    let gemini = capture("gemini-ask2-84x28.ansi");
    assert!(is_typing(
        &gemini.replace("Skip tests for now", "\x1b[7m \x1b[0m")
    ));
}

#[test]
fn geminis_saved_reply_is_that_of_the_latest_turn_only() {
    let hooks = "gemini".parse::<Agent>().unwrap().profile().hooks.as_ref();
    let find = |text: &str| hooks?.transcript.as_ref()?.last_reply(text);
    let answered = "torn\"}\n{\"type\":\"gemini\",\"content\":\"a b\"}\n{\"$set\":{}}\n";
    assert_eq!(find(answered).as_deref(), Some("a b"));
    assert_eq!(
        find(&format!(
            "{answered}{{\"type\":\"user\",\"content\":\"c\"}}"
        )),
        None
    );
}

#[test]
fn copilots_session_file_is_behind_until_it_has_this_turns_end() {
    let hooks = "copilot".parse::<Agent>().unwrap().profile().hooks.as_ref();
    let format = hooks.unwrap().transcript.as_ref().unwrap();
    let end = r#"{"type":"hook.start","data":{"hookType":"agentStop"},"timestamp":"2026-01-01T00:00:05Z"}"#;
    let has_end = |started: &str| format.has_end_since(end, started.parse().unwrap());
    assert_eq!(has_end("2026-01-01T00:00:04Z"), Some(true));
    assert_eq!(has_end("2026-01-01T00:00:06Z"), Some(false));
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
        prop_assert!(screen.state != State::Idle || screen.has_free_box());
    }
}

#[test]
fn the_gist_of_a_dialog_is_its_command_or_its_file() {
    let dialog = |name| Screen::read(capture(name).as_bytes()).dialog.unwrap();
    for (name, gist) in [
        ("claude-command-90x28.ansi", "touch mock-file.txt"),
        ("codex-command-42x26.ansi", "touch mock-file.txt"),
        ("copilot-command-56x24.ansi", "touch f2"),
        ("opencode-command-moved-100x30.ansi", "touch mock-file.txt"),
        ("codex-edit-84x26.ansi", "/home/me/x2/demo/mock-file.txt"),
        ("claude-edit-90x28.ansi", "mock-file.txt"),
        ("claude-trust-48x28.ansi", "Trust this folder?"),
    ] {
        assert_eq!(dialog(name).gist(), gist, "{name}");
    }
    let mut narrow = dialog("claude-command-32x30.ansi");
    narrow.complete_subject("rm another-file");
    assert_eq!(narrow.gist(), narrow.subject);
    narrow.complete_subject("touch mock-file.txt");
    assert_eq!(narrow.gist(), "touch mock-file.txt");
}
