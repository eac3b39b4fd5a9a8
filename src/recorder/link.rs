//! A client's connection to a recorder.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use super::protocol::{RecorderRequest, SENT};
use crate::sys;

/// A recorder answers in microseconds, unless someone has stopped it.
const TIMEOUT: Duration = Duration::from_secs(10);
/// A recorder that tmux has just started has no way to tell us that it listens.
const CONNECT_RETRY: Duration = Duration::from_micros(250);

/// It becomes readable at each wake-up, and when the recorder ends.
#[derive(Debug)]
pub struct Link(UnixStream);

impl Link {
    pub fn connect(socket: &Path) -> io::Result<Self> {
        sys::connect(socket).map(Self)
    }

    /// Connects to a recorder that is starting, for as long as `may_start` holds.
    pub fn connect_soon(socket: &Path, may_start: impl Fn() -> bool) -> io::Result<Self> {
        let (deadline, mut pause) = (Instant::now() + sys::within(TIMEOUT), CONNECT_RETRY);
        loop {
            match Self::connect(socket) {
                Err(_) if Instant::now() < deadline && may_start() => std::thread::sleep(pause),
                outcome => return outcome,
            }
            pause = (pause + pause / 4).min(Duration::from_millis(20));
        }
    }

    fn request(&self, request: RecorderRequest<'_>) -> io::Result<()> {
        (&self.0).write_all(&request.encode())
    }

    /// Types `bytes` into the pane.
    pub fn type_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        self.0.set_write_timeout(Some(sys::within(TIMEOUT)))?;
        self.request(RecorderRequest::Type(bytes))
    }

    /// Types `bytes` and waits until tmux has them. Wake-ups that arrive meanwhile are used up.
    pub fn send(&self, bytes: &[u8]) -> io::Result<()> {
        self.0.set_write_timeout(Some(sys::within(TIMEOUT)))?;
        self.0.set_read_timeout(Some(sys::within(TIMEOUT)))?;
        self.request(RecorderRequest::Send(bytes))?;
        let mut reply = [0];
        while reply != [SENT] {
            (&self.0).read_exact(&mut reply)?;
        }
        Ok(())
    }

    /// Asks for one wake-up when the log is longer than `offset`. A recorder that has gone shows
    /// at the next read, so a failure here needs no handling.
    pub fn wake_beyond(&self, offset: u64) {
        let _ = self.request(RecorderRequest::WakeBeyond(offset));
    }

    /// Wakes every waiter.
    pub fn wake_all(&self) {
        let _ = self.request(RecorderRequest::WakeAll);
    }

    /// Uses up the wake-ups of a readable link, and says whether the recorder is still there.
    pub fn drain(&self) -> bool {
        matches!((&self.0).read(&mut [0; 512]), Ok(1..))
    }
}

impl AsFd for Link {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
