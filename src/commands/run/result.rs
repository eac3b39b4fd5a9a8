//! Following a command that has started until `run` has something to say.

use std::time::Instant;

use regex::Regex;

use super::Run;
use crate::commands::args;
use crate::core::{Context, NO_CODE, Outcome, Pane, PrintBatch, Service, Subject, Turn};
use crate::journal::Command;
use crate::model::{Hint, Result};
use crate::reply::{OutputText, Reply, Status, TurnReply};
use crate::status::PaneStatus;
use crate::text::Limits;

/// What the caller wants of the command before its end.
pub struct Awaited {
    until: Option<Regex>,
    pub services: Vec<Service>,
    stream: Option<PrintBatch>,
}

impl Run {
    /// Checks that the flags go together, and returns what they ask for.
    pub(super) fn awaited(&self, context: &Context, stream: Option<PrintBatch>) -> Result<Awaited> {
        let example = || {
            let run = context.hints.command(["run", &self.terminal]);
            run.example("COMMAND --until")
        };
        let until = args::pattern(self.until.as_deref(), example)?;
        let services = Service::named(self.until_port, self.until_url.as_ref());
        args::refuse_first([
            (
                self.detach && (until.is_some() || !services.is_empty() || self.stream),
                "--detach returns at once, so it goes with no --stream or --until of any kind",
            ),
            (
                self.describes_terminal() && !self.create,
                "--cwd, --env, --shell and --size go with --create",
            ),
        ])?;
        Ok(Awaited {
            until,
            services,
            stream,
        })
    }

    pub(super) fn await_result(
        &self,
        pane: &mut Pane,
        command: Command,
        awaited: Awaited,
        deadline: Instant,
    ) -> Result<Reply<TurnReply>> {
        let recording = pane.require_recording()?;
        let mut span = recording.span(&command)?;
        if self.detach {
            // Its end stays off the record, so that the first `wait --done` returns it.
            let mut reply = Reply::about(pane, Status::Running);
            reply.body.state.cmd_id = span.id;
            reply.body.state.cursor = Some(recording.terminal.cursor(span.output_at));
            return Ok(reply.with_next([wait_hint(pane, &[])]));
        }
        let is_unmatched = awaited.until.is_some() || !awaited.services.is_empty();
        let subject = Subject::Command(command.into());
        let mut turn = Turn {
            size: span.size,
            until: awaited.until,
            services: awaited.services.clone(),
            stream: awaited.stream,
            ..Turn::new(span.output_at, subject, self.limits(), deadline)
        };
        if self.head.is_some() || self.tail.is_some() {
            turn.unfinished_limits = self.limits();
        }
        let (outcome, output) = turn.take(pane)?;
        // A shell without hooks prints no mark when Ctrl-C drops the rest of the line.
        let is_unmarked =
            matches!(&outcome, Outcome::Settled(observed) if observed.status == PaneStatus::Idle);
        if let Outcome::Ended(ended) = &outcome {
            span = *ended;
        }
        let recording = pane.require_recording()?;
        let log = recording.log_of(&span);
        if (is_unmarked || span.end.is_some())
            && let Err(error) = recording.record_end(&span)
        {
            pane.warn(format!(
                "the result is right, but is not in the journal yet: {error}"
            ));
        }
        let mut reply = Reply::outcome(pane, outcome)?;
        reply.body.state.cmd_id = span.id;
        reply.body.is_unmatched = is_unmatched;
        if is_unmarked {
            (reply.status, reply.body.exit_code) = (Status::Done, Some(NO_CODE));
        } else if reply.status == Status::Dead {
            pane.mark_reported(&span);
        } else if reply.status == Status::Running {
            let wait = wait_hint(pane, &awaited.services);
            reply.next = vec![pane.hint("peek"), log.clone(), wait];
        }
        let mut reply = reply.with_output(output.with_get_full(log));
        if self.stream {
            reply.body.text = OutputText::default();
            return Ok(reply);
        }
        reply.with_view_if_full_screen(pane, Limits::whole(self.limits().bytes))
    }
}

/// The wait that goes on where `run` has left off.
fn wait_hint(pane: &Pane, services: &[Service]) -> Hint {
    let wait = match services {
        [] => pane.hint("wait").args(["--done"]),
        _ => services
            .iter()
            .fold(pane.hint("wait"), |wait, service| service.add_flag(wait)),
    };
    wait.args(["--prompt"])
}
