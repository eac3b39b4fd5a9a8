//! The preview of the selected row: its status, its question and its screen.

use std::path::Path;

use ratatui::layout::Rect;

use super::canvas::{Canvas, paragraphs, width_of};
use super::tree::doing;
use super::{cards, inset, screen, split_rows, take_row};
use crate::text::{abridged, short_age};
use crate::tui::sources::PreviewContent;
use crate::tui::{App, Hit, Item, ItemState, Role, UiCommand};

/// A task's branch is in the title too, so the bottom border has only this much of it.
const MAX_BRANCH: usize = 20;

pub fn draw(canvas: &mut Canvas, area: Rect, app: &mut App) {
    canvas.hit(area, Hit::Preview);
    let role = match app.outline.selected() {
        _ if app.typing_target().is_some() => Role::Good,
        Some(item) if item.is_alert => item.state.role(),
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
    cards::draw(canvas, &mut inside, item, app.typing_target().is_none());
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
        Some(task) => Some(format!(
            "{} → {}",
            abridged(&task.branch, MAX_BRANCH),
            task.base
        )),
        None => item.branch.clone(),
    };
    if let Some(branch) = branch {
        canvas.put_right(row, &format!(" ⎇ {branch} "), canvas.ink(Role::Branch));
    }
    if let Some(port) = item.task.as_ref().and_then(|task| task.port) {
        canvas.put_right(row, &format!(" port {port} "), canvas.ink(Role::Muted));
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
