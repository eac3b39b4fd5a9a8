//! Codex, as of 0.177.3.

use super::capture::{Row, flat, paragraphs};
use super::options::{Labels, List};
use super::ruled::Ruled;
use super::{Carrier, Dialog, DialogKind, Profile, Screen};
use crate::journal::Activity::{Blocked, Idle, Working};

pub const PROFILE: Profile = Profile {
    name: "codex",
    package: "@openai/codex",
    headless: &["exec", "review"],
    read,
    paste_marker: "[Pasted Content ",
    draft_hides_work: false,
    keeps_tabs: true,
    home_variable: ("CODEX_HOME", ""),
    home: ".codex",
    settings: "hooks.json",
    events: &[
        ("UserPromptSubmit", Working),
        ("PermissionRequest", Blocked),
        ("PostToolUse", Working),
        ("Stop", Idle),
    ],
    // Hooks given as flags raise a review, whose answer Codex writes to the user's config.toml.
    carrier: Carrier::NotifyFlag,
    names_hooks: false,
    saved_reply: None,
    after_install: "Codex asks at its next start whether to trust them",
};

const MARK: char = '›';
const TRUST: &str = "Trust this folder?";
/// How the headings start, for a capture that has lost their bold type.
const HEADINGS: [&str; 4] = [
    "Would you like to",
    "Folder access",
    TRUST,
    "Hooks need review",
];

fn read(rows: &[Row]) -> Option<Screen> {
    let Some(found) = Ruled::find(rows) else {
        return dialog(rows).map(Screen::asking);
    };
    if found.prompt == Some('!') && found.footer_says(&["shell mode"]) {
        return Some(Screen::shell_mode(found.draft()));
    }
    // A tall box leaves no room for the footer.
    if found.prompt != Some(MARK) || (found.footer.is_empty() && found.inside.len() == 1) {
        return None;
    }
    let draft = found.draft();
    // The footer's first part ends with the conversation's title, which could say anything.
    let hints = flat(&found.footer[found.footer.len().saturating_sub(1)..]);
    // It draws a box before it has loaded, and the trust menu may yet take that box's place.
    let is_loading = flat(found.footer) == "? for shortcuts"
        && found
            .above
            .iter()
            .any(|row| row.text.contains(">_ OpenAI Codex"))
        && !found.above.iter().any(Row::is_flush);
    let since_turn = found
        .above
        .iter()
        .rev()
        .take_while(|row| !row.text.contains("Worked for "));
    let mut latest = since_turn.filter(|row| row.is_flush()).take(3);
    Some(if is_loading {
        Screen::unknown("it is still starting")
    } else if found.footer_says(&["reverse-i-search", "vim: normal"]) {
        Screen::unknown("the message box does not have the keyboard")
    } else if hints.contains("esc to int") || hints.contains("tab to queue") {
        Screen::working(draft, "the footer offers to interrupt or to queue")
    } else if latest.any(is_status) {
        Screen::working(draft, "a status line is above the message box")
    } else {
        Screen::idle(draft)
    })
}

/// `• Working (2s • esc to interrupt)`, in which the model may choose the first words.
fn is_status(row: &Row) -> bool {
    let has_timer = row.text.contains("s • esc");
    !row.text.starts_with(MARK) && (has_timer || row.text.starts_with("• Queued follow-up"))
}

/// A heading, what is asked about, the options and key hints, with no frame.
fn dialog(rows: &[Row]) -> Option<Dialog> {
    let parts = paragraphs(rows);
    let [before @ .., listed, hints] = &parts[..] else {
        return None;
    };
    let hints = &rows[hints.clone()];
    let names_keys = ["enter", "esc"].iter().all(|key| flat(hints).contains(key));
    if !names_keys || hints.iter().any(Row::is_flush) {
        return None;
    }
    let list = List::ending(&rows[listed.clone()], MARK).filter(List::is_marked)?;
    let own = before
        .iter()
        .rev()
        .take_while(|part| !rows[part.start].is_flush());
    let own: Vec<_> = own.filter(|part| rows[part.start].indent() == 2).collect();
    let first = |part: &std::ops::Range<usize>| &rows[part.start];
    let nearest = *own.first()?;
    let heading = match first(nearest).trimmed().starts_with("Question ") {
        true => nearest,
        false => *own
            .iter()
            .find(|part| first(part).style(2).bold)
            .or_else(|| {
                own.iter().find(|part| {
                    HEADINGS
                        .iter()
                        .any(|h| first(part).trimmed().starts_with(h))
                })
            })?,
    };
    let (title, whole) = (first(heading).trimmed(), flat(&rows[heading.clone()]));
    let (kind, question) = if title.starts_with("Question ") {
        (
            DialogKind::Question,
            flat(&rows[heading.start + 1..heading.end]),
        )
    } else if title == "Folder access" || title.starts_with(TRUST) {
        (
            DialogKind::Trust,
            flat(&rows[nearest.clone()])
                .starts_with(TRUST)
                .then_some(TRUST)?
                .into(),
        )
    } else if title == "Hooks need review" {
        (DialogKind::Trust, title.into())
    } else if whole.starts_with("Would you like to make the following edits") {
        (DialogKind::Edit, whole)
    } else if whole.starts_with("Would you like to") {
        (DialogKind::Command, whole)
    } else {
        (DialogKind::Menu, title.into())
    };
    let labels = match kind {
        DialogKind::Question | DialogKind::Menu => Labels::Described,
        _ => Labels::Alone,
    };
    let options = list.choices(labels, rows.iter().map(Row::width).max()?);
    let dialog = Dialog {
        needs_enter: kind == DialogKind::Trust,
        ..Dialog::new(kind, &question, &rows[heading.start..listed.start], options)
    };
    Some(if question == TRUST && kind == DialogKind::Trust {
        dialog.trusted_by("Trust and continue")
    } else {
        dialog
    })
}
