//! The parts of a picture that stand out from their background, as a selection does.

use super::{Fill, Line, Picture, StyledCell};

/// A fill that has one of these on it belongs to a window.
const CORNERS: &str = "┌┐└┘╭╮╰╯╔╗╚╝";

impl Picture {
    /// The runs of text in inverse video or on a colour of their own, from the top down.
    pub fn highlights(&self) -> Vec<Line<'_>> {
        let (lines, windows) = (self.whole_lines(), self.window_fills());
        let desktops = [Some(Fill::default()), self.edge_fill()];
        let is_window = |row: usize, column| {
            let cell = lines.get(row).and_then(|line| line.cell(column));
            cell.is_some_and(|cell| windows.contains(&cell.fill()))
        };
        // dialog paints its selection in the colour of the screen behind its box.
        let is_in_window = |run: &Line<'_>| {
            let (row, column) = (run.row(), run.start.column);
            let above = row.checked_sub(1);
            above.is_some_and(|above| is_window(above, column) && is_window(row + 1, column))
        };
        let stands_out = |run: &Line<'_>| {
            let fill = run.cells[0].fill();
            !windows.contains(&fill) && (!desktops.contains(&Some(fill)) || is_in_window(run))
        };
        let runs = lines.iter().copied().flat_map(Line::runs);
        runs.filter(|run| stands_out(run) && run.cells.iter().any(is_text))
            .map(Line::trimmed)
            .collect()
    }

    /// The fill of most rows' last cell. A colour scheme reaches there, and a selection seldom does.
    fn edge_fill(&self) -> Option<Fill> {
        let edge = Vec::from_iter(self.rows().filter_map(|row| Some(row.last()?.fill())));
        let is_usual = |fill: &&Fill| edge.iter().filter(|it| it == fill).count() * 2 > edge.len();
        edge.iter().find(is_usual).copied()
    }

    fn window_fills(&self) -> Vec<Fill> {
        let is_corner =
            |it: &&StyledCell| !it.character.is_ascii() && CORNERS.contains(it.character);
        let mut fills = Vec::from_iter(self.cells.iter().filter(is_corner).map(StyledCell::fill));
        fills.dedup();
        fills
    }
}

/// False for blanks, and for the lines and blocks of frames and scrollbars.
fn is_text(cell: &StyledCell) -> bool {
    !cell.is_blank() && !('\u{2500}'..='\u{259f}').contains(&cell.character)
}
