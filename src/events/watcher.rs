//! Keeping up with everything that is selected, asleep until something happens to any of it.
//!
//! Recorders wake us for their terminals, and the state directory for terminals that come and go.
//! Neither ever waits for us, so a watcher that is stuck holds up no terminal.

use std::collections::BTreeMap;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use regex::Regex;
use rustix::event::{PollFd, PollFlags};

use super::event::EventRow;
use super::foreign::WatchedPane;
use super::selection::Selection;
use super::terminal::WatchedTerminal;
use crate::core::{Cancel, Context, Followed, Pane};
use crate::model::{PaneId, Result};
use crate::status::PaneStatus;
use crate::sys::{DirWatch, Touched};
use crate::text::{Excerpt, Limits};

/// On average, silent terminals get one look between them in this time. A look takes 1 to 3 ms.
const LOOK_SPACING: Duration = Duration::from_millis(400);
/// However few terminals are at work, one that has long been silent is looked at no more often.
const SLOWEST_LOOK: Duration = Duration::from_millis(500);
/// A server stops a moment after its last terminal, and tells nobody.
const AFTERSHOCKS: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];

/// From one row to the next.
pub struct Transition {
    pub before: EventRow,
    pub now: EventRow,
    pub notes: Vec<String>,
}

pub enum WatchChange {
    Added {
        row: EventRow,
        is_starting: bool,
        has_worked: bool,
    },
    Stepped(Box<Transition>),
    /// With its last `output`.
    Removed(EventRow),
    /// Lines that match the pattern.
    Printed(EventRow, Vec<String>),
}

pub struct WatchSettings {
    pub selection: Selection,
    pub pattern: Option<Regex>,
    /// Between looks at what cannot wake us.
    pub interval: Duration,
    /// How much recent output a match has.
    pub output: Limits,
}

pub struct Watcher {
    pub(super) context: Context,
    pub(super) settings: WatchSettings,
    pub(super) terminals: BTreeMap<String, WatchedTerminal>,
    pub(super) panes: BTreeMap<PaneId, WatchedPane>,
    pub(super) files: DirWatch,
    pub(super) generation: String,
    /// Whether what appears from now on is new.
    pub(super) has_begun: bool,
    pub(super) rescans: Vec<Instant>,
    poll_at: Instant,
    cancel: Option<Cancel>,
    /// Where the events go, if that is a pipe whose other end can close.
    pub reader: Option<OwnedFd>,
    /// The call was cancelled, or the reader has gone.
    pub is_interrupted: bool,
    /// What has happened and has not been taken yet.
    pub(super) changes: Vec<WatchChange>,
}

impl Watcher {
    /// Starts to watch, and returns an `Added` for each that is there.
    pub fn start(context: &Context, settings: WatchSettings) -> Result<(Self, Vec<WatchChange>)> {
        let mut watcher = Self {
            context: Context {
                cancel: None,
                ..context.clone()
            },
            terminals: BTreeMap::new(),
            panes: BTreeMap::new(),
            files: DirWatch::new(),
            generation: String::new(),
            has_begun: false,
            rescans: Vec::new(),
            poll_at: Instant::now() + settings.interval,
            settings,
            cancel: context.cancel.clone(),
            reader: None,
            is_interrupted: false,
            changes: Vec::new(),
        };
        let mut present = Vec::new();
        watcher.rescan(&mut present)?;
        watcher.poll_panes(&mut present)?;
        watcher.has_begun = true;
        if present.is_empty() && watcher.settings.selection.has_filters() {
            return Err(watcher.settings.selection.nothing_found(context));
        }
        Ok((watcher, present))
    }

    /// Adds the terminals whose files have changed, and says whether any may have come or gone.
    fn take_file_changes(&mut self, woken: &mut Vec<String>) -> bool {
        let mut rescan = false;
        for touched in self.files.take() {
            let owners = self.terminals.iter().filter(|(_, watched)| match &touched {
                Touched::File(file) => file.parent() == Some(watched.terminal.journal.dir()),
                Touched::Directory => false,
                Touched::Unknown => true,
            });
            woken.extend(owners.map(|(path, _)| path.clone()));
            // A recorder closes its log when its terminal ends.
            rescan |= !matches!(&touched, Touched::File(file) if !file.ends_with("meta.json") && !file.ends_with("raw.log"));
        }
        if rescan {
            self.expect_aftershocks();
        }
        rescan
    }

    fn expect_aftershocks(&mut self) {
        let now = Instant::now();
        self.rescans.retain(|at| *at <= now);
        self.rescans.extend(AFTERSHOCKS.map(|delay| now + delay));
    }

    pub(super) fn update(&mut self, path: &str, changes: &mut Vec<WatchChange>) -> Result<()> {
        let Some(watched) = self.terminals.get_mut(path) else {
            return Ok(());
        };
        let was_alive = watched.row.status != PaneStatus::Dead;
        match watched
            .terminal
            .is_current()
            .then(|| watched.update(changes))
        {
            Some(Ok(())) => {}
            Some(Err(error)) if watched.terminal.is_current() => return Err(error),
            _ => {
                watched.report_removed(changes);
                self.rescans.push(Instant::now());
            }
        }
        if was_alive && watched.row.status == PaneStatus::Dead {
            self.expect_aftershocks();
        }
        self.plan(path);
        Ok(())
    }

    pub(super) fn plan(&mut self, path: &str) {
        let at_work = self
            .terminals
            .values()
            .filter(|watched| watched.row.status.is_busy())
            .count();
        let slowest = SLOWEST_LOOK.max(LOOK_SPACING * at_work as u32);
        if let Some(watched) = self.terminals.get_mut(path) {
            watched.plan(slowest, self.settings.interval);
        }
    }

    fn polls(&self) -> bool {
        self.has_panes_to_poll() || !self.files.is_complete()
    }

    pub(super) fn has_panes_to_poll(&self) -> bool {
        let selection = &self.settings.selection;
        match selection.has_filters() {
            true => !selection.is_one_pane() || self.terminals.is_empty(),
            false => selection.goes_by_panes() && (!self.has_begun || !self.panes.is_empty()),
        }
    }

    /// Whether everything that the caller named has ended.
    pub fn is_deserted(&self) -> bool {
        let terminals = self.terminals.values().map(|watched| &watched.row);
        let mut rows = terminals.chain(self.panes.values().map(|polled| &polled.row));
        self.settings.selection.is_specific() && rows.all(|row| row.status == PaneStatus::Dead)
    }

    /// Each terminal as of its last look, which may have changed what no event reports.
    pub fn present(&self) -> impl Iterator<Item = (&Pane, &EventRow)> {
        self.terminals.values().map(|each| (&each.pane, &each.row))
    }

    /// The last lines of a terminal or a pane that is under watch.
    pub fn recent_output(&self, path: &str) -> Option<String> {
        let limits = self.settings.output;
        match self.terminals.get(path) {
            Some(watched) => watched.recent_output(limits).ok(),
            None => Some(
                Excerpt::of(
                    &self
                        .panes
                        .get(&path.parse().ok()?)?
                        .diff
                        .recent(limits.tail),
                    limits,
                )
                .text,
            ),
        }
    }
}

impl Followed for Watcher {
    /// A cancelled watcher is not an error: its caller still has a reply to give.
    fn cancel(&self) -> Option<&Cancel> {
        None
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        let readable = |source| PollFd::from_borrowed_fd(source, PollFlags::IN);
        let links = self
            .terminals
            .values()
            .flat_map(|watched| watched.pane.wake_sources());
        // Asked for nothing, a pipe still reports that its other end has closed.
        let reader = self
            .reader
            .iter()
            .map(|reader| PollFd::new(reader, PollFlags::empty()));
        let cancel = self.cancel.iter().map(|cancel| readable(cancel.as_fd()));
        links
            .chain(reader)
            .chain(cancel)
            .chain(self.files.source().map(readable))
            .collect()
    }

    fn next_poll(&self) -> Option<Instant> {
        let probes = self.terminals.values().filter_map(|watched| watched.due);
        probes
            .chain(self.rescans.iter().copied())
            .chain(self.polls().then_some(self.poll_at))
            .min()
    }

    fn catch_up(&mut self, ready: &[bool]) -> Result<()> {
        let mut ready = ready.iter().copied();
        let linked = self
            .terminals
            .iter()
            .filter(|(_, watched)| !watched.pane.wake_sources().is_empty());
        let mut woken = Vec::from_iter(
            linked
                .filter(|_| ready.next() == Some(true))
                .map(|(path, _)| path.clone()),
        );
        let interruptions = usize::from(self.reader.is_some()) + usize::from(self.cancel.is_some());
        self.is_interrupted |= ready.take(interruptions).any(|is_ready| is_ready);
        let now = Instant::now();
        let mut rescan = self.rescans.extract_if(.., |at| *at <= now).count() > 0;
        rescan |= self.take_file_changes(&mut woken);
        let is_poll_time = self.polls() && self.poll_at <= now;
        if is_poll_time && !self.files.is_complete() {
            woken.extend(
                self.terminals
                    .iter()
                    .filter(|(_, f)| f.has_new_files())
                    .map(|(path, _)| path.clone()),
            );
            rescan = true;
        }
        // One look that nothing asked for at a time, so that news never queues behind them.
        let overdue = self
            .terminals
            .iter()
            .filter_map(|(path, f)| Some((f.due.filter(|due| *due <= now)?, path)));
        woken.extend(overdue.min().map(|(_, path)| path.clone()));
        woken.sort();
        woken.dedup();
        let mut changes = Vec::new();
        woken
            .iter()
            .try_for_each(|path| self.update(path, &mut changes))?;
        if rescan {
            self.rescan(&mut changes)?;
        }
        if is_poll_time {
            self.poll_panes(&mut changes)?;
            self.poll_at = Instant::now() + self.settings.interval;
        }
        self.changes.append(&mut changes);
        Ok(())
    }
}
