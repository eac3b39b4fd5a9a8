//! `wait --all`: a result for each terminal, and one verdict on them all.

use std::time::Instant;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::waiter::Waiter;
use super::{Wait, WaitReply};
use crate::core::{Context, Outcome, Pane};
use crate::model::Result;
use crate::reply::{Body, OutputText, Plain, Reply, Status, TurnReply};
use crate::status::Prompt;
use crate::text::Limits;

/// What a wait for this terminal alone would have said.
#[derive(Serialize, JsonSchema)]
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
        let collected = self.collect(waiters, deadline)?;
        let mut joined = verdict(&collected);
        let unfinished = collected.iter().filter(|each| each.ended_at.is_none());
        let unfinished = Vec::from_iter(unfinished.map(|each| each.waiter.pane.label()));
        if !unfinished.is_empty() {
            joined.next.push(self.retry(context, &unfinished));
        }
        for mut each in collected {
            // Only a question calls for advice. Warnings are added after this.
            if each.reply.body.state.prompt.is_none() {
                each.reply.next.clear();
            }
            let reply = each.waiter.hand_over(each.reply);
            let result = TerminalResult::new(reply.status, reply.body.turn);
            let notes = reply.body.notes.iter();
            let notes = notes.map(|note| format!("{}: {note}", result.terminal));
            joined.body.notes.extend(notes);
            joined.body.results.push(result);
            joined.next.extend(reply.next);
        }
        Ok(joined)
    }

    /// A reply for each waiter, in the order of the names.
    fn collect(&self, mut waiters: Vec<Waiter>, mut deadline: Instant) -> Result<Vec<Collected>> {
        let limits = Limits {
            bytes: self.limits().bytes / waiters.len(),
            ..self.limits()
        };
        let (mut collected, mut is_cut_short) = (Vec::new(), false);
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
fn verdict(collected: &[Collected]) -> Reply<WaitReply> {
    let failures = collected.iter().filter(|each| each.exit_status() != 0);
    let first_failure = failures.min_by_key(|each| each.ended_at.unwrap_or(i64::MAX));
    let statuses = || collected.iter().map(|each| each.reply.status);
    let common = statuses().reduce(|one, other| if one == other { one } else { Status::Done });
    let status = statuses()
        .find(|status| *status == Status::Timeout)
        .or(first_failure.map(|failure| failure.reply.status))
        .or(common)
        .unwrap_or(Status::Done);
    let mut body = WaitReply {
        verdict: Some(first_failure.map_or(0, Collected::exit_status)),
        ..WaitReply::default()
    };
    let has_succeeded = |each: &Collected| each.reply.body.exit_code == Some(0);
    body.turn.exit_code = collected.iter().all(has_succeeded).then_some(0);
    if let Some(failure) = first_failure {
        body.turn.name.terminal = Some(failure.waiter.pane.label().into());
        body.turn.exit_code = failure.reply.body.exit_code;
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
