//! The only loop that sleeps.
//!
//! A caller says what it follows, when it has to give up, and how to check its conditions. The
//! loop sleeps until something that it follows wakes it, or until the check asked to be repeated.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use crate::core::{Cancel, Context};
use crate::model::{Error, Result};
use crate::sys;

/// Something whose changes can be waited for: a pane, several panes, or just the clock.
pub trait Followed {
    /// The call that is waiting, unless the wait cannot be cancelled.
    fn cancel(&self) -> Option<&Cancel>;

    /// The descriptors that announce a change.
    fn wake_sources(&self) -> Vec<PollFd<'_>>;

    /// When to look for a change that no descriptor announces.
    fn next_poll(&self) -> Option<Instant>;

    /// Takes in what has changed. `woken` says which of the wake sources have an event.
    fn catch_up(&mut self, woken: &[bool]) -> Result<()>;
}

/// The result of checking some conditions once.
pub enum Check<T> {
    Holds(T),
    /// None holds. Check again after the next change, and at this time at the latest.
    Again(Instant),
}

impl<T> Check<T> {
    /// For conditions that only a change can make true.
    pub fn on_change() -> Self {
        Self::Again(never())
    }

    pub fn again_in(delay: Duration) -> Self {
        Self::Again(Instant::now() + delay)
    }
}

/// A deadline that does not come.
pub fn never() -> Instant {
    Instant::now() + Duration::from_secs(100 * 365 * 86_400)
}

/// Checks after every change, until a condition holds. Returns `None` if none does at the deadline.
/// The conditions are always checked at least once, and once more after the last sleep.
pub fn follow<F: Followed + ?Sized, T>(
    followed: &mut F,
    deadline: Instant,
    mut check: impl FnMut(&mut F) -> Result<Check<T>>,
) -> Result<Option<T>> {
    loop {
        match check(followed)? {
            Check::Holds(outcome) => return Ok(Some(outcome)),
            Check::Again(_) if Instant::now() >= deadline => return Ok(None),
            Check::Again(at) => pause(followed, at.min(deadline))?,
        }
    }
}

/// One round of [`follow`]: sleeps until a change or until `until`, and takes in what has changed.
pub fn pause<F: Followed + ?Sized>(followed: &mut F, until: Instant) -> Result<()> {
    let until = followed.next_poll().map_or(until, |poll| poll.min(until));
    let mut sources = followed.wake_sources();
    let cancel = followed.cancel().map(AsFd::as_fd);
    sources.extend(cancel.map(|cancel| PollFd::from_borrowed_fd(cancel, PollFlags::IN)));
    let mut woken = sys::poll(
        &mut sources,
        Some(until.saturating_duration_since(Instant::now())),
    );
    if cancel.is_some() && woken.pop() == Some(true) {
        return Err(Error::cancelled());
    }
    followed.catch_up(&woken)
}

/// A bare context follows only the clock, for conditions that have to be polled.
impl Followed for &Context {
    fn cancel(&self) -> Option<&Cancel> {
        self.cancel.as_ref()
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        Vec::new()
    }

    fn next_poll(&self) -> Option<Instant> {
        None
    }

    fn catch_up(&mut self, _: &[bool]) -> Result<()> {
        Ok(())
    }
}

impl<F: Followed> Followed for [F] {
    fn cancel(&self) -> Option<&Cancel> {
        self.first()?.cancel()
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        self.iter().flat_map(F::wake_sources).collect()
    }

    fn next_poll(&self) -> Option<Instant> {
        self.iter().filter_map(F::next_poll).min()
    }

    fn catch_up(&mut self, mut woken: &[bool]) -> Result<()> {
        for followed in self {
            let own;
            (own, woken) = woken.split_at(followed.wake_sources().len());
            followed.catch_up(own)?;
        }
        Ok(())
    }
}
