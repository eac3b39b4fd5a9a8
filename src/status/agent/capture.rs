//! The output of `capture-pane -e -p`, as rows of styled characters.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::{Style, read_styled};

/// A shorter run of `─` is part of some text.
const SHORTEST_RULE: usize = 16;

/// One row, without its trailing spaces. Positions count characters.
#[derive(Clone, Debug, Default)]
pub struct ScreenRow {
    pub text: String,
    /// One for each character, and for the spaces after them.
    styles: Vec<Style>,
}

impl ScreenRow {
    fn push(&mut self, character: char, style: Style) {
        self.text.push(character);
        self.styles.push(style);
    }

    /// tmux drops a cursor that is drawn on a final space, but not the change of style.
    fn ended(mut self, style: Style) -> Self {
        self.push(' ', style);
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub fn indent(&self) -> usize {
        self.text.bytes().take_while(|byte| *byte == b' ').count()
    }

    /// Whether it has text in the first column, as a shell's prompt does and a footer does not.
    pub fn is_flush(&self) -> bool {
        !self.is_blank() && self.indent() == 0
    }

    pub fn trimmed(&self) -> &str {
        self.text.trim_start()
    }

    /// A line from the first column on, which may have a title in it.
    pub fn is_rule(&self) -> bool {
        ["──", "▔▔"].iter().any(|line| {
            let stroke = &line[..line.len() / 2];
            self.text.starts_with(line)
                && self.text.ends_with(stroke)
                && self.text.matches(stroke).count() >= SHORTEST_RULE
        })
    }

    pub fn style(&self, at: usize) -> Style {
        self.styles.get(at).copied().unwrap_or_default()
    }

    /// Whether the row has a cursor that the agent draws itself, in inverse video.
    pub fn has_cursor(&self) -> bool {
        // A longer run highlights the row. The end of the row may repeat the cursor's style.
        (1..=2).contains(&self.styles.iter().filter(|style| style.inverse).count())
    }

    /// False for a row that has not even a space, and so only inherits its style.
    pub fn has_cells(&self) -> bool {
        self.styles.len() > 1
    }

    pub fn has_colour(&self) -> bool {
        self.styles.iter().any(|style| *style != Style::default())
    }

    /// Whether it holds only the lines of rules and frames.
    pub fn is_drawing(&self) -> bool {
        self.text
            .chars()
            .all(|c| c.is_whitespace() || "╌─╭╮╰╯│".contains(c))
    }

    /// The part to the left of a column of the screen.
    pub fn left_of(&self, column: usize) -> Self {
        let mut used = 0;
        let fits = |character: &char| {
            used += character.width().unwrap_or(0);
            used <= column
        };
        self.slice(0..self.text.chars().take_while(fits).count())
    }

    pub fn width(&self) -> usize {
        self.text.width()
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let text = self.text.chars().take(range.end).skip(range.start);
        let styles = self.styles.iter().take(range.end).skip(range.start);
        Self {
            text: String::from_iter(text).trim_end_matches(' ').into(),
            styles: styles.copied().collect(),
        }
    }

    pub fn after(&self, start: usize) -> Self {
        self.slice(start..usize::MAX)
    }

    /// The visible characters, with their styles.
    pub fn visible(&self) -> impl Iterator<Item = (char, Style)> {
        let cells = self.text.chars().zip(self.styles.iter().copied());
        cells.filter(|(character, _)| !character.is_whitespace())
    }
}

/// The rows of a capture, down to the last that is not blank.
pub fn rows(capture: &[u8]) -> Vec<ScreenRow> {
    let capture = capture.strip_prefix(b"\xef\xbb\xbf").unwrap_or(capture);
    let (mut rows, mut row) = (Vec::new(), ScreenRow::default());
    let last_style = read_styled(capture, |character, style| match character {
        '\n' => rows.push(std::mem::take(&mut row).ended(style)),
        '\t' => row.push(' ', style),
        // Qwen Code keeps a zero-width space under its cursor.
        _ if character.is_control() || character == '\u{200b}' => {}
        _ => row.push(character, style),
    });
    rows.push(row.ended(last_style));
    let last_shown = rows.iter().rposition(|row| !row.is_blank());
    rows.truncate(last_shown.map_or(0, |last| last + 1));
    rows
}

/// The runs of rows that blank ones separate.
pub fn paragraphs(rows: &[ScreenRow]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in rows.iter().enumerate().filter(|(_, row)| !row.is_blank()) {
        match found.last_mut() {
            Some(last) if last.end == at => last.end += 1,
            _ => found.push(at..at + 1),
        }
    }
    found
}

/// The text of some rows, one on each line.
pub fn joined(rows: &[ScreenRow]) -> String {
    Vec::from_iter(rows.iter().map(|row| row.text.as_str())).join("\n")
}

/// The words of some rows, on one line.
pub fn flat(rows: &[ScreenRow]) -> String {
    let words = rows.iter().flat_map(|row| row.text.split_whitespace());
    Vec::from_iter(words).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_highlighted_row_has_no_cursor() {
        let rows = rows(b"a\x1b[7m \x1b[0m\n\x1b[7m1. Yes\n\n\x1b[0mb");
        let found = Vec::from_iter(rows.iter().map(|row| row.has_cursor() && row.has_cells()));
        assert_eq!(found, [true, false, false, false]);
    }

    #[test]
    fn a_style_lasts_beyond_its_row() {
        let rows = rows(b"\xef\xbb\xbf\x1b[2ma \r\nb\x1b[0mc\n\n");
        assert_eq!((rows.len(), flat(&rows).as_str()), (2, "a bc"));
        assert!(rows[1].style(0).faint && !rows[1].style(1).faint);
    }
}
