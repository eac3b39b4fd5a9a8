//! Who gets each key: a modal, the pager, a pane, the filter, or the tree.

use super::{App, Effect};
use crate::core::Step;
use crate::model::{Key, Text};
use crate::tmux::Visit;
use crate::tui::actions::speak;
use crate::tui::command::Command;
use crate::tui::input::{Input, typed};
use crate::tui::modal::{Modal, Purpose, Verdict};

/// The columns that the preview pans at a time.
const PAN: usize = 20;

impl App {
    pub fn take(&mut self, input: Input) {
        match input {
            Input::Background { is_light } if self.theme.is_automatic => {
                self.theme.is_light = is_light
            }
            Input::Background { .. } => {}
            Input::Mouse(kind, column, row) => self.point(kind, column, row),
            _ => self.press(input),
        }
    }

    pub(super) fn press(&mut self, input: Input) {
        let key = match &input {
            Input::Key(key) => key.clone(),
            _ => String::new(),
        };
        (self.awaited, self.toast) = (None, None);
        if key == "Escape" && !self.reports.is_empty() {
            return self.reports.clear();
        }
        // Someone in the middle of typing has not read them.
        if self.modal.is_none() && self.typed_into().is_none() {
            self.reports.clear();
        }
        if self.modal.is_none() && self.typed_into().is_some() {
            self.type_key(input, &key);
        } else if key == "C-z" {
            self.effects.push(Effect::Suspend);
        } else if let Some(modal) = &mut self.modal {
            let verdict = modal.take(&input);
            self.conclude(verdict);
        } else if let Some(pager) = &mut self.pager {
            match key.as_str() {
                _ if pager.take(&input) => {}
                "y" => self.effects.push(Effect::Copy(pager.text())),
                "q" | "Escape" | "C-c" | "?" => self.pager = None,
                _ => {}
            }
        } else if self.is_filtering && self.filter.edit(&input) {
            self.outline.set_filter(&self.filter.text);
        } else {
            self.steer(&key);
        }
    }

    pub(super) fn conclude(&mut self, verdict: Option<Verdict>) {
        let Some(verdict) = verdict else {
            return;
        };
        let mut next = None;
        match verdict {
            Verdict::Closed => {}
            Verdict::Run(job) => drop(self.run(job)),
            Verdict::Perform(command) => next = Some(command),
            Verdict::Quit => self.effects.push(Effect::Quit),
        }
        self.modal = None;
        next.into_iter().for_each(|command| self.perform(command));
    }

    fn steer(&mut self, key: &str) {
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
            "BTab" => self.go_to_call(self.outline.previous_call()),
            "Enter" if self.is_filtering => self.is_filtering = false,
            "Escape" | "C-c" if self.is_filtering => self.clear_filter(),
            "Escape" if self.is_zoomed => self.is_zoomed = false,
            "Escape" => self.clear_filter(),
            _ => Command::of_key(key)
                .into_iter()
                .for_each(|command| self.perform(command)),
        }
    }

    fn type_key(&mut self, input: Input, key: &str) {
        match &mut self.typing {
            Some(typing) if key == Visit::BACK => typing.is_on = false,
            Some(typing) => typing.queue.push_back(input),
            None => {}
        }
        self.type_on();
    }

    /// Sends what has been typed, unless the keys before it are still on their way.
    pub(super) fn type_on(&mut self) {
        let Some(typing) = self.typing.as_mut().filter(|typing| typing.job.is_none()) else {
            return;
        };
        let (mut steps, mut is_paste) = (Vec::new(), false);
        while let Some(input) = typing.queue.pop_front() {
            match (input, steps.last_mut()) {
                (Input::Paste(text), None) => {
                    // Only a line break needs the brackets, which not every program understands.
                    is_paste = text.contains(['\r', '\n']);
                    steps.push(Step::Text(Text(text.into())));
                    break;
                }
                (Input::Key(key), Some(Step::Text(text))) if typed(&key).is_some() => {
                    text.0.extend(key.bytes())
                }
                (Input::Key(key), _) if typed(&key).is_some() => {
                    steps.push(Step::Text(Text(key.into())))
                }
                (Input::Key(key), _) if key.parse::<Key>().is_ok() => steps.push(Step::Key(key)),
                (paste @ Input::Paste(_), _) => {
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
        let job = speak::keys(&typing.item, steps, is_paste);
        let id = self.run(job);
        self.typing
            .iter_mut()
            .for_each(|typing| typing.job = Some(id));
    }

    /// The human may be in the middle of a word, whose letters must not become commands.
    pub(super) fn stop_typing(&mut self, why: &str) {
        if let Some(typing) = self.typing.take().filter(|typing| typing.is_on) {
            let title = format!("Typing into {} has stopped", typing.item.title);
            self.modal = Some(Modal::new(
                title,
                format!("Reason: {why}."),
                Purpose::Notice,
            ));
        }
    }
}
