//! From a watcher's changes to the events that the caller asked for.

use std::collections::BTreeMap;
use std::time::Instant;

use rustix::event::PollFd;

use super::cursor::Origin;
use super::event::{EventBody, EventRow, PaneEvent};
use super::position::Positions;
use super::trigger::{Trigger, WorkState};
use super::watcher::{Found, WatchChange, WatchSettings, Watcher};
use crate::core::{Cancel, Context, Followed};
use crate::journal::Mode;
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
    /// What the next event will add to the reader's positions.
    advance: Positions,
    /// The changes are from before the call, and come terminal by terminal.
    is_resuming: bool,
}

impl Feed {
    /// With `assume_busy`, everything that is there at the start counts as having worked.
    pub fn start(
        context: &Context,
        settings: WatchSettings,
        origin: Origin,
        interest: Interest,
        assume_busy: bool,
    ) -> Result<Self> {
        let has_expired = matches!(origin, Origin::Expired);
        let watcher = Watcher::start(context, settings, origin)?;
        let mut feed = Self {
            rows: BTreeMap::new(),
            interest,
            began: Instant::now(),
            waiting: Vec::new(),
            advance: Positions::default(),
            is_resuming: !watcher.is_fresh,
            watcher,
        };
        let is_present = |change: &mut WatchChange| matches!(change, WatchChange::Present(..));
        for change in Vec::from_iter(feed.watcher.changes.extract_if(.., is_present)) {
            feed.apply(change);
        }
        if let Interest::Matches(trigger) = &mut feed.interest {
            if feed.is_resuming {
                // What held at the cursor did not come after it.
                trigger.take_matches();
            }
            if assume_busy {
                trigger.assume_busy();
            }
        }
        if has_expired {
            feed.queue(PaneEvent::gap(
                None,
                "the cursor is too old, so events start from now",
            ));
        }
        feed.queue_matches();
        Ok(feed)
    }

    /// Where a reader who starts from now is before any event. Nothing for one who has a cursor.
    pub fn first_positions(&self) -> Positions {
        match self.watcher.is_fresh {
            true => self.watcher.positions.clone(),
            false => Positions::default(),
        }
    }

    /// How far a reader who has had every event has moved on since the last. A condition may rest
    /// on what has passed without a match, so its reader stays, and reads that again.
    pub fn take_silent_advance(&mut self) -> Positions {
        match self.interest {
            Interest::Changes(_) => std::mem::take(&mut self.advance),
            Interest::Matches(_) => Positions::default(),
        }
    }

    /// Whether a pane is at work, for a condition that waits for all to finish.
    pub fn is_busy(&self) -> bool {
        matches!(&self.interest, Interest::Matches(trigger) if trigger.awaits_end() && trigger.is_busy())
    }

    /// The events since the last call. [`follow`] on the feed waits for more.
    pub fn take_events(&mut self) -> Vec<PaneEvent> {
        for change in std::mem::take(&mut self.watcher.changes) {
            self.apply(change);
        }
        if self.is_resuming && !self.watcher.is_resuming() {
            self.is_resuming = false;
            self.queue_matches();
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
        let event = match change {
            WatchChange::Reached(positions) => return self.advance.extend(positions),
            WatchChange::Present(row, found) => return self.record(row, found),
            WatchChange::Added(terminal, found) => {
                self.record(terminal.clone(), found);
                let path = terminal.label().into();
                PaneEvent::now(EventBody::Added { path, terminal })
            }
            WatchChange::Changed(event) => {
                if let EventBody::Changed { terminal, from, .. } = &event.body {
                    let is_new_shell =
                        *from == Some(PaneStatus::Dead) && terminal.mode == Mode::Hooks;
                    let found = if is_new_shell {
                        Found::Starting
                    } else {
                        Found::Started
                    };
                    self.record(terminal.clone(), found);
                }
                *event
            }
            WatchChange::Removed(row) => {
                let path = row.label().to_owned();
                self.record(row, Found::Started);
                PaneEvent::now(EventBody::Removed { path })
            }
            WatchChange::Printed(mut row, lines) => {
                row.lines = lines;
                return self.queue_match(vec![row]);
            }
        };
        self.queue_matches();
        match (&mut self.interest, &event.body) {
            (Interest::Matches(trigger), EventBody::Removed { path }) => {
                if trigger.forget(path) {
                    self.rows.remove(path);
                }
            }
            (Interest::Matches(_), EventBody::Gap { .. }) if !self.watcher.is_fresh => {
                self.queue(event)
            }
            (Interest::Matches(_), _) => {}
            (Interest::Changes(wanted), body) => {
                if let EventBody::Removed { path } = body {
                    self.rows.remove(path);
                }
                if wanted.is_empty() || body.row().is_none_or(|row| wanted.contains(&row.status)) {
                    self.queue(event);
                }
            }
        }
    }

    fn queue(&mut self, mut event: PaneEvent) {
        event.advance = std::mem::take(&mut self.advance);
        self.waiting.push(event);
    }

    fn record(&mut self, row: EventRow, found: Found) {
        let state = match row.status {
            PaneStatus::Running if found == Found::Starting => WorkState::Starting,
            PaneStatus::Running => WorkState::Running,
            PaneStatus::AwaitingInput if row.agent.is_between_turns() => WorkState::BetweenTurns,
            PaneStatus::AwaitingInput => WorkState::Asking,
            PaneStatus::Idle => WorkState::Idle,
            _ => WorkState::Ended,
        };
        if let Interest::Matches(trigger) = &mut self.interest {
            trigger.record(row.label(), state);
        }
        self.rows.insert(row.label().into(), row);
    }

    /// Queues an event for the panes for which the condition of `--on` has just become true.
    fn queue_matches(&mut self) {
        // Whether all have finished cannot be told from one terminal's past.
        if let Interest::Matches(trigger) = &mut self.interest
            && !(self.is_resuming && trigger.awaits_end())
        {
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
        self.queue(PaneEvent::now(EventBody::Matched {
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
