//! `log --follow`: printing the journal as it grows.

use std::time::Duration;

use super::select::Filter;
use super::{DEFAULT_WINDOW, Log, LogReply};
use crate::commands::Call;
use crate::core::{
    Batches, Check, Condition, Context, Outcome, Pane, PrintBatch, Recording, Stream, Subject,
    first_outcome, follow, never,
};
use crate::model::Result;
use crate::reply::{AnyReply, Reply, Status, TurnReply};
use crate::text::Grep;

/// How long a command that is on its way to the shell may take to mark where its output starts.
const START_TIMEOUT: Duration = Duration::from_secs(10);

/// Prints a terminal's output as bare text, or under `--json` each batch as a reply of its own.
pub fn batch_printer(call: &Call<'_>, terminal: &str) -> PrintBatch {
    let (json, print, terminal) = (call.json, call.print, terminal.to_owned());
    Box::new(move |text| {
        if !json {
            return print(text.as_bytes());
        }
        let mut batch = LogReply::default();
        (batch.name.terminal, batch.text.output) = (Some(terminal.clone()), text.into());
        print(&Reply::new(Status::Ok, batch).to_json_line())
    })
}

impl Log {
    /// Prints until the command ends or the terminal dies, and returns the reply that says which.
    pub(super) fn stream(&self, context: &Context, print: PrintBatch) -> Result<Reply<TurnReply>> {
        let filter = self.filter(context)?;
        let mut pane = self.target(context)?.connect()?;
        let (mut ends, mut command) = (Vec::new(), None);
        if let Some(id) = &self.command_id {
            let given = id.find(pane.require_recording()?)?;
            let has_started = |now: &Recording| now.span(&given).is_ok_and(|span| span.started);
            pane.await_recorded(START_TIMEOUT, has_started)?;
            let recording = pane.require_recording()?;
            let span = command.insert(recording.span(&given)?);
            recording.require_intact(span)?;
            let subject = Subject::Command(given.into());
            ends.push(Condition::end_of(subject.clone(), false));
            ends.push(Condition::unmarked_end_of(subject));
        }
        let recording = pane.require_recording()?;
        let (start, size) = command.map_or((0, None), |span| (span.output_at, span.size));
        let from = match &self.since {
            Some(cursor) => recording.offset_of(cursor)?.max(start),
            None if self.has_selector() => start,
            None => recording.window_start(DEFAULT_WINDOW)?,
        };
        let outcome = match filter {
            Filter::Grep(pattern, around) => {
                let grep = Grep::new(pattern, around, String::new());
                let stream = Stream::new(recording.renderer(from, size, grep), from, print);
                relay(&mut pane, stream, &mut ends)
            }
            _ => {
                let stream =
                    Stream::new(recording.renderer(from, size, String::new()), from, print);
                relay(&mut pane, stream, &mut ends)
            }
        }?;
        let outcome = outcome.map_or_else(|| pane.observe().map(Outcome::Settled), Ok)?;
        Reply::outcome(&mut pane, outcome)
    }
}

/// Feeds the stream until one of `ends` holds or the terminal dies. `None` if the reader goes first.
fn relay<S: Batches>(
    pane: &mut Pane,
    mut stream: Stream<S>,
    ends: &mut [Condition],
) -> Result<Option<Outcome>> {
    let outcome = follow(pane, never(), |pane| {
        // A check may take in more of the log, which can reach beyond the command's end.
        let checked = pane.require_recording()?.position();
        let check = first_outcome(ends, pane, None)?;
        let position = pane.require_recording()?.position();
        Ok(match check {
            Check::Holds(outcome) => {
                let end = match &outcome {
                    Outcome::Ended(span) => span.output(position).end,
                    _ => position,
                };
                stream.finish(pane, end)?;
                Check::Holds(Some(outcome))
            }
            Check::Again(at) => match stream.advance(pane, checked)? {
                due if stream.has_reader() => Check::Again(at.min(due)),
                _ => Check::Holds(None),
            },
        })
    })?;
    Ok(outcome.flatten())
}
