//! Watching everything that is selected, and sleeping until any of it changes.
//!
//! Recorders wake us for their terminals, and the state directory for terminals that come and go.
//! Neither ever waits for us, so a watcher that is stuck holds up no terminal.

use std::collections::BTreeMap;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use regex::Regex;
use rustix::event::{PollFd, PollFlags};

use super::cursor::Origin;
use super::event::{EventRow, PaneEvent};
use super::foreign::WatchedPane;
use super::position::{Positions, birth_of};
use super::selection::Selection;
use super::terminal::WatchedTerminal;
use crate::core::{Cancel, Context, Followed, Pane};
use crate::journal::Meta;
use crate::model::{PaneId, Result, without_own_host};
use crate::status::PaneStatus;
use crate::sys::{DirWatch, Touched};
use crate::text::{Excerpt, Limits};

/// The average time between probes, over all silent terminals together. A probe takes 1 to 3 ms.
const PROBE_SPACING: Duration = Duration::from_millis(400);
/// The time between probes of a terminal that has long been silent, if few others are busy.
const SLOWEST_PROBE: Duration = Duration::from_millis(500);
/// A layer's server exits silently just after its last terminal, so we rescan after these delays.
const RESCAN_DELAYS: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(1)];

/// What a pane was doing when it was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// Its shell is still running its start-up files.
    Starting,
    Started,
}

pub enum WatchChange {
    /// A pane that the reader knows of, or that was there before the reader's first call.
    Present(EventRow, Found),
    Added(EventRow, Found),
    /// A `changed` or a `gap` event.
    Changed(Box<PaneEvent>),
    /// With its last `output`.
    Removed(EventRow),
    /// Lines that match the pattern.
    Printed(EventRow, Vec<String>),
    /// The reader is at these positions once it has had the next event.
    Reached(Positions),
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
    /// The reader starts from now, and not from a cursor.
    pub(super) is_fresh: bool,
    /// Where the reader will be when it has had all of `changes`.
    pub(super) positions: Positions,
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
    /// Starts to watch, with a `Present` in `changes` for each pane that was there at `origin`.
    pub fn start(context: &Context, settings: WatchSettings, origin: Origin) -> Result<Self> {
        let is_fresh = !matches!(origin, Origin::After(_));
        let positions = match origin {
            Origin::After(positions) => positions,
            _ => Positions {
                removals: context.endpoint.store.removals_len(),
                ..Positions::default()
            },
        };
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
            is_fresh,
            positions,
            rescans: Vec::new(),
            poll_at: Instant::now() + settings.interval,
            settings,
            cancel: context.cancel.clone(),
            reader: None,
            is_interrupted: false,
            changes: Vec::new(),
        };
        watcher.rescan()?;
        if is_fresh {
            watcher.place_unwatched()?;
        }
        watcher.poll_panes()?;
        watcher.has_begun = true;
        let is_silent = |change: &WatchChange| matches!(change, WatchChange::Reached(_));
        if watcher.changes.iter().all(is_silent) && watcher.settings.selection.has_filters() {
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
        let known = &watched.terminal;
        let is_same = |meta: &Meta| birth_of(meta.created_at) == watched.position.birth;
        let updated = known.journal.meta().filter(is_same).map(|meta| {
            if meta.token != watched.terminal.meta.token {
                let mut next = watched.terminal.clone();
                next.meta = meta;
                watched.reconnect(next)?;
            }
            watched.update(&mut self.changes)
        });
        match updated {
            Some(Ok(())) => {}
            Some(Err(error)) if watched.terminal.is_current() => return Err(error),
            // Its journal has just been pruned or replaced, or it has been restarted once more.
            _ => {
                watched.is_behind = false;
                self.rescans.push(Instant::now());
            }
        }
        self.positions
            .apply(Positions::of_one(path, Some(watched.position.clone())));
        if was_alive && watched.row.status == PaneStatus::Dead {
            self.schedule_rescans();
        }
        self.schedule_probe(path);
        Ok(())
    }

    /// Moves the reader on, as of the next event.
    pub(super) fn reach(&mut self, changes: Positions) {
        self.positions.apply(changes.clone());
        self.changes.push(WatchChange::Reached(changes));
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

    /// Whether some of what happened while nobody watched has yet to be read.
    pub fn is_resuming(&self) -> bool {
        self.terminals.values().any(|watched| watched.is_resuming)
    }

    /// Whether everything that the caller named has ended.
    pub fn all_ended(&self) -> bool {
        let terminals = self.terminals.values().map(|watched| &watched.row);
        let mut rows = terminals.chain(self.panes.values().map(|polled| &polled.row));
        self.settings.selection.is_specific()
            && !self.is_resuming()
            && rows.all(|row| row.status == PaneStatus::Dead)
    }

    /// Each terminal as of its last probe, which may include changes that are not events.
    pub fn present(&self) -> impl Iterator<Item = (&Pane, &EventRow)> {
        self.terminals.values().map(|each| (&each.pane, &each.row))
    }

    /// The last lines of a watched terminal or foreign pane. Empty if they cannot be read.
    pub fn recent_output(&self, path: &str) -> String {
        let limits = self.settings.output;
        let foreign = without_own_host(path)
            .parse()
            .ok()
            .and_then(|id| self.panes.get(&id));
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
