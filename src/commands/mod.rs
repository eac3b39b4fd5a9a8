//! The commands: for each one its arguments, its typed reply, and the few steps between.
//!
//! One struct describes a request to the command line (clap), to MCP (serde and schemars) and to
//! the reader (its doc comments). [`registry`] lists them all.

pub mod agent;
pub mod answer;
pub mod args;
pub mod attach;
mod call;
pub mod choose;
pub mod doctor;
pub mod events;
pub mod history;
pub mod host;
pub mod kill;
pub mod log;
pub mod ls;
pub mod mux;
pub mod new;
pub mod note;
pub mod peek;
pub mod prune;
pub mod registry;
pub mod restart;
pub mod restore;
pub mod route;
pub mod run;
pub mod screen;
pub mod screenshot;
pub mod send;
pub mod skill;
pub mod supervise;
pub mod task;
pub mod tell;
mod tool;
pub mod transcript;
mod turns;
pub mod version;
pub mod wait;

pub use call::{Call, Printed};
pub use tool::{Edit, Tool, ToolOutput, Toolset};

use crate::core::Context;
use crate::model::Result;
use crate::reply::{Body, Reply};
use crate::task::ShowProgress;

/// Something that a caller asks for.
pub trait Request: Sized {
    type Body: Body;

    fn execute(self, context: &Context) -> Result<Reply<Self::Body>>;

    /// The request as the command line makes it, where there are streams and signals too.
    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        Ok(self.execute(call.context)?.into())
    }

    /// The request as an MCP tool makes it.
    fn run_as_tool(self, context: &Context, _: ShowProgress<'_>) -> Result<ToolOutput> {
        Ok(self.execute(context)?.into())
    }
}
