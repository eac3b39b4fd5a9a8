//! Reading a journal that has a limit, and whose oldest output may go at any moment.

use std::ops::Range;

use super::{Recording, remember_ended};
use crate::model::Result;
use crate::recorder::Checkpoint;

/// The line that stands for dropped output, where there is no `truncated` to count it.
pub fn dropped_notice(bytes: u64) -> String {
    format!("… {bytes} byte(s) dropped by the journal's limit")
}

impl Recording {
    /// The first offset that the log has at this moment.
    pub fn kept_from(&self) -> u64 {
        match self.terminal.meta.journal_limit {
            limit if limit.is_set() => limit.kept_from(self.raw.len()),
            _ => 0,
        }
    }

    /// What the log still has of `range`. If it has lost the start, that is from a whole line on.
    pub fn kept_part(&self, range: Range<u64>) -> Result<Range<u64>> {
        let kept_from = self.kept_from();
        Ok(match range.start < kept_from {
            true => self.line_start_near(kept_from)?.min(range.end)..range.end,
            false => range,
        })
    }

    /// How many bytes of `range` the log no longer has.
    pub fn dropped_in(&self, range: Range<u64>) -> u64 {
        let start = range.start;
        self.kept_part(range)
            .map_or(0, |kept| kept.start.saturating_sub(start))
    }

    /// If the output at `offset` has been dropped, takes the recorder's word for the marks in it,
    /// and goes on from where the recorder is. Says whether it did.
    pub(super) fn pass_dropped(&mut self, offset: u64) -> bool {
        let kept_from = self.kept_from();
        if offset >= kept_from {
            return false;
        }
        let state = Checkpoint::open(&self.terminal.journal).and_then(|saved| saved.read());
        let Some(state) = state.filter(|_| self.terminal.is_current()) else {
            self.tracker.seek(kept_from.max(self.position()));
            return true;
        };
        let now = state.progress;
        let mut commands =
            Vec::from_iter([now.delivered, now.typed, now.latest].into_iter().flatten());
        commands.sort_by_key(|command| command.output_at);
        for command in commands {
            if command.output_at > offset {
                self.first_started.get_or_insert(command);
            }
            if command.end.is_some_and(|end| end.at >= offset) {
                remember_ended(&mut self.ended, command);
            }
        }
        self.tracker.seek(now.scanned);
        self.tracker.progress = now;
        if self.position() < kept_from {
            self.tracker.seek(kept_from);
        }
        true
    }
}
