//! A long text to scroll and search: a history, a diff, the help.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use unicode_width::UnicodeWidthChar;

use crate::text::{Style, read_styled, wrap};
use crate::tui::review::Review;
use crate::tui::{Field, InputEvent};

const TAB_STOP: usize = 8;

/// Text without control characters, and the offsets at which its style changes.
#[derive(Default)]
pub struct StyledLine {
    pub text: String,
    styles: Vec<(usize, Style)>,
}

impl StyledLine {
    pub fn style_at(&self, offset: usize) -> Style {
        let begun = self.styles.partition_point(|(start, _)| *start <= offset);
        let last = self.styles[..begun].last();
        last.map_or_else(Style::default, |(_, style)| *style)
    }
}

/// Keeps text and its colours, and drops every other escape sequence.
fn styled_lines(text: &str) -> Vec<StyledLine> {
    let (mut lines, mut line, mut column) = (Vec::new(), StyledLine::default(), 0);
    read_styled(text.as_bytes(), |character, style| {
        if line.style_at(line.text.len()) != style {
            line.styles.push((line.text.len(), style));
        }
        match (character, character.width()) {
            ('\n', _) => {
                lines.push(std::mem::take(&mut line));
                column = 0;
            }
            ('\t', _) => {
                let spaces = TAB_STOP - column % TAB_STOP;
                line.text.push_str(&" ".repeat(spaces));
                column += spaces;
            }
            (_, Some(width)) => {
                line.text.push(character);
                column += width;
            }
            (_, None) => {}
        }
    });
    lines.push(line);
    for line in &mut lines {
        line.text.truncate(line.text.trim_end().len());
    }
    lines
}

#[derive(Default)]
pub struct Pager {
    pub title: String,
    pub lines: Vec<StyledLine>,
    /// The wrapped rows: a line's index, and a byte range of that line.
    pub rows: Vec<(usize, Range<usize>)>,
    pub top: usize,
    width: usize,
    height: usize,
    /// The search query, and whether it is still being typed.
    pub query: Field,
    pub is_typing: bool,
    pattern: Option<Regex>,
    /// The line and the offset of each match, and which of them is the current one.
    pub matches: Vec<(usize, usize)>,
    pub current: usize,
    starts_at_end: bool,
    /// The line at which each section begins: in a review, each file.
    pub sections: Vec<usize>,
    pub review: Option<Review>,
}

impl Pager {
    /// `text` may hold colours, as SGR sequences.
    pub fn new(title: impl Into<String>, text: &str) -> Self {
        Self {
            title: title.into(),
            lines: styled_lines(text.trim_end()),
            ..Self::default()
        }
    }

    /// Makes the pager open at its end, and search backwards from there.
    pub fn newest_last(mut self) -> Self {
        (self.starts_at_end, self.top) = (true, usize::MAX);
        self
    }

    /// What is copied.
    pub fn text(&self) -> String {
        if let Some(review) = &self.review {
            return review.patch.clone();
        }
        Vec::from_iter(self.lines.iter().map(|line| line.text.as_str())).join("\n")
    }

    /// Wraps the text for a new size, keeping the same line at the top.
    pub fn fit(&mut self, width: usize, height: usize) {
        if std::mem::replace(&mut self.width, width) != width {
            let top = self.rows.get(self.top);
            let first = top.map(|(line, part)| (*line, part.start));
            self.rows.clear();
            for (number, line) in self.lines.iter().enumerate() {
                let parts = wrap(&line.text, width).into_iter();
                self.rows.extend(parts.map(|part| (number, part)));
            }
            self.top = first.map_or(self.top, |first| self.row_of(first));
        }
        self.height = height;
        self.scroll_by(0);
    }

    fn row_of(&self, position: (usize, usize)) -> usize {
        let has_begun = |(line, part): &(usize, Range<usize>)| (*line, part.start) <= position;
        self.rows.partition_point(has_begun).saturating_sub(1)
    }

    pub fn scroll_by(&mut self, rows: isize) {
        // Even a short last section can be brought to the top.
        let last_section = self
            .sections
            .last()
            .map_or(0, |line| self.row_of((*line, 0)));
        let last = self
            .rows
            .len()
            .saturating_sub(self.height)
            .max(last_section);
        self.top = self.top.min(last).saturating_add_signed(rows).min(last);
    }

    /// The section at the top of the screen.
    pub fn section(&self) -> usize {
        let top = self.rows.get(self.top).map_or(0, |(line, _)| *line);
        self.sections
            .partition_point(|start| *start <= top)
            .saturating_sub(1)
    }

    pub fn go_to_section(&mut self, index: usize) {
        if let Some(line) = self.sections.get(index) {
            self.top = self.row_of((*line, 0));
        }
    }

    pub fn matches_in(&self, line: usize) -> Vec<Range<usize>> {
        let text = &self.lines[line].text;
        let found = self.pattern.iter().flat_map(|query| query.find_iter(text));
        found.map(|found| found.range()).collect()
    }

    /// The query is literal text, and is case-sensitive only if it contains a capital.
    fn search(&mut self) {
        let query = &self.query.text;
        let pattern = RegexBuilder::new(&regex::escape(query))
            .case_insensitive(!query.contains(char::is_uppercase))
            .build();
        self.pattern = pattern.ok().filter(|_| !query.is_empty());
        self.matches.clear();
        for line in 0..self.lines.len() {
            let found = self.matches_in(line).into_iter();
            self.matches.extend(found.map(|found| (line, found.start)));
        }
        let above = |row| self.matches.partition_point(|at| self.row_of(*at) < row);
        self.current = match self.starts_at_end {
            true => above(self.top.saturating_add(self.height)).saturating_sub(1),
            false => above(self.top),
        };
        self.step_match(0);
    }

    fn step_match(&mut self, by: isize) {
        if self.matches.is_empty() {
            return;
        }
        let by = if self.starts_at_end { -by } else { by };
        self.current =
            (self.current as isize + by).rem_euclid(self.matches.len() as isize) as usize;
        let row = self.row_of(self.matches[self.current]);
        if !(self.top..self.top.saturating_add(self.height)).contains(&row) {
            self.top = row.saturating_sub(self.height / 2);
        }
    }

    /// Returns whether the input was used.
    pub fn handle(&mut self, input: &InputEvent) -> bool {
        if self.is_typing && self.query.edit(input) {
            self.search();
            return true;
        }
        let InputEvent::Key(key) = input else {
            return false;
        };
        let page = self.height.saturating_sub(1).max(1) as isize;
        match key.as_str() {
            "Enter" if self.is_typing => self.is_typing = false,
            "Escape" | "C-c" if self.is_typing => {
                (self.query, self.is_typing) = (Field::default(), false);
                self.search();
            }
            "/" => (self.query, self.is_typing) = (Field::default(), true),
            "n" if self.pattern.is_some() => self.step_match(1),
            "N" if self.pattern.is_some() => self.step_match(-1),
            "]" | "n" | "Tab" | "Right" => self.go_to_section(self.section() + 1),
            "[" | "N" | "BTab" | "Left" => self.go_to_section(self.section().saturating_sub(1)),
            "Down" | "j" | "Enter" => self.scroll_by(1),
            "Up" | "k" => self.scroll_by(-1),
            "NPage" | " " | "C-f" => self.scroll_by(page),
            "PPage" | "b" | "C-b" => self.scroll_by(-page),
            "C-d" => self.scroll_by(page / 2),
            "C-u" => self.scroll_by(-page / 2),
            "Home" | "g" => self.top = 0,
            "End" | "G" => self.scroll_by(isize::MAX),
            _ => return false,
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    #[test]
    fn a_history_is_searched_from_its_end() {
        let text = Vec::from_iter((0..100).map(|n| format!("\x1b[1mLine\x1b[m {}.", n % 50)));
        let mut pager = Pager::new("", &text.join("\n")).newest_last();
        pager.fit(20, 10);
        let mut press = |keys: &[&str]| {
            keys.iter()
                .for_each(|key| assert!(pager.handle(&InputEvent::Key((*key).into()))));
            (pager.matches.get(pager.current).map(|at| at.0), pager.top)
        };
        assert_eq!(
            press(&["/", "l", "i", "n", "e", " ", "7", ".", "Enter"]),
            (Some(57), 52)
        );
        assert_eq!(press(&["n"]), (Some(7), 2));
        assert_eq!(press(&["n"]), (Some(57), 52));
        assert_eq!(press(&["/", "I"]).0, None);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn rows_fit_and_lose_nothing(text in "(\x1b\\[31m|[\x00-\x1f\u{9b}a日 \n]){0,60}", width in 2..9usize) {
            let mut pager = Pager::new("", &text);
            pager.fit(width, 5);
            let rows = Vec::from_iter(pager.rows.iter().map(|(line, part)| &pager.lines[*line].text[part.clone()]));
            prop_assert!(rows.iter().all(|row| row.width() <= width && !row.contains(char::is_control)));
            prop_assert_eq!(rows.concat(), pager.text().replace('\n', ""));
        }
    }
}
