//! The verdict on a pane.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Prompt;
use super::agent::AgentObservation;
use crate::journal::Activity;
use crate::shell::{Dialect, Resume};

/// What a pane is doing, from the least urgent to the most.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum PaneStatus {
    Dead,
    Idle,
    #[default]
    Running,
    AwaitingInput,
}

/// What a pane was doing at one moment, and why we say so.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub status: PaneStatus,
    /// The rule that decided, for `PAIRMUX_LOG`.
    pub reason: &'static str,
    pub prompt: Option<Prompt>,
    /// Set if the shell is at its prompt but no longer prints marks: how to reinstall its hooks.
    pub unhooked: Option<(Dialect, Resume)>,
    /// The coding agent in the foreground.
    pub agent: Option<Box<AgentObservation>>,
}

impl PaneStatus {
    /// Whether a job has the pane.
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Running | Self::AwaitingInput)
    }
}

impl fmt::Display for PaneStatus {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl Observation {
    pub fn new(status: PaneStatus, reason: &'static str) -> Self {
        Self {
            status,
            reason,
            ..Self::default()
        }
    }

    /// A job that asks `prompt`, or that runs if there is none.
    pub(super) fn busy(prompt: Option<Prompt>, reason: &'static str) -> Self {
        let status = prompt
            .as_ref()
            .map_or(PaneStatus::Running, |_| PaneStatus::AwaitingInput);
        Self {
            prompt,
            ..Self::new(status, reason)
        }
    }

    /// The coding agent, if its hooks or its screen say what it is doing.
    pub fn known_agent(&self) -> Option<&AgentObservation> {
        self.agent.as_deref().filter(|agent| agent.status.is_some())
    }

    pub fn agent_is(&self, activity: Activity) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.is(activity))
    }
}
