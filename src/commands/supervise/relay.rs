//! The loop of `supervise`. It turns matches into handoffs, and reports those however it ends.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::message::handoff;
use super::reply::{HandoffRecord, SuperviseReply};
use crate::agent::{AgentFailure, AgentPane, Message, Refused};
use crate::commands::answer::AnswerReply;
use crate::core::{Check, Context, follow};
use crate::events::{EventBody, EventRow, Feed, On};
use crate::model::{ErrorKind, Hints, Result};
use crate::reply::{Reply, Status};
use crate::status::agent::State;

/// How often to check a supervisor that cannot take a message yet.
const SUPERVISOR_POLL: Duration = Duration::from_millis(300);
/// How long one handoff may take. The supervisor was ready a moment ago, or is starting.
const TELL_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Relay<'a> {
    pub context: &'a Context,
    pub supervisor: String,
    pub goal: String,
    pub on: On,
    pub continuous: bool,
    pub max_handoffs: Option<usize>,
    /// Called after each handoff.
    pub report: &'a dyn Fn(&HandoffRecord),
}

#[derive(Default)]
struct RelayState {
    handoffs: Vec<HandoffRecord>,
    /// The workers that wait for the supervisor, as they were when they matched.
    pending: VecDeque<EventRow>,
    /// Why they wait.
    obstacle: Option<String>,
    /// The refusal that ended the call, if one did.
    refused: Option<Box<Refused>>,
}

impl Relay<'_> {
    pub fn run(self, feed: &mut Feed, deadline: Instant) -> Reply<SuperviseReply> {
        let mut state = RelayState::default();
        let outcome = self.hand_over(feed, &mut state, deadline);
        let pending = Vec::from_iter(state.pending.iter().map(|row| row.label().to_owned()));
        let advice = state.obstacle.filter(|_| !pending.is_empty()).map(|why| {
            let screen = self.context.hints.command(["screen", &self.supervisor]);
            let workers = pending.join(", ");
            screen.after(&format!("not handed over: {workers}, since {why}"))
        });
        let mut body = SuperviseReply {
            supervisor: AnswerReply::refused(state.refused),
            handoffs: state.handoffs,
            pending,
            was_streamed: false,
        };
        body.supervisor.shown.name.terminal = Some(self.supervisor);
        match outcome {
            Ok(status) => Reply::new(status, body).with_next(advice),
            Err(error) => Reply::failed(error, body),
        }
    }

    fn hand_over(
        &self,
        feed: &mut Feed,
        state: &mut RelayState,
        deadline: Instant,
    ) -> Result<Status> {
        let mut next_try = Instant::now();
        let status = follow(feed, deadline, |feed| {
            self.queue_matches(feed, state);
            if feed.watcher.is_interrupted {
                return Ok(Check::Holds(Status::Interrupted));
            }
            if Instant::now() >= next_try && !self.deliver(state)? {
                next_try = Instant::now() + SUPERVISOR_POLL;
            }
            let is_served =
                !self.continuous && !state.handoffs.is_empty() && state.pending.is_empty();
            Ok(match state.pending.is_empty() {
                _ if is_served || Some(state.handoffs.len()) == self.max_handoffs => {
                    Check::Holds(Status::Told)
                }
                true if feed.is_exhausted() => Check::Holds(Status::Dead),
                true => Check::on_change(),
                false => Check::Again(next_try),
            })
        })?;
        Ok(status.unwrap_or(Status::Timeout))
    }

    /// Queues the workers that match, and drops the queued ones whose status has changed since.
    fn queue_matches(&self, feed: &mut Feed, state: &mut RelayState) {
        let is_closed = !self.continuous && !state.handoffs.is_empty();
        for event in feed.take_events() {
            let EventBody::Matched { matches, .. } = event.body else {
                continue;
            };
            for row in matches {
                let mut queued = state.pending.iter_mut();
                match queued.find(|earlier| earlier.label() == row.label()) {
                    Some(earlier) => *earlier = row,
                    None if is_closed => {}
                    None => state.pending.push_back(row),
                }
            }
        }
        // These two report something that happened, which stays true whatever follows.
        if !matches!(self.on, On::Text | On::Running) {
            state.pending.retain(|row| {
                let now = feed.rows.get(row.label());
                now.is_none_or(|now| now.status == row.status)
            });
        }
    }

    /// Tells the supervisor of the first worker that waits, unless it cannot take a message yet.
    fn deliver(&self, state: &mut RelayState) -> Result<bool> {
        let Some(row) = state.pending.front() else {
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
            state.obstacle = Some(why.into());
            return Ok(false);
        }
        // The supervisor's own environment leads to another layer.
        let hints = Hints::naming(context.endpoint.socket().clone());
        let message = Message::new(handoff(row, self.on, &self.goal, &hints).as_bytes(), false)?;
        if let Err(failure) = agent.tell(&message, false, Instant::now() + TELL_TIMEOUT) {
            if !is_temporary(&failure) {
                state.refused = failure.refused;
                return Err(failure.error);
            }
            state.obstacle = Some(failure.error.message);
            return Ok(false);
        }
        let record = HandoffRecord::now(row, self.on);
        (self.report)(&record);
        state.handoffs.push(record);
        state.pending.pop_front();
        Ok(true)
    }
}

/// Whether a later try may succeed: nothing was typed, and an agent is there.
fn is_temporary(failure: &AgentFailure) -> bool {
    let refused = failure.refused.as_ref();
    let has_agent = refused.is_some_and(|refused| refused.screen.agent.is_some());
    match failure.error.kind {
        ErrorKind::Busy => true,
        kind => kind == ErrorKind::Unsafe && failure.is_unsent() && has_agent,
    }
}
