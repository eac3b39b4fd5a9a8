//! One row of the screen. A row is a strip of cells; a line is the rows that wrapping joins.

use std::ops::Range;

/// A cell that nothing was written to. It reads as a space, except at the end of the row.
const EMPTY: char = '\0';
/// A continuation cell of the wide character or the tab before it.
const CONTINUATION: char = '\u{1}';
/// Zero-width characters beyond this many in a row are dropped.
const MAX_ATTACHED: usize = 2048;

#[derive(Debug, Default)]
pub struct GridRow {
    /// The row's text while it has only had ASCII appended, as most rows do.
    plain: String,
    /// The row's cells, once anything else has been done to it.
    cells: Vec<char>,
    /// Zero-width characters, each with the column that it comes before, in order.
    attached: Vec<(usize, char)>,
    /// The line goes on in the next row.
    pub wrapped: bool,
    /// The cursor came here by an absolute move, as it does to a status line.
    pub addressed: bool,
    pub changed: bool,
}

impl GridRow {
    pub fn is_empty(&self) -> bool {
        self.plain.is_empty() && self.attached.is_empty() && self.used() == 0
    }

    fn used(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| *cell != EMPTY);
        last.map_or(0, |last| last + 1)
    }

    pub fn clear(&mut self) {
        self.plain.clear();
        self.cells.clear();
        self.attached.clear();
        (self.wrapped, self.addressed) = (false, false);
    }

    pub fn trim_end(&mut self) {
        self.expand();
        let is_visible = |cell: &char| !matches!(*cell, EMPTY | ' ');
        let last = self.cells.iter().rposition(is_visible);
        let used = last.map_or(0, |last| last + 1);
        self.wrapped &= used == self.cells.len();
        self.erase(used..usize::MAX);
    }

    fn expand(&mut self) {
        self.cells.extend(self.plain.chars());
        self.plain.clear();
        self.changed = true;
    }

    pub fn put_ascii(&mut self, column: usize, text: &str) {
        if self.cells.is_empty() && column == self.plain.len() {
            self.plain.push_str(text);
            self.changed = true;
            return;
        }
        let cells = self.vacate(column..column + text.len());
        for (cell, character) in cells.iter_mut().zip(text.chars()) {
            *cell = character;
        }
    }

    pub fn put(&mut self, column: usize, character: char, width: usize) {
        if let Some((first, rest)) = self.vacate(column..column + width).split_first_mut() {
            *first = character;
            rest.fill(CONTINUATION);
        }
    }

    /// Records a tab, unless it only moves the cursor over text.
    pub fn tab(&mut self, columns: Range<usize>) {
        self.expand();
        if columns.is_empty() {
            self.attach(columns.start, '\t');
        } else if self.used() <= columns.start {
            self.put(columns.start, '\t', columns.len());
        }
    }

    pub fn attach(&mut self, column: usize, character: char) {
        self.expand();
        if self.cells.len() < column.max(1) {
            self.cells.resize(column.max(1), EMPTY);
        }
        if self.attached.len() < MAX_ATTACHED {
            let index = self.attached.partition_point(|(at, _)| *at <= column);
            self.attached.insert(index, (column, character));
        }
    }

    /// Empties `columns`, and the whole of any wide character or tab that reaches into them.
    fn vacate(&mut self, columns: Range<usize>) -> &mut [char] {
        self.expand();
        let (mut start, mut end) = (columns.start, columns.end);
        while start > 0 && self.cells.get(start) == Some(&CONTINUATION) {
            start -= 1;
        }
        while self.cells.get(end) == Some(&CONTINUATION) {
            end += 1;
        }
        if self.cells.len() < end {
            self.cells.resize(end, EMPTY);
        }
        self.cells[start..end].fill(EMPTY);
        self.attached.retain(|(at, _)| *at <= start || *at > end);
        &mut self.cells[columns]
    }

    pub fn erase(&mut self, columns: Range<usize>) {
        let end = columns.end.min(self.plain.len().max(self.cells.len()));
        if columns.start < end {
            self.vacate(columns.start..end);
        }
    }

    /// Opens `count` cells at `column`, pushing the rest towards, and over, the right edge.
    pub fn insert(&mut self, column: usize, count: usize, width: usize) {
        self.vacate(column..column);
        let gap = std::iter::repeat_n(EMPTY, count);
        self.cells.splice(column..column, gap);
        for (at, _) in self.attached.iter_mut().filter(|(at, _)| *at > column) {
            *at += count;
        }
        self.erase(width..usize::MAX);
        self.cells.truncate(width);
    }

    /// Removes `count` cells at `column`, pulling the rest to the left.
    pub fn delete(&mut self, column: usize, count: usize) {
        self.vacate(column..column + count);
        self.cells.drain(column..column + count);
        for (at, _) in self.attached.iter_mut().filter(|(at, _)| *at > column) {
            *at -= count;
        }
    }

    /// The row's text. `scratch` holds it if it has to be put together.
    pub fn text<'a>(&'a self, scratch: &'a mut String) -> &'a str {
        if self.cells.is_empty() {
            return &self.plain;
        }
        scratch.clear();
        let mut attached = self.attached.iter().peekable();
        for (column, &cell) in self.cells[..self.used()].iter().enumerate() {
            while let Some((_, character)) = attached.next_if(|(at, _)| *at <= column) {
                scratch.push(*character);
            }
            match cell {
                CONTINUATION => {}
                EMPTY => scratch.push(' '),
                character => scratch.push(character),
            }
        }
        scratch.extend(attached.map(|(_, character)| character));
        scratch
    }
}
