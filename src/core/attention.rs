//! Why a person should look at a coding agent: it asks something, or it has finished and nobody
//! has looked since.
//!
//! Only a person's look counts, in the dashboard or through `attach`. Other agents read terminals
//! all day, and that must not hide a result from the person who is waiting for it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{Pane, abridged_command};
use crate::journal::{Activity, Ended, Event};
use crate::model::{Result, is_default};
use crate::status::{Observation, PaneStatus};
use crate::text::abridged;

/// Holds the id of the last finish that was looked at.
const SEEN_FILE: &str = "seen";
const MAX_SEEN_LEN: usize = 64;
/// A row has room for this many characters of a dialog's subject.
const MAX_SUBJECT: usize = 4000;

/// The members of a row that say so.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Attention {
    /// The agent has finished, and no person has looked at it since.
    #[serde(skip_serializing_if = "is_default")]
    pub unseen: bool,
    /// How its last turn ended, until it is given more to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished: Option<Finished>,
    #[serde(flatten)]
    pub dialog: Option<OpenDialog>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finished {
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The last line of the reply, if a hook reported one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_line: Option<String>,
    /// The agent's own word for why the turn failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// When the turn began, if no hook reported its end. `at` is then only the latest output, which a
    /// redraw moves.
    #[serde(skip)]
    pub began: Option<Timestamp>,
}

impl Finished {
    /// Tells it from every other finish in the pane.
    fn id(&self) -> String {
        self.began.unwrap_or(self.at).to_string()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenDialog {
    /// What the agent's dialog shows besides its question.
    pub subject: String,
    /// `subject` is not all of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject_truncated: bool,
    /// The command or the file that it is about, or else its question.
    pub gist: String,
    /// Names the dialog for `answer`.
    pub fingerprint: String,
}

impl Pane {
    pub fn attention(&self, observed: &Observation) -> Attention {
        let agent = observed
            .agent
            .as_ref()
            .filter(|agent| agent.is(Activity::Blocked));
        let dialog = agent
            .and_then(|agent| agent.screen.dialog.as_ref())
            .map(|dialog| {
                let subject = abridged(&dialog.subject, MAX_SUBJECT);
                OpenDialog {
                    subject_truncated: dialog.truncated || subject != dialog.subject,
                    subject,
                    gist: abridged_command(dialog.gist().into()),
                    fingerprint: dialog.fingerprint.clone(),
                }
            });
        let finished = match observed.status {
            PaneStatus::Dead => self.end_of_task_command(),
            _ if observed.agent_is(Activity::Idle) => self.end_of_turn(),
            _ => None,
        };
        let seen = || self.report_journal().read_end(SEEN_FILE, MAX_SEEN_LEN);
        let is_unseen = |finished: &Finished| seen() != finished.id().as_bytes();
        Attention {
            unseen: finished.as_ref().is_some_and(is_unseen),
            finished,
            dialog,
        }
    }

    /// Notes that a person has looked at `finished`. A later finish is still unseen.
    pub fn mark_seen(&self, finished: &Finished) -> Result<()> {
        self.report_journal()
            .write(SEEN_FILE, finished.id().as_bytes())?;
        self.terminal()
            .map_or(Ok(()), |terminal| terminal.wake_followers())
    }

    /// The turn that an idle agent has ended. One that has had no message yet has none.
    fn end_of_turn(&self) -> Option<Finished> {
        let sent = self
            .recording()
            .and_then(|recording| recording.index.sent.as_ref());
        let turn = self.current_report().and_then(|report| report.turn);
        if let Some(turn) = turn.filter(|turn| sent.is_none_or(|sent| sent.ts < turn.at)) {
            return Some(Finished {
                at: turn.at,
                last_line: turn.reply.as_deref().and_then(last_line),
                error: turn.error,
                began: None,
            });
        }
        // No hook has reported the end of what a message or an answer began.
        let began_turn =
            |sent: &&Event| sent.text.contains("enter") || (sent.checked && sent.text != "text");
        self.finished_at_last_output(Some(sent.filter(began_turn)?.ts))
    }

    /// The exit of the agent of a live task.
    fn end_of_task_command(&self) -> Option<Finished> {
        let terminal = self
            .terminal()
            .filter(|terminal| terminal.meta.is_program())?;
        terminal
            .journal
            .task_link()
            .filter(|link| !link.has_ended)?;
        self.ended().filter(|ended| *ended == Ended::Exited)?;
        self.finished_at_last_output(None)
    }

    fn finished_at_last_output(&self, began: Option<Timestamp>) -> Option<Finished> {
        let at = self.terminal()?.journal.last_activity()?.try_into().ok()?;
        Some(Finished {
            at,
            began,
            ..Finished::default()
        })
    }
}

fn last_line(reply: &str) -> Option<String> {
    // The fence that closes a block of code says nothing.
    let mut lines = reply.lines().map(str::trim);
    let line = lines.rfind(|line| line.contains(char::is_alphanumeric))?;
    Some(abridged_command(line.into()))
}
