//! A foreign pane that is being watched. It has no recorder to wake us, so it is polled.

use regex::Regex;

use super::event::{EventRow, Location, News};
use super::text::MAX_LINES;
use super::watcher::WatchChange;
use crate::core::{Pane, Row, ScreenDiff};
use crate::model::Result;
use crate::status::PaneStatus;
use crate::tmux::{PaneInfo, ServerSnapshot};

pub struct WatchedPane {
    pane: Pane,
    /// As last reported.
    pub row: EventRow,
    pub diff: ScreenDiff,
}

impl WatchedPane {
    pub fn new(pane: Pane) -> Self {
        Self {
            pane,
            row: EventRow::default(),
            diff: ScreenDiff::default(),
        }
    }

    /// Whether it has a shell that has yet to prompt.
    pub fn is_starting(&self) -> Result<bool> {
        Ok(self.row.status == PaneStatus::Running && self.pane.shell_process().is_some())
    }

    /// Returns the changes that `snapshot` shows. It includes `rows` rows of the pane's scrollback.
    pub fn update(
        &mut self,
        snapshot: &ServerSnapshot,
        info: &PaneInfo,
        rows: usize,
        pattern: Option<&Regex>,
    ) -> Result<Vec<WatchChange>> {
        let lines = self.pane.update(snapshot, rows);
        let observed = self.pane.observe()?;
        let is_idle = observed.status == PaneStatus::Idle;
        let new = self.diff.advance(lines, info.mid_line, is_idle);
        // A command can come and go between two polls, but it leaves its line behind.
        let was_missed = match (self.row.status, observed.status) {
            (PaneStatus::Idle, PaneStatus::Idle) => new.has_command,
            (PaneStatus::AwaitingInput, PaneStatus::AwaitingInput) => {
                observed.agent.is_none() && !info.full_screen && new.has_line
            }
            _ => false,
        };
        let now = EventRow::new(Row::of(&self.pane, observed)?, Location::of(info));
        let missed =
            was_missed.then(|| now.with_status(PaneStatus::Running, now.current_cmd.clone()));
        let mut changes = Vec::new();
        for now in missed.into_iter().chain([now]) {
            self.row.change_to(now, News::default(), &mut changes);
        }
        let is_match = |line: &String| pattern.is_some_and(|pattern| pattern.is_match(line));
        let matched = Vec::from_iter(new.output.into_iter().filter(is_match).take(MAX_LINES));
        changes
            .extend((!matched.is_empty()).then(|| WatchChange::Printed(self.row.clone(), matched)));
        Ok(changes)
    }
}
