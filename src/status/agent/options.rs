//! Numbered lists with a mark, which all the agents draw in much the same way.

use unicode_width::UnicodeWidthStr;

use super::Choice;
use super::capture::Row;

/// A list, and where it starts among the rows that it was found in.
pub struct List {
    pub start: usize,
    pub entries: Vec<Entry>,
}

/// One option as drawn.
pub struct Entry {
    number: u32,
    selected: bool,
    /// Where its label starts.
    column: usize,
    rows: Vec<Row>,
}

/// What may follow a label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    /// Nothing: every row of the option is part of it.
    Alone,
    /// A description, in a second column or in another colour below.
    Described,
}

impl Entry {
    /// Reads `MARK 1. label`, and says where the dot is.
    fn parse(row: &Row, mark: char) -> Option<(usize, Self)> {
        let text = row.trimmed();
        let (selected, text) = match text.strip_prefix(mark) {
            Some(rest) => (true, rest),
            None => (false, text.strip_prefix(['↑', '↓']).unwrap_or(text)),
        };
        let (digits, rest) = text.trim_start().split_once('.')?;
        let position = |tail: &str| row.text.chars().count() - tail.chars().count();
        let number = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
        let entry = Self {
            number,
            selected,
            column: position(rest.trim_start()),
            rows: vec![row.clone()],
        };
        (rest.is_empty() || rest.starts_with(' ')).then(|| (position(rest), entry))
    }

    fn label(&self, labels: Labels, width: usize) -> String {
        let first = &self.rows[0];
        let continues = |row: &&Row| {
            let looks_alike = row.style(self.column) == first.style(self.column);
            labels == Labels::Alone
                || (row.indent() == self.column && looks_alike && first.has_colour())
        };
        let mut label = String::new();
        let mut previous = first;
        for row in [first]
            .into_iter()
            .chain(self.rows[1..].iter().take_while(continues))
        {
            let piece = row.from(if label.is_empty() {
                self.column
            } else {
                row.indent()
            });
            let piece = match labels {
                Labels::Alone => piece.trimmed(),
                Labels::Described => piece.trimmed().split("  ").next().unwrap_or_default(),
            };
            if !label.is_empty() && !self.is_cut_mid_word(previous, piece, width) {
                label.push(' ');
            }
            label.push_str(piece);
            previous = row;
        }
        label
    }

    /// Only a word that is too long for any row is cut, unless it has a hyphen to be cut at.
    fn is_cut_mid_word(&self, before: &Row, after: &str, width: usize) -> bool {
        let head = before.text.rsplit(' ').next().unwrap_or_default();
        let tail = after.split(' ').next().unwrap_or_default();
        let hyphenated = head
            .strip_suffix('-')
            .is_some_and(|h| h.ends_with(char::is_alphanumeric));
        let is_full = before.width() + 2 >= width;
        hyphenated || (is_full && head.width() + tail.width() + self.column > before.width() + 1)
    }
}

impl List {
    /// The list with which `paragraph` ends. Its numbers must count up, with at most one mark.
    pub fn ending(paragraph: &[Row], mark: char) -> Option<Self> {
        let parsed: Vec<_> = paragraph
            .iter()
            .map(|row| Entry::parse(row, mark))
            .collect();
        // A description may hold a list of its own, further to the right.
        let candidates = parsed.iter().flatten();
        let (dot, _) = candidates.min_by_key(|(dot, entry)| (!entry.selected, *dot))?;
        let dot = *dot;
        let start = parsed
            .iter()
            .position(|p| p.as_ref().is_some_and(|(at, _)| *at == dot))?;
        let mut entries: Vec<Entry> = Vec::new();
        for (row, parsed) in paragraph.iter().zip(parsed).skip(start) {
            match parsed.filter(|(at, _)| *at == dot) {
                Some((_, entry)) => entries.push(entry),
                None if row.indent() >= dot => entries.last_mut()?.rows.push(row.clone()),
                None => return None,
            }
        }
        let counts_up = entries
            .windows(2)
            .all(|p| p[0].number.checked_add(1) == Some(p[1].number));
        let marks = entries.iter().filter(|entry| entry.selected).count();
        (counts_up && marks <= 1).then_some(Self { start, entries })
    }

    pub fn is_marked(&self) -> bool {
        self.entries.iter().any(|entry| entry.selected)
    }

    /// `width` is that of the space in which the list is drawn.
    pub fn choices(&self, labels: Labels, width: usize) -> Vec<Choice> {
        let choice = |entry: &Entry| Choice {
            number: Some(entry.number),
            label: entry.label(labels, width),
            selected: entry.selected,
        };
        self.entries.iter().map(choice).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::capture::rows;
    use super::*;

    fn labels(text: &str, width: usize) -> Option<Vec<String>> {
        let list = List::ending(&rows(text.as_bytes()), '>')?;
        Some(
            list.choices(Labels::Alone, width)
                .into_iter()
                .map(|c| c.label)
                .collect(),
        )
    }

    #[test]
    fn a_list_inside_an_option_adds_no_options() {
        let found = labels("> 1. Run\n     2. this\n  2. No", 40).unwrap();
        assert_eq!(found, ["Run 2. this", "No"]);
    }

    #[test]
    fn a_gap_or_a_second_mark_is_no_list() {
        assert_eq!(labels("> 1. a\n  3. b", 40), None);
        assert_eq!(labels("> 1. a\n> 2. b", 40), None);
    }

    #[test]
    fn a_word_longer_than_a_row_is_put_together_again() {
        let found = labels("> 1. in /a/long/path\n     /to/it now", 20).unwrap();
        assert_eq!(found, ["in /a/long/path/to/it now"]);
    }
}
