//! Turns a terminal's bytes into the text that a person would have read.
//!
//! A [`Renderer`] keeps one screenful that carriage returns, erases and cursor moves can still
//! change, and hands everything above it to a [`Sink`], with wrapped rows joined into lines. Any
//! bytes are valid, chunk boundaries mean nothing, and memory is bounded by the screen's size.
//!
//! It departs from a terminal where that would lose text: clearing the screen erases no history,
//! tabs stay tabs, and a bare line feed after text starts a new line rather than a staircase.

mod defuse;
mod display;
mod echo;
mod excerpt;
mod grid;
mod json;
mod matcher;
pub mod picture;
mod row;
mod screen;
mod select;
mod style;

pub use defuse::defused;
pub use display::{abridged, counted, one_line, short_age, table, wrap};
pub use echo::{Echo, WithoutEcho};
pub use excerpt::{Cut, Excerpt, Limits};
pub use json::json_line;
pub use matcher::Matcher;
pub use select::{Grep, LineRange};
pub use style::{Colour, Style, Underline, read_styled};

use self::screen::Emulator;
use crate::model::Size;

const ESCAPE: u8 = 0x1b;
/// An escape sequence is abandoned after this many bytes, or at a line feed, so that one without a
/// terminator cannot hide the rest of the output.
const MAX_SEQUENCE: usize = 4096;

/// Receives rendered text. A line may come in any number of pieces.
pub trait Sink {
    /// `piece` holds no line feed.
    fn text(&mut self, piece: &str);
    fn end_line(&mut self);

    /// Whether further text would change nothing.
    fn is_satisfied(&self) -> bool {
        false
    }
}

impl Sink for String {
    fn text(&mut self, piece: &str) {
        self.push_str(piece);
    }

    fn end_line(&mut self) {
        self.push('\n');
    }
}

/// A streaming terminal emulator that keeps only text.
pub struct Renderer<S> {
    screen: Emulator<S>,
    parser: vte::Parser,
    /// How many bytes of an unfinished escape sequence the parser has taken.
    in_sequence: usize,
    /// The bytes so far of an incomplete UTF-8 character.
    partial: Vec<u8>,
}

impl<S: Sink> Renderer<S> {
    pub fn new(size: Size, sink: S) -> Self {
        Self {
            screen: Emulator::new(size, sink),
            parser: vte::Parser::default(),
            in_sequence: 0,
            partial: Vec::new(),
        }
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.in_sequence > 0 {
                self.continue_sequence(byte);
            } else if !self.partial.is_empty() && !is_continuation(byte) {
                self.partial.clear();
                self.screen.put(char::REPLACEMENT_CHARACTER);
                continue;
            } else if is_printable(byte) {
                // Most output is plain ASCII, which goes to the screen a run at a time.
                let (run, rest) = bytes.split_at(printable_prefix(bytes));
                self.screen
                    .put_ascii(str::from_utf8(run).unwrap_or_default());
                bytes = rest;
                continue;
            } else if byte == ESCAPE {
                self.continue_sequence(byte);
            } else if byte.is_ascii() {
                self.screen.control(byte);
            } else {
                self.continue_character(byte);
            }
            bytes = rest;
        }
    }

    fn continue_sequence(&mut self, byte: u8) {
        if byte == b'\n' || self.in_sequence >= MAX_SEQUENCE {
            self.parser = vte::Parser::default();
            self.in_sequence = 0;
            let rest: &[u8] = if byte == b'\n' { b"\r\n" } else { &[byte] };
            return self.feed(rest);
        }
        self.in_sequence = if byte == ESCAPE {
            1
        } else {
            self.in_sequence + 1
        };
        self.parser.advance(&mut self.screen, &[byte]);
        match std::mem::take(&mut self.screen.progress) {
            screen::SequenceState::Unfinished => {}
            screen::SequenceState::Finished if byte == ESCAPE => {}
            screen::SequenceState::Finished => self.in_sequence = 0,
            // The parser does not know `ESC k`; it skips the title as it would an APC string.
            screen::SequenceState::Title => self.parser.advance(&mut self.screen, b"\x1b_"),
        }
    }

    fn continue_character(&mut self, byte: u8) {
        self.partial.push(byte);
        let character = match str::from_utf8(&self.partial) {
            Ok(text) => text.chars().next(),
            Err(error) if error.error_len().is_none() => return,
            Err(_) => None,
        };
        self.partial.clear();
        self.screen
            .put(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }

    /// For bytes that start while a full-screen program already has the terminal.
    pub fn start_on_alternate_screen(&mut self) {
        self.screen.enter_alternate();
    }

    /// How many of the last bytes belong to a character or sequence that is not complete yet.
    pub fn unfinished(&self) -> u64 {
        (self.in_sequence + self.partial.len()) as u64
    }

    /// The line that the cursor is on, as far as it is on the screen.
    pub fn cursor_line(&self) -> String {
        let (grid, mut line) = (&self.screen.grid, String::new());
        grid.append_text(grid.line_around(grid.row), &mut line);
        line
    }

    pub fn sink(&mut self) -> &mut S {
        &mut self.screen.history.sink
    }

    /// Hands what is on the screen to the sink, and goes on with an empty one.
    pub fn flush(&mut self) {
        self.screen.flush();
    }

    /// Hands the lines above the cursor's to the sink. Nothing can change them afterwards.
    pub fn release(&mut self) {
        self.screen.release();
    }

    pub fn finish(mut self) -> S {
        self.flush();
        self.screen.history.sink
    }
}

/// The text that `bytes` leave on a terminal of the default size.
pub fn render(bytes: &[u8]) -> String {
    let mut renderer = Renderer::new(Size::default(), String::new());
    renderer.feed(bytes);
    renderer.finish()
}

fn is_printable(byte: u8) -> bool {
    (0x20..0x7f).contains(&byte)
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// Whole blocks are tested without a branch, which the compiler turns into vector instructions.
fn printable_prefix(bytes: &[u8]) -> usize {
    let all_printable =
        |block: &&[u8; 16]| block.iter().fold(true, |all, b| all & is_printable(*b));
    let blocks = 16 * bytes.as_chunks().0.iter().take_while(all_printable).count();
    let rest = bytes[blocks..].iter().take_while(|b| is_printable(**b));
    blocks + rest.count()
}

#[cfg(test)]
mod tests;
