//! From a watcher's changes to the events that the caller asked for.

use std::collections::BTreeMap;
use std::time::Instant;

use rustix::event::PollFd;

use super::event::{EventBody, EventRow, PaneEvent, differences};
use super::judge::{Finish, Judge, On, WorkState};
use super::watcher::{Transition, WatchChange, WatchSettings, Watcher};
use crate::core::{Cancel, Context, Followed};
use crate::model::Result;
use crate::status::PaneStatus;

/// What the caller wants to hear of.
pub enum Interest {
    /// Every change, or those that end in one of these statuses.
    Changes(Vec<PaneStatus>),
    Matches {
        on: On,
        finish: Finish,
        assume_busy: bool,
    },
}

pub struct Feed {
    pub watcher: Watcher,
    /// As of the last event.
    pub rows: BTreeMap<String, EventRow>,
    interest: Interest,
    judge: Option<Judge>,
    began: Instant,
    /// What matched from the start.
    waiting: Vec<PaneEvent>,
}

impl Feed {
    pub fn start(context: &Context, settings: WatchSettings, interest: Interest) -> Result<Self> {
        let (watcher, present) = Watcher::start(context, settings)?;
        let (judge, assume_busy) = match interest {
            Interest::Matches {
                on,
                finish,
                assume_busy,
            } => (Some(Judge::new(on, finish)), assume_busy),
            Interest::Changes(_) => (None, false),
        };
        let mut feed = Self {
            watcher,
            rows: BTreeMap::new(),
            interest,
            judge,
            began: Instant::now(),
            waiting: Vec::new(),
        };
        for change in present {
            if let WatchChange::Added {
                row, is_starting, ..
            } = change
            {
                feed.see(row, is_starting, assume_busy);
            }
        }
        feed.waiting = Vec::from_iter(feed.verdict());
        Ok(feed)
    }

    pub fn snapshot(&self) -> PaneEvent {
        PaneEvent::now(EventBody::Snapshot {
            terminals: self.rows.values().cloned().collect(),
        })
    }

    /// The events since the last call. [`follow`] on the feed waits for more.
    pub fn take_events(&mut self) -> Vec<PaneEvent> {
        let mut events = std::mem::take(&mut self.waiting);
        for change in std::mem::take(&mut self.watcher.changes) {
            let plain = self.take(change, &mut events);
            let is_wanted = |body: &EventBody| match (&self.interest, body) {
                (Interest::Matches { .. }, _) => false,
                (
                    Interest::Changes(wanted),
                    EventBody::Added { terminal, .. } | EventBody::Changed { terminal, .. },
                ) => wanted.is_empty() || wanted.contains(&terminal.status),
                _ => true,
            };
            events.extend(plain.filter(is_wanted).map(PaneEvent::now));
        }
        events
    }

    /// Whether nothing that the caller waits for can happen any more. A terminal that has died can
    /// still be pruned, or get a successor, and those are changes.
    pub fn is_hopeless(&self) -> bool {
        let is_final = self.judge.is_some() || self.watcher.settings.selection.goes_by_panes();
        self.waiting.is_empty() && is_final && self.watcher.is_deserted()
    }

    /// Adds the match that a change brings about, and returns the change as an event.
    fn take(&mut self, change: WatchChange, matches: &mut Vec<PaneEvent>) -> Option<EventBody> {
        let body = match change {
            WatchChange::Added {
                row,
                is_starting,
                has_worked,
            } => {
                self.see(row.clone(), is_starting, has_worked);
                EventBody::Added {
                    path: row.label().into(),
                    terminal: row,
                }
            }
            WatchChange::Stepped(step) => {
                let Transition { before, now, notes } = *step;
                let mut changes = differences(&before, &now);
                changes.extend((!notes.is_empty() && before.notes == now.notes).then_some("notes"));
                let from = Some(before.status).filter(|status| *status != now.status);
                self.see(now.clone(), false, false);
                EventBody::Changed {
                    path: now.label().into(),
                    terminal: now,
                    changes,
                    from,
                    notes,
                }
            }
            WatchChange::Removed(row) => {
                let path = row.label().to_owned();
                self.see(row, false, false);
                EventBody::Removed { path }
            }
            WatchChange::Printed(mut row, lines) => {
                row.lines = lines;
                matches.extend(self.matched(vec![row]));
                return None;
            }
        };
        matches.extend(self.verdict());
        if let EventBody::Removed { path } = &body
            && self.judge.as_mut().is_none_or(|judge| judge.forget(path))
        {
            self.rows.remove(path);
        }
        Some(body)
    }

    fn see(&mut self, row: EventRow, is_starting: bool, has_worked: bool) {
        let state = match row.status {
            PaneStatus::Running if is_starting => WorkState::Starting,
            PaneStatus::Running => WorkState::Running,
            PaneStatus::AwaitingInput if row.agent.is_between_turns() => WorkState::Resting,
            PaneStatus::AwaitingInput => WorkState::Asking,
            PaneStatus::Idle => WorkState::Idle,
            _ => WorkState::Ended,
        };
        if let Some(judge) = &mut self.judge {
            judge.see(row.label(), state, has_worked);
        }
        self.rows.insert(row.label().into(), row);
    }

    fn verdict(&mut self) -> Option<PaneEvent> {
        let paths = self.judge.as_mut()?.verdict();
        self.matched(
            paths
                .iter()
                .filter_map(|path| self.rows.get(path))
                .cloned()
                .collect(),
        )
    }

    fn matched(&self, mut matches: Vec<EventRow>) -> Option<PaneEvent> {
        let Interest::Matches { on, .. } = self.interest else {
            return None;
        };
        for row in matches.iter_mut().filter(|row| row.output.is_none()) {
            let output = self.watcher.recent_output(row.label());
            row.output = Some(output.unwrap_or_default());
        }
        let elapsed_ms = self.began.elapsed().as_millis() as u64;
        (!matches.is_empty()).then(|| {
            PaneEvent::now(EventBody::Matched {
                on,
                matches,
                elapsed_ms,
            })
        })
    }
}

impl Followed for Feed {
    fn cancel(&self) -> Option<&Cancel> {
        self.watcher.cancel()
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
