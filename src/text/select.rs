//! Sinks that pass on only some lines. Lines are numbered from 1.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use regex::Regex;

use super::Sink;

/// A longer line is searched in parts of this size.
const MAX_LINE: usize = 8 << 20;

/// Passes on the lines in a range.
pub struct LineRange<S> {
    wanted: RangeInclusive<u64>,
    number: u64,
    pub out: S,
}

impl<S> LineRange<S> {
    pub fn new(wanted: RangeInclusive<u64>, out: S) -> Self {
        Self {
            wanted,
            number: 1,
            out,
        }
    }
}

impl<S: Sink> Sink for LineRange<S> {
    fn text(&mut self, piece: &str) {
        if self.wanted.contains(&self.number) {
            self.out.text(piece);
        }
    }

    fn end_line(&mut self) {
        if self.wanted.contains(&self.number) {
            self.out.end_line();
        }
        self.number += 1;
    }

    fn is_satisfied(&self) -> bool {
        self.number > *self.wanted.end()
    }
}

/// Passes on matching lines as `NUMBER:text`. As in grep, context lines read `NUMBER-text`, and
/// `--` separates groups that are not adjacent.
pub struct Grep<S> {
    pattern: Regex,
    context: usize,
    line: String,
    number: u64,
    before: VecDeque<String>,
    /// How many lines of context still have to follow the last match.
    after: usize,
    last_shown: Option<u64>,
    max_matches: u64,
    /// How many lines have matched, whether or not they were passed on.
    pub matches: u64,
    pub out: S,
}

impl<S: Sink> Grep<S> {
    pub fn new(pattern: Regex, context: usize, out: S) -> Self {
        Self {
            pattern,
            context,
            line: String::new(),
            number: 1,
            before: VecDeque::new(),
            after: 0,
            last_shown: None,
            max_matches: u64::MAX,
            matches: 0,
            out,
        }
    }

    /// Passes on only the first so many matches, and counts the rest.
    pub fn at_most(self, max_matches: u64) -> Self {
        Self {
            max_matches,
            ..self
        }
    }

    fn show(&mut self, number: u64, separator: char, line: &str) {
        if self.context > 0 && self.last_shown.is_some_and(|last| last + 1 < number) {
            self.out.text("--");
            self.out.end_line();
        }
        self.out.text(&format!("{number}{separator}"));
        self.out.text(line);
        self.out.end_line();
        self.last_shown = Some(number);
    }

    fn search(&mut self) {
        let mut line = std::mem::take(&mut self.line);
        let is_match = self.pattern.is_match(&line);
        self.matches += u64::from(is_match);
        if self.matches > self.max_matches {
            // Shown as context, a match would pass for a line that does not match.
            self.after = 0;
        } else if is_match {
            while let Some(earlier) = self.before.pop_front() {
                let number = self.number.saturating_sub(self.before.len() as u64 + 1);
                self.show(number, '-', &earlier);
            }
            self.show(self.number, ':', &line);
            self.after = self.context;
        } else if self.after > 0 {
            self.after -= 1;
            self.show(self.number, '-', &line);
        } else if self.context > 0 {
            let full = self.before.len() == self.context;
            let spare = full.then(|| self.before.pop_front()).flatten();
            self.before
                .push_back(std::mem::replace(&mut line, spare.unwrap_or_default()));
        }
        line.clear();
        self.line = line;
    }
}

impl<S: Sink> Sink for Grep<S> {
    fn text(&mut self, piece: &str) {
        if self.line.len() >= MAX_LINE {
            self.search();
        }
        self.line.push_str(piece);
    }

    fn end_line(&mut self) {
        self.search();
        self.number += 1;
    }
}
