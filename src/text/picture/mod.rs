//! What a pane or a window looks like: a grid of styled cells, and the cursor.
//!
//! No cell holds a control character, so a picture can be drawn on a viewer's terminal as it is.

mod compose;
mod highlight;
mod line;
mod markup;
mod packed;
mod parse;
mod screen;
#[cfg(test)]
mod tests;

pub use compose::{Tile, WindowFrame};
pub use line::{Fill, Line};
pub use parse::Clusters;
pub use screen::PaneScreen;

pub use super::{Colour, Style, Underline};

/// One column of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StyledCell {
    pub character: char,
    /// What is joined to the character: accents, selectors, the rest of an emoji.
    pub marks: String,
    /// 1 or 2 columns; 0 in the column that a wide character before it covers.
    pub width: u8,
    pub style: Style,
}

impl StyledCell {
    fn narrow(character: char, style: Style) -> Self {
        Self {
            character,
            marks: String::new(),
            width: 1,
            style,
        }
    }

    /// The character with its marks.
    pub fn text(&self) -> String {
        format!("{}{}", self.character, self.marks)
    }
}

/// A position in a picture, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub column: usize,
    pub row: usize,
}

/// Rows of equal length, in which a wide character is never cut in half.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(from = "packed::PackedPicture", into = "packed::PackedPicture")]
pub struct Picture {
    width: usize,
    pub cells: Vec<StyledCell>,
    /// `None` while the program hides it.
    pub cursor: Option<Position>,
}

impl Picture {
    fn blank(width: usize, height: usize) -> Self {
        Self {
            width,
            cells: vec![StyledCell::narrow(' ', Style::default()); width * height],
            cursor: None,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.rows().len()
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, StyledCell> {
        self.cells.chunks(self.width.max(1))
    }

    /// The text of each row, without trailing spaces.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.rows().map(|row| {
            let text = String::from_iter(
                row.iter()
                    .filter(|cell| cell.width > 0)
                    .map(StyledCell::text),
            );
            text.trim_end_matches(' ').into()
        })
    }

    /// Writes a cell over whatever is there. One that would reach outside is dropped.
    fn put(&mut self, at: Position, cell: StyledCell) {
        let end = at.column + usize::from(cell.width);
        let start = at.row * self.width;
        let row = self.cells.get_mut(start..start + self.width);
        let Some(row) = row.filter(|row| at.column < end && end <= row.len()) else {
            return;
        };
        let halved = [
            (row[at.column].width == 0).then(|| at.column - 1),
            (row[end - 1].width == 2).then_some(end),
        ];
        for column in halved.into_iter().flatten() {
            row[column] = StyledCell::narrow(' ', row[column].style);
        }
        row[end - 1] = StyledCell {
            width: 0,
            ..StyledCell::narrow(' ', cell.style)
        };
        row[at.column] = cell;
    }
}
