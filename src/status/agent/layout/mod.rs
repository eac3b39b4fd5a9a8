//! The few ways in which agents draw a message box or a dialog. A profile says which are its own.

mod frame;
mod message_box;
mod options;
mod question;

pub use message_box::MessageBox;
pub use question::{dialog_above_box, dialog_ending};

use unicode_width::UnicodeWidthStr;

use super::Profile;
use super::capture::ScreenRow;

/// How many of the last rows are searched for the start of a sidebar.
const SIDEBAR_ROWS: usize = 3;

/// The rows without the agent's scrollbar and sidebar.
pub fn main_area(rows: &[ScreenRow], profile: &Profile) -> Vec<ScreenRow> {
    let width = widest(rows);
    let sidebar = profile.sidebar.as_ref().and_then(|start| {
        let mut last = rows.iter().rev().take(SIDEBAR_ROWS);
        last.find_map(|row| Some(row.text[..start.find(&row.text)?.start()].width()))
    });
    let has_scrollbar = |row: &ScreenRow| {
        row.width() + 2 >= width && row.text.ends_with(|c| profile.scrollbar.contains(c))
    };
    let crop = |row: &ScreenRow| match sidebar {
        Some(column) => row.left_of(column),
        None if has_scrollbar(row) => row.slice(0..row.text.chars().count() - 1),
        None => row.clone(),
    };
    let mut cropped = Vec::from_iter(rows.iter().map(crop));
    let last = cropped.iter().rposition(|row| !row.is_blank());
    cropped.truncate(last.map_or(0, |last| last + 1));
    cropped
}

fn widest(rows: &[ScreenRow]) -> usize {
    rows.iter().map(ScreenRow::width).max().unwrap_or(0)
}

/// Where the rows start that end `rows` and have a `┃` in one column, and the text beside it.
fn beside_bar(rows: &[ScreenRow]) -> Option<(usize, Vec<ScreenRow>)> {
    let column = rows.last()?.indent();
    let has_bar = |row: &ScreenRow| row.indent() == column && row.trimmed().starts_with('┃');
    let start = rows.iter().rposition(|row| !has_bar(row));
    let start = start.map_or(0, |above| above + 1);
    // The bar and two spaces.
    let text = Vec::from_iter(rows[start..].iter().map(|row| row.after(column + 3)));
    (!text.is_empty()).then_some((start, text))
}
