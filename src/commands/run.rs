//! `run`: one command, one result.

use std::time::{Duration, Instant};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::args;
use super::new::New;
use super::{Context, Request};
use crate::core::{
    Check, Keyboard, MAX_INPUT, NO_CODE, Outcome, Pane, Placement, Subject, Terminal, Turn, follow,
    never, run_in_foreign_pane,
};
use crate::journal::{Command, Mode};
use crate::model::{Error, ErrorKind, Result, Span, Text, quote};
use crate::reply::{Body, Plain, Reply, Status, TurnReply, bounded_notes};
use crate::status::PaneStatus;
use crate::sys::{self, Deadline};
use crate::text::Limits;

/// How long `--create` waits for another caller who is creating the same terminal.
const CREATION_TIMEOUT: Duration = Duration::from_secs(15);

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
    /// Create the terminal first if it is absent or dead
    #[arg(long)]
    #[serde(default)]
    pub create: bool,
    /// Run in a shell inside the terminal, and never in its own: behind ssh, in a container, under sudo
    #[arg(long)]
    #[serde(default)]
    pub nested: bool,
    /// Exit with the command's code; 124 if it is still running, 125 if it asks, cannot run, or succeeds without the --until line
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
}

impl Body for RunReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            notes: &self.notes,
            ..self.turn.plain()
        }
    }

    fn checked_exit_status(&self, status: Status) -> u8 {
        self.turn.checked_exit_status(status)
    }
}

impl Request for Run {
    type Body = RunReply;

    fn execute(self, context: &Context) -> Result<Reply<RunReply>> {
        let placement = if self.nested {
            Placement::Nested
        } else {
            Placement::Own
        };
        self.run_in(context, placement, |run| match run.create {
            true => find_or_create(context, &run.terminal),
            false => context.target(&run.terminal)?.connect(),
        })
    }
}

impl Run {
    /// Checks the request, and then runs it in the pane that `find` gives.
    pub(super) fn run_in(
        mut self,
        context: &Context,
        placement: Placement,
        find: impl FnOnce(&Self) -> Result<Pane>,
    ) -> Result<Reply<RunReply>> {
        let example = || {
            context
                .hints
                .command(["run", &self.terminal])
                .example("COMMAND --until")
        };
        let until = args::pattern(self.until.as_deref(), example)?;
        let text = self.take_command(context)?;
        let deadline = Deadline::set(self.timeout.unwrap_or(args::TURN_TIMEOUT).deadline());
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
                self.await_result(&mut pane, command, until, deadline.at)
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

    /// Checks the command, reading it from standard input if it is `-`.
    fn take_command(&mut self, context: &Context) -> Result<Text> {
        let example = context.hints.command(["run", &self.terminal]);
        if let Some(flag) = self.more_words.iter().find(|word| word.starts_with("--")) {
            let message =
                format!("the command must be a single argument, and {flag} is not a flag of run");
            let hint = example
                .example("\"COMMAND\"")
                .after("if it is the command's, put the whole command in quotes");
            return Err(Error::bad_args(message).with_hint(hint));
        } else if !self.more_words.is_empty() {
            let first = self.command.lossy();
            let words = std::iter::once(&*first).chain(self.more_words.iter().map(String::as_str));
            let hint = example
                .example(&as_one_argument(words))
                .after("put it in quotes");
            return Err(Error::bad_args("the command must be a single argument").with_hint(hint));
        }
        let mut text = std::mem::take(&mut self.command);
        if text.0 == b"-" {
            text = as_script(context.read_input()?);
        }
        let refuse = |why: &str, hint| Err(Error::bad_args(why).with_hint(hint));
        if text.0.len() > MAX_INPUT {
            let hint = example.example("\"sh FILE\"").after("save it in a file");
            refuse("the command is longer than 1 MiB", hint)
        } else if text.0.contains(&0) {
            let hint = example
                .example(r#""printf '\\0'""#)
                .after("have the shell produce it");
            refuse(
                "the command holds a NUL byte, which no shell can take",
                hint,
            )
        } else if text.0.trim_ascii().is_empty() {
            refuse(
                "there is no command to run",
                example.example("\"echo hello\""),
            )
        } else {
            Ok(text)
        }
    }

    fn limits(&self) -> Limits {
        args::limits(self.head, self.tail, self.max_bytes)
    }

    fn await_result(
        &self,
        pane: &mut Pane,
        command: Command,
        until: Option<Regex>,
        deadline: Instant,
    ) -> Result<Reply<TurnReply>> {
        let mut span = pane.require_recording()?.span(&command)?;
        let turn = Turn::new(
            span.output_at,
            Subject::Command(command.into()),
            self.limits(),
            deadline,
        );
        let has_limits = self.head.is_some() || self.tail.is_some();
        let (outcome, output) = Turn {
            unfinished_limits: if has_limits {
                self.limits()
            } else {
                turn.unfinished_limits
            },
            size: span.size,
            until,
            ..turn
        }
        .take(pane)?;
        // A shell without hooks prints no mark when Ctrl-C drops the rest of the line.
        let is_unmarked =
            matches!(&outcome, Outcome::Settled(observed) if observed.status == PaneStatus::Idle);
        if let Outcome::Ended(ended) = &outcome {
            span = *ended;
        }
        let recording = pane.require_recording()?;
        let log = recording.log_of(&span);
        if (is_unmarked || span.end.is_some())
            && let Err(error) = recording.record_end(&span)
        {
            pane.warn(format!(
                "the result is right, but is not in the journal yet: {error}"
            ));
        }
        let mut reply = Reply::outcome(pane, outcome)?;
        reply.body.state.cmd_id = span.id;
        reply.body.is_unmatched = self.until.is_some();
        if is_unmarked {
            (reply.status, reply.body.exit_code) = (Status::Done, Some(NO_CODE));
        } else if reply.status == Status::Dead {
            pane.mark_reported(&span);
        } else if reply.status == Status::Running {
            reply.next = vec![
                pane.hint("peek"),
                log.clone(),
                pane.hint("wait").args(["--done"]),
            ];
        }
        Ok(reply.with_output(output.with_get_full(log)))
    }
}

/// A script as an editor may have saved it: without its byte order mark, and with LF for CR LF if
/// every line ends so.
fn as_script(input: Vec<u8>) -> Text {
    if input.len() > MAX_INPUT {
        return Text(input);
    }
    let script = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input);
    let lines = || script.split_inclusive(|byte| *byte == b'\n');
    if !lines().all(|line| line.ends_with(b"\r\n") || !line.ends_with(b"\n")) {
        return Text(script.into());
    }
    let unix = |line: &[u8]| {
        line.strip_suffix(b"\r\n")
            .map_or(line.into(), |l| [l, b"\n"].concat())
    };
    Text(lines().flat_map(unix).collect())
}

/// The words as one command, quoted as one argument.
fn as_one_argument<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let command = words.map(quote).collect::<Vec<_>>().join(" ");
    match command.contains(['"', '\\', '$', '`', '!']) {
        true => quote(&command).into(),
        false => format!("\"{command}\""),
    }
}

fn not_a_shell(terminal: &Terminal) -> Error {
    let name = terminal.label();
    if terminal.meta.mode == Mode::Unknown {
        let hint = terminal.hint("kill").because("then create it again");
        return Error::bad_args(format!("{name} has lost its journal")).with_hint(hint);
    }
    let hint = terminal.hint("send").example("--text ... --enter");
    Error::bad_args(format!("{name} runs a program, not a shell")).with_hint(hint)
}

fn find_or_create(context: &Context, name: &str) -> Result<Pane> {
    let find = || context.target(name)?.connect();
    let give_up = Instant::now() + sys::within(CREATION_TIMEOUT);
    let has_journal = |pane: &Pane| {
        pane.terminal()
            .is_none_or(|terminal| terminal.meta.mode != Mode::Unknown)
    };
    let found = follow(&mut &*context, never(), |_| {
        match find() {
            Ok(pane) if pane.is_alive() && has_journal(&pane) => return Ok(Check::Holds(pane)),
            Err(error) if error.kind != ErrorKind::NoTerminal => return Err(error),
            _ => {}
        }
        match (New {
            name: Some(name.into()),
            ..New::default()
        })
        .execute(context)
        {
            // Someone else is creating it, under a lock that cannot wake us.
            Err(error) if error.kind == ErrorKind::Exists && Instant::now() < give_up => {
                Ok(Check::again_in(Duration::from_millis(10)))
            }
            created => created.and_then(|_| find()).map(Check::Holds),
        }
    })?;
    found.map_or_else(find, Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_from_windows_loses_its_bom_and_carriage_returns() {
        assert_eq!(as_script("\u{feff}a\r\nb\r\nc".into()).0, b"a\nb\nc");
        assert_eq!(as_script("a\r\nb\n".into()).0, b"a\r\nb\n");
    }
}
