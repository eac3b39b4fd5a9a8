//! The output of `capture-pane -e -p`, as rows of styled characters.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::text::{Style, read_styled};

/// A shorter run of `─` is part of some text.
const SHORTEST_RULE: usize = 16;

/// One row, without its trailing spaces. Positions count characters.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub text: String,
    /// One for each character, and for the spaces after them.
    styles: Vec<Style>,
}

impl Row {
    fn push(&mut self, character: char, style: Style) {
        self.text.push(character);
        // Only these are compared, so that a shaded or underlined row equals a plain one.
        self.styles.push(Style {
            foreground: style.foreground,
            bold: style.bold,
            faint: style.faint,
            inverse: style.inverse,
            ..Style::default()
        });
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
        self.text.starts_with("──")
            && self.text.ends_with('─')
            && self.text.matches('─').count() >= SHORTEST_RULE
    }

    pub fn style(&self, at: usize) -> Style {
        self.styles.get(at).copied().unwrap_or_default()
    }

    /// Claude Code and Gemini CLI draw their own cursor, in inverse video.
    pub fn has_cursor(&self) -> bool {
        self.styles.iter().any(|style| style.inverse)
    }

    pub fn has_colour(&self) -> bool {
        self.styles.iter().any(|style| *style != Style::default())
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

    pub fn from(&self, start: usize) -> Self {
        self.slice(start..usize::MAX)
    }

    /// The visible characters, with their styles.
    pub fn marks(&self) -> impl Iterator<Item = (char, Style)> {
        let cells = self.text.chars().zip(self.styles.iter().copied());
        cells.filter(|(character, _)| !character.is_whitespace())
    }
}

/// The rows of a capture, down to the last that is not blank.
pub fn rows(capture: &[u8]) -> Vec<Row> {
    let capture = capture.strip_prefix(b"\xef\xbb\xbf").unwrap_or(capture);
    let (mut rows, mut row) = (Vec::new(), Row::default());
    let last_style = read_styled(capture, |character, style| match character {
        '\n' => rows.push(std::mem::take(&mut row).ended(style)),
        '\t' => row.push(' ', style),
        _ if character.is_control() => {}
        _ => row.push(character, style),
    });
    rows.push(row.ended(last_style));
    let last_shown = rows.iter().rposition(|row| !row.is_blank());
    rows.truncate(last_shown.map_or(0, |last| last + 1));
    rows
}

/// The runs of rows that blank ones separate.
pub fn paragraphs(rows: &[Row]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in rows.iter().enumerate().filter(|(_, row)| !row.is_blank()) {
        match found.last_mut() {
            Some(last) if last.end == at => last.end += 1,
            _ => found.push(at..at + 1),
        }
    }
    found
}

/// The words of some rows, on one line.
pub fn flat(rows: &[Row]) -> String {
    let words = rows.iter().flat_map(|row| row.text.split_whitespace());
    Vec::from_iter(words).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_of_a_colour_are_not_attributes() {
        let row = &rows(b"\x1b[38;2;1;2;7m\x1b[48;5;2ma")[0];
        let foreground = crate::text::Colour::Rgb(1, 2, 7);
        assert_eq!(
            row.style(0),
            Style {
                foreground,
                ..Style::default()
            }
        );
    }

    #[test]
    fn a_style_lasts_beyond_its_row() {
        let rows = rows(b"\xef\xbb\xbf\x1b[2ma \r\nb\x1b[0mc\n\n");
        assert_eq!((rows.len(), flat(&rows).as_str()), (2, "a bc"));
        assert!(rows[1].style(0).faint && !rows[1].style(1).faint);
    }
}
