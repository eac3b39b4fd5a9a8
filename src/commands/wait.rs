//! `wait`: blocking until one of several terminals has something to tell.

use std::time::Duration;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Request};
use crate::commands::args;
use crate::commands::args::CommandId;
use crate::core::{
    Check, Condition, Outcome, Output, Pane, Recording, Settling, Subject, UNFINISHED_LINES,
    first_outcome, follow, never,
};
use crate::events::notify;
use crate::model::{Error, Hint, Result, Span};
use crate::reply::{Body, Plain, Reply, Status, TurnReply};
use crate::sys::Deadline;
use crate::text::{Echo, Limits};

const DEFAULT_TIMEOUT: Span = Span::seconds(300);
const DEFAULT_IDLE: Duration = Duration::from_millis(800);

/// Block until something happens in any of the terminals
///
/// Conditions combine with "or". Without one, it waits until the shell is idle or a program asks
/// a question. A terminal's death ends every wait.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// The terminal's name or a pane's id, or several with commas
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// More terminals
    #[arg(value_name = "NAME")]
    #[serde(skip)]
    pub more_terminals: Vec<String>,
    /// Until the shell is idle or a program asks, with this many milliseconds of silence
    #[arg(long = "idle", value_name = "MS", value_parser = clap::value_parser!(u32).range(1..))]
    #[schemars(range(min = 1))]
    pub idle_ms: Option<u32>,
    /// Until a new line of output matches, or the running command fails
    #[arg(long, value_name = "REGEX")]
    pub pattern: Option<String>,
    /// Until the running command ends; one that ended after its run returned is reported once
    #[arg(long)]
    #[serde(default)]
    pub done: bool,
    /// Until the command with this cmd_id has ended; its result can be had any number of times
    #[arg(long = "cmd", value_name = "ID")]
    #[schemars(range(min = 1))]
    pub command_id: Option<CommandId>,
    /// Until there is an unseen note
    #[arg(long)]
    #[serde(default)]
    pub note: bool,
    /// Until a human has answered the prompt or left a note; no output is returned
    #[arg(long)]
    #[serde(default)]
    pub human: bool,
    /// Send a desktop notification first, or run $PAIRMUX_NOTIFY_CMD
    #[arg(long)]
    #[serde(default)]
    pub notify: bool,
    /// Look for the pattern from an earlier reply's cursor on
    #[arg(long, value_name = "CURSOR")]
    pub since: Option<String>,
    /// How long to wait [default: 300s]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// Exit with the command's code; 124 at the timeout, 125 at a question or an error
    #[arg(long)]
    #[serde(skip)]
    pub check: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct WaitReply {
    #[serde(flatten)]
    pub turn: TurnReply,
    /// Only for a coding agent: the notes that nobody has seen, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Body for WaitReply {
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

/// An agent's driver never calls `run` or `peek`, which would show it the notes.
fn with_notes(reply: Reply<TurnReply>, mut notes: Vec<String>) -> Reply<WaitReply> {
    notes.retain(|_| reply.body.state.agent.name.is_some());
    reply.map(|turn| WaitReply { turn, notes })
}

impl Request for Wait {
    type Body = WaitReply;

    fn execute(self, context: &Context) -> Result<Reply<WaitReply>> {
        let names = self.names(context)?;
        let example = || context.hints.command(["wait", names[0], "--pattern"]);
        let pattern = args::pattern(self.pattern.as_deref(), example)?;
        let deadline = Deadline::set(self.timeout.unwrap_or(DEFAULT_TIMEOUT).deadline());
        let (mut panes, mut conditions) = (Vec::new(), Vec::new());
        for name in &names {
            let mut pane = context.target(name)?.connect()?;
            conditions.push(self.conditions(&mut pane, pattern.clone())?);
            panes.push(pane);
        }
        for index in 0..panes.len() {
            if let Some(outcome) = self.already(&panes[index])? {
                let reply = self.reply(panes.swap_remove(index), &conditions[index], outcome)?;
                return Ok(with_notes(reply, Vec::new()));
            }
        }
        let notified = match self.notify {
            true => notify::attention(context, &names, panes[0].observe()?.prompt.as_ref()),
            false => Ok(()),
        };
        let first = follow(&mut panes[..], deadline.at, |panes| {
            let mut next = never();
            for (index, (pane, conditions)) in panes.iter_mut().zip(&mut conditions).enumerate() {
                match first_outcome(conditions, pane, None)? {
                    Check::Holds(outcome) => return Ok(Check::Holds((index, outcome))),
                    Check::Again(at) => next = next.min(at),
                }
            }
            Ok(Check::Again(next))
        })?;
        let notes = panes[first.as_ref().map_or(0, |(index, _)| *index)].human_notes();
        let mut reply = match first {
            Some((index, outcome)) => {
                self.reply(panes.swap_remove(index), &conditions[index], outcome)?
            }
            None => self.timed_out(
                panes.swap_remove(0),
                &conditions[0],
                self.retry(context, &names),
            )?,
        };
        if let Err(failure) = notified {
            let advice = format!(
                "the notification may have reached nobody, so tell the human yourself: {failure:#}"
            );
            reply.next.insert(0, advice.into());
        }
        Ok(with_notes(reply, notes))
    }
}

impl Wait {
    fn names(&self, context: &Context) -> Result<Vec<&str>> {
        let mut names = Vec::new();
        for name in [&self.terminal]
            .into_iter()
            .chain(&self.more_terminals)
            .flat_map(|n| n.split(','))
        {
            let name = name.trim();
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        if names.is_empty() {
            return Err(Error::usage("name a terminal").with_hint(context.hints.command(["ls"])));
        }
        if self.since.is_some() && self.pattern.is_none() {
            return Err(Error::usage("--since goes with --pattern"));
        }
        if names.len() > 1 && (self.since.is_some() || self.command_id.is_some()) {
            return Err(Error::usage(
                "--since and --cmd each belong to one terminal",
            ));
        }
        Ok(names)
    }

    /// What ends the wait for one pane.
    fn conditions(&self, pane: &mut Pane, pattern: Option<Regex>) -> Result<Vec<Condition>> {
        if !self.can_outlive(pane)? {
            pane.require_alive()?;
        }
        let since = |cursor| pane.require_recording()?.offset_of(cursor);
        let since = self.since.as_deref().map(since).transpose()?;
        let from = pane.start_output()?;
        let may_fail = pattern.is_some() && pane.recording().is_some() && !pane.is_idle()?;
        let pattern = pattern.map(|pattern| {
            Condition::pattern(pane, pattern, since.unwrap_or(from), Echo::default())
        });
        let mut conditions = Vec::from_iter(pattern.transpose()?);
        if self.done || self.note || self.human || self.command_id.is_some() || may_fail {
            let recording = pane.require_recording()?;
            conditions
                .extend((self.note || self.human).then_some(Condition::Note(recording.index.len)));
            let subject = match (&self.command_id, recording.subject()?) {
                (Some(id), _) => Some(Subject::Command(recording.command(id.as_str())?.into())),
                (_, subject) if self.done || may_fail => Some(subject),
                (_, subject @ Subject::Command(_)) if self.human => Some(subject),
                _ => None,
            };
            let only_if_failed = !(self.done || self.human || self.command_id.is_some());
            conditions.extend(
                subject
                    .clone()
                    .map(|subject| Condition::end_of(subject, only_if_failed)),
            );
            conditions.extend(
                subject
                    .filter(|_| !only_if_failed)
                    .map(Condition::unmarked_end_of),
            );
            conditions.extend(self.human.then(|| Condition::answer(pane)));
        }
        conditions.extend(self.settling().map(Condition::Settles));
        Ok(conditions)
    }

    /// Whether the wait is about something that has happened already, and so survives a death.
    fn can_outlive(&self, pane: &Pane) -> Result<bool> {
        let Some(recording) = pane.recording() else {
            return Ok(false);
        };
        let is_owed =
            pane.is_program() || recording.index.pending().any(|command| !command.reported);
        let has_result = self.done
            && is_owed
            && (pane.exit_code().is_some() || recording.late_result()?.is_some());
        Ok(has_result || self.command_id.is_some() || self.since.is_some())
    }

    /// The idle condition, if it was given or if no other was.
    fn settling(&self) -> Option<Settling> {
        let has_other = self.pattern.is_some()
            || self.command_id.is_some()
            || self.done
            || self.note
            || self.human;
        let given = self.idle_ms.map(|ms| Duration::from_millis(ms.into()));
        let idle = given.or((!has_other).then_some(DEFAULT_IDLE))?;
        Some(Settling {
            idle,
            raw_prompt: (!self.human).then_some(idle),
            // The default silence is there for programs that redraw, not for a plain question.
            other_prompt: (!self.human).then(|| given.unwrap_or_default()),
            awaits_output: false,
        })
    }

    /// What ends the wait before it has begun: an unseen note, or a result that nobody has had.
    fn already(&self, pane: &Pane) -> Result<Option<Outcome>> {
        let Some(recording) = pane.recording() else {
            return Ok(None);
        };
        if let Some(note) = recording
            .index
            .unseen
            .last()
            .filter(|_| self.note || self.human)
        {
            return Ok(Some(Outcome::Noted(note.clone())));
        }
        let wants_late =
            (self.done || self.human) && self.command_id.is_none() && self.since.is_none();
        Ok(recording
            .late_result()?
            .filter(|_| wants_late)
            .map(Outcome::Ended))
    }

    fn reply(
        &self,
        mut pane: Pane,
        conditions: &[Condition],
        outcome: Outcome,
    ) -> Result<Reply<TurnReply>> {
        let output = self.output(&pane, &outcome)?;
        let (has_died, was_answered) = (
            matches!(outcome, Outcome::Died),
            matches!(outcome, Outcome::Answered(_)),
        );
        if let Outcome::Ended(span) = &outcome {
            pane.mark_reported(span);
        }
        let mut reply = Reply::outcome(&mut pane, outcome)?;
        reply.body.is_unmatched = self.pattern.is_some()
            && !self.done
            && self.command_id.is_none()
            && self.idle_ms.is_none();
        match reply.status {
            Status::Note if self.human => reply.status = Status::HumanDone,
            Status::Done => reply.next.push(pane.hint("peek")),
            Status::Dead if self.done && pane.is_program() && reply.body.exit_code.is_some() => {
                reply.status = Status::Done
            }
            Status::Running if was_answered => {
                let how = if pane.is_program() {
                    "--idle 800"
                } else {
                    "--done"
                };
                reply.next.insert(0, pane.hint("wait").example(how));
            }
            _ => {}
        }
        if has_died {
            reply.body.state.cmd_id = conditions.iter().find_map(Condition::command_id);
        }
        Ok(output
            .into_iter()
            .fold(reply, Reply::with_output)
            .with_warnings(pane))
    }

    fn output(&self, pane: &Pane, outcome: &Outcome) -> Result<Option<Output>> {
        let limits = Limits::tail(UNFINISHED_LINES, args::budget(self.max_bytes));
        let whole = pane
            .recording()
            .map_or_else(|| pane.scrollback_hint(), Recording::whole_log);
        Ok(match (outcome, pane.recording()) {
            (Outcome::Matched(found), _) => Some(Output {
                cursor: pane.terminal().map(|terminal| terminal.cursor(found.end)),
                ..Output::of_text(&found.lines, limits, whole)
            }),
            (Outcome::Settled(observed), _) => Some(match observed.known_agent() {
                Some(agent) => {
                    let again = pane.hint("wait").args(["--max-bytes", "0"]);
                    Output::verbatim(
                        agent.reply.as_deref().unwrap_or_default(),
                        limits.bytes,
                        again,
                    )
                }
                None => Output::verbatim(
                    observed.prompt.as_ref().map_or("", |prompt| &prompt.text),
                    usize::MAX,
                    whole,
                ),
            }),
            // What follows a human's answer may repeat it.
            _ if self.human => None,
            (Outcome::Ended(span), Some(recording)) => Some(recording.show_command(span, limits)?),
            (Outcome::Died, Some(recording)) => Some(recording.show_recent(limits)?),
            _ => None,
        })
    }

    fn timed_out(
        &self,
        mut pane: Pane,
        conditions: &[Condition],
        retry: Hint,
    ) -> Result<Reply<TurnReply>> {
        let observed = pane.observe()?;
        let mut reply = Reply::observed(&pane, observed)?;
        reply.status = Status::Timeout;
        if let (Some(Condition::Matches(search)), Some(terminal)) =
            (conditions.first(), pane.terminal())
        {
            reply.body.state.cursor = Some(terminal.cursor(search.position()));
        }
        reply.next = match self.human {
            true => vec![
                "nobody has answered yet; keep waiting, and never type a secret for them".into(),
                retry,
                pane.hint("peek"),
            ],
            false => vec![pane.hint("peek"), retry],
        };
        Ok(reply.with_warnings(pane))
    }

    /// The same wait, for twice as long.
    fn retry(&self, context: &Context, names: &[&str]) -> Hint {
        let floor = if self.human {
            DEFAULT_TIMEOUT
        } else {
            Span::seconds(0)
        };
        let timeout = self
            .timeout
            .unwrap_or(DEFAULT_TIMEOUT)
            .doubled()
            .max(floor)
            .to_string();
        let (idle, budget) = (
            self.idle_ms.map(|ms| ms.to_string()),
            self.max_bytes.map(|b| b.to_string()),
        );
        let values = [
            ("--idle", idle.as_deref()),
            ("--pattern", self.pattern.as_deref()),
            ("--since", self.since.as_deref()),
            ("--cmd", self.command_id.as_ref().map(CommandId::as_str)),
            ("--max-bytes", budget.as_deref()),
        ];
        let switches = [
            ("--done", self.done),
            ("--note", self.note),
            ("--human", self.human),
            ("--notify", self.notify),
            ("--check", self.check),
        ];
        context
            .hints
            .command(["wait"])
            .args(names.iter().copied())
            .args(
                values
                    .into_iter()
                    .filter_map(|(flag, value)| Some([flag, value?]))
                    .flatten(),
            )
            .args(
                switches
                    .into_iter()
                    .filter_map(|(flag, given)| given.then_some(flag)),
            )
            .args(["--timeout", &timeout])
    }
}
