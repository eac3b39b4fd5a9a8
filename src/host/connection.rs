//! A running transport: starting it, reading past its banners, and learning why it ended.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Child, ChildStderr, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::failure::{Cause, Failure};
use super::list::HostRecord;
use super::protocol::{Greeting, OLDEST_PROTOCOL, PROTOCOL};
use super::transport::{MARK, Transport, start_script};
use super::wire::Wire;
use crate::sys;

/// A little over ssh's own limit, so that its reason comes first. This one also covers a stale
/// master, a login that hangs, and other transports.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(12);
/// A transport closes its output a moment before it says why.
const LAST_WORDS: Duration = Duration::from_millis(500);
const MAX_BANNER: usize = 1 << 20;
/// How much of the end of its standard error is kept.
const MAX_COMPLAINT: usize = 4096;

/// The transport's process. Dropping it ends the process and its children.
pub struct Connection {
    child: Child,
    errors: Option<ChildStderr>,
    complaint: Vec<u8>,
    /// How many bytes that were not ours have come since our last line.
    noise: usize,
}

impl Connection {
    /// Starts `sh` on the host. The wire is its standard input and output.
    pub fn open(transport: &Transport) -> Result<(Self, Wire), Failure> {
        let mut command = transport.shell();
        let program = command.get_program().display().to_string();
        let failed = |error| Failure::new(Cause::Other, format!("cannot start {program}: {error}"));
        let (stdin, to_host) = io::pipe().map_err(failed)?;
        let (from_host, stdout) = io::pipe().map_err(failed)?;
        // Without a terminal, nothing can stop to ask for a password.
        sys::detach(&mut command).stdin(stdin).stdout(stdout);
        let mut child = command.stderr(Stdio::piped()).spawn().map_err(failed)?;
        let connection = Self {
            errors: child.stderr.take(),
            child,
            complaint: Vec::new(),
            noise: 0,
        };
        Ok((
            connection,
            Wire::new(from_host.into(), to_host.into()).map_err(failed)?,
        ))
    }

    /// Starts pairmux's server on the host, and checks that the two understand each other.
    pub fn to_server(record: &HostRecord) -> Result<(Self, Wire, Greeting), Failure> {
        let until = Instant::now() + CONNECT_TIMEOUT;
        let (mut connection, mut wire) = Self::open(&record.transport)?;
        wire.write(start_script(record.installed).as_bytes());
        let version = connection.next_line(&mut wire, until)?;
        if version.is_empty() {
            let reason = connection.why_ended().reason;
            return Err(Failure::new(Cause::NoPairmux, reason));
        }
        let versions = format!("it has {version}, and this machine has {}", crate::VERSION);
        let line = match connection.next_line(&mut wire, until) {
            // A release without a server prints its help instead.
            Err(_) if connection.noise > 1 => Err(Failure::new(Cause::FarTooOld, &versions)),
            line => line,
        };
        let greeting: Greeting = serde_json::from_str(&line?).map_err(|error| {
            Failure::new(Cause::Other, format!("its greeting is garbled: {error}"))
        })?;
        if greeting.protocol < OLDEST_PROTOCOL {
            Err(Failure::new(Cause::FarTooOld, versions))
        } else if greeting.oldest_protocol > PROTOCOL {
            Err(Failure::new(Cause::NearTooOld, versions))
        } else {
            Ok((connection, wire, greeting))
        }
    }

    /// The rest of the next line that starts with our mark.
    pub fn next_line(&mut self, wire: &mut Wire, until: Instant) -> Result<String, Failure> {
        self.noise = 0;
        loop {
            while let Some(end) = memchr::memchr(b'\n', &wire.unread) {
                let line = Vec::from_iter(wire.unread.drain(..=end));
                match line.strip_prefix(MARK.as_bytes()) {
                    Some(ours) => return Ok(String::from_utf8_lossy(ours).trim().into()),
                    None => self.noise += line.len(),
                }
            }
            if self.noise + wire.unread.len() > MAX_BANNER {
                let reason = "it printed over 1 MiB that is not from pairmux";
                return Err(Failure::new(Cause::Other, reason));
            }
            if Instant::now() >= until {
                let said = Failure::from_complaint(&String::from_utf8_lossy(&self.complaint));
                let reason = format!("it did not answer in time. {}", said.reason);
                return Err(Failure::new(
                    Cause::Timeout,
                    reason.trim_end_matches(['.', ' ']),
                ));
            }
            if wire.sleep(self.errors().as_slice(), until) == [true] {
                self.read_errors();
            }
            wire.transfer().map_err(|_| self.why_ended())?;
        }
    }

    /// Its standard error, which has to be read whenever it is ready.
    pub fn errors(&self) -> Option<BorrowedFd<'_>> {
        self.errors.as_ref().map(AsFd::as_fd)
    }

    pub fn read_errors(&mut self) {
        let mut buffer = [0; MAX_COMPLAINT];
        match self.errors.as_mut().map(|pipe| pipe.read(&mut buffer)) {
            Some(Ok(count @ 1..)) => self.complaint.extend(&buffer[..count]),
            _ => self.errors = None,
        }
        let surplus = self.complaint.len().saturating_sub(MAX_COMPLAINT);
        self.complaint.drain(..surplus);
    }

    fn why_ended(&mut self) -> Failure {
        let until = Instant::now() + LAST_WORDS;
        while let Some((errors, left)) = self
            .errors()
            .zip(until.checked_duration_since(Instant::now()))
            && sys::wait_readable(&[errors], Some(left)) == [true]
        {
            self.read_errors();
        }
        let failure = Failure::from_complaint(&String::from_utf8_lossy(&self.complaint));
        match failure.reason.is_empty() {
            true => Failure::new(Cause::Other, "the connection ended without a word"),
            false => failure,
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}
