//! The server: the process on a host that a transport starts. It joins each call to its worker,
//! and ends with the transport.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use jiff::Timestamp;

use super::claim::Claims;
use super::protocol::{Attempt, Greeting, OLDEST_PROTOCOL, PROTOCOL, Packet, SILENCE};
use super::switch::{Switch, Traffic};
use super::transport::MARK;
use super::wire::{Frame, Wire};
use super::worker;
use crate::model::Result;
use crate::sys;

pub const COMMAND: &str = "__serve";
/// The next worker starts when a call has ended or has lasted this long, so as not to slow it.
const SPARE_DELAY: Duration = Duration::from_millis(20);

struct Server {
    switch: Switch,
    claims: Claims,
    /// A worker that has started already, and waits for a call.
    spare: Option<UnixStream>,
    workers: Vec<Child>,
}

/// `pairmux __serve`, which speaks to a link on standard input and output.
pub fn main() -> u8 {
    match Server::greet() {
        Ok(server) => u8::from(server.relay().is_err()),
        Err(error) => {
            eprintln!("pairmux: {error}");
            1
        }
    }
}

impl Server {
    fn greet() -> Result<Self> {
        let claims = Claims::open()?;
        let greeting = Greeting {
            protocol: PROTOCOL,
            oldest_protocol: OLDEST_PROTOCOL,
            version: crate::VERSION.into(),
            has_tmux: sys::find_program("tmux").is_some(),
            epoch: claims.epoch()?,
            clock: Timestamp::now(),
        };
        let open = || -> io::Result<Wire> {
            let stdin = io::stdin().as_fd().try_clone_to_owned()?;
            let mut trunk = Wire::new(stdin, io::stdout().as_fd().try_clone_to_owned()?)?;
            trunk.write(format!("\n{MARK}{}\n", serde_json::to_string(&greeting)?).as_bytes());
            Ok(trunk)
        };
        let switch = Switch::new(open().context("cannot use the standard streams")?);
        claims.sweep();
        sys::withhold_descriptors();
        Ok(Self {
            switch,
            claims,
            spare: None,
            workers: Vec::new(),
        })
    }

    fn relay(mut self) -> io::Result<()> {
        // A link pings, so this much silence means that the network has gone without a word.
        let give_up = |switch: &Switch| switch.heard_at + 3 * SILENCE;
        let mut is_busy = false;
        while Instant::now() < give_up(&self.switch) {
            if self.spare.is_none() && !is_busy {
                self.spare = self.start_worker().ok();
            }
            let until = match self.spare {
                None if is_busy => Instant::now() + SPARE_DELAY,
                _ => give_up(&self.switch),
            };
            let traffic = self.switch.next(&[], until)?;
            is_busy &= !traffic.is_empty();
            for each in traffic {
                match each {
                    Traffic::FromTrunk(frame) => {
                        is_busy = frame.head != Packet::Close;
                        self.take(&frame);
                    }
                    Traffic::FromChannel(frame) => self.switch.send_to_trunk(&frame),
                    Traffic::Ended(channel) => self.switch.trunk.send(channel, &Packet::Close, &[]),
                    Traffic::Readable(_) => {}
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, frame: &Frame<Packet>) {
        let answer = match &frame.head {
            Packet::Ping => Some(Packet::Pong {
                clock: Timestamp::now(),
            }),
            Packet::Begin(attempt) => match self.worker_for(attempt).and_then(Wire::duplex) {
                Ok(worker) => self.switch.channels.insert(frame.channel, worker).and(None),
                Err(error) => Some(Packet::Lost {
                    reason: error.to_string(),
                }),
            },
            _ => None,
        };
        match answer {
            Some(answer) => self.switch.trunk.send(frame.channel, &answer, &[]),
            None => self.switch.send_to_channel(frame),
        }
        if frame.head == Packet::Close {
            self.switch.channels.remove(&frame.channel);
        }
    }

    /// The worker that has the call, or else a new one if the call may begin.
    fn worker_for(&mut self, attempt: &Attempt) -> io::Result<UnixStream> {
        let may_begin = attempt
            .begin_by
            .is_some_and(|limit| Timestamp::now() <= limit);
        match sys::connect(&self.claims.socket(attempt.id)).map_err(|error| error.kind()) {
            Ok(worker) => Ok(worker),
            Err(io::ErrorKind::NotFound) if may_begin => {
                self.spare.take().map_or_else(|| self.start_worker(), Ok)
            }
            Err(io::ErrorKind::NotFound) => Err(io::Error::other("it has no record of the call")),
            Err(_) => Err(io::Error::other("the process that ran the call has ended")),
        }
    }

    fn start_worker(&mut self) -> io::Result<UnixStream> {
        let is_running = |worker: &mut Child| {
            sys::wait_for_exit(worker, Instant::now(), || false).is_ok_and(|end| end.is_none())
        };
        self.workers.retain_mut(is_running);
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(sys::own_path()?);
        command.arg(worker::COMMAND).stdin(OwnedFd::from(theirs));
        self.workers.push(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?,
        );
        Ok(ours)
    }
}
