//! Finding what a watcher has to watch, as terminals, layers and panes come and go.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::event::{EventRow, Location};
use super::foreign::WatchedPane;
use super::terminal::WatchedTerminal;
use super::watcher::{WatchChange, Watcher};
use crate::core::{Context, Pane, Terminal};
use crate::model::{MAX_DEPTH, PaneId, Result};
use crate::status::PaneStatus;
use crate::sys::private_dir;
use crate::tmux::ServerSnapshot;

/// The scrollback that each look searches, for output that has left the screen since the last.
const SEARCHED_ROWS: usize = 2000;

/// Each terminal takes three descriptors. For up to this many the limit stays as it is, because a
/// tmux server that this process starts would inherit it.
const FEW: usize = 8;

impl Watcher {
    /// Brings the set of terminals up to date with the state directory.
    pub(super) fn rescan(&mut self, changes: &mut Vec<WatchChange>) -> Result<()> {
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
            let same = found
                .get(&path)
                .filter(|(now, _)| now.meta.created_at == known.meta.created_at);
            let Some((terminal, _)) = same else {
                self.update(&path, changes)?;
                let row = self.terminals.get(&path).map(|watched| watched.row.clone());
                changes.extend(row.map(|row| self.removal(&path, row)));
                self.terminals.remove(&path);
                continue;
            };
            let has_layer = terminal
                .context
                .endpoint
                .live_child(&terminal.name)
                .is_some();
            let has_recorder_now = terminal.meta.token != known.meta.token;
            if has_recorder_now {
                (watched.pane, watched.terminal) =
                    (Pane::connect(terminal.clone())?, terminal.clone());
            }
            if has_recorder_now || has_layer != watched.row.child_socket.is_some() {
                self.update(&path, changes)?;
            }
        }
        found.retain(|path, _| !self.terminals.contains_key(path));
        if self.terminals.len() + found.len() > FEW {
            crate::sys::raise_descriptor_limit();
        }
        for (path, (terminal, info)) in found {
            let watched = WatchedTerminal::new(
                terminal,
                info,
                self.settings.pattern.as_ref(),
                self.has_begun,
            )?;
            changes.push(WatchChange::Added {
                row: watched.row.clone(),
                is_starting: watched.is_starting(),
                has_worked: self.has_begun && watched.has_worked(),
            });
            self.terminals.insert(path.clone(), watched);
            match self.has_begun {
                true => self.update(&path, changes)?,
                false => self.plan(&path),
            }
        }
        Ok(())
    }

    /// Each directory is watched before it is read, so that no change falls between the two.
    fn watch_files(&mut self, layer: &Context) {
        let store = &layer.endpoint.store;
        self.files.add(store.dir());
        store
            .names()
            .iter()
            .for_each(|name| self.files.add(store.journal(name).dir()));
    }

    fn walk(
        &mut self,
        layer: &Context,
        found: &mut BTreeMap<String, (Terminal, Location)>,
    ) -> Result<()> {
        self.watch_files(layer);
        let (selection, terminals) = (&self.settings.selection, layer.recorded_terminals());
        // A terminal that was selected stays so, though its pane goes with its death.
        let is_selected = |t: &Terminal| {
            let known = self
                .terminals
                .get(t.label())
                .map(|watched| &watched.terminal);
            selection.takes(t)
                || known.is_some_and(|known| known.meta.created_at == t.meta.created_at)
        };
        let asks_tmux = selection.goes_by_panes() && !terminals.iter().all(is_selected);
        let snapshot = if asks_tmux {
            layer.endpoint.tmux.snapshot(&[])?
        } else {
            ServerSnapshot::default()
        };
        let infos = selection.selected_panes(layer, &snapshot);
        for terminal in &terminals {
            let info = infos
                .iter()
                .find(|info| info.terminal.as_ref() == Some(&terminal.name));
            let has_pane = || {
                snapshot
                    .panes
                    .iter()
                    .any(|info| info.terminal.as_ref() == Some(&terminal.name))
            };
            if info.is_some()
                || is_selected(terminal)
                || (!has_pane() && selection.takes_ended(terminal))
            {
                let info = info.map(|info| Location::of(info)).unwrap_or_default();
                found.insert(terminal.label().into(), (terminal.clone(), info));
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

    /// One look at the selected panes that are not ours, in one call to tmux. A new pane needs
    /// another call, since its id was not known in time for the first.
    pub(super) fn poll_panes(&mut self, changes: &mut Vec<WatchChange>) -> Result<()> {
        if !self.has_panes_to_poll() {
            return Ok(());
        }
        let rows = self
            .settings
            .pattern
            .as_ref()
            .map_or(0, |_| SEARCHED_ROWS)
            .max(self.settings.output.tail);
        let read = |panes: &BTreeSet<PaneId>| {
            let captures =
                Vec::from_iter(panes.iter().flat_map(|pane| Pane::captures_of(pane, rows)));
            self.context.endpoint.tmux.snapshot(&captures)
        };
        let selected = |snapshot: &ServerSnapshot| {
            let infos = self
                .settings
                .selection
                .selected_panes(&self.context, snapshot)
                .into_iter();
            BTreeSet::from_iter(
                infos
                    .filter(|info| info.terminal.is_none())
                    .map(|info| info.pane.clone()),
            )
        };
        let known = BTreeSet::from_iter(self.panes.keys().cloned());
        let mut snapshot = read(&known)?;
        let mut wanted = selected(&snapshot);
        if !wanted.is_subset(&known) {
            snapshot = read(&wanted)?;
            wanted = &wanted & &selected(&snapshot);
        }
        let ours = self
            .settings
            .selection
            .selected_panes(&self.context, &snapshot)
            .into_iter();
        if ours
            .filter_map(|info| info.terminal.as_ref())
            .any(|name| !self.terminals.contains_key(name.as_str()))
        {
            self.rescans.push(Instant::now());
        }
        let is_same_server = std::mem::replace(&mut self.generation, snapshot.generation.clone())
            == snapshot.generation;
        for pane in known
            .iter()
            .filter(|pane| !is_same_server || !wanted.contains(pane))
        {
            let row = self.panes.get(pane).map(|polled| polled.row.clone());
            changes.extend(row.map(|row| self.removal(pane.as_str(), row)));
            self.panes.remove(pane);
        }
        for info in self
            .settings
            .selection
            .selected_panes(&self.context, &snapshot)
        {
            if !wanted.contains(&info.pane) {
                continue;
            }
            let is_known = self.panes.contains_key(&info.pane);
            let new = || WatchedPane::new(Pane::foreign(&self.context, &snapshot, info));
            let polled = self.panes.entry(info.pane.clone()).or_insert_with(new);
            let pattern = self.settings.pattern.as_ref().filter(|_| self.has_begun);
            let mut seen = polled.update(&snapshot, info, rows, pattern)?;
            if !is_known {
                seen.retain(|change| matches!(change, WatchChange::Printed(..)));
                let is_starting = self.has_begun && polled.is_starting()?;
                changes.push(WatchChange::Added {
                    row: polled.row.clone(),
                    is_starting,
                    has_worked: false,
                });
            }
            changes.append(&mut seen);
        }
        Ok(())
    }

    fn removal(&self, path: &str, row: EventRow) -> WatchChange {
        let output = Some(self.recent_output(path).unwrap_or_default());
        WatchChange::Removed(EventRow {
            output,
            ..row.with_status(PaneStatus::Dead, None)
        })
    }
}
