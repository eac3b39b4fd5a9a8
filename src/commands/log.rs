//! `log`: reading the journal.

use std::io;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Request;
use super::turns::{LoggedTurn, logged_turns};
use crate::commands::args::CommandId;
use crate::commands::{Call, Printed, args};
use crate::core::{Check, CommandSpan, Context, Output, Pane, Recording, follow, never};
use crate::model::{Error, Hint, Result};
use crate::reply::AnyReply;
use crate::reply::{Body, OutputText, PaneName, Plain, Reply, Status, TurnReply};
use crate::text::{Excerpt, Grep, Limits, LineRange, Sink};

const DEFAULT_LINES: usize = 500;
const DEFAULT_WINDOW: u64 = 4 << 20;
/// A reply is built in memory. `--follow` streams any amount.
const MAX_REPLY: usize = 256 << 20;
const MAX_CONTEXT: usize = 1000;
/// A followed line is printed once it has been left alone for this long, since until then a
/// progress display may redraw it.
const FOLLOW_SETTLE: Duration = Duration::from_millis(100);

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
    /// Select one command's output, by its cmd_id
    #[arg(long = "cmd", value_name = "ID")]
    #[schemars(range(min = 1))]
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
    /// Select the output after an earlier reply's cursor; lines are numbered from there
    #[arg(long, value_name = "CURSOR")]
    pub since: Option<String>,
    /// Select a coding agent's replies, as its hooks reported them
    #[arg(long)]
    #[serde(default)]
    pub turns: bool,
    /// Bytes of output to keep; 0 for all [default: 65536, or all for a selector]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// Print text as it arrives, until the terminal dies
    #[arg(long)]
    #[serde(skip)]
    pub follow: bool,
}

/// Which lines of the chosen bytes to keep.
enum Filter {
    All,
    Grep(Regex, usize),
    Range(RangeInclusive<u64>),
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
        let pane = context.target(&self.terminal)?.open()?;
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
        let mut output = match self.selectors().next() {
            None => recording.show_last(
                DEFAULT_WINDOW,
                Limits::tail(DEFAULT_LINES, args::budget(self.max_bytes)),
            )?,
            Some(_) => {
                let span = self
                    .command_id
                    .as_ref()
                    .map(|id| recording.span(&recording.command(id.as_str())?));
                let span = span.transpose()?;
                if let Some(span) = span {
                    recording.require_intact(&span)?;
                    let is_last = span.started && span.id == Some(recording.index.next_id() - 1);
                    body.exit_code = span
                        .end
                        .map(|end| end.code)
                        .or(pane.exit_code().filter(|_| is_last));
                    body.cmd_id = span.id;
                }
                self.select(recording, span, filter)?
            }
        };
        let warning = output.warning.take();
        (body.cursor, body.text) = (output.cursor.take(), output.into());
        Ok(Reply::new(Status::Ok, body)
            .with_next(pane.warnings)
            .with_next(warning))
    }

    /// Under `--json`, each piece of a followed log is a reply of its own, and the last says `dead`.
    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        if !self.follow {
            return Ok(self.execute(call.context)?.into());
        }
        let last = self.stream(call.context, |text| {
            if !call.json {
                return (call.print)(text.as_bytes());
            }
            let mut piece = LogReply::default();
            (piece.name.terminal, piece.text.output) = (Some(self.terminal.clone()), text.into());
            (call.print)(&Reply::new(Status::Ok, piece).to_json_line())
        })?;
        Ok(if call.json {
            last.into()
        } else {
            Printed::Exit(0)
        })
    }
}

impl Log {
    fn select(
        &self,
        recording: &Recording,
        command: Option<CommandSpan>,
        filter: Filter,
    ) -> Result<Output> {
        let end = recording.position();
        let (mut range, size) =
            command.map_or((0..end, None), |span| (span.output(end), span.size));
        if let Some(cursor) = &self.since {
            range.start = range.start.max(recording.offset_of(cursor)?);
        }
        let bytes = args::budget(self.max_bytes.or(Some(0)));
        let out = Excerpt::new(Limits::tail(usize::MAX, bytes.min(MAX_REPLY)));
        let start = range.start;
        let output = match filter {
            Filter::All => recording.show_through(range, size, out, |out| out),
            Filter::Grep(re, around) => {
                recording.show_through(range, size, Grep::new(re, around, out), |s| s.out)
            }
            Filter::Range(lines) => {
                recording.show_through(range, size, LineRange::new(lines, out), |s| s.out)
            }
        }?;
        Ok(output.with_get_full(match bytes < MAX_REPLY {
            true => self.again(recording),
            false => recording.log_since(start).args(["--follow"]),
        }))
    }

    fn selectors(&self) -> impl Iterator<Item = [&str; 2]> {
        let given = [
            ("--cmd", self.command_id.as_ref().map(CommandId::as_str)),
            ("--grep", self.grep.as_deref()),
            ("--range", self.range.as_deref()),
            ("--since", self.since.as_deref()),
        ];
        given
            .into_iter()
            .filter_map(|(flag, value)| Some([flag, value?]))
    }

    /// This call without its budget.
    fn again(&self, recording: &Recording) -> Hint {
        let context = self.context.map(|lines| lines.to_string());
        let context = context.iter().flat_map(|lines| ["--context", lines]);
        recording
            .terminal
            .hint("log")
            .args(self.selectors().flatten().chain(context))
    }

    fn filter(&self, context: &Context) -> Result<Filter> {
        if self.turns && (self.follow || self.selectors().next().is_some()) {
            return Err(Error::usage(
                "--turns goes with no other selector, nor with --follow",
            ));
        }
        if self
            .selectors()
            .filter(|[flag, _]| *flag != "--since")
            .count()
            > 1
        {
            return Err(Error::usage("--cmd, --grep and --range exclude each other"));
        }
        if self
            .context
            .is_some_and(|lines| self.grep.is_none() || lines > MAX_CONTEXT)
        {
            return Err(Error::usage(
                "--context goes with --grep, and is at most 1000",
            ));
        }
        let example = |flag| context.hints.command(["log", &self.terminal, flag]);
        if let Some(pattern) = args::pattern(self.grep.as_deref(), || example("--grep"))? {
            return Ok(Filter::Grep(pattern, self.context.unwrap_or(0)));
        }
        let Some(range) = &self.range else {
            return Ok(Filter::All);
        };
        line_range(range).map(Filter::Range).ok_or_else(|| {
            Error::bad_args(format!(
                "{range:?} is not a range: lines count from 1, as A:B or A:end"
            ))
            .with_hint(example("--range").args(["100:160"]))
        })
    }

    /// Hands text to `out` until the terminal dies, and returns the reply that says so.
    fn stream(
        &self,
        context: &Context,
        out: impl FnMut(&str) -> io::Result<()>,
    ) -> Result<Reply<TurnReply>> {
        if self.command_id.is_some() || self.range.is_some() {
            return Err(Error::usage("--follow goes with neither --cmd nor --range"));
        }
        let filter = self.filter(context)?;
        let mut pane = context.target(&self.terminal)?.connect()?;
        let recording = pane.require_recording()?;
        let from = match &self.since {
            Some(cursor) => recording.offset_of(cursor)?,
            None if self.grep.is_some() => 0,
            None => recording.window_start(DEFAULT_WINDOW)?,
        };
        match filter {
            Filter::Grep(pattern, around) => {
                let sink = Grep::new(pattern, around, String::new());
                relay(&mut pane, from, sink, |sink| &mut sink.out, out)
            }
            _ => relay(&mut pane, from, String::new(), |text| text, out),
        }?;
        let observed = pane.observe()?;
        Reply::observed(&pane, observed)
    }
}

fn relay<S: Sink>(
    pane: &mut Pane,
    mut position: u64,
    sink: S,
    text: impl Fn(&mut S) -> &mut String,
    mut out: impl FnMut(&str) -> io::Result<()>,
) -> Result<()> {
    const STEP: u64 = 1 << 20;
    let mut renderer = pane.require_recording()?.renderer(position, None, sink);
    let mut held_since = None;
    follow(pane, never(), |pane| {
        let recording = pane.require_recording()?;
        let end = recording.position().min(position + STEP).max(position);
        recording.feed(&mut renderer, position..end)?;
        if end > position {
            held_since.get_or_insert_with(Instant::now);
        }
        position = end;
        let caught_up = position >= recording.position();
        let is_over = caught_up && !pane.is_alive();
        if is_over {
            renderer.flush();
        } else if caught_up
            && held_since
                .take_if(|since| since.elapsed() >= FOLLOW_SETTLE)
                .is_some()
        {
            renderer.release();
        }
        let fresh = std::mem::take(text(renderer.sink()));
        // A reader that has gone has seen all that it wanted.
        if (!fresh.is_empty() && out(&fresh).is_err()) || is_over {
            return Ok(Check::Holds(()));
        }
        pane.wake_on_output();
        Ok(Check::Again(match held_since {
            _ if !caught_up => Instant::now(),
            Some(since) => since + FOLLOW_SETTLE,
            None => never(),
        }))
    })?;
    Ok(())
}

fn line_range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once(':')?;
    let first: u64 = first.trim().parse().ok().filter(|first| *first > 0)?;
    let last = match last.trim() {
        "end" => u64::MAX,
        number => u64::try_from(number.parse::<i64>().ok()?).unwrap_or(u64::MAX),
    };
    (first <= last).then_some(first..=last)
}
