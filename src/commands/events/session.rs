//! Running `events`, either as a stream or as a wait that returns one reply.

use std::fmt::Write;
use std::io;
use std::os::fd::AsFd;

use schemars::JsonSchema;
use serde::Serialize;

use super::Events;
use super::hosts::serve_part;
use super::reader::Reader;
use super::source::{EventSource, LocalSource};
use crate::commands::{Call, Printed, Request};
use crate::core::{Check, Context, follow, never};
use crate::events::{CallbackPlan, CallbackResult, Callbacks, EndReason, EventBody, PaneEvent};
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
    /// The hosts that were not heard from. The cursor still covers those that it has covered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unreachable: Vec<String>,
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
        text.extend(
            self.unreachable
                .iter()
                .map(|host| format!("unreachable: {host}\n")),
        );
        Plain::summary(text)
    }
}

/// Through MCP, `events` always waits; only the command line streams.
impl Request for Events {
    type Body = EventsReply;

    fn execute(self, context: &Context) -> Result<Reply<EventsReply>> {
        if self.as_part {
            return serve_part(&self, context).map(|()| Reply::default());
        }
        self.await_events(context, || LocalSource::open(&self, context))
    }

    /// A stream is JSON lines even without `--json`, and a signal ends it without an `end` event.
    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        match (self.as_part, self.wait) {
            (true, _) => serve_part(&self, call.context).map(|()| Printed::Exit(0)),
            (_, true) => Ok(self.execute(&call.interruptible()?)?.into()),
            (_, false) => self.stream(call, || LocalSource::open(&self, call.context)),
        }
    }
}

impl Events {
    pub(super) fn await_events<S: EventSource>(
        &self,
        context: &Context,
        open: impl FnOnce() -> Result<S>,
    ) -> Result<Reply<EventsReply>> {
        let deadline = self.timeout.unwrap_or(DEFAULT_WAIT).deadline();
        let (mut reader, mut source, mut callbacks) =
            (Reader::new(self), open()?, self.callbacks()?);
        let (mut events, is_counted) = (Vec::new(), reader.wanted != usize::MAX);
        reader.room = (!is_counted).then_some(REPLY_BUDGET);
        let ending = follow(&mut source, deadline, |source| {
            events.extend(reader.take(source));
            Ok(match is_counted || events.is_empty() {
                true => reader.check(source, &callbacks),
                false => Check::Holds(Some(EndReason::Max)),
            })
        })?;
        let is_match = |event: &PaneEvent| matches!(event.body, EventBody::Matched { .. });
        let (status, advice) = match end_reason(ending, &mut source)? {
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
                    Some(
                        ls.args(self.tree.then_some("--tree"))
                            .args(source.is_elsewhere().then_some("--all-hosts")),
                    ),
                )
            }
            Some(EndReason::ParentExited) | None => (Status::Interrupted, None),
        };
        for (number, event) in (1..).zip(&events) {
            callbacks.call(number, event);
        }
        let results = callbacks.finish(|| context.check_cancelled().is_err());
        let has_more = source.has_more();
        let more = "more events are waiting: call again with --since and this reply's cursor";
        let body = EventsReply {
            events,
            cursor: source.cursor(),
            unreachable: source.unreachable(),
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

    fn callbacks(&self) -> Result<Callbacks> {
        Callbacks::start(CallbackPlan {
            exec: self.exec.clone(),
            notify: self.notify,
            timeout: self.exec_timeout.unwrap_or(DEFAULT_EXEC_TIMEOUT).0,
        })
    }

    /// Prints each event until there is a reason to end, or the stream's reader has gone. The exit
    /// status says whether every event was written and every command succeeded.
    pub(super) fn stream<S: EventSource>(
        &self,
        call: &Call<'_>,
        open: impl FnOnce() -> Result<S>,
    ) -> Result<Printed> {
        let deadline = self.timeout.and_then(Span::deadline_unless_zero);
        let (mut reader, mut source, mut callbacks) =
            (Reader::new(self), open()?, self.callbacks()?);
        source.end_with(io::stdout().as_fd().try_clone_to_owned().ok());
        let mut out = Stream {
            print: call.print,
            seq: 0,
            has_failed_callback: false,
            written: Ok(()),
        };
        if !self.no_snapshot && self.since.is_none() {
            let (terminals, unreachable) = (source.rows(), source.unreachable());
            out.write_own(
                EventBody::Snapshot {
                    terminals,
                    unreachable,
                },
                &source,
            );
        }
        let ending = follow(&mut source, deadline.unwrap_or_else(never), |source| {
            for notice in source.take_notices() {
                out.write_own(notice, source);
            }
            for event in reader.take(source) {
                out.write(&event);
                callbacks.call(out.seq, &event);
            }
            out.write_failures(callbacks.take(), source);
            Ok(match out.written {
                Ok(()) => reader.check(source, &callbacks),
                Err(_) => Check::Holds(None),
            })
        })?;
        out.write_failures(callbacks.finish(|| false), &source);
        if let Some(reason) = end_reason(ending, &mut source)? {
            out.write_own(EventBody::End { reason }, &source);
        }
        let is_broken = |error: io::Error| error.kind() != io::ErrorKind::BrokenPipe;
        Ok(Printed::Exit(u8::from(
            out.has_failed_callback || out.written.is_err_and(is_broken),
        )))
    }
}

/// Why a call has ended, given what [`follow`] returned.
fn end_reason(
    ending: Option<Option<EndReason>>,
    source: &mut impl EventSource,
) -> Result<Option<EndReason>> {
    ending.map_or_else(|| source.time_out().map(|()| Some(EndReason::Timeout)), Ok)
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

    /// Writes an event about the call itself.
    fn write_own(&mut self, body: EventBody, source: &impl EventSource) {
        let mut event = PaneEvent::now(body);
        event.cursor = source.cursor();
        self.write(&event);
    }

    fn write_failures(&mut self, results: Vec<CallbackResult>, source: &impl EventSource) {
        for result in results.into_iter().filter(|result| !result.ok) {
            self.has_failed_callback |= result.is_fatal();
            self.write_own(EventBody::Callback(result), source);
        }
    }
}
