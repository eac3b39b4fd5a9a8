//! `supervise`: handing workers that need attention to a coding agent.
//!
//! Every handoff goes through `tell`, which types into nothing but an agent's empty message box.

mod message;
mod relay;
mod reply;

use std::io;

use schemars::JsonSchema;
use serde::Deserialize;

use self::relay::Relay;
use self::reply::{HandoffRecord, SuperviseReply};
use crate::commands::events::Events;
use crate::commands::{Call, Printed, Request, ToolOutput};
use crate::core::{Context, Target, never};
use crate::events::{Finish, On, Selectors};
use crate::model::{Error, Result, Span};
use crate::reply::Reply;
use crate::task::ShowProgress;
use crate::text::json_line;

const DEFAULT_TIMEOUT: Span = Span::seconds(600);
const DEFAULT_LINES: u16 = 120;
/// The goal is repeated in every handoff.
const MAX_GOAL: usize = 16 << 10;

/// Tell a supervising agent when a worker asks something, finishes or dies
///
/// The message quotes the worker's output as data. A shell is never typed into. Without --worker or
/// a selector, every other terminal is a worker.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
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
    /// What the work is for; it is included in each handoff
    #[arg(long, value_name = "TEXT")]
    pub goal: Option<String>,
    /// Go on after the first match, reporting each handoff as it is made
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
    #[command(flatten)]
    #[serde(flatten)]
    pub selectors: Selectors,
    /// When to hand a worker over [default: attention]
    #[arg(long, value_name = "CONDITION")]
    pub on: Option<On>,
    /// Hand a worker over when a new line of its output matches
    #[arg(long, value_name = "REGEX")]
    pub pattern: Option<String>,
    /// Count work that ended before this call began
    #[arg(long)]
    #[serde(default)]
    pub assume_busy: bool,
    /// Lines of the worker's output in each handoff [default: 120]
    #[arg(long, value_name = "COUNT")]
    pub lines: Option<u16>,
    /// How often to poll panes that are not pairmux terminals [default: 1s]
    #[arg(long, value_name = "DURATION")]
    pub interval: Option<Span>,
}

impl Request for Supervise {
    type Body = SuperviseReply;

    fn execute(self, context: &Context) -> Result<Reply<SuperviseReply>> {
        self.run(context, &|_| {})
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        let streams = self.continuous;
        // With --json, standard output has to stay one reply. A reader that has gone is no reason
        // to leave the workers alone.
        let report = |handoff: &HandoffRecord| match (streams, call.json) {
            (true, true) => drop(json_line(&mut io::stderr(), handoff)),
            (true, false) => drop((call.print)(handoff.to_string().as_bytes())),
            (false, _) => {}
        };
        let mut reply = self.run(&call.interruptible()?, &report)?;
        reply.body.was_streamed = streams;
        Ok(reply.into())
    }

    fn run_as_tool(self, context: &Context, progress: ShowProgress<'_>) -> Result<ToolOutput> {
        let report = |handoff: &HandoffRecord| progress(handoff.to_string().as_bytes());
        Ok(self.run(context, &report)?.into())
    }
}

impl Supervise {
    fn run(
        self,
        context: &Context,
        report: &dyn Fn(&HandoffRecord),
    ) -> Result<Reply<SuperviseReply>> {
        if self.goal.as_ref().is_some_and(|goal| goal.len() > MAX_GOAL) {
            return Err(Error::bad_args("the goal is longer than 16 KiB")
                .with_hint("save it in a file, and name that"));
        }
        let default = (!self.continuous).then_some(DEFAULT_TIMEOUT);
        let timeout = self.timeout.or(default);
        let deadline = timeout.and_then(Span::deadline_unless_zero);
        let pane = context.target(&self.supervisor)?.open()?;
        let supervisor = pane.require_alive().map(|()| pane.label().to_owned())?;
        let workers = [self.worker, self.more_workers, self.terminal].concat();
        let is_supervisor = |worker| {
            let pane = context.target(worker).and_then(Target::open);
            pane.is_ok_and(|pane| pane.label() == supervisor)
        };
        let named = workers.iter().flat_map(|words| words.split(','));
        if named
            .chain(self.selectors.pane.as_deref())
            .any(is_supervisor)
        {
            let error = Error::bad_args(format!("{supervisor} cannot be its own supervisor"));
            return Err(error.with_hint("name another terminal, in which a coding agent runs"));
        }
        let implied = self.pattern.as_ref().map_or(On::Attention, |_| On::Text);
        let on = self.on.unwrap_or(implied);
        let watch = Events {
            tree: self.tree,
            terminal: workers,
            selectors: self.selectors,
            on: Some(on),
            pattern: self.pattern,
            assume_busy: self.assume_busy,
            lines: self.lines.or(Some(DEFAULT_LINES)),
            interval: self.interval,
            ..Events::default()
        };
        // One worker that has finished needs its next job, however long the others take.
        let finish = match on {
            On::Attention => Finish::Separately,
            _ => Finish::Together,
        };
        let mut feed = watch.feed(context, finish, Some(&supervisor))?;
        let relay = Relay {
            context,
            supervisor,
            goal: self.goal.unwrap_or_default(),
            on,
            report,
            continuous: self.continuous,
            max_handoffs: self.max_handoffs.filter(|max| *max > 0),
        };
        Ok(relay.run(&mut feed, deadline.unwrap_or_else(never)))
    }
}
