//! `mux kill`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{TopologyReply, WithId, topology_reply, with_id};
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
        // A window that is also linked into another session survives this one.
        let survives = |pane: &PaneInfo| {
            let mut infos = server.snapshot.panes.iter();
            target.kind == ObjectKind::Session
                && infos.any(|p| p.pane == pane.pane && !p.is_in(&target))
        };
        let mut ending = server.panes_in(&target);
        ending.retain(|info| !survives(info));
        let names = ending.iter().filter_map(|info| info.terminal.as_ref());
        let terminals = Vec::from_iter(names.filter_map(|name| server.context.recorded(name)));
        if !self.force {
            let label = server.context.label(&target.id);
            let again = context.hints.command(["mux", "kill", &label]);
            let caller = Caller::from_environment();
            let is_own = caller.is_in(&server.snapshot);
            if let Some(own) = ending.iter().find(|info| is_own(info)) {
                let message = format!("you run in {}, which would end too", own.pane);
                let hint = again.args(["--force"]).because("if you do mean to");
                return Err(Error::new(ErrorKind::Scope, message).with_hint(hint));
            } else if !terminals.is_empty() {
                caller.guard_scope(context, &server.context, again)?;
            }
        }
        if !terminals.is_empty() {
            kill_terminals(&server.context, &terminals)?;
        }
        let kill = format!("kill-{}", target.kind);
        match server.apply(Script::of([&kill, "-t", &target.id])) {
            // Killing its terminals has closed it already, or the server has exited with it.
            Err(error) if error.kind == ErrorKind::NoTerminal => {}
            outcome => drop(outcome?),
        }
        let mut reply = topology_reply(&server, &server.settled()?)?;
        reply.status = Status::Killed;
        Ok(with_id(reply, target.id))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        call.despite_hang_up(self)
    }
}
