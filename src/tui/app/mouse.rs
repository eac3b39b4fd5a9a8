//! Clicks, drags and the wheel. Drawing records what each part of a frame is.

use std::time::{Duration, Instant};

use ratatui::layout::Position;

use super::App;
use crate::tui::input::Mouse;
use crate::tui::{InputEvent, Modal, ModalEnd, UiCommand};

const DOUBLE_CLICK: Duration = Duration::from_millis(400);

#[derive(Clone, Debug, PartialEq)]
pub enum Hit {
    /// A button that stands for a key.
    Key(&'static str),
    Command(UiCommand),
    Tree,
    /// A row, and its fold mark, by the row's key.
    Row(String),
    Fold(String),
    Divider,
    Preview,
    /// One pane of a window in the preview.
    Pane(String),
    Field(usize),
    MenuItem(usize),
    /// A file in a review's list.
    Section(usize),
    Modal,
    /// The rest of the screen while a modal is open.
    Outside,
}

impl App {
    pub(super) fn point(&mut self, kind: Mouse, column: u16, row: u16) {
        let at = Position::new(column, row);
        let under = self.hits.iter().rfind(|(area, _)| area.contains(at));
        let hit = under.map(|(_, hit)| hit.clone());
        let is_repeated = kind == Mouse::Press && {
            let last = self.last_press.replace(((column, row), Instant::now()));
            last.is_some_and(|(position, at)| {
                position == (column, row) && at.elapsed() < DOUBLE_CLICK
            })
        };
        match kind {
            Mouse::Drag if self.is_dragging => self.tree_width = Some(column + 1),
            Mouse::Drag => {}
            Mouse::Release => self.is_dragging = false,
            Mouse::Wheel(rows) => self.wheel(rows, hit),
            _ if !self.reports.is_empty() => self.reports.clear(),
            // The second click of a double click was not meant for the modal that the first opened.
            Mouse::Press if is_repeated && self.modal.is_some() => {}
            Mouse::Press => hit.into_iter().for_each(|hit| self.click(hit, is_repeated)),
            Mouse::RightPress if self.modal.is_none() && self.pager.is_none() => {
                if let Some(Hit::Row(key) | Hit::Fold(key) | Hit::Pane(key)) = hit {
                    self.select_row(&key);
                }
                self.perform(UiCommand::Palette);
            }
            Mouse::RightPress => {}
        }
    }

    fn wheel(&mut self, rows: isize, hit: Option<Hit>) {
        if let Some(modal) = &mut self.modal {
            modal.scroll_by(rows);
        } else if let Some(pager) = &mut self.pager {
            pager.scroll_by(rows);
        } else if matches!(hit, Some(Hit::Tree | Hit::Row(_) | Hit::Fold(_))) {
            self.outline.top = self.outline.top.saturating_add_signed(rows);
            self.outline.follows_selection = false;
        } else if matches!(hit, Some(Hit::Preview | Hit::Pane(_)))
            && rows < 0
            && self.jobs.values().all(|job| job.is_change)
        {
            self.perform(UiCommand::History);
        }
    }

    /// Selects the row with this key. Returns whether it still exists.
    fn select_row(&mut self, key: &str) -> bool {
        let found = self.outline.find(key);
        self.leave_inputs();
        found.map(|index| self.reveal(index)).is_some()
    }

    fn click(&mut self, hit: Hit, is_repeated: bool) {
        match hit {
            Hit::Key(key) => self.press(InputEvent::Key(key.into())),
            _ if self.modal.is_some() => {
                let end = self.modal.as_mut().and_then(|modal| click_in(modal, &hit));
                self.close_modal(end);
            }
            Hit::Command(command) => self.perform(command),
            Hit::Fold(key) if self.select_row(&key) => self.outline.toggle(),
            Hit::Row(key)
                if is_repeated && self.outline.selected().is_some_and(|item| item.key == key) =>
            {
                self.perform(UiCommand::Attach)
            }
            Hit::Preview if is_repeated => self.perform(UiCommand::Attach),
            Hit::Row(key) | Hit::Pane(key) => drop(self.select_row(&key)),
            Hit::Section(index) => self
                .pager
                .iter_mut()
                .for_each(|pager| pager.go_to_section(index)),
            Hit::Divider => self.is_dragging = true,
            _ => {}
        }
    }
}

fn click_in(modal: &mut Modal, hit: &Hit) -> Option<ModalEnd> {
    match *hit {
        Hit::Field(index) if index < modal.fields.len() => modal.focus = index,
        Hit::MenuItem(index) if index < modal.choices.len() => {
            modal.chosen = index;
            return modal.accept();
        }
        // A stray click must not discard typed text.
        Hit::Outside if modal.fields.iter().all(|field| field.text.is_empty()) => {
            return Some(ModalEnd::Closed);
        }
        _ => {}
    }
    None
}
