//! Deciding that the user has looked at an agent that has finished.
//!
//! It takes a key or a click, since a dashboard that is left open has nobody in front of it. A row
//! that the selection only passes over does not count.

use std::time::{Duration, Instant};

use super::{App, Effect, Hit};
use crate::tui::Item;

/// How long a row has to stay selected.
const LOOK: Duration = Duration::from_millis(700);

impl App {
    /// The selected row, if it is unseen and its preview is on the screen.
    fn unseen_in_view(&self) -> Option<&Item> {
        let has_preview = self.hits.iter().any(|(_, hit)| *hit == Hit::Preview);
        let is_in_view = has_preview && self.modal.is_none() && self.pager.is_none();
        self.outline
            .selected()
            .filter(|item| item.attention.unseen && is_in_view)
    }

    /// Call this after each input that the tree gets.
    pub(super) fn begin_look(&mut self) {
        let key = self.unseen_in_view().map(|item| item.key.clone());
        if key.as_ref() != self.look.as_ref().map(|(key, _)| key) {
            self.look = key.map(|key| (key, Instant::now() + LOOK));
        }
    }

    /// Ends a look that has lasted long enough.
    pub fn end_look(&mut self) {
        let ended = self.look.take_if(|(_, until)| *until <= Instant::now());
        if ended.is_some_and(|(key, _)| self.outline.selected().is_some_and(|item| item.key == key))
        {
            self.mark_seen();
        }
    }

    /// Marks the selected row at once, because the user went to it or acts on it.
    pub(super) fn mark_seen(&mut self) {
        let Some(item) = self.unseen_in_view().cloned() else {
            return;
        };
        let finished = item.attention.finished.iter();
        self.listings
            .seen
            .extend(finished.map(|finished| (item.key.clone(), finished.clone())));
        self.effects.push(Effect::MarkSeen(item.into()));
    }
}
