//! The loop of `supervise`: matches in, handoffs out, and a record of them however it ends.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::message::handoff;
use crate::agent::{AgentFailure, AgentPane, Message, Refused};
use crate::commands::answer::AnswerReply;
use crate::core::{Check, Context, follow};
use crate::events::{EventBody, EventRow, Feed, On};
use crate::model::{ErrorKind, Hints, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::status::agent::State;
use crate::status::{PaneStatus, Prompt};

/// How often a supervisor that cannot take a message yet is looked at.
const SUPERVISOR_POLL: Duration = Duration::from_millis(300);
/// For one `tell` to a supervisor that was ready a moment ago, or is starting.
const TELL_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Relay<'a> {
    pub context: &'a Context,
    pub supervisor: String,
    pub goal: String,
    pub on: On,
    pub continuous: bool,
    pub most: usize,
    pub deadline: Instant,
}

/// A worker that the supervisor has been told of.
#[derive(Serialize, JsonSchema)]
struct HandoffRecord {
    #[schemars(with = "String")]
    ts: Timestamp,
    worker: String,
    on: On,
    status: PaneStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<Prompt>,
}

#[derive(Default)]
struct Ledger {
    handoffs: Vec<HandoffRecord>,
    /// The workers that wait for the supervisor, as they were when they matched.
    pending: VecDeque<EventRow>,
    /// Why they wait.
    obstacle: Option<String>,
    /// The refusal that ended the call, if one did.
    refused: Option<Box<Refused>>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct SuperviseReply {
    /// The supervisor, and its screen if it refused a handoff.
    #[serde(flatten)]
    supervisor: AnswerReply,
    handoffs: Vec<HandoffRecord>,
    /// The workers that matched and were not handed over.
    pending: Vec<String>,
}

impl Body for SuperviseReply {
    fn plain(&self) -> Plain<'_> {
        let line = |handoff: &HandoffRecord| {
            format!("{}  {} ({})\n", handoff.ts, handoff.worker, handoff.status)
        };
        let mut summary = format!("{} handoff(s)\n", self.handoffs.len());
        summary.extend(self.handoffs.iter().map(line));
        Plain {
            summary,
            ..self.supervisor.plain()
        }
    }
}

impl Relay<'_> {
    pub fn run(self, feed: &mut Feed) -> Reply<SuperviseReply> {
        let mut ledger = Ledger::default();
        let outcome = self.hand_over(feed, &mut ledger);
        let pending = Vec::from_iter(ledger.pending.iter().map(|row| row.label().to_owned()));
        let advice = ledger.obstacle.filter(|_| !pending.is_empty()).map(|why| {
            let screen = self.context.hints.command(["screen", &self.supervisor]);
            screen.after(&format!(
                "not handed over: {}, since {why}",
                pending.join(", ")
            ))
        });
        let mut body = SuperviseReply {
            supervisor: AnswerReply::refused(ledger.refused),
            handoffs: ledger.handoffs,
            pending,
        };
        body.supervisor.shown.name.terminal = Some(self.supervisor);
        match outcome {
            Ok(status) => Reply::new(status, body).with_next(advice),
            Err(error) => Reply::failed(error, body),
        }
    }

    fn hand_over(&self, feed: &mut Feed, ledger: &mut Ledger) -> Result<Status> {
        let mut next_try = Instant::now();
        let status = follow(feed, self.deadline, |feed| {
            self.listen(feed, ledger);
            if feed.watcher.is_interrupted {
                return Ok(Check::Holds(Status::Interrupted));
            }
            if Instant::now() >= next_try && !self.deliver(ledger)? {
                next_try = Instant::now() + SUPERVISOR_POLL;
            }
            let is_served =
                !self.continuous && !ledger.handoffs.is_empty() && ledger.pending.is_empty();
            Ok(match ledger.pending.is_empty() {
                _ if is_served || ledger.handoffs.len() >= self.most => Check::Holds(Status::Told),
                true if feed.is_hopeless() => Check::Holds(Status::Dead),
                true => Check::on_change(),
                false => Check::Again(next_try),
            })
        })?;
        Ok(status.unwrap_or(Status::Timeout))
    }

    /// Queues the workers that match, and drops those that somebody has seen to meanwhile.
    fn listen(&self, feed: &mut Feed, ledger: &mut Ledger) {
        let is_closed = !self.continuous && !ledger.handoffs.is_empty();
        for event in feed.take_events() {
            let EventBody::Matched { matches, .. } = event.body else {
                continue;
            };
            for row in matches {
                match ledger
                    .pending
                    .iter_mut()
                    .find(|earlier| earlier.label() == row.label())
                {
                    Some(earlier) => *earlier = row,
                    None if is_closed => {}
                    None => ledger.pending.push_back(row),
                }
            }
        }
        let is_passing = matches!(self.on, On::Text | On::Running);
        let stands = |row: &EventRow| {
            feed.rows
                .get(row.label())
                .is_none_or(|now| now.status == row.status)
        };
        ledger.pending.retain(|row| is_passing || stands(row));
    }

    /// Tells the supervisor of the first worker that waits, unless it cannot take a message yet.
    fn deliver(&self, ledger: &mut Ledger) -> Result<bool> {
        let Some(row) = ledger.pending.front() else {
            return Ok(true);
        };
        // A signal must not leave half a message in the agent's box.
        let context = Context {
            cancel: None,
            ..self.context.clone()
        };
        let mut agent = AgentPane::new(context.target(&self.supervisor)?.connect()?)?;
        let screen = agent.screen()?;
        if screen.agent.is_some() && (screen.state != State::Idle || screen.has_draft()) {
            let why = match screen.state {
                State::Idle => "the supervisor's message box holds a draft",
                State::Working => "the supervisor is at work",
                State::Dialog => "the supervisor has a dialog open",
                State::Unknown => screen.reason,
            };
            ledger.obstacle = Some(why.into());
            return Ok(false);
        }
        // The supervisor's own environment leads to another layer.
        let hints = Hints::naming(context.endpoint.socket().clone());
        let message = Message::new(handoff(row, self.on, &self.goal, &hints).as_bytes(), false)?;
        if let Err(failure) = agent.tell(&message, false, Instant::now() + TELL_TIMEOUT) {
            if !may_pass(&failure) {
                ledger.refused = failure.refused;
                return Err(failure.error);
            }
            ledger.obstacle = Some(failure.error.message);
            return Ok(false);
        }
        ledger
            .handoffs
            .extend(ledger.pending.pop_front().map(|row| HandoffRecord {
                ts: Timestamp::now(),
                worker: row.label().into(),
                on: self.on,
                status: row.status,
                exit_code: row.exit_code,
                prompt: row.row.prompt,
            }));
        Ok(true)
    }
}

/// Whether a later try may succeed: nothing was typed, and an agent is there.
fn may_pass(failure: &AgentFailure) -> bool {
    let has_agent = failure
        .refused
        .as_ref()
        .is_some_and(|refused| refused.screen.agent.is_some());
    match failure.error.kind {
        ErrorKind::Busy => true,
        kind => kind == ErrorKind::Unsafe && failure.is_unsent() && has_agent,
    }
}
