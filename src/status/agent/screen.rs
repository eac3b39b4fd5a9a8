//! What an agent's screen says.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Agent, Dialog};
use crate::text::one_line;

/// What an agent is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Idle,
    Working,
    Dialog,
    #[default]
    Unknown,
}

/// What the screen alone says, when the main conversation's message box has the keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxSign {
    /// Something shows that the turn has ended.
    Idle,
    /// The usual sign of work is missing.
    ProbablyIdle,
    /// It would look the same at work and at rest.
    Unsure,
    Working,
}

/// A verdict on a screen, with its reason. For a live pane it takes the hooks into account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Screen {
    pub state: State,
    #[schemars(with = "Option<String>")]
    pub agent: Option<Agent>,
    /// The text in the message box, if there is a box.
    pub draft: Option<String>,
    pub reason: &'static str,
    pub dialog: Option<Dialog>,
    /// The agent's own turn has ended, and it works only through a subagent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// The start of the draft is off the screen.
    #[serde(skip)]
    pub is_draft_cut: bool,
    #[serde(skip)]
    pub sign: Option<BoxSign>,
    /// The text in a box whose Enter would run it as a shell command.
    #[serde(skip)]
    pub shell_draft: Option<String>,
}

impl Screen {
    pub fn unknown(reason: &'static str) -> Self {
        Self {
            reason,
            ..Self::default()
        }
    }

    /// A screen whose message box has the keyboard.
    pub fn with_box(sign: BoxSign, draft: String, reason: &'static str) -> Self {
        Self {
            state: match sign {
                BoxSign::Idle | BoxSign::ProbablyIdle => State::Idle,
                BoxSign::Unsure => State::Unknown,
                BoxSign::Working => State::Working,
            },
            sign: Some(sign),
            draft: Some(draft),
            ..Self::unknown(reason)
        }
    }

    #[cfg(test)]
    pub fn idle(draft: String) -> Self {
        Self::with_box(BoxSign::Idle, draft, "")
    }

    #[cfg(test)]
    pub fn working(draft: String, reason: &'static str) -> Self {
        Self::with_box(BoxSign::Working, draft, reason)
    }

    pub fn asking(dialog: Dialog) -> Self {
        Self {
            state: State::Dialog,
            dialog: Some(dialog),
            ..Self::unknown("a dialog has the keyboard")
        }
    }

    pub fn has_draft(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| !draft.is_empty())
    }

    /// Whether the message box has the keyboard, and nothing on the screen shows work.
    pub fn has_free_box(&self) -> bool {
        self.sign.is_some_and(|sign| sign != BoxSign::Working)
    }
}

/// The plain form, for a reply's summary.
impl fmt::Display for Screen {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("screen: ")?;
        self.state.serialize(&mut *out)?;
        if let Some(agent) = self.agent {
            write!(out, "  agent={agent}")?;
        }
        writeln!(out, "  ({})", self.reason)?;
        if let Some(draft) = self.draft.as_ref().filter(|_| self.has_draft()) {
            writeln!(out, "draft: {}", one_line(draft))?;
        }
        self.dialog
            .iter()
            .try_for_each(|dialog| write!(out, "{dialog}"))
    }
}
