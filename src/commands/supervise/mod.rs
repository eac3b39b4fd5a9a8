//! `supervise`: handing workers that need attention to a coding agent.
//!
//! Every handoff goes through `tell`, which types into nothing but an agent's empty message box.

mod message;
mod relay;

use schemars::JsonSchema;
use serde::Deserialize;

use self::relay::{Relay, SuperviseReply};
use crate::commands::events::Events;
use crate::commands::{Call, Printed, Request};
use crate::core::{Context, Target, never};
use crate::events::{Finish, On};
use crate::model::{Error, Result, Span};
use crate::reply::Reply;

const DEFAULT_TIMEOUT: Span = Span::seconds(600);
const DEFAULT_LINES: u16 = 120;
/// The goal is repeated in every handoff.
const MAX_GOAL: usize = 16 << 10;

/// Tell a supervising agent when a worker asks something, finishes or dies
///
/// The message quotes the worker's output as data. A shell is never typed into. Without --worker or
/// a selector, every other terminal is a worker.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Supervise {
    /// The terminal, or the pane's id, in which the agent runs
    #[arg(long, value_name = "TARGET")]
    pub supervisor: String,
    /// A terminal, a glob of them, or a pane's id; may be repeated
    #[arg(long, value_name = "TARGET")]
    #[serde(default)]
    pub worker: Vec<String>,
    /// More workers
    #[arg(value_name = "WORKER")]
    #[serde(skip)]
    pub more_workers: Vec<String>,
    /// What the work is for; each handoff says it
    #[arg(long, value_name = "TEXT")]
    pub goal: Option<String>,
    /// Go on after the first match
    #[arg(long)]
    #[serde(default)]
    pub continuous: bool,
    /// End after this many handoffs; 0 for no limit
    #[arg(long, value_name = "COUNT")]
    pub max_handoffs: Option<usize>,
    /// End after this long; 0 for never [default: 10m; never with --continuous]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// Also the terminals that the workers have opened, to any depth
    #[arg(long, short = 'r')]
    #[serde(default)]
    pub tree: bool,
    /// The same as --worker
    #[arg(long, value_name = "GLOB")]
    #[serde(skip)]
    pub terminal: Vec<String>,
    /// Only panes of this session, ours or not
    #[arg(long)]
    pub session: Option<String>,
    /// Only panes of this window, ours or not
    #[arg(long)]
    pub window: Option<String>,
    /// Only this pane, ours or not
    #[arg(long)]
    pub pane: Option<String>,
    /// Only panes whose directory is on this git branch, ours or not
    #[arg(long)]
    pub branch: Option<String>,
    /// When to hand a worker over [default: attention]
    #[arg(long, value_name = "CONDITION")]
    pub on: Option<On>,
    /// Hand a worker over when a new line of its output matches
    #[arg(long, value_name = "REGEX")]
    pub pattern: Option<String>,
    /// The work may have ended before this call began
    #[arg(long)]
    #[serde(default)]
    pub assume_busy: bool,
    /// Lines of the worker's output in each handoff [default: 120]
    #[arg(long, value_name = "COUNT")]
    pub lines: Option<u16>,
    /// How often to look at panes that are not pairmux terminals [default: 1s]
    #[arg(long, value_name = "DURATION")]
    pub interval: Option<Span>,
}

impl Request for Supervise {
    type Body = SuperviseReply;

    fn execute(self, context: &Context) -> Result<Reply<SuperviseReply>> {
        if self.goal.as_ref().is_some_and(|goal| goal.len() > MAX_GOAL) {
            return Err(Error::bad_args("the goal is longer than 16 KiB")
                .with_hint("save it in a file, and name that"));
        }
        let timeout = self
            .timeout
            .or((!self.continuous).then_some(DEFAULT_TIMEOUT));
        let deadline = timeout
            .filter(|span| !span.0.is_zero())
            .map_or_else(never, Span::deadline);
        let pane = context.target(&self.supervisor)?.open()?;
        let supervisor = pane.require_alive().map(|()| pane.label().to_owned())?;
        let workers = [self.worker, self.more_workers, self.terminal].concat();
        let mut named = workers
            .iter()
            .flat_map(|words| words.split(','))
            .chain(self.pane.as_deref());
        if named.any(|worker| {
            context
                .target(worker)
                .and_then(Target::open)
                .is_ok_and(|pane| pane.label() == supervisor)
        }) {
            return Err(
                Error::bad_args(format!("{supervisor} cannot be its own supervisor"))
                    .with_hint("name another terminal, in which a coding agent runs"),
            );
        }
        let on = self.on.unwrap_or(if self.pattern.is_some() {
            On::Text
        } else {
            On::Attention
        });
        let watch = Events {
            tree: self.tree,
            terminal: workers,
            session: self.session,
            window: self.window,
            pane: self.pane,
            branch: self.branch,
            on: Some(on),
            pattern: self.pattern,
            assume_busy: self.assume_busy,
            lines: self.lines.or(Some(DEFAULT_LINES)),
            interval: self.interval,
            ..Events::default()
        };
        // One worker that has finished needs its next job, however long the others take.
        let finish = if on == On::Attention {
            Finish::Separately
        } else {
            Finish::Together
        };
        let mut feed = watch.feed(context, finish, Some(&supervisor))?;
        let relay = Relay {
            context,
            supervisor,
            goal: self.goal.unwrap_or_default(),
            on,
            continuous: self.continuous,
            most: self
                .max_handoffs
                .filter(|most| *most > 0)
                .unwrap_or(usize::MAX),
            deadline,
        };
        Ok(relay.run(&mut feed))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        Ok(self.execute(&call.interruptible()?)?.into())
    }
}
