//! Terminals that leave: those that are pruned or replaced, and those whose layer stops.
//!
//! Whatever a terminal has left to tell comes first, from the journal that was set aside if need
//! be. If that is gone too, a `gap` says so.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::event::{EventRow, Location, News, PaneEvent};
use super::position::{Position, Positions, Told, birth_of};
use super::watcher::{WatchChange, Watcher};
use crate::core::{Context, Row};
use crate::journal::{Extent, Removal};
use crate::model::{MAX_DEPTH, Name, Result};
use crate::status::PaneStatus;

/// A journal that is still there this long after its removal was announced is staying.
const REMOVAL_TIMEOUT: Duration = Duration::from_secs(10);

impl Watcher {
    /// Reports the terminals that have gone. `present` has the birth of each that was just listed.
    pub(super) fn report_departures(&mut self, present: &BTreeMap<String, u32>) -> Result<()> {
        let top = self.context.clone();
        let removals = top.endpoint.store.removals_since(self.positions.removals);
        let mut layers = BTreeMap::new();
        if !removals.is_empty() {
            add_layers(&top, &removals, &mut layers);
        }
        for (end, removal) in &removals {
            let mut read = Positions {
                removals: *end,
                ..Positions::default()
            };
            if let (Some(layer), Ok(name)) = (layers.get(&removal.layer), removal.name.parse()) {
                let (path, birth) = (layer.label(&name), birth_of(removal.created_at));
                let age = Timestamp::now().duration_since(removal.at).unsigned_abs();
                if present.get(&path) != Some(&birth) {
                    let read = std::mem::take(&mut read);
                    self.depart(layer, &name, birth, Some(removal.extent), read)?;
                } else if age < REMOVAL_TIMEOUT {
                    break;
                }
            }
            self.reach(read);
        }
        // Others were deleted by hand, or by an earlier release.
        let known = self.positions.terminals.iter();
        let known = known.filter_map(|(path, position)| Some((path, position.as_ref()?)));
        let gone =
            known.filter(|(path, it)| it.is_announced() && present.get(*path) != Some(&it.birth));
        for (path, birth) in Vec::from_iter(gone.map(|(path, it)| (path.clone(), it.birth))) {
            let mut names =
                Vec::<Name>::from_iter(path.split('/').filter_map(|it| it.parse().ok()));
            if let Some(name) = names
                .pop()
                .filter(|_| self.settings.selection.may_select(&path))
            {
                let layer = names
                    .iter()
                    .fold(top.clone(), |layer, name| layer.below(name));
                // One that is only out of reach, while the terminal above it is replaced, stays.
                let found = layer.recorded(&name);
                if found.is_none_or(|it| birth_of(it.meta.created_at) != birth) {
                    self.depart(&layer, &name, birth, None, Positions::default())?;
                }
            }
        }
        Ok(())
    }

    /// `extent` is what the journal had when it went, and `read` goes with the last event.
    fn depart(
        &mut self,
        layer: &Context,
        name: &Name,
        birth: u32,
        extent: Option<Extent>,
        mut read: Positions,
    ) -> Result<()> {
        let (path, selection) = (layer.label(name), &self.settings.selection);
        let known = self.positions.get(&path, birth).cloned();
        let is_announced = known.as_ref().is_some_and(Position::is_announced);
        let is_behind = |extent| known.as_ref().is_none_or(|known| known.is_behind(extent));
        let is_selected = selection.may_select(&path) && (is_announced || !selection.needs_tmux());
        if known.is_some() {
            read.terminals.insert(path.clone(), None);
        }
        if !is_selected || !(is_announced || extent.is_some_and(is_behind)) {
            self.reach(read);
            return Ok(());
        }
        let archived = layer.previous(name);
        if let Some(archived) = archived.filter(|it| birth_of(it.meta.created_at) == birth) {
            match self.terminals.get_mut(&path).filter(|_| is_announced) {
                Some(watched) => watched.reconnect(archived)?,
                None => self.watch(archived, Location::default())?,
            }
            // It keeps its position, because it comes back if its successor cannot be started.
            read.terminals.clear();
            return self.let_go(&path, read);
        }
        let was_alive = |known: &Position| !matches!(known.told, Told::Status(PaneStatus::Dead, _));
        let has_lost = match (
            extent,
            self.terminals.get_mut(&path).filter(|_| is_announced),
        ) {
            (_, Some(watched)) => {
                let has_lost = extent.is_some_and(is_behind) || !watched.position.open.is_empty();
                let dead = watched.row.with_status(PaneStatus::Dead, None);
                watched.report(dead, News::default(), &mut self.changes);
                has_lost
            }
            (Some(extent), None) => is_behind(extent) || known.as_ref().is_some_and(was_alive),
            (None, None) => known != Some(Position::after_gap(birth)),
        };
        let gap = PaneEvent::gap(Some(&path), "its journal has been deleted");
        if !is_announced {
            self.reach(read);
            self.changes.push(WatchChange::Changed(gap.into()));
            return Ok(());
        }
        if has_lost {
            self.reach(Positions::of_one(&path, Some(Position::after_gap(birth))));
            self.changes.push(WatchChange::Changed(gap.into()));
        }
        self.remove(&path, read);
        Ok(())
    }

    /// Reports all that a watched terminal has left to tell, and then its removal.
    pub(super) fn let_go(&mut self, path: &str, mut read: Positions) -> Result<()> {
        self.update(path)?;
        while self
            .terminals
            .get(path)
            .is_some_and(|watched| watched.is_behind)
        {
            self.update(path)?;
        }
        let position = self.terminals.get(path).map(|watched| Position {
            told: Told::Absent,
            ..watched.position.clone()
        });
        read.terminals.insert(path.into(), position);
        self.remove(path, read);
        Ok(())
    }

    fn remove(&mut self, path: &str, read: Positions) {
        let unwatched = || {
            let row = Row {
                name: path.into(),
                ..Row::default()
            };
            EventRow::new(row, Location::default())
        };
        let row = self
            .terminals
            .get(path)
            .map_or_else(unwatched, |watched| watched.row.clone());
        self.reach(read);
        self.report_removal(row);
        self.terminals.remove(path);
    }

    /// Must be called before the pane is forgotten, while its output can still be read.
    pub(super) fn report_removal(&mut self, row: EventRow) {
        let mut row = row.with_status(PaneStatus::Dead, None);
        row.output = Some(self.recent_output(row.label()));
        self.changes.push(WatchChange::Removed(row));
    }
}

/// Adds `layer` and those below it by their keys, even the layers of terminals that have gone.
fn add_layers(
    layer: &Context,
    removals: &[(u64, Removal)],
    layers: &mut BTreeMap<String, Context>,
) {
    let store = &layer.endpoint.store;
    if layer.depth() >= MAX_DEPTH || !store.dir().exists() {
        return;
    }
    layers
        .entry(store.key().into())
        .or_insert_with(|| layer.clone());
    let removed = removals
        .iter()
        .filter(|(_, removal)| removal.layer == store.key());
    let mut names = store.names();
    names.extend(removed.filter_map(|(_, removal)| removal.name.parse().ok()));
    for name in names {
        add_layers(&layer.below(&name), removals, layers);
    }
}
