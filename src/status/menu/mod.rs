//! Menus: the question on a screen, its options, and which of them is selected.
//!
//! Each reader knows one way of drawing a menu. It accepts only a menu that is still in use, which
//! it tells from the cursor and from what follows the menu.

mod bar;
mod boxed;
mod clack;
mod finder;
mod frame;
mod list;
mod option;
mod pointer;
#[cfg(test)]
mod tests;

pub use option::{Likeness, MenuOption};

use super::wording::asks_for_secret;
use super::{Prompt, PromptKind};
use crate::text::picture::PaneScreen;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Menu {
    /// Empty if it is off the screen, or the menu has none.
    pub question: String,
    /// The options that the screen shows, in its order.
    pub options: Vec<MenuOption>,
    /// A dialog box's buttons, which Tab goes through.
    pub buttons: Vec<MenuOption>,
    /// The button that has the focus while Enter accepts the selected option.
    pub accepting_button: Option<usize>,
    pub controls: Controls,
    /// Something shows that the menu has no options besides these.
    pub is_whole: bool,
}

/// Which keys work a menu.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Controls {
    /// Up and Down move, and Space ticks a checkbox.
    #[default]
    List,
    /// The same, but Enter accepts the option that Space has marked, and not the selected one.
    RadioList,
    /// Left and Right move.
    Row,
    /// fzf. The page keys move too, and Tab ticks, since Space would go into the search.
    Finder { grows_upwards: bool },
}

impl Menu {
    pub fn read(screen: &PaneScreen) -> Option<Self> {
        let mut lines = screen.picture.whole_lines();
        lines.truncate(lines.iter().rposition(|line| !line.is_blank())? + 1);
        let readers = [
            boxed::read,
            finder::read,
            clack::read,
            pointer::read,
            bar::read,
        ];
        let mut menu = readers.iter().find_map(|read| read(screen, &lines))?;
        // If several options look selected, none is known to be.
        if menu.selected().is_none() {
            menu.options.iter_mut().for_each(|it| it.selected = false);
        }
        Some(menu)
    }

    /// What a reply lists: the options, or else the buttons if one of them has the focus.
    pub fn choices(&self) -> &[MenuOption] {
        match self.options.is_empty() && self.focused_button().is_some() {
            true => &self.buttons,
            false => &self.options,
        }
    }

    /// The index of the selected option, if exactly one is seen to be.
    pub fn selected(&self) -> Option<usize> {
        only(&self.options, |option| option.selected)
    }

    pub fn focused_button(&self) -> Option<usize> {
        only(&self.buttons, |button| button.selected)
    }
}

impl Prompt {
    /// Whether the screen is worth reading for a menu. A line editor's prompt is not.
    pub fn may_be_menu(&self) -> bool {
        let has = |sign| self.rests_on(sign);
        let is_line = has("unfinished-line") && !self.text.starts_with('?');
        self.kind == PromptKind::Raw || (has("raw-mode") && !is_line)
    }

    /// Takes the question and the options of the menu that is asking.
    pub fn take_from(&mut self, menu: &Menu) {
        if !menu.question.is_empty() {
            self.text.clone_from(&menu.question);
        }
        self.options = menu.choices().into();
        if !self.options.is_empty() {
            // Words such as "token" or "press Enter" in a menu do not make it take a line.
            self.kind = PromptKind::Raw;
            self.evidence.push("menu".into());
        } else if asks_for_secret(&menu.question) {
            // It is a box with a text field.
            self.kind = PromptKind::Secret;
        }
    }
}

/// The index of the item that passes a test, if no other does.
fn only<T>(items: &[T], test: impl Fn(&T) -> bool) -> Option<usize> {
    let mut passed = (0..items.len()).filter(|at| test(&items[*at]));
    passed.next().filter(|_| passed.next().is_none())
}
