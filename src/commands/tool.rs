//! The description of a command that is also an MCP tool.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Request;
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::{AnyReply, Body, Reply};
use crate::task::ShowProgress;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Toolset {
    Terminal,
    Agent,
    Task,
    Mux,
    All,
}

pub struct Tool {
    pub toolset: Toolset,
    pub title: &'static str,
    /// A combination of the flags below, such as [`Tool::READ_ONLY`].
    pub traits: u8,
    pub edits: &'static [Edit],
    pub input_schema: fn() -> schemars::Schema,
    /// Arguments that do not fit the request are a usage error.
    pub call: fn(Map<String, Value>, &Context, ShowProgress<'_>) -> Result<ToolOutput>,
}

/// A difference between a request's fields and a tool's arguments.
pub enum Edit {
    /// Gives a field another name as an argument. A call may use either name.
    Rename(&'static str, &'static str),
    /// Replaces an argument's description.
    Describe(&'static str, &'static str),
    /// Replaces the tool's description.
    Summarise(&'static str),
}

/// What a tool's call gives back.
pub struct ToolOutput {
    pub reply: Box<dyn AnyReply>,
    pub png: Option<Vec<u8>>,
}

impl<B: Body> From<Reply<B>> for ToolOutput {
    fn from(reply: Reply<B>) -> Self {
        Self {
            reply: Box::new(reply),
            png: None,
        }
    }
}

impl From<Error> for ToolOutput {
    fn from(error: Error) -> Self {
        Self {
            reply: error.into(),
            png: None,
        }
    }
}

impl Tool {
    pub const READ_ONLY: u8 = 1;
    pub const DESTRUCTIVE: u8 = 2;
    pub const IDEMPOTENT: u8 = 4;
    pub const OPEN_WORLD: u8 = 8;
    /// It can block for as long as its caller lets it.
    pub const WAITS: u8 = 16;
    /// Progress notifications quote the last line of the call's `terminal`.
    pub const RUNS_COMMAND: u8 = 32;
    /// It types into its `terminal` or `pane`, and so keeps its order among other such calls.
    pub const TYPES: u8 = 64;
    /// Its result includes a picture.
    pub const DRAWS: u8 = 128;

    pub(super) const fn of<R: Request + JsonSchema + DeserializeOwned>(
        toolset: Toolset,
        title: &'static str,
        traits: u8,
    ) -> Self {
        Self {
            toolset,
            title,
            traits,
            edits: &[],
            input_schema: || schemars::schema_for!(R),
            call: |fields, context, progress| {
                let request: R = serde_json::from_value(fields.into()).map_err(Error::usage)?;
                request.run_as_tool(context, progress)
            },
        }
    }

    pub fn is(&self, flag: u8) -> bool {
        self.traits & flag != 0
    }
}
