//! A picture in less room than it has: the part of each pane where something is happening.

use std::ops::Range;

use ratatui::layout::{Position, Rect};
use ratatui::style::Modifier;
use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use crate::core::topology::WindowNode;
use crate::text::picture::{Cell, Colour, Picture};
use crate::tui::app::Hit;
use crate::tui::item::Item;
use crate::tui::theme::Tone;

fn is_blank(cell: &Cell) -> bool {
    cell.character == ' ' && cell.style.background == Colour::Default && !cell.style.inverse
}

/// Returns where its cursor is. `pan` is brought within the picture.
pub fn pane(
    canvas: &mut Canvas,
    area: Rect,
    picture: &Picture,
    pan: &mut usize,
) -> Option<Position> {
    *pan = (*pan).min(picture.width().saturating_sub(area.width.into()));
    part(
        canvas,
        area,
        picture,
        *pan..picture.width(),
        0..picture.height(),
    )
}

/// Each pane in a box of its own, in its place and in proportion.
pub fn window(
    canvas: &mut Canvas,
    area: Rect,
    picture: &Picture,
    window: &WindowNode,
    item: &Item,
) {
    // A pane's share takes in the border after it.
    let scale = |at: usize, whole: usize, room: u16| {
        (at.min(whole + 1) * usize::from(room) / (whole + 1)) as u16
    };
    for pane in &window.panes {
        let (left, top) = (pane.left.max(0) as usize, pane.top.max(0) as usize);
        let (columns, rows) = (
            left..left + usize::from(pane.width),
            top..top + usize::from(pane.height),
        );
        let [x, right] = [left, columns.end + 1].map(|at| scale(at, picture.width(), area.width));
        let [y, bottom] = [top, rows.end + 1].map(|at| scale(at, picture.height(), area.height));
        let place = Rect::new(area.x + x, area.y + y, right - x, bottom - y);
        canvas.hit(
            place,
            Hit::Pane(Item::tmux_key(&item.layer, pane.id.as_str())),
        );
        let (mut title, inside) = canvas.panel(
            place,
            if pane.active {
                Tone::Accent
            } else {
                Tone::Rule
            },
        );
        let name = pane.terminal.as_ref().unwrap_or(&pane.command);
        canvas.say(&mut title, &format!(" {} {name} ", pane.id), Tone::Muted);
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
    let is_empty = |(number, row): &(usize, &[Cell])| {
        row.iter().all(is_blank) && cursor.is_none_or(|at| at.row != *number)
    };
    lines.truncate(
        lines
            .iter()
            .rposition(|line| !is_empty(line))
            .map_or(0, |last| last + 1),
    );
    // What does not fit is taken first from stretches of like rows, such as an editor's empty ones.
    let mut excess = lines.len().saturating_sub(area.height.into());
    let is_filler = |row: &[Cell]| row.iter().skip(1).all(|cell| cell.character == ' ');
    lines.dedup_by(|(number, row), (_, above)| {
        let is_spare = excess > 0
            && row == above
            && is_filler(row)
            && cursor.is_none_or(|at| at.row != *number);
        excess -= usize::from(is_spare);
        is_spare
    });
    // Then from the top, but not beyond the cursor.
    let at_cursor = lines
        .iter()
        .position(|(number, _)| cursor.is_some_and(|at| at.row == *number));
    let first = excess.min(at_cursor.unwrap_or(excess));
    let mut place = None;
    for (y, (number, row)) in (area.y..area.bottom()).zip(&lines[first..]) {
        for ((x, column), cell) in (area.x..area.right()).zip(columns.clone()).zip(*row) {
            let mut style = canvas.theme.shown(cell.style);
            if cursor.is_some_and(|at| (at.column, at.row) == (column, *number)) {
                style.add_modifier.toggle(Modifier::REVERSED);
                place = Some(Position::new(x, y));
            }
            let target = canvas.buffer[(x, y)].set_style(style);
            if cell.style.hidden || cell.width == 0 || x + u16::from(cell.width) > area.right() {
                continue;
            }
            // Where tmux and we disagree on a cluster's width, the rest of the row would move.
            match (!cell.marks.is_empty())
                .then(|| cell.text())
                .filter(|text| text.width() == usize::from(cell.width))
            {
                Some(text) => target.set_symbol(&text),
                None => target.set_char(cell.character),
            };
        }
        let mut unseen = row.iter().skip(area.width.into());
        if !area.is_empty() && unseen.any(|cell| cell.character.is_alphanumeric()) {
            let mut edge = Rect::new(area.right() - 1, y, 1, 1);
            canvas.clear(edge);
            canvas.say(&mut edge, "›", Tone::Accent);
        }
    }
    place
}
