//! One machine's part in `events` over several.

use std::cell::RefCell;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::commands::events::Events;
use crate::commands::events::source::{EventSource, LocalSource};
use crate::commands::route::Invocation;
use crate::core::{Check, Context, follow, never};
use crate::events::{EventRow, PaneEvent};
use crate::host::worker::far_caller;
use crate::host::{FarCall, Host, Message};
use crate::model::{Error, ErrorKind, Hints, Result};

/// The most events in one report.
const BATCH: usize = 64;

/// What has happened on a machine since its last report.
#[derive(Serialize, Deserialize)]
pub struct Report<Event = PaneEvent> {
    /// In the first report: the rows, and the cursor before any event.
    pub start: Option<(Vec<EventRow>, Option<String>)>,
    pub events: Vec<Event>,
    pub state: MachineState,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct MachineState {
    /// Something works there, so not all have finished.
    pub is_busy: bool,
    pub has_more: bool,
    pub is_exhausted: bool,
}

/// Watches this machine, until `hear` says no or the call is cancelled.
pub fn watch_here(
    request: &Events,
    context: &Context,
    mut hear: impl FnMut(Report) -> bool,
) -> Result<()> {
    let mut source = LocalSource::open(request, context)?;
    let (mut start, mut reported) = (Some((source.rows(), source.cursor())), None);
    let watched = follow(&mut source, never(), |source| {
        while !source.is_interrupted() {
            let events = Vec::from_iter(std::iter::from_fn(|| source.next_event()).take(BATCH));
            let state = MachineState {
                is_busy: source.feed.is_busy(),
                has_more: source.has_more(),
                is_exhausted: source.is_exhausted(),
            };
            if reported.replace(state) == Some(state) && events.is_empty() {
                return Ok(Check::on_change());
            }
            if !hear(Report {
                start: start.take(),
                events,
                state,
            }) {
                break;
            }
        }
        Ok(Check::Holds(()))
    });
    watched.map(drop)
}

/// On a host: reports to the caller, for as long as that listens.
pub fn serve_part(request: &Events, context: &Context) -> Result<()> {
    let caller = far_caller().ok_or_else(|| Error::usage("--as-part is for pairmux's own use"))?;
    watch_here(request, context, |report| {
        let body = serde_json::to_vec(&report).unwrap_or_default();
        caller.tell(&Message::Output, &body).is_ok()
    })
}

/// Watches a host. After an outage it goes on from the host's last cursor.
pub fn watch_host(
    host: &Host,
    call: Invocation,
    context: &Context,
    hear: impl Fn(Result<Report>) -> bool,
) {
    let call = RefCell::new(call.without("wait").with("as_part", true));
    let far_call = || {
        let call = call.borrow();
        // A cursor holds paths, which have to be the same for every caller.
        FarCall {
            host: None,
            ..call.far_call(host, call.patience(), Duration::ZERO)
        }
    };
    host.watch(context, far_call, |heard| {
        let report = heard
            .map_err(|error| placed(error, host))
            .and_then(|body| read(host, &body));
        call.replace_with(|call| resumed(call.clone(), &report));
        hear(report)
    });
}

/// Says in an error of the host's own where it happened, and drops a hint that would act here.
fn placed(error: Error, host: &Host) -> Error {
    if error.delivery.is_some() {
        return error;
    }
    let ls = Hints::default().command(["ls", "--host", host.name.as_str()]);
    Error::new(error.kind, format!("on {}: {error}", host.name)).with_hint(ls)
}

/// The call that would go on after this report.
fn resumed(mut call: Invocation, report: &Result<Report>) -> Invocation {
    let Report { start, events, .. } = match report {
        Ok(report) => report,
        Err(error) if error.kind == ErrorKind::Stale => return call.without("since"),
        Err(_) => return call,
    };
    if !events.is_empty() {
        call = call.without("assume_busy");
    }
    let cursors = start
        .iter()
        .map(|(_, cursor)| cursor)
        .chain(events.iter().map(|event| &event.cursor));
    match cursors.flatten().next_back() {
        Some(cursor) => call.with("since", cursor.as_str()),
        None => call,
    }
}

fn read(host: &Host, body: &[u8]) -> Result<Report> {
    let Report::<Value> {
        mut start,
        events,
        state,
    } = serde_json::from_slice(body).map_err(|error| {
        Error::new(
            ErrorKind::Unreachable,
            format!("cannot read the events of {}: {error}", host.name),
        )
    })?;
    start
        .iter_mut()
        .flat_map(|(rows, _)| rows)
        .for_each(|row| row.move_to(&host.name));
    let read_event = |event| {
        let unknown = |_| {
            PaneEvent::gap(
                None,
                format!("an event from {} needs a later pairmux here", host.name),
            )
        };
        let mut event = serde_json::from_value(event).unwrap_or_else(unknown);
        event.body.move_to(&host.name);
        event
    };
    let events = events.into_iter().map(read_event).collect();
    Ok(Report {
        start,
        events,
        state,
    })
}
