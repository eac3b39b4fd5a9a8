//! Waiting for the end of the turn that a message started.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{AgentIo, SLOW_POLL, ScreenReading, Streak};
use crate::journal::{Activity, TurnEnd};
use crate::model::Result;
use crate::status::agent::State;

/// How long the agent must stay idle for a turn to be over that no hook has ended.
const IDLE_WITHOUT_HOOK: Duration = Duration::from_millis(800);
/// The same if a hook may be on its way.
const IDLE_BEFORE_HOOK: Duration = Duration::from_secs(2);
/// A screen that is unknown and still for this long probably asks something.
const UNFAMILIAR: Duration = Duration::from_secs(5);
/// The same when a hook says that it asks.
const UNFAMILIAR_DIALOG: Duration = Duration::from_millis(1500);
/// How long a dialog must stand to be complete, and how long a hook gets to add what it hides.
const DIALOG_STEADY: Duration = Duration::from_millis(100);
const SUBJECT_TIMEOUT: Duration = Duration::from_millis(1500);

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
    let [mut idle, mut unknown, mut asking] = <[Streak; 3]>::default();
    let mut digest = None;
    loop {
        let (reading, now) = (pane.read()?, pane.now());
        let (screen, reported) = (&reading.screen, reading.reported);
        let is_still = digest
            .replace(reading.digest)
            .is_none_or(|last| last == reading.digest);
        let is_idle = reading.activity == Some(Activity::Idle);
        let is_unknown = screen.state == State::Unknown && !reading.may_be_working;
        let idle_for = idle.update(is_idle, now);
        let unknown_for = unknown.update(is_unknown && is_still, now);
        let asking_for = asking.update(screen.state == State::Dialog, now);
        let hides_subject = screen
            .dialog
            .as_ref()
            .is_some_and(|dialog| dialog.truncated);
        let (idle_enough, unknown_enough, asking_enough) = match reported {
            None => (IDLE_WITHOUT_HOOK, UNFAMILIAR, DIALOG_STEADY),
            Some(Activity::Blocked) => (IDLE_BEFORE_HOOK, UNFAMILIAR_DIALOG, DIALOG_STEADY),
            Some(Activity::Working) if hides_subject => {
                (IDLE_BEFORE_HOOK, UNFAMILIAR, SUBJECT_TIMEOUT)
            }
            Some(_) => (IDLE_BEFORE_HOOK, UNFAMILIAR, DIALOG_STEADY),
        };
        let is_late = now >= deadline;
        let outcome = if asking_for >= Some(asking_enough) || (asking_for.is_some() && is_late) {
            TurnOutcome::Asking
        } else if (is_idle && reading.turn.is_some()) || idle_for >= Some(idle_enough) {
            TurnOutcome::Finished
        } else if reading.has_no_agent() {
            reading
                .turn
                .as_ref()
                .map_or(TurnOutcome::Exited, |_| TurnOutcome::Finished)
        } else if unknown_for >= Some(unknown_enough) {
            TurnOutcome::Asking
        } else if is_late {
            TurnOutcome::Timeout
        } else {
            pane.pause(SLOW_POLL)?;
            continue;
        };
        return Ok((outcome, reading));
    }
}

/// Of the turns that have ended since a message was submitted, the one with its reply.
pub fn turn_of_message(
    turns: impl Iterator<Item = TurnEnd>,
    submitted: Timestamp,
) -> Option<TurnEnd> {
    let mut later = turns.filter(|turn| turn.started.unwrap_or(turn.at) > submitted);
    let mut own = later.next()?;
    // A subagent's result, or a hook that refuses to let the agent stop, carries the same work on.
    for next in later {
        if !own.background && next.started != own.started {
            break;
        }
        own = next;
    }
    Some(own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_belongs_to_its_message() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let reply = |turns: &[(Option<i64>, i64, bool)]| {
            let turns = turns.iter().map(|&(started, ended, background)| TurnEnd {
                at: at(ended),
                reply: None,
                error: None,
                started: started.map(at),
                background,
            });
            turn_of_message(turns, at(10)).map(|turn| turn.at.as_second())
        };
        assert_eq!(reply(&[(Some(5), 11, false)]), None);
        assert_eq!(
            reply(&[
                (Some(5), 11, false),
                (Some(12), 13, false),
                (Some(14), 15, false)
            ]),
            Some(13)
        );
        assert_eq!(
            reply(&[
                (Some(11), 12, true),
                (Some(50), 51, false),
                (Some(52), 53, false)
            ]),
            Some(51)
        );
        assert_eq!(reply(&[(None, 11, false), (None, 13, false)]), Some(13));
    }
}
