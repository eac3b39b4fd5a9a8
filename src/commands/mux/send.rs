//! `mux send`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{live_pane, with_id};
use crate::commands::mux::WithId;
use crate::commands::send::SendInput;
use crate::commands::{Call, Printed, Request};
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Reply, TurnReply};

/// Type text and keys into any pane
///
/// The text goes first, then the keys, then Enter. It arrives in copy mode too, and in this pane
/// only.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[group(id = "pane_input")]
#[command(mut_arg("terminal", |arg| arg.value_name("PANE").help("The pane's id, or the exact name of a terminal or of a window with one pane")))]
pub struct MuxSend {
    #[command(flatten)]
    #[serde(flatten)]
    pub input: SendInput,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for MuxSend {
    type Body = WithId<TurnReply>;

    fn execute(self, context: &Context) -> Result<Reply<WithId<TurnReply>>> {
        let (pane, id) = live_pane(context, &self.input.terminal, self.generation.as_deref())?;
        let input = SendInput {
            terminal: pane.label().into(),
            ..self.input
        };
        let mut reply = input.send_to(context, |_| Ok(pane))?;
        reply.body.name.keep_only_terminal();
        Ok(with_id(reply, id))
    }

    fn run_from_shell(mut self, call: &Call<'_>) -> Result<Printed> {
        self.input.order_input(call);
        Ok(self.execute(call.context)?.into())
    }
}
