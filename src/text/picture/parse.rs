//! From the output of `capture-pane -e` to cells. Any bytes are valid input.

use unicode_width::UnicodeWidthChar;

use super::{Picture, Position, StyledCell};
use crate::text::{Style, read_styled};

/// These switch to the line-drawing set and back.
const SHIFT_OUT: char = '\x0e';
const SHIFT_IN: char = '\x0f';
const JOINER: char = '\u{200d}';
const AS_EMOJI: char = '\u{fe0f}';
/// More than tmux keeps in one cell.
const MAX_MARK_BYTES: usize = 32;
const TAB_STOP: usize = 8;
/// What `_` and the characters after it stand for in the VT100's line-drawing set.
const LINE_DRAWING: &str = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

/// Which characters share a cell. A capture does not say, and it depends on the version of tmux.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clusters {
    /// tmux 3.2: only those without a width of their own.
    Marks,
    /// tmux 3.3: also whatever follows a zero-width joiner.
    Joined,
    /// Later: also skin tones and flags, and the emoji selector makes a cell wide.
    #[default]
    Emoji,
}

impl Clusters {
    pub fn of_tmux(version: &str) -> Self {
        match version.trim_end_matches(char::is_alphabetic) {
            "3.2" => Self::Marks,
            "3.3" => Self::Joined,
            _ => Self::Emoji,
        }
    }

    /// The width of `cell` with `next` in it, if that is where `next` belongs.
    fn joined_width(self, cell: &StyledCell, next: char) -> Option<u8> {
        let is_flag = |half: char| ('\u{1f1e6}'..='\u{1f1ff}').contains(&half);
        let is_tone = ('\u{1f3fb}'..='\u{1f3ff}').contains(&next) && cell.width == 2;
        let ends_flag = is_flag(next) && is_flag(cell.character) && cell.marks.is_empty();
        if self == Self::Emoji && (next == AS_EMOJI || is_tone || ends_flag) {
            return Some(2);
        }
        let is_joined = self >= Self::Joined && cell.marks.ends_with(JOINER) && !next.is_ascii();
        (is_joined || next.width() == Some(0)).then_some(cell.width)
    }
}

impl Picture {
    /// Reads a capture with one line for each row. What does not fit the size is dropped.
    pub fn parse(capture: &[u8], width: usize, height: usize, clusters: Clusters) -> Self {
        let mut writer = Writer::new(width, height, clusters);
        let mut draws_lines = false;
        read_styled(capture, |character, style| match character {
            '\n' => (writer.at.column, writer.at.row, writer.last) = (0, writer.at.row + 1, None),
            '\t' => (writer.at.column % TAB_STOP..TAB_STOP).for_each(|_| writer.write(' ', style)),
            SHIFT_OUT => draws_lines = true,
            SHIFT_IN => draws_lines = false,
            _ if draws_lines => writer.write(line_drawing(character).unwrap_or(character), style),
            _ => writer.write(character, style),
        });
        writer.picture
    }
}

/// Fills a picture with text, from its top left.
pub struct Writer {
    pub picture: Picture,
    pub at: Position,
    clusters: Clusters,
    /// The last cell written to this row, which ends at `at`.
    last: Option<StyledCell>,
}

impl Writer {
    pub fn new(width: usize, height: usize, clusters: Clusters) -> Self {
        Self {
            picture: Picture::blank(width, height),
            at: Position { column: 0, row: 0 },
            clusters,
            last: None,
        }
    }

    pub fn move_to(&mut self, at: Position) {
        (self.at, self.last) = (at, None);
    }

    pub fn write(&mut self, character: char, style: Style) {
        let Some(width) = character
            .width()
            .filter(|_| !is_direction_or_separator(character))
        else {
            return;
        };
        let last = self.last.take();
        let joined =
            last.and_then(|cell| Some((self.clusters.joined_width(&cell, character)?, cell)));
        let cell = match joined {
            Some((width, mut cell)) => {
                self.at.column -= usize::from(cell.width);
                if cell.marks.len() < MAX_MARK_BYTES {
                    cell.marks.push(character);
                }
                StyledCell { width, ..cell }
            }
            None if width == 0 => return,
            None => StyledCell {
                width: width.min(2) as u8,
                ..StyledCell::narrow(character, style)
            },
        };
        self.picture.put(self.at, cell.clone());
        self.at.column += usize::from(cell.width);
        self.last = Some(cell);
    }
}

/// Whether a viewer's terminal might reorder or break the text around this character.
fn is_direction_or_separator(character: char) -> bool {
    matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}

fn line_drawing(character: char) -> Option<char> {
    match character {
        '+' => Some('→'),
        ',' => Some('←'),
        '-' => Some('↑'),
        '.' => Some('↓'),
        '0' => Some('█'),
        _ => LINE_DRAWING
            .chars()
            .nth((character as usize).checked_sub('_' as usize)?),
    }
}
