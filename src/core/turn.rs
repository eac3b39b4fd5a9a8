//! Following a pane from some input until there is something to report, and collecting what it
//! prints meanwhile. `run`, `send --wait` and `new --until` are each one turn.

use std::time::{Duration, Instant};

use regex::Regex;

use crate::core::{
    Check, Condition, Outcome, Output, Pane, PrintBatch, Service, Settling, Stream, Subject,
    first_outcome, follow, warn_of_unready,
};
use crate::model::{Result, Size};
use crate::status::SETTLE;
use crate::text::{Echo, Excerpt, Limits, WithoutEcho};

/// The lines shown of a command that is still going, and in the reply of a wait.
pub const UNFINISHED_LINES: usize = 20;
/// How long a full-screen program that never stops drawing gets to show what its input did.
const REDRAW_TIME: Duration = Duration::from_secs(1);

pub struct Turn {
    /// Where in a terminal's log the output of interest starts.
    pub from: u64,
    /// The pane's size, if it is not the terminal's own.
    pub size: Option<Size>,
    /// A program had the alternate screen at `from`. It may have left it by the time of the turn.
    pub starts_full_screen: bool,
    /// What was typed, which is left out where the pane shows it again.
    pub echo: Echo,
    pub subject: Subject,
    pub until: Option<Regex>,
    /// The servers whose readiness ends the turn.
    pub services: Vec<Service>,
    /// Where a terminal's output also goes, as it arrives.
    pub stream: Option<PrintBatch>,
    pub limits: Limits,
    /// The limits for a turn that stops with its command unfinished, if they are tighter.
    pub unfinished_limits: Limits,
    pub deadline: Instant,
}

impl Turn {
    /// A turn with no pattern and no echo.
    pub fn new(from: u64, subject: Subject, limits: Limits, deadline: Instant) -> Self {
        Self {
            from,
            size: None,
            starts_full_screen: false,
            echo: Echo::default(),
            subject,
            until: None,
            services: Vec::new(),
            stream: None,
            limits,
            unfinished_limits: Limits::tail(UNFINISHED_LINES, limits.bytes),
            deadline,
        }
    }

    pub fn take(mut self, pane: &mut Pane) -> Result<(Outcome, Output)> {
        let pattern = self
            .until
            .take()
            .map(|until| Condition::pattern(pane, until, self.from, self.echo.clone()))
            .transpose()?;
        let end = pane.recording().map(|_| {
            [
                Condition::end_of(self.subject.clone(), false),
                Condition::EndsOnRepair(self.subject.clone()),
            ]
        });
        // An idle shell may have input on its way to it, and so may a foreign pane's question.
        let prompt_silence = Some(pane.recording().map_or(SETTLE, |_| Duration::ZERO));
        let settling = Settling {
            idle: Some(SETTLE),
            raw_prompt: prompt_silence,
            other_prompt: prompt_silence,
            awaits_output: pattern.is_some() || !self.services.is_empty(),
        };
        let redraws = (self.starts_full_screen && !settling.awaits_output)
            .then(|| Condition::TakesKeys(Instant::now() + REDRAW_TIME));
        let mut conditions = Vec::from_iter(
            pattern
                .into_iter()
                .chain(end.into_iter().flatten())
                .chain(self.services.drain(..).map(Condition::service))
                .chain([Condition::Settles(settling)])
                .chain(redraws),
        );
        let (outcome, output) = match pane.recording() {
            Some(_) => self.in_terminal(pane, &mut conditions),
            None => self.in_foreign_pane(pane, &mut conditions),
        }?;
        if !matches!(outcome, Outcome::Ready | Outcome::Matched(_)) {
            warn_of_unready(&conditions, pane);
        }
        Ok((outcome, output))
    }

    fn in_terminal(
        mut self,
        pane: &mut Pane,
        conditions: &mut [Condition],
    ) -> Result<(Outcome, Output)> {
        let recording = pane.require_recording()?;
        let rows = self.size.unwrap_or(recording.terminal.meta.size).rows();
        let widest = Limits {
            tail: self.limits.tail.max(self.unfinished_limits.tail).max(rows),
            ..self.limits
        };
        let mut stream = self.stream.take().map(|print| {
            let renderer = recording.renderer(self.from, self.size, String::new());
            Stream::new(renderer, self.from, print)
        });
        let sink = || WithoutEcho::new(self.echo.clone(), Excerpt::new(widest));
        // Output is rendered as it comes, so that little of a flood is left to do at its end.
        let (mut renderer, mut rendered) =
            (recording.renderer(self.from, self.size, sink()), self.from);
        if self.starts_full_screen {
            renderer.start_on_alternate_screen();
        }
        let mut last_position = None;
        let outcome = follow(pane, self.deadline, |pane| {
            let position = pane.require_recording()?.position();
            if last_position.replace(position) == Some(position) {
                pane.require_working_recorder()?;
            }
            let recording = pane.require_recording()?;
            let ended = recording.completion(&self.subject)?;
            let limit = ended.map_or(recording.position(), |span| span.output(position).end);
            let check = first_outcome(conditions, pane, Some(limit))?;
            let end = match &check {
                Check::Holds(Outcome::Matched(found)) => found.end,
                Check::Holds(Outcome::Ended(span)) => span.output(limit).end,
                _ => limit,
            };
            // An end that was not marked lies before the prompt, which has been rendered by now.
            if matches!(check, Check::Holds(Outcome::Ended(_))) && end < rendered {
                (renderer, rendered) = (
                    pane.require_recording()?
                        .renderer(self.from, self.size, sink()),
                    self.from,
                );
            }
            pane.require_recording()?
                .feed(&mut renderer, rendered..end.max(rendered))?;
            rendered = end.max(rendered);
            Ok(match (check, &mut stream) {
                (Check::Again(at), Some(stream)) => {
                    Check::Again(at.min(stream.advance(pane, end)?))
                }
                (check, _) => check,
            })
        })?;
        if let Some(stream) = &mut stream {
            stream.finish(pane, rendered)?;
        }
        let outcome = outcome.map_or_else(|| pane.observe().map(Outcome::TimedOut), Ok)?;
        let limits = match outcome {
            // The bottom of an editor's screen says little without its top.
            Outcome::Settled(_) | Outcome::TimedOut(_) if pane.is_full_screen() => {
                Limits::tail(rows, self.limits.bytes)
            }
            Outcome::Ready | Outcome::Settled(_) | Outcome::TimedOut(_) => self.unfinished_limits,
            _ => self.limits,
        };
        let narrow = |sink: WithoutEcho<Excerpt>| sink.out.narrowed(limits);
        Ok((
            outcome,
            pane.require_recording()?
                .finish_output(renderer, self.from..rendered, narrow),
        ))
    }

    fn in_foreign_pane(
        self,
        pane: &mut Pane,
        conditions: &mut [Condition],
    ) -> Result<(Outcome, Output)> {
        let outcome = follow(pane, self.deadline, |pane| {
            first_outcome(conditions, pane, None)
        })?;
        let outcome = outcome.map_or_else(|| pane.observe().map(Outcome::TimedOut), Ok)?;
        let status = pane.observe_shell()?.status;
        let mut lines = pane.new_lines(status);
        if let Outcome::Matched(found) = &outcome {
            lines.truncate(found.end as usize);
        }
        Ok((
            outcome,
            Output::of_text(&lines.join("\n"), self.limits, pane.scrollback_hint()),
        ))
    }
}
