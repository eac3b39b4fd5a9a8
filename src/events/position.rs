//! How much of each terminal a reader of events has been told. A cursor stands for these positions.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::core::Terminal;
use crate::journal::{Activity, Extent, IndexTail};
use crate::model::{Result, fingerprint, is_default};
use crate::status::PaneStatus;

/// One is saved for every event, so what is empty is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    /// Which of the terminals that have had the path this is. See [`birth_of`].
    pub birth: u32,
    pub told: Told,
    #[serde(skip_serializing_if = "is_default")]
    pub life: u32,
    /// Where the last record that has been read ends in the index.
    pub index: u64,
    /// That record's time in microseconds, which shows whether it is still the one there.
    pub stamp: i64,
    /// How much of the log of turns has been read.
    #[serde(skip_serializing_if = "is_default")]
    pub turns: u64,
    /// How much of the raw log had been printed, or with a pattern, searched.
    pub output: u64,
    /// The commands whose ends have yet to be told, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub open: Vec<u64>,
    /// The id that the next command has, unless some are missing. 0 if that is not known.
    pub next_id: u64,
    /// `kill` has been called, so its note is on the way.
    #[serde(skip_serializing_if = "is_default")]
    pub is_killed: bool,
}

/// The last that the reader has heard of a terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    /// Nothing, or that it was removed, as happens when its layer stops.
    #[default]
    Absent,
    /// Nothing, because it was not selected. It was there before the reader's first call.
    Unselected,
    Status(PaneStatus, Option<Activity>),
}

/// What tells a terminal from the others that have had its path.
pub fn birth_of(created_at: Timestamp) -> u32 {
    fingerprint(&created_at.as_nanosecond().to_le_bytes()) as u32
}

impl Position {
    /// Before everything that the terminal has done.
    pub fn start_of(terminal: &Terminal) -> Self {
        Self {
            birth: birth_of(terminal.meta.created_at),
            next_id: 1,
            ..Self::default()
        }
    }

    /// After everything that `tail` knows of.
    pub fn end_of(terminal: &Terminal, tail: &IndexTail) -> Result<Self> {
        let journal = &terminal.journal;
        let last = journal.index().event_before(tail.len)?;
        let (index, stamp) = last.map_or((0, 0), |(end, event)| (end, event.ts.as_microsecond()));
        let mut open = Vec::from_iter(tail.pending().map(|command| command.id()));
        open.reverse();
        Ok(Self {
            life: terminal.meta.life,
            index,
            stamp,
            turns: journal.turns_len(),
            output: journal.raw_stat().map_or(0, |(_, len)| len),
            open,
            next_id: tail.next_id(),
            ..Self::start_of(terminal)
        })
    }

    /// Whether a journal that has got this far has anything left to tell.
    pub fn is_behind(&self, extent: Extent) -> bool {
        self.life < extent.life || self.index < extent.news || self.turns < extent.turns
    }

    /// Past the end of a journal that is gone, once a `gap` has said so.
    pub fn after_gap(birth: u32) -> Self {
        Self {
            birth,
            told: Told::Status(PaneStatus::Dead, None),
            life: u32::MAX,
            index: u64::MAX,
            turns: u64::MAX,
            ..Self::default()
        }
    }

    /// Whether the reader takes the terminal to be there.
    pub fn is_announced(&self) -> bool {
        matches!(self.told, Told::Status(..))
    }
}

/// The positions of a reader, or some changes to them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Positions {
    /// By path. In a change, `None` takes a terminal away.
    pub terminals: BTreeMap<String, Option<Position>>,
    /// How much of the log of removals has been read.
    #[serde(skip_serializing_if = "is_default")]
    pub removals: u64,
}

impl Positions {
    pub fn of_one(path: &str, position: Option<Position>) -> Self {
        Self {
            terminals: [(path.into(), position)].into(),
            removals: 0,
        }
    }

    /// The position in this very terminal, and not in another that had its path.
    pub fn get(&self, path: &str, birth: u32) -> Option<&Position> {
        let position = self.terminals.get(path)?.as_ref();
        position.filter(|position| position.birth == birth)
    }

    /// Adds later changes to these changes.
    pub fn extend(&mut self, later: Self) {
        self.terminals.extend(later.terminals);
        self.removals = self.removals.max(later.removals);
    }

    /// Applies changes, and returns those that made a difference.
    pub fn apply(&mut self, mut changes: Self) -> Self {
        changes.terminals.retain(|path, now| {
            let before = match now {
                Some(_) => self.terminals.insert(path.clone(), now.clone()),
                None => self.terminals.remove(path),
            };
            before.flatten() != *now
        });
        match changes.removals > self.removals {
            true => self.removals = changes.removals,
            false => changes.removals = 0,
        }
        changes
    }

    pub fn is_empty(&self) -> bool {
        self.terminals.is_empty() && self.removals == 0
    }
}
