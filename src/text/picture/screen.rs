//! A pane's screen, with the modes that its program has set.

use super::{Picture, Position};
use crate::model::{CursorKeys, MouseEncoding, Point};

/// What a pane shows at one moment, and how its program wants to be given input.
#[derive(Clone, Debug)]
pub struct PaneScreen {
    pub picture: Picture,
    /// Where the cursor is, even while it is hidden.
    pub cursor: Position,
    pub is_alternate: bool,
    pub cursor_keys: CursorKeys,
    /// `None` unless the program has asked to be told of the mouse.
    pub mouse: Option<MouseEncoding>,
}

impl PaneScreen {
    pub fn shows_cursor(&self) -> bool {
        self.picture.cursor.is_some()
    }

    /// Whether a program draws on it in place, so that its output means little as a stream.
    pub fn is_full_screen(&self) -> bool {
        // dialog and top stay on the ordinary screen.
        let is_drawn = self.cursor_keys == CursorKeys::Application && !self.shows_cursor();
        self.is_alternate || self.mouse.is_some() || is_drawn
    }

    /// Its rows, down to the last that is not blank. Blank ones at the top are kept, since they say
    /// where on the screen the text is.
    pub fn text(&self) -> String {
        Vec::from_iter(self.picture.lines())
            .join("\n")
            .trim_end()
            .into()
    }
}

impl From<Position> for Point {
    fn from(Position { column, row }: Position) -> Self {
        Self {
            column: column + 1,
            row: row + 1,
        }
    }
}
