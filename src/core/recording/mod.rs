//! Reading a terminal's journal: its marks, its commands, and its output.

mod cursor;
mod kept;
mod output;
mod search;
mod span;

pub use kept::dropped_notice;
pub use output::Output;
pub use search::{Found, Search};
pub use span::{CommandEnd, CommandSpan, NO_CODE, Subject};

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use crate::core::Terminal;
use crate::journal::{IndexTail, Kind, Raw};
use crate::model::Result;
use crate::shell::{Execution, Notice, Progress, Receipt, Tracker};
use crate::sys::Process;

/// How far back the marks of a terminal without a recorder are looked for, with no command pending.
const UNRECORDED_WINDOW: u64 = 64 << 10;
/// Only the next few commands to end can be asked about, however long a wait lasts.
const MAX_ENDED: usize = 64;
/// A command that has not started this long after its `run` was killed never will.
pub(super) const ABANDONED_AFTER: Duration = Duration::from_millis(300);
/// Input that has had no effect yet may take this long to arrive. Until then, the question that it
/// answers is not a new question.
pub(super) const INPUT_IN_FLIGHT: Duration = Duration::from_millis(400);

/// A terminal's journal, as of the last [`Recording::refresh`].
pub struct Recording {
    pub terminal: Terminal,
    pub index: IndexTail,
    raw: Raw,
    tracker: Tracker,
    printed_at: SystemTime,
    /// The first command to start since [`Recording::forget_earlier_commands`].
    first_started: Option<Execution>,
    /// The commands that have ended since then, oldest first.
    ended: Vec<Execution>,
    /// The span of a command that pairmux 0.5.2 typed, and the `phase_at` at which it was found.
    located: Cell<Option<(u64, CommandSpan)>>,
}

impl Recording {
    /// `known` is the recorder's checkpoint, which saves scanning the log from its start.
    pub(super) fn open(terminal: Terminal, known: Option<Progress>) -> Result<Self> {
        let journal = &terminal.journal;
        let (raw, index) = (journal.raw()?, journal.index().tail()?);
        let tracker = match terminal.meta.token.clone() {
            Some(token) => Tracker::new(Some(token), known.unwrap_or_default()),
            None => Tracker::trusting_all_marks(match index.pending().next() {
                Some(command) => command.start.offset,
                None => raw.len().saturating_sub(UNRECORDED_WINDOW),
            }),
        };
        let mut recording = Self {
            terminal,
            index,
            raw,
            tracker,
            printed_at: SystemTime::UNIX_EPOCH,
            first_started: None,
            ended: Vec::new(),
            located: Cell::new(None),
        };
        recording.scan()?;
        recording.forget_earlier_commands();
        Ok(recording)
    }

    /// Takes in whatever has been added to the files.
    pub(super) fn refresh(&mut self) -> Result<()> {
        self.scan()?;
        // After the log, so that a mark is never seen without the event of its command.
        let index = self.terminal.journal.index();
        if index.len() != self.index.len {
            self.index = index.tail()?;
        }
        Ok(())
    }

    fn scan(&mut self) -> Result<()> {
        let mut len;
        (len, self.printed_at) = self.raw.extent();
        if len <= self.position() && self.raw.follow_replacement()? {
            (len, self.printed_at) = self.raw.extent();
        }
        // Nothing after the exit matters. A log that was cut short goes on at the same offset if
        // it has a recorder, and otherwise at its new end.
        let has_exited = self.tracker.progress.exit.is_some();
        if (len > self.position() && has_exited)
            || (len < self.position() && self.terminal.meta.token.is_none())
        {
            self.tracker.seek(len);
        }
        self.pass_dropped(self.position());
        let from = self.position();
        let time = jiff::Timestamp::try_from(self.printed_at)
            .unwrap_or_default()
            .as_millisecond();
        let (first_started, ended) = (&mut self.first_started, &mut self.ended);
        self.raw.read_all(from..len, |bytes| {
            self.tracker.feed(bytes, time, |notice| match notice {
                Notice::Started(started) => drop(first_started.get_or_insert(started)),
                Notice::Ended(execution) => remember_ended(ended, execution),
                _ => {}
            });
        })?;
        // The recorder may have dropped those bytes while they were being read.
        match self.pass_dropped(from) {
            true => self.scan(),
            false => Ok(()),
        }
    }

    /// Keeps the image of the marked shell, which only the recorder knows if its mark is new.
    pub(super) fn note_shell(&mut self, shell: &Process) {
        self.tracker
            .progress
            .shell
            .iter_mut()
            .for_each(|marked| marked.image = shell.image);
    }

    /// From here on, "the next command" means one that ends after this moment.
    pub fn forget_earlier_commands(&mut self) {
        self.first_started = None;
        self.ended.clear();
    }

    /// Where the output starts of the first command to begin since then.
    pub fn first_output(&self) -> Option<u64> {
        self.first_started.map(|execution| execution.output_at)
    }

    pub fn progress(&self) -> &Progress {
        &self.tracker.progress
    }

    /// The length of the raw log.
    pub fn position(&self) -> u64 {
        self.tracker.position()
    }

    /// Whether the log has grown since the last refresh.
    pub(super) fn is_behind(&self) -> bool {
        self.raw.len() > self.position()
    }

    /// Whether nothing but marks has been recorded since the last gap.
    pub(super) fn ends_in_gap(&self) -> Result<bool> {
        let since = self
            .progress()
            .gap
            .filter(|gap| self.position().saturating_sub(*gap) < 256);
        let text = |gap| {
            self.render(gap..self.position(), String::new())
                .map(|text| text.finish())
        };
        Ok(since
            .map(text)
            .transpose()?
            .is_some_and(|text| text.trim().is_empty()))
    }

    /// An id that no command has had, even if the index has lost its last lines.
    pub(super) fn next_id(&self) -> u64 {
        let unrecorded = self
            .progress()
            .gap
            .map(|_| Receipt::read(&self.terminal.journal).id);
        self.index
            .next_id()
            .max(self.progress().highest_id().max(unrecorded.unwrap_or(0)) + 1)
    }

    /// Whether a line has ended since `offset`.
    pub fn has_new_line(&self, offset: u64) -> Result<bool> {
        Ok(self.raw.find(b'\n', offset..self.position())?.is_some())
    }

    /// The time since the terminal last printed anything or was given anything.
    pub(super) fn quiet(&self) -> Duration {
        // A moment in the future means that the clock was set back.
        let printed = self
            .printed_at
            .elapsed()
            .unwrap_or_else(|ahead| ahead.duration());
        let given = self
            .index
            .latest
            .as_ref()
            .map(|command| command.start.age());
        let sent = self
            .index
            .sent
            .as_ref()
            .map(|sent| match self.position() == sent.offset {
                true => sent.age().saturating_sub(INPUT_IN_FLIGHT),
                false => sent.age(),
            });
        given.into_iter().chain(sent).fold(printed, Duration::min)
    }

    /// The notes that were left after the index had `from` bytes, and where to go on from.
    pub fn notes_since(&self, from: u64) -> Result<(Vec<String>, u64)> {
        let (events, end) = self.terminal.journal.index().since(from)?;
        let notes = events.into_iter().filter(|event| event.kind == Kind::Note);
        Ok((notes.map(|note| note.text).collect(), end))
    }
}

fn remember_ended(ended: &mut Vec<Execution>, execution: Execution) {
    if ended.len() < MAX_ENDED
        && ended
            .iter()
            .all(|known| known.output_at != execution.output_at)
    {
        ended.push(execution);
    }
}
