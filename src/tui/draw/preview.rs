//! The selected row: what it is, what it asks, and its screen.

use std::path::Path;

use ratatui::layout::Rect;

use super::canvas::{Canvas, paragraphs, skip, width_of};
use super::tree::{doing, question_text};
use super::{inset, screen, split_rows, take_row};
use crate::status::PromptKind;
use crate::tui::app::{App, Hit};
use crate::tui::command::Command;
use crate::tui::item::{Item, State};
use crate::tui::sources::Shown;
use crate::tui::theme::Tone;

/// A lower panel has room only for the screen.
const ROOMY: u16 = 10;
/// The most lines of a question, and the most notes, that are shown.
const MOST: usize = 3;

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    canvas.hit(area, Hit::Preview);
    let tone = match app.outline.selected() {
        _ if app.typed_into().is_some() => Tone::Good,
        Some(item) if item.calls => Tone::Call,
        _ => Tone::Rule,
    };
    let (title, mut inside) = canvas.panel(area, tone);
    let Some(item) = app.outline.selected() else {
        return;
    };
    heading(canvas, title, item);
    let mut bottom = Rect {
        y: area.bottom().saturating_sub(1),
        ..title
    };
    whereabouts(canvas, &mut bottom, item, app.home.as_deref());
    if inside.height >= ROOMY {
        cards(canvas, &mut inside, item, app.typed_into().is_none());
    }
    let (inside, mut pan) = (inset(inside, 1), app.pan);
    match (app.shown(), &item.window) {
        (Some(Shown::Screen(picture)), Some(window)) if !window.zoomed => {
            screen::window(canvas, inside, picture, window, item);
        }
        (Some(Shown::Screen(picture)), _) => {
            let cursor = screen::pane(canvas, inside, picture, &mut pan);
            canvas.cursor = cursor
                .filter(|_| app.typed_into().is_some())
                .or(canvas.cursor);
            if pan > 0 {
                canvas.put_right(&mut bottom, &format!(" ← {pan} "), canvas.ink(Tone::Accent));
            }
        }
        (Some(Shown::Log(text)), _) => last_lines(canvas, inside, text, Tone::Text),
        (Some(Shown::Nothing(why)), _) => last_lines(canvas, inside, why, Tone::Muted),
        (None, _) => {}
    }
    app.pan = pan;
}

fn last_lines(canvas: &mut Canvas, mut area: Rect, text: &str, tone: Tone) {
    let lines = paragraphs(text, area.width);
    for line in &lines[lines.len().saturating_sub(area.height.into())..] {
        canvas.say(&mut take_row(&mut area), line, tone);
    }
}

fn heading(canvas: &mut Canvas, mut row: Rect, item: &Item) {
    let quiet = item
        .activity
        .map_or(0, |second| canvas.moment.second - second);
    let age = match quiet {
        _ if item.state == State::Working => String::new(),
        ..60 => String::new(),
        60..3600 => format!(" · quiet {}m", quiet / 60),
        3600..86_400 => format!(" · quiet {}h", quiet / 3600),
        _ => format!(" · quiet {}d", quiet / 86_400),
    };
    let status = format!(" {} {}{age} ", canvas.glyph(item.state), item.state.word());
    if width_of(&status) * 2 <= row.width {
        canvas.put_right(&mut row, &status, canvas.ink(item.state.tone()));
    }
    canvas.put(
        &mut row,
        &format!(" {} ", item.title),
        canvas.ink(Tone::Text).bold().not_dim(),
    );
    let doing = doing(item);
    if !doing.is_empty() && doing != item.state.word() && row.width > 4 {
        canvas.say(&mut row, &format!("{doing} "), Tone::Muted);
    }
}

fn whereabouts(canvas: &mut Canvas, row: &mut Rect, item: &Item, home: Option<&Path>) {
    let branch = match &item.task {
        Some(task) => Some(format!("{} → {}", task.branch, task.base)),
        None => item.branch.clone(),
    };
    if let Some(branch) = branch {
        canvas.put_right(row, &format!(" ⎇ {branch} "), canvas.ink(Tone::Branch));
    }
    let within = home.and_then(|home| Path::new(&item.directory).strip_prefix(home).ok());
    let directory = within.map_or(item.directory.clone(), |rest| {
        format!("~/{}", rest.display())
    });
    if !directory.is_empty() && row.width > 4 {
        let directory = directory
            .strip_suffix('/')
            .filter(|rest| !rest.is_empty())
            .unwrap_or(&directory);
        canvas.say(row, &format!(" {directory} "), Tone::Muted);
    }
}

/// Takes the room for the question, the task's prompt and the notes off `area`.
fn cards(canvas: &mut Canvas, area: &mut Rect, item: &Item, has_keys: bool) {
    let prompt = item
        .task
        .iter()
        .map(|task| ("›", Tone::Branch, task.prompt.as_str()));
    let notes = item.notes[item.notes.len().saturating_sub(MOST)..].iter();
    for (mark, tone, text) in prompt.chain(notes.map(|note| ("✎", Tone::Accent, note.as_str()))) {
        let row = take_row(area);
        canvas.tint(row, Tone::Raised);
        let mut row = inset(row, 1);
        canvas.say(&mut row, &format!("{mark} "), tone);
        canvas.say(&mut row, text, Tone::Text);
    }
    let Some(question) = item.question.as_ref().filter(|_| has_keys) else {
        return;
    };
    let mut lines = paragraphs(question_text(&question.text), area.width.saturating_sub(4));
    lines.truncate(MOST);
    let mut card;
    (*area, card) = split_rows(*area, area.height.saturating_sub(lines.len() as u16 + 1));
    canvas.tint(card, Tone::CallGround);
    card = inset(card, 1);
    for (number, line) in lines.iter().enumerate() {
        let (mut row, mark) = (take_row(&mut card), if number == 0 { "◆" } else { " " });
        canvas.put(
            &mut row,
            &format!("{mark} {line}"),
            canvas.ink(Tone::Call).bold(),
        );
    }
    let how = match question.kind {
        _ if item.agent.is_some() => "choose an option",
        PromptKind::Secret => "type the secret, unechoed",
        PromptKind::Raw => "press keys",
        _ => "answer",
    };
    skip(&mut card, 1);
    for (command, word) in [(Command::Answer, how), (Command::Attach, "attach")] {
        canvas.button(
            &mut card,
            (command.caption().0, word),
            Tone::Call,
            Hit::Command(command),
        );
    }
}

/// In place of an empty tree.
pub fn welcome(canvas: &mut Canvas, area: Rect, app: &App) {
    if let Some(fault) = &app.faults[0] {
        let text = format!("The terminals cannot be listed: {fault}");
        return last_lines(canvas, inset(area, 1), &text, Tone::Bad);
    }
    let offers = [
        (Command::NewTerminal, "open a terminal or an agent"),
        (Command::NewTask, "start a task in a worktree"),
        (Command::NewSession, "start a tmux session"),
    ];
    let mut rest = inset(area, area.width.saturating_sub(32) / 2);
    rest = split_rows(rest, rest.height.saturating_sub(6) / 2).1;
    let headline = if app.has_terminals_listed {
        " No terminals yet"
    } else {
        " Looking…"
    };
    canvas.put(
        &mut take_row(&mut rest),
        headline,
        canvas.ink(Tone::Text).bold(),
    );
    take_row(&mut rest);
    for (command, word) in offers {
        let caption = (command.caption().0, word);
        canvas.button(
            &mut take_row(&mut rest),
            caption,
            Tone::Accent,
            Hit::Command(command),
        );
    }
}
