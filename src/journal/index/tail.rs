//! What the end of the index says about the present.

use super::Index;
use super::command::{Command, find_start};
use super::lines::Backward;
use crate::journal::{Ended, Event, KILL_NOTE, Kind};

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
    /// The length of the raw log when `kill` was called, unless the terminal has been used since.
    pub killed_at: Option<u64>,
    /// Where the newest event about a command ends.
    pub(super) commands_end: u64,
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

    /// The commands whose results no call has returned, newest first.
    pub fn unreported(&self) -> impl Iterator<Item = &Command> {
        let commands = self.latest.iter().chain(&self.outer);
        commands.filter(|command| command.is_unreported())
    }
}

impl Index {
    pub fn tail(&self) -> anyhow::Result<IndexTail> {
        self.read(|file, len| {
            let mut tail = IndexTail {
                len,
                ..IndexTail::default()
            };
            let (mut lines, mut later, mut notes_seen) = (Backward::new(file, len), vec![], false);
            // How the life that is being read ended, once that is an earlier life.
            let mut earlier_life = None;
            while let Some((end, event)) = lines.next_event()? {
                let is_present = tail.latest.is_none() && earlier_life.is_none();
                match event.kind {
                    Kind::Restarted => earlier_life = Some(event.ended),
                    Kind::Kill if is_present && tail.sent.is_none() => {
                        tail.killed_at = Some(event.offset);
                    }
                    Kind::Note
                        if earlier_life == Some(Some(Ended::Killed)) && event.text == KILL_NOTE => {
                    }
                    Kind::Note if !notes_seen => tail.unseen.push(event.text),
                    Kind::NotesShown => notes_seen = true,
                    Kind::Sent => {
                        notes_seen |= !event.keeps_notes;
                        lines.jump(event.skip_to);
                        if is_present {
                            tail.sent.get_or_insert(event);
                        }
                    }
                    Kind::CmdStart | Kind::CmdEnd | Kind::CmdReported => {
                        tail.commands_end = tail.commands_end.max(end);
                        notes_seen |= event.kind == Kind::CmdEnd && !event.keeps_notes;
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
}
