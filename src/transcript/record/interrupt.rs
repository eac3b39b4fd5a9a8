//! Waits that a signal can interrupt. The signal cancels the context instead of ending the process,
//! so that the sandbox is still removed.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Context as _;

use crate::core::Context;
use crate::model::{Error, ErrorKind, Result};

/// How often a wait for another thread checks for a signal.
const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// Sleeps, and fails if a signal has come.
pub fn pause(context: &Context, time: Duration) -> Result<()> {
    crate::core::pause(&mut &*context, Instant::now() + time).map_err(|_| {
        let message = "interrupted: nothing was written or left behind";
        Error::new(ErrorKind::Internal, message)
    })
}

/// Receives from another thread, unless `deadline` passes or a signal comes.
pub fn receive<T>(
    from: &Receiver<T>,
    deadline: Instant,
    context: &Context,
) -> Result<std::result::Result<T, RecvTimeoutError>> {
    loop {
        pause(context, Duration::ZERO)?;
        let Some(left) = deadline.checked_duration_since(Instant::now()) else {
            return Ok(Err(RecvTimeoutError::Timeout));
        };
        match from.recv_timeout(left.min(SIGNAL_POLL)) {
            Err(RecvTimeoutError::Timeout) => {}
            outcome => return Ok(outcome),
        }
    }
}

/// Runs `work` on a thread that can be abandoned, and returns the channel for its result.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<Receiver<T>> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().spawn(move || drop(sender.send(work())));
    thread.context("cannot start a thread")?;
    Ok(receiver)
}

/// Runs `work`, which may block, and fails early if a signal comes.
pub fn interruptibly<T: Send + 'static>(
    context: &Context,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    receive(&spawn(work)?, crate::core::never(), context)?.context("a thread has failed")?
}
