//! Gemini CLI, as of 0.72.0.

use serde_json::Value;

use super::capture::{Row, flat, paragraphs};
use super::options::{Labels, List};
use super::{Carrier, Dialog, DialogKind, Profile, Screen};
use crate::journal::Activity::{Blocked, Gone, Idle, Working};

pub const PROFILE: Profile = Profile {
    name: "gemini",
    package: "@google/gemini-cli",
    headless: &["-p", "--prompt"],
    read,
    paste_marker: "[Pasted Text: ",
    draft_hides_work: false,
    keeps_tabs: true,
    home_variable: ("GEMINI_CLI_HOME", ".gemini"),
    home: ".gemini",
    settings: "settings.json",
    events: &[
        ("BeforeAgent", Working),
        ("Notification", Blocked),
        ("AfterTool", Working),
        ("AfterAgent", Idle),
        ("SessionEnd", Gone),
    ],
    // The settings files that its environment can name have to be the administrator's.
    carrier: Carrier::None,
    names_hooks: true,
    saved_reply: Some(saved_reply),
    after_install: "a Gemini CLI that is already running needs a restart to load them",
};

const MARK: char = '●';
const PLACEHOLDER: &str = "Type your message or @path/to/file";
/// A space, the prompt, and a space.
const GUTTER: usize = 3;
/// The most rows between the rule and the prompt, and between the spinner and the rule.
const MAX_STATUS: usize = 5;

fn read(rows: &[Row]) -> Option<Screen> {
    dialog(rows)
        .map(Screen::asking)
        .or_else(|| message_box(rows))
}

/// Its hook's copy of a reply has a space wherever the stream was cut, and can repeat the end.
fn saved_reply(transcript: &str) -> Option<String> {
    let records = transcript
        .lines()
        .rev()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let last = records
        .into_iter()
        .find(|record| record["type"] == "gemini" || record["type"] == "user")?;
    let reply = last["content"]
        .as_str()
        .filter(|reply| last["type"] == "gemini" && !reply.is_empty());
    reply.map(Into::into)
}

/// A rule, a row for the mode, the box and a footer. Past messages look like the box, but have no
/// rule above them.
fn message_box(rows: &[Row]) -> Option<Screen> {
    let is_edge = |row: &Row| row.text.starts_with(['▄', '▀']);
    let rule = rows.iter().rposition(Row::is_rule)?;
    let below = &rows[rule + 1..];
    let prompt_of = |row: &Row| match *row.slice(0..GUTTER).text.as_bytes() {
        [b' ', prompt @ (b'>' | b'*' | b'!')] => Some(prompt),
        _ => None,
    };
    let mut near = below.iter().enumerate().take(MAX_STATUS + 1).skip(1);
    let (first, prompt) = near.find_map(|(at, row)| Some((at, prompt_of(row)?)))?;
    let is_padding = |row: &Row| row.is_blank() || is_edge(row);
    let rest = below[first + 1..].iter();
    let mut end = first
        + 1
        + rest
            .take_while(|r| r.is_blank() || r.indent() >= GUTTER)
            .count();
    if !below.get(end).is_some_and(is_edge) && below[end - 1].is_blank() {
        end -= 1;
    }
    let inside: Vec<_> = below[first..end]
        .iter()
        .map(|row| row.from(GUTTER))
        .collect();
    // The cursor and a space come before it.
    let is_empty = inside[0].indent() == 2 && flat(&inside) == PLACEHOLDER;
    let has_footer = !below[end..].iter().all(is_padding);
    let is_relic = below[end..]
        .iter()
        .any(|row| row.is_flush() && !is_edge(row));
    if is_relic || !is_padding(&below[first - 1]) || !(is_empty || has_footer) {
        return None;
    }
    let draft = match is_empty {
        true => String::new(),
        false => Vec::from_iter(inside.into_iter().map(|row| row.text)).join("\n"),
    };
    let mode = flat(&below[..first]);
    let status = &rows[rule.saturating_sub(MAX_STATUS)..rule];
    // A status that is too long for its row has this drawn over its spinner.
    let is_overdrawn = |row: &Row| {
        row.text
            .strip_prefix("? for shortcuts")
            .is_some_and(|rest| !rest.is_empty())
    };
    let spins =
        |row: &Row| row.indent() == 1 && row.trimmed().starts_with(|c| ('⠁'..='⣿').contains(&c));
    Some(if prompt == b'!' || mode.contains("shell mode") {
        Screen::shell_mode(draft)
    } else if mode.contains("[NORMAL]") || flat(&below[end..]).contains("[NORMAL]") {
        Screen::unknown("the message box takes editing commands")
    } else if status.iter().any(spins) {
        Screen::working(draft, "a spinner is above the message box")
    } else if status
        .iter()
        .any(|row| row.trimmed().starts_with("Queued (press"))
    {
        Screen::working(draft, "a message is queued")
    } else if status.iter().any(is_overdrawn) {
        Screen::working(draft, "a long status hides the place of the spinner")
    } else {
        Screen::idle(draft)
    })
}

/// What is inside the rounded frame that ends the screen.
fn framed(rows: &[Row]) -> Option<Vec<Row>> {
    let bottom = rows
        .iter()
        .rposition(|row| !row.is_blank() && !row.text.contains("Ctrl+O"))?;
    let (last, above) = (&rows[bottom], &rows[..bottom]);
    if last.indent() > 1 || !last.trimmed().starts_with("╰─") {
        return None;
    }
    let is_side = |row: &Row| row.indent() == last.indent() && row.trimmed().starts_with('│');
    let top = above.iter().rposition(|row| !is_side(row));
    if top.is_some_and(|top| !above[top].trimmed().starts_with("╭─")) {
        return None;
    }
    let inside = |row: &Row| {
        let border = usize::from(row.text.ends_with('│'));
        row.slice(last.indent() + 2..row.text.chars().count() - border)
    };
    Some(
        above[top.map_or(0, |top| top + 1)..]
            .iter()
            .map(inside)
            .collect(),
    )
}

fn dialog(rows: &[Row]) -> Option<Dialog> {
    let mut body = framed(rows)?;
    let width = rows.last()?.width().saturating_sub(4);
    // These say only that the list scrolls.
    body.retain(|row| !matches!(row.trimmed(), "▲" | "▼"));
    let parts = paragraphs(&body);
    let heading = flat(&body[parts.first()?.clone()]);
    // A finished tool has the same frame, and its output could be anything.
    if heading.starts_with(['✓', '✕', '⊷']) || heading.starts_with("x ") {
        return None;
    }
    let is_wizard = heading.starts_with("Answer Questions");
    let list_in = |at: usize| {
        let list = List::ending(&body[parts[at].clone()], MARK).filter(List::is_marked)?;
        Some((at, list))
    };
    let Some((at, list)) = (1..parts.len()).rev().find_map(list_in) else {
        let hints = parts.last()?;
        let is_review = is_wizard && flat(&body[hints.clone()]).starts_with("Enter to submit");
        let question = body
            .iter()
            .map(Row::trimmed)
            .find(|row| row.starts_with("Review your"));
        return question.filter(|_| is_review).map(|question| {
            Dialog::new(
                DialogKind::Question,
                question,
                &body[..hints.start],
                Vec::new(),
            )
        });
    };
    let asking = &body[parts[at - 1].clone()];
    let after_frame = asking
        .iter()
        .rposition(|row| row.trimmed().starts_with('╰'));
    let question = flat(&asking[after_frame.map_or(0, |frame| frame + 1)..]);
    let (kind, question) = if is_wizard {
        (DialogKind::Question, question)
    } else if heading == "Do you trust the files in this folder?" {
        (DialogKind::Trust, heading)
    } else if question.ends_with("Apply this change?") {
        (DialogKind::Edit, question)
    } else if question.contains("Allow execution of") || heading.starts_with("? Shell") {
        (DialogKind::Command, question)
    } else {
        (DialogKind::Menu, question)
    };
    let labels = match kind {
        DialogKind::Question | DialogKind::Menu => Labels::Described,
        _ => Labels::Alone,
    };
    let options = list.choices(labels, width);
    let dialog = Dialog {
        is_typing: body[parts[at].start..].iter().any(Row::has_cursor),
        ..Dialog::new(kind, &question, &body[..parts[at].start], options)
    };
    Some(if kind == DialogKind::Trust {
        dialog.trusted_by("Trust folder")
    } else {
        dialog
    })
}
