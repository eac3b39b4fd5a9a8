//! `peek`: a pane's status and latest output. It changes nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Request};
use crate::commands::args;
use crate::core::{KILL_NOTE, Output, Pane, screen_lines};
use crate::model::{Error, Result};
use crate::reply::{Body, Plain, Reply, TurnReply, bounded_notes};
use crate::text::Limits;
use crate::tmux::Capture;

const DEFAULT_TAIL: usize = 60;

/// Show a terminal's status and its latest output
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peek {
    /// The terminal's name, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// Show the screen as it is now, with its cursor and highlights
    #[arg(long)]
    #[serde(default)]
    pub screen: bool,
    /// Lines to show [default: 60, or all since the cursor]
    #[arg(long, value_name = "LINES")]
    #[schemars(range(min = 1))]
    pub tail: Option<i64>,
    /// Show only the output after an earlier reply's cursor
    #[arg(long, value_name = "CURSOR")]
    pub since: Option<String>,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct PeekReply {
    #[serde(flatten)]
    pub turn: TurnReply,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip)]
    is_dead: bool,
}

impl Body for PeekReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            // The plain form says that they are a human's.
            notes: match &self.notes[..] {
                [earlier @ .., last] if last == KILL_NOTE && self.is_dead => earlier,
                all => all,
            },
            ..self.turn.plain()
        }
    }
}

impl Request for Peek {
    type Body = PeekReply;

    fn execute(self, context: &Context) -> Result<Reply<PeekReply>> {
        if self.screen && self.since.is_some() {
            return Err(Error::usage("--screen and --since exclude each other"));
        }
        let mut pane = context.target(&self.terminal)?.open()?;
        let since = |cursor| pane.require_recording()?.offset_of(cursor);
        let since = self.since.as_deref().map(since).transpose()?;
        let observed = pane.observe()?;
        let notes = pane
            .recording()
            .map(|recording| recording.index.unseen.clone())
            .unwrap_or_default();
        let reply = Reply::observed(&pane, observed)?;
        let reply = match self.screen.then(|| pane.screen()).transpose()?.flatten() {
            Some(screen) => {
                reply.with_view(&pane, &screen, Limits::whole(args::budget(self.max_bytes)))
            }
            None => reply.with_output(self.output(&pane, since)?),
        };
        let (notes, too_long) = bounded_notes(&pane, notes);
        let body = |turn| PeekReply {
            turn,
            notes,
            is_dead: !pane.is_alive(),
        };
        Ok(reply.map(body).with_next(too_long).with_warnings(pane))
    }
}

impl Peek {
    fn output(&self, pane: &Pane, since: Option<u64>) -> Result<Output> {
        let lines = match self.tail {
            Some(count @ 1..) => count as usize,
            None if since.is_none() => DEFAULT_TAIL,
            _ => usize::MAX,
        };
        let limits = Limits::tail(lines, args::budget(self.max_bytes));
        match (pane.recording(), since) {
            (Some(recording), Some(offset)) => {
                recording.show(offset..recording.position(), None, limits)
            }
            (Some(recording), None) => recording.show_recent(limits),
            (None, _) => {
                let captured = pane.capture(Capture::Lines(lines))?.unwrap_or_default();
                Ok(Output::of_text(
                    &screen_lines(&captured).join("\n"),
                    limits,
                    pane.scrollback_hint(),
                ))
            }
        }
    }
}
