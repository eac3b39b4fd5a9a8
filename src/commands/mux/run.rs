//! `mux run`: one command in any pane's shell, installing nothing there.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{live_pane, with_id};
use crate::commands::Request;
use crate::commands::mux::WithId;
use crate::commands::run::{Run, RunReply};
use crate::core::Context;
use crate::core::Placement;
use crate::model::{Result, Span, Text};
use crate::reply::Reply;

/// Run a command in the shell of any pane, and return its output and exit code
///
/// The shell keeps its state, and gets no hooks. The call also returns when the command asks a
/// question or the timeout passes; the command then goes on.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MuxRun {
    /// The pane's id, or the exact name of a terminal or of a window with one pane
    pub pane: String,
    /// The command, as one argument; it may have several lines. `-` reads standard input
    #[arg(default_value = "", hide_default_value = true)]
    pub command: Text,
    #[arg(hide = true)]
    #[serde(skip)]
    pub more_words: Vec<String>,
    /// How long to wait, such as 30s or 20m [default: 60s]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// Lines to keep from the start of the output [default: 50]
    #[arg(long, value_name = "LINES")]
    #[schemars(range(min = 0))]
    pub head: Option<i64>,
    /// Lines to keep from the end of the output [default: 200]
    #[arg(long, value_name = "LINES")]
    #[schemars(range(min = 0))]
    pub tail: Option<i64>,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// Exit with the command's code; 124 if it is still running, 125 if it asks or cannot run
    #[arg(long)]
    #[serde(skip)]
    pub check: bool,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for MuxRun {
    type Body = WithId<RunReply>;

    fn execute(self, context: &Context) -> Result<Reply<WithId<RunReply>>> {
        let (pane, id) = live_pane(context, &self.pane, self.generation.as_deref())?;
        let run = Run {
            terminal: pane.label().into(),
            command: self.command,
            more_words: self.more_words,
            timeout: self.timeout,
            head: self.head,
            tail: self.tail,
            max_bytes: self.max_bytes,
            ..Run::default()
        };
        let mut reply = run.run_in(context, Placement::Foreground, None, |_| Ok(pane))?;
        reply.body.turn.name.keep_only_terminal();
        Ok(with_id(reply, id))
    }
}
