//! `new`: opening a terminal.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::agent_occupant;
use crate::commands::{Request, args};
use crate::core::{
    AGENT_TIMEOUT, Blueprint, Context, Occupant, Output, Pane, Service, Subject, Turn,
    UNFINISHED_LINES, await_agent, open_terminal, starting_directory,
};
use crate::journal::{JournalLimit, Mode};
use crate::model::{Error, Hint, HttpUrl, Result, Size, Span, Text};
use crate::reply::{Body, Plain, Reply, Status, TurnReply};
use crate::status::agent::Agent;
use crate::status::{Observation, PaneStatus};
use crate::sys::Deadline;
use crate::sys::find_program;
use crate::text::Limits;

/// Open a terminal: a shell that keeps its state, or one program
///
/// It gets the caller's environment and directory.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct New {
    /// Lowercase letters, digits, - and _ [default: t1, t2, ...]
    #[arg(long)]
    pub name: Option<String>,
    /// The directory to start in
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Run this in place of a shell; drive it with send and wait
    #[arg(long = "cmd")]
    pub command: Option<Text>,
    /// Start an agent that agent ls lists, with hooks; drive it with tell and answer
    #[arg(long, value_name = "KIND")]
    pub agent: Option<String>,
    /// Set a variable, as NAME=VALUE; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    #[serde(default)]
    pub env: Vec<String>,
    /// The shell to start [default: $PAIRMUX_SHELL, else $SHELL]
    #[arg(long, value_name = "PATH")]
    pub shell: Option<String>,
    /// Columns and rows [default: 220x50]
    #[arg(long, value_name = "COLSxROWS")]
    pub size: Option<Size>,
    /// Keep only this much of its newest output, such as 64M
    #[arg(long, value_name = "SIZE")]
    pub journal_limit: Option<JournalLimit>,
    /// Return when a line of output matches, or the program asks or ends
    #[arg(long, value_name = "REGEX")]
    pub until: Option<String>,
    /// Return once this local port accepts; it must be free
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    #[schemars(range(min = 1))]
    pub until_port: Option<u16>,
    /// Return once this http:// URL answers 2xx or 3xx; its port must be free
    #[arg(long, value_name = "URL")]
    pub until_url: Option<HttpUrl>,
    /// How long to wait for any of those [default: 60s]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// Exit with the program's code if it ends; 124 or 125 if the awaited line or server has not come
    #[arg(long)]
    #[serde(skip)]
    pub check: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct NewReply {
    #[serde(flatten)]
    pub turn: TurnReply,
    /// This call made the terminal.
    pub created: bool,
}

impl Body for NewReply {
    fn plain(&self) -> Plain<'_> {
        self.turn.plain()
    }

    fn checked_exit_status(&self, status: Status) -> u8 {
        match status {
            // With nothing awaited, a program that has got going is a success.
            Status::Running | Status::AwaitingInput if !self.turn.is_unmatched => 0,
            _ => self.turn.checked_exit_status(status),
        }
    }
}

impl Request for New {
    type Body = NewReply;

    fn execute(self, context: &Context) -> Result<Reply<NewReply>> {
        let example = || {
            let new = context.hints.command(["new"]);
            new.example("--cmd COMMAND --until")
        };
        let until = args::pattern(self.until.as_deref(), example)?;
        let deadline = self
            .timeout
            .map(|timeout| Deadline::set(timeout.deadline()));
        let deadline = |default: Span| {
            deadline
                .as_ref()
                .map_or_else(|| default.deadline(), |given| given.at)
        };
        let services = Service::named(self.until_port, self.until_url.as_ref());
        services.iter().try_for_each(Service::require_free)?;
        let (mut pane, observed) = self.open(context)?;
        let reply = if until.is_some() || !services.is_empty() {
            let deadline = deadline(args::TURN_TIMEOUT);
            let turn = Turn {
                until,
                services,
                ..Turn::new(
                    0,
                    Subject::Next,
                    args::limits(None, None, self.max_bytes),
                    deadline,
                )
            };
            let (outcome, output) = turn.take(&mut pane)?;
            let output = output.with_get_full(pane.require_recording()?.whole_log());
            let mut reply = Reply::outcome(&mut pane, outcome)?.with_output(output);
            reply.body.is_unmatched = true;
            reply
        } else if self.agent.is_some() {
            let observed = await_agent(&mut pane, deadline(Span(AGENT_TIMEOUT)))?;
            match observed.known_agent() {
                Some(_) => Reply::observed(&pane, observed)?,
                None => Reply::observed(&pane, observed)?
                    .with_output(last_lines(&pane, self.max_bytes)?),
            }
        } else {
            started(&pane, observed, self.max_bytes)?
        };
        let body = |turn| NewReply {
            turn,
            created: true,
        };
        Ok(reply.map(body).with_warnings(pane))
    }
}

impl New {
    /// Opens the terminal, and waits until its shell or program has got going.
    pub(super) fn open(&self, context: &Context) -> Result<(Pane, Observation)> {
        let located = self.name.as_deref().filter(|name| !name.is_empty());
        let (layer, name) = located
            .map(|name| context.locate_new(name))
            .transpose()?
            .unzip();
        let layer = layer.as_ref().unwrap_or(context);
        let (occupant, advice) = self.occupant(layer)?;
        let blueprint = Blueprint {
            name,
            occupant,
            cwd: starting_directory(self.cwd.as_deref())?,
            env: self
                .env
                .iter()
                .map(|setting| variable(setting))
                .collect::<Result<_>>()?,
            size: self.size.unwrap_or_default(),
            journal_limit: self.journal_limit,
        };
        let (mut pane, observed) = open_terminal(layer, blueprint)?;
        pane.warnings.extend(advice);
        Ok((pane, observed))
    }

    /// What the terminal is to run, and advice if that is an agent without its hooks.
    fn occupant(&self, context: &Context) -> Result<(Occupant, Option<Hint>)> {
        let agent = self.agent.as_deref().map(str::parse::<Agent>).transpose()?;
        let command = self.command.clone().filter(|command| !command.0.is_empty());
        let sets_path = self.env.iter().any(|setting| setting.starts_with("PATH="));
        let command = match (agent, command, &self.shell) {
            (Some(_), _, Some(_)) => {
                return Err(Error::usage("--agent and --shell exclude each other"));
            }
            (_, Some(_), Some(_)) => {
                return Err(Error::usage("--cmd and --shell exclude each other"));
            }
            (None, None, shell) => return Ok((Occupant::shell(context, shell.as_deref())?, None)),
            (None, Some(command), None) => command,
            (Some(agent), None, None) if !sets_path && find_program(agent.program()).is_none() => {
                let own = context
                    .hints
                    .command(["new", "--agent", agent.name])
                    .example("--cmd PATH");
                return Err(Error::bad_args(format!("{agent} is not on PATH"))
                    .with_hint(own.after("install it, or say where it is")));
            }
            (Some(agent), own, None) => return agent_occupant(agent, own, context),
        };
        Ok((Occupant::program(command)?, None))
    }
}

/// The reply for a shell or a program that has just got going.
fn started(
    pane: &Pane,
    mut observed: Observation,
    max_bytes: Option<usize>,
) -> Result<Reply<TurnReply>> {
    if pane.is_program() && observed.prompt.take().is_some() {
        // As in 0.5.2, a program's first question is for `wait` or `--until` to report.
        observed.status = PaneStatus::Running;
    }
    let status = observed.status;
    let mut reply = Reply::observed(pane, observed)?;
    if pane.is_program() {
        reply.body.state.cursor = pane.terminal().map(|terminal| terminal.cursor(0));
        return Ok(reply);
    } else if status == PaneStatus::Dead {
        return Ok(reply.with_output(last_lines(pane, max_bytes)?));
    }
    reply.status = Status::Created;
    if status != PaneStatus::Idle {
        reply
            .next
            .insert(0, "the shell is still in its start-up files".into());
    } else if reply.body.name.mode == Mode::Sentinel {
        reply.next.insert(
            0,
            "pairmux has no hooks for this shell, so run types its commands".into(),
        );
    }
    Ok(reply)
}

fn last_lines(pane: &Pane, max_bytes: Option<usize>) -> Result<Output> {
    pane.require_recording()?
        .show_recent(Limits::tail(UNFINISHED_LINES, args::budget(max_bytes)))
}

fn variable(setting: &str) -> Result<(String, String)> {
    let parts = setting
        .split_once('=')
        .filter(|(name, _)| !name.is_empty() && !setting.contains('\0'));
    // The text is not quoted back: it may be a secret.
    parts
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or_else(|| Error::usage("each --env is NAME=VALUE"))
}
