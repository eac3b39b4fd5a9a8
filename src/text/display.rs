//! Formatting text for a person to read: single lines, counts, ages and tables.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// `text` with a space for each control character, so that it cannot break a table or send escape
/// sequences to the reader's terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// At most `limit` characters of `text`, followed by an ellipsis if it was cut.
pub fn abridged(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// Splits a line into byte ranges that each fill at most `width` columns. There is at least one.
pub fn wrap(text: &str, width: usize) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut used) = (Vec::new(), 0, 0);
    for (offset, character) in text.char_indices() {
        let columns = character.width().unwrap_or(0);
        if used + columns > width && used > 0 {
            parts.push(start..offset);
            (start, used) = (offset, 0);
        }
        used += columns;
    }
    parts.push(start..text.len());
    parts
}

/// `1 call`, `2 calls`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number of seconds in its largest whole unit, such as `5m`.
pub fn short_age(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The lines of a table with left-aligned columns, two spaces apart.
pub fn table(rows: impl IntoIterator<Item = impl Into<Vec<String>>>) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.into_iter().map(Into::into).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max();
    let count = rows.first().map_or(0, Vec::len);
    let widths = Vec::from_iter((0..count).map(|column| widest(column).unwrap_or(0)));
    let line = |row: &Vec<String>| {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            line.push_str(cell);
            if column + 1 < count {
                line.push_str(&" ".repeat(widths[column] - cell.width() + 2));
            }
        }
        line
    };
    rows.iter().map(line).collect()
}
