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
    pattern: Regex,
    echo: Echo,
    renderer: Renderer<Spill>,
    line: String,
}

impl Matcher {
    pub fn new(pattern: Regex, size: Size, echo: Echo) -> Self {
        Self {
            pattern,
            echo,
            renderer: Renderer::new(size, Spill::default()),
            line: String::new(),
        }
    }

    /// At a match, returns how many of `bytes` led up to it, and the line with the two before it.
    pub fn feed(&mut self, bytes: &[u8]) -> Option<(usize, String)> {
        let mut taken = 0;
        while taken < bytes.len() {
            // Stopping at each carriage return catches a line that the next one overwrites.
            let rest = &bytes[taken..];
            let mut len = memchr::memchr2(b'\r', b'\n', rest).map_or(rest.len(), |at| at + 1);
            len += usize::from(rest[len - 1] == b'\r' && rest.get(len) == Some(&b'\n'));
            self.renderer.feed(&rest[..len]);
            taken += len;
            if let Some(found) = self.search() {
                return Some((taken, found));
            }
        }
        None
    }

    /// How many of the last bytes belong to a character or sequence that is not complete yet.
    pub fn unfinished(&self) -> u64 {
        self.renderer.unfinished()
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
                if !is_echo && self.pattern.is_match(&self.line) {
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
