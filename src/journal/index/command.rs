//! Finding commands in the index.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use super::Index;
use super::lines::{Backward, forward};
use crate::journal::{Event, Kind};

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
    pub fn started(start: Event) -> Self {
        Self::new(start, [])
    }

    pub fn id(&self) -> u64 {
        self.start.cmd_id
    }

    /// Whether `wait --done` has yet to return its result.
    pub fn is_unreported(&self) -> bool {
        !self.reported && self.end.as_ref().is_none_or(|end| end.unreported)
    }

    pub(super) fn new<'a>(start: Event, later: impl IntoIterator<Item = &'a Event>) -> Self {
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

impl Index {
    pub fn command(&self, id: u64) -> anyhow::Result<Option<Command>> {
        self.read(|file, len| {
            let Some((end, start)) = find_start(file, len, id)? else {
                return Ok(None);
            };
            let mut command = Command::started(start);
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

    /// The latest `count` commands, oldest first.
    pub fn latest_commands(&self, count: usize) -> anyhow::Result<Vec<Command>> {
        self.read(|file, len| {
            let (mut lines, mut commands) = (Backward::new(file, len), Vec::new());
            let mut ends = BTreeMap::new();
            while commands.len() < count
                && let Some((_, event)) = lines.next_event()?
            {
                lines.jump(event.skip_to);
                match event.kind {
                    Kind::CmdEnd => drop(ends.insert(event.cmd_id, event)),
                    Kind::CmdStart => {
                        let end = ends.remove(&event.cmd_id);
                        commands.push(Command::new(event, &end));
                    }
                    _ => {}
                }
            }
            commands.reverse();
            Ok(commands)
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
pub(super) fn find_start(file: &File, len: u64, id: u64) -> io::Result<Option<(u64, Event)>> {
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
