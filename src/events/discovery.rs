//! Finding what a watcher has to watch, as terminals, layers and panes come and go.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::event::Location;
use super::foreign::WatchedPane;
use super::position::{Position, Positions, Told, birth_of};
use super::terminal::WatchedTerminal;
use super::watcher::{Found, WatchChange, Watcher};
use crate::core::{Context, Pane, Terminal};
use crate::model::{PaneId, Result};
use crate::sys::private_dir;
use crate::tmux::{PaneInfo, ServerSnapshot};

/// How many rows of scrollback each poll searches, to find output that has scrolled off the screen.
const SEARCHED_ROWS: usize = 2000;

/// Each terminal takes three descriptors. For up to this many the limit stays as it is, because a
/// tmux server that this process starts would inherit it.
const FEW_TERMINALS: usize = 8;

/// With this many changes waiting, the backlogs of further terminals are left for later rounds.
const MAX_CHANGES: usize = 5000;

/// The state of a layer's server, and of those above it. The caller's own counts as running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Server {
    Running,
    Stopped,
}

/// The terminals that one walk has found, by their paths.
#[derive(Default)]
struct Listing {
    births: BTreeMap<String, u32>,
    selected: BTreeMap<String, (Terminal, Location, Server)>,
}

impl Watcher {
    /// Brings the set of terminals up to date with the state directory.
    pub(super) fn rescan(&mut self) -> Result<()> {
        let top = self.context.clone();
        if let Some(namespaces) = top.endpoint.store.dir().parent() {
            private_dir(namespaces)?;
            self.files.add(namespaces);
        }
        let mut listing = Listing::default();
        self.walk(&top, Server::Running, &mut listing)?;
        self.report_departures(&listing.births)?;
        for path in Vec::from_iter(self.terminals.keys().cloned()) {
            let Some((terminal, _, Server::Running)) = listing.selected.remove(&path) else {
                self.let_go(&path, Positions::default())?;
                continue;
            };
            let layer = terminal.context.endpoint.live_child(&terminal.name);
            let has_changed = |watched: &WatchedTerminal| {
                terminal.meta.token != watched.terminal.meta.token
                    || layer.is_some() != watched.row.child_socket.is_some()
            };
            if self.terminals.get(&path).is_some_and(has_changed) {
                self.update(&path)?;
            }
        }
        if self.terminals.len() + listing.selected.len() > FEW_TERMINALS {
            crate::sys::raise_descriptor_limit();
        }
        for (path, (terminal, location, server)) in listing.selected {
            if server == Server::Stopped && !self.has_more_to_tell(&terminal) {
                continue;
            }
            match (self.watch(terminal.clone(), location), server) {
                (Err(_), _) if !terminal.is_current() => self.rescans.push(Instant::now()),
                (Err(error), _) => return Err(error),
                (Ok(()), Server::Stopped) => self.let_go(&path, Positions::default())?,
                (Ok(()), _) if self.is_placing() || self.changes.len() > MAX_CHANGES => {
                    self.schedule_probe(&path);
                }
                (Ok(()), _) => self.update(&path)?,
            }
        }
        Ok(())
    }

    /// Whether the terminals that are being found are those of the reader's first moment.
    fn is_placing(&self) -> bool {
        self.is_fresh && !self.has_begun
    }

    /// Whether a terminal whose layer has stopped has anything that the reader has not been told.
    fn has_more_to_tell(&self, terminal: &Terminal) -> bool {
        let known = self
            .positions
            .get(terminal.label(), birth_of(terminal.meta.created_at));
        let extent = || terminal.journal.extent(terminal.meta.life);
        !self.is_placing()
            && known.is_none_or(|known| known.is_announced() || known.is_behind(extent()))
    }

    /// Starts to watch a terminal, from where the reader is in it.
    pub(super) fn watch(&mut self, terminal: Terminal, location: Location) -> Result<()> {
        let path = terminal.label().to_owned();
        let known = self
            .positions
            .get(&path, birth_of(terminal.meta.created_at));
        let from = known
            .cloned()
            .unwrap_or_else(|| Position::start_of(&terminal));
        let is_known = self.is_placing()
            || from.is_announced()
            || (from.told == Told::Unselected && !self.has_begun);
        let from = Some(from).filter(|_| !self.is_placing());
        let watched =
            WatchedTerminal::new(terminal, location, self.settings.pattern.as_ref(), from)?;
        let found = match watched.is_starting() {
            true => Found::Starting,
            false => Found::Started,
        };
        self.reach(Positions::of_one(&path, Some(watched.position.clone())));
        self.changes.push(match is_known {
            true => WatchChange::Present(watched.row.clone(), found),
            false => WatchChange::Added(watched.row.clone(), found),
        });
        self.terminals.insert(path, watched);
        Ok(())
    }

    /// Notes where each of the other terminals is, so that nothing before now is ever news.
    pub(super) fn place_unwatched(&mut self) -> Result<()> {
        for terminal in self.context.stored_tree() {
            if !self.terminals.contains_key(terminal.label()) {
                let mut position = Position::end_of(&terminal, &terminal.journal.index().tail()?)?;
                let layer = &terminal.context;
                if layer.depth() == 0 || layer.endpoint.tmux.is_listening() {
                    position.told = Told::Unselected;
                }
                self.reach(Positions::of_one(terminal.label(), Some(position)));
            }
        }
        Ok(())
    }

    /// Each directory is watched before it is read, so that no change falls between the two.
    fn watch_files(&mut self, layer: &Context) {
        let store = &layer.endpoint.store;
        self.files.add(store.dir());
        for name in store.names() {
            self.files.add(store.journal(&name).dir());
        }
    }

    /// Adds the terminals of `layer`, and with `--tree` those below it, to `listing`.
    fn walk(&mut self, layer: &Context, server: Server, listing: &mut Listing) -> Result<()> {
        self.watch_files(layer);
        let (selection, terminals) = (&self.settings.selection, layer.recorded_terminals());
        // A terminal stays selected after it dies, although it then has no pane to match the
        // selectors.
        let is_selected = |t: &Terminal| {
            let known = self.terminals.get(t.label());
            let created_at = known.map(|known| known.terminal.meta.created_at);
            selection.selects(t) || created_at == Some(t.meta.created_at)
        };
        let asks_tmux = selection.needs_tmux() && !terminals.iter().all(is_selected);
        let snapshot = match asks_tmux {
            true => layer.endpoint.tmux.snapshot(&[])?,
            false => ServerSnapshot::default(),
        };
        let infos = selection.selected_panes(layer, &snapshot);
        for terminal in &terminals {
            listing
                .births
                .insert(terminal.label().into(), birth_of(terminal.meta.created_at));
            let is_its_pane = |info: &PaneInfo| info.terminal.as_ref() == Some(&terminal.name);
            let info = infos.iter().copied().find(|info| is_its_pane(info));
            let has_ended = !snapshot.panes.iter().any(is_its_pane);
            if info.is_some()
                || is_selected(terminal)
                || (has_ended && selection.selects_ended(terminal))
            {
                let location = info.map(Location::of).unwrap_or_default();
                listing.selected.insert(
                    terminal.label().into(),
                    (terminal.clone(), location, server),
                );
            }
        }
        for terminal in terminals {
            let Some(below) = terminal.stored_layer() else {
                continue;
            };
            if !self.settings.selection.tree {
                self.watch_files(&below);
            } else if layer.endpoint.live_child(&terminal.name).is_some() {
                self.walk(&below, server, listing)?;
            } else {
                self.walk(&below, Server::Stopped, listing)?;
            }
        }
        Ok(())
    }

    /// Polls the selected foreign panes in one call to tmux. A new pane needs a second call,
    /// because its id was not known in time for the first.
    pub(super) fn poll_panes(&mut self) -> Result<()> {
        if !self.has_panes_to_poll() {
            return Ok(());
        }
        let (context, settings) = (&self.context, &self.settings);
        let searched = settings.pattern.as_ref().map_or(0, |_| SEARCHED_ROWS);
        let rows = searched.max(settings.output.tail);
        let read = |panes: &BTreeSet<PaneId>| {
            let captures = panes.iter().flat_map(|pane| Pane::captures_of(pane, rows));
            context.endpoint.tmux.snapshot(&Vec::from_iter(captures))
        };
        let foreign = |snapshot: &ServerSnapshot| {
            let infos = settings.selection.selected_panes(context, snapshot);
            let foreign = infos.into_iter().filter(|info| info.terminal.is_none());
            BTreeSet::from_iter(foreign.map(|info| info.pane.clone()))
        };
        let known = BTreeSet::from_iter(self.panes.keys().cloned());
        let mut snapshot = read(&known)?;
        let mut wanted = foreign(&snapshot);
        if !wanted.is_subset(&known) {
            snapshot = read(&wanted)?;
            wanted = &wanted & &foreign(&snapshot);
        }
        let selected = settings.selection.selected_panes(context, &snapshot);
        let mut terminals = selected.iter().filter_map(|info| info.terminal.as_ref());
        if terminals.any(|name| !self.terminals.contains_key(name.as_str())) {
            self.rescans.push(Instant::now());
        }
        let has_restarted = self.generation != snapshot.generation;
        self.generation.clone_from(&snapshot.generation);
        for pane in known {
            if has_restarted || !wanted.contains(&pane) {
                if let Some(row) = self.panes.get(&pane).map(|polled| polled.row.clone()) {
                    self.report_removal(row);
                }
                self.panes.remove(&pane);
            }
        }
        for info in selected.iter().filter(|info| wanted.contains(&info.pane)) {
            let is_known = self.panes.contains_key(&info.pane);
            let new = || WatchedPane::new(Pane::foreign(&self.context, &snapshot, info));
            let polled = self.panes.entry(info.pane.clone()).or_insert_with(new);
            let pattern = self.settings.pattern.as_ref().filter(|_| self.has_begun);
            let mut seen = polled.update(&snapshot, info, rows, pattern)?;
            if !is_known {
                seen.retain(|change| matches!(change, WatchChange::Printed(..)));
                let row = polled.row.clone();
                seen.insert(
                    0,
                    match self.has_begun {
                        true if polled.is_starting()? => WatchChange::Added(row, Found::Starting),
                        true => WatchChange::Added(row, Found::Started),
                        false => WatchChange::Present(row, Found::Started),
                    },
                );
            }
            self.changes.append(&mut seen);
        }
        Ok(())
    }
}
