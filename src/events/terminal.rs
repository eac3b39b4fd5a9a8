//! A terminal that is being watched. Its recorder wakes us, and its marks reveal every command,
//! however short.

use std::time::{Duration, Instant};

use regex::Regex;

use super::backlog::Backlog;
use super::event::{EventRow, Location, News};
use super::position::{Position, Positions, Told};
use super::text::TextSearch;
use super::watcher::WatchChange;
use crate::core::{Followed, KILL_NOTE, Pane, Recording, Row, Terminal, abridged_command, pause};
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
    /// How much of it has been reported.
    pub position: Position,
    /// When to probe again, unless something wakes us first.
    pub due: Option<Instant>,
    /// Its backlog is too long to have been read in one go.
    pub is_behind: bool,
    /// What it is reporting happened while nobody watched.
    pub is_resuming: bool,
    /// The latest command that has been reported as running.
    pub(super) seen_running: Option<u64>,
    backlog: Backlog,
    location: Location,
    search: Option<TextSearch>,
    /// The lengths of the log and of the index when the terminal was last seen asking.
    asked_at: (u64, u64),
    /// When its question vanished without an answer.
    question_gone_at: Option<Instant>,
}

impl WatchedTerminal {
    /// Watches from `position`, or else from now. `row` is then the terminal as it was there.
    pub fn new(
        terminal: Terminal,
        location: Location,
        pattern: Option<&Regex>,
        position: Option<Position>,
    ) -> Result<Self> {
        let mut watched = Self {
            pane: Pane::connect(terminal.clone())?,
            terminal,
            row: EventRow::default(),
            position: Position::default(),
            due: None,
            is_behind: position.is_some(),
            is_resuming: position.is_some(),
            seen_running: None,
            backlog: Backlog::default(),
            location,
            search: None,
            asked_at: (0, 0),
            question_gone_at: None,
        };
        let now = watched.observe_row()?;
        let (row, position) = match position {
            Some(position) => (watched.row_at(&position, now)?, position),
            None => (now, watched.present_position()?),
        };
        let recording = watched.pane.require_recording()?;
        let from = position.output.min(recording.position());
        let search = pattern.map(|pattern| TextSearch::new(recording, pattern.clone(), from));
        (watched.search, watched.asked_at) = (search.transpose()?, (from, position.index));
        (watched.row, watched.position) = (row.clone(), position);
        watched.report(row, News::default(), &mut Vec::new());
        Ok(watched)
    }

    fn present_position(&self) -> Result<Position> {
        let recording = self.pane.require_recording()?;
        let mut position = Position::end_of(&recording.terminal, &recording.index)?;
        for command in recording.index.pending() {
            let has_ended = self.pane.end_of(command)?.is_some();
            position.open.retain(|id| *id != command.id() || !has_ended);
        }
        position.output = recording.position();
        Ok(position)
    }

    /// The row at an earlier position. Only its status, its command and its agent's state are of then.
    fn row_at(&self, position: &Position, now: EventRow) -> Result<EventRow> {
        let Terminal { journal, meta, .. } = &self.terminal;
        let is_new = position.index == 0;
        let (status, agent_state) = match position.told {
            Told::Status(status, agent_state) => (status, agent_state),
            Told::Absent if !is_new && position.life < meta.life => (PaneStatus::Dead, None),
            _ if position.is_behind(journal.extent(meta.life)) => return Ok(self.first_state(&now)),
            _ if is_new && now.status == PaneStatus::Dead => return Ok(self.first_state(&now)),
            _ => return Ok(now),
        };
        let open = position.open.last().filter(|_| status.is_busy());
        let open = open
            .map(|id| journal.index().command(*id))
            .transpose()?
            .flatten();
        let mut row = match status {
            _ if status == now.status => now,
            PaneStatus::Dead => now.with_status(status, None),
            _ => self.first_state(&now).with_status(status, None),
        };
        row.current_cmd = open.map(|command| abridged_command(command.start.text));
        (row.last_cmd, row.last_exit) = (row.current_cmd.clone(), None);
        row.agent.state = agent_state;
        Ok(row)
    }

    /// `row` as it was at the start of a life.
    pub(super) fn first_state(&self, row: &EventRow) -> EventRow {
        let mut first = match self.pane.is_program() {
            true => row.with_status(PaneStatus::Running, None),
            false => row.with_status(PaneStatus::Idle, None),
        };
        (first.ended, first.exit_code, first.agent.state) = (None, None, None);
        (first.last_cmd, first.last_exit) = (None, None);
        first
    }

    /// Moves on to the same journal under another description: with a new life or a new name.
    pub fn reconnect(&mut self, terminal: Terminal) -> Result<()> {
        self.pane = Pane::connect(terminal.clone())?;
        self.terminal = terminal;
        Ok(())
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

    /// Moves on to `row` at the current position, and adds that change if there is anything to tell.
    pub fn report(&mut self, row: EventRow, news: News, changes: &mut Vec<WatchChange>) {
        self.position.told = Told::Status(row.status, row.agent.state);
        if row.current_cmd.is_some() {
            self.seen_running = self.position.open.last().copied();
        }
        let reached = Positions::of_one(row.label(), Some(self.position.clone()));
        changes.push(WatchChange::Reached(reached));
        self.row.change_to(row, news, changes);
    }

    /// Whether its index or its lock may have changed, for when file notifications are unavailable.
    pub fn has_new_files(&self) -> bool {
        let has_grown = |known: &Recording| self.terminal.journal.index().len() != known.index.len;
        self.row.lock_holder.is_some() || self.pane.recording().is_some_and(has_grown)
    }

    pub fn recent_output(&self, limits: Limits) -> Result<String> {
        Ok(self.pane.require_recording()?.show_recent(limits)?.cut.text)
    }

    /// Adds a change for each state that the terminal has passed through since the last call.
    pub fn update(&mut self, changes: &mut Vec<WatchChange>) -> Result<()> {
        pause(&mut self.pane, Instant::now())?;
        let turns_end = self.reported_turns();
        let mut now = self.observe_row()?;
        let batch = self.backlog.read(&self.pane, &self.position, turns_end)?;
        let recording = self.pane.recording_mut().filter(|_| batch.is_last);
        let finished = recording.map_or(Ok(Vec::new()), Recording::take_finished)?;
        let last = self.replay(batch, &finished, &now, changes);
        self.is_behind = last.is_none();
        let Some((news, position)) = last else {
            return Ok(());
        };
        self.is_resuming = false;
        let was_asking = self.row.status == PaneStatus::AwaitingInput;
        if was_asking && self.is_redraw(&now)? {
            (now.status, now.prompt) = (self.row.status, self.row.prompt.clone());
        } else {
            self.question_gone_at = None;
            if was_asking && now.status == self.row.status && self.was_answered()? {
                let running = self
                    .row
                    .with_status(PaneStatus::Running, self.row.current_cmd.clone());
                self.report(running, News::default(), changes);
            }
            self.forget_input();
        }
        let recording = self.pane.require_recording()?;
        let has_kill_note = recording
            .index
            .unseen
            .last()
            .is_some_and(|note| note == KILL_NOTE);
        if now.status == PaneStatus::Dead && has_kill_note {
            self.row.notes = now.notes;
        }
        self.position = position;
        if self.search.is_none() {
            self.position.output = recording.position();
        }
        self.report(now, news, changes);
        if let Some(search) = &mut self.search {
            let lines =
                search.advance(self.pane.require_recording()?, self.row.status, &finished)?;
            self.position.output = search.position();
            self.report(self.row.clone(), News::default(), changes);
            changes
                .extend((!lines.is_empty()).then(|| WatchChange::Printed(self.row.clone(), lines)));
        }
        Ok(())
    }

    pub(super) fn phase(&self) -> Option<Phase> {
        Some(self.pane.recording()?.progress().phase)
    }

    /// From here on, only new input counts as an answer.
    pub(super) fn forget_input(&mut self) {
        if let Some(recording) = self.pane.recording() {
            self.asked_at = (recording.position(), recording.index.len);
        }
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
            _ if self.is_behind => Some(Duration::ZERO),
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
