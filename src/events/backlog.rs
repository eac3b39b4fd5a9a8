//! Reading what a terminal's journal has recorded after a position, in the order in which it happened.
//!
//! A watcher and a reader who comes back later both get their commands, notes and turns from here,
//! so they are told the same.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::position::Position;
use crate::core::{CommandEnd, Pane, Recording};
use crate::journal::{Command, Ended, Event, KILL_NOTE, Kind, TurnEnd};
use crate::model::Result;

/// How much of the index, or of the log of turns, is read at a time.
const BATCH: u64 = 256 << 10;
/// A restart that has not brought its new life after this long has failed.
const RESTART_TIMEOUT: Duration = Duration::from_secs(10);

pub enum Fact {
    Started(Event),
    /// A command, by its `cmd_start`, and whether its shell then prompted.
    Ended(Event, CommandEnd, Aftermath),
    /// A command that was typed has ended. Only a watcher learns of that, from the marks.
    Typed,
    Sent(Event),
    Note(String),
    Turn(TurnEnd),
    /// How the life before ended, and its exit code.
    Restarted(Option<Ended>, Option<i32>),
    /// Some records are gone.
    Gap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aftermath {
    Prompt,
    /// It was nested, or the terminal ended with it.
    NoPrompt,
}

pub struct Entry {
    pub fact: Fact,
    pub ts: Timestamp,
    /// The length of the raw log at the time, or 0 if that is not known.
    pub offset: u64,
    /// The position just after it.
    pub position: Position,
}

pub struct Batch {
    pub entries: Vec<Entry>,
    pub end: Position,
    /// It reaches the moment at which the pane was last refreshed.
    pub is_last: bool,
}

/// Keeps the commands that have started, so that their ends need no search of the index.
#[derive(Default)]
pub struct Backlog(BTreeMap<u64, Command>);

struct Reader<'a> {
    pane: &'a Pane,
    recording: &'a Recording,
    commands: &'a mut BTreeMap<u64, Command>,
    position: Position,
    entries: Vec<Entry>,
}

impl Backlog {
    /// The next entries after `from`, with the turns up to `turns_end`.
    pub fn read(&mut self, pane: &Pane, from: &Position, turns_end: u64) -> Result<Batch> {
        let recording = pane.require_recording()?;
        let journal = &recording.terminal.journal;
        let mut reader = Reader {
            pane,
            recording,
            commands: &mut self.0,
            position: from.clone(),
            entries: Vec::new(),
        };
        reader.pass_damage(turns_end)?;
        let from = reader.position.clone();
        let records = journal
            .index()
            .batch(from.index..recording.index.len, BATCH)?;
        let mut is_last = records
            .last()
            .is_none_or(|(end, _)| *end < from.index + BATCH);
        let turns = (from.turns < turns_end).then(|| journal.positioned_turns(from.turns));
        let turns = turns.into_iter().flatten();
        let mut turns = turns.take_while(|(end, _)| *end <= turns_end).peekable();
        let mut records = records.into_iter().peekable();
        loop {
            let next_record = records.peek().map(|(_, record)| record.ts);
            let is_due =
                |(_, turn): &(u64, TurnEnd)| next_record.map_or(is_last, |ts| turn.at <= ts);
            if reader.position.turns >= from.turns + BATCH {
                is_last = false;
                break;
            } else if let Some((end, turn)) = turns.next_if(is_due) {
                reader.position.turns = end;
                reader.push(turn.at, 0, Fact::Turn(turn));
            } else if let Some((end, record)) = records.next_if(|(_, it)| !reader.is_early(it)) {
                reader.take(end, record)?;
            } else {
                is_last |= next_record.is_some();
                break;
            }
        }
        if is_last {
            reader.take_ends_before(u64::MAX)?;
            reader.position.life = reader.position.life.max(recording.terminal.meta.life);
        }
        Ok(Batch {
            entries: reader.entries,
            end: reader.position,
            is_last,
        })
    }
}

impl Reader<'_> {
    fn push(&mut self, ts: Timestamp, offset: u64, fact: Fact) {
        let position = self.position.clone();
        self.entries.push(Entry {
            fact,
            ts,
            offset,
            position,
        });
    }

    /// If a file has been cut short, says so, and goes on with what is newer than the position.
    fn pass_damage(&mut self, turns_end: u64) -> Result<()> {
        let (index, at) = (self.recording.terminal.journal.index(), &mut self.position);
        let len = self.recording.index.len;
        let is_same =
            |(end, event): (u64, Event)| (end, event.ts.as_microsecond()) == (at.index, at.stamp);
        let is_whole = at.index == 0
            || at.index == len
            || (at.index < len && index.event_before(at.index)?.is_some_and(is_same));
        if is_whole && at.turns <= turns_end {
            return Ok(());
        }
        // `prune` deletes the description first, and the removal will say what it took.
        if !self.recording.terminal.is_current() {
            return Err(self.recording.terminal.dead());
        }
        at.turns = at.turns.min(turns_end);
        if !is_whole {
            at.next_id = 0;
            let all = index.batch(0..len, u64::MAX)?.into_iter();
            let mut read = all.map(|(end, event)| (end, event.ts.as_microsecond()));
            (at.index, at.stamp) = read
                .rfind(|(_, stamp)| *stamp <= at.stamp)
                .unwrap_or_default();
        }
        self.push(Timestamp::now(), 0, Fact::Gap);
        Ok(())
    }

    /// Whether the record begins a life that the pane has yet to be opened for.
    fn is_early(&self, record: &Event) -> bool {
        record.life > self.recording.terminal.meta.life && record.age() < RESTART_TIMEOUT
    }

    fn take(&mut self, end: u64, record: Event) -> Result<()> {
        // A command's end reaches the index late if no call is waiting for it.
        if matches!(record.kind, Kind::Note | Kind::Sent) {
            self.take_ends_before(record.offset)?;
        }
        if record.kind == Kind::CmdStart && (1..record.cmd_id).contains(&self.position.next_id) {
            self.position.next_id = 0;
            self.push(record.ts, 0, Fact::Gap);
        }
        let (at, ts, offset, id) = (&mut self.position, record.ts, record.offset, record.cmd_id);
        (at.index, at.stamp) = (end, ts.as_microsecond());
        let lives = at.life + 1..=self.recording.terminal.meta.life;
        match record.kind {
            Kind::CmdStart => {
                at.open.push(id);
                (at.next_id, at.is_killed) = (id + 1, false);
                self.commands.insert(id, Command::started(record.clone()));
                self.push(ts, offset, Fact::Started(record));
            }
            Kind::CmdEnd if at.open.contains(&id) => {
                self.commands
                    .entry(id)
                    .and_modify(|command| command.end = Some(record));
                self.take_end(id, u64::MAX)?;
            }
            Kind::Kill => at.is_killed = true,
            // The note that `kill` leaves adds nothing to the terminal's death.
            Kind::Note if record.text == KILL_NOTE && (at.is_killed || !self.pane.is_alive()) => {}
            Kind::Note => self.push(ts, offset, Fact::Note(record.text)),
            Kind::Sent => self.push(ts, offset, Fact::Sent(record)),
            Kind::Restarted if lives.contains(&record.life) => {
                (at.life, at.is_killed) = (record.life, false);
                self.push(ts, offset, Fact::Restarted(record.ended, record.exit_code));
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds the ends of the open commands that had ended before `offset` was printed.
    fn take_ends_before(&mut self, offset: u64) -> Result<()> {
        let open = self.position.open.clone();
        open.into_iter()
            .rev()
            .try_for_each(|id| self.take_end(id, offset))
    }

    fn take_end(&mut self, id: u64, before: u64) -> Result<()> {
        let tail = &self.recording.index;
        let mut current = tail.latest.iter().chain(&tail.outer);
        let kept = self.commands.get(&id).filter(|kept| kept.end.is_some());
        let command = match kept.or_else(|| current.find(|command| command.id() == id)) {
            Some(command) => Some(command.clone()),
            None => self.recording.terminal.journal.index().command(id)?,
        };
        let Some(command) = command else {
            self.position.open.retain(|open| *open != id);
            return Ok(());
        };
        let Some(end) = self.pane.end_of(&command)?.filter(|end| end.at < before) else {
            self.commands.insert(id, command);
            return Ok(());
        };
        let is_marked = match &command.end {
            Some(record) => !record.keeps_notes,
            None => self.recording.span(&command)?.end.is_some(),
        };
        let aftermath = match is_marked && command.start.within.is_none() {
            true => Aftermath::Prompt,
            false => Aftermath::NoPrompt,
        };
        let ended_at = |ms| command.start.ts.checked_add(Duration::from_millis(ms)).ok();
        let recorded_at = command.end.map_or_else(Timestamp::now, |record| record.ts);
        let ts = end.duration_ms.and_then(ended_at).unwrap_or(recorded_at);
        self.commands.remove(&id);
        self.position.open.retain(|open| *open != id);
        self.push(ts, end.at, Fact::Ended(command.start, end, aftermath));
        Ok(())
    }
}
