//! Running `events`, either as a stream or as a wait that returns one reply.

use std::fmt::Write;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::parent_id;

use schemars::JsonSchema;
use serde::Serialize;

use super::Events;
use super::reader::Reader;
use crate::commands::{Call, Printed, Request};
use crate::core::{Check, Context, follow, never};
use crate::events::{
    CallbackPlan, CallbackResult, Callbacks, Cursors, EndReason, EventBody, Feed, Finish, PaneEvent,
};
use crate::model::{Error, ErrorKind, Result, Span};
use crate::reply::{Body, Plain, Reply, Status};
use crate::text::json_line;

const DEFAULT_WAIT: Span = Span::seconds(600);
const DEFAULT_EXEC_TIMEOUT: Span = Span::seconds(10);
/// Without `--max`, a reply takes no further event once it has this many bytes of them.
const REPLY_BUDGET: usize = 256 << 10;

#[derive(Default, Serialize, JsonSchema)]
pub struct EventsReply {
    events: Vec<PaneEvent>,
    /// For `--since`, to get what comes after this reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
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
        text.extend(
            self.cursor
                .iter()
                .map(|cursor| format!("cursor: {cursor}\n")),
        );
        Plain::summary(text)
    }
}

/// Through MCP, `events` always waits; only the command line streams.
impl Request for Events {
    type Body = EventsReply;

    fn execute(self, context: &Context) -> Result<Reply<EventsReply>> {
        let deadline = self.timeout.unwrap_or(DEFAULT_WAIT).deadline();
        let (mut feed, mut callbacks, mut reader) = self.start(context)?;
        let (mut events, is_counted) = (Vec::new(), reader.wanted != usize::MAX);
        reader.room = (!is_counted).then_some(REPLY_BUDGET);
        let ending = follow(&mut feed, deadline, |feed| {
            events.extend(reader.take(feed));
            Ok(match is_counted || events.is_empty() {
                true => reader.check(feed, &callbacks),
                false => Check::Holds(Some(EndReason::Max)),
            })
        })?;
        let is_match = |event: &PaneEvent| matches!(event.body, EventBody::Matched { .. });
        let (status, advice) = match ending.unwrap_or_else(|| Some(reader.time_out(&mut feed))) {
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
        let has_more = reader.has_left_some || feed.watcher.is_resuming();
        let more = "more events are waiting: call again with --since and this reply's cursor";
        let body = EventsReply {
            events,
            cursor: reader.cursor,
            callbacks: (self.exec.is_some() || self.notify).then(|| results.clone()),
        };
        if let Some(failed) = results.iter().find(|result| result.is_fatal()) {
            let hint = "the events did happen, and are in this reply; correct the command before the next call";
            let error = Error::new(ErrorKind::Callback, failed).with_hint(hint);
            return Ok(Reply::failed(error, body));
        }
        let lost = results.iter().filter(|result| !result.ok);
        let lost = lost.map(|result| result.to_string().into());
        Ok(Reply::new(status, body)
            .with_next(lost)
            .with_next(has_more.then(|| more.into()))
            .with_next(advice))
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
    fn start(&self, context: &Context) -> Result<(Feed, Callbacks, Reader)> {
        let parent = self.exit_with_parent.then(parent_id);
        let (cursors, origin) = Cursors::open(context, self.since.as_deref())?;
        let feed = self.feed_from(context, origin, Finish::Together, None)?;
        let reader = Reader::new(cursors, &feed, self.max, parent);
        let plan = CallbackPlan {
            exec: self.exec.clone(),
            notify: self.notify,
            timeout: self.exec_timeout.unwrap_or(DEFAULT_EXEC_TIMEOUT).0,
        };
        Ok((feed, Callbacks::start(plan)?, reader))
    }

    /// Prints each event until there is a reason to end, or the stream's reader has gone. Returns
    /// whether every event was written and every command succeeded.
    fn stream(&self, call: &Call<'_>) -> Result<bool> {
        let deadline = self.timeout.and_then(Span::deadline_unless_zero);
        let (mut feed, mut callbacks, mut reader) = self.start(call.context)?;
        feed.watcher.reader = io::stdout().as_fd().try_clone_to_owned().ok();
        let mut out = Stream {
            print: call.print,
            seq: 0,
            has_failed_callback: false,
            written: Ok(()),
        };
        if !self.no_snapshot && self.since.is_none() {
            out.write(&reader.own_event(feed.snapshot()));
        }
        let ending = follow(&mut feed, deadline.unwrap_or_else(never), |feed| {
            for event in reader.take(feed) {
                out.write(&event);
                callbacks.call(out.seq, &event);
            }
            out.write_failures(callbacks.take(), &reader);
            Ok(match out.written {
                Ok(()) => reader.check(feed, &callbacks),
                Err(_) => Check::Holds(None),
            })
        })?;
        out.write_failures(callbacks.finish(|| false), &reader);
        if let Some(reason) = ending.unwrap_or_else(|| Some(reader.time_out(&mut feed))) {
            out.write(&reader.own_event(EventBody::End { reason }));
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

    fn write_failures(&mut self, results: Vec<CallbackResult>, reader: &Reader) {
        for result in results.into_iter().filter(|result| !result.ok) {
            self.has_failed_callback |= result.is_fatal();
            self.write(&reader.own_event(EventBody::Callback(result)));
        }
    }
}
