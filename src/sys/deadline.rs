//! The deadline of the call that this thread is serving.
//!
//! Each step that can block has a timeout of its own, and passes it through [`within`]. So locks,
//! tmux and the recorder all keep to the caller's timeout without being told of it.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// A call whose timeout has passed gets this long to deliver, take back or report what it began.
const GRACE: Duration = Duration::from_secs(3);
/// Even after that, a step gets the time that it takes when all is well.
const LEAST: Duration = Duration::from_millis(250);

thread_local! {
    static LIMIT: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Limits the steps of this thread for as long as it lasts.
pub struct Deadline {
    /// When the caller's timeout passes.
    pub at: Instant,
    outer: Option<Instant>,
}

impl Deadline {
    pub fn set(at: Instant) -> Self {
        let (limit, outer) = (at + GRACE, LIMIT.get());
        LIMIT.set(Some(outer.map_or(limit, |outer| outer.min(limit))));
        Self { at, outer }
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        LIMIT.set(self.outer);
    }
}

/// `timeout`, or as much of it as the call has left.
pub fn within(timeout: Duration) -> Duration {
    let left = |limit: Instant| limit.saturating_duration_since(Instant::now()).max(LEAST);
    LIMIT
        .get()
        .map_or(timeout, |limit| timeout.min(left(limit)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_gets_no_more_than_the_call_has_left() {
        let minute = Duration::from_secs(60);
        let call = Deadline::set(Instant::now());
        let inner = Deadline::set(Instant::now() + minute);
        assert!((LEAST..=GRACE).contains(&within(minute)));
        drop(inner);
        assert!(within(minute) <= GRACE);
        assert_eq!(within(Duration::ZERO), Duration::ZERO);
        drop(call);
        assert_eq!(within(minute), minute);
    }
}
