//! What can be done to one terminal or pane. Each action is data, so that a host can do it too, with
//! the same checks.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use crate::agent::AgentPane;
use crate::commands::{
    Request, answer::Answer, kill::Kill, mux::MuxCapture, note::Note, restore::Restore,
    task::TaskResume, tell::Tell,
};
use crate::core::{Pane, Step};
use crate::model::{Error, ErrorKind, Hint, Result, Text};
use crate::reply::OutputText;
use crate::status::agent::Dialog;
use crate::status::{PaneStatus, PromptKind};
use crate::tui::{JobTarget, far};

#[derive(Serialize, Deserialize)]
pub enum RowAction {
    /// Only the check that comes before every action: the row's terminal has not been replaced.
    Check,
    /// The checks before a line is sent.
    CheckLine {
        is_secret: bool,
    },
    SendLine(String),
    Keys {
        #[serde(serialize_with = "text_and_keys")]
        steps: Vec<Step>,
        paste: bool,
    },
    Tell(String),
    ReadDialog,
    /// Without a number, it submits the checkboxes.
    Answer {
        number: Option<u32>,
        fingerprint: String,
    },
    MarkSeen,
    Note(String),
    Interrupt,
    Kill,
    Restore,
    /// Reads this many bytes of the journal, or of tmux's scrollback.
    Journal(usize),
    History(usize),
}

/// What the actions that have anything to say give back.
#[derive(Default, Serialize, Deserialize)]
pub struct RowOutcome {
    pub takes_single_keys: bool,
    pub dialog: Option<Dialog>,
    pub text: OutputText,
    /// Names the processes that a kill has left running.
    pub survivors: Option<Hint>,
}

fn text_and_keys<S: Serializer>(steps: &[Step], out: S) -> std::result::Result<S::Ok, S::Error> {
    out.collect_seq(steps.iter().filter_map(|step| match step {
        Step::Text(text) => Some(json!({"text": text.lossy()})),
        Step::Key(key) => Some(json!({"key": key})),
        Step::Enter => Some(json!({"key": "Enter"})),
        Step::Stdin => None,
    }))
}

impl JobTarget<'_> {
    /// Does the action on the row's machine.
    pub fn act(&self, action: RowAction) -> Result<RowOutcome> {
        if let Some(host) = &self.item.host {
            return far::act(host, self.item, action, &self.context);
        }
        let (mut outcome, terminal) = (RowOutcome::default(), self.address.clone());
        match action {
            RowAction::Check => {}
            RowAction::CheckLine { is_secret } => {
                if is_secret || self.item.question.is_some() {
                    self.require_question()?;
                }
                outcome.takes_single_keys = !is_secret && self.takes_single_keys()?;
            }
            RowAction::SendLine(text) => {
                self.send(vec![Step::Text(Text(text.into())), Step::Enter], false)?
            }
            RowAction::Keys { steps, paste } => self.send(steps, paste)?,
            RowAction::Tell(text) => drop(self.execute(Tell {
                terminal,
                text: Text(text.into()),
                keeps_notes: true,
                ..Tell::default()
            })?),
            RowAction::ReadDialog => outcome.dialog = Some(self.dialog()?),
            RowAction::Answer {
                number,
                fingerprint,
            } => drop(self.execute(Answer {
                terminal,
                number,
                fingerprint: Some(fingerprint),
                submit: number.is_none(),
                keeps_notes: true,
                ..Answer::default()
            })?),
            RowAction::MarkSeen => {
                let (pane, mut finished) = (self.pane()?, self.item.attention.finished.iter());
                finished.try_for_each(|finished| pane.mark_seen(finished))?;
            }
            RowAction::Note(text) => drop(self.execute(Note {
                terminal,
                text,
                ..Note::default()
            })?),
            RowAction::Interrupt => self.interrupt()?,
            RowAction::Kill => {
                let terminal = Some(terminal);
                outcome.survivors = self
                    .execute(Kill {
                        terminal,
                        ..Kill::default()
                    })?
                    .survivors;
            }
            RowAction::Restore => self.restore()?,
            RowAction::Journal(bytes) => outcome.text = self.log(bytes)?,
            RowAction::History(bytes) => outcome.text = self.history(bytes)?,
        }
        Ok(outcome)
    }

    fn pane(&self) -> Result<Pane> {
        self.context.target(&self.address)?.open()
    }

    /// Whether the pane's program reads keys one by one, and is not known to be editing a line.
    fn takes_single_keys(&self) -> Result<bool> {
        let mut pane = self.pane()?;
        let observed = pane.observe()?;
        let is_raw = pane.line_mode().is_some_and(|mode| !mode.canonical);
        let edits_line = observed
            .prompt
            .is_some_and(|prompt| prompt.kind == PromptKind::Open);
        Ok(is_raw && observed.status.is_busy() && (pane.is_full_screen() || !edits_line))
    }

    /// Fails unless the pane still asks what the form showed. A late answer would be run by the
    /// shell, or be taken as the answer to the next question.
    fn require_question(&self) -> Result<()> {
        let observed = self.pane()?.observe()?;
        let now = observed.prompt.as_ref().map(|now| (now.kind, &now.text));
        let fault = match &self.item.question {
            Some(asked) if now != Some((asked.kind, &asked.text)) => "is no longer asking that",
            _ if observed.status == PaneStatus::Idle => {
                "is at its shell's prompt, which would show the secret and run it"
            }
            _ => return Ok(()),
        };
        let message = format!("{} {fault}; nothing was sent", self.item.title);
        Err(Error::new(ErrorKind::Stale, message))
    }

    fn dialog(&self) -> Result<Dialog> {
        let screen = AgentPane::new(self.pane()?)?.screen()?;
        screen.dialog.ok_or_else(|| {
            let message = format!("{} shows no dialog: {}", self.item.title, screen.reason);
            Error::new(ErrorKind::Unsafe, message).with_hint("i types into it, and Enter attaches")
        })
    }

    fn interrupt(&self) -> Result<()> {
        let mut agent = AgentPane::new(self.context.target(&self.address)?.connect()?)?;
        // Ctrl-C makes some agents quit.
        match agent.has_profile() {
            true => agent.interrupt().map(drop).map_err(|failure| failure.error),
            false => self.send(vec![Step::Key("C-c".into())], false),
        }
    }

    fn restore(&self) -> Result<()> {
        let reply = match &self.item.task {
            Some(task) => TaskResume {
                branch: Some(task.branch.clone()),
                ..TaskResume::default()
            }
            .execute(&self.context),
            None => Restore {
                terminals: vec![self.address.clone()],
                dry_run: false,
            }
            .execute(&self.context),
        }?;
        let Some(skipped) = reply.body.skipped.first() else {
            return Ok(());
        };
        let message = format!("{} was not restored: {}", skipped.terminal, skipped.reason);
        Err(Error {
            hint: reply.next.first().cloned(),
            ..Error::new(ErrorKind::Dead, message)
        })
    }

    fn history(&self, bytes: usize) -> Result<OutputText> {
        let capture = MuxCapture {
            target: self.item.pane.clone().unwrap_or_default().to_string(),
            lines: Some(u32::MAX),
            ansi: true,
            max_bytes: Some(bytes),
            generation: self.item.generation.clone(),
        };
        Ok(capture.execute(&self.layer)?.body.text)
    }
}
