//! `run`: one command, one result.

mod command;
mod create;
mod result;

use std::path::PathBuf;
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::log::batch_printer;
use super::{Call, Context, Printed, Request, args};
use crate::core::{Keyboard, Pane, Placement, PrintBatch, Service, Terminal, run_in_foreign_pane};
use crate::journal::Mode;
use crate::model::{Error, HttpUrl, Result, Size, Span, Text};
use crate::reply::{Body, Plain, Reply, Status, TurnReply, bounded_notes};
use crate::sys::Deadline;
use crate::text::Limits;

/// Run a command in a terminal's shell and return its output and exit code
///
/// The shell keeps its state between commands. The call also returns when the command asks a
/// question or the timeout passes; the command then goes on.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// The terminal's name, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: String,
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
    /// Return as soon as a line of output matches; the command goes on
    #[arg(long, value_name = "REGEX")]
    pub until: Option<String>,
    /// Return once this local port accepts; it must be free
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    #[schemars(range(min = 1))]
    pub until_port: Option<u16>,
    /// Return once this http:// URL answers 2xx or 3xx; its port must be free
    #[arg(long, value_name = "URL")]
    pub until_url: Option<HttpUrl>,
    /// Return once it has started; wait --done gives its result
    #[arg(long)]
    #[serde(default)]
    pub detach: bool,
    /// Print the output as it comes, and then the result
    #[arg(long)]
    #[serde(skip)]
    pub stream: bool,
    /// Create the terminal first if it is absent or dead
    #[arg(long)]
    #[serde(default)]
    pub create: bool,
    /// With --create: the directory to start in
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// With --create: set a variable, as NAME=VALUE; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    #[serde(default)]
    pub env: Vec<String>,
    /// With --create: the shell to start
    #[arg(long, value_name = "PATH")]
    pub shell: Option<String>,
    /// With --create: columns and rows, such as 80x24
    #[arg(long, value_name = "COLSxROWS")]
    pub size: Option<Size>,
    /// Run in a shell inside the terminal, and never in its own: behind ssh, in a container, under sudo
    #[arg(long)]
    #[serde(default)]
    pub nested: bool,
    /// Exit with the command's code; 124 if it is still running, 125 if it asks, cannot run, or succeeds before the awaited line or server
    #[arg(long)]
    #[serde(skip)]
    pub check: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct RunReply {
    #[serde(flatten)]
    pub turn: TurnReply,
    /// The notes that nobody had seen, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The command ran in a nested shell, and not in the terminal's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nested: bool,
    /// This call made the terminal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub created: bool,
    /// The caller wanted the command started and no more, so `running` is a success.
    #[serde(skip)]
    pub is_detached: bool,
}

impl Body for RunReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            notes: &self.notes,
            ..self.turn.plain()
        }
    }

    fn checked_exit_status(&self, status: Status) -> u8 {
        match self.is_detached {
            true => 0,
            false => self.turn.checked_exit_status(status),
        }
    }
}

impl Request for Run {
    type Body = RunReply;

    fn execute(self, context: &Context) -> Result<Reply<RunReply>> {
        self.run_in_named(context, None)
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        let stream = self.stream.then(|| batch_printer(call, &self.terminal));
        Ok(self.run_in_named(call.context, stream)?.into())
    }
}

impl Run {
    fn run_in_named(
        self,
        context: &Context,
        stream: Option<PrintBatch>,
    ) -> Result<Reply<RunReply>> {
        let placement = if self.nested {
            Placement::Nested
        } else {
            Placement::Own
        };
        let mut created = false;
        let outcome = self.run_in(context, placement, stream, |run| match run.create {
            true => run.find_or_create(context, &mut created),
            false => context.target(&run.terminal)?.connect(),
        });
        let mut reply = match outcome {
            Err(error) if created => Reply::failed(error, RunReply::default()),
            outcome => outcome?,
        };
        reply.body.created = created;
        Ok(reply)
    }

    /// Checks the request, and then runs it in the pane that `find` gives.
    pub(super) fn run_in(
        mut self,
        context: &Context,
        placement: Placement,
        stream: Option<PrintBatch>,
        find: impl FnOnce(&Self) -> Result<Pane>,
    ) -> Result<Reply<RunReply>> {
        let awaited = self.awaited(context, stream)?;
        let text = self.take_command(context)?;
        let deadline = Deadline::set(self.timeout.unwrap_or(args::TURN_TIMEOUT).deadline());
        awaited
            .services
            .iter()
            .try_for_each(Service::require_free)?;
        let mut pane = find(&self)?;
        let Some(terminal) = pane.terminal() else {
            return self.run_in_foreign(pane, &text, deadline.at);
        };
        if terminal.meta.mode == Mode::Unknown || (pane.is_program() && placement == Placement::Own)
        {
            pane.require_alive()?;
            return Err(not_a_shell(terminal));
        }
        let lock = pane.lock_for_command()?;
        pane.refresh()?;
        let index = &pane.require_recording()?.index;
        let (mut notes, notes_from) = (index.unseen.clone(), index.len);
        let mut nested = false;
        let outcome = Keyboard::start_command(&mut pane, &lock, &text, placement, deadline.at)
            .and_then(|command| {
                let id = command.id();
                nested = command.start.within.is_some();
                self.await_result(&mut pane, command, awaited, deadline.at)
                    .map_err(|mut error| {
                        error.message += &format!("; the command had been started, as number {id}");
                        error
                    })
            });
        let recording = pane.require_recording()?;
        let reply = match outcome {
            Ok(reply) => reply,
            // Recording the end of an earlier command marks notes as seen, even if this one is refused.
            Err(error) if !recording.index.unseen.starts_with(&notes) => {
                return Ok(Reply::failed(
                    error,
                    RunReply {
                        notes: bounded_notes(&pane, notes).0,
                        ..RunReply::default()
                    },
                ));
            }
            Err(error) => return Err(error),
        };
        // After the end is on record, so that no note is marked as seen without being shown.
        notes.extend(recording.notes_since(notes_from)?.0);
        let (notes, too_long) = bounded_notes(&pane, notes);
        Ok(reply
            .map(|turn| RunReply {
                turn,
                notes,
                nested,
                created: false,
                is_detached: self.detach,
            })
            .with_next(too_long)
            .with_warnings(pane))
    }

    fn run_in_foreign(
        &self,
        mut pane: Pane,
        text: &Text,
        deadline: Instant,
    ) -> Result<Reply<RunReply>> {
        if self.until.is_some() {
            let send = pane
                .hint("send")
                .example("--text COMMAND --enter --until REGEX");
            return Err(Error::bad_args(format!(
                "--until needs a journal, and {} has none",
                pane.label()
            ))
            .with_hint(send));
        }
        if self.until_port.is_some() || self.until_url.is_some() || self.detach || self.stream {
            // Each of these follows the command in a journal.
            pane.require_recording()?;
        }
        let lock = pane.lock_for_command()?;
        let (outcome, output) =
            run_in_foreign_pane(&mut pane, &lock, text, self.limits(), deadline)?;
        let reply = Reply::outcome(&mut pane, outcome)?.with_output(output);
        Ok(reply
            .map(|turn| RunReply {
                turn,
                ..RunReply::default()
            })
            .with_warnings(pane))
    }

    fn limits(&self) -> Limits {
        args::limits(self.head, self.tail, self.max_bytes)
    }
}

fn not_a_shell(terminal: &Terminal) -> Error {
    let name = terminal.label();
    if terminal.meta.mode == Mode::Unknown {
        let hint = terminal.hint("kill").because("then create it again");
        return Error::bad_args(format!("{name} has lost its journal")).with_hint(hint);
    }
    let hint = terminal.hint("send").example("--text ... --enter --wait");
    Error::bad_args(format!("{name} runs a program, not a shell")).with_hint(hint)
}
