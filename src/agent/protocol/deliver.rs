//! Getting a message into an agent: wait for its box, paste, see the text, press Enter, see it go.

use std::time::{Duration, Instant};

use super::{
    AgentIo, EFFECT, Halt, Holder, Message, POLL, SLOW_POLL, START_UP, ScreenReading, Streak,
    Stroke, read_until,
};
use crate::journal::Activity;
use crate::model::ErrorKind;
use crate::status::agent::State;

/// An agent looks idle for a moment between two steps of its work.
const STEADY: Duration = Duration::from_millis(120);
/// It draws its box a little before it reads keys.
const STEADY_AT_FIRST: Duration = Duration::from_secs(1);
/// Its hooks say that it is not idle, and only an interrupt would explain that.
const STEADY_AGAINST_HOOK: Duration = Duration::from_millis(1500);
/// A draft hides its sign of work, so the whole screen has to stand still.
const STEADY_WITH_DRAFT: Duration = Duration::from_secs(3);
/// How long a screen may stay unknown, unless an agent is starting.
const UNKNOWN_TIMEOUT: Duration = Duration::from_secs(2);
/// An Enter that comes sooner after the text is taken for part of the paste.
const ENTER_GAP: Duration = Duration::from_millis(200);
/// The most and the least time for typing, whatever the caller's deadline leaves.
const TYPING: (Duration, Duration) = (Duration::from_secs(15), Duration::from_secs(3));
/// Further time for each byte of a long message.
const PER_BYTE: Duration = Duration::from_micros(50);
/// How long an erasing key gets before the next is tried. Each is harmless in an empty box.
const ERASURE: Duration = Duration::from_millis(300);
const ERASERS: [Stroke<'_>; 3] = [Stroke::EraseBack, Stroke::Backspace, Stroke::EraseForward];
/// How long to wait for the turn to show, so that the next caller does not find the agent idle.
const TAKE_OFF: Duration = Duration::from_secs(2);

/// A message, and how to go about it.
pub struct Submission<'a> {
    pub message: &'a Message,
    pub may_clear: bool,
    /// This process of the agent has had no message from us yet.
    pub is_first: bool,
    /// When to stop waiting for the agent to be ready.
    pub deadline: Instant,
}

/// Returns the reading that shows the message to have been submitted.
pub fn deliver(
    pane: &mut impl AgentIo,
    submission: &Submission<'_>,
) -> Result<ScreenReading, Halt> {
    let ready = loop {
        // Unclaimed meanwhile, so that others can interrupt the agent.
        let seen = submission.await_box(pane)?;
        pane.claim()?;
        let again = pane.read()?;
        if again.screen == seen.screen {
            break again;
        }
        pane.release();
        if pane.now() >= submission.deadline {
            return Err(again.refuse(ErrorKind::Unsafe, "the screen kept changing"));
        }
    };
    let outcome = submission.submit(pane, ready);
    pane.release();
    outcome
}

impl Submission<'_> {
    fn await_box(&self, pane: &mut impl AgentIo) -> Result<ScreenReading, Halt> {
        let (mut idle, mut unknown, mut digest) = (Streak::default(), Streak::default(), None);
        loop {
            let (reading, now) = (pane.read()?, pane.now());
            let (screen, is_late) = (&reading.screen, now >= self.deadline);
            let has_moved = digest
                .replace(reading.digest)
                .is_some_and(|d| d != reading.digest);
            let hides = self.may_clear && reading.may_hide_work();
            let idle_for = idle.update(screen.state == State::Idle && !(hides && has_moved), now);
            let unknown_for = unknown.update(screen.state == State::Unknown, now);
            let steady = match reading.reported {
                _ if hides => STEADY_WITH_DRAFT,
                Some(Activity::Working | Activity::Blocked) => STEADY_AGAINST_HOOK,
                None if self.is_first && !screen.has_draft() => STEADY_AT_FIRST,
                _ => STEADY,
            };
            let may_be_starting =
                self.is_first && reading.holder == Holder::Agent && screen.shell_draft.is_none();
            let patience = if may_be_starting {
                START_UP
            } else {
                UNKNOWN_TIMEOUT
            };
            let why = match screen.state {
                State::Idle if idle_for >= Some(steady) => return Ok(reading),
                // A box that stays idle gets the time to prove it, even past the deadline.
                State::Idle if is_late && idle_for.is_none() => Some("the agent did not stay idle"),
                State::Dialog => Some("a dialog is open, and would take the Enter"),
                State::Working if is_late => Some("the agent was still working at the timeout"),
                State::Unknown
                    if is_late || reading.is_hopeless() || unknown_for >= Some(patience) =>
                {
                    Some(screen.reason)
                }
                _ => None,
            };
            if let Some(why) = why {
                return Err(reading.refuse(ErrorKind::Unsafe, why));
            }
            pane.pause(if screen.state == State::Idle {
                POLL
            } else {
                SLOW_POLL
            })?;
        }
    }

    fn submit(&self, pane: &mut impl AgentIo, ready: ScreenReading) -> Result<ScreenReading, Halt> {
        let message = self.message;
        if message.has_tab() && ready.screen.agent.is_some_and(|agent| !agent.keeps_tabs) {
            let why =
                "this agent turns tabs into spaces; use spaces, or name a file for it to read";
            return Err(ready.refuse(ErrorKind::BadArgs, why));
        }
        if ready.screen.has_draft() && !self.may_clear {
            return Err(ready.refuse(ErrorKind::Unsafe, "the message box holds someone's draft"));
        }
        let left = self.deadline.saturating_duration_since(pane.now());
        let extra = PER_BYTE * message.len() as u32;
        let deadline = pane.now() + left.clamp(TYPING.1, TYPING.0) + extra;
        let (cleared, is_empty) = erase(pane, ready, deadline)?;
        if !is_empty {
            return Err(cleared.refuse(ErrorKind::Unsafe, "the draft could not be erased"));
        }
        pane.press(Stroke::Paste(&message.pasted()))?;
        let is_ours = |reading: &ScreenReading| {
            matches!(reading.screen.state, State::Idle | State::Unknown)
                && message.is_in(&reading.screen)
        };
        // Someone else may have started a turn that our text now hides.
        let is_free = |r: &ScreenReading| {
            is_ours(r) && !(r.reported == Some(Activity::Working) && r.reported != cleared.reported)
        };
        let is_decided =
            |reading: &ScreenReading| is_free(reading) || reading.screen.state == State::Dialog;
        let (mut typed, _) = read_until(pane, deadline, Duration::ZERO, is_decided)?;
        if is_free(&typed) {
            (typed, _) = read_until(pane, deadline, ENTER_GAP, is_decided)?;
        }
        if !is_free(&typed) {
            let why = match typed.screen.state {
                State::Dialog => "a dialog opened before Enter could be pressed",
                State::Working => "the agent began to work before Enter could be pressed",
                _ => "the message box did not show exactly the message",
            };
            let (last, remark) = self.withdraw(pane, typed)?;
            return Err(last.refuse(ErrorKind::Unsafe, format!("{why}; {remark}")));
        }
        pane.press(Stroke::Enter)?;
        let has_left = |reading: &ScreenReading| match reading.screen.state {
            State::Unknown if message.is_command => !message.is_in(&reading.screen),
            State::Unknown => reading.turn.is_some(),
            // Someone may already be typing the next one.
            State::Working | State::Dialog if reading.screen.has_draft() => {
                !message.is_part_of(&reading.screen)
            }
            _ => !reading.screen.has_draft() || reading.turn.is_some(),
        };
        let patience = deadline
            .max(pane.now() + TYPING.1)
            .min(pane.now() + EFFECT * 2 + extra);
        let (submitted, has_left) = read_until(pane, patience, Duration::ZERO, has_left)?;
        if !has_left {
            let (last, remark) = self.withdraw(pane, submitted)?;
            return Err(last.unconfirmed(format!(
                "Enter was pressed, but the message was not seen to leave the box; {remark}"
            )));
        }
        let is_off = |reading: &ScreenReading| {
            matches!(reading.screen.state, State::Working | State::Dialog) || reading.turn.is_some()
        };
        if message.is_command || is_off(&submitted) {
            return Ok(submitted);
        }
        Ok(read_until(pane, pane.now() + TAKE_OFF, Duration::ZERO, is_off)?.0)
    }

    /// Erases the box if it holds exactly our text, and says what is left.
    fn withdraw(
        &self,
        pane: &mut impl AgentIo,
        seen: ScreenReading,
    ) -> Result<(ScreenReading, &'static str), Halt> {
        let is_ours = seen.screen.state == State::Idle && self.message.is_in(&seen.screen);
        let (last, is_erased) = match is_ours {
            true => erase(pane, seen, pane.now() + TYPING.1)?,
            false => (seen, false),
        };
        Ok((
            last,
            if is_erased {
                "the text was erased again"
            } else {
                "the text may still be in the box"
            },
        ))
    }
}

/// Empties an idle box. No key erases all of a draft, so the box is read between keys.
fn erase(
    pane: &mut impl AgentIo,
    mut seen: ScreenReading,
    deadline: Instant,
) -> Result<(ScreenReading, bool), Halt> {
    let mut misses = 0;
    while seen.screen.state == State::Idle && seen.screen.has_draft() && pane.now() < deadline {
        pane.press(ERASERS[misses % ERASERS.len()])?;
        let before = seen.screen;
        let has_changed;
        (seen, has_changed) = read_until(pane, pane.now() + ERASURE, Duration::ZERO, |r| {
            r.screen != before
        })?;
        misses = if has_changed { 0 } else { misses + 1 };
        if seen.screen.state == State::Unknown {
            (seen, _) = read_until(pane, deadline, Duration::ZERO, |r| {
                r.screen.state != State::Unknown
            })?;
        }
    }
    let is_empty = seen.screen.state == State::Idle && !seen.screen.has_draft();
    Ok((seen, is_empty))
}
