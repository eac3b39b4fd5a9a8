//! From a command to a form, a job or a change of view.

use super::{App, Effect, Typing};
use crate::status::PromptKind;
use crate::tui::actions::{change, look, speak};
use crate::tui::command::Command;
use crate::tui::item::Item;
use crate::tui::modal::{Modal, Purpose};
use crate::tui::pager::Pager;
use crate::tui::sources::Shown;
use crate::tui::theme::Tone;

impl App {
    pub(super) fn perform(&mut self, command: Command) {
        self.leave_inputs();
        let selected = self.outline.selected().cloned();
        let selected = selected.as_ref();
        if let Some(objection) = command.objection(selected) {
            return self.say(format!("no {}: {objection}", command.caption().1));
        }
        match command {
            Command::NextCall => self.go_to_call(self.outline.next_call()),
            Command::Filter => (self.is_filtering, self.is_zoomed) = (true, false),
            Command::Zoom => self.is_zoomed ^= true,
            Command::NewTerminal => self.open(change::new_terminal(selected)),
            Command::NewTask => self.open(change::new_task(selected)),
            Command::NewSession => self.open(change::new_session(selected)),
            Command::Prune => drop(self.run(change::prune())),
            Command::Palette => self.open(Modal::palette(selected)),
            Command::Theme => {
                (self.theme.is_light, self.theme.is_automatic) = (!self.theme.is_light, false)
            }
            Command::Refresh => self.effects.extend([Effect::Refresh(None), Effect::Redraw]),
            Command::Cancel => self.effects.push(Effect::Cancel),
            Command::Reference => {
                self.pager = Some(Pager::new("Command line", &(self.reference)()))
            }
            Command::Help => self.pager = Some(look::help(self.area.width)),
            Command::Quit => self.quit(),
            _ => selected
                .into_iter()
                .for_each(|item| self.perform_on(command, item)),
        }
    }

    fn perform_on(&mut self, command: Command, item: &Item) {
        let takes_keys = item
            .question
            .as_ref()
            .is_some_and(|q| q.kind == PromptKind::Raw);
        match command {
            Command::Attach => {
                let id = self.enlist(format!("attached to {}", item.title), false);
                self.effects.push(Effect::Visit(id, item.clone().into()));
            }
            Command::Answer if item.agent.is_some() => drop(self.run(speak::read_dialog(item))),
            Command::Answer if takes_keys => self.start_typing(item),
            Command::Answer | Command::Send => self.open(speak::send(item)),
            Command::Type => self.start_typing(item),
            Command::Secret => self.open(speak::secret(item)),
            Command::Note => self.open(speak::note(item)),
            Command::Interrupt => self.open(speak::interrupt(item)),
            Command::History => drop(self.run(look::history(item))),
            Command::Journal => drop(self.run(look::journal(item))),
            Command::Diff => drop(self.run(look::diff(item))),
            Command::Copy => self.copy_screen(),
            Command::NewWindow => self.open(change::new_window(item)),
            Command::SplitRight => drop(self.run(change::split(item, true))),
            Command::SplitBelow => drop(self.run(change::split(item, false))),
            Command::Rename => self.open(change::rename(item)),
            Command::Kill => self.open(change::kill(item)),
            Command::Merge => self.open(change::merge(item)),
            Command::Abort => self.open(change::abort(item)),
            _ => {}
        }
    }

    /// Gives the keyboard back to the tree.
    pub(super) fn leave_inputs(&mut self) {
        (self.is_filtering, self.toast, self.awaited) = (false, None, None);
        self.typing
            .iter_mut()
            .for_each(|typing| typing.is_on = false);
        self.type_on();
    }

    fn open(&mut self, mut modal: Modal) {
        if let Some(fields) = self.drafts.remove(&modal.title) {
            modal.fields = fields;
        }
        self.modal = Some(modal);
    }

    pub(super) fn go_to_call(&mut self, call: Option<usize>) {
        match call {
            Some(index) => self.reveal(index),
            None => self.say("nobody needs you"),
        }
    }

    fn start_typing(&mut self, item: &Item) {
        match &mut self.typing {
            Some(typing) if typing.item.key == item.key => typing.is_on = true,
            Some(_) => self.say("earlier keys are still on their way"),
            None => {
                self.typing = Some(Typing {
                    item: item.clone(),
                    queue: Default::default(),
                    job: None,
                    is_on: true,
                });
            }
        }
    }

    fn copy_screen(&mut self) {
        let text = match self.shown() {
            Some(Shown::Screen(picture)) => Vec::from_iter(picture.lines()).join("\n"),
            Some(Shown::Log(text)) => text.clone(),
            _ => String::new(),
        };
        match text.trim_end() {
            "" => self.say("there is nothing to copy"),
            text => self.effects.push(Effect::Copy(text.into())),
        }
    }

    fn quit(&mut self) {
        let changes = self.jobs.values().filter(|job| job.is_change);
        let labels = Vec::from_iter(changes.map(|job| format!("Still {}.", job.label)));
        match labels.is_empty() {
            true => self.effects.push(Effect::Quit),
            false => self.open(
                Modal::new("Quit now?", "", Purpose::Quit).saying(Tone::Bad, labels.join("\n")),
            ),
        }
    }
}
