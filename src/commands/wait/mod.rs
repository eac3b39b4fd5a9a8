//! `wait`: blocking until one of several terminals has something to tell, or each of them has.

mod all;
mod conditions;
mod hosts;
mod reply;
mod retry;
mod waiter;

pub use hosts::gather;
pub use reply::WaitReply;

use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;

use self::conditions::Patterns;
use self::waiter::Waiter;
use super::args::{self, CommandId};
use super::{Context, Request};
use crate::core::Service;
use crate::events::notify;
use crate::model::{Error, Hint, HttpUrl, Result, Span};
use crate::reply::{Reply, Status};
use crate::sys::Deadline;

pub const DEFAULT_TIMEOUT: Span = Span::seconds(300);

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
    /// Until the screen, now or later, matches
    #[arg(long, value_name = "REGEX")]
    pub visible: Option<String>,
    /// Until the screen, now or later, does not match
    #[arg(long, value_name = "REGEX")]
    pub gone: Option<String>,
    /// Until the running command ends; one that ended after its run returned is reported once
    #[arg(long)]
    #[serde(default)]
    pub done: bool,
    /// Until a program asks a question
    #[arg(long)]
    #[serde(default)]
    pub prompt: bool,
    /// Until this local port accepts, or the running command ends
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    #[schemars(range(min = 1))]
    pub port: Option<u16>,
    /// Until this http:// URL answers 2xx or 3xx, or the running command ends
    #[arg(long)]
    pub url: Option<HttpUrl>,
    /// Until the command with this cmd_id, or "last", has ended; may be asked again
    #[arg(long = "cmd", value_name = "ID")]
    pub command_id: Option<CommandId>,
    /// Until there is an unseen note
    #[arg(long)]
    #[serde(default)]
    pub note: bool,
    /// Until a human has answered the prompt or left a note; no output is returned
    #[arg(long)]
    #[serde(default)]
    pub human: bool,
    /// Wait for each terminal, and list their results
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    /// Like --all, but return at the first failure
    #[arg(long)]
    #[serde(default)]
    pub fail_fast: bool,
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
    /// Keep this many first lines of output
    #[arg(long, value_name = "LINES")]
    pub head: Option<usize>,
    /// Keep this many last lines [default: 20]
    #[arg(long, value_name = "LINES")]
    pub tail: Option<usize>,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// Exit with the command's code, or with --all the first failure's; 124 at the timeout, 125 at a question or an error
    #[arg(long)]
    #[serde(skip)]
    pub check: bool,
    /// It is one terminal's part of a wait on several machines, which may not use its result. With
    /// `fail_fast`, another part has failed already.
    #[arg(long, hide = true)]
    #[serde(default)]
    #[schemars(skip)]
    pub as_part: bool,
}

impl Request for Wait {
    type Body = WaitReply;

    fn execute(self, context: &Context) -> Result<Reply<WaitReply>> {
        let names = self.names(context)?;
        let compiled = |flag, source: &Option<String>| {
            let example = || context.hints.command(["wait", names[0], flag]);
            args::pattern(source.as_deref(), example)
        };
        let patterns = Patterns {
            line: compiled("--pattern", &self.pattern)?,
            visible: compiled("--visible", &self.visible)?,
            gone: compiled("--gone", &self.gone)?,
        };
        let deadline = Deadline::set(self.timeout.unwrap_or(DEFAULT_TIMEOUT).deadline());
        let mut waiters = Vec::new();
        for (place, name) in names.iter().enumerate() {
            let mut pane = context.target(name)?.connect()?;
            let conditions = self.conditions(&mut pane, patterns.clone())?;
            let known = self.already(&pane)?;
            let mut waiter = Waiter::new(place, pane, conditions, known);
            waiter.is_tentative = self.as_part;
            waiters.push(waiter);
        }
        let warning = self.notify_human(context, &names, &mut waiters)?;
        let mut reply = match self.awaits_all() {
            true => self.await_all(context, waiters, deadline.at)?,
            false => self.await_any(context, &names, waiters, deadline.at)?,
        };
        reply.next.splice(..0, warning);
        Ok(reply)
    }
}

impl Wait {
    fn names(&self, context: &Context) -> Result<Vec<&str>> {
        let names = args::addresses([&self.terminal].into_iter().chain(&self.more_terminals));
        if names.is_empty() {
            return Err(Error::usage("name a terminal").with_hint(context.hints.command(["ls"])));
        }
        if self.since.is_some() && self.pattern.is_none() {
            return Err(Error::usage("--since goes with --pattern"));
        }
        let has_number = self.command_id.as_ref().is_some_and(|id| !id.is_last());
        if names.len() > 1 && (self.since.is_some() || has_number) {
            return Err(Error::usage(
                "--since and a command's number each belong to one terminal",
            ));
        }
        Ok(names)
    }

    fn awaits_all(&self) -> bool {
        self.all || self.fail_fast
    }

    fn services(&self) -> Vec<Service> {
        Service::named(self.port, self.url.as_ref())
    }

    /// Carries out `--notify`, unless the wait is over already. Returns a warning if that fails.
    fn notify_human(
        &self,
        context: &Context,
        names: &[&str],
        waiters: &mut [Waiter],
    ) -> Result<Option<Hint>> {
        let is_over = match self.awaits_all() {
            true => waiters.iter().all(Waiter::is_over),
            false => waiters.iter().any(Waiter::is_over),
        };
        if !self.notify || is_over {
            return Ok(None);
        }
        let prompt = waiters[0].pane.observe()?.prompt;
        Ok(notify::call_human(context, names, prompt.as_ref()))
    }

    fn await_any(
        &self,
        context: &Context,
        names: &[&str],
        mut waiters: Vec<Waiter>,
        deadline: Instant,
    ) -> Result<Reply<WaitReply>> {
        let Some((mut waiter, outcome)) = Waiter::take_next(&mut waiters, deadline)? else {
            let mut waiter = waiters.swap_remove(0);
            let mut reply = self.unfinished(&mut waiter)?;
            reply.status = Status::Timeout;
            let retry = (!self.as_part).then(|| self.retry(context, names));
            reply.next = self.advice_at_timeout(&waiter.pane, retry);
            return Ok(waiter.hand_over(reply));
        };
        let mut reply = self.reply(&mut waiter, outcome, self.limits())?;
        if self.check && !waiters.is_empty() {
            reply.next.insert(0, only_one_checked(waiter.pane.label()));
        }
        Ok(waiter.hand_over(reply))
    }
}

fn only_one_checked(label: &str) -> Hint {
    format!("this result is only that of {label}; --all checks each").into()
}
