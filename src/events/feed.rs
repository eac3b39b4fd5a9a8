//! From a watcher's changes to the events that the caller asked for.

use std::collections::BTreeMap;
use std::time::Instant;

use rustix::event::PollFd;

use super::event::{EventBody, EventRow, PaneEvent};
use super::trigger::{Trigger, WorkState};
use super::watcher::{WatchChange, WatchSettings, Watcher};
use crate::core::{Cancel, Context, Followed};
use crate::model::Result;
use crate::status::PaneStatus;

/// What the caller wants to hear of.
pub enum Interest {
    /// Every change, or those that end in one of these statuses.
    Changes(Vec<PaneStatus>),
    Matches(Trigger),
}

pub struct Feed {
    pub watcher: Watcher,
    /// Each watched pane's row by its path, as of the last event.
    pub rows: BTreeMap<String, EventRow>,
    interest: Interest,
    began: Instant,
    /// The events that have not been taken yet.
    waiting: Vec<PaneEvent>,
}

impl Feed {
    /// With `assume_busy`, everything that is there at the start counts as having worked.
    pub fn start(
        context: &Context,
        settings: WatchSettings,
        interest: Interest,
        assume_busy: bool,
    ) -> Result<Self> {
        let mut feed = Self {
            watcher: Watcher::start(context, settings)?,
            rows: BTreeMap::new(),
            interest,
            began: Instant::now(),
            waiting: Vec::new(),
        };
        for change in std::mem::take(&mut feed.watcher.changes) {
            if let WatchChange::Added(row, history) = change {
                feed.record(row, history.is_starting, assume_busy);
            }
        }
        feed.queue_matches();
        Ok(feed)
    }

    pub fn snapshot(&self) -> PaneEvent {
        let terminals = self.rows.values().cloned().collect();
        PaneEvent::now(EventBody::Snapshot { terminals })
    }

    /// The events since the last call. [`follow`] on the feed waits for more.
    pub fn take_events(&mut self) -> Vec<PaneEvent> {
        for change in std::mem::take(&mut self.watcher.changes) {
            self.apply(change);
        }
        std::mem::take(&mut self.waiting)
    }

    /// Whether no further event is possible. A plain stream of terminals is never exhausted,
    /// because a dead terminal can still be pruned or replaced.
    pub fn is_exhausted(&self) -> bool {
        let is_final = matches!(self.interest, Interest::Matches(_))
            || self.watcher.settings.selection.needs_tmux();
        self.waiting.is_empty() && is_final && self.watcher.all_ended()
    }

    /// Queues the events that a change brings about.
    fn apply(&mut self, change: WatchChange) {
        let body = match change {
            WatchChange::Added(terminal, history) => {
                self.record(terminal.clone(), history.is_starting, history.has_worked);
                let path = terminal.label().into();
                EventBody::Added { path, terminal }
            }
            WatchChange::Changed(body) => {
                if let Some(row) = body.row() {
                    self.record(row.clone(), false, false);
                }
                body
            }
            WatchChange::Removed(row) => {
                let path = row.label().to_owned();
                self.record(row, false, false);
                EventBody::Removed { path }
            }
            WatchChange::Printed(mut row, lines) => {
                row.lines = lines;
                return self.queue_match(vec![row]);
            }
        };
        self.queue_matches();
        match (&mut self.interest, &body) {
            (Interest::Matches(trigger), EventBody::Removed { path }) => {
                if trigger.forget(path) {
                    self.rows.remove(path);
                }
            }
            (Interest::Matches(_), _) => {}
            (Interest::Changes(wanted), _) => {
                if let EventBody::Removed { path } = &body {
                    self.rows.remove(path);
                }
                if wanted.is_empty() || body.row().is_none_or(|row| wanted.contains(&row.status)) {
                    self.waiting.push(PaneEvent::now(body));
                }
            }
        }
    }

    fn record(&mut self, row: EventRow, is_starting: bool, has_worked: bool) {
        let state = match row.status {
            PaneStatus::Running if is_starting => WorkState::Starting,
            PaneStatus::Running => WorkState::Running,
            PaneStatus::AwaitingInput if row.agent.is_between_turns() => WorkState::BetweenTurns,
            PaneStatus::AwaitingInput => WorkState::Asking,
            PaneStatus::Idle => WorkState::Idle,
            _ => WorkState::Ended,
        };
        if let Interest::Matches(trigger) = &mut self.interest {
            trigger.record(row.label(), state, has_worked);
        }
        self.rows.insert(row.label().into(), row);
    }

    /// Queues an event for the panes for which the condition of `--on` has just become true.
    fn queue_matches(&mut self) {
        if let Interest::Matches(trigger) = &mut self.interest {
            let paths = trigger.take_matches();
            let rows = paths.iter().filter_map(|path| self.rows.get(path));
            self.queue_match(rows.cloned().collect());
        }
    }

    fn queue_match(&mut self, mut matches: Vec<EventRow>) {
        let (Interest::Matches(trigger), false) = (&self.interest, matches.is_empty()) else {
            return;
        };
        for row in matches.iter_mut().filter(|row| row.output.is_none()) {
            row.output = Some(self.watcher.recent_output(row.label()));
        }
        self.waiting.push(PaneEvent::now(EventBody::Matched {
            on: trigger.on,
            matches,
            elapsed_ms: self.began.elapsed().as_millis() as u64,
        }));
    }
}

impl Followed for Feed {
    /// Cancelling only sets `is_interrupted`, because the caller still has a reply to give.
    fn cancel(&self) -> Option<&Cancel> {
        None
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        self.watcher.wake_sources()
    }

    fn next_poll(&self) -> Option<Instant> {
        self.watcher.next_poll()
    }

    fn catch_up(&mut self, woken: &[bool]) -> Result<()> {
        self.watcher.catch_up(woken)
    }
}
