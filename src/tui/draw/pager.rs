//! The pager, with the matches of its search marked.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::{inset, take_row};
use crate::tui::{Pager, Role};

pub fn draw(canvas: &mut Canvas, area: Rect, pager: &mut Pager) {
    let (mut title, inside) = canvas.panel(area, Role::Border);
    let mut rest = inset(inside, 1);
    pager.fit(rest.width.into(), rest.height.into());
    let shown = &pager.rows[pager.top.min(pager.rows.len())..];
    let shown = &shown[..shown.len().min(rest.height.into())];
    if let Some(((first, _), (last, _))) = shown.first().zip(shown.last()) {
        let position = format!(" {}–{} of {} ", first + 1, last + 1, pager.lines.len());
        canvas.put_right(&mut title, &position, canvas.ink(Role::Muted));
    }
    let style = canvas.ink(Role::Text).bold().not_dim();
    canvas.put(&mut title, &format!(" {} ", pager.title), style);
    for (number, part) in shown {
        let (line, found) = (&pager.lines[*number], pager.matches_in(*number));
        let (theme, current) = (canvas.theme, pager.matches.get(pager.current));
        let style_at = |offset: usize| {
            let next = found.get(found.partition_point(|found| found.end <= offset));
            match next.filter(|found| found.start <= offset) {
                Some(found) if current == Some(&(*number, found.start)) => {
                    theme.chip(Role::Alert).underlined()
                }
                Some(_) => theme.chip(Role::Accent),
                None => theme.convert(line.style_at(offset)),
            }
        };
        let characters = line.text[part.clone()].char_indices();
        let offsets = characters.map(|(offset, _)| part.start + offset);
        let mut runs = Vec::from_iter(offsets.map(|offset| (offset, style_at(offset))));
        runs.dedup_by_key(|(_, style)| *style);
        let mut row = take_row(&mut rest);
        for (at, (start, style)) in runs.iter().enumerate() {
            let end = runs.get(at + 1).map_or(part.end, |(next, _)| *next);
            canvas.put(&mut row, &line.text[*start..end], *style);
        }
    }
    canvas.scrollbar(inside, pager.top, pager.rows.len());
}
