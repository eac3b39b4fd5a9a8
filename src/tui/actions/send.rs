//! Sending input to a pane, and leaving notes for the agent that drives it.

use super::{RowAction, confirm};
use crate::core::Step;
use crate::model::Result;
use crate::status::{PromptKind, agent::Agent, agent::Dialog};
use crate::text::one_line;
use crate::tui::{Field, Form, Item, Job, JobResult, JobTarget, MenuItem, Modal, ModalKind, Role};

/// The form for sending: a message if the row is an agent, and otherwise a line.
pub fn send(item: &Item) -> Modal {
    let kind = item.question.as_ref().map(|question| question.kind);
    let plain_line = Field::new("Line", "typed as it is, then Enter");
    match &item.agent {
        _ if kind == Some(PromptKind::Secret) => secret(item),
        Some(_) => tell(item, "Tell", ""),
        None if kind.is_some() => line(item, "Answer", Field::new("Answer", "")),
        None => line(item, "Send to", plain_line),
    }
}

pub fn secret(item: &Item) -> Modal {
    let mut field = Field::new("Secret", "never shown or stored");
    field.is_secret = true;
    line(item, "Secret for", field)
}

fn line(item: &Item, title: &str, field: Field) -> Modal {
    let is_secret = field.is_secret;
    let mut form = Form::new(format!("{title} {}", item.title), "Send", [field]);
    if let Some(question) = &item.question {
        form = form.with_text(Role::Alert, &question.text);
    }
    form.runs_on(item, "sending to", move |target, [text]| {
        if target.act(RowAction::CheckLine { is_secret })?.takes_single_keys {
            let warning = "It reads single keys, and pairmux does not know its screen. Any letter may \
                act as a command, and the Enter will accept whatever it is asking.";
            let send = move |target: JobTarget<'_>, []: [String; 0]| send_line(&target, text);
            let ask = confirm("Send anyway to", target.item, warning);
            return Ok(JobResult::Modal(ask.runs_on(target.item, "sending to", send).into()));
        }
        send_line(&target, text)
    })
}

fn send_line(target: &JobTarget<'_>, text: String) -> Result<JobResult> {
    target.act(RowAction::SendLine(text))?;
    target.toast("sent to")
}

/// A message from a review, which starts with the file that is being read.
pub fn comment(item: &Item, file: Option<&str>) -> Modal {
    let start = file.map(|file| format!("In {}: ", one_line(file)));
    tell(item, "Comment on", &start.unwrap_or_default())
}

fn tell(item: &Item, title: &str, start: &str) -> Modal {
    let agent = item.agent.as_deref().unwrap_or_default();
    let field =
        Field::new("Message", &format!("{agent} will get it once it is free")).with_text(start);
    let form = Form::new(format!("{title} {}", item.title), "Tell", [field]);
    form.runs_on(item, "telling", |target, [text]| {
        target.act(RowAction::Tell(text))?;
        target.toast("told")
    })
}

/// Reads an agent's dialog, and offers its options.
pub fn read_dialog(item: &Item) -> Job {
    let read = Job::on(item, "reading", |target| {
        let dialog = target.act(RowAction::ReadDialog)?.dialog;
        let offer = |dialog| JobResult::Modal(options(target.item, dialog).into());
        Ok(dialog.map_or(JobResult::Toast(String::new()), offer))
    });
    read.read_only()
}

/// Offers a dialog's options. The answer carries the fingerprint of the dialog that was shown, so
/// it cannot land in a later one.
pub fn options(item: &Item, dialog: Dialog) -> Modal {
    let offer = |at: usize, label: &str| MenuItem {
        key: dialog.number_of(at).to_string(),
        label: label.into(),
    };
    let options = dialog.options.iter().enumerate();
    let mut choices = Vec::from_iter(options.map(|(at, option)| offer(at, &option.label)));
    let numbers = Vec::from_iter((0..choices.len().max(1)).map(|at| dialog.number_of(at)));
    if choices.is_empty() {
        choices.push(offer(0, "Confirm"));
    } else if dialog.has_checkboxes() {
        let (key, label) = ("s".into(), "Submit".into());
        choices.push(MenuItem { key, label });
    }
    let chosen = dialog.marked();
    let (row, fingerprint) = (item.clone(), dialog.fingerprint);
    let make = move |index: &usize| {
        let (number, fingerprint) = (numbers.get(*index).copied(), fingerprint.clone());
        Job::on(&row, "answering", move |target| {
            target.act(RowAction::Answer {
                number,
                fingerprint,
            })?;
            target.toast("answered")
        })
    };
    // If the agent wrapped its question, the subject already contains it.
    let is_repeated = dialog.subject.replace('\n', " ").contains(&dialog.question);
    let question = if is_repeated { "" } else { &dialog.question };
    let hidden = if dialog.truncated {
        "(Not all of it is on its screen.)\n"
    } else {
        ""
    };
    let text = format!("{hidden}{}\n\n{question}", dialog.subject);
    let title = format!("{} asks", item.title);
    Modal {
        role: Role::Alert,
        choices,
        chosen: chosen.unwrap_or(0),
        ..Modal::new(title, text.trim(), ModalKind::Dialog(Box::new(make)))
    }
}

pub fn mark_seen(item: &Item) -> Job {
    Job::on(item, "looking at", |target| {
        target.act(RowAction::MarkSeen)?;
        Ok(JobResult::Toast(String::new()))
    })
}

pub fn note(item: &Item) -> Modal {
    let field = Field::new("Note", "its driver will read it in the next reply");
    let form = Form::new(format!("Note on {}", item.title), "Leave", [field]);
    form.runs_on(item, "leaving a note on", |target, [text]| {
        target.act(RowAction::Note(text))?;
        target.toast("left a note on")
    })
}

pub fn interrupt(item: &Item) -> Modal {
    let effect = match item
        .agent
        .as_ref()
        .filter(|name| name.parse::<Agent>().is_ok())
    {
        Some(_) => "It will get the agent's own key for that, if it is in a turn.",
        None => "It will get Ctrl-C.",
    };
    confirm("Interrupt", item, effect).runs_on(item, "interrupting", |target, []| {
        target.act(RowAction::Interrupt)?;
        target.toast("interrupted")
    })
}

/// Sends keys as the user pressed them, or one paste.
pub fn keys(item: &Item, steps: Vec<Step>, paste: bool) -> Job {
    Job::on(item, "typing into", move |target| {
        target.act(RowAction::Keys { steps, paste })?;
        Ok(JobResult::Toast(String::new()))
    })
}
