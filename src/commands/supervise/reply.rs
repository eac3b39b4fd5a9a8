//! What `supervise` reports: each handoff as it is made, and all of them at the end.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::commands::answer::AnswerReply;
use crate::events::{EventRow, On};
use crate::reply::{Body, Plain};
use crate::status::{PaneStatus, Prompt};

/// A worker that the supervisor has been told of.
#[derive(Serialize, JsonSchema)]
pub struct HandoffRecord {
    #[schemars(with = "String")]
    ts: Timestamp,
    worker: String,
    on: On,
    status: PaneStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<Prompt>,
    /// The fingerprint of the worker's dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
}

impl HandoffRecord {
    pub fn now(row: &EventRow, on: On) -> Self {
        let dialog = row.attention.dialog.as_ref();
        Self {
            ts: Timestamp::now(),
            worker: row.label().into(),
            on,
            status: row.status,
            exit_code: row.exit_code,
            prompt: row.prompt.clone(),
            fingerprint: dialog.map(|dialog| dialog.fingerprint.clone()),
        }
    }
}

/// One line for a person.
impl fmt::Display for HandoffRecord {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "{:.0}  handed over {} ({})",
            self.ts, self.worker, self.status
        )
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct SuperviseReply {
    /// The supervisor, and its screen if it refused a handoff.
    #[serde(flatten)]
    pub supervisor: AnswerReply,
    pub handoffs: Vec<HandoffRecord>,
    /// The workers that matched and were not handed over.
    pub pending: Vec<String>,
    /// The handoffs were printed as they were made.
    #[serde(skip)]
    pub was_streamed: bool,
}

impl Body for SuperviseReply {
    fn plain(&self) -> Plain<'_> {
        let mut summary = format!("{} handoff(s)\n", self.handoffs.len());
        let unprinted = self.handoffs.iter().filter(|_| !self.was_streamed);
        summary.extend(unprinted.map(ToString::to_string));
        Plain {
            summary,
            ..self.supervisor.plain()
        }
    }
}
