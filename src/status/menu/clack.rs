//! clack's menus, which create-vite and many other scaffolders use.
//!
//! ```text
//! ◆  Select a framework:
//! │  ○ Vanilla
//! │  ● Vue
//! └
//! ```

use super::list::is_key_help;
use super::option::{is_muted, words};
use super::{Controls, Menu, MenuOption};
use crate::text::picture::{Line, PaneScreen};

/// An error follows the corner that closes the frame, and may take more rows.
const MAX_ERROR_ROWS: usize = 3;
const RADIO_BUTTONS: &str = "●○";
const CHECKBOXES: &str = "◼◻";

pub fn read(screen: &PaneScreen, lines: &[Line<'_>]) -> Option<Menu> {
    let bottom = lines.iter().rposition(|line| line.has_at(0, "└"))?;
    let top = lines[..bottom].iter().rposition(|it| !it.has_at(0, "│"))?;
    let after = &lines[bottom + 1..];
    let is_in_use = lines[top].has_at(0, "◆▲")
        && screen.cursor.row >= top
        && after.len() <= MAX_ERROR_ROWS
        && after.iter().all(|line| line.has_at(0, " "));
    let rows = Vec::from_iter(lines[top + 1..bottom].iter().map(|line| inside(*line)));
    let first = rows
        .iter()
        .position(|row| is_option(*row) || is_ellipsis(*row));
    let (heading, rows) = rows.split_at(first.filter(|_| is_in_use)?);
    let heading = heading.iter().take_while(|row| !row.is_blank());
    let question = std::iter::once(lines[top].after(1)).chain(heading.copied());
    let mut menu = Menu {
        question: words(&Vec::from_iter(question.map(Line::text)).join(" ")),
        is_whole: !rows.iter().any(|row| is_ellipsis(*row)),
        ..Menu::default()
    };
    for row in rows.iter().copied().take_while(|row| !is_key_help(*row)) {
        if let Some(slash) = slash_between_options(row) {
            menu.controls = Controls::Row;
            menu.options
                .extend([row.before(slash), row.from(slash + 1)].map(option));
        } else if is_option(row) {
            menu.options.push(option(row));
        }
    }
    (!menu.options.is_empty()).then_some(menu)
}

/// A row without the frame, and without the branch that joins an option to its group.
fn inside(line: Line<'_>) -> Line<'_> {
    let row = line.after(1);
    if row.starts_with("│└") {
        row.after(1)
    } else {
        row
    }
}

fn is_option(row: Line<'_>) -> bool {
    row.starts_with(RADIO_BUTTONS) || row.starts_with(CHECKBOXES)
}

fn is_ellipsis(row: Line<'_>) -> bool {
    row.text() == "..."
}

/// The column of the slash in `● Yes / ○ No`.
fn slash_between_options(row: Line<'_>) -> Option<usize> {
    let is_slash = |at: &usize| row.has_at(*at, "/") && row.has_at(at + 2, RADIO_BUTTONS);
    (row.start.column..row.end()).find(is_slash)
}

fn option(row: Line<'_>) -> MenuOption {
    if row.starts_with(RADIO_BUTTONS) {
        return MenuOption {
            checked: None,
            ..MenuOption::read(row, row.starts_with("●"))
        };
    }
    // Among checkboxes, only the brightness of its label shows the selected option.
    let is_bright = row.after(1).cells.first().is_some_and(|it| !is_muted(it));
    MenuOption::read(row, is_bright)
}
