//! Input for a pane, and notes for its driver.

use crate::agent::AgentPane;
use crate::commands::Request;
use crate::commands::answer::Answer;
use crate::commands::note::Note;
use crate::commands::tell::Tell;
use crate::core::Step;
use crate::model::{Error, ErrorKind, Result, Text};
use crate::status::PromptKind;
use crate::status::agent::Dialog;
use crate::tui::field::Field;
use crate::tui::item::Item;
use crate::tui::job::JobTarget;
use crate::tui::job::{Done, Job};
use crate::tui::modal::{Choice, Modal, Purpose};
use crate::tui::theme::Tone;

/// A message for an agent, and a line for anything else.
pub fn send(item: &Item) -> Modal {
    let kind = item.question.as_ref().map(|question| question.kind);
    match &item.agent {
        _ if kind == Some(PromptKind::Secret) => secret(item),
        Some(agent) => tell(item, agent),
        None if kind.is_some() => line(item, "Answer", Field::new("Answer", "")),
        None => line(
            item,
            "Send to",
            Field::new("Line", "typed as it is, then Enter"),
        ),
    }
}

pub fn secret(item: &Item) -> Modal {
    let field = Field {
        is_secret: true,
        ..Field::new("Secret", "never shown or stored")
    };
    line(item, "Secret for", field)
}

fn line(item: &Item, title: &str, field: Field) -> Modal {
    let (target, is_secret) = (item.clone(), field.is_secret);
    let form = Modal::form(
        format!("{title} {}", item.title),
        "Send",
        [field],
        move |[text]| {
            Job::on(&target, "sending to", move |aim| {
                if is_secret || aim.item.question.is_some() {
                    require_question(&aim)?;
                }
                aim.send(vec![Step::Text(Text(text.into())), Step::Enter], false)?;
                aim.said("sent to")
            })
        },
    );
    match &item.question {
        Some(question) => form.saying(Tone::Call, &question.text),
        None => form,
    }
}

/// An answer that came late would be run by the shell, or be taken for that to the next question.
fn require_question(aim: &JobTarget<'_>) -> Result<()> {
    let (is_idle, now) = aim.observe()?;
    let fault = match &aim.item.question {
        Some(asked) if now.is_none_or(|now| (now.kind, &now.text) != (asked.kind, &asked.text)) => {
            "is no longer asking that"
        }
        _ if is_idle => "is at its shell's prompt, which would show the secret and run it",
        _ => return Ok(()),
    };
    Err(Error::new(
        ErrorKind::Stale,
        format!("{} {fault}; nothing was sent", aim.item.title),
    ))
}

fn tell(item: &Item, agent: &str) -> Modal {
    let target = item.clone();
    let field = Field::new("Message", &format!("{agent} gets it once it is free"));
    Modal::form(
        format!("Tell {}", item.title),
        "Tell",
        [field],
        move |[text]| {
            Job::on(&target, "telling", move |aim| {
                let tell = Tell {
                    terminal: aim.target.clone(),
                    text: Text(text.into()),
                    ..Tell::default()
                };
                tell.execute(&aim.context)?.into_body()?;
                aim.said("told")
            })
        },
    )
}

/// Reads an agent's dialog, and offers its options.
pub fn read_dialog(item: &Item) -> Job {
    let read = Job::on(item, "reading", |aim| {
        let screen = AgentPane::new(aim.context.target(&aim.target)?.open()?)?.screen()?;
        let dialog = screen.dialog.ok_or_else(|| {
            let message = format!("{} shows no dialog: {}", aim.item.title, screen.reason);
            Error::new(ErrorKind::Unsafe, message).with_hint("i types into it, and Enter attaches")
        })?;
        Ok(Done::Ask(options(aim.item, dialog).into()))
    });
    read.looking()
}

/// The fingerprint is that of the dialog which the human reads here, whatever comes after it.
pub fn options(item: &Item, dialog: Dialog) -> Modal {
    let mut offered = Vec::from_iter(dialog.options.iter().enumerate().filter_map(
        |(at, option)| {
            let is_reachable = option.number.is_some() || dialog.trusting == Some(at);
            is_reachable.then(|| (option.number, option.label.clone(), option.selected))
        },
    ));
    if offered.is_empty() {
        offered.push((Some(1), "Confirm".into(), true));
    }
    let choices = Vec::from_iter(offered.iter().map(|(number, label, _)| Choice {
        key: number.unwrap_or(1).to_string(),
        label: label.clone(),
    }));
    let chosen = offered
        .iter()
        .position(|(.., selected)| *selected)
        .unwrap_or(0);
    let (target, fingerprint) = (item.clone(), dialog.fingerprint);
    let make = move |index: &usize| {
        let (number, fingerprint) = (offered[*index].0, Some(fingerprint.clone()));
        Job::on(&target, "answering", move |aim| {
            let answer = Answer {
                terminal: aim.target.clone(),
                number,
                fingerprint,
                trust: number.is_none(),
            };
            answer.execute(&aim.context)?.into_body()?;
            aim.said("answered")
        })
    };
    // A question that the agent has wrapped is still in the subject.
    let is_said = dialog.subject.replace('\n', " ").contains(&dialog.question);
    let question = if is_said { "" } else { &dialog.question };
    let text = format!("{}\n\n{question}", dialog.subject);
    let title = format!("{} asks", item.title);
    Modal {
        tone: Tone::Call,
        choices,
        chosen,
        ..Modal::new(title, text.trim(), Purpose::Dialog(Box::new(make)))
    }
}

pub fn note(item: &Item) -> Modal {
    let target = item.clone();
    let field = Field::new("Note", "its driver reads it in the next reply");
    Modal::form(
        format!("Note on {}", item.title),
        "Leave",
        [field],
        move |[text]| {
            Job::on(&target, "leaving a note on", move |aim| {
                let note = Note {
                    terminal: aim.target.clone(),
                    text,
                    ..Note::default()
                };
                note.execute(&aim.context)?.into_body()?;
                aim.said("left a note on")
            })
        },
    )
}

pub fn interrupt(item: &Item) -> Modal {
    let target = item.clone();
    let form = Modal::form(
        format!("Interrupt {}?", item.title),
        "Interrupt",
        [],
        move |[]| {
            Job::on(&target, "interrupting", |aim| {
                aim.send(vec![Step::Key("C-c".into())], false)?;
                aim.said("interrupted")
            })
        },
    );
    form.saying(Tone::Bad, "It gets Ctrl-C.")
}

/// Keys as the human pressed them, or one paste.
pub fn keys(item: &Item, steps: Vec<Step>, paste: bool) -> Job {
    Job::on(item, "typing into", move |aim| {
        aim.send(steps, paste)?;
        Ok(Done::Said(String::new()))
    })
}
