//! `kill`: ending terminals.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::mux::MuxKill;
use crate::commands::{Call, Printed, Request, args};
use crate::core::{Caller, Context, Killed, Terminal};
use crate::model::{Error, Hint, Result, Span};
use crate::reply::{Body, Plain, Reply, Status};

/// End a terminal, its foreground job, and the terminals that it opened
///
/// The journal stays until prune. A background job that ignores the hang-up, as under nohup,
/// survives and is named.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kill {
    /// The terminal's name, or several with commas, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: Option<String>,
    /// End every terminal
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    /// Send the job SIGTERM first, and give it this long to end, such as 5s
    #[arg(long, value_name = "DURATION")]
    pub grace: Option<Span>,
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
        let mut terminals = Vec::new();
        match (&args::addresses(&self.terminal)[..], self.all) {
            ([], true) if self.terminal.is_none() => terminals = context.terminals()?,
            ([], _) | (_, true) => {
                return Err(Error::usage("give either a terminal's name or --all"));
            }
            (addresses, false) => {
                for address in addresses {
                    match context.target(address)?.terminal()? {
                        Some(terminal) => terminals.push(terminal),
                        None if addresses.len() == 1 && self.grace.is_none() => {
                            return self.kill_foreign(context, address);
                        }
                        None => return Err(context.not_a_terminal(address)),
                    }
                }
            }
        }
        let killed = self.end(context, &mut terminals)?;
        let mut body = KillReply {
            survivors: killed.survivors_warning(),
            ..KillReply::default()
        };
        let (journals, prune) = match &terminals[..] {
            [one] if !self.all => {
                body.terminal = Some(one.label().into());
                (one.journal.dir(), one.hint("prune"))
            }
            _ => {
                body.output = Vec::from_iter(killed.labels.iter().map(String::as_str)).join("\n");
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
    /// Ends the terminals layer by layer, unless any layer is out of the caller's scope.
    fn end(&self, context: &Context, terminals: &mut [Terminal]) -> Result<Killed> {
        let socket = |terminal: &Terminal| terminal.context.endpoint.socket().to_string();
        terminals.sort_by_cached_key(socket);
        let layers = terminals.chunk_by(|one, other| socket(one) == socket(other));
        let mut layers = Vec::from_iter(layers.map(|members| (&members[0].context, members)));
        if layers.is_empty() {
            layers.push((context, &[]));
        }
        for (layer, _) in layers.iter().filter(|_| !self.force) {
            let again = context
                .hints
                .command(["kill", self.terminal.as_deref().unwrap_or("--all")]);
            Caller::from_environment().guard_scope(context, layer, again)?;
        }
        let mut killed = Killed::with_grace(self.grace.map(|grace| grace.0).unwrap_or_default());
        for (layer, members) in layers {
            killed.kill(layer, members)?;
        }
        Ok(killed)
    }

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
