//! Running `events`, either as a stream or as a wait that returns one reply.

use std::fmt::Write;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::parent_id;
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

/// The conditions that end a call before its timeout.
struct StopRule {
    /// With `--exit-with-parent`, the parent's pid at the start.
    parent: Option<u32>,
    /// How many more events are wanted.
    wanted: usize,
}

impl StopRule {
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
            _ if feed.is_exhausted() => Check::Holds(Some(EndReason::Dead)),
            Some(was) if was != parent_id() => Check::Holds(Some(EndReason::ParentExited)),
            _ if feed.watcher.is_interrupted => Check::Holds(None),
            None if !callbacks.is_busy() => Check::on_change(),
            _ => Check::again_in(TICK),
        }
    }
}

/// Through MCP, `events` always waits; only the command line streams.
impl Request for Events {
    type Body = EventsReply;

    fn execute(self, context: &Context) -> Result<Reply<EventsReply>> {
        let deadline = self.timeout.unwrap_or(DEFAULT_WAIT).deadline();
        let (mut feed, mut callbacks, mut stop) = self.start(context)?;
        let (mut events, is_counted) = (Vec::new(), stop.wanted != usize::MAX);
        let ending = follow(&mut feed, deadline, |feed| {
            events.extend(stop.take(feed));
            Ok(match is_counted || events.is_empty() {
                true => stop.check(feed, &callbacks),
                false => Check::Holds(Some(EndReason::Max)),
            })
        })?;
        let is_match = |event: &PaneEvent| matches!(event.body, EventBody::Matched { .. });
        let (status, advice) = match ending.unwrap_or(Some(EndReason::Timeout)) {
            Some(EndReason::Max) if events.iter().any(is_match) => (Status::Matched, None),
            Some(EndReason::Max) => (Status::Changed, None),
            Some(EndReason::Dead) => {
                let advice = "everything that was selected has ended";
                (Status::Dead, Some(advice.into()))
            }
            Some(EndReason::Timeout) => {
                let ls = context.hints.command(["ls"]);
                (
                    Status::Timeout,
                    Some(ls.args(self.tree.then_some("--tree"))),
                )
            }
            Some(EndReason::ParentExited) | None => (Status::Interrupted, None),
        };
        for (number, event) in (1..).zip(&events) {
            callbacks.call(number, event);
        }
        let results = callbacks.finish(|| context.check_cancelled().is_err());
        let body = EventsReply {
            events,
            callbacks: (self.exec.is_some() || self.notify).then(|| results.clone()),
        };
        if let Some(failed) = results.iter().find(|result| result.is_fatal()) {
            let hint = "the events did happen, and are in this reply; correct the command before the next call";
            let error = Error::new(ErrorKind::Callback, failed).with_hint(hint);
            return Ok(Reply::failed(error, body));
        }
        let lost = results.iter().filter(|result| !result.ok);
        let lost = lost.map(|result| result.to_string().into());
        Ok(Reply::new(status, body).with_next(lost).with_next(advice))
    }

    /// A stream is JSON lines even without `--json`, and a signal ends it without an `end` event.
    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        match self.wait {
            true => Ok(self.execute(&call.interruptible()?)?.into()),
            false => Ok(Printed::Exit(u8::from(!self.stream(call)?))),
        }
    }
}

impl Events {
    fn start(&self, context: &Context) -> Result<(Feed, Callbacks, StopRule)> {
        let max = self.max.filter(|max| *max > 0);
        let stop = StopRule {
            parent: self.exit_with_parent.then(parent_id),
            wanted: max.map_or(usize::MAX, |max| max as usize),
        };
        let feed = self.feed(context, Finish::Together, None)?;
        let plan = CallbackPlan {
            exec: self.exec.clone(),
            notify: self.notify,
            timeout: self.exec_timeout.unwrap_or(DEFAULT_EXEC_TIMEOUT).0,
        };
        Ok((feed, Callbacks::start(plan)?, stop))
    }

    /// Prints each event until there is a reason to end, or the stream's reader has gone. Returns
    /// whether every event was written and every command succeeded.
    fn stream(&self, call: &Call<'_>) -> Result<bool> {
        let deadline = self.timeout.and_then(Span::deadline_unless_zero);
        let (mut feed, mut callbacks, mut stop) = self.start(call.context)?;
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
        let ending = follow(&mut feed, deadline.unwrap_or_else(never), |feed| {
            for event in stop.take(feed) {
                out.write(&event);
                callbacks.call(out.seq, &event);
            }
            out.write_failures(callbacks.take());
            Ok(match out.written {
                Ok(()) => stop.check(feed, &callbacks),
                Err(_) => Check::Holds(None),
            })
        })?;
        out.write_failures(callbacks.finish(|| false));
        if let Some(reason) = ending.unwrap_or(Some(EndReason::Timeout)) {
            out.write(&PaneEvent::now(EventBody::End { reason }));
        }
        let is_closed = |error: io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        Ok(!out.has_failed_callback && out.written.err().is_none_or(is_closed))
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
