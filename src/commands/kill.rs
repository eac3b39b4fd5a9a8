//! `kill`: ending terminals.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::mux::MuxKill;
use crate::commands::{Call, Printed, Request};
use crate::core::{Caller, Context, kill_terminals};
use crate::model::{Error, Hint, Name, Result};
use crate::reply::{Body, Plain, Reply, Status};

/// End a terminal, its foreground job, and the terminals that it opened
///
/// The journal stays until prune. A background job that ignores the hang-up, as under nohup,
/// survives and is named.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kill {
    /// The terminal's name, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: Option<String>,
    /// End every terminal
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    /// Go ahead on a layer above the terminal that you run in
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct KillReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    terminal: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    output: String,
    /// Names the processes that are still running. It is one of the hints too.
    #[serde(skip)]
    pub survivors: Option<Hint>,
}

impl Body for KillReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            terminal: self.terminal.as_deref(),
            output: &self.output,
            ..Plain::default()
        }
    }
}

impl Request for Kill {
    type Body = KillReply;

    fn execute(self, context: &Context) -> Result<Reply<KillReply>> {
        let terminals = match (&self.terminal, self.all) {
            (Some(address), false) => match context.target(address)?.terminal()? {
                Some(terminal) => vec![terminal],
                None => return self.kill_foreign(context, address),
            },
            (None, true) => context.terminals()?,
            _ => return Err(Error::usage("give either a terminal's name or --all")),
        };
        let layer = terminals
            .first()
            .map_or(context, |terminal| &terminal.context);
        if !self.force {
            let again = context
                .hints
                .command(["kill", self.terminal.as_deref().unwrap_or("--all")]);
            Caller::from_environment().guard_scope(context, layer, again)?;
        }
        let killed = kill_terminals(layer, &terminals)?;
        let mut body = KillReply {
            survivors: killed.survivors_warning(),
            ..KillReply::default()
        };
        let (journals, prune) = match terminals.first().filter(|_| !self.all) {
            Some(one) => {
                body.terminal = Some(one.label().into());
                (one.journal.dir(), one.hint("prune"))
            }
            None => {
                body.output = Vec::from_iter(killed.names.iter().map(Name::as_str)).join("\n");
                (
                    context.endpoint.store.dir(),
                    context.hints.command(["prune"]),
                )
            }
        };
        let kept = format!("what was printed stays in {}", journals.display());
        let closing = [
            kept.into(),
            prune.because("to free that space"),
            context.hints.command(["ls"]),
        ];
        Ok(Reply::new(Status::Killed, body)
            .with_next(killed.into_hints())
            .with_next(closing))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        call.despite_hang_up(self)
    }
}

impl Kill {
    fn kill_foreign(&self, context: &Context, address: &str) -> Result<Reply<KillReply>> {
        let pane = context.target(address)?.open()?;
        let kill = MuxKill {
            target: pane.label().into(),
            force: self.force,
            generation: None,
        };
        let body = KillReply {
            terminal: Some(pane.label().into()),
            ..KillReply::default()
        };
        Ok(kill.execute(context)?.map(|_| body))
    }
}
