//! Waiting in a way that a signal can end. Signals are held back, so that the sandbox is removed.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Context as _;

use crate::core::Context;
use crate::model::{Error, ErrorKind, Result};

/// How long an interruption may go unnoticed while something else is awaited.
const GLANCE: Duration = Duration::from_millis(50);

/// Lets time pass, unless a signal has come.
pub fn pause(context: &Context, time: Duration) -> Result<()> {
    crate::core::pause(&mut &*context, Instant::now() + time).map_err(|_| {
        let message = "interrupted: nothing was written or left behind";
        Error::new(ErrorKind::Internal, message)
    })
}

/// The next thing from another thread, unless `deadline` passes or a signal comes.
pub fn receive<T>(
    from: &Receiver<T>,
    deadline: Option<Instant>,
    context: &Context,
) -> Result<std::result::Result<T, RecvTimeoutError>> {
    loop {
        pause(context, Duration::ZERO)?;
        let left = deadline.map_or(Some(GLANCE), |end| {
            end.checked_duration_since(Instant::now())
        });
        let Some(left) = left else {
            return Ok(Err(RecvTimeoutError::Timeout));
        };
        match from.recv_timeout(left.min(GLANCE)) {
            Err(RecvTimeoutError::Timeout) => {}
            outcome => return Ok(outcome),
        }
    }
}

/// Starts `work` on a thread, which can be left behind.
pub fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<Receiver<T>> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().spawn(move || drop(sender.send(work())));
    thread.context("cannot start a thread")?;
    Ok(receiver)
}

/// The outcome of `work`, which may block or take long, unless a signal comes first.
pub fn interruptibly<T: Send + 'static>(
    context: &Context,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    receive(&aside(work)?, None, context)?.context("a thread has failed")?
}
