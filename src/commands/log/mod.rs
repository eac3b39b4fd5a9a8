//! `log`: reading the journal.

mod follow;
mod select;

pub use follow::batch_printer;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Request;
use super::turns::{LoggedTurn, logged_turns};
use crate::commands::args::CommandId;
use crate::commands::{Call, Printed, args};
use crate::core::{CommandSpan, Context, Pane, Target};
use crate::model::{ErrorKind, Result};
use crate::reply::{Body, OutputText, PaneName, Plain, Reply, Status};
use crate::text::Limits;

const DEFAULT_LINES: usize = 500;
const DEFAULT_WINDOW: u64 = 4 << 20;
/// A reply is built in memory. `--follow` streams any amount.
const MAX_REPLY: usize = 256 << 20;

/// Read a terminal's journal, live or dead
///
/// Without a selector, the last 500 lines. A selector's output is complete unless --max-bytes is
/// given.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Log {
    /// The terminal's name
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// Select one command's output, by its cmd_id or "last"
    #[arg(long = "cmd", value_name = "ID")]
    pub command_id: Option<CommandId>,
    /// Select the lines that match, with their numbers
    #[arg(long, value_name = "REGEX")]
    pub grep: Option<String>,
    /// Select lines by number: A:B or A:end
    #[arg(long, value_name = "A:B")]
    #[schemars(regex(pattern = "^[1-9][0-9]*:(?:[1-9][0-9]*|end)$"))]
    pub range: Option<String>,
    /// Lines to show around each match
    #[arg(long, value_name = "LINES")]
    pub context: Option<usize>,
    /// Show only the first so many matches; match_count has them all
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    #[schemars(range(min = 1))]
    pub max_matches: Option<u64>,
    /// Select the output after an earlier reply's cursor; lines are numbered from there
    #[arg(long, value_name = "CURSOR")]
    pub since: Option<String>,
    /// Select a coding agent's replies, as its hooks reported them
    #[arg(long)]
    #[serde(default)]
    pub turns: bool,
    /// Read the journal that was set aside when the name was reused
    #[arg(long)]
    #[serde(default)]
    pub prev: bool,
    /// Keep this many first lines
    #[arg(long, value_name = "LINES")]
    pub head: Option<usize>,
    /// Keep this many last lines
    #[arg(long, value_name = "LINES")]
    pub tail: Option<usize>,
    /// Bytes of output to keep; 0 for all [default: 65536, or all for a selector]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// Print text as it arrives, until the terminal dies or the command of --cmd ends
    #[arg(long)]
    #[serde(skip)]
    pub follow: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct LogReply {
    #[serde(flatten)]
    pub name: PaneName,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(flatten)]
    pub text: OutputText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cmd_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// With `--grep`: how many lines matched, including those that are not shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_count: Option<u64>,
    /// With `--turns`: the turns in `output`, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<Vec<LoggedTurn>>,
}

impl Body for LogReply {
    fn plain(&self) -> Plain<'_> {
        self.text.add_to(Plain {
            exit_code: self.exit_code,
            ..self.name.plain()
        })
    }
}

impl Request for Log {
    type Body = LogReply;

    fn execute(self, context: &Context) -> Result<Reply<LogReply>> {
        let filter = self.filter(context)?;
        let pane = self.target(context)?.open()?;
        let mut body = LogReply {
            name: PaneName::of(&pane),
            ..LogReply::default()
        };
        if self.turns {
            let bytes = args::budget(self.max_bytes.or(Some(0))).min(MAX_REPLY);
            let (turns, mut output) = logged_turns(&pane, bytes);
            let warning = output.warning.take();
            (body.turns, body.text) = (Some(turns), output.into());
            return Ok(Reply::new(Status::Ok, body).with_next(warning));
        }
        let recording = pane.require_recording()?;
        let command = self.command(&pane)?;
        if let Some(span) = command {
            body.exit_code = span.end.map(|end| end.code);
            body.cmd_id = span.id;
        }
        let mut output;
        if self.has_selector() || self.head.is_some() {
            (output, body.match_count) = self.select(recording, command, filter)?;
        } else {
            let lines = self.tail.unwrap_or(DEFAULT_LINES);
            let limits = Limits::tail(lines, args::budget(self.max_bytes));
            output = recording.show_last(DEFAULT_WINDOW, limits)?;
        }
        let warning = output.warning.take();
        (body.cursor, body.text) = (output.cursor.take(), output.into());
        Ok(Reply::new(Status::Ok, body)
            .with_next(pane.warnings)
            .with_next(warning))
    }

    /// Under `--json`, a followed log ends with a reply that says why.
    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        if !self.follow {
            return Ok(self.execute(call.context)?.into());
        }
        let last = self.stream(call.context, batch_printer(call, &self.terminal))?;
        Ok(if call.json {
            last.into()
        } else {
            Printed::Exit(0)
        })
    }
}

impl Log {
    fn target(&self, context: &Context) -> Result<Target> {
        match self.prev {
            true => Ok(Target::Terminal(
                context.previous_terminal(&self.terminal)?.into(),
            )),
            false => context.target(&self.terminal),
        }
    }

    /// Where the output of the command of `--cmd` lies.
    fn command(&self, pane: &Pane) -> Result<Option<CommandSpan>> {
        let Some(id) = &self.command_id else {
            return Ok(None);
        };
        let recording = pane.require_recording()?;
        let command = id.find(recording).map_err(|mut error| {
            // Earlier releases refused the pair of flags as such. A call that still fails keeps its status.
            if self.grep.is_some() && error.kind == ErrorKind::BadArgs {
                error.kind = ErrorKind::Usage;
            }
            error
        })?;
        let span = match pane.is_alive() {
            true => recording.span(&command)?,
            false => recording.final_span(&command)?,
        };
        recording.require_intact(&span)?;
        Ok(Some(span))
    }
}
