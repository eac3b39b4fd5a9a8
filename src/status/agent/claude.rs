//! Claude Code, as of 2.1.358.

use super::capture::{Row, flat, paragraphs};
use super::options::{Labels, List};
use super::ruled::Ruled;
use super::{Carrier, Choice, Dialog, DialogKind, Profile, Screen};
use crate::journal::Activity::{Blocked, Gone, Idle, Working};

pub const PROFILE: Profile = Profile {
    name: "claude",
    package: "@anthropic-ai/claude-code",
    headless: &["-p", "--print"],
    read,
    paste_marker: "[Pasted text #",
    draft_hides_work: true,
    keeps_tabs: false,
    home_variable: ("CLAUDE_CONFIG_DIR", ""),
    home: ".claude",
    settings: "settings.json",
    events: &[
        ("UserPromptSubmit", Working),
        ("PermissionRequest", Blocked),
        ("PostToolUse", Working),
        ("Stop", Idle),
        ("StopFailure", Idle),
        ("SessionEnd", Gone),
    ],
    carrier: Carrier::SettingsFlag,
    names_hooks: false,
    saved_reply: None,
    after_install: "a Claude Code that is already running may need a restart to load them",
};

const MARK: char = '❯';
const SPINNER: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];
const OVER_BOX: &str = "Send or clear your message";
/// What the footer says when keys go somewhere other than the message.
const OTHER_FOCUS: [&str; 5] = [
    "esc to cancel",
    "enter to select",
    "enter to view",
    "search prompts",
    "-- normal --",
];

fn read(rows: &[Row]) -> Option<Screen> {
    let Some(found) = Ruled::find(rows) else {
        return dialog(rows).map(Screen::asking);
    };
    if found.prompt != Some(MARK) && found.footer_says(&["! for shell mode", "! for bash mode"]) {
        return Some(Screen::shell_mode(found.draft()));
    }
    // A shell's theme may draw the same prompt, but not the no-break space or the footer.
    let is_own = found.inside[0].text.starts_with("❯\u{a0}") || !found.footer.is_empty();
    if found.prompt.is_some_and(|prompt| prompt != MARK) || !is_own {
        return None;
    }
    let draft = found.draft();
    let last = found.above.iter().rposition(starts_block);
    let block = &found.above[last.unwrap_or(0)..];
    let is_ruled = block.first().is_some_and(Row::is_rule);
    let notice = block
        .iter()
        .rposition(|row| row.trimmed().starts_with(OVER_BOX));
    if is_ruled || (last.is_none() && notice.is_some()) {
        let shown = notice.map_or(block, |notice| &block[..=notice]);
        return Some(match dialog(shown) {
            Some(dialog) => Screen::asking_over(dialog, draft),
            None => Screen::unknown("something unfamiliar stands above the message box"),
        });
    }
    Some(if found.footer_says(&OTHER_FOCUS) {
        Screen::unknown("the message box does not have the keyboard")
    } else if found.footer_says(&["esc to int"]) {
        Screen::working(draft, "the footer offers to interrupt")
    } else if found
        .above
        .iter()
        .rev()
        .filter(|row| starts_block(row))
        .find(|row| !row.text.starts_with(MARK))
        .is_some_and(is_spinner)
    {
        Screen::working(draft, "a spinner is above the message box")
    } else if block
        .iter()
        .any(|row| row.trimmed().starts_with('⎿') && row.text.contains("Queued"))
    {
        Screen::working(draft, "a message is queued")
    } else {
        Screen::idle(draft)
    })
}

/// Everything that Claude Code shows has its first row, and no other, in the first column.
fn starts_block(row: &Row) -> bool {
    row.is_flush() && !row.text.starts_with('╌')
}

/// `✢ Scurrying…`, unlike the `✻ Brewed for 2s` that it becomes.
fn is_spinner(row: &Row) -> bool {
    let activity = row.text.split(" (").next().unwrap_or_default();
    row.text.starts_with(SPINNER) && activity.ends_with('…')
}

/// A rule, a heading, what is asked about, the question, the options and a line of key hints.
fn dialog(rows: &[Row]) -> Option<Dialog> {
    let rule = rows.iter().rposition(starts_block);
    // The top of a tall one is off the screen.
    let is_whole = rule.is_some();
    let body = match rule {
        Some(at) => rows[at].is_rule().then(|| &rows[at + 1..])?,
        None => rows,
    };
    let width = rows.iter().map(Row::width).max()?;
    let parts = paragraphs(body);
    let [.., asking, hints] = &parts[..] else {
        return None;
    };
    let hints = flat(&body[hints.clone()]);
    let is_over_box = hints.starts_with(OVER_BOX);
    if !is_over_box && !hints.to_lowercase().contains("esc to") {
        return None;
    }
    let heading = body[parts[0].start].trimmed();
    let paragraph = &body[asking.clone()];
    if is_whole && ["Trust this folder?", "Trust this repository?"].contains(&heading) {
        let options = match List::ending(paragraph, MARK) {
            Some(list) => list.choices(Labels::Alone, width),
            None => unnumbered(paragraph)?,
        };
        let subject = &body[parts[0].end.min(asking.start)..asking.start];
        return Some(Dialog::new(DialogKind::Trust, heading, subject, options).trusted_by("Yes"));
    }
    let list = List::ending(paragraph, MARK).filter(|list| list.is_marked() || is_over_box)?;
    let question = flat(&paragraph[..list.start]);
    let edits =
        ["create", "make this edit", "overwrite"].map(|verb| format!("Do you want to {verb}"));
    let (kind, labels) = if heading.starts_with("Ask ") || heading == "Ask" {
        (DialogKind::Question, Labels::Described)
    } else if edits.iter().any(|start| question.starts_with(start)) {
        (DialogKind::Edit, Labels::Alone)
    } else if question.contains("Do you want to") {
        (DialogKind::Command, Labels::Alone)
    } else if is_whole {
        (DialogKind::Menu, Labels::Described)
    } else {
        return None;
    };
    let question = if question.is_empty() {
        heading
    } else {
        &question
    };
    let options = list.choices(labels, width);
    Some(Dialog {
        is_typing: body[asking.start + list.start..]
            .iter()
            .any(Row::has_cursor),
        ..Dialog::new(kind, question, &body[..asking.start], options)
    })
}

fn unnumbered(paragraph: &[Row]) -> Option<Vec<Choice>> {
    let choice = |row: &Row| Choice {
        number: None,
        label: row.trimmed().trim_start_matches(MARK).trim_start().into(),
        selected: row.trimmed().starts_with(MARK),
    };
    let options: Vec<_> = paragraph.iter().map(choice).collect();
    (options.iter().filter(|option| option.selected).count() == 1).then_some(options)
}
