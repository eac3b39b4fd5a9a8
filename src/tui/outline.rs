//! Which rows of the tree are shown, and which is selected.

use std::collections::BTreeSet;

use crate::tui::{Item, ItemKind};

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    /// Indexes into `items`.
    pub shown: Vec<usize>,
    selected: Option<usize>,
    folded: BTreeSet<String>,
    filter: String,
    /// The first line on screen, and whether to scroll so that the selected row stays visible.
    pub top: usize,
    pub follows_selection: bool,
}

impl Outline {
    pub fn selected(&self) -> Option<&Item> {
        self.items.get(self.selected?)
    }

    pub fn is_selected(&self, index: usize) -> bool {
        self.selected == Some(index)
    }

    /// Replaces the rows. The selection follows its row, or keeps its index if the row has gone.
    pub fn replace(&mut self, items: Vec<Item>) {
        let key = self.selected().map(|item| item.key.clone());
        self.items = items;
        self.selected = key.and_then(|key| self.find(&key)).or(self.selected);
        self.lay_out();
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        self.items.iter().position(|item| item.key == key)
    }

    pub fn set_filter(&mut self, words: &str) {
        self.filter = words.trim().to_lowercase();
        self.follows_selection = true;
        let fits = |item: &Item| item.kind != ItemKind::Heading && item.matches(&self.filter);
        if !self.selected().is_some_and(fits) {
            self.selected = self.items.iter().position(fits);
        }
        self.lay_out();
    }

    /// The descendants of a row.
    pub fn below(&self, index: usize) -> &[Item] {
        let (rest, depth) = (&self.items[index + 1..], self.items[index].depth);
        let deeper = rest.iter().take_while(|item| item.depth > depth);
        &rest[..deeper.count()]
    }

    /// While there is a filter, no row counts as folded.
    pub fn is_folded(&self, index: usize) -> bool {
        self.filter.is_empty() && self.folded.contains(&self.items[index].key)
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        let is_above = |item: &Item| item.depth < self.items[index].depth;
        self.items[..index].iter().rposition(is_above)
    }

    fn lay_out(&mut self) {
        let fits = |item: &Item| {
            self.filter.is_empty() || (item.kind != ItemKind::Heading && item.matches(&self.filter))
        };
        let (mut shown, mut index) = (Vec::new(), 0);
        while let Some(item) = self.items.get(index) {
            let below = self.below(index);
            shown.extend((fits(item) || below.iter().any(fits)).then_some(index));
            index += 1 + if self.is_folded(index) {
                below.len()
            } else {
                0
            };
        }
        self.shown = shown;
        let (wanted, selectable) = (self.selected.unwrap_or(0), self.selectable());
        let next = selectable.iter().find(|index| **index >= wanted);
        self.selected = next.or(selectable.last()).copied();
    }

    fn selectable(&self) -> Vec<usize> {
        let is_selectable = |index: &usize| self.items[*index].kind != ItemKind::Heading;
        self.shown.iter().copied().filter(is_selectable).collect()
    }

    /// Selects a row, and unfolds whatever hides it.
    pub fn select(&mut self, index: usize) {
        let mut ancestor = index;
        while let Some(parent) = self.parent(ancestor) {
            self.folded.remove(&self.items[parent].key);
            ancestor = parent;
        }
        (self.selected, self.follows_selection) = (Some(index), true);
        self.lay_out();
    }

    pub fn step(&mut self, rows: isize) {
        let selectable = self.selectable();
        if let Some(at) = selectable.iter().position(|index| self.is_selected(*index)) {
            self.select(selectable[at.saturating_add_signed(rows).min(selectable.len() - 1)]);
        }
    }

    /// Folds the selected row, or else moves to its parent.
    pub fn close(&mut self) {
        match self.selected {
            Some(at) if !self.below(at).is_empty() && !self.is_folded(at) => self.toggle(),
            Some(at) if self.items[at].depth > 1 => self.select(self.parent(at).unwrap_or(at)),
            _ => {}
        }
    }

    /// Unfolds the selected row, or else moves to its first child.
    pub fn open(&mut self) {
        match self.selected {
            Some(at) if self.is_folded(at) => self.toggle(),
            Some(at) if !self.below(at).is_empty() => self.step(1),
            _ => {}
        }
    }

    pub fn toggle(&mut self) {
        if let Some(at) = self.selected.filter(|at| !self.below(*at).is_empty()) {
            let key = &self.items[at].key;
            if !self.folded.remove(key) {
                self.folded.insert(key.clone());
            }
            self.lay_out();
        }
    }

    /// The rows that need a human, including those that a fold or the filter hides.
    pub fn alerts(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.items.len()).filter(|index| self.items[*index].is_alert)
    }

    /// The first alert after the selection, wrapping around.
    pub fn next_alert(&self) -> Option<usize> {
        let after = self.alerts().find(|index| Some(*index) > self.selected);
        after.or_else(|| self.alerts().next())
    }

    pub fn previous_alert(&self) -> Option<usize> {
        let before = self.alerts().rfind(|index| Some(*index) < self.selected);
        before.or_else(|| self.alerts().next_back())
    }
}
