//! The caller's side of one call to a host: it sends the call, reads the worker's messages, and
//! takes the call up again if the link drops.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use jiff::Timestamp;

use super::Host;
use super::claim::BEGIN_WITHIN;
use super::failure::{Cause, Failure};
use super::protocol::{Attempt, FarCall, Greeting, MAX_MESSAGE, Message, Packet, SILENCE, WINDOW};
use super::wire::{Frame, Wire, decode};
use crate::core::{Context, never, pause};
use crate::model::{Delivery, Error, Result};
use crate::sys;

/// Even a call with no time to wait gets this long to connect.
const LEAST_TO_CONNECT: Duration = Duration::from_secs(3);
/// The longest pause between two tries to connect again.
const MAX_PAUSE: Duration = Duration::from_secs(2);

/// When a caller gives up on a host. It never does while the host answers, since the worker keeps
/// to the call's own timeout.
#[derive(Clone, Copy)]
pub struct Patience {
    pub deadline: Instant,
    /// From the deadline on, the host may be silent or away for this long. If that is zero, the
    /// deadline is final.
    pub grace: Duration,
}

pub struct Exchange<'a> {
    host: &'a Host,
    context: &'a Context,
    patience: Patience,
    /// Makes the call, given how long it has taken to reach the host.
    call: &'a dyn Fn(Duration) -> FarCall,
    began: (Instant, Timestamp),
    heard_at: Instant,
    pinged_at: Instant,
    was_reading: bool,
    link: Option<Wire>,
    /// The host's epoch at the first attempt.
    epoch: Option<String>,
    attempt: Attempt,
    acknowledged: u64,
    /// The caller has its own way to go on after an outage, and wants to know of one at once.
    is_watching: bool,
    /// The last try failed in a way that another would too.
    pub(super) is_refused: bool,
    /// The start of the next message.
    unread: Vec<u8>,
}

impl<'a> Exchange<'a> {
    /// Nothing is sent until the first message is asked for.
    pub fn new(
        host: &'a Host,
        context: &'a Context,
        patience: Patience,
        call: &'a dyn Fn(Duration) -> FarCall,
    ) -> Result<Self> {
        let id = u64::from_ne_bytes(sys::random().context("cannot get random bytes")?);
        let now = Instant::now();
        Ok(Self {
            host,
            context,
            patience,
            call,
            began: (now, Timestamp::now()),
            heard_at: now,
            pinged_at: now,
            was_reading: false,
            link: None,
            epoch: None,
            attempt: Attempt {
                id,
                number: 0,
                received: 0,
                begin_by: None,
            },
            acknowledged: 0,
            is_watching: false,
            is_refused: false,
            unread: Vec::new(),
        })
    }

    /// For a call without a deadline, which gets one try to connect after each drop.
    pub(super) fn watching(
        host: &'a Host,
        context: &'a Context,
        call: &'a dyn Fn(Duration) -> FarCall,
    ) -> Result<Self> {
        let patience = Patience {
            deadline: never(),
            grace: SILENCE,
        };
        let exchange = Self::new(host, context, patience, call)?;
        Ok(Self {
            is_watching: true,
            ..exchange
        })
    }

    pub fn next(&mut self) -> Result<Frame<Message>> {
        loop {
            if let Some(message) = self.next_unless(None, never())? {
                return Ok(message);
            }
        }
    }

    /// The next message, unless `input` can be read first or `until` passes.
    pub fn next_unless(
        &mut self,
        input: Option<BorrowedFd<'_>>,
        until: Instant,
    ) -> Result<Option<Frame<Message>>> {
        // The time that our own reader takes over a message is no silence of the host's.
        if std::mem::take(&mut self.was_reading) {
            self.heard_at = Instant::now();
        }
        loop {
            match decode(&mut self.unread, MAX_MESSAGE) {
                Ok(None) => {}
                Ok(message) => {
                    self.was_reading = true;
                    return Ok(message);
                }
                Err(error) => return Err(self.failed(Failure::new(Cause::Other, error))),
            }
            let Some(link) = &mut self.link else {
                self.connect()?;
                continue;
            };
            match link.take() {
                Ok(Some(frame)) => self.take(frame)?,
                Ok(None) if self.sleep(input, until)? => return Ok(None),
                Ok(None) => {}
                Err(_) => self.link = None,
            }
        }
    }

    /// Types on the call's terminal. Keys are dropped while there is no link, and never sent twice.
    pub fn type_keys(&mut self, keys: &[u8]) {
        self.send(&Packet::Input, keys);
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.send(&Packet::Resize { columns, rows }, &[]);
    }

    fn send(&mut self, packet: &Packet, body: &[u8]) {
        if let Some(link) = &mut self.link {
            link.send(0, packet, body);
        }
    }

    fn give_up_at(&self) -> Instant {
        let Patience { deadline, grace } = self.patience;
        match self.attempt.number {
            _ if grace.is_zero() => deadline,
            0 => deadline.max(self.began.0 + LEAST_TO_CONNECT),
            _ => deadline.max(self.heard_at) + grace,
        }
    }

    fn take(&mut self, frame: Frame<Packet>) -> Result<()> {
        self.heard_at = Instant::now();
        match frame.head {
            Packet::Data => {
                self.unread.extend(&frame.body);
                self.attempt.received += frame.body.len() as u64;
                let received = self.attempt.received;
                if received - self.acknowledged >= WINDOW as u64 / 4 {
                    self.acknowledged = received;
                    self.send(&Packet::Ack { received }, &[]);
                }
            }
            Packet::Lost { reason } => return Err(self.failed(Failure::new(Cause::Other, reason))),
            _ => {}
        }
        Ok(())
    }

    /// Sleeps until the link has more. Says whether `input` or `until` came first.
    fn sleep(&mut self, input: Option<BorrowedFd<'_>>, until: Instant) -> Result<bool> {
        let Patience { deadline, grace } = self.patience;
        let (give_up_at, cancel) = (self.give_up_at(), self.context.cancel.as_ref());
        let ping_at = deadline.max(self.heard_at).max(self.pinged_at) + grace / 3;
        let Some(link) = &mut self.link else {
            return Ok(false);
        };
        let others = Vec::from_iter(input.into_iter().chain(cancel.map(AsFd::as_fd)));
        let ready = link.sleep(&others, until.min(ping_at).min(give_up_at));
        if cancel.is_some() && ready.last() == Some(&true) {
            return Err(Error::cancelled());
        }
        let (transfer, now) = (link.transfer(), Instant::now());
        match transfer {
            Err(_) => self.link = None,
            Ok(true) if !grace.is_zero() => {}
            Ok(_) if now >= give_up_at => {
                return Err(self.failed(Failure::new(Cause::Timeout, "it has stopped answering")));
            }
            Ok(_) if now >= ping_at => {
                self.pinged_at = now;
                self.send(&Packet::Ping, &[]);
            }
            Ok(_) => {}
        }
        Ok(now >= until || (input.is_some() && ready[0]))
    }

    /// Makes the next attempt. A host that was never reached gets one try, and one that has the
    /// call gets all the time that there is.
    fn connect(&mut self) -> Result<()> {
        let mut last_failure = None;
        let mut delay = Duration::from_millis(5) * self.attempt.number.saturating_sub(1);
        loop {
            let limit = self.give_up_at();
            if !delay.is_zero() {
                pause(
                    &mut &*self.context,
                    limit.min(Instant::now() + delay.min(MAX_PAUSE)),
                )?;
            }
            let dialled = self.host.link(self.context, limit);
            let failure = match dialled.map_err(|error| self.with_delivery(error))? {
                Ok((link, greeting)) if Instant::now() < limit => {
                    return self.begin(link, greeting);
                }
                Ok(_) => Failure::new(Cause::Timeout, "the connection keeps dropping"),
                Err(failure) => failure,
            };
            self.is_refused = !failure.may_pass();
            if Instant::now() >= limit {
                return Err(self.failed(last_failure.unwrap_or(failure)));
            } else if self.attempt.number == 0 || self.is_watching || self.is_refused {
                return Err(self.failed(failure));
            }
            (last_failure, delay) = (Some(failure), (delay * 2).clamp(MAX_PAUSE / 64, MAX_PAUSE));
        }
    }

    fn begin(&mut self, link: Wire, greeting: Greeting) -> Result<()> {
        let is_same_epoch =
            *self.epoch.get_or_insert_with(|| greeting.epoch.clone()) == greeting.epoch;
        let is_recent = Timestamp::now().duration_since(self.began.1).unsigned_abs() < BEGIN_WITHIN;
        let may_begin = is_same_epoch && is_recent && self.attempt.received == 0;
        self.attempt.number += 1;
        let time_left = self.give_up_at().saturating_duration_since(Instant::now());
        let limit = greeting.clock.checked_add(time_left.min(SILENCE));
        self.attempt.begin_by = limit.ok().filter(|_| may_begin);
        let call = may_begin.then(|| serde_json::to_vec(&(self.call)(self.began.0.elapsed())));
        let call = call.transpose().context("cannot encode the call")?;
        self.link = Some(link);
        self.send(
            &Packet::Begin(self.attempt.clone()),
            &call.unwrap_or_default(),
        );
        Ok(())
    }

    fn failed(&self, failure: Failure) -> Error {
        self.with_delivery(failure.into_error(self.host))
    }

    fn with_delivery(&self, error: Error) -> Error {
        error.with_delivery(match self.attempt.number {
            0 => Delivery::Unsent,
            _ => Delivery::Unconfirmed,
        })
    }
}
