//! Moving a menu's selection to the option that a caller has named.
//!
//! Only keys that move are pressed here, and Space in a list of radio buttons. The key that
//! confirms is handed back, once the screen has shown the option selected and has stayed so.

mod open_menu;
mod search;

use std::time::Instant;

use self::open_menu::{Direction, OpenMenu};
use self::search::{Named, best_matches};
use crate::core::{Keyboard, Pane};
use crate::model::{Key, Result};
use crate::status::menu::{Controls, Likeness, Menu};

/// How often the selection may be found to have slipped before the menu counts as unsteady.
const ATTEMPTS: usize = 3;

/// What to do with an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confirm {
    Accept,
    /// Tick or clear its checkbox.
    Toggle,
}

/// Selects the option that `words` name, and returns the key that confirms it.
pub fn select_option(
    pane: &mut Pane,
    keyboard: &Keyboard,
    (words, confirm): (&str, Confirm),
    deadline: Instant,
) -> Result<Key> {
    let mut open = OpenMenu::find(pane, keyboard, deadline)?;
    if let Some(button) = named_button(&open.menu, words) {
        if confirm == Confirm::Toggle {
            return Err(open.refusal("that is a button, and has no checkbox"));
        }
        open.until_steady(|open| open.focus(Some(button)))?;
        return Ok(Key::ENTER);
    }
    if !open.menu.options.is_empty() && !open.menu.buttons.is_empty() {
        open.focus(open.menu.accepting_button)?;
    }
    let label = open.label_for(words)?;
    open.until_steady(|open| open.move_to(&label))?;
    let is_ticked = |open: &OpenMenu<'_>| open.selection().map(|option| option.checked);
    match (confirm, open.menu.controls, is_ticked(&open)?) {
        (Confirm::Toggle, Controls::Finder { .. }, Some(_)) => Ok(Key::TAB),
        (Confirm::Toggle, Controls::Finder { .. }, None) => {
            Err(open.refusal("this fzf takes only one option, and cannot tick any"))
        }
        (Confirm::Toggle, ..) => Ok(Key::SPACE),
        (Confirm::Accept, Controls::RadioList, Some(false)) => {
            open.insist(Key::SPACE)?;
            open.until_steady(|open| open.move_to(&label))?;
            match is_ticked(&open)? {
                Some(true) => Ok(Key::ENTER),
                _ => Err(open.refusal(format!("Space did not mark {label:?}"))),
            }
        }
        (Confirm::Accept, Controls::List, Some(false)) => {
            pane.warn(format!(
                "Enter accepts what is ticked, and {label:?} was not"
            ));
            Ok(Key::ENTER)
        }
        (Confirm::Accept, ..) => Ok(Key::ENTER),
    }
}

/// The button that `words` name, unless they name an option as well.
fn named_button(menu: &Menu, words: &str) -> Option<usize> {
    let Named { likeness, found } = best_matches(&menu.buttons, words)?;
    let rival = best_matches(&menu.options, words).map(|named| named.likeness);
    let is_meant = menu.options.is_empty()
        || (likeness < Likeness::Part && rival.is_none_or(|rival| likeness < rival));
    (is_meant && found.len() == 1).then(|| found[0])
}

impl OpenMenu<'_> {
    /// Repeats a move until the screen stays as that leaves it.
    fn until_steady(&mut self, make_move: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        for _ in 0..ATTEMPTS {
            make_move(self)?;
            if self.stays_still()? {
                return Ok(());
            }
        }
        Err(self.refusal("the selection keeps moving"))
    }

    /// Presses Tab until this button has the focus, or none has.
    fn focus(&mut self, button: Option<usize>) -> Result<()> {
        // One round takes in the buttons, and a list or a field.
        for _ in 0..=self.menu.buttons.len() + 1 {
            if self.menu.focused_button() == button {
                return Ok(());
            }
            self.insist(Key::TAB)?;
        }
        Err(self.refusal("Tab does not bring the focus there"))
    }

    /// Moves to the option with exactly this label.
    fn move_to(&mut self, label: &str) -> Result<()> {
        let is_shown = |menu: &Menu| menu.options.iter().any(|option| option.label == label);
        self.scroll_until(is_shown)?;
        let mut turns = 0;
        let mut last = None;
        loop {
            let selected = self.selected()?;
            let mut places =
                (0..self.menu.options.len()).filter(|at| self.menu.options[*at].label == label);
            let direction = match (places.next(), places.next()) {
                (None, _) => return Err(self.refusal(format!("{label:?} has left the screen"))),
                (_, Some(_)) => return Err(self.refusal(format!("{label:?} is there twice"))),
                (Some(at), _) if at == selected => return Ok(()),
                (Some(at), _) if at < selected => Direction::Back,
                _ => Direction::Forward,
            };
            turns += usize::from(last.replace(direction).is_some_and(|it| it != direction));
            if turns == ATTEMPTS {
                let why = format!("the selection skips {label:?}, which may be disabled");
                return Err(self.refusal(why));
            }
            self.insist(direction.step(self.menu.controls))?;
        }
    }
}
