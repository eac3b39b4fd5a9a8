//! Turns each command into a form, a job or a change of view.

use super::{App, Effect, Typing};
use crate::status::PromptKind;
use crate::tui::actions::{change, send, view};
use crate::tui::sources::PreviewContent;
use crate::tui::{Item, Modal, ModalKind, Pager, Role, UiCommand};

impl App {
    pub(super) fn perform(&mut self, command: UiCommand) {
        self.leave_inputs();
        let selected = self.outline.selected().cloned();
        let selected = selected.as_ref();
        if let Some(why_unavailable) = command.why_unavailable(selected) {
            return self.show_toast(format!("no {}: {why_unavailable}", command.caption().1));
        }
        if command.needs_row() {
            self.mark_seen();
        }
        match command {
            UiCommand::NextAlert => self.go_to_alert(self.outline.next_alert()),
            UiCommand::Filter => (self.is_filtering, self.is_zoomed) = (true, false),
            UiCommand::Zoom => self.is_zoomed ^= true,
            UiCommand::NewTerminal => self.open(change::new_terminal(selected)),
            UiCommand::NewTask => self.new_task(selected.cloned()),
            UiCommand::NewSession => self.open(change::new_session(selected)),
            UiCommand::Prune => drop(self.run(change::prune())),
            UiCommand::Palette => self.open(Modal::palette(selected)),
            UiCommand::Theme => {
                (self.theme.is_light, self.theme.is_automatic) = (!self.theme.is_light, false)
            }
            UiCommand::Refresh => self.effects.extend([Effect::Refresh(None), Effect::Redraw]),
            UiCommand::Cancel => self.effects.push(Effect::Cancel),
            UiCommand::Reference => {
                let text = self.reference.map(|render| render());
                self.pager = text.map(|text| Pager::new("Command line", &text));
            }
            UiCommand::Help => self.pager = Some(view::help(self.area.width)),
            UiCommand::Quit => self.quit(),
            _ => selected
                .into_iter()
                .for_each(|item| self.perform_on(command, item)),
        }
    }

    fn perform_on(&mut self, command: UiCommand, item: &Item) {
        let takes_keys = item.question.iter().any(|q| q.kind == PromptKind::Raw);
        match command {
            UiCommand::Attach => {
                let id = self.register_job(format!("attached to {}", item.title), false, None);
                self.effects.push(Effect::Visit(id, item.clone().into()));
            }
            UiCommand::Answer if item.agent.is_some() => drop(self.run(send::read_dialog(item))),
            UiCommand::Answer if takes_keys => self.start_typing(item),
            UiCommand::Answer | UiCommand::Send => self.open(send::send(item)),
            UiCommand::Type => self.start_typing(item),
            UiCommand::Secret => self.open(send::secret(item)),
            UiCommand::Note => self.open(send::note(item)),
            UiCommand::Interrupt => self.open(send::interrupt(item)),
            UiCommand::History => drop(self.run(view::history(item))),
            UiCommand::Journal => drop(self.run(view::journal(item))),
            UiCommand::Copy => self.copy_screen(),
            UiCommand::NewWindow => self.open(change::new_window(item)),
            UiCommand::SplitRight => drop(self.run(change::split(item, true))),
            UiCommand::SplitBelow => drop(self.run(change::split(item, false))),
            UiCommand::Rename => self.open(change::rename(item)),
            UiCommand::Restore => drop(self.run(change::restore(item))),
            UiCommand::Kill => self.open(change::kill(item)),
            _ => self.perform_on_task(command, item, None),
        }
    }

    /// Gives the keyboard back to the tree.
    pub(super) fn leave_inputs(&mut self) {
        (self.is_filtering, self.toast, self.pending_selection) = (false, None, None);
        if let Some(typing) = &mut self.typing {
            typing.is_on = false;
        }
        self.send_queued_keys();
    }

    pub(super) fn open(&mut self, mut modal: Modal) {
        if let Some(fields) = self.drafts.remove(&modal.title) {
            // The placeholders are the new form's, since the defaults may have changed.
            for (field, draft) in modal.fields.iter_mut().zip(fields) {
                (field.text, field.cursor) = (draft.text, draft.cursor);
            }
        }
        self.modal = Some(modal);
    }

    pub(super) fn go_to_alert(&mut self, alert: Option<usize>) {
        match alert {
            Some(index) => {
                self.reveal(index);
                self.mark_seen();
            }
            None => self.show_toast("nobody needs you"),
        }
    }

    fn start_typing(&mut self, item: &Item) {
        match &mut self.typing {
            Some(typing) if typing.item.key == item.key => typing.is_on = true,
            Some(_) => self.show_toast("earlier keys are still on their way"),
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
            Some(PreviewContent::Screen(picture)) => Vec::from_iter(picture.lines()).join("\n"),
            Some(PreviewContent::Log(text)) => text.clone(),
            _ => String::new(),
        };
        match text.trim_end() {
            "" => self.show_toast("there is nothing to copy"),
            text => self.effects.push(Effect::Copy(text.into())),
        }
    }

    fn quit(&mut self) {
        let changes = self.jobs.values().filter(|job| job.is_change);
        let labels = Vec::from_iter(changes.map(|job| format!("Still {}.", job.label)));
        if labels.is_empty() {
            return self.effects.push(Effect::Quit);
        }
        let modal = Modal::new("Quit now?", "", ModalKind::Quit);
        self.open(modal.with_text(Role::Bad, labels.join("\n")));
    }
}
