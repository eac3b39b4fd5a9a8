//! What `wait` says about one pane.

use schemars::JsonSchema;
use serde::Serialize;

use super::Wait;
use super::all::{TerminalResult, describe};
use super::waiter::Waiter;
use crate::commands::args;
use crate::core::{Condition, Outcome, Output, Pane, Recording, UNFINISHED_LINES, warn_of_unready};
use crate::model::Result;
use crate::reply::{Body, Plain, Reply, Status, TurnReply};
use crate::text::Limits;

#[derive(Default, Serialize, JsonSchema)]
pub struct WaitReply {
    #[serde(flatten)]
    pub turn: TurnReply,
    /// With `--all`: what became of each terminal, in the order in which they were named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<TerminalResult>,
    /// Only for a coding agent: the notes that nobody has seen, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// With `--all`: the exit status under `--check`.
    #[serde(skip)]
    pub verdict: Option<u8>,
}

impl Body for WaitReply {
    fn plain(&self) -> Plain<'_> {
        let mut plain = self.turn.plain();
        plain.summary += &describe(&self.results);
        plain.notes = &self.notes;
        plain
    }

    fn checked_exit_status(&self, status: Status) -> u8 {
        self.verdict
            .unwrap_or_else(|| self.turn.checked_exit_status(status))
    }
}

impl Wait {
    pub(super) fn limits(&self) -> Limits {
        let default = Limits::tail(UNFINISHED_LINES, args::budget(self.max_bytes));
        args::chosen_ends(self.head, self.tail, default)
    }

    /// The reply for a pane whose wait has ended.
    pub(super) fn reply(
        &self,
        waiter: &mut Waiter,
        outcome: Outcome,
        limits: Limits,
    ) -> Result<Reply<TurnReply>> {
        let (pane, conditions) = (&mut waiter.pane, &waiter.conditions);
        let output = self.output(pane, &outcome, limits)?;
        let (has_died, was_answered) = (
            matches!(outcome, Outcome::Died),
            matches!(outcome, Outcome::Answered(_)),
        );
        if matches!(outcome, Outcome::Ended(_) | Outcome::Settled(_)) {
            warn_of_unready(conditions, pane);
        }
        let mut reply = Reply::outcome(pane, outcome)?;
        reply.body.is_unmatched = (self.awaits_sign() || self.awaits_screen())
            && !self.done
            && self.command_id.is_none()
            && self.idle_ms.is_none();
        match reply.status {
            Status::Note if self.human => reply.status = Status::HumanDone,
            Status::Done => reply.next.push(pane.hint("peek")),
            Status::Dead
                if self.awaits_end() && pane.is_program() && reply.body.exit_code.is_some() =>
            {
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
        let mut reply = output.into_iter().fold(reply, Reply::with_output);
        let prompt = reply.body.state.prompt.as_ref();
        if let Some(menu) = prompt.filter(|it| !it.options.is_empty() && !was_answered) {
            reply.body.text.output.clone_from(&menu.text);
        }
        match self.awaits_screen() {
            true => reply.with_view_if_full_screen(pane, Limits::whole(limits.bytes)),
            false => Ok(reply),
        }
    }

    /// The reply for a pane whose wait has not ended: what the pane is doing.
    pub(super) fn unfinished(&self, waiter: &mut Waiter) -> Result<Reply<TurnReply>> {
        let (pane, conditions) = (&mut waiter.pane, &waiter.conditions);
        warn_of_unready(conditions, pane);
        let observed = pane.observe()?;
        let mut reply = Reply::observed(pane, observed)?;
        if let (Some(Condition::Matches(search)), Some(terminal)) =
            (conditions.first(), pane.terminal())
        {
            reply.body.state.cursor = Some(terminal.cursor(search.position()));
        }
        Ok(reply)
    }

    fn output(&self, pane: &Pane, outcome: &Outcome, limits: Limits) -> Result<Option<Output>> {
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
}
