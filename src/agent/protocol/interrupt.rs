//! Stopping a turn with the agent's own keys. At rest, the same keys may quit or rewind it.

use std::time::Duration;

use super::{AgentIo, EFFECT_TIMEOUT, Halt, ScreenReading, Stroke, read_until};
use crate::model::ErrorKind;
use crate::status::agent::State;

/// How long a key gets to stop the turn before the next is pressed. An agent that wants two waits
/// about a second for the second.
const KEY_GAP: Duration = Duration::from_millis(500);

/// Returns the reading that shows the turn to have stopped.
pub fn interrupt(pane: &mut impl AgentIo) -> Result<ScreenReading, Halt> {
    pane.claim()?;
    let outcome = press_keys(pane);
    pane.release();
    outcome
}

fn press_keys(pane: &mut impl AgentIo) -> Result<ScreenReading, Halt> {
    let mut seen = pane.read()?;
    let is_working = seen.screen.state == State::Working && !seen.screen.background;
    let is_proved = is_working && (seen.shows_work() || seen.is_reported_working());
    let agent = seen.screen.agent.filter(|_| is_proved);
    let keys = agent.map_or(&[][..], |agent| &agent.profile().interrupt);
    let Some((first, rest)) = keys.split_first() else {
        let why = match agent {
            Some(_) => "the agent's profile names no key that interrupts it",
            None => "nothing shows that the agent is in a turn",
        };
        return Err(seen.refuse(ErrorKind::Unsafe, why));
    };
    pane.press(Stroke::Key(first.0))?;
    for key in rest {
        (seen, _) = read_until(pane, pane.now() + KEY_GAP, Duration::ZERO, |now| {
            !now.shows_work()
        })?;
        if seen.shows_work() {
            pane.press(Stroke::Key(key.0))?;
        }
    }
    let has_stopped = |now: &ScreenReading| now.screen.state != State::Working;
    match read_until(
        pane,
        pane.now() + EFFECT_TIMEOUT,
        Duration::ZERO,
        has_stopped,
    )? {
        (last, true) => Ok(last),
        (last, false) => {
            Err(last.unconfirmed("the key was pressed, but the turn was not seen to stop"))
        }
    }
}
