//! What `send` returns once the program has had the input.

use std::time::Instant;

use regex::Regex;

use super::SendInput;
use crate::commands::args;
use crate::core::{
    CommandSpan, Input, Keyboard, Outcome, Pane, Recording, Subject, Turn, UNFINISHED_LINES,
};
use crate::model::{Error, ErrorKind, Result};
use crate::reply::{OutputText, Reply, TurnReply};
use crate::status::PromptKind;
use crate::text::{Echo, Limits};

impl SendInput {
    /// The refusal of an answer whose question has gone, with the result of the command that asked.
    pub(super) fn stale(
        &self,
        mut pane: Pane,
        result: Option<CommandSpan>,
    ) -> Result<Reply<TurnReply>> {
        let message = "what asked the question has ended, so nothing was sent: the shell would have taken it for a command";
        let error = Error::new(ErrorKind::Stale, message).with_hint(
            pane.hint("peek")
                .because("then send again, if it was meant for the shell"),
        );
        let Some(span) = result else {
            return Err(error);
        };
        let limits = self.ends_of(Limits::tail(UNFINISHED_LINES, args::budget(self.max_bytes)));
        let output = pane.require_recording()?.show_command(&span, limits)?;
        let ended = Reply::outcome(&mut pane, Outcome::Ended(span))?.with_output(output);
        Ok(Reply::failed(error, ended.body))
    }

    pub(super) fn type_and_wait(
        &self,
        pane: &mut Pane,
        keyboard: Keyboard,
        input: &Input,
        until: Option<Regex>,
        deadline: Instant,
    ) -> Result<Reply<TurnReply>> {
        let was_idle = keyboard.is_at_prompt();
        let (prompt, job) = (!was_idle)
            .then(|| pane.question())
            .transpose()?
            .unwrap_or_default();
        let subject = pane
            .recording()
            .map_or(Ok(Subject::Next), Recording::subject)?;
        let (from, starts_full_screen) = (pane.start_output()?, pane.is_full_screen());
        keyboard.type_input(pane, input)?;
        drop(keyboard);
        // A shell marks where a command's output starts, which is better than guessing at its echo.
        let begun = pane
            .recording()
            .and_then(Recording::first_output)
            .filter(|_| was_idle);
        let limits = self.ends_of(args::limits(None, None, self.max_bytes));
        let turn = Turn {
            echo: begun.map_or_else(|| Echo::new(&job.line, &input.typed()), |_| Echo::default()),
            until,
            starts_full_screen: starts_full_screen && !was_idle,
            unfinished_limits: limits,
            ..Turn::new(begun.unwrap_or(from), subject, limits, deadline)
        };
        let (outcome, output) = turn.take(pane)?;
        if let Outcome::Ended(span) = &outcome {
            pane.mark_reported(span);
        }
        let mut reply = Reply::outcome(pane, outcome)?.with_output(output);
        match prompt {
            Some(asked) if asked.kind == PromptKind::Secret => {
                reply.body.text = OutputText::default();
                return Ok(reply);
            }
            Some(asked) => reply.drop_repeated_advice(pane, &asked),
            None => {}
        }
        reply.with_view_if_full_screen(pane, self.ends_of(Limits::whole(limits.bytes)))
    }

    fn ends_of(&self, default: Limits) -> Limits {
        args::chosen_ends(self.head, self.tail, default)
    }
}
