//! Asking a terminal's host what the kernel shows of its processes.
//!
//! The host is their ancestor, so Linux's Yama policy lets it read what a call may not. It also
//! sees them when the call is in another pid namespace. A request and its answer are each one JSON
//! value. Hosts outlive upgrades: one hangs up on a request that it does not know, and the caller
//! then looks for itself.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::signal::Signal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Dialect;
use crate::sys::{self, Foreground, LineMode, Process, Reading, Tty};

/// Asks a host to make its socket again. Hosts of earlier releases ignore this signal.
pub const LISTEN_AGAIN: Signal = Signal::SIGURG;
/// Either side is done in under a millisecond, unless the machine is overloaded.
const TIMEOUT: Duration = Duration::from_secs(1);
const MAX_MESSAGE: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
enum Request {
    Job,
    Shell(i32),
}

/// The tty, and the job that has it.
#[derive(Default, Serialize, Deserialize)]
pub struct JobFacts {
    pub mode: Option<LineMode>,
    pub has_unread_input: bool,
    pub job: Foreground,
}

/// A shell of the terminal's session.
#[derive(Serialize, Deserialize)]
pub struct ShellFacts {
    pub process: Process,
    pub dialect: Option<Dialect>,
    pub reading: Reading,
    pub at_top_level: Option<bool>,
    pub is_raw: bool,
    pub has_unread_input: bool,
}

impl JobFacts {
    /// What this process can see.
    pub fn gather(tty: &Tty, leader: &Process) -> Self {
        Self {
            mode: tty.line_mode(),
            has_unread_input: tty.has_unread_input(),
            job: sys::foreground(tty, leader),
        }
    }

    /// What the host that listens at `socket` sees.
    pub fn ask(socket: &Path) -> io::Result<Self> {
        ask(socket, &Request::Job)
    }
}

impl ShellFacts {
    /// What this process can see.
    pub fn gather(tty: &Tty, shell: &Process) -> Self {
        let dialect = Dialect::of_interactive(shell);
        let is_raw = tty.line_mode().is_some_and(|mode| !mode.canonical);
        let has_unread_input = tty.has_unread_input();
        let reading = sys::reading_of(tty, shell.pid);
        Self {
            process: shell.clone(),
            dialect,
            reading,
            at_top_level: dialect
                .filter(|_| reading != Reading::No)
                .and_then(|dialect| dialect.is_at_top_level(shell, is_raw)),
            is_raw,
            has_unread_input,
        }
    }

    /// What the host that listens at `socket` sees.
    pub fn ask(socket: &Path, pid: i32) -> io::Result<Self> {
        ask(socket, &Request::Shell(pid))
    }
}

fn ask<T: DeserializeOwned>(socket: &Path, request: &Request) -> io::Result<T> {
    let stream = sys::connect(socket)?;
    send(&stream, request)?;
    receive(&stream, sys::within(TIMEOUT))
}

fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.set_write_timeout(Some(TIMEOUT))?;
    stream.write_all(&serde_json::to_vec(message)?)?;
    stream.shutdown(Shutdown::Write)
}

fn receive<T: DeserializeOwned>(stream: &UnixStream, timeout: Duration) -> io::Result<T> {
    let mut message = Vec::new();
    stream.set_read_timeout(Some(timeout))?;
    stream.take(MAX_MESSAGE).read_to_end(&mut message)?;
    Ok(serde_json::from_slice(&message)?)
}

/// The host's end. Each caller announces itself with SIGIO, which the host has to hold.
pub(super) struct Inspector {
    listener: UnixListener,
    socket: PathBuf,
}

impl Inspector {
    pub fn listen(socket: &Path) -> io::Result<Self> {
        let _ = std::fs::remove_file(socket);
        let inspector = Self {
            listener: UnixListener::bind(socket)?,
            socket: socket.into(),
        };
        sys::signal_when_readable(inspector.listener.as_fd())?;
        Ok(inspector)
    }

    /// Answers everyone who is waiting.
    pub fn serve(&self) {
        while let Ok((stream, _)) = self.listener.accept() {
            // A caller that gets no answer looks for itself.
            let _ = answer(&stream);
        }
        sys::release_memory();
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.socket);
    }
}

fn answer(stream: &UnixStream) -> Option<()> {
    let request = receive(stream, TIMEOUT).ok()?;
    let (tty, own) = (Tty::of_standard_input()?, sys::ancestry().next()?);
    let sent = match request {
        Request::Job => send(stream, &JobFacts::gather(&tty, &own)),
        Request::Shell(pid) => {
            let shell = sys::process(pid).filter(|shell| shell.session == own.pid)?;
            send(stream, &ShellFacts::gather(&tty, &shell))
        }
    };
    sent.ok()
}
