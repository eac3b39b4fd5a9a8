//! Finding the option that a caller's words name, in a list that may be longer than the screen.

use std::collections::{BTreeSet, HashSet};

use super::open_menu::{Direction, OpenMenu};
use crate::model::Result;
use crate::status::menu::{Controls, Likeness, Menu, MenuOption};
use crate::text::abridged;

/// The characters that a refusal spends on the labels that it lists.
const MAX_LISTED: usize = 400;

/// The options that some words name best.
pub struct Named {
    pub likeness: Likeness,
    pub found: Vec<usize>,
}

pub fn best_matches(options: &[MenuOption], words: &str) -> Option<Named> {
    let likeness = options.iter().filter_map(|it| it.likeness(words)).min()?;
    let found = (0..options.len()).filter(|at| options[*at].likeness(words) == Some(likeness));
    Some(Named {
        likeness,
        found: found.collect(),
    })
}

impl OpenMenu<'_> {
    /// The whole label of the one option that `words` name. Anything but an exact label has to be
    /// compared with every option, so the list is scrolled through.
    pub(super) fn label_for(&mut self, words: &str) -> Result<String> {
        let before = self.selection()?.label.clone();
        let mut matches = BTreeSet::new();
        self.scroll_until(|menu| {
            let rated = |it: &MenuOption| Some((it.likeness(words)?, it.label.clone()));
            matches.extend(menu.options.iter().filter_map(rated));
            matches
                .first()
                .is_some_and(|(best, _)| *best == Likeness::Exact)
        })?;
        let best = matches.first().map(|(likeness, _)| *likeness);
        let found = matches.iter().filter(|(it, _)| Some(*it) == best);
        let found = Vec::from_iter(found.map(|(_, label)| label));
        if let [label] = found[..] {
            return Ok(label.clone());
        }
        // The refusal holds whether or not the selection can be put back.
        let _ = self.move_to(&before);
        let shown = Vec::from_iter(self.menu.options.iter().map(|option| &option.label));
        let listed = |labels| abridged(&format!("{labels:?}"), MAX_LISTED);
        Err(self.refusal(match found.len() {
            0 => format!(
                "no option matches {words:?}; the screen has {}",
                listed(shown)
            ),
            count => format!("{words:?} matches {count} options: {}", listed(found)),
        }))
    }

    /// Scrolls until the screen passes a test, or has shown every option.
    pub(super) fn scroll_until(&mut self, mut passes: impl FnMut(&Menu) -> bool) -> Result<()> {
        if passes(&self.menu) || self.menu.is_whole {
            return Ok(());
        }
        let directions = match self.menu.controls {
            Controls::Finder {
                grows_upwards: true,
            } => [Direction::Back, Direction::Forward],
            _ => [Direction::Forward, Direction::Back],
        };
        for direction in directions {
            let mut seen = HashSet::from([self.view()?]);
            while self.press(direction.leap(self.menu.controls))? {
                // A view that comes again means that the list goes round.
                if passes(&self.menu) || !seen.insert(self.view()?) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// What tells one place in the list from another.
    fn view(&self) -> Result<(usize, Vec<String>)> {
        let labels = self.menu.options.iter().map(|option| option.label.clone());
        Ok((self.selected()?, labels.collect()))
    }
}
