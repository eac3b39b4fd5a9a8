//! Draws a pane's or a window's picture in a smaller area, keeping the rows that matter most.

use std::ops::Range;

use ratatui::layout::{Position, Rect};
use ratatui::style::Modifier;
use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use crate::core::topology::WindowNode;
use crate::text::picture::{Colour, Picture, StyledCell};
use crate::tui::{Hit, Item, Role};

fn is_blank(cell: &StyledCell) -> bool {
    cell.character == ' ' && cell.style.background == Colour::Default && !cell.style.inverse
}

/// Returns the position of the pane's cursor. `pan` is clamped to the picture.
pub fn pane(
    canvas: &mut Canvas,
    area: Rect,
    picture: &Picture,
    pan: &mut usize,
) -> Option<Position> {
    *pan = (*pan).min(picture.width().saturating_sub(area.width.into()));
    let (columns, rows) = (*pan..picture.width(), 0..picture.height());
    part(canvas, area, picture, columns, rows)
}

/// Draws each pane in a box, scaled to keep the window's layout.
pub fn window(
    canvas: &mut Canvas,
    area: Rect,
    picture: &Picture,
    window: &WindowNode,
    item: &Item,
) {
    // A pane's share of the area includes the border after it.
    let scale = |at: usize, whole: usize, room: u16| {
        (at.min(whole + 1) * usize::from(room) / (whole + 1)) as u16
    };
    for pane in &window.panes {
        let (left, top) = (pane.left.max(0) as usize, pane.top.max(0) as usize);
        let columns = left..left + usize::from(pane.width);
        let rows = top..top + usize::from(pane.height);
        let [x, right] = [left, columns.end + 1].map(|at| scale(at, picture.width(), area.width));
        let [y, bottom] = [top, rows.end + 1].map(|at| scale(at, picture.height(), area.height));
        let outline = Rect::new(area.x + x, area.y + y, right - x, bottom - y);
        let key = Item::tmux_key(&item.layer, pane.id.as_str());
        canvas.hit(outline, Hit::Pane(key));
        let role = match pane.active {
            true => Role::Accent,
            false => Role::Border,
        };
        let (mut title, inside) = canvas.panel(outline, role);
        let name = pane.terminal.as_ref().unwrap_or(&pane.command);
        canvas.print(&mut title, &format!(" {} {name} ", pane.id), Role::Muted);
        part(canvas, inside, picture, columns, rows);
    }
}

fn part(
    canvas: &mut Canvas,
    area: Rect,
    picture: &Picture,
    columns: Range<usize>,
    rows: Range<usize>,
) -> Option<Position> {
    let columns = columns.start.min(picture.width())..columns.end.min(picture.width());
    let cursor = picture
        .cursor
        .filter(|at| columns.contains(&at.column) && rows.contains(&at.row));
    let lines = picture.rows().enumerate().take(rows.end).skip(rows.start);
    let mut lines = Vec::from_iter(lines.map(|(number, row)| (number, &row[columns.clone()])));
    let has_cursor = |number: &usize| cursor.is_some_and(|at| at.row == *number);
    let is_empty =
        |(number, row): &(usize, &[StyledCell])| row.iter().all(is_blank) && !has_cursor(number);
    let last_used = lines.iter().rposition(|line| !is_empty(line));
    lines.truncate(last_used.map_or(0, |last| last + 1));
    // Rows that do not fit are dropped first from runs of equal rows, such as an editor's empty
    // ones.
    let mut excess = lines.len().saturating_sub(area.height.into());
    let is_filler = |row: &[StyledCell]| row.iter().skip(1).all(|cell| cell.character == ' ');
    lines.dedup_by(|(number, row), (_, above)| {
        let is_spare = excess > 0 && row == above && is_filler(row) && !has_cursor(number);
        excess -= usize::from(is_spare);
        is_spare
    });
    // Further rows are dropped from the top, but never the cursor's.
    let at_cursor = lines.iter().position(|(number, _)| has_cursor(number));
    let first = excess.min(at_cursor.unwrap_or(excess));
    let mut drawn_cursor = None;
    for (y, (number, row)) in (area.y..area.bottom()).zip(&lines[first..]) {
        for ((x, column), cell) in (area.x..area.right()).zip(columns.clone()).zip(*row) {
            let mut style = canvas.theme.convert(cell.style);
            if cursor.is_some_and(|at| (at.column, at.row) == (column, *number)) {
                style.add_modifier.toggle(Modifier::REVERSED);
                drawn_cursor = Some(Position::new(x, y));
            }
            let target = canvas.buffer[(x, y)].set_style(style);
            if cell.style.hidden || cell.width == 0 || x + u16::from(cell.width) > area.right() {
                continue;
            }
            // A cluster whose width differs from tmux's would shift the rest of the row.
            let cluster = (!cell.marks.is_empty()).then(|| cell.text());
            match cluster.filter(|text| text.width() == usize::from(cell.width)) {
                Some(text) => target.set_symbol(&text),
                None => target.set_char(cell.character),
            };
        }
        let mut unseen = row.iter().skip(area.width.into());
        if !area.is_empty() && unseen.any(|cell| cell.character.is_alphanumeric()) {
            let mut edge = Rect::new(area.right() - 1, y, 1, 1);
            canvas.clear(edge);
            canvas.print(&mut edge, "›", Role::Accent);
        }
    }
    drawn_cursor
}
