//! One of our terminals under watch. Its recorder wakes us, and its marks tell of every command,
//! however short.

use std::time::{Duration, Instant};

use regex::Regex;

use super::event::{EventRow, Location, differences};
use super::text::TextSearch;
use super::watcher::{Transition, WatchChange};
use crate::core::Followed;
use crate::core::{
    CommandSpan, KILL_NOTE, Pane, Recording, Row, Terminal, abridged_command, pause,
};
use crate::journal::{Kind, Mode};
use crate::model::Result;
use crate::shell::{Dialect, Phase};
use crate::status::agent::Source;
use crate::status::{PaneStatus, SETTLE};
use crate::text::Limits;

/// A keystroke's echo or a redraw makes a question look answered. It is believed after this long.
const REDRAW_TIMEOUT: Duration = Duration::from_millis(400);
/// A shell that marks no starts may be about to run what was just typed.
const START_TIMEOUT: Duration = Duration::from_millis(500);

/// An agent that has waited in silence for this long will print something before it does more.
const AGENT_AT_REST: Duration = Duration::from_secs(5);

/// The least time between two looks at an agent that no hook has asked for.
const AGENT_LOOK: Duration = Duration::from_millis(200);

/// Within this much silence, time alone can turn what was seen into a question.
const VERDICTS_RIPEN: Duration = Duration::from_secs(3);

pub struct WatchedTerminal {
    pub pane: Pane,
    pub terminal: Terminal,
    /// As last reported.
    pub row: EventRow,
    /// When to look again, if nothing wakes us before.
    pub due: Option<Instant>,
    /// What its rows carry besides.
    location: Location,
    search: Option<TextSearch>,
    /// How much of the index has been read for notes.
    index_len: u64,
    /// The length of the log and of the index when it was last seen to ask.
    asked_at: (u64, u64),
    doubted_since: Option<Instant>,
}

impl WatchedTerminal {
    /// All the output of a terminal that `is_new` is searched, and of another only what is to come.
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
            search: pattern.map(|pattern| TextSearch::new(recording, pattern.clone(), from)),
            index_len: recording.index.len,
            asked_at: (recording.position(), recording.index.len),
            pane,
            terminal,
            row: EventRow::default(),
            due: None,
            location,
            doubted_since: None,
        };
        watched.row = watched.present_row()?;
        Ok(watched)
    }

    fn present_row(&mut self) -> Result<EventRow> {
        let observed = self.pane.observe()?;
        let mut row = Row::of(&self.pane, observed)?;
        // A `run` holds its lock for a moment on either side of its command, which is no news.
        row.lock_holder.take_if(|_| !row.status.is_busy());
        Ok(EventRow::new(row, self.location.clone()))
    }

    /// Whether its shell is still in its start-up files. A shell that was adopted at work has no
    /// marks either, but it is its pane's first process.
    pub fn is_starting(&self) -> bool {
        let is_unmarked = self.row.mode == Mode::Hooks && self.phase() == Some(Phase::Starting);
        is_unmarked
            && self
                .pane
                .leader()
                .is_some_and(|leader| Dialect::of_interactive(&leader).is_none())
    }

    /// For one whose journal has been deleted or replaced: only a dead terminal is pruned or succeeded.
    pub fn report_removed(&mut self, changes: &mut Vec<WatchChange>) {
        self.step(
            self.row.with_status(PaneStatus::Dead, None),
            Vec::new(),
            changes,
        );
    }

    /// Whether its index or its lock has changed, for a watcher whom files cannot wake.
    pub fn has_new_files(&self) -> bool {
        self.row.lock_holder.is_some()
            || self
                .pane
                .recording()
                .is_some_and(|recording| self.terminal.journal.index().len() != recording.index.len)
    }

    /// Whether it has run anything since it was made.
    pub fn has_worked(&self) -> bool {
        self.pane.is_program()
            || self
                .pane
                .recording()
                .is_some_and(|recording| recording.index.latest.is_some())
    }

    pub fn recent_output(&self, limits: Limits) -> Result<String> {
        Ok(self.pane.require_recording()?.show_recent(limits)?.cut.text)
    }

    /// Takes in what has happened, as the rows that the terminal has gone through.
    pub fn update(&mut self, changes: &mut Vec<WatchChange>) -> Result<()> {
        pause(&mut self.pane, Instant::now())?;
        let finished = self
            .pane
            .recording_mut()
            .map_or(Ok(Vec::new()), Recording::take_finished)?;
        let mut now = self.present_row()?;
        for (number, span) in finished.iter().enumerate() {
            let has_next = number + 1 < finished.len() || self.has_command_open(&now);
            self.replay(span, has_next, changes)?;
        }
        if self.row.status == PaneStatus::AwaitingInput && self.is_redraw(&now)? {
            (now.status, now.prompt) = (self.row.status, self.row.prompt.clone());
        } else {
            self.doubted_since = None;
            if self.row.status == PaneStatus::AwaitingInput
                && now.status == self.row.status
                && self.was_answered()?
            {
                self.step(
                    self.row
                        .with_status(PaneStatus::Running, self.row.current_cmd.clone()),
                    Vec::new(),
                    changes,
                );
            }
            self.asked_at = (
                self.pane.require_recording()?.position(),
                self.pane.require_recording()?.index.len,
            );
        }
        let mut notes = self.new_notes()?;
        if now.status == PaneStatus::Dead && notes == [KILL_NOTE] {
            // The death is the news.
            (self.row.notes, notes) = (now.notes, Vec::new());
        }
        self.step(now, notes, changes);
        if let Some(search) = &mut self.search {
            let lines =
                search.advance(self.pane.require_recording()?, self.row.status, &finished)?;
            changes
                .extend((!lines.is_empty()).then(|| WatchChange::Printed(self.row.clone(), lines)));
        }
        Ok(())
    }

    fn phase(&self) -> Option<Phase> {
        self.pane
            .recording()
            .map(|recording| recording.progress().phase)
    }

    fn has_command_open(&self, now: &EventRow) -> bool {
        now.status.is_busy() && (now.current_cmd.is_some() || self.phase() == Some(Phase::Command))
    }

    /// Reports what was not seen of a command that has ended.
    fn replay(
        &mut self,
        span: &CommandSpan,
        has_next: bool,
        changes: &mut Vec<WatchChange>,
    ) -> Result<()> {
        let index = self.terminal.journal.index();
        let start = span
            .id
            .map(|id| index.command(id))
            .transpose()?
            .flatten()
            .map(|command| command.start);
        let is_nested = start.as_ref().is_some_and(|start| start.within.is_some());
        if self.row.status == PaneStatus::Idle
            || (is_nested && self.row.status != PaneStatus::Running)
        {
            let text = start.map(|start| abridged_command(start.text));
            self.step(
                self.row.with_status(PaneStatus::Running, text),
                Vec::new(),
                changes,
            );
        }
        if has_next && !is_nested {
            self.step(
                self.row.with_status(PaneStatus::Idle, None),
                Vec::new(),
                changes,
            );
        }
        Ok(())
    }

    /// Whether a question that has vanished may be back in a moment. An agent says so itself.
    fn is_redraw(&mut self, now: &EventRow) -> Result<bool> {
        let is_inferred = now
            .agent
            .source
            .is_none_or(|source| source == Source::Kernel);
        if now.status != PaneStatus::Running || !is_inferred || self.was_answered()? {
            return Ok(false);
        }
        Ok(self
            .doubted_since
            .get_or_insert_with(Instant::now)
            .elapsed()
            < REDRAW_TIMEOUT)
    }

    /// Whether anything was sent, or a line has ended, since the terminal was last seen to ask.
    fn was_answered(&self) -> Result<bool> {
        let (position, index_len) = self.asked_at;
        if self.pane.require_recording()?.index.len != index_len {
            let (events, _) = self.terminal.journal.index().since(index_len)?;
            if events
                .iter()
                .any(|event| matches!(event.kind, Kind::Sent | Kind::CmdStart))
            {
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

    fn step(&mut self, now: EventRow, notes: Vec<String>, changes: &mut Vec<WatchChange>) {
        let before = std::mem::replace(&mut self.row, now);
        if !notes.is_empty() || !differences(&before, &self.row).is_empty() {
            changes.push(WatchChange::Stepped(Box::new(Transition {
                before,
                now: self.row.clone(),
                notes,
            })));
        }
    }

    /// Asks for wake-ups, and sets the time of the next look. A program can start to read without
    /// printing anything, so one that is at work is looked at now and then, `slowest` at the least.
    pub fn plan(&mut self, slowest: Duration, interval: Duration) {
        let (pane, quiet) = (&self.pane, self.pane.quiet());
        let Some(recording) = pane.recording() else {
            return;
        };
        // Each look at an agent reads its screen through tmux, and its spinner never rests.
        let is_agent = self.row.agent.name.is_some();
        let is_restless = is_agent && self.row.status == PaneStatus::Running;
        if !is_restless && (quiet >= SETTLE || (self.search.is_some() && !is_agent)) {
            pane.wake_on_output();
        }
        let is_marked = recording
            .progress()
            .shell
            .is_some_and(|shell| shell.marks_starts);
        let is_pending = self.doubted_since.is_some()
            || self.search.as_ref().is_some_and(|s| s.is_behind(recording));
        let gap = match self.row.status {
            PaneStatus::Dead => None,
            _ if pane.wake_sources().is_empty() => Some(interval),
            PaneStatus::AwaitingInput if is_agent && quiet > AGENT_AT_REST => None,
            _ if is_agent => Some((quiet / 2).clamp(slowest / 16, slowest).max(AGENT_LOOK)),
            _ if quiet < SETTLE => Some(SETTLE - quiet),
            _ if is_pending => Some(SETTLE),
            PaneStatus::Idle => (!is_marked && quiet < START_TIMEOUT).then_some(quiet),
            PaneStatus::Running if quiet < VERDICTS_RIPEN => Some((quiet / 4).min(slowest)),
            _ => Some(quiet.min(slowest)),
        };
        self.due = gap.map(|gap| Instant::now() + gap);
    }
}
