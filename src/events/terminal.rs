//! A terminal that is being watched. Its recorder wakes us, and its marks reveal every command,
//! however short.

use std::time::{Duration, Instant};

use regex::Regex;

use super::event::{EventRow, Location};
use super::text::TextSearch;
use super::watcher::WatchChange;
use crate::core::{
    CommandSpan, Followed, KILL_NOTE, Pane, Recording, Row, Terminal, abridged_command, pause,
};
use crate::journal::{Event, Kind, Mode};
use crate::model::Result;
use crate::shell::{Dialect, Phase};
use crate::status::agent::Source;
use crate::status::{PaneStatus, SETTLE};
use crate::text::Limits;

/// An echo or a redraw can make a question seem answered, so it must stay gone for this long.
const REDRAW_TIMEOUT: Duration = Duration::from_millis(400);
/// A shell that marks no starts may be about to run what was just typed.
const START_TIMEOUT: Duration = Duration::from_millis(500);

/// An agent that has been silent at its prompt for this long is no longer probed: its next output
/// will wake us.
const AGENT_SILENCE: Duration = Duration::from_secs(5);

/// The least time between two probes of an agent, unless a hook wakes us.
const AGENT_PROBE: Duration = Duration::from_millis(200);

/// During this much silence, time alone can change a status from running to awaiting input.
const QUESTION_WINDOW: Duration = Duration::from_secs(3);

pub struct WatchedTerminal {
    pub pane: Pane,
    pub terminal: Terminal,
    /// As last reported.
    pub row: EventRow,
    /// When to probe again, unless something wakes us first.
    pub due: Option<Instant>,
    location: Location,
    search: Option<TextSearch>,
    /// How much of the index has been read for notes.
    index_len: u64,
    /// The lengths of the log and of the index when the terminal was last seen asking.
    asked_at: (u64, u64),
    /// When its question vanished without an answer.
    question_gone_at: Option<Instant>,
}

impl WatchedTerminal {
    /// If the terminal `is_new`, all of its output is searched. Otherwise only future output is.
    pub fn new(
        terminal: Terminal,
        location: Location,
        pattern: Option<&Regex>,
        is_new: bool,
    ) -> Result<Self> {
        let pane = Pane::connect(terminal.clone())?;
        let recording = pane.require_recording()?;
        let from = if is_new { 0 } else { recording.position() };
        let mut watched = Self {
            search: pattern
                .map(|pattern| TextSearch::new(recording, pattern.clone(), from))
                .transpose()?,
            index_len: recording.index.len,
            asked_at: (recording.position(), recording.index.len),
            pane,
            terminal,
            row: EventRow::default(),
            due: None,
            location,
            question_gone_at: None,
        };
        watched.row = watched.observe_row()?;
        Ok(watched)
    }

    fn observe_row(&mut self) -> Result<EventRow> {
        let observed = self.pane.observe()?;
        let mut row = Row::of(&self.pane, observed)?;
        // `run` holds its lock just before and after its command, which is not worth an event.
        row.lock_holder.take_if(|_| !row.status.is_busy());
        Ok(EventRow::new(row, self.location.clone()))
    }

    /// Whether its shell is still in its start-up files. A shell that was adopted while busy has no
    /// marks either, but it is its pane's first process.
    pub fn is_starting(&self) -> bool {
        let is_unmarked = self.row.mode == Mode::Hooks && self.phase() == Some(Phase::Starting);
        let is_host = |leader| Dialect::of_interactive(&leader).is_none();
        is_unmarked && self.pane.leader().is_some_and(is_host)
    }

    /// Reports a change of status that has left nothing else to observe.
    pub fn step_to(
        &mut self,
        status: PaneStatus,
        command: Option<String>,
        changes: &mut Vec<WatchChange>,
    ) {
        let now = self.row.with_status(status, command);
        self.row.change_to(now, Vec::new(), changes);
    }

    /// Whether its index or its lock may have changed, for when file notifications are unavailable.
    pub fn has_new_files(&self) -> bool {
        let has_grown = |known: &Recording| self.terminal.journal.index().len() != known.index.len;
        self.row.lock_holder.is_some() || self.pane.recording().is_some_and(has_grown)
    }

    /// Whether it has run anything since it was made.
    pub fn has_worked(&self) -> bool {
        let has_command = |recording: &Recording| recording.index.latest.is_some();
        self.pane.is_program() || self.pane.recording().is_some_and(has_command)
    }

    pub fn recent_output(&self, limits: Limits) -> Result<String> {
        Ok(self.pane.require_recording()?.show_recent(limits)?.cut.text)
    }

    /// Adds a change for each state that the terminal has passed through since the last call.
    pub fn update(&mut self, changes: &mut Vec<WatchChange>) -> Result<()> {
        pause(&mut self.pane, Instant::now())?;
        let recording = self.pane.recording_mut();
        let finished = recording.map_or(Ok(Vec::new()), Recording::take_finished)?;
        let mut now = self.observe_row()?;
        for (number, span) in finished.iter().enumerate() {
            let has_next = number + 1 < finished.len() || self.has_command_open(&now);
            self.replay(span, has_next, changes)?;
        }
        let was_asking = self.row.status == PaneStatus::AwaitingInput;
        if was_asking && self.is_redraw(&now)? {
            (now.status, now.prompt) = (self.row.status, self.row.prompt.clone());
        } else {
            self.question_gone_at = None;
            if was_asking && now.status == self.row.status && self.was_answered()? {
                self.step_to(PaneStatus::Running, self.row.current_cmd.clone(), changes);
            }
            let recording = self.pane.require_recording()?;
            self.asked_at = (recording.position(), recording.index.len);
        }
        let mut notes = self.new_notes()?;
        if now.status == PaneStatus::Dead && notes == [KILL_NOTE] {
            // The note that `kill` leaves adds nothing to the `dead` event.
            (self.row.notes, notes) = (now.notes, Vec::new());
        }
        self.row.change_to(now, notes, changes);
        if let Some(search) = &mut self.search {
            let lines =
                search.advance(self.pane.require_recording()?, self.row.status, &finished)?;
            changes
                .extend((!lines.is_empty()).then(|| WatchChange::Printed(self.row.clone(), lines)));
        }
        Ok(())
    }

    fn phase(&self) -> Option<Phase> {
        Some(self.pane.recording()?.progress().phase)
    }

    fn has_command_open(&self, now: &EventRow) -> bool {
        now.status.is_busy() && (now.current_cmd.is_some() || self.phase() == Some(Phase::Command))
    }

    /// Reports the states of a finished command that no probe saw.
    fn replay(
        &mut self,
        span: &CommandSpan,
        has_next: bool,
        changes: &mut Vec<WatchChange>,
    ) -> Result<()> {
        let index = self.terminal.journal.index();
        let command = span.id.map(|id| index.command(id)).transpose()?;
        let start = command.flatten().map(|command| command.start);
        let is_nested = start.as_ref().is_some_and(|start| start.within.is_some());
        if self.row.status == PaneStatus::Idle
            || (is_nested && self.row.status != PaneStatus::Running)
        {
            let text = start.map(|start| abridged_command(start.text));
            self.step_to(PaneStatus::Running, text, changes);
        }
        if has_next && !is_nested {
            self.step_to(PaneStatus::Idle, None, changes);
        }
        Ok(())
    }

    /// Whether a question that has vanished may only be being redrawn. An agent's own report of its
    /// state needs no such delay.
    fn is_redraw(&mut self, now: &EventRow) -> Result<bool> {
        let is_inferred = matches!(now.agent.source, None | Some(Source::Kernel));
        if now.status != PaneStatus::Running || !is_inferred || self.was_answered()? {
            return Ok(false);
        }
        let since = self.question_gone_at.get_or_insert_with(Instant::now);
        Ok(since.elapsed() < REDRAW_TIMEOUT)
    }

    /// Whether anything was sent, or a line has ended, since the terminal was last seen to ask.
    fn was_answered(&self) -> Result<bool> {
        let (position, index_len) = self.asked_at;
        if self.pane.require_recording()?.index.len != index_len {
            let (events, _) = self.terminal.journal.index().since(index_len)?;
            let is_input = |event: &Event| matches!(event.kind, Kind::Sent | Kind::CmdStart);
            if events.iter().any(is_input) {
                return Ok(true);
            }
        }
        let is_drawn = self.pane.is_full_screen() || self.row.agent.name.is_some();
        Ok(!is_drawn && self.pane.require_recording()?.has_new_line(position)?)
    }

    fn new_notes(&mut self) -> Result<Vec<String>> {
        if self.pane.require_recording()?.index.len <= self.index_len {
            return Ok(Vec::new());
        }
        let notes;
        (notes, self.index_len) = self.pane.require_recording()?.notes_since(self.index_len)?;
        Ok(notes)
    }

    /// Asks for wake-ups, and schedules the next probe. A program can start to read without
    /// printing anything, so a busy terminal is probed at least every `slowest`.
    pub fn schedule_probe(&mut self, slowest: Duration, interval: Duration) {
        let (pane, quiet) = (&self.pane, self.pane.quiet());
        let Some(recording) = pane.recording() else {
            return;
        };
        // A working agent's spinner would wake us constantly, and each probe starts a tmux client.
        let is_agent = self.row.agent.name.is_some();
        let is_working_agent = is_agent && self.row.status == PaneStatus::Running;
        if !is_working_agent && (quiet >= SETTLE || (self.search.is_some() && !is_agent)) {
            pane.wake_on_output();
        }
        let shell = recording.progress().shell;
        let is_marked = shell.is_some_and(|shell| shell.marks_starts);
        let is_pending = self.question_gone_at.is_some()
            || self.search.as_ref().is_some_and(|s| s.is_behind(recording));
        let gap = match self.row.status {
            PaneStatus::Dead => None,
            _ if pane.wake_sources().is_empty() => Some(interval),
            PaneStatus::AwaitingInput if is_agent && quiet > AGENT_SILENCE => None,
            _ if is_agent => Some((quiet / 2).clamp(slowest / 16, slowest).max(AGENT_PROBE)),
            _ if quiet < SETTLE => Some(SETTLE - quiet),
            _ if is_pending => Some(SETTLE),
            PaneStatus::Idle => (!is_marked && quiet < START_TIMEOUT).then_some(quiet),
            PaneStatus::Running if quiet < QUESTION_WINDOW => Some((quiet / 4).min(slowest)),
            _ => Some(quiet.min(slowest)),
        };
        self.due = gap.map(|gap| Instant::now() + gap);
    }
}
