//! The preview of the selected row: its status, its question and its screen.

use std::path::Path;

use ratatui::layout::Rect;

use super::canvas::{Canvas, paragraphs, skip, width_of};
use super::tree::{doing, question_text};
use super::{inset, screen, split_rows, take_row};
use crate::status::PromptKind;
use crate::text::short_age;
use crate::tui::sources::PreviewContent;
use crate::tui::{App, Hit, Item, ItemState, Role, UiCommand};

/// A panel with fewer rows shows only the screen.
const MIN_HEIGHT_FOR_CARDS: u16 = 10;
/// The most lines of a question, and the most notes, that are shown.
const MAX_CARD_LINES: usize = 3;

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    canvas.hit(area, Hit::Preview);
    let role = match app.outline.selected() {
        _ if app.typing_target().is_some() => Role::Good,
        Some(item) if item.is_alert => Role::Alert,
        _ => Role::Border,
    };
    let (title, mut inside) = canvas.panel(area, role);
    let Some(item) = app.outline.selected() else {
        return;
    };
    heading(canvas, title, item);
    let mut bottom = title;
    bottom.y = area.bottom().saturating_sub(1);
    location(canvas, &mut bottom, item, app.home.as_deref());
    if inside.height >= MIN_HEIGHT_FOR_CARDS {
        cards(canvas, &mut inside, item, app.typing_target().is_none());
    }
    let (inside, mut pan) = (inset(inside, 1), app.pan);
    match (app.shown(), &item.window) {
        (Some(PreviewContent::Screen(picture)), Some(window)) if !window.zoomed => {
            screen::window(canvas, inside, picture, window, item);
        }
        (Some(PreviewContent::Screen(picture)), _) => {
            let cursor = screen::pane(canvas, inside, picture, &mut pan);
            let cursor = cursor.filter(|_| app.typing_target().is_some());
            canvas.cursor = cursor.or(canvas.cursor);
            if pan > 0 {
                canvas.put_right(&mut bottom, &format!(" ← {pan} "), canvas.ink(Role::Accent));
            }
        }
        (Some(PreviewContent::Log(text)), _) => last_lines(canvas, inside, text, Role::Text),
        (Some(PreviewContent::Nothing(why)), _) => last_lines(canvas, inside, why, Role::Muted),
        (None, _) => {}
    }
    app.pan = pan;
}

fn last_lines(canvas: &mut Canvas, mut area: Rect, text: &str, role: Role) {
    let lines = paragraphs(text, area.width);
    for line in &lines[lines.len().saturating_sub(area.height.into())..] {
        canvas.print(&mut take_row(&mut area), line, role);
    }
}

fn heading(canvas: &mut Canvas, mut row: Rect, item: &Item) {
    let quiet = item.activity.map_or(0, |at| canvas.clock.second - at);
    let age = match quiet >= 60 && item.state != ItemState::Working {
        true => format!(" · quiet {}", short_age(quiet)),
        false => String::new(),
    };
    let status = format!(" {} {}{age} ", canvas.glyph(item.state), item.state.word());
    if width_of(&status) * 2 <= row.width {
        canvas.put_right(&mut row, &status, canvas.ink(item.state.role()));
    }
    let style = canvas.ink(Role::Text).bold().not_dim();
    canvas.put(&mut row, &format!(" {} ", item.title), style);
    let doing = doing(item);
    if !doing.is_empty() && doing != item.state.word() && row.width > 4 {
        canvas.print(&mut row, &format!("{doing} "), Role::Muted);
    }
}

fn location(canvas: &mut Canvas, row: &mut Rect, item: &Item, home: Option<&Path>) {
    let branch = match &item.task {
        Some(task) => Some(format!("{} → {}", task.branch, task.base)),
        None => item.branch.clone(),
    };
    if let Some(branch) = branch {
        canvas.put_right(row, &format!(" ⎇ {branch} "), canvas.ink(Role::Branch));
    }
    let within = home.and_then(|home| Path::new(&item.directory).strip_prefix(home).ok());
    let directory = within.map_or(item.directory.clone(), |rest| {
        format!("~/{}", rest.display())
    });
    if !directory.is_empty() && row.width > 4 {
        let trimmed = directory.strip_suffix('/').filter(|rest| !rest.is_empty());
        let directory = trimmed.unwrap_or(&directory);
        canvas.print(row, &format!(" {directory} "), Role::Muted);
    }
}

/// Draws the task's prompt, the notes and the question, and takes their rows off `area`.
fn cards(canvas: &mut Canvas, area: &mut Rect, item: &Item, has_keys: bool) {
    let task = item.task.iter();
    let prompt = task.map(|task| ("›", Role::Branch, task.prompt.as_str()));
    let notes = item.notes[item.notes.len().saturating_sub(MAX_CARD_LINES)..].iter();
    for (mark, role, text) in prompt.chain(notes.map(|note| ("✎", Role::Accent, note.as_str()))) {
        let row = take_row(area);
        canvas.tint(row, Role::Raised);
        let mut row = inset(row, 1);
        canvas.print(&mut row, &format!("{mark} "), role);
        canvas.print(&mut row, text, Role::Text);
    }
    let Some(question) = item.question.as_ref().filter(|_| has_keys) else {
        return;
    };
    let mut lines = paragraphs(question_text(&question.text), area.width.saturating_sub(4));
    lines.truncate(MAX_CARD_LINES);
    let mut card;
    (*area, card) = split_rows(*area, area.height.saturating_sub(lines.len() as u16 + 1));
    canvas.tint(card, Role::AlertFill);
    card = inset(card, 1);
    for (number, line) in lines.iter().enumerate() {
        let (mut row, mark) = (take_row(&mut card), if number == 0 { "◆" } else { " " });
        canvas.print_bold(&mut row, &format!("{mark} {line}"), Role::Alert);
    }
    let how = match question.kind {
        _ if item.agent.is_some() => "choose an option",
        PromptKind::Secret => "type the secret, unechoed",
        PromptKind::Raw => "press keys",
        _ => "answer",
    };
    skip(&mut card, 1);
    for (command, word) in [(UiCommand::Answer, how), (UiCommand::Attach, "attach")] {
        canvas.command(&mut card, command, Some(word), Role::Alert);
    }
}

/// Drawn in place of an empty tree.
pub fn welcome(canvas: &mut Canvas, area: Rect, app: &App) {
    if let Some(fault) = &app.terminals_error {
        let text = format!("The terminals cannot be listed: {fault}");
        return last_lines(canvas, inset(area, 1), &text, Role::Bad);
    }
    let offers = [
        (UiCommand::NewTerminal, "open a terminal or an agent"),
        (UiCommand::NewTask, "start a task in a worktree"),
        (UiCommand::NewSession, "start a tmux session"),
    ];
    let mut rest = inset(area, area.width.saturating_sub(32) / 2);
    rest = split_rows(rest, rest.height.saturating_sub(6) / 2).1;
    let headline = if app.has_terminals_listed {
        " No terminals yet"
    } else {
        " Looking…"
    };
    canvas.print_bold(&mut take_row(&mut rest), headline, Role::Text);
    take_row(&mut rest);
    for (command, word) in offers {
        canvas.command(&mut take_row(&mut rest), command, Some(word), Role::Accent);
    }
}
