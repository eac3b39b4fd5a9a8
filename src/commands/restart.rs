//! `restart`: a terminal's next life, in the same journal.

use std::path::PathBuf;
use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Printed, Request};
use crate::core::{AGENT_TIMEOUT, Caller, Context, await_agent};
use crate::journal::Runs;
use crate::model::Result;
use crate::reply::{Reply, Status, TurnReply};
use crate::restore::restart;

/// Start a terminal again as it was made, ending it first if it lives
///
/// A shell starts in its last directory, a program runs again, and an agent starts a new
/// conversation. The journal goes on.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restart {
    /// The terminal's name
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// Start in this directory instead
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Go ahead on a layer above the terminal that you run in
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

impl Request for Restart {
    type Body = TurnReply;

    fn execute(self, context: &Context) -> Result<Reply<TurnReply>> {
        let terminal = context.terminal(&self.terminal)?;
        if !self.force {
            let again = terminal.hint("restart");
            Caller::from_environment().guard_scope(context, &terminal.context, again)?;
        }
        let (mut pane, mut observed) = restart(&terminal, self.cwd.as_deref())?;
        let recipe = terminal.journal.recipe();
        if recipe.is_some_and(|recipe| matches!(recipe.runs, Runs::Agent(_))) {
            observed = await_agent(&mut pane, Instant::now() + AGENT_TIMEOUT)?;
        }
        let mut reply = Reply::observed(&pane, observed)?;
        reply.status = Status::Restarted;
        // A program's first lines have been printed by now, and `--since` has to find them.
        let terminal = &pane.require_recording()?.terminal;
        reply.body.state.cursor = Some(terminal.cursor(terminal.meta.life_offset));
        Ok(reply.with_warnings(pane))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        call.despite_hang_up(self)
    }
}
