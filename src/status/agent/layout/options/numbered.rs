//! Numbered lists, which all the agents draw in much the same way.

use unicode_width::UnicodeWidthStr;

use super::{Labels, ListForm, OptionList, is_submit_row};
use crate::status::agent::Choice;
use crate::status::agent::capture::ScreenRow;
use crate::status::agent::profile::DialogProfile;
use crate::text::Style;

/// The most columns that an agent leaves free to the right of a list.
const MAX_MARGIN: usize = 6;

/// One option as drawn.
#[derive(Clone)]
pub struct NumberedOption {
    number: u32,
    selected: bool,
    /// A checkbox that stands before the number, with its space.
    checkbox: String,
    /// The columns at which its number starts and ends, and at which its label starts.
    digits: usize,
    dot: usize,
    column: usize,
    rows: Vec<ScreenRow>,
}

pub fn is_option(row: &ScreenRow, mark: char) -> bool {
    NumberedOption::parse(row, Some(mark)).is_some()
}

/// The list around the last marked option, or else around the last option. Its numbers must count
/// up.
pub fn find(rows: &[ScreenRow], profile: &DialogProfile) -> Option<OptionList> {
    let parse = |row| NumberedOption::parse(row, profile.mark);
    let parsed = Vec::from_iter(rows.iter().map(parse));
    let last = parsed.iter().rposition(Option::is_some)?;
    let paragraph = rows[..last].iter().rposition(ScreenRow::is_blank);
    // A description may hold a list of its own, further to the right.
    let candidates = (paragraph.map_or(0, |blank| blank + 1)..=last).rev();
    let (anchor, model) = candidates
        .filter_map(|at| Some((at, parsed[at].as_ref()?)))
        .min_by_key(|(_, option)| (!option.selected, option.dot * usize::from(!option.selected)))?;
    let option_at = |at: usize| {
        let is_aligned = |it: &&NumberedOption| {
            profile.ragged || it.dot == model.dot || it.digits == model.digits
        };
        parsed[at].as_ref().filter(is_aligned)
    };
    let continues =
        |at: usize| rows[at].indent() >= model.dot || (profile.ragged && !rows[at].is_blank());
    let mut start = anchor;
    for at in (0..anchor).rev() {
        match option_at(at) {
            _ if option_at(start).is_some_and(|first| first.number == 1) => break,
            Some(_) => start = at,
            None if continues(at) => {}
            None => break,
        }
    }
    let (mut options, mut submit_row, mut end) = (Vec::<NumberedOption>::new(), None, start);
    for (at, row) in rows.iter().enumerate().skip(start) {
        match option_at(at) {
            Some(option) => options.push(option.clone()),
            None if row.indent() <= model.column
                && is_submit_row(row, profile)
                && model.has_checkbox() =>
            {
                submit_row = Some(row.trimmed().starts_with(|c| Some(c) == profile.mark));
            }
            None if continues(at) => options.last_mut()?.rows.push(row.clone()),
            None => break,
        }
        end = at + 1;
        if submit_row.is_some() {
            break;
        }
    }
    let follows = |pair: &[NumberedOption]| pair[0].number.checked_add(1) == Some(pair[1].number);
    // A list that goes on in another column is drawn in a way that we do not know.
    let is_whole = parsed.get(end).is_none_or(Option::is_none);
    (is_whole && options.windows(2).all(follows)).then_some(OptionList {
        rows: start..end,
        submit_row,
        form: ListForm::Numbered(options),
    })
}

impl NumberedOption {
    /// Reads `MARK 1. label`.
    fn parse(row: &ScreenRow, mark: Option<char>) -> Option<Self> {
        let position = |tail: &str| row.text.chars().count() - tail.chars().count();
        let (is_marked, text) = match row.trimmed().strip_prefix(|c| Some(c) == mark) {
            Some(rest) => (true, rest.trim_start()),
            None => (false, row.trimmed().trim_start_matches(['↑', '↓', ' '])),
        };
        let (checkbox, text) = match text.split_once("] ") {
            Some((tick, _)) if tick.starts_with('[') && tick.chars().count() == 2 => {
                text.split_at(tick.len() + 2)
            }
            _ => ("", text),
        };
        let (digits, rest) = text.split_once('.')?;
        let number = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
        let row_end = row.style(row.text.chars().count());
        let is_highlighted = row.style(position(text)).background != row_end.background;
        // Qwen Code's text field can take the place of the space.
        (rest.is_empty() || rest.starts_with([' ', '>'])).then(|| Self {
            number,
            selected: mark.map_or(is_highlighted, |_| is_marked),
            checkbox: checkbox.into(),
            digits: position(text),
            dot: position(rest),
            column: position(rest.trim_start()),
            rows: vec![row.clone()],
        })
    }

    fn has_checkbox(&self) -> bool {
        !self.checkbox.is_empty() || self.rows[0].after(self.column).text.starts_with('[')
    }

    pub fn choice(&self, labels: Labels, width: usize) -> Choice {
        let label = format!("{}{}", self.checkbox, self.label(labels, width));
        Choice::new(Some(self.number), &label, self.selected)
    }

    fn label(&self, labels: Labels, width: usize) -> String {
        let first = &self.rows[0];
        let ink = |style: Style| (style.foreground, style.bold, style.faint, style.inverse);
        let continues = |row: &&ScreenRow| {
            let looks_alike = ink(row.style(self.column)) == ink(first.style(self.column));
            let word = row.trimmed().split(' ').next().unwrap_or_default();
            // A label wraps at the edge, or at a description that stands beside it.
            let had_to_wrap = first.width() + word.width() + MAX_MARGIN >= width
                || first.after(self.column).text.contains("  ");
            labels == Labels::Alone
                || (row.indent() == self.column && looks_alike && had_to_wrap && first.has_colour())
        };
        let mut label = String::new();
        let mut previous = first;
        for row in [first]
            .into_iter()
            .chain(self.rows[1..].iter().take_while(continues))
        {
            let piece = row.after(if label.is_empty() {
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
    fn is_cut_mid_word(&self, before: &ScreenRow, after: &str, width: usize) -> bool {
        let head = before.text.rsplit(' ').next().unwrap_or_default();
        let tail = after.split(' ').next().unwrap_or_default();
        let hyphenated = head
            .strip_suffix('-')
            .is_some_and(|h| h.ends_with(char::is_alphanumeric));
        let is_full = before.width() + 2 >= width;
        hyphenated || (is_full && head.width() + tail.width() + self.column > before.width() + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::agent::capture::rows;

    fn labels(text: &str, width: usize) -> Option<Vec<String>> {
        let profile = toml::from_str("frame = 'open'\nmark = '>'\nkinds = []").unwrap();
        let choices = find(&rows(text.as_bytes()), &profile)?.choices(Labels::Alone, width);
        Some(choices.into_iter().map(|choice| choice.label).collect())
    }

    #[test]
    fn a_list_inside_an_option_or_above_the_first_adds_no_options() {
        let found = labels("  7. a\n> 1. Run\n     2. this\n  2. No", 40).unwrap();
        assert_eq!(found, ["Run 2. this", "No"]);
    }

    #[test]
    fn a_gap_in_the_numbers_is_no_list() {
        assert_eq!(labels("> 1. a\n  3. b", 40), None);
    }

    #[test]
    fn a_list_whose_next_option_is_out_of_line_is_not_cut_short() {
        assert_eq!(labels("> 1. a\n 2. b", 40), None);
    }

    #[test]
    fn numbers_may_be_aligned_at_either_end() {
        assert_eq!(labels(">  9. a\n  10. b", 40).unwrap(), ["a", "b"]);
        assert_eq!(labels("> 9. a\n  10. b", 40).unwrap(), ["a", "b"]);
    }

    #[test]
    fn a_word_longer_than_a_row_is_put_together_again() {
        let found = labels("> 1. in /a/long/path\n     /to/it now", 20).unwrap();
        assert_eq!(found, ["in /a/long/path/to/it now"]);
    }
}
