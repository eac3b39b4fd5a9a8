//! Finds a pattern in output as it arrives, without waiting for lines to leave the screen.

use regex::Regex;

use super::{Echo, Renderer, Sink};
use crate::model::Size;

/// Of a line that has outgrown the screen, this much of the part above it is still searched.
const MAX_SPILL: usize = 1 << 20;
const CONTEXT_LINES: usize = 2;

/// The part of the screen's first line that has scrolled away.
#[derive(Default)]
struct Spill(String);

impl Sink for Spill {
    fn text(&mut self, piece: &str) {
        if self.0.len() > 2 * MAX_SPILL {
            self.0.drain(..self.0.ceil_char_boundary(MAX_SPILL));
        }
        self.0.push_str(piece);
    }

    fn end_line(&mut self) {
        self.0.clear();
    }
}

/// Tests each line as it is drawn, unfinished ones too.
pub struct Matcher {
    size: Size,
    /// Sees only the new bytes.
    fresh: Scanner,
    /// Sees them on top of the screen that was there, until that has scrolled away. It finds a line
    /// of which only a part is new.
    continued: Option<Scanner>,
}

struct Scanner {
    pattern: Regex,
    echo: Echo,
    renderer: Renderer<Spill>,
    line: String,
    /// Each line that matched before the search began, up to the end of its match.
    old_matches: Vec<String>,
    /// The lines that had scrolled away by then. `None` while earlier bytes are being fed.
    old_lines: Option<u64>,
}

impl Matcher {
    pub fn new(pattern: Regex, size: Size, echo: Echo) -> Self {
        Self {
            size,
            fresh: Scanner::new(pattern, size, echo),
            continued: None,
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.fresh.pattern.clone(), self.size, Echo::default());
    }

    /// Takes bytes from before the search's start. What they draw is no match by itself.
    pub fn feed_earlier(&mut self, bytes: &[u8]) {
        let blank = || {
            Scanner::new(
                self.fresh.pattern.clone(),
                self.size,
                self.fresh.echo.clone(),
            )
        };
        self.continued
            .get_or_insert_with(blank)
            .renderer
            .feed(bytes);
    }

    /// At a match, returns how many of `bytes` led up to it, and the line with the two before it.
    pub fn feed(&mut self, bytes: &[u8]) -> Option<(usize, String)> {
        let mut taken = 0;
        while taken < bytes.len() {
            // Stopping at each carriage return catches a line that the next one overwrites.
            let rest = &bytes[taken..];
            let mut len = memchr::memchr2(b'\r', b'\n', rest).map_or(rest.len(), |at| at + 1);
            len += usize::from(rest[len - 1] == b'\r' && rest.get(len) == Some(&b'\n'));
            taken += len;
            let continued = self
                .continued
                .as_mut()
                .and_then(|scanner| scanner.feed(&rest[..len]));
            self.continued
                .take_if(|scanner| scanner.has_scrolled(self.size.rows()));
            if let Some(found) = self.fresh.feed(&rest[..len]).or(continued) {
                return Some((taken, found));
            }
        }
        None
    }

    /// How many of the last bytes belong to a character or sequence that is not complete yet.
    pub fn unfinished(&self) -> u64 {
        self.fresh.renderer.unfinished()
    }
}

impl Scanner {
    fn new(pattern: Regex, size: Size, echo: Echo) -> Self {
        let renderer = Renderer::new(size, Spill::default());
        Self {
            pattern,
            echo,
            renderer,
            line: String::new(),
            old_matches: Vec::new(),
            old_lines: None,
        }
    }

    fn feed(&mut self, bytes: &[u8]) -> Option<String> {
        if self.old_lines.is_none() {
            self.old_lines = Some(self.renderer.screen.history.lines);
            let echo = std::mem::take(&mut self.echo);
            while self.search().is_some() {
                let end = self.pattern.find(&self.line).map_or(0, |found| found.end());
                self.old_matches.push(self.line[..end].into());
            }
            self.echo = echo;
        }
        self.renderer.feed(bytes);
        self.search()
    }

    fn has_scrolled(&self, rows: usize) -> bool {
        self.old_lines
            .is_some_and(|old| self.renderer.screen.history.lines > old + rows as u64)
    }

    fn search(&mut self) -> Option<String> {
        let screen = &mut self.renderer.screen;
        let (mut number, mut changed, mut first) = (screen.history.lines, false, 0);
        for row in 0..screen.grid.height() {
            changed |= std::mem::take(&mut screen.grid.rows[row].changed);
            if screen.grid.rows[row].wrapped && row + 1 < screen.grid.height() {
                continue;
            }
            if std::mem::take(&mut changed) {
                self.line.clear();
                self.line.push_str(if first == 0 {
                    &screen.history.sink.0
                } else {
                    ""
                });
                screen.grid.append_text(first..row + 1, &mut self.line);
                let growing = (first..=row).contains(&screen.grid.row);
                let is_echo = self.echo.claims(number, &self.line)
                    || (growing && self.echo.may_claim(&self.line));
                let is_old = self
                    .old_matches
                    .iter()
                    .any(|old| self.line.starts_with(old));
                if !is_echo && !is_old && self.pattern.is_match(&self.line) {
                    return Some(self.with_context(first));
                }
                // It may yet end without another character, and without being the echo.
                screen.grid.rows[row].changed = is_echo && growing;
            }
            (number, first) = (number + 1, row + 1);
        }
        None
    }

    fn with_context(&self, mut first: usize) -> String {
        let grid = &self.renderer.screen.grid;
        let mut text = self.line.clone();
        for _ in 0..CONTEXT_LINES {
            let Some(above) = first.checked_sub(1) else {
                break;
            };
            let (rows, mut line) = (grid.line_around(above), String::new());
            first = rows.start;
            grid.append_text(rows, &mut line);
            text = format!("{line}\n{text}");
        }
        text
    }
}
