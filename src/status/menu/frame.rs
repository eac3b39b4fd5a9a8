//! The frames that whiptail and dialog draw with lines.

use crate::text::picture::{Line, Position};

/// The rows of a frame, its top and bottom included, from its left side to its right.
pub struct Frame<'a>(Vec<Line<'a>>);

impl<'a> Frame<'a> {
    /// Every closed frame, from the top down.
    pub fn all_in(rows: &[Line<'a>]) -> Vec<Self> {
        let starting_in = |at: usize| {
            let corners = (0..rows[at].end()).filter(move |column| rows[at].has_at(*column, "┌"));
            corners.filter_map(move |left| Self::starting_at(&rows[at..], left))
        };
        (0..rows.len()).flat_map(starting_in).collect()
    }

    fn starting_at(rows: &[Line<'a>], left: usize) -> Option<Self> {
        let right = rows[0].from(left).column_of(|cell| cell.character == '┐')?;
        let sides = rows[1..].iter().take_while(|row| row.has_at(left, "│├"));
        let rows = rows.get(..sides.count() + 2)?;
        let cut = |row: &Line<'a>| row.from(left).before(right + 1);
        (rows.len() > 2 && rows.last()?.has_at(left, "└"))
            .then(|| Self(rows.iter().map(cut).collect()))
    }

    pub fn top(&self) -> usize {
        self.0[0].row()
    }

    pub fn contains(&self, at: Position) -> bool {
        self.0.iter().any(|row| row.contains(at))
    }

    pub fn inside(&self) -> Vec<Line<'a>> {
        let cut = |row: &Line<'a>| row.from(row.start.column + 1).before(row.end() - 1);
        self.0[1..self.0.len() - 1].iter().map(cut).collect()
    }

    /// Whether it is one of the large buttons of `whiptail --fb`, which fit their labels closely.
    pub fn is_button(&self) -> bool {
        matches!(self.inside()[..], [row] if !row.is_blank()
            && row.trimmed().start.column == row.start.column + 1
            && row.trimmed().end() + 1 == row.end())
    }

    /// Whether dialog has written `(+)` or `(-)` on it, to say that there is more.
    pub fn scrolls(&self) -> bool {
        let mut edges = [self.0.first(), self.0.last()].into_iter().flatten();
        edges.any(|edge| edge.text().contains('('))
    }
}
