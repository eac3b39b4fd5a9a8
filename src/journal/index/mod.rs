//! `index.jsonl`: the events of a terminal, oldest first.
//!
//! Questions about the present are answered from the end of the file, and a command is found by
//! bisection, so that none costs more as history grows.

mod command;
mod lines;
mod tail;

pub use command::Command;
pub use tail::IndexTail;

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use anyhow::Context;
use rustix::fs::OFlags;

use self::lines::{Backward, forward};
use super::{Event, Journal, KILL_NOTE, Kind};
use crate::sys::Lock;

const FILE: &str = "index.jsonl";
/// A writer holds the lock for microseconds.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// The index of one terminal. A missing file reads as empty.
#[derive(Clone, Debug)]
pub struct Index {
    journal: Journal,
}

impl Index {
    pub(super) fn of(journal: Journal) -> Self {
        Self { journal }
    }

    pub fn path(&self) -> std::path::PathBuf {
        self.journal.file(FILE)
    }

    pub fn len(&self) -> u64 {
        self.journal.stat(FILE).map_or(0, |(_, len)| len)
    }

    pub fn append(&self, event: &Event) -> anyhow::Result<()> {
        self.append_with(|_| Ok(Some(event.clone())))
    }

    /// Appends a `sent` that lets readers jump over the run of sends that it ends.
    pub fn append_sent(&self, sent: Event, seen: &IndexTail) -> anyhow::Result<()> {
        let event = |len| {
            // `tell` and `answer` clear notes only by showing them.
            let keeps_notes = sent.checked && (len != seen.len || !seen.unseen.is_empty());
            Event {
                keeps_notes,
                skip_to: (len == seen.len && !keeps_notes).then_some(seen.commands_end),
                ..sent
            }
        };
        self.append_with(|len| Ok(Some(event(len))))
    }

    /// Returns the unseen notes, and records that they have been shown.
    pub fn take_unseen(&self) -> anyhow::Result<Vec<String>> {
        let mut notes = Vec::new();
        self.append_with(|_| {
            notes = self.tail()?.unseen;
            Ok((!notes.is_empty()).then(|| Event::now(Kind::NotesShown)))
        })?;
        Ok(notes)
    }

    /// Records that a pending command's result was handed over, unless that is on record.
    pub fn append_reported(&self, id: u64) -> anyhow::Result<()> {
        self.append_with(|_| {
            let tail = self.tail()?;
            let unclaimed = tail.unreported().any(|command| command.id() == id);
            Ok(unclaimed.then(|| Event {
                cmd_id: id,
                ..Event::now(Kind::CmdReported)
            }))
        })
    }

    /// Records that the terminal is being killed, with this much printed, unless that is on record.
    pub fn append_kill(&self, offset: u64) -> anyhow::Result<()> {
        self.append_with(|_| {
            let is_new = self.tail()?.killed_at.is_none();
            Ok(is_new.then(|| Event {
                offset,
                ..Event::now(Kind::Kill)
            }))
        })
    }

    /// Appends the event that `decide` makes of the file's size, with no other append between.
    fn append_with(
        &self,
        decide: impl FnOnce(u64) -> anyhow::Result<Option<Event>>,
    ) -> anyhow::Result<()> {
        let append = || -> anyhow::Result<()> {
            let mut file = self
                .journal
                .open(FILE, OFlags::RDWR | OFlags::APPEND | OFlags::CREATE)?;
            anyhow::ensure!(
                Lock::acquire(&file, LOCK_TIMEOUT, None)?,
                "another process keeps it locked, and may be stopped"
            );
            let len = file.metadata()?.len();
            let Some(event) = decide(len)? else {
                return Ok(());
            };
            let mut last = [b'\n'];
            file.read_at(&mut last, len.saturating_sub(1))?;
            // A writer that crashed or met a full disk may have left half a line.
            let mut line = if last == [b'\n'] { vec![] } else { vec![b'\n'] };
            serde_json::to_writer(&mut line, &event)?;
            line.push(b'\n');
            Ok(file.write_all(&line)?)
        };
        append().with_context(|| format!("cannot write {}", self.path().display()))
    }

    fn read<T: Default>(
        &self,
        query: impl FnOnce(&File, u64) -> io::Result<T>,
    ) -> anyhow::Result<T> {
        let Some(file) = self.journal.open_if_present(FILE)? else {
            return Ok(T::default());
        };
        let answer = file.metadata().and_then(|found| query(&file, found.len()));
        answer.with_context(|| format!("cannot read {}", self.path().display()))
    }

    /// The events in `range`, each with the position after it, until they fill `bytes`.
    pub fn batch(&self, range: Range<u64>, bytes: u64) -> anyhow::Result<Vec<(u64, Event)>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        self.read(|file, _| {
            let (mut lines, mut batch) = (forward(file, range.clone()), Vec::<(u64, Event)>::new());
            while batch
                .last()
                .is_none_or(|(end, _)| end - range.start < bytes)
                && let Some(line) = lines.next()
            {
                batch.push(line?);
            }
            Ok(batch)
        })
    }

    /// The last event before `position`, and the position after it.
    pub fn event_before(&self, position: u64) -> anyhow::Result<Option<(u64, Event)>> {
        self.read(|file, len| Backward::new(file, position.min(len)).next_event())
    }

    /// Where the last command's start or person's note ends.
    pub(super) fn end_of_news(&self) -> anyhow::Result<u64> {
        self.read(|file, len| {
            let mut lines = Backward::new(file, len);
            while let Some((end, event)) = lines.next_event()? {
                if event.kind == Kind::CmdStart
                    || (event.kind == Kind::Note && event.text != KILL_NOTE)
                {
                    return Ok(end);
                }
            }
            Ok(0)
        })
    }

    /// The events from `position` on, and the position after the last of them.
    pub fn since(&self, position: u64) -> anyhow::Result<(Vec<Event>, u64)> {
        self.read(|file, len| {
            let lines: Vec<_> = forward(file, position..len).collect::<io::Result<_>>()?;
            let end = lines.last().map_or(position, |(end, _)| *end);
            Ok((lines.into_iter().map(|(_, event)| event).collect(), end))
        })
    }
}

#[cfg(test)]
mod tests;
