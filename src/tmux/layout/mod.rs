//! tmux's layout strings, classic and JSON, as a tree of rectangles.
//!
//! Parsing also checks that cells tile their parents, because some versions of tmux crash on a
//! layout whose cells do not.

mod classic;
mod json;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use crate::model::PaneId;

/// Deeper than any window has room for, and shallow enough for the stack.
const MAX_DEPTH: usize = 60;
/// tmux's own limit for a window's width and height.
const MAX_EXTENT: u32 = 10_000;

/// Why a string is not a valid layout.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("it is malformed: {0}")]
    Syntax(String),
    #[error("its checksum should be {0:04x}")]
    Checksum(u16),
    #[error("its cells do not fill the {0}x{1} that they are in")]
    Geometry(u32, u32),
    #[error("it is nested more than {MAX_DEPTH} deep")]
    TooDeep,
}

/// A rectangle of a window. Coordinates are the window's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub width: u32,
    pub height: u32,
    pub left: i32,
    pub top: i32,
    /// The cell floats over the others, and takes no space from them.
    pub floating: bool,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// A layout that is yet to be applied need not name its panes.
    Pane(Option<PaneId>),
    Split(Direction, Vec<Cell>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    LeftToRight,
    TopToBottom,
}

impl FromStr for Cell {
    type Err = LayoutError;

    fn from_str(text: &str) -> Result<Self, LayoutError> {
        let root = match text.trim() {
            text if text.starts_with('{') => json::parse(text),
            text => classic::parse(text),
        }?;
        root.check(0).map(|()| root)
    }
}

impl Cell {
    /// The cells that hold panes, in tmux's order.
    pub fn leaves(&self) -> Vec<&Self> {
        match &self.content {
            Content::Pane(_) => vec![self],
            Content::Split(_, children) => children.iter().flat_map(Self::leaves).collect(),
        }
    }

    fn check(&self, depth: usize) -> Result<(), LayoutError> {
        let misfit = LayoutError::Geometry(self.width, self.height);
        if depth > MAX_DEPTH {
            return Err(LayoutError::TooDeep);
        }
        if self.width.min(self.height) == 0 || self.width.max(self.height) > MAX_EXTENT {
            return Err(misfit);
        }
        let Content::Split(direction, children) = &self.content else {
            return Ok(());
        };
        for child in children {
            child.check(depth + 1)?;
        }
        // Where a cell starts and how far it reaches: along the split, then across it.
        let spans = |cell: &Self| {
            let columns = (i64::from(cell.left), i64::from(cell.width));
            let rows = (i64::from(cell.top), i64::from(cell.height));
            match direction {
                Direction::LeftToRight => (columns, rows),
                Direction::TopToBottom => (rows, columns),
            }
        };
        let ((start, length), across) = spans(self);
        let mut next = start;
        for child in children.iter().filter(|child| !child.floating) {
            let ((at, extent), child_across) = spans(child);
            if at != next || child_across != across {
                return Err(misfit);
            }
            // One row or column of border follows each.
            next += extent + 1;
        }
        let only_floating = next == start && !children.is_empty();
        let is_filled = only_floating || next == start + length + 1;
        is_filled.then_some(()).ok_or(misfit)
    }
}
