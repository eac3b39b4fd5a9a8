//! The events of several machines as those of one.

use std::collections::VecDeque;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::machine::{Machine, add_matches, joint_cursor};
use super::part::{Report, watch_here, watch_host};
use crate::commands::events::Events;
use crate::commands::events::source::EventSource;
use crate::commands::route::{Parts, Routed};
use crate::core::{Cancel, Check, Context, Followed, follow, never};
use crate::events::{EventBody, EventRow, PaneEvent};
use crate::model::{Error, ErrorKind, Result};

/// How long the start waits for a host among several. One that takes longer joins when it can.
const START_TIMEOUT: Duration = Duration::from_secs(3);

pub struct MergedSource {
    parts: Parts<(usize, Result<Report>)>,
    machines: Vec<Machine>,
    covers_all_hosts: bool,
    /// The caller wants every change, and so an `added` for each row of a host that joins late.
    wants_rows: bool,
    has_started: bool,
    /// The rows of the machines that reported at the start.
    rows: Vec<EventRow>,
    /// Each event, with the cursors that it moves, by their machines' places.
    waiting: VecDeque<(PaneEvent, Vec<(usize, String)>)>,
    notices: Vec<EventBody>,
    cancel: Option<Cancel>,
    pipe: Option<OwnedFd>,
    is_interrupted: bool,
}

impl MergedSource {
    pub fn open(request: &Events, routed: &Routed, context: &Context) -> Result<Self> {
        let (parts, mut machines) = (Parts::new(context)?, Vec::new());
        for (place, (host, call)) in routed.parts.iter().cloned().enumerate() {
            let name = host.as_ref().map(|host| host.name.clone());
            let machine = Machine::new(name, request.since.as_deref(), routed.parts.len());
            let call = call.without("since").without("exec").without("notify");
            let call = machine
                .cursor
                .iter()
                .fold(call, |call, cursor| call.with("since", cursor.as_str()));
            machines.push(machine);
            parts.start(move |context, out| {
                let hear = |report| out.report((place, report));
                let Some(host) = host else {
                    let watch = |request| watch_here(&request, context, |report| hear(Ok(report)));
                    if let Err(error) = call.request().and_then(watch) {
                        hear(Err(error));
                    }
                    return;
                };
                watch_host(&host, call, context, hear);
            })?;
        }
        let source = Self {
            parts,
            machines,
            covers_all_hosts: routed.covers_all_hosts(),
            wants_rows: request.on.is_none()
                && request.pattern.is_none()
                && request.status.is_none(),
            has_started: false,
            rows: Vec::new(),
            waiting: VecDeque::new(),
            notices: Vec::new(),
            cancel: context.cancel.clone(),
            pipe: None,
            is_interrupted: false,
        };
        source.started(
            request
                .timeout
                .and_then(|timeout| timeout.deadline_unless_zero()),
        )
    }

    /// Waits for each machine's first word.
    fn started(mut self, deadline: Option<Instant>) -> Result<Self> {
        let (soon, is_alone) = (Instant::now() + START_TIMEOUT, self.machines.len() == 1);
        let until = if is_alone {
            deadline.unwrap_or_else(never).max(soon)
        } else {
            soon
        };
        follow(&mut self, never(), |source| {
            let silent = source.machines.iter().filter(|machine| machine.is_silent());
            Ok(match silent.map(|machine| &machine.host).min() {
                _ if source.is_interrupted => Check::Holds(()),
                // This machine is always waited for.
                Some(None) => Check::on_change(),
                Some(_) if Instant::now() < until => Check::Again(until),
                _ => Check::Holds(()),
            })
        })?;
        for machine in self
            .machines
            .iter_mut()
            .filter(|machine| machine.is_silent())
        {
            let message = format!(
                "cannot reach {}: timeout: it did not answer in time",
                machine.name()
            );
            machine.lost = Some(Error::new(ErrorKind::Unreachable, message));
        }
        if !self.is_interrupted {
            self.require_some_machine()?;
        }
        self.notices = self.machines.iter().filter_map(Machine::absence).collect();
        self.has_started = true;
        self.release_finished();
        Ok(self)
    }

    fn require_some_machine(&self) -> Result<()> {
        let losses =
            Option::<Vec<_>>::from_iter(self.machines.iter().map(|machine| machine.lost.clone()));
        losses
            .and_then(|all| all.into_iter().next())
            .map_or(Ok(()), Err)
    }

    fn take_report(
        &mut self,
        place: usize,
        Report {
            start,
            mut events,
            state,
        }: Report,
    ) {
        let machine = &mut self.machines[place];
        if machine.absence().is_some() {
            self.notices.push(EventBody::Reachable {
                host: machine.name().into(),
            });
        }
        (machine.state, machine.lost) = (Some(state), None);
        if let Some((rows, cursor)) = start.filter(|_| machine.cursor.is_none()) {
            machine.cursor = cursor;
            if std::mem::take(&mut machine.has_gap) {
                let message = format!(
                    "the cursor does not cover {}, so its events start from now",
                    machine.name()
                );
                events.insert(0, PaneEvent::gap(None, message));
            } else if !self.has_started {
                self.rows.extend(rows);
            } else if self.wants_rows {
                let added = |terminal: EventRow| {
                    PaneEvent::now(EventBody::Added {
                        path: terminal.label().into(),
                        terminal,
                    })
                };
                events.splice(..0, rows.into_iter().map(added));
            }
        }
        for mut event in events.into_iter().filter_map(|event| machine.hold(event)) {
            let moved = event.cursor.take().map(|cursor| (place, cursor));
            self.waiting.push_back((event, Vec::from_iter(moved)));
        }
    }

    fn take_failure(&mut self, place: usize, error: Error) -> Result<()> {
        let is_alone = self.machines.len() == 1;
        let machine = &mut self.machines[place];
        let was_absent = machine.absence().is_some();
        match error.kind {
            // What the caller named is on another machine.
            ErrorKind::NoTerminal if self.covers_all_hosts => machine.lost = Some(error),
            _ if machine.host.is_none() => return Err(error),
            ErrorKind::Stale if self.has_started || !is_alone => {
                (machine.cursor, machine.has_gap) = (None, true)
            }
            kind if kind == ErrorKind::Unreachable || self.covers_all_hosts => {
                machine.lost = Some(error)
            }
            _ => return Err(error),
        }
        self.notices
            .extend(machine.absence().filter(|_| !was_absent));
        Ok(())
    }

    /// Once no machine has work in hand, their matches become one. A host that was lost while it
    /// worked may be working still.
    fn release_finished(&mut self) {
        let is_busy = |machine: &Machine| {
            machine
                .state
                .is_some_and(|state| state.is_busy || state.has_more)
        };
        if !self.has_started || self.machines.iter().any(is_busy) {
            return;
        }
        let (mut joined, mut moved) = (None, Vec::new());
        for (place, machine) in self.machines.iter_mut().enumerate() {
            let Some(mut event) = machine.finished.take() else {
                continue;
            };
            moved.extend(event.cursor.take().map(|cursor| (place, cursor)));
            match &mut joined {
                Some(joined) => add_matches(joined, event),
                None => joined = Some(event),
            }
        }
        self.waiting.extend(joined.map(|event| (event, moved)));
    }
}

impl EventSource for MergedSource {
    fn rows(&self) -> Vec<EventRow> {
        let mut rows = self.rows.clone();
        rows.sort_by(|a, b| a.host.cmp(&b.host));
        rows
    }

    fn next_event(&mut self) -> Option<PaneEvent> {
        let (mut event, moved) = self.waiting.pop_front()?;
        for (place, cursor) in moved {
            self.machines[place].cursor = Some(cursor);
        }
        event.cursor = self.cursor();
        Some(event)
    }

    fn cursor(&self) -> Option<String> {
        joint_cursor(&self.machines)
    }

    fn has_more(&self) -> bool {
        let has_more = |machine: &Machine| machine.state.is_some_and(|state| state.has_more);
        !self.waiting.is_empty() || self.machines.iter().any(has_more)
    }

    fn is_exhausted(&self) -> bool {
        self.waiting.is_empty() && self.machines.iter().all(Machine::is_exhausted)
    }

    fn is_interrupted(&self) -> bool {
        self.is_interrupted
    }

    fn end_with(&mut self, pipe: Option<OwnedFd>) {
        self.pipe = pipe;
    }

    /// With no machine to ask, it cannot be said that nothing has happened.
    fn time_out(&mut self) -> Result<()> {
        self.require_some_machine()
    }

    fn is_elsewhere(&self) -> bool {
        true
    }

    fn unreachable(&self) -> Vec<String> {
        let absent = self
            .machines
            .iter()
            .filter(|machine| machine.absence().is_some());
        absent.map(|machine| machine.name().into()).collect()
    }

    fn take_notices(&mut self) -> Vec<EventBody> {
        std::mem::take(&mut self.notices)
    }
}

impl Followed for MergedSource {
    /// Cancelling only interrupts, because the caller still has a reply to give.
    fn cancel(&self) -> Option<&Cancel> {
        None
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        let cancel = self
            .cancel
            .iter()
            .map(|cancel| PollFd::from_borrowed_fd(cancel.as_fd(), PollFlags::IN));
        let closed = self
            .pipe
            .iter()
            .map(|pipe| PollFd::new(pipe, PollFlags::empty()));
        self.parts
            .wake_sources()
            .into_iter()
            .chain(cancel)
            .chain(closed)
            .collect()
    }

    fn next_poll(&self) -> Option<Instant> {
        None
    }

    fn catch_up(&mut self, woken: &[bool]) -> Result<()> {
        self.is_interrupted |= woken.iter().skip(1).any(|is_ready| *is_ready);
        self.parts.catch_up(woken)?;
        for (place, heard) in self.parts.take_all() {
            match heard {
                Ok(report) => self.take_report(place, report),
                Err(error) => self.take_failure(place, error)?,
            }
        }
        self.release_finished();
        Ok(())
    }
}
