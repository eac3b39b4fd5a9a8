//! `mux kill`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{changed, with_id};
use crate::commands::mux::{TopologyReply, WithId};
use crate::commands::{Call, Printed, Request};
use crate::core::{Caller, Context, kill_terminals};
use crate::model::{Error, ErrorKind, ObjectKind, Result};
use crate::reply::{Reply, Status};
use crate::tmux::{PaneInfo, Script};

/// End a session, a window or a pane
///
/// A pairmux terminal in it ends as it does under kill, with the terminals that it opened.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MuxKill {
    /// An id ($1, @2, %3) or an exact name
    pub target: String,
    /// Go ahead even if you run in it
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for MuxKill {
    type Body = WithId<TopologyReply>;

    fn execute(self, context: &Context) -> Result<Reply<WithId<TopologyReply>>> {
        let (server, target) =
            context.tmux_object(&self.target, None, self.generation.as_deref())?;
        // A window outlives a session for as long as another session has it.
        let is_spared = |pane: &PaneInfo| {
            let mut infos = server.snapshot.panes.iter();
            target.kind == ObjectKind::Session
                && infos.any(|p| p.pane == pane.pane && !p.is_in(&target))
        };
        let mut doomed = server.panes_in(&target);
        doomed.retain(|info| !is_spared(info));
        let terminals = Vec::from_iter(
            doomed
                .iter()
                .filter_map(|info| server.context.recorded(info.terminal.as_ref()?)),
        );
        let again = context
            .hints
            .command(["mux", "kill", &server.context.label(&target.id)]);
        let caller = Caller::from_environment();
        let is_own = caller.is_in(&server.snapshot);
        if let Some(own) = doomed
            .iter()
            .find(|info| is_own(info))
            .filter(|_| !self.force)
        {
            return Err(Error::new(
                ErrorKind::Scope,
                format!("you run in {}, which would end too", own.pane),
            )
            .with_hint(again.args(["--force"]).because("if you do mean to")));
        }
        if !terminals.is_empty() && !self.force {
            caller.guard_scope(context, &server.context, again)?;
        }
        if !terminals.is_empty() {
            kill_terminals(&server.context, &terminals)?;
        }
        match server.apply(Script::of([
            &format!("kill-{}", target.kind),
            "-t",
            &target.id,
        ])) {
            // It went with its terminals, or took the server along.
            Err(error) if error.kind == ErrorKind::NoTerminal => {}
            outcome => drop(outcome?),
        }
        Ok(with_id(
            changed(&server, Status::Killed, &server.settled()?)?,
            target.id,
        ))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        call.despite_hang_up(self)
    }
}
