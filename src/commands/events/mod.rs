//! `events`: what happens to many terminals, as a stream or as one wait.

pub mod hosts;
mod reader;
mod session;
mod source;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::commands::args;
use crate::core::Context;
use crate::events::{
    Feed, Finish, Interest, On, Origin, Selection, Selectors, Trigger, WatchSettings,
};
use crate::model::{Error, Result, Span};
use crate::status::PaneStatus::{AwaitingInput, Dead, Idle, Running};
use crate::text::Limits;

const DEFAULT_INTERVAL: Span = Span::seconds(1);
/// Polling more often than this would overload the tmux server.
const MIN_INTERVAL: Duration = Duration::from_millis(20);
const DEFAULT_LINES: u16 = 50;
/// The output in one match by default, however long its lines are.
const OUTPUT_BUDGET: usize = 16 << 10;

/// Follow what happens to terminals, as JSON lines; with --wait, return at the first event
///
/// Every change of status is an event, however brief; output alone is not. With --on or --pattern,
/// only matches are reported. The selectors combine with "and".
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
pub struct Events {
    /// Return one reply at the first event, or after --max of them
    #[arg(long)]
    #[serde(skip)]
    pub wait: bool,
    /// Start after an earlier event's or reply's cursor, missing nothing
    #[arg(long, value_name = "CURSOR")]
    pub since: Option<String>,
    /// Also the terminals that these have opened, to any depth
    #[arg(long, short = 'r')]
    #[serde(default)]
    pub tree: bool,
    /// Also those of every host
    #[arg(long)]
    #[serde(default)]
    pub all_hosts: bool,
    /// Only terminals whose path matches, such as 'w*' or w1/tests; may be repeated
    #[arg(long, value_name = "GLOB")]
    #[serde(default)]
    pub terminal: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub selectors: Selectors,
    /// Only changes to these statuses, separated by commas: idle, running, awaiting-input, dead
    #[arg(long)]
    pub status: Option<String>,
    /// Report when this condition holds, even if it already does
    #[arg(long, value_name = "CONDITION")]
    pub on: Option<On>,
    /// Report new lines of output that match; start it with (?i) to ignore case
    #[arg(long, value_name = "REGEX")]
    pub pattern: Option<String>,
    /// With completed or attention: count work that ended before this call began
    #[arg(long)]
    #[serde(default)]
    pub assume_busy: bool,
    /// Lines of recent output in each match [default: 50]
    #[arg(long, value_name = "COUNT")]
    pub lines: Option<u16>,
    /// Bytes of that output to keep [default: 16384]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// End after this many events
    #[arg(long, value_name = "COUNT")]
    pub max: Option<u64>,
    /// End after this long [default: never; 10m with --wait]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// How often to poll panes that are not pairmux terminals [default: 1s]
    #[arg(long, value_name = "DURATION")]
    pub interval: Option<Span>,
    /// Send a desktop notification for each event, or run $PAIRMUX_NOTIFY_CMD
    #[arg(long)]
    #[serde(default)]
    pub notify: bool,
    /// Run this, through sh, for each event, which it gets as JSON on standard input
    #[arg(long, value_name = "COMMAND")]
    #[serde(skip)]
    pub exec: Option<String>,
    /// Kill that command after this long [default: 10s]
    #[arg(long, value_name = "DURATION")]
    #[serde(skip)]
    pub exec_timeout: Option<Span>,
    /// Do not start the stream with a snapshot
    #[arg(long)]
    #[serde(skip)]
    pub no_snapshot: bool,
    /// End when the parent process exits
    #[arg(long)]
    #[serde(skip)]
    pub exit_with_parent: bool,
    /// It reports to `events` on another machine.
    #[arg(long, hide = true)]
    #[serde(default)]
    #[schemars(skip)]
    pub as_part: bool,
}

impl Events {
    /// Checks the request, and starts to watch everything that it selects except the path
    /// `excluded`.
    pub fn feed(&self, context: &Context, finish: Finish, excluded: Option<&str>) -> Result<Feed> {
        self.feed_from(context, Origin::Now, finish, excluded)
    }

    fn feed_from(
        &self,
        context: &Context,
        origin: Origin,
        finish: Finish,
        excluded: Option<&str>,
    ) -> Result<Feed> {
        let pattern = args::pattern(self.pattern.as_deref(), || {
            context.hints.command(["events", "--pattern"])
        })?;
        let interest = self.interest(finish)?;
        let settings = WatchSettings {
            selection: Selection::new(
                context,
                &self.terminal,
                &self.selectors,
                self.tree,
                excluded,
                &origin,
            )?,
            pattern,
            interval: MIN_INTERVAL.max(self.interval.unwrap_or(DEFAULT_INTERVAL).0),
            output: Limits::tail(
                self.lines.unwrap_or(DEFAULT_LINES).into(),
                args::budget(self.max_bytes.or(Some(OUTPUT_BUDGET))),
            ),
        };
        Feed::start(context, settings, origin, interest, self.assume_busy)
    }

    fn interest(&self, finish: Finish) -> Result<Interest> {
        let on = self.on.or(self.pattern.as_ref().map(|_| On::Text));
        let conflict = if (on == Some(On::Text)) != self.pattern.is_some() {
            "--on text and --pattern go together"
        } else if self.assume_busy && !matches!(on, Some(On::Completed | On::Attention)) {
            "--assume-busy goes with --on completed or --on attention"
        } else if on.is_some() && self.status.is_some() {
            "--status filters changes, so it excludes --on and --pattern"
        } else {
            return match on {
                Some(on) => Ok(Interest::Matches(Trigger::new(on, finish))),
                None => self.statuses(),
            };
        };
        Err(Error::usage(conflict))
    }

    fn statuses(&self) -> Result<Interest> {
        let status = |word: &str| {
            let mut all = [Idle, Running, AwaitingInput, Dead].into_iter();
            let found = all.find(|status| status.to_string() == word.trim());
            found.ok_or_else(|| {
                Error::bad_args(format!("{word:?} is not a status"))
                    .with_hint("the statuses are idle, running, awaiting-input and dead")
            })
        };
        let words = self.status.iter().flat_map(|list| list.split(','));
        Ok(Interest::Changes(words.map(status).collect::<Result<_>>()?))
    }
}
