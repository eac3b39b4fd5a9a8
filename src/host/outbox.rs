//! A worker's messages on their way to its caller, over whichever link there is.

use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::protocol::{Attempt, Message, Packet, WINDOW};
use super::wire::{CHUNK, Wire, encode};
use super::worker::TIME_TO_FINISH;
use crate::sys::{self, Pty};

/// A server sends its `Begin` as soon as it has connected.
const BEGIN_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Outbox {
    /// The server that leads to the caller, while there is one.
    server: Option<Wire>,
    /// Where a later server connects.
    claim: UnixListener,
    /// The number of the latest attempt that has reached us.
    attempt: u32,
    /// The call's messages, until it has finished.
    call: Option<Wire>,
    terminal: Option<(Pty, Wire)>,
    /// The bytes that the caller may not have, and how many came before them.
    kept: Vec<u8>,
    acknowledged: u64,
}

impl Outbox {
    pub fn new(
        server: Wire,
        claim: UnixListener,
        attempt: &Attempt,
        call: UnixStream,
        terminal: Option<Pty>,
    ) -> io::Result<Self> {
        let with_wire = |pty: Pty| Wire::duplex(pty.master()?).map(|wire| (pty, wire));
        claim.set_nonblocking(true)?;
        Ok(Self {
            server: Some(server),
            claim,
            attempt: attempt.number,
            call: Some(Wire::duplex(call)?),
            terminal: terminal.map(with_wire).transpose()?,
            kept: Vec::new(),
            acknowledged: 0,
        })
    }

    /// Returns when the caller has closed the call, or has been away for longer than `linger`. Says
    /// whether the call had finished by then.
    pub fn deliver(mut self, linger: Duration) -> bool {
        let mut left_at = None;
        while !self.hear_caller() {
            left_at = self
                .server
                .is_none()
                .then(|| left_at.unwrap_or_else(Instant::now));
            let is_silent = self.call.is_some() && self.acknowledged == 0 && self.kept.is_empty();
            let allowed = linger
                + if is_silent {
                    TIME_TO_FINISH
                } else {
                    Duration::ZERO
                };
            let time_left = left_at.map(|at: Instant| allowed.saturating_sub(at.elapsed()));
            if time_left == Some(Duration::ZERO) {
                return self.call.is_none();
            }
            if self.sleep(time_left) {
                self.take_up_again();
            }
            if self.kept.len() < WINDOW {
                self.hear_call();
            }
        }
        // An earlier attempt may still be on its way, and has to find the claim.
        let address = self.claim.local_addr().ok().filter(|_| self.attempt == 1);
        if let Some(path) = address.as_ref().and_then(|address| address.as_pathname()) {
            let _ = std::fs::remove_file(path);
        }
        self.call.is_none()
    }

    /// Sleeps until there is something to do, and says whether a server has connected.
    fn sleep(&self, timeout: Option<Duration>) -> bool {
        let terminal = self.terminal.iter().map(|(_, wire)| wire);
        let writers = self
            .call
            .iter()
            .chain(terminal)
            .filter(|_| self.kept.len() < WINDOW);
        let mut sources = vec![PollFd::new(&self.claim, PollFlags::IN)];
        sources.extend(
            self.server
                .iter()
                .chain(writers)
                .flat_map(Wire::wake_sources),
        );
        sys::poll(&mut sources, timeout)[0]
    }

    /// Takes in the caller's packets, and says whether it has closed the call.
    fn hear_caller(&mut self) -> bool {
        let is_open = self
            .server
            .as_mut()
            .is_some_and(|server| server.transfer().is_ok());
        while let Some(Ok(Some(frame))) = self.server.as_mut().map(Wire::take) {
            match (frame.head, &mut self.terminal) {
                (Packet::Close, _) => return true,
                (Packet::Ack { received }, _) => self.forget_up_to(received),
                (Packet::Input, Some((_, keys))) => keys.write(&frame.body),
                (Packet::Resize { columns, rows }, Some((pty, _))) => {
                    drop(pty.resize(columns, rows))
                }
                _ => {}
            }
        }
        self.server.take_if(|_| !is_open);
        false
    }

    fn hear_call(&mut self) {
        let Some(call) = &mut self.call else { return };
        let has_finished = call.transfer().is_err();
        let (said, mut drawn) = (std::mem::take(&mut call.unread), Vec::new());
        // A call on a terminal says nothing until its end, which has to follow all that it drew.
        if let Some((_, screen)) = &mut self.terminal {
            while screen.transfer().unwrap_or(false) && !said.is_empty() {}
            drawn = std::mem::take(&mut screen.unread);
        }
        if !drawn.is_empty() {
            self.send(&encode(0, &Message::Output, &drawn));
        }
        self.send(&said);
        self.terminal.take_if(|_| !said.is_empty());
        self.call.take_if(|_| has_finished);
    }

    fn send(&mut self, bytes: &[u8]) {
        self.kept.extend(bytes);
        if let Some(server) = &mut self.server {
            send_data(server, bytes);
        }
    }

    fn forget_up_to(&mut self, received: u64) {
        let count = received
            .saturating_sub(self.acknowledged)
            .min(self.kept.len() as u64);
        self.kept.drain(..count as usize);
        self.acknowledged += count;
    }

    /// Goes on from where a later attempt says that the caller is.
    fn take_up_again(&mut self) {
        let Ok(mut server) = self
            .claim
            .accept()
            .and_then(|(socket, _)| Wire::duplex(socket))
        else {
            return;
        };
        let begin = server.receive(Instant::now() + BEGIN_TIMEOUT);
        if let Ok(Packet::Begin(attempt)) = begin.map(|frame| frame.head)
            && attempt.number > self.attempt
        {
            self.attempt = attempt.number;
            self.forget_up_to(attempt.received);
            send_data(&mut server, &self.kept);
            self.server = Some(server);
        }
    }
}

fn send_data(server: &mut Wire, bytes: &[u8]) {
    for piece in bytes.chunks(CHUNK) {
        server.send(0, &Packet::Data, piece);
    }
}
