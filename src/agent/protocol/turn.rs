//! Waiting for the end of the turn that a message started.

use std::time::{Duration, Instant};

use super::{AgentIo, Holder, SLOW_POLL, ScreenReading, Streak};
use crate::journal::Activity;
use crate::model::Result;
use crate::status::agent::State;

/// How long the box must be idle for a turn to be over that no hook has ended.
const IDLE: Duration = Duration::from_millis(1500);
/// The same if a hook may be on its way, or a draft may be hiding the work.
const IDLE_IN_DOUBT: Duration = Duration::from_secs(3);
/// A screen that is unknown and still for this long probably asks something.
const UNFAMILIAR: Duration = Duration::from_secs(5);

/// Why the waiting ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnOutcome {
    /// The reading has the turn, if a hook reported it.
    Finished,
    Asking,
    Exited,
    Timeout,
}

/// Sends no key.
pub fn await_turn_end(
    pane: &mut impl AgentIo,
    deadline: Instant,
) -> Result<(TurnOutcome, ScreenReading)> {
    let (mut idle, mut unknown, mut digest) = (Streak::default(), Streak::default(), None);
    loop {
        let (reading, now) = (pane.read()?, pane.now());
        let (state, hides) = (reading.screen.state, reading.may_hide_work());
        let has_moved = digest
            .replace(reading.digest)
            .is_some_and(|d| d != reading.digest);
        let idle_for = idle.update(state == State::Idle && !(hides && has_moved), now);
        let unknown_for = unknown.update(state == State::Unknown && !has_moved, now);
        let enough = if hides || reading.reported.is_some() {
            IDLE_IN_DOUBT
        } else {
            IDLE
        };
        let ending = match state {
            State::Dialog => Some(TurnOutcome::Asking),
            State::Idle | State::Unknown if reading.turn.is_some() => Some(TurnOutcome::Finished),
            _ if matches!(reading.holder, Holder::Barred | Holder::Nobody) => {
                Some(TurnOutcome::Exited)
            }
            _ if idle_for >= Some(enough) => Some(TurnOutcome::Finished),
            _ if unknown_for >= Some(UNFAMILIAR) => Some(TurnOutcome::Asking),
            State::Unknown
                if reading.reported == Some(Activity::Blocked) && unknown_for >= Some(IDLE) =>
            {
                Some(TurnOutcome::Asking)
            }
            _ => (now >= deadline).then_some(TurnOutcome::Timeout),
        };
        if let Some(ending) = ending {
            return Ok((ending, reading));
        }
        pane.pause(SLOW_POLL)?;
    }
}
