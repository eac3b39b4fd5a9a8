//! A list whose selected option is only highlighted or underlined, as in many curses programs.

use super::option::split_checkbox;
use super::{Menu, list, only};
use crate::text::Underline;
use crate::text::picture::{Line, PaneScreen, StyledCell};

pub fn read(screen: &PaneScreen, lines: &[Line<'_>]) -> Option<Menu> {
    let selected = highlighted_row(screen).or_else(|| underlined_row(lines))?;
    let menu = list::around(screen, lines, lines[selected].trimmed())?;
    // An editor or a pager highlights things too, but has its cursor on them or among its text.
    let last = menu.options.last()?.start.row;
    let is_pager = ["(END)", "--More--"].map(|it| lines[selected].text().contains(it));
    let is_cursor_away = !screen.shows_cursor() || screen.cursor.row >= last;
    // The rows below a table's heading seldom all line up with it.
    let is_unbroken = last - menu.options[0].start.row + 1 == menu.options.len();
    (is_cursor_away && is_unbroken && !is_pager.contains(&true)).then_some(menu)
}

/// The one row that has a highlight at its start. A title bar and a status line do not count.
fn highlighted_row(screen: &PaneScreen) -> Option<usize> {
    let lines = screen.picture.whole_lines();
    let mut highlights = screen.picture.highlights();
    highlights.retain(|it| it.row() + 1 < lines.len());
    highlights.dedup_by_key(|it| it.row());
    let ([bar] | [Line { .. }, bar]) = highlights[..] else {
        return None;
    };
    let has_only_title = highlights.len() == 1 || highlights[0].row() == 0;
    let label = split_checkbox(lines[bar.row()]).1;
    (has_only_title && bar.start.column <= label.start.column).then_some(bar.row())
}

/// The one row whose label is underlined, among those with a checkbox.
fn underlined_row(lines: &[Line<'_>]) -> Option<usize> {
    let is_underlined = |cell: &StyledCell| cell.style.underline != Underline::None;
    only(lines, |line| {
        let (checked, label) = split_checkbox(*line);
        checked.is_some() && label.cells.first().is_some_and(is_underlined)
    })
}
