//! Separates the terminal's echo of typed input from a program's own output.

use std::collections::VecDeque;

use super::Sink;

/// The lines that were typed and have not been seen on the screen yet.
#[derive(Clone, Debug, Default)]
pub struct Echo {
    /// The prompt before the first line, which a line editor may draw again.
    prompt: String,
    expected: VecDeque<String>,
    /// The numbers of the lines that were recognised.
    seen: Vec<u64>,
}

impl Echo {
    pub fn new(prompt: &str, typed: &str) -> Self {
        let lines = typed.split(['\r', '\n']).map(str::trim);
        Self {
            prompt: prompt.trim().into(),
            expected: lines.filter(|l| !l.is_empty()).map(Into::into).collect(),
            seen: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.expected.is_empty()
    }

    fn without_prompt<'a>(&self, line: &'a str) -> &'a str {
        let line = line.trim();
        line.strip_prefix(&self.prompt).unwrap_or(line).trim_start()
    }

    /// Whether the line with this number is the echo of a typed line.
    pub(super) fn claims(&mut self, number: u64, line: &str) -> bool {
        if self.seen.last().is_some_and(|last| number <= *last) {
            return self.seen.binary_search(&number).is_ok();
        }
        let is_echo = self.expected.front().is_some_and(|typed| {
            // Later lines follow prompts that we have not seen.
            let later = !self.seen.is_empty() && line.trim_end().ends_with(typed);
            later || line.trim() == typed || self.without_prompt(line) == typed
        });
        if is_echo {
            self.expected.pop_front();
            self.seen.push(number);
        }
        is_echo
    }

    /// Whether an unfinished line could still turn out to be an echo.
    pub(super) fn may_claim(&self, line: &str) -> bool {
        let so_far = self.without_prompt(line);
        let next = self.expected.front();
        next.is_some_and(|typed| typed.starts_with(so_far))
    }
}

/// A sink that passes on every line but the echo.
pub struct WithoutEcho<S> {
    echo: Echo,
    line: String,
    number: u64,
    /// The current line is already too long to be the echo, and is passed on unbuffered.
    passing: bool,
    pub out: S,
}

impl<S> WithoutEcho<S> {
    pub fn new(echo: Echo, out: S) -> Self {
        Self {
            echo,
            line: String::new(),
            number: 0,
            passing: false,
            out,
        }
    }
}

impl<S: Sink> Sink for WithoutEcho<S> {
    fn text(&mut self, piece: &str) {
        const LONGEST_PROMPT: usize = 1024;
        let longest = self.echo.expected.front().map(|e| e.len() + LONGEST_PROMPT);
        self.passing |= longest.is_none_or(|longest| self.line.len() > longest);
        if self.passing {
            self.out.text(&std::mem::take(&mut self.line));
            self.out.text(piece);
        } else {
            self.line.push_str(piece);
        }
    }

    fn end_line(&mut self) {
        if self.passing || !self.echo.claims(self.number, &self.line) {
            self.out.text(&self.line);
            self.out.end_line();
        }
        self.line.clear();
        self.passing = false;
        self.number += 1;
    }
}
