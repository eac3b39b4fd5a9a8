//! One line of `index.jsonl`.

use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Size;

/// The note that a killed terminal gets.
pub const KILL_NOTE: &str = "killed";

/// How a terminal ended: by itself, on purpose, or with its server or machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Ended {
    Exited,
    Killed,
    Lost,
}

/// What happened. Readers pass over kinds that they do not know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Created,
    CmdStart,
    CmdEnd,
    /// The result of a command that outlasted its `run` has been handed to a caller.
    CmdReported,
    Note,
    Sent,
    /// A reply has shown the notes before this.
    NotesShown,
    /// The terminal is about to be ended on purpose.
    Kill,
    /// Its next life is about to start.
    Restarted,
    #[default]
    #[serde(other)]
    Other,
}

/// Something that was done to a terminal. The fields up to `text` are 0.5.2's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    pub ts: Timestamp,
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(skip_serializing_if = "crate::model::is_default")]
    pub cmd_id: u64,
    /// A position in the raw log.
    #[serde(skip_serializing_if = "crate::model::is_default")]
    pub offset: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// On `cmd_start`: the command's marks carry its id.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub marked: bool,
    /// On `cmd_start`: the pane's size, if a viewer had changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    /// On `cmd_start`: the command runs in a shell that another program provides. That program
    /// is the command with this id, or with 0 one that was typed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<u64>,
    /// On `cmd_start`: the shell's directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// On `cmd_end`: where the command's own output starts in the raw log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// On `cmd_end`: a restart has recorded it, and no call has returned the result.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unreported: bool,
    /// On `restarted`, and on a `cmd_end` that a restart wrote: the number of the new life.
    #[serde(skip_serializing_if = "crate::model::is_default")]
    pub life: u32,
    /// On `restarted`: how the life before ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ended>,
    /// On `sent`: how many echoed bytes it left in the tty's line buffer.
    #[serde(skip_serializing_if = "crate::model::is_default")]
    pub unentered: u64,
    /// On `sent`: it was for a job, and ended with its only Enter.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub one_line: bool,
    /// On `sent`: its sender waits to see its effect.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checked: bool,
    /// On `sent`, and on a `cmd_end` that a restart has recorded: the notes before it are still unseen.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keeps_notes: bool,
    /// On `sent`: no event from this position in the index up to here concerns a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_to: Option<u64>,
}

impl Event {
    /// An event of this moment.
    pub fn now(kind: Kind) -> Self {
        Self {
            ts: Timestamp::now(),
            kind,
            ..Self::default()
        }
    }

    /// How long ago it happened. A clock that was set back does not make that zero.
    pub fn age(&self) -> Duration {
        Timestamp::now().duration_since(self.ts).unsigned_abs()
    }

    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..self
        }
    }

    /// Reads a line. A torn one is `None`, unless a writer that did not check for the tear put a
    /// whole event after it.
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok().or_else(|| {
            let start = memchr::memmem::rfind(line, br#"{"ts":"#).filter(|start| *start > 0)?;
            serde_json::from_slice(&line[start..]).ok()
        })
    }
}
