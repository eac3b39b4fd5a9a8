//! Draws modals and reports. In a small terminal a modal's text shrinks first, and scrolls.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::canvas::{Canvas, paragraphs, skip, width_of};
use super::{inset, split_rows, take_row};
use crate::tui::app::JobReport;
use crate::tui::{Hit, Modal, ModalKind, Role};

const WIDTH: u16 = 72;
/// The palette shows this many commands at a time.
const PALETTE_ROWS: usize = 14;

fn open(canvas: &mut Canvas, area: Rect, title: &str, role: Role) -> Rect {
    canvas.clear(area);
    canvas.hit(area, Hit::Modal);
    let (mut row, inside) = canvas.panel(area, role);
    canvas.print_bold(&mut row, &format!(" {title} "), role);
    inside
}

pub fn draw(canvas: &mut Canvas, screen: Rect, modal: &mut Modal) {
    let background = canvas.theme.background(Role::Base);
    let faded = canvas.ink(Role::Border).patch(background);
    canvas.buffer.set_style(screen, Style::reset().patch(faded));
    canvas.cursor = None;
    canvas.hit(screen, Hit::Outside);
    let across = inset(screen, screen.width.saturating_sub(WIDTH) / 2);
    let is_palette = matches!(modal.kind, ModalKind::Palette(_));
    let text = paragraphs(&modal.text, across.width.saturating_sub(4));
    let options = choice_lines(modal, across.width.saturating_sub(2)).len();
    let choices = if is_palette { PALETTE_ROWS } else { options };
    let button_rows = usize::from(!is_palette);
    let parts = [text.len(), modal.fields.len(), choices, button_rows];
    let needed: usize = parts.iter().sum();
    let room = usize::from(screen.height.saturating_sub(2));
    let gaps = parts.iter().filter(|rows| **rows > 0).count() - usize::from(is_palette);
    let has_gaps = needed + gaps <= room;
    let height = (needed + if has_gaps { gaps } else { 0 }).min(room) as u16 + 2;
    let below = split_rows(across, screen.height.saturating_sub(height) / 3).1;
    let (area, _) = split_rows(below, height);
    let mut rest = open(canvas, area, &modal.title, modal.role);
    let gap =
        |rest: &mut Rect, rows: usize| *rest = split_rows(*rest, u16::from(has_gaps && rows > 0)).1;
    gap(&mut rest, button_rows);
    let excess = needed.saturating_sub(room);
    let text_rows = text.len().saturating_sub(excess).max(text.len().min(2));
    let mut text_area;
    (text_area, rest) = split_rows(rest, text_rows as u16);
    modal.scroll = modal.scroll.min(text.len() - text_rows);
    canvas.scrollbar(text_area, modal.scroll, text.len());
    let unseen = text.len() - text_rows - modal.scroll;
    for line in &text[modal.scroll..][..text_rows] {
        let mut row = inset(take_row(&mut text_area), 1);
        if unseen > 0 && text_area.height == 0 {
            let more = format!(" PgDn: {unseen} more");
            canvas.put_right(&mut row, &more, canvas.ink(Role::Alert).bold());
        }
        canvas.print(&mut row, line, Role::Text);
    }
    gap(&mut rest, text.len());
    fields(canvas, &mut rest, modal);
    gap(&mut rest, modal.fields.len());
    let (list, mut last) = split_rows(rest, rest.height.saturating_sub(button_rows as u16));
    list_choices(canvas, list, modal);
    skip(&mut last, 1);
    if let Some((key, word)) = modal.button() {
        let style = canvas.theme.chip(modal.role);
        let button = canvas.put(&mut last, &format!(" {word} "), style);
        let key_shown = canvas.print(&mut last, &format!(" {key}  "), Role::Muted);
        canvas.hit(button.union(key_shown), Hit::Key(key));
    }
    let word = if modal.button().is_some() {
        " Cancel "
    } else {
        " Close "
    };
    let cancel = canvas.put(&mut last, word, canvas.theme.background(Role::Selected));
    canvas.hit(cancel, Hit::Key("Escape"));
    canvas.print(&mut last, " Esc", Role::Muted);
}

fn fields(canvas: &mut Canvas, area: &mut Rect, modal: &Modal) {
    let widths = modal.fields.iter().map(|field| width_of(field.label));
    let widest = widths.max().unwrap_or(0);
    for (index, field) in modal.fields.iter().enumerate() {
        let (mut row, has_focus) = (inset(take_row(area), 1), index == modal.focus);
        canvas.hit(row, Hit::Field(index));
        let label = format!("{:1$} ", field.label, usize::from(widest));
        if has_focus {
            canvas.print_bold(&mut row, &label, modal.role);
            canvas.tint(row, Role::Raised);
        } else {
            canvas.print(&mut row, &label, Role::Muted);
        }
        canvas.field(inset(row, 1), field, has_focus);
    }
}

fn key_width(modal: &Modal) -> usize {
    let widths = modal.choices.iter().map(|choice| choice.key.len());
    widths.max().unwrap_or(0)
}

/// The wrapped lines of the choices, each with its choice's index and, on a first line, the key.
/// Labels are never truncated, because the end of one may say what it permits.
fn choice_lines(modal: &Modal, width: u16) -> Vec<(usize, &str, &str)> {
    let room = width.saturating_sub(key_width(modal) as u16 + 4);
    let mut lines = Vec::new();
    for (index, choice) in modal.choices.iter().enumerate() {
        let keys = std::iter::once(choice.key.as_str()).chain(std::iter::repeat(""));
        let wrapped = keys.zip(paragraphs(&choice.label, room));
        lines.extend(wrapped.map(|(key, text)| (index, key, text)));
    }
    lines
}

fn list_choices(canvas: &mut Canvas, area: Rect, modal: &Modal) {
    let (lines, widest) = (choice_lines(modal, area.width), key_width(modal));
    let [start, end] =
        [0, 1].map(|more| lines.partition_point(|line| line.0 < modal.chosen + more));
    let first = end.saturating_sub(area.height.into()).min(start);
    let mut rest = area;
    for (index, key, text) in &lines[first..] {
        let mut row = take_row(&mut rest);
        canvas.hit(row, Hit::MenuItem(*index));
        if *index == modal.chosen {
            canvas.tint(row, Role::Selected);
            canvas.print(&mut row.clone(), "▌", modal.role);
        }
        skip(&mut row, 2);
        canvas.print_bold(&mut row, &format!("{key:>widest$}  "), modal.role);
        canvas.print(&mut row, text, Role::Text);
    }
    canvas.scrollbar(area, first, lines.len());
}

/// Draws the reports at the bottom of `body`, where they hide least.
pub fn report(canvas: &mut Canvas, body: Rect, reports: &[JobReport]) {
    let texts = reports.iter().map(|(Ok(text) | Err(text))| text.as_str());
    let text = Vec::from_iter(texts).join("\n\n");
    let (title, role) = match reports.iter().any(Result::is_err) {
        true => ("✗ Not done", Role::Bad),
        false => ("✓ Done", Role::Good),
    };
    let across = inset(body, body.width.saturating_sub(WIDTH + 20) / 2);
    let lines = paragraphs(&text, across.width.saturating_sub(4));
    let height = (lines.len() + 2).min(body.height.into()) as u16;
    let (_, area) = split_rows(across, body.height - height);
    let mut rest = open(canvas, area, title, role);
    for line in lines {
        canvas.print(&mut inset(take_row(&mut rest), 1), line, Role::Text);
    }
}
