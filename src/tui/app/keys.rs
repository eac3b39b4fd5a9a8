//! Routes each key to a modal, the pager, a pane, the filter or the tree.

use super::{App, Effect};
use crate::core::Step;
use crate::model::{Key, Text};
use crate::tmux::Visit;
use crate::tui::actions::send;
use crate::tui::input::typed;
use crate::tui::{InputEvent, Modal, ModalEnd, ModalKind, UiCommand};

/// The columns that the preview pans at a time.
const PAN: usize = 20;

impl App {
    pub fn handle(&mut self, input: InputEvent) {
        // Neither a reply of the terminal's nor a key for a form shows where the user is looking.
        let is_for_tree = self.modal.is_none() && !matches!(input, InputEvent::Background { .. });
        match input {
            InputEvent::Background { is_light } if self.theme.is_automatic => {
                self.theme.is_light = is_light
            }
            InputEvent::Background { .. } => {}
            InputEvent::Mouse(kind, column, row) => self.point(kind, column, row),
            _ => self.press(input),
        }
        if is_for_tree {
            self.begin_look();
        }
    }

    pub(super) fn press(&mut self, input: InputEvent) {
        let key = match &input {
            InputEvent::Key(key) => key.clone(),
            _ => String::new(),
        };
        (self.pending_selection, self.toast) = (None, None);
        if key == "Escape" && !self.reports.is_empty() {
            return self.reports.clear();
        }
        // A user who is in the middle of typing has not read the reports, so they stay.
        if self.modal.is_none() && self.typing_target().is_none() {
            self.reports.clear();
        }
        if self.modal.is_none() && self.typing_target().is_some() {
            self.type_key(input, &key);
        } else if key == "C-z" {
            self.effects.push(Effect::Suspend);
        } else if let Some(modal) = &mut self.modal {
            let end = modal.handle(&input);
            self.close_modal(end);
        } else if let Some(pager) = &mut self.pager {
            match key.as_str() {
                _ if pager.handle(&input) => {}
                "y" => self.effects.push(Effect::Copy(pager.text())),
                "q" | "Escape" | "C-c" | "?" => self.pager = self.covered_review.take(),
                key => UiCommand::of_key(key)
                    .into_iter()
                    .for_each(|command| self.perform_in_review(command)),
            }
        } else if self.is_filtering && self.filter.edit(&input) {
            self.outline.set_filter(&self.filter.text);
        } else {
            self.navigate(&key);
        }
    }

    pub(super) fn close_modal(&mut self, end: Option<ModalEnd>) {
        let Some(end) = end else {
            return;
        };
        match end {
            ModalEnd::Closed => {}
            ModalEnd::Run(job) => drop(self.run(job)),
            ModalEnd::Quit => self.effects.push(Effect::Quit),
            ModalEnd::Perform(command) => {
                // The command may open a modal of its own.
                self.modal = None;
                return self.perform(command);
            }
        }
        self.modal = None;
    }

    fn navigate(&mut self, key: &str) {
        let page = (self.area.height as isize - 5).max(1);
        match key {
            "Down" | "j" => self.outline.step(1),
            "Up" | "k" => self.outline.step(-1),
            "NPage" => self.outline.step(page),
            "PPage" => self.outline.step(-page),
            "Home" | "g" => self.outline.step(isize::MIN),
            "End" | "G" => self.outline.step(isize::MAX),
            "Left" => self.outline.close(),
            "Right" => self.outline.open(),
            " " => self.outline.toggle(),
            "<" | "S-Left" => self.pan = self.pan.saturating_sub(PAN),
            ">" | "S-Right" => self.pan += PAN,
            "BTab" => self.go_to_alert(self.outline.previous_alert()),
            "Enter" if self.is_filtering => self.is_filtering = false,
            "Escape" | "C-c" if self.is_filtering => self.clear_filter(),
            "Escape" if self.is_zoomed => self.is_zoomed = false,
            "Escape" => self.clear_filter(),
            _ => UiCommand::of_key(key)
                .into_iter()
                .for_each(|command| self.perform(command)),
        }
    }

    fn type_key(&mut self, input: InputEvent, key: &str) {
        match &mut self.typing {
            Some(typing) if key == Visit::BACK => typing.is_on = false,
            Some(typing) => typing.queue.push_back(input),
            None => {}
        }
        self.send_queued_keys();
    }

    /// Sends the queued keys, unless the previous ones are still being sent.
    pub(super) fn send_queued_keys(&mut self) {
        let Some(typing) = self.typing.as_mut().filter(|typing| typing.job.is_none()) else {
            return;
        };
        let (mut steps, mut is_paste) = (Vec::new(), false);
        while let Some(input) = typing.queue.pop_front() {
            match (input, steps.last_mut()) {
                (InputEvent::Paste(text), None) => {
                    // Bracketed paste is used only for line breaks, since not every program
                    // supports it.
                    is_paste = text.contains(['\r', '\n']);
                    steps.push(Step::Text(Text(text.into())));
                    break;
                }
                (InputEvent::Key(key), Some(Step::Text(text))) if typed(&key).is_some() => {
                    text.0.extend(key.bytes())
                }
                (InputEvent::Key(key), _) if typed(&key).is_some() => {
                    steps.push(Step::Text(Text(key.into())))
                }
                (InputEvent::Key(key), _) if key.parse::<Key>().is_ok() => {
                    steps.push(Step::Key(key))
                }
                (paste @ InputEvent::Paste(_), _) => {
                    typing.queue.push_front(paste);
                    break;
                }
                _ => {}
            }
        }
        if steps.is_empty() {
            self.typing.take_if(|typing| !typing.is_on);
            return;
        }
        let job = send::keys(&typing.item, steps, is_paste);
        let id = self.run(job);
        if let Some(typing) = &mut self.typing {
            typing.job = Some(id);
        }
    }

    /// Shows a modal notice, because the rest of a half-typed word must not be taken as commands.
    pub(super) fn stop_typing(&mut self, why: &str) {
        if let Some(typing) = self.typing.take().filter(|typing| typing.is_on) {
            let title = format!("Typing into {} has stopped", typing.item.title);
            let text = format!("Reason: {why}.");
            self.modal = Some(Modal::new(title, text, ModalKind::Notice));
        }
    }
}
