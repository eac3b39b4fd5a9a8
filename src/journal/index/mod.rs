//! `index.jsonl`: the events of a terminal, oldest first.
//!
//! Questions about the present are answered from the end of the file, and a command is found by
//! bisection, so that none costs more as history grows.

mod lines;

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use anyhow::Context;
use rustix::fs::OFlags;

use self::lines::{Backward, forward};
use super::{Event, Journal, Kind};
use crate::sys::Lock;

const FILE: &str = "index.jsonl";
/// A writer holds the lock for microseconds.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// Below this many bytes, reading on is quicker than bisecting further.
const BISECTION_FLOOR: u64 = 4096;

/// A command, as far as the index knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub start: Event,
    pub end: Option<Event>,
    pub reported: bool,
}

impl Command {
    pub fn id(&self) -> u64 {
        self.start.cmd_id
    }

    fn new<'a>(start: Event, later: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut command = Self {
            start,
            end: None,
            reported: false,
        };
        later.into_iter().for_each(|event| command.absorb(event));
        command
    }

    fn absorb(&mut self, event: &Event) {
        match event.kind {
            Kind::CmdEnd if event.cmd_id == self.id() => self.end = Some(event.clone()),
            Kind::CmdReported if event.cmd_id == self.id() => self.reported = true,
            _ => {}
        }
    }
}

/// What the end of the index says about the present.
#[derive(Clone, Debug, Default)]
pub struct IndexTail {
    /// The size of the index when it was read.
    pub len: u64,
    /// The newest command.
    pub latest: Option<Command>,
    /// The command that provides the shell in which `latest` ran.
    pub outer: Option<Command>,
    /// The notes since a command ended, `send` typed, or `tell` or `answer` showed them, oldest first.
    pub unseen: Vec<String>,
    /// The newest `sent`, unless a command has started since.
    pub sent: Option<Event>,
    /// Where the newest event about a command ends.
    commands_end: u64,
}

impl IndexTail {
    pub fn next_id(&self) -> u64 {
        self.latest
            .as_ref()
            .map_or(0, Command::id)
            .saturating_add(1)
    }

    /// The commands that have no end on record, newest first.
    pub fn pending(&self) -> impl Iterator<Item = &Command> {
        let commands = self.latest.iter().chain(&self.outer);
        commands.filter(|command| command.end.is_none())
    }
}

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
            let unclaimed = tail.pending().any(|c| c.id() == id && !c.reported);
            Ok(unclaimed.then(|| Event {
                cmd_id: id,
                ..Event::now(Kind::CmdReported)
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

    pub fn tail(&self) -> anyhow::Result<IndexTail> {
        self.read(|file, len| {
            let mut tail = IndexTail {
                len,
                ..IndexTail::default()
            };
            let (mut lines, mut later, mut notes_seen) = (Backward::new(file, len), vec![], false);
            while let Some((end, event)) = lines.next_event()? {
                match event.kind {
                    Kind::Note if !notes_seen => tail.unseen.push(event.text),
                    Kind::NotesShown => notes_seen = true,
                    Kind::Sent => {
                        notes_seen |= !event.keeps_notes;
                        lines.jump(event.skip_to);
                        if tail.latest.is_none() {
                            tail.sent.get_or_insert(event);
                        }
                    }
                    Kind::CmdStart | Kind::CmdEnd | Kind::CmdReported => {
                        tail.commands_end = tail.commands_end.max(end);
                        notes_seen |= event.kind == Kind::CmdEnd;
                        if event.kind == Kind::CmdStart && tail.latest.is_none() {
                            tail.latest = Some(Command::new(event, &later));
                        } else if tail.latest.is_none() {
                            later.push(event);
                        }
                    }
                    _ => {}
                }
                if notes_seen && tail.latest.is_some() {
                    break;
                }
            }
            tail.unseen.reverse();
            // The outer command can only have ended after the last one that ran inside it began.
            if let Some(id @ 1..) = tail.latest.as_ref().and_then(|c| c.start.within) {
                let start = find_start(file, len, id)?;
                tail.outer = start.map(|(_, start)| Command::new(start, &later));
            }
            Ok(tail)
        })
    }

    pub fn command(&self, id: u64) -> anyhow::Result<Option<Command>> {
        self.read(|file, len| {
            let Some((end, start)) = find_start(file, len, id)? else {
                return Ok(None);
            };
            let mut command = Command::new(start, []);
            for line in forward(file, end..len) {
                let (_, event) = line?;
                command.absorb(&event);
                let unrelated = event.kind == Kind::CmdStart && event.within != Some(id);
                if command.end.is_some() || unrelated {
                    break;
                }
            }
            Ok(Some(command))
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

    /// Each `cmd_start` at or after `offset` in the raw log, and the one before, oldest first.
    pub fn starts_around(&self, offset: u64) -> anyhow::Result<Vec<Event>> {
        self.read(|file, len| {
            let (mut lines, mut starts) = (Backward::new(file, len), Vec::new());
            while let Some((_, event)) = lines.next_event()? {
                lines.jump(event.skip_to);
                if event.kind == Kind::CmdStart {
                    let earlier = event.offset < offset;
                    starts.push(event.with_text(""));
                    if earlier {
                        break;
                    }
                }
            }
            starts.reverse();
            Ok(starts)
        })
    }
}

/// The `cmd_start` of `id` and the position after it. Ids only ever go up.
fn find_start(file: &File, len: u64, id: u64) -> io::Result<Option<(u64, Event)>> {
    let first_start = |range, least: u64| {
        let wanted = |event: &Event| event.kind == Kind::CmdStart && event.cmd_id >= least;
        let mut lines = forward(file, range);
        let found = lines.find(|line| line.as_ref().map_or(true, |(_, event)| wanted(event)));
        found.transpose()
    };
    let (mut low, mut high) = (0, len);
    while high.saturating_sub(low) > BISECTION_FLOOR {
        let middle = low + (high - low) / 2;
        match first_start(middle..high, 0)? {
            Some((end, start)) if start.cmd_id < id => low = end,
            _ => high = middle,
        }
    }
    Ok(first_start(low..len, id)?.filter(|(_, start)| start.cmd_id == id))
}

#[cfg(test)]
mod tests;
