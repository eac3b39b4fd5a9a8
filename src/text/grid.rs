//! A screenful of rows with a cursor, and the history that leaves it at the top.

use std::collections::VecDeque;
use std::ops::Range;

use super::Sink;
use super::row::GridRow;
use crate::model::Size;

/// Where rows go once nothing can change them.
pub struct History<S> {
    pub sink: S,
    /// How many lines have been completed.
    pub lines: u64,
    /// The last row handed over was wrapped.
    open: bool,
    scratch: String,
}

impl<S: Sink> History<S> {
    pub fn new(sink: S) -> Self {
        Self {
            sink,
            lines: 0,
            open: false,
            scratch: String::new(),
        }
    }

    fn push(&mut self, row: &GridRow) {
        self.sink.text(row.text(&mut self.scratch));
        self.open = true;
        if !row.wrapped {
            self.close();
        }
    }

    pub fn close(&mut self) {
        if std::mem::take(&mut self.open) {
            self.sink.end_line();
            self.lines += 1;
        }
    }
}

pub struct Grid {
    pub rows: VecDeque<GridRow>,
    pub width: usize,
    pub row: usize,
    /// Equal to the width while a wrap is pending.
    pub column: usize,
    /// The rows that scroll.
    pub region: Range<usize>,
    saved: (usize, usize),
    /// The grid's first row is known to be the screen's first row. Rendering can start anywhere on
    /// a screen, so this holds only after a scroll or a clear.
    pub anchored: bool,
}

impl Grid {
    pub fn new(size: Size) -> Self {
        Self {
            rows: (0..size.rows()).map(|_| GridRow::default()).collect(),
            width: size.columns(),
            row: 0,
            column: 0,
            region: 0..size.rows(),
            saved: (0, 0),
            anchored: false,
        }
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn current(&mut self) -> &mut GridRow {
        &mut self.rows[self.row]
    }

    pub fn move_to(&mut self, row: usize, column: usize) {
        self.row = row.min(self.height() - 1);
        self.column = column.min(self.width - 1);
    }

    pub fn move_up(&mut self, count: usize) {
        let is_above_region = self.row < self.region.start;
        let top = if is_above_region {
            0
        } else {
            self.region.start
        };
        self.move_to(self.row.saturating_sub(count).max(top), self.column);
    }

    pub fn move_down(&mut self, count: usize) {
        let end = if self.row < self.region.end {
            self.region.end
        } else {
            self.height()
        };
        self.move_to((self.row + count).min(end - 1), self.column);
    }

    pub fn backspace(&mut self) {
        if self.column > 0 {
            self.column -= 1;
        } else if self.row > 0 && self.rows[self.row - 1].wrapped {
            self.move_to(self.row - 1, self.width);
        }
    }

    pub fn save_cursor(&mut self) {
        self.saved = (self.row, self.column);
    }

    pub fn restore_cursor(&mut self) {
        self.move_to(self.saved.0, self.saved.1);
    }

    pub fn line_feed(&mut self, history: Option<&mut History<impl Sink>>) {
        if self.row + 1 == self.region.end {
            self.scroll_up(self.region.start, history);
            self.anchored = true;
        } else if self.row + 1 < self.height() {
            self.row += 1;
        }
    }

    pub fn reverse_line_feed(&mut self) {
        if self.row == self.region.start {
            self.scroll_down(self.row);
        } else {
            self.row = self.row.saturating_sub(1);
        }
    }

    /// Takes out the row `top` and opens one at the bottom of the region.
    pub fn scroll_up(&mut self, top: usize, history: Option<&mut History<impl Sink>>) {
        if let Some(history) = history {
            history.push(&self.rows[top]);
        }
        self.rows[top].clear();
        if top == 0 && self.region.end == self.height() {
            self.rows.rotate_left(1);
        } else {
            self.rows.make_contiguous()[top..self.region.end].rotate_left(1);
        }
    }

    /// Opens a row at `top` and drops the one at the bottom of the region.
    pub fn scroll_down(&mut self, top: usize) {
        self.rows.make_contiguous()[top..self.region.end].rotate_right(1);
        self.rows[top].clear();
    }

    pub fn clear_rows(&mut self, rows: Range<usize>) {
        if let Some(above) = rows.start.checked_sub(1).filter(|_| !rows.is_empty()) {
            self.rows[above].wrapped = false;
        }
        self.rows.range_mut(rows).for_each(GridRow::clear);
    }

    /// Moves all rows up to the last non-empty one into history. The cursor does not move.
    pub fn retire(&mut self, history: &mut History<impl Sink>) {
        let last = self.rows.iter().rposition(|row| !row.is_empty());
        for row in self.rows.range(..last.map_or(0, |last| last + 1)) {
            history.push(row);
        }
        history.close();
        self.clear_rows(0..self.height());
    }

    /// The rows of the line that `row` is part of.
    pub fn line_around(&self, row: usize) -> Range<usize> {
        let above = self.rows.range(..row).rev().take_while(|r| r.wrapped);
        let rest = self.rows.range(row..self.height() - 1);
        let below = rest.take_while(|r| r.wrapped);
        row - above.count()..row + below.count() + 1
    }

    pub fn append_text(&self, rows: Range<usize>, out: &mut String) {
        let mut scratch = String::new();
        for row in self.rows.range(rows) {
            out.push_str(row.text(&mut scratch));
        }
    }
}
