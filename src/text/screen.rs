//! The terminal emulator: what each character, control and escape sequence does. Where terminals
//! differ, this follows tmux. Colours, character sets and whatever else changes no text are
//! ignored.

use unicode_width::UnicodeWidthChar;

use super::Sink;
use super::grid::{Grid, History};
use crate::model::Size;

const TAB_STOP: usize = 8;

/// What the last byte did to the escape sequence that it is part of.
#[derive(Default)]
pub enum SequenceState {
    #[default]
    Unfinished,
    Finished,
    /// It began a window title (`ESC k`), which screen and tmux support.
    Title,
}

pub struct Emulator<S> {
    size: Size,
    pub(super) grid: Grid,
    /// The primary screen, while a full-screen program has the alternate one.
    primary: Option<Grid>,
    pub(super) history: History<S>,
    autowrap: bool,
    inserting: bool,
    /// The last thing that happened was text, or a change of its colour.
    after_text: bool,
    last: char,
    pub progress: SequenceState,
}

impl<S: Sink> Emulator<S> {
    pub fn new(size: Size, sink: S) -> Self {
        Self {
            size,
            grid: Grid::new(size),
            primary: None,
            history: History::new(sink),
            autowrap: true,
            inserting: false,
            after_text: false,
            last: ' ',
            progress: SequenceState::Unfinished,
        }
    }

    pub fn put_ascii(&mut self, mut text: &str) {
        self.last = text.chars().next_back().unwrap_or(self.last);
        while !text.is_empty() {
            self.make_room(1);
            let (column, room) = (self.grid.column, self.grid.width - self.grid.column);
            let (now, later) = text.split_at(room.min(text.len()));
            self.shift_if_inserting(now.len());
            self.grid.current().put_ascii(column, now);
            self.grid.column += now.len();
            text = later;
        }
    }

    pub fn put(&mut self, character: char) {
        match character.width() {
            None => {}
            Some(0) => {
                let column = self.grid.column;
                self.grid.current().attach(column, character);
            }
            Some(width) => {
                let width = width.min(2);
                self.make_room(width);
                self.shift_if_inserting(width);
                let column = self.grid.column;
                self.grid.current().put(column, character, width);
                self.grid.column += width;
                self.last = character;
            }
        }
    }

    fn make_room(&mut self, width: usize) {
        self.after_text = true;
        if self.grid.column + width <= self.grid.width {
            return;
        }
        if self.autowrap {
            self.grid.current().wrapped = true;
            self.line_feed();
            self.grid.column = 0;
        } else {
            self.grid.column = self.grid.width - width;
        }
    }

    fn shift_if_inserting(&mut self, count: usize) {
        if self.inserting {
            let (column, width) = (self.grid.column, self.grid.width);
            self.grid.current().insert(column, count, width);
        }
    }

    fn line_feed(&mut self) {
        let history = self.primary.is_none().then_some(&mut self.history);
        self.grid.line_feed(history);
    }

    pub fn control(&mut self, byte: u8) {
        match byte {
            b'\r' => self.grid.column = 0,
            b'\n' | 0x0b | 0x0c => {
                if self.after_text && self.primary.is_none() {
                    self.grid.column = 0;
                }
                self.line_feed();
            }
            0x08 => self.grid.backspace(),
            b'\t' => {
                let from = self.grid.column;
                let stop = (from / TAB_STOP + 1) * TAB_STOP;
                let to = stop.min(self.grid.width - 1).max(from);
                self.grid.current().tab(from..to);
                self.grid.column = to;
                return;
            }
            _ => return,
        }
        self.after_text = false;
    }

    pub fn enter_alternate(&mut self) {
        if self.primary.is_none() {
            self.primary = Some(std::mem::replace(&mut self.grid, Grid::new(self.size)));
            self.grid.anchored = true;
        }
    }

    /// Goes back to the primary screen, and returns the alternate one if it was showing.
    fn leave_alternate(&mut self) -> Option<Grid> {
        let primary = self.primary.take()?;
        Some(std::mem::replace(&mut self.grid, primary))
    }

    /// Moves both screens into history and undoes every mode.
    pub fn flush(&mut self) {
        let alternate = self.leave_alternate();
        self.grid.retire(&mut self.history);
        if let Some(mut alternate) = alternate {
            // Full-screen programs paint their background with spaces.
            alternate.rows.iter_mut().for_each(|row| row.trim_end());
            alternate.retire(&mut self.history);
        }
        self.grid.move_to(0, 0);
        self.grid.anchored = false;
        self.reset_modes();
    }

    pub fn release(&mut self) {
        if self.primary.is_none() && self.grid.region == (0..self.grid.height()) {
            for _ in 0..self.grid.line_around(self.grid.row).start {
                self.grid.scroll_up(0, Some(&mut self.history));
                self.grid.row -= 1;
            }
            self.grid.anchored = false;
        }
    }

    fn reset_modes(&mut self) {
        (self.autowrap, self.inserting) = (true, false);
        self.grid.region = 0..self.grid.height();
    }

    fn clear_screen(&mut self) {
        match self.primary {
            None => self.grid.retire(&mut self.history),
            Some(_) => self.grid.clear_rows(0..self.grid.height()),
        }
        self.grid.anchored = true;
    }

    fn move_absolutely(&mut self, row: usize, column: usize) {
        self.grid.move_to(row, column);
        // Unless the grid is anchored, this may not be the row that the program meant.
        let target = self.grid.current();
        let is_taken = !target.is_empty() && !target.addressed;
        if !self.grid.anchored && (self.grid.row == 0 || is_taken) {
            self.clear_screen();
        }
        self.grid.current().addressed = true;
    }

    fn erase_in_row(&mut self, how: usize) {
        let (row, column) = (self.grid.row, self.grid.column);
        match (how, column) {
            (0, 0) | (2, _) => {
                self.grid.clear_rows(row..row + 1);
                if row == 0 && self.primary.is_none() {
                    self.history.close();
                }
            }
            (0, _) if column < self.grid.width => {
                self.grid.current().erase(column..usize::MAX);
                self.grid.current().wrapped = false;
            }
            (1, _) => self.grid.current().erase(0..column + 1),
            _ => {}
        }
    }

    fn erase_in_screen(&mut self, how: usize) {
        let row = self.grid.row;
        let at_home = self.grid.anchored && (row, self.grid.column) == (0, 0);
        match how {
            0 if !at_home => {
                self.erase_in_row(0);
                self.grid.clear_rows(row + 1..self.grid.height());
            }
            0 | 2 => self.clear_screen(),
            1 => {
                self.grid.clear_rows(0..row);
                self.erase_in_row(1);
            }
            _ => {}
        }
    }

    fn set_private_mode(&mut self, mode: u16, on: bool) {
        match mode {
            7 => self.autowrap = on,
            47 | 1047 | 1049 if on => self.enter_alternate(),
            47 | 1047 | 1049 => drop(self.leave_alternate()),
            _ => {}
        }
    }

    fn edit(&mut self, action: char, first: usize, second: usize) {
        let grid = &mut self.grid;
        let (row, column, width) = (grid.row, grid.column, grid.width);
        let count = first.max(1);
        let (cells, rows) = (count.min(width - column), count.min(grid.height()));
        let in_region = grid.region.contains(&row);
        match action {
            'A' => grid.move_up(count),
            'B' | 'e' => grid.move_down(count),
            'C' | 'a' => grid.move_to(row, column + count),
            'D' => grid.move_to(row, column.saturating_sub(count)),
            'E' | 'F' => {
                grid.column = 0;
                self.edit(if action == 'E' { 'B' } else { 'A' }, first, second);
            }
            'G' | '`' => grid.move_to(row, count - 1),
            'H' | 'f' => self.move_absolutely(count - 1, second.max(1) - 1),
            'd' => self.move_absolutely(count - 1, column),
            'J' => self.erase_in_screen(first),
            'K' => self.erase_in_row(first),
            'X' => grid.current().erase(column..column + cells),
            '@' => grid.current().insert(column, cells, width),
            'P' => grid.current().delete(column, cells),
            'L' if in_region => (0..rows).for_each(|_| grid.scroll_down(row)),
            'M' if in_region => {
                (0..rows).for_each(|_| grid.scroll_up(row, None::<&mut History<S>>))
            }
            'T' => (0..rows).for_each(|_| grid.scroll_down(grid.region.start)),
            'S' => (0..rows).for_each(|_| {
                let history = self.primary.is_none().then_some(&mut self.history);
                grid.scroll_up(grid.region.start, history);
            }),
            'b' => (0..cells).for_each(|_| self.put(self.last)),
            'r' => {
                let end = match second {
                    0 => grid.height(),
                    end => end.min(grid.height()),
                };
                if count < end {
                    grid.region = count - 1..end;
                    grid.move_to(0, 0);
                }
            }
            's' => grid.save_cursor(),
            'u' => grid.restore_cursor(),
            'h' | 'l' if first == 4 => self.inserting = action == 'h',
            _ => {}
        }
    }
}

impl<S: Sink> vte::Perform for Emulator<S> {
    fn print(&mut self, character: char) {
        self.progress = SequenceState::Finished;
        self.put(character);
    }

    fn execute(&mut self, byte: u8) {
        self.control(byte);
    }

    fn csi_dispatch(
        &mut self,
        parameters: &vte::Params,
        prefix: &[u8],
        broken: bool,
        action: char,
    ) {
        self.progress = SequenceState::Finished;
        let mut numbers = parameters.iter().filter_map(|p| p.first().copied());
        match (prefix, action) {
            _ if broken || action == 'm' => {}
            (b"?", 'h' | 'l') => numbers.for_each(|n| self.set_private_mode(n, action == 'h')),
            (b"", _) => {
                let mut next = || numbers.next().map_or(0, usize::from);
                self.after_text &= action == 'K';
                self.edit(action, next(), next());
            }
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, action: u8) {
        self.progress = SequenceState::Finished;
        match (intermediates, action) {
            (b"", b'k') => self.progress = SequenceState::Title,
            (b"", b'7') => {
                self.grid.save_cursor();
                self.after_text = false;
            }
            (b"", b'8') => self.grid.restore_cursor(),
            (b"", b'D') => self.line_feed(),
            (b"", b'E') => b"\r\n".iter().for_each(|byte| self.control(*byte)),
            (b"", b'M') => self.grid.reverse_line_feed(),
            (b"", b'c') => {
                self.flush();
                self.grid.anchored = true;
            }
            _ => {}
        }
    }

    /// pairmux's marks reset the screen around each command, so that it renders the same whatever
    /// state the previous command left behind.
    fn osc_dispatch(&mut self, fields: &[&[u8]], _: bool) {
        self.progress = SequenceState::Finished;
        match fields {
            _ if !fields.iter().any(|field| field.starts_with(b"pm=")) => {}
            [b"133", b"C", ..] | [b"7779", b"begin", ..] => self.flush(),
            [b"133", b"D", ..] if self.primary.is_some() => self.flush(),
            [b"133", b"D", ..] => self.reset_modes(),
            _ => {}
        }
    }
}
