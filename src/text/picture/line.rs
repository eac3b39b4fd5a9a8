//! Parts of a picture's rows, for code that reads what a screen shows.

use super::{Colour, Picture, Position, Style, StyledCell};

/// Adjacent cells of one row.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub start: Position,
    pub cells: &'a [StyledCell],
}

/// What is painted behind a character.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fill {
    colour: Colour,
    is_inverse: bool,
}

impl StyledCell {
    pub fn is_blank(&self) -> bool {
        self.character.is_whitespace()
    }

    pub fn fill(&self) -> Fill {
        let Style { inverse, .. } = self.style;
        let colour = match inverse {
            true => self.style.foreground,
            false => self.style.background,
        };
        Fill {
            colour,
            // A colour looks the same whichever way it got behind the character.
            is_inverse: inverse && colour == Colour::Default,
        }
    }
}

impl Picture {
    /// Each row, whole.
    pub fn whole_lines(&self) -> Vec<Line<'_>> {
        let line = |(row, cells)| Line {
            start: Position { column: 0, row },
            cells,
        };
        self.rows().enumerate().map(line).collect()
    }

    /// Where each occurrence of `text` within one row starts.
    pub fn find(&self, text: &str) -> Vec<Position> {
        let lines = self.whole_lines().into_iter();
        let tails = lines.flat_map(|line| (0..line.end()).map(move |column| line.from(column)));
        let starts_with_text = |tail: &Line<'_>| {
            let mut shown = tail.characters();
            tail.cells[0].width > 0 && text.chars().all(|wanted| shown.next() == Some(wanted))
        };
        tails.filter(starts_with_text).map(|it| it.start).collect()
    }
}

impl<'a> Line<'a> {
    pub fn row(self) -> usize {
        self.start.row
    }

    /// The column after its last cell.
    pub fn end(self) -> usize {
        self.start.column + self.cells.len()
    }

    pub fn contains(self, at: Position) -> bool {
        at.row == self.row() && self.cell(at.column).is_some()
    }

    /// The cell in a column of the screen.
    pub fn cell(self, column: usize) -> Option<&'a StyledCell> {
        self.cells.get(column.checked_sub(self.start.column)?)
    }

    /// Whether it has one of these characters in a column of the screen.
    pub fn has_at(self, column: usize, characters: &str) -> bool {
        self.cell(column)
            .is_some_and(|cell| characters.contains(cell.character))
    }

    /// Whether a character, or half of a wide one, is in a column of the screen.
    pub fn has_text_at(self, column: usize) -> bool {
        self.cell(column)
            .is_some_and(|cell| !cell.is_blank() || cell.width == 0)
    }

    /// The part from a column of the screen on.
    pub fn from(self, column: usize) -> Self {
        let column = column.clamp(self.start.column, self.end());
        Self {
            start: Position {
                column,
                ..self.start
            },
            cells: &self.cells[column - self.start.column..],
        }
    }

    /// The part to the left of a column of the screen.
    pub fn before(self, column: usize) -> Self {
        let len = column.clamp(self.start.column, self.end()) - self.start.column;
        Self {
            cells: &self.cells[..len],
            ..self
        }
    }

    /// What follows its first `cells` cells, trimmed.
    pub fn after(self, cells: usize) -> Self {
        self.from(self.start.column + cells).trimmed()
    }

    /// The column of its first cell that passes a test.
    pub fn column_of(self, test: impl FnMut(&StyledCell) -> bool) -> Option<usize> {
        Some(self.start.column + self.cells.iter().position(test)?)
    }

    /// The same for its last.
    pub fn last_column_of(self, test: impl FnMut(&StyledCell) -> bool) -> Option<usize> {
        Some(self.start.column + self.cells.iter().rposition(test)?)
    }

    pub fn trimmed(self) -> Self {
        let is_shown = |cell: &StyledCell| !cell.is_blank();
        let start = self.column_of(is_shown).unwrap_or(self.end());
        let end = self.last_column_of(is_shown).map_or(0, |last| last + 1);
        self.from(start).before(end)
    }

    pub fn is_blank(self) -> bool {
        self.cells.iter().all(StyledCell::is_blank)
    }

    /// Whether its first character, after any blanks, is one of these.
    pub fn starts_with(self, characters: &str) -> bool {
        let trimmed = self.trimmed();
        trimmed.has_at(trimmed.start.column, characters)
    }

    /// Its runs of cells that have the same fill.
    pub fn runs(self) -> impl Iterator<Item = Self> {
        let mut column = self.start.column;
        let runs = self.cells.chunk_by(|a, b| a.fill() == b.fill());
        runs.map(move |run| {
            column += run.len();
            self.from(column - run.len()).before(column)
        })
    }

    fn characters(self) -> impl Iterator<Item = char> {
        let cells = self.cells.iter().filter(|cell| cell.width > 0);
        cells.flat_map(|cell| std::iter::once(cell.character).chain(cell.marks.chars()))
    }

    /// Its text, without the blanks at either end.
    pub fn text(self) -> String {
        self.trimmed().characters().collect()
    }
}
