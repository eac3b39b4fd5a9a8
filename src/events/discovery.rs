//! Finding what a watcher has to watch, as terminals, layers and panes come and go.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::event::{EventRow, Location};
use super::foreign::WatchedPane;
use super::terminal::WatchedTerminal;
use super::watcher::{PaneHistory, WatchChange, Watcher};
use crate::core::{Context, Pane, Terminal};
use crate::model::{MAX_DEPTH, PaneId, Result};
use crate::status::PaneStatus;
use crate::sys::private_dir;
use crate::tmux::{PaneInfo, ServerSnapshot};

/// How many rows of scrollback each poll searches, to find output that has scrolled off the screen.
const SEARCHED_ROWS: usize = 2000;

/// Each terminal takes three descriptors. For up to this many the limit stays as it is, because a
/// tmux server that this process starts would inherit it.
const FEW_TERMINALS: usize = 8;

impl Watcher {
    /// Brings the set of terminals up to date with the state directory.
    pub(super) fn rescan(&mut self) -> Result<()> {
        let top = self.context.clone();
        if let Some(namespaces) = top.endpoint.store.dir().parent() {
            private_dir(namespaces)?;
            self.files.add(namespaces);
        }
        let mut found = BTreeMap::new();
        self.walk(&top, &mut found)?;
        for path in Vec::from_iter(self.terminals.keys().cloned()) {
            let Some(watched) = self.terminals.get_mut(&path) else {
                continue;
            };
            let known = &watched.terminal;
            let is_same = |(now, _): &&(Terminal, _)| now.meta.created_at == known.meta.created_at;
            let Some((terminal, _)) = found.get(&path).filter(is_same) else {
                self.update(&path)?;
                let row = self.terminals.get(&path).map(|watched| watched.row.clone());
                self.report_removal(row);
                self.terminals.remove(&path);
                continue;
            };
            let layer = terminal.context.endpoint.live_child(&terminal.name);
            let has_recorder_now = terminal.meta.token != known.meta.token;
            if has_recorder_now {
                watched.pane = Pane::connect(terminal.clone())?;
                watched.terminal = terminal.clone();
            }
            if has_recorder_now || layer.is_some() != watched.row.child_socket.is_some() {
                self.update(&path)?;
            }
        }
        found.retain(|path, _| !self.terminals.contains_key(path));
        if self.terminals.len() + found.len() > FEW_TERMINALS {
            crate::sys::raise_descriptor_limit();
        }
        for (path, (terminal, location)) in found {
            let pattern = self.settings.pattern.as_ref();
            let watched = WatchedTerminal::new(terminal, location, pattern, self.has_begun)?;
            let history = PaneHistory {
                is_starting: watched.is_starting(),
                has_worked: self.has_begun && watched.has_worked(),
            };
            self.changes
                .push(WatchChange::Added(watched.row.clone(), history));
            self.terminals.insert(path.clone(), watched);
            match self.has_begun {
                true => self.update(&path)?,
                false => self.schedule_probe(&path),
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

    /// Adds the selected terminals of `layer`, and with `--tree` those below it, to `found`.
    fn walk(
        &mut self,
        layer: &Context,
        found: &mut BTreeMap<String, (Terminal, Location)>,
    ) -> Result<()> {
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
            let is_its_pane = |info: &PaneInfo| info.terminal.as_ref() == Some(&terminal.name);
            let info = infos.iter().copied().find(|info| is_its_pane(info));
            let has_ended = !snapshot.panes.iter().any(is_its_pane);
            if info.is_some()
                || is_selected(terminal)
                || (has_ended && selection.selects_ended(terminal))
            {
                let location = info.map(Location::of).unwrap_or_default();
                found.insert(terminal.label().into(), (terminal.clone(), location));
            }
        }
        let descends = selection.tree && layer.depth() + 1 < MAX_DEPTH;
        for terminal in terminals {
            let below = layer.below(&terminal.name);
            if descends && layer.endpoint.live_child(&terminal.name).is_some() {
                self.walk(&below, found)?;
            } else if below.endpoint.store.dir().exists() {
                self.watch_files(&below);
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
                self.report_removal(self.panes.get(&pane).map(|polled| polled.row.clone()));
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
                let history = PaneHistory {
                    is_starting: self.has_begun && polled.is_starting()?,
                    has_worked: false,
                };
                seen.insert(0, WatchChange::Added(polled.row.clone(), history));
            }
            self.changes.append(&mut seen);
        }
        Ok(())
    }

    /// Must be called before the pane is forgotten, while its output can still be read.
    fn report_removal(&mut self, row: Option<EventRow>) {
        if let Some(mut row) = row.map(|row| row.with_status(PaneStatus::Dead, None)) {
            row.output = Some(self.recent_output(row.label()));
            self.changes.push(WatchChange::Removed(row));
        }
    }
}
