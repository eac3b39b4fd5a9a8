//! `wait --all`: a result for each terminal, and one verdict on them all.

use std::time::Instant;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::waiter::Waiter;
use super::{Wait, WaitReply};
use crate::core::{Context, Outcome, Pane};
use crate::model::Result;
use crate::reply::{Body, CANNOT_RUN, OutputText, Plain, Reply, Status, TurnReply};
use crate::status::Prompt;
use crate::text::Limits;

/// What a wait for this terminal alone would have said.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct TerminalResult {
    pub terminal: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cmd_id: Option<u64>,
    #[serde(flatten)]
    pub text: OutputText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
    /// As in `Collected`. Only a wait that is part of another writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub ended_at: Option<i64>,
    /// Under `--check`.
    #[serde(skip)]
    pub exit_status: u8,
}

/// A terminal's reply, kept until every terminal has one.
struct Collected {
    waiter: Waiter,
    reply: Reply<TurnReply>,
    /// When its wait ended, in milliseconds since the epoch. `None` if it has not.
    ended_at: Option<i64>,
}

impl Collected {
    fn exit_status(&self) -> u8 {
        self.reply.body.checked_exit_status(self.reply.status)
    }
}

impl Wait {
    pub(super) fn await_all(
        &self,
        context: &Context,
        waiters: Vec<Waiter>,
        deadline: Instant,
    ) -> Result<Reply<WaitReply>> {
        let (mut results, mut notes, mut next) = (Vec::new(), Vec::new(), Vec::new());
        for mut each in self.collect(waiters, deadline)? {
            // Only a question calls for advice. Warnings are added after this.
            if each.reply.body.state.prompt.is_none() {
                each.reply.next.clear();
            }
            let exit_status = each.exit_status();
            let reply = each.waiter.hand_over(each.reply);
            let result = TerminalResult {
                ended_at: each.ended_at,
                exit_status,
                ..TerminalResult::new(reply.status, reply.body.turn)
            };
            let own_notes = reply.body.notes.iter();
            notes.extend(own_notes.map(|note| format!("{}: {note}", result.terminal)));
            results.push(result);
            next.extend(reply.next);
        }
        let mut joined = self.joined(context, results);
        joined.body.notes = notes;
        Ok(joined.with_next(next))
    }

    /// One reply for all the results, with a hint to wait on for those that have none yet.
    pub(super) fn joined(
        &self,
        context: &Context,
        mut results: Vec<TerminalResult>,
    ) -> Reply<WaitReply> {
        let mut joined = verdict(&results);
        let unfinished = results.iter().filter(|each| each.ended_at.is_none());
        let unfinished = Vec::from_iter(unfinished.map(|each| each.terminal.as_str()));
        if !unfinished.is_empty() && !self.as_part {
            joined.next.push(self.retry(context, &unfinished));
        }
        for result in &mut results {
            result.ended_at.take_if(|_| !self.as_part);
        }
        joined.body.results = results;
        joined
    }

    /// A reply for each waiter, in the order of the names.
    fn collect(&self, mut waiters: Vec<Waiter>, mut deadline: Instant) -> Result<Vec<Collected>> {
        let limits = Limits {
            bytes: self.limits().bytes / waiters.len(),
            ..self.limits()
        };
        let (mut collected, mut is_cut_short) = (Vec::new(), self.as_part && self.fail_fast);
        while !waiters.is_empty()
            && let Some((mut waiter, outcome)) = Waiter::take_next(&mut waiters, deadline)?
        {
            let ended = Collected {
                ended_at: Some(time_of(&waiter.pane, &outcome)),
                reply: self.reply(&mut waiter, outcome, limits)?,
                waiter,
            };
            if self.fail_fast && ended.exit_status() != 0 {
                // The results that are there by now are still taken.
                (deadline, is_cut_short) = (Instant::now(), true);
            }
            collected.push(ended);
        }
        for mut waiter in waiters {
            let mut reply = self.unfinished(&mut waiter)?;
            if !is_cut_short {
                reply.status = Status::Timeout;
            }
            collected.push(Collected {
                waiter,
                reply,
                ended_at: None,
            });
        }
        collected.sort_by_key(|each| each.waiter.place);
        Ok(collected)
    }
}

/// The reply without its results. It names the terminal that failed first, with its exit code.
fn verdict(results: &[TerminalResult]) -> Reply<WaitReply> {
    let failures = results.iter().filter(|each| each.exit_status != 0);
    let first_failure = failures.min_by_key(|each| each.ended_at.unwrap_or(i64::MAX));
    let statuses = || results.iter().map(|each| each.status);
    let common = statuses().reduce(|one, other| if one == other { one } else { Status::Done });
    let status = statuses()
        .find(|status| *status == Status::Timeout)
        .or(first_failure.map(|failure| failure.status))
        .or(common)
        .unwrap_or(Status::Done);
    let mut body = WaitReply {
        verdict: Some(first_failure.map_or(0, |failure| failure.exit_status)),
        ..WaitReply::default()
    };
    let has_succeeded = |each: &TerminalResult| each.exit_code == Some(0);
    body.turn.exit_code = results.iter().all(has_succeeded).then_some(0);
    if let Some(failure) = first_failure {
        body.turn.name.terminal = Some(failure.terminal.clone());
        body.turn.exit_code = failure.exit_code;
    }
    Reply::new(status, body)
}

/// When the outcome came about, which may be long before the wait began.
fn time_of(pane: &Pane, outcome: &Outcome) -> i64 {
    let recorded = pane.recording().and_then(|recording| match outcome {
        Outcome::Ended(span) => {
            let start = recording.command(&span.id?.to_string()).ok()?.start;
            Some(start.ts.as_millisecond() + span.end?.duration_ms? as i64)
        }
        Outcome::Died => Some(recording.progress().exit?.time),
        _ => None,
    });
    recorded.unwrap_or_else(|| Timestamp::now().as_millisecond())
}

impl TerminalResult {
    fn new(status: Status, turn: TurnReply) -> Self {
        Self {
            terminal: turn.name.terminal.unwrap_or_default(),
            status,
            exit_code: turn.exit_code,
            duration_ms: turn.duration_ms,
            cmd_id: turn.state.cmd_id,
            text: turn.text,
            prompt: turn.state.prompt,
            ..Self::default()
        }
    }

    /// For a terminal whose host cannot be asked.
    pub fn unknown(terminal: &str) -> Self {
        Self {
            terminal: terminal.into(),
            status: Status::Error,
            exit_status: CANNOT_RUN,
            ..Self::default()
        }
    }
}

/// The results as plain text, each written like a reply of its own.
pub fn describe(results: &[TerminalResult]) -> String {
    let section = |result: &TerminalResult| {
        let plain = result.text.add_to(Plain {
            terminal: Some(&result.terminal),
            exit_code: result.exit_code,
            duration_ms: result.duration_ms,
            ..Plain::default()
        });
        format!("\n{}", plain.section(result.status))
    };
    results.iter().map(section).collect()
}
