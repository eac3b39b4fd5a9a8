//! Printing a terminal's output as it arrives, for `log --follow` and `run --stream`.

use std::io;
use std::time::{Duration, Instant};

use crate::core::{Pane, dropped_notice, never};
use crate::model::Result;
use crate::text::{Grep, Renderer, Sink};

/// A line is held back for this long, since until then a progress display may redraw it.
const HOLD: Duration = Duration::from_millis(100);
/// The most bytes of the log that go into one batch.
const BATCH: u64 = 1 << 20;

/// Takes one batch of whole lines. It fails once nobody reads them any more.
pub type PrintBatch = Box<dyn FnMut(&str) -> io::Result<()>>;

/// A sink whose text so far can be taken out of it.
pub trait Batches: Sink {
    fn take_batch(&mut self) -> String;
}

impl Batches for String {
    fn take_batch(&mut self) -> String {
        std::mem::take(self)
    }
}

impl Batches for Grep<String> {
    fn take_batch(&mut self) -> String {
        self.out.take_batch()
    }
}

pub struct Stream<S> {
    renderer: Renderer<S>,
    /// The offset in the log up to which the renderer has been fed.
    position: u64,
    held_since: Option<Instant>,
    /// `None` once the reader has gone.
    print: Option<PrintBatch>,
}

impl<S: Batches> Stream<S> {
    /// `renderer` is for the log from the offset `from` on.
    pub fn new(renderer: Renderer<S>, from: u64, print: PrintBatch) -> Self {
        Self {
            renderer,
            position: from,
            held_since: None,
            print: Some(print),
        }
    }

    pub fn has_reader(&self) -> bool {
        self.print.is_some()
    }

    /// Prints the log up to `end`, less the lines that are held back. Returns when those are due.
    pub fn advance(&mut self, pane: &Pane, end: u64) -> Result<Instant> {
        self.feed(pane, end)?;
        let due = self.held_since.take_if(|since| since.elapsed() >= HOLD);
        if due.is_some() {
            self.renderer.release();
            self.print_batch();
        }
        pane.wake_on_output();
        Ok(self.held_since.map_or_else(never, |since| since + HOLD))
    }

    /// Prints all that is left of the log up to `end`.
    pub fn finish(&mut self, pane: &Pane, end: u64) -> Result<()> {
        self.feed(pane, end)?;
        // An end that was not marked is found only once the prompt after it has been fed.
        match self.position > end {
            true => self.renderer.release(),
            false => self.renderer.flush(),
        }
        self.print_batch();
        Ok(())
    }

    fn feed(&mut self, pane: &Pane, end: u64) -> Result<()> {
        while self.position < end && self.has_reader() {
            let recording = pane.require_recording()?;
            let next = end.min(self.position.max(recording.kept_from()) + BATCH);
            if let dropped @ 1.. = recording.dropped_in(self.position..next) {
                self.renderer.flush();
                self.print_batch();
                self.print(&(dropped_notice(dropped) + "\n"));
            }
            recording.feed(&mut self.renderer, self.position..next)?;
            self.position = next;
            self.held_since.get_or_insert_with(Instant::now);
            self.print_batch();
        }
        Ok(())
    }

    fn print_batch(&mut self) {
        let batch = self.renderer.sink().take_batch();
        self.print(&batch);
    }

    fn print(&mut self, batch: &str) {
        self.print
            .take_if(|print| !batch.is_empty() && print(batch).is_err());
    }
}
