//! Turning a terminal's [backlog](super::backlog) into the states that it passed through.
//!
//! The last entry is told together with the present state, so that a watcher gets one event for a
//! command's end: the change to `idle`, with the result.

use std::time::Duration;

use jiff::Timestamp;

use super::backlog::{Aftermath, Batch, Entry, Fact};
use super::event::{CommandResult, EventRow, News, PaneEvent, TurnResult};
use super::position::Position;
use super::terminal::WatchedTerminal;
use super::watcher::WatchChange;
use crate::core::{CommandSpan, abridged_command};
use crate::journal::Activity;
use crate::shell::Phase;
use crate::status::PaneStatus::{AwaitingInput, Dead, Idle, Running};

/// How long a command's result waits for the prompt after it, so that both are one event.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a turn waits for its hook to write the report that goes with it.
const REPORT_TIMEOUT: Duration = Duration::from_secs(1);

impl WatchedTerminal {
    /// How much of the log of turns an observation that is made next will be up to date with.
    pub(super) fn reported_turns(&self) -> u64 {
        let (journal, told) = (self.pane.report_journal(), self.position.turns);
        let len = journal.turns_len();
        let report = (len > told).then(|| journal.agent_report()).flatten();
        let is_early = |at: Timestamp| {
            report.as_ref().is_none_or(|report| report.at < at)
                && Timestamp::now().duration_since(at).unsigned_abs() < REPORT_TIMEOUT
        };
        let next = (len > told)
            .then(|| journal.turns_since(told).next())
            .flatten();
        next.filter(|turn| is_early(turn.at)).map_or(len, |_| told)
    }

    /// Reports all but what belongs with `now`. Returns that, and the position to report it at,
    /// unless more is to be read first.
    pub(super) fn replay(
        &mut self,
        mut batch: Batch,
        finished: &[CommandSpan],
        now: &EventRow,
        changes: &mut Vec<WatchChange>,
    ) -> Option<(News, Position)> {
        if !self.is_resuming {
            batch
                .entries
                .retain(|entry| !matches!(entry.fact, Fact::Sent(_)));
        }
        for typed in finished.iter().filter(|span| span.id.is_none()) {
            self.insert_typed(&mut batch, typed);
        }
        let (mut last, count) = (None, batch.entries.len());
        for (number, entry) in batch.entries.into_iter().enumerate() {
            if batch.is_last && number + 1 == count && self.belongs_with(&entry, now) {
                last = Some(entry);
                break;
            }
            self.lead_up_to(&entry, changes);
            let (row, news) = self.outcome(&entry);
            self.position = entry.position;
            self.report(row, news, changes);
            if matches!(entry.fact, Fact::Gap) {
                let gap = PaneEvent::gap(Some(self.row.label()), "its journal was cut short");
                changes.push(WatchChange::Changed(gap.into()));
            }
        }
        let news = match last {
            Some(last) if self.awaits_prompt(&last, now) => {
                return Some((News::default(), self.position.clone()));
            }
            Some(last) => {
                self.lead_up_to(&last, changes);
                self.outcome(&last).1
            }
            None => News::default(),
        };
        if batch.is_last {
            return Some((news, batch.end));
        }
        self.position = Position {
            told: self.position.told,
            ..batch.end
        };
        None
    }

    fn insert_typed(&self, batch: &mut Batch, typed: &CommandSpan) {
        let end = typed.end.map_or(typed.output_at, |end| end.at);
        let later = batch.entries.iter().position(|entry| entry.offset > end);
        let place = later.unwrap_or(batch.entries.len());
        let before = batch.entries[..place].last();
        let entry = Entry {
            fact: Fact::Typed,
            ts: Timestamp::now(),
            offset: end,
            position: before
                .map_or(&self.position, |entry| &entry.position)
                .clone(),
        };
        batch.entries.insert(place, entry);
    }

    /// Whether the present state is the one that the entry led to.
    fn belongs_with(&self, entry: &Entry, now: &EventRow) -> bool {
        let has_next_command = now.status.is_busy()
            && (now.current_cmd.is_some() || self.phase() == Some(Phase::Command));
        match entry.fact {
            Fact::Ended(_, _, Aftermath::NoPrompt) => true,
            _ if now.status == Dead && self.row.status != Dead => false,
            Fact::Ended(..) | Fact::Typed => !has_next_command,
            Fact::Restarted(..) => now.status != Dead,
            Fact::Sent(_) | Fact::Gap => false,
            _ => true,
        }
    }

    fn awaits_prompt(&self, entry: &Entry, now: &EventRow) -> bool {
        matches!(entry.fact, Fact::Ended(..))
            && (self.row.status, now.status) == (Running, Running)
            && self.phase() == Some(Phase::Finished)
            && self.pane.quiet() < PROMPT_TIMEOUT
    }

    /// Reports the state that must have come before the entry, unless it has been seen.
    fn lead_up_to(&mut self, entry: &Entry, changes: &mut Vec<WatchChange>) {
        let status = self.row.status;
        let mut row = self.row.with_status(Running, self.row.current_cmd.clone());
        let is_missed = match &entry.fact {
            Fact::Ended(start, ..) => {
                row.current_cmd = Some(abridged_command(start.text.clone()));
                let was_seen = self.seen_running == Some(start.cmd_id);
                !was_seen && (status == Idle || (start.within.is_some() && status == AwaitingInput))
            }
            Fact::Typed => status == Idle,
            Fact::Turn(_) => {
                row.agent.state = Some(Activity::Working);
                self.is_resuming && status == AwaitingInput
            }
            Fact::Restarted(ended, exit_code) => {
                row = self.row.with_status(Dead, None);
                (row.ended, row.exit_code) = (*ended, *exit_code);
                status != Dead
            }
            _ => false,
        };
        if is_missed {
            self.report(row, News::at(entry.ts), changes);
        }
    }

    /// The state that the entry leads to, and what it has to tell.
    fn outcome(&mut self, entry: &Entry) -> (EventRow, News) {
        let (mut row, mut news) = (self.row.clone(), News::at(entry.ts));
        match &entry.fact {
            Fact::Started(start) => {
                row = row.with_status(Running, Some(abridged_command(start.text.clone())));
                (row.last_cmd, row.last_exit) = (row.current_cmd.clone(), None);
            }
            Fact::Ended(start, end, aftermath) => {
                if *aftermath == Aftermath::Prompt {
                    row = row.with_status(Idle, None);
                }
                row.last_cmd = Some(abridged_command(start.text.clone()));
                row.last_exit = Some(end.code);
                news.command = Some(CommandResult {
                    cmd_id: start.cmd_id,
                    exit_code: end.code,
                    duration_ms: end.duration_ms,
                });
            }
            Fact::Typed => row = row.with_status(Idle, None),
            Fact::Sent(sent)
                if row.status == AwaitingInput
                    || (row.status == Idle && sent.text.contains("enter")) =>
            {
                row = row.with_status(Running, row.current_cmd.clone());
                row.agent.state = row.agent.state.map(|_| Activity::Working);
            }
            Fact::Sent(_) | Fact::Gap => {}
            Fact::Note(text) => news.notes.push(text.clone()),
            Fact::Turn(turn) => {
                if self.is_resuming && !turn.background && row.status == Running {
                    row = row.with_status(AwaitingInput, row.current_cmd.clone());
                    row.agent.state = Some(Activity::Idle);
                }
                news.turn = Some(TurnResult::of(turn));
            }
            Fact::Restarted(..) => row = self.first_state(&row),
        }
        if self.is_resuming {
            self.forget_input();
        }
        (row, news)
    }
}
