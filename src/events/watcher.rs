//! Watching everything that is selected, and sleeping until any of it changes.
//!
//! Recorders wake us for their terminals, and the state directory for terminals that come and go.
//! Neither ever waits for us, so a watcher that is stuck holds up no terminal.

use std::collections::BTreeMap;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use regex::Regex;
use rustix::event::{PollFd, PollFlags};

use super::event::{EventBody, EventRow};
use super::foreign::WatchedPane;
use super::selection::Selection;
use super::terminal::WatchedTerminal;
use crate::core::{Cancel, Context, Followed, Pane};
use crate::model::{PaneId, Result};
use crate::status::PaneStatus;
use crate::sys::{DirWatch, Touched};
use crate::text::{Excerpt, Limits};

/// The average time between probes, over all silent terminals together. A probe takes 1 to 3 ms.
const PROBE_SPACING: Duration = Duration::from_millis(400);
/// The time between probes of a terminal that has long been silent, if few others are busy.
const SLOWEST_PROBE: Duration = Duration::from_millis(500);
/// A layer's server exits silently just after its last terminal, so we rescan after these delays.
const RESCAN_DELAYS: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];

/// What a pane had done when it was found.
pub struct PaneHistory {
    /// Its shell is still running its start-up files.
    pub is_starting: bool,
    /// It appeared while we were watching, and has already run something.
    pub has_worked: bool,
}

pub enum WatchChange {
    Added(EventRow, PaneHistory),
    Changed(EventBody),
    /// With its last `output`.
    Removed(EventRow),
    /// Lines that match the pattern.
    Printed(EventRow, Vec<String>),
}

pub struct WatchSettings {
    pub selection: Selection,
    pub pattern: Option<Regex>,
    /// The time between polls of whatever cannot wake us.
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
    /// Starts to watch, with an `Added` in `changes` for each pane that is there already.
    pub fn start(context: &Context, settings: WatchSettings) -> Result<Self> {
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
        watcher.rescan()?;
        watcher.poll_panes()?;
        watcher.has_begun = true;
        if watcher.changes.is_empty() && watcher.settings.selection.has_filters() {
            return Err(watcher.settings.selection.nothing_found(context));
        }
        Ok(watcher)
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
            rescan |= match &touched {
                Touched::File(file) => file.ends_with("meta.json") || file.ends_with("raw.log"),
                _ => true,
            };
        }
        if rescan {
            self.schedule_rescans();
        }
        rescan
    }

    fn schedule_rescans(&mut self) {
        let now = Instant::now();
        self.rescans.retain(|at| *at <= now);
        self.rescans.extend(RESCAN_DELAYS.map(|delay| now + delay));
    }

    pub(super) fn update(&mut self, path: &str) -> Result<()> {
        let Some(watched) = self.terminals.get_mut(path) else {
            return Ok(());
        };
        let was_alive = watched.row.status != PaneStatus::Dead;
        let is_current = watched.terminal.is_current();
        match is_current.then(|| watched.update(&mut self.changes)) {
            Some(Ok(())) => {}
            Some(Err(error)) if watched.terminal.is_current() => return Err(error),
            _ => {
                // Its journal was pruned or replaced, which happens only to a dead terminal.
                watched.step_to(PaneStatus::Dead, None, &mut self.changes);
                self.rescans.push(Instant::now());
            }
        }
        if was_alive && watched.row.status == PaneStatus::Dead {
            self.schedule_rescans();
        }
        self.schedule_probe(path);
        Ok(())
    }

    pub(super) fn schedule_probe(&mut self, path: &str) {
        let statuses = self.terminals.values().map(|watched| watched.row.status);
        let busy = statuses.filter(|status| status.is_busy()).count();
        let slowest = SLOWEST_PROBE.max(PROBE_SPACING * busy as u32);
        if let Some(watched) = self.terminals.get_mut(path) {
            watched.schedule_probe(slowest, self.settings.interval);
        }
    }

    fn polls(&self) -> bool {
        self.has_panes_to_poll() || !self.files.is_complete()
    }

    pub(super) fn has_panes_to_poll(&self) -> bool {
        let selection = &self.settings.selection;
        match selection.has_filters() {
            true => !selection.is_one_pane() || self.terminals.is_empty(),
            false => selection.needs_tmux() && (!self.has_begun || !self.panes.is_empty()),
        }
    }

    /// Whether everything that the caller named has ended.
    pub fn all_ended(&self) -> bool {
        let terminals = self.terminals.values().map(|watched| &watched.row);
        let mut rows = terminals.chain(self.panes.values().map(|polled| &polled.row));
        self.settings.selection.is_specific() && rows.all(|row| row.status == PaneStatus::Dead)
    }

    /// Each terminal as of its last probe, which may include changes that are not events.
    pub fn present(&self) -> impl Iterator<Item = (&Pane, &EventRow)> {
        self.terminals.values().map(|each| (&each.pane, &each.row))
    }

    /// The last lines of a watched terminal or foreign pane. Empty if they cannot be read.
    pub fn recent_output(&self, path: &str) -> String {
        let limits = self.settings.output;
        let foreign = path.parse().ok().and_then(|id| self.panes.get(&id));
        match (self.terminals.get(path), foreign) {
            (Some(watched), _) => watched.recent_output(limits).unwrap_or_default(),
            (_, Some(polled)) => Excerpt::of(&polled.diff.recent(limits.tail), limits).text,
            _ => String::new(),
        }
    }

    pub(super) fn wake_sources(&self) -> Vec<PollFd<'_>> {
        let readable = |source| PollFd::from_borrowed_fd(source, PollFlags::IN);
        let terminals = self.terminals.values();
        let mut sources = Vec::from_iter(terminals.flat_map(|watched| watched.pane.wake_sources()));
        // Even with no events requested, poll reports that a pipe's other end has closed.
        let reader = self.reader.as_ref();
        sources.extend(reader.map(|reader| PollFd::new(reader, PollFlags::empty())));
        sources.extend(self.cancel.iter().map(|cancel| readable(cancel.as_fd())));
        sources.extend(self.files.source().map(readable));
        sources
    }

    pub(super) fn next_poll(&self) -> Option<Instant> {
        let probes = self.terminals.values().filter_map(|watched| watched.due);
        probes
            .chain(self.rescans.iter().copied())
            .chain(self.polls().then_some(self.poll_at))
            .min()
    }

    pub(super) fn catch_up(&mut self, ready: &[bool]) -> Result<()> {
        let (mut ready, mut woken) = (ready.iter().copied(), Vec::new());
        for (path, watched) in &self.terminals {
            if !watched.pane.wake_sources().is_empty() && ready.next() == Some(true) {
                woken.push(path.clone());
            }
        }
        let interruptions = usize::from(self.reader.is_some()) + usize::from(self.cancel.is_some());
        self.is_interrupted |= ready.take(interruptions).any(|is_ready| is_ready);
        let now = Instant::now();
        let mut rescan = self.rescans.extract_if(.., |at| *at <= now).count() > 0;
        rescan |= self.take_file_changes(&mut woken);
        let is_poll_time = self.polls() && self.poll_at <= now;
        if is_poll_time && !self.files.is_complete() {
            let changed = self.terminals.iter().filter(|(_, t)| t.has_new_files());
            woken.extend(changed.map(|(path, _)| path.clone()));
            rescan = true;
        }
        // Only one scheduled probe runs per round, so that a wake-up never waits behind many.
        let terminals = self.terminals.iter();
        let overdue =
            terminals.filter_map(|(path, t)| Some((t.due.filter(|due| *due <= now)?, path)));
        woken.extend(overdue.min().map(|(_, path)| path.clone()));
        woken.sort();
        woken.dedup();
        woken.iter().try_for_each(|path| self.update(path))?;
        if rescan {
            self.rescan()?;
        }
        if is_poll_time {
            self.poll_panes()?;
            self.poll_at = Instant::now() + self.settings.interval;
        }
        Ok(())
    }
}
