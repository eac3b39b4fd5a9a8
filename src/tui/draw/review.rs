//! A review: the list of files, beside or above the patch.

use ratatui::layout::Rect;

use super::canvas::{Canvas, skip};
use super::{pager, split_rows, take_row};
use crate::text::counted;
use crate::tui::review::Review;
use crate::tui::{Hit, Pager, Role};

/// From this width on, the files are listed beside the patch.
const SIDE_BY_SIDE_WIDTH: u16 = 110;
const LIST_WIDTH: u16 = 40;
/// Above the patch, the list has at most one row in this many.
const LIST_SHARE: u16 = 5;

pub fn draw(canvas: &mut Canvas, area: Rect, open: &mut Pager) {
    let count = open.review.as_ref().map_or(0, |review| review.files.len());
    let (list, patch) = if area.width >= SIDE_BY_SIDE_WIDTH {
        let mut patch = area;
        skip(&mut patch, LIST_WIDTH);
        (
            Rect {
                width: LIST_WIDTH,
                ..area
            },
            patch,
        )
    } else {
        let rows = count.min(usize::from(area.height / LIST_SHARE)) as u16;
        split_rows(
            area,
            if area.height < 2 * LIST_SHARE {
                0
            } else {
                rows + 2
            },
        )
    };
    pager::draw(canvas, patch, open);
    if let Some(review) = open.review.as_ref().filter(|_| !list.is_empty()) {
        files(canvas, list, review, open.section());
    }
}

fn files(canvas: &mut Canvas, area: Rect, review: &Review, current: usize) {
    let (mut title, inside) = canvas.panel(area, Role::Border);
    let all = &review.files;
    let added = all.iter().filter_map(|file| file.added).sum();
    let removed = all.iter().filter_map(|file| file.removed).sum();
    counts(canvas, &mut title, added, removed);
    let style = canvas.ink(Role::Text).bold().not_dim();
    canvas.put(
        &mut title,
        &format!(" {} ", counted(all.len(), "file")),
        style,
    );
    let conflicts = review
        .item
        .task
        .as_ref()
        .map_or(&[][..], |task| &task.conflicts);
    let height = usize::from(inside.height);
    let top = current
        .saturating_sub(height / 2)
        .min(all.len().saturating_sub(height));
    let mut rest = inside;
    for (index, file) in all.iter().enumerate().skip(top).take(height) {
        let mut row = take_row(&mut rest);
        canvas.hit(row, Hit::Section(index));
        if index == current {
            canvas.tint(row, Role::Selected);
            canvas.print(&mut row.clone(), "▌", Role::Accent);
        }
        skip(&mut row, 2);
        match file.added.zip(file.removed) {
            Some((added, removed)) => counts(canvas, &mut row, added, removed),
            None => drop(canvas.put_right(&mut row, " binary ", canvas.ink(Role::Muted))),
        }
        if conflicts.contains(&file.path) {
            canvas.put_right(&mut row, " ≠ conflict", canvas.ink(Role::Bad));
        }
        canvas.print_end(&mut row, &file.path, Role::Text);
    }
    canvas.scrollbar(inside, top, all.len());
}

fn counts(canvas: &mut Canvas, row: &mut Rect, added: u64, removed: u64) {
    canvas.put_right(row, &format!(" -{removed} "), canvas.ink(Role::Bad));
    canvas.put_right(row, &format!(" +{added}"), canvas.ink(Role::Good));
}
