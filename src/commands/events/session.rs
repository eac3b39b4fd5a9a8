//! One call of `events` from start to end, in its two forms.

use std::fmt::Write;
use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::Events;
use crate::commands::{Call, Printed, Request};
use crate::core::{Check, Context, follow, never};
use crate::events::{
    CallbackPlan, CallbackResult, Callbacks, EndReason, EventBody, Feed, Finish, PaneEvent,
};
use crate::model::{Error, ErrorKind, Result, Span};
use crate::reply::{Body, Plain, Reply, Status};
use crate::text::json_line;

const DEFAULT_WAIT: Span = Span::seconds(600);
const DEFAULT_EXEC_TIMEOUT: Span = Span::seconds(10);
/// Neither a parent's exit nor a callback's wakes us, so they are checked for this often.
const TICK: Duration = Duration::from_millis(100);

#[derive(Default, Serialize, JsonSchema)]
pub struct EventsReply {
    events: Vec<PaneEvent>,
    /// What became of each `--exec` and `--notify`.
    #[serde(skip_serializing_if = "Option::is_none")]
    callbacks: Option<Vec<CallbackResult>>,
}

impl Body for EventsReply {
    fn plain(&self) -> Plain<'_> {
        let mut text = String::new();
        for event in &self.events {
            let _ = writeln!(text, "{event}");
            if let EventBody::Matched { matches, .. } = &event.body {
                for row in matches {
                    let lines = row.output.as_deref().unwrap_or_default().lines();
                    text.extend(lines.map(|line| format!("  {}| {line}\n", row.label())));
                }
            }
        }
        Plain::summary(text)
    }
}

/// What a call still wants of its feed.
struct Quota {
    parent: Option<u32>,
    /// How many more events.
    wanted: usize,
}

impl Quota {
    fn take(&mut self, feed: &mut Feed) -> Vec<PaneEvent> {
        let mut events = feed.take_events();
        events.truncate(self.wanted);
        self.wanted -= events.len();
        events
    }

    /// Whether the call is over. An interruption has no reason to report.
    fn check(&self, feed: &Feed, callbacks: &Callbacks) -> Check<Option<EndReason>> {
        match self.parent {
            _ if self.wanted == 0 => Check::Holds(Some(EndReason::Max)),
            _ if feed.is_hopeless() => Check::Holds(Some(EndReason::Dead)),
            Some(was) if was != std::os::unix::process::parent_id() => {
                Check::Holds(Some(EndReason::ParentExited))
            }
            _ if feed.watcher.is_interrupted => Check::Holds(None),
            None if !callbacks.is_busy() => Check::on_change(),
            _ => Check::again_in(TICK),
        }
    }
}

/// As a request it always waits.
impl Request for Events {
    type Body = EventsReply;

    fn execute(self, context: &Context) -> Result<Reply<EventsReply>> {
        let deadline = self.timeout.unwrap_or(DEFAULT_WAIT).deadline();
        let (mut feed, mut callbacks, mut quota) = self.start(context)?;
        let (mut events, is_counted) = (Vec::new(), quota.wanted != usize::MAX);
        let ending = follow(&mut feed, deadline, |feed| {
            events.extend(quota.take(feed));
            Ok(match is_counted || events.is_empty() {
                true => quota.check(feed, &callbacks),
                false => Check::Holds(Some(EndReason::Max)),
            })
        })?;
        let is_match = events
            .first()
            .is_some_and(|event| matches!(event.body, EventBody::Matched { .. }));
        let (status, advice) = match ending.unwrap_or(Some(EndReason::Timeout)) {
            Some(EndReason::Max) => (
                if is_match {
                    Status::Matched
                } else {
                    Status::Changed
                },
                None,
            ),
            Some(EndReason::Dead) => (
                Status::Dead,
                Some("everything that was selected has ended".into()),
            ),
            Some(EndReason::Timeout) => (
                Status::Timeout,
                Some(
                    context
                        .hints
                        .command(["ls"])
                        .args(self.tree.then_some("--tree")),
                ),
            ),
            Some(EndReason::ParentExited) | None => (Status::Interrupted, None),
        };
        (1..)
            .zip(&events)
            .for_each(|(number, event)| callbacks.call(number, event));
        let results = callbacks.finish(|| context.check_cancelled().is_err());
        let body = EventsReply {
            events,
            callbacks: (self.exec.is_some() || self.notify).then(|| results.clone()),
        };
        if let Some(failed) = results.iter().find(|result| result.is_fatal()) {
            let hint = "the events did happen, and are in this reply; correct the command before the next call";
            return Ok(Reply::failed(
                Error::new(ErrorKind::Callback, failed).with_hint(hint),
                body,
            ));
        }
        let lost = results
            .iter()
            .filter(|result| !result.ok)
            .map(|result| result.to_string().into());
        Ok(Reply::new(status, body).with_next(lost).with_next(advice))
    }

    /// A stream is JSON lines whatever `--json` says, and a signal ends it without a word.
    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        match self.wait {
            true => Ok(self.execute(&call.interruptible()?)?.into()),
            false => Ok(Printed::Exit(u8::from(!self.stream(call)?))),
        }
    }
}

impl Events {
    fn start(&self, context: &Context) -> Result<(Feed, Callbacks, Quota)> {
        let quota = Quota {
            parent: self
                .exit_with_parent
                .then(std::os::unix::process::parent_id),
            wanted: self
                .max
                .filter(|max| *max > 0)
                .map_or(usize::MAX, |max| max as usize),
        };
        let feed = self.feed(context, Finish::Together, None)?;
        let timeout = self.exec_timeout.unwrap_or(DEFAULT_EXEC_TIMEOUT).0;
        Ok((
            feed,
            Callbacks::start(CallbackPlan {
                exec: self.exec.clone(),
                notify: self.notify,
                timeout,
            })?,
            quota,
        ))
    }

    /// Prints each event until there is a reason to end, or the stream's reader has gone. Returns
    /// whether every event was written and every command succeeded.
    fn stream(&self, call: &Call<'_>) -> Result<bool> {
        // A stream's timeout of 0 means none.
        let deadline = self
            .timeout
            .filter(|span| !span.0.is_zero())
            .map_or_else(never, Span::deadline);
        let (mut feed, mut callbacks, mut quota) = self.start(call.context)?;
        feed.watcher.reader = io::stdout().as_fd().try_clone_to_owned().ok();
        let mut out = Stream {
            print: call.print,
            seq: 0,
            has_failed_callback: false,
            written: Ok(()),
        };
        if !self.no_snapshot {
            out.write(&feed.snapshot());
        }
        let ending = follow(&mut feed, deadline, |feed| {
            for event in quota.take(feed) {
                out.write(&event);
                callbacks.call(out.seq, &event);
            }
            out.write_failures(callbacks.take());
            Ok(if out.written.is_ok() {
                quota.check(feed, &callbacks)
            } else {
                Check::Holds(None)
            })
        })?;
        out.write_failures(callbacks.finish(|| false));
        if let Some(reason) = ending.unwrap_or(Some(EndReason::Timeout)) {
            out.write(&PaneEvent::now(EventBody::End { reason }));
        }
        Ok(!out.has_failed_callback
            && out
                .written
                .err()
                .is_none_or(|error| error.kind() == io::ErrorKind::BrokenPipe))
    }
}

/// Numbers the events of a stream, and writes them until that fails.
struct Stream {
    print: fn(&[u8]) -> io::Result<()>,
    seq: u64,
    has_failed_callback: bool,
    written: io::Result<()>,
}

impl Stream {
    fn write(&mut self, event: &PaneEvent) {
        self.seq += 1;
        if self.written.is_ok() {
            let mut line = Vec::new();
            self.written =
                json_line(&mut line, &event.numbered(self.seq)).and_then(|()| (self.print)(&line));
        }
    }

    fn write_failures(&mut self, results: Vec<CallbackResult>) {
        for result in results.into_iter().filter(|result| !result.ok) {
            self.has_failed_callback |= result.is_fatal();
            self.write(&PaneEvent::now(EventBody::Callback(result)));
        }
    }
}
