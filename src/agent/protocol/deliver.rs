//! Getting a message into an agent: wait for its box, paste, see the text, press Enter, see it go.

use std::time::{Duration, Instant};

use super::{
    AgentIo, EFFECT_TIMEOUT, Halt, Holder, Message, POLL, SLOW_POLL, START_TIMEOUT, ScreenReading,
    Streak, Stroke, read_until,
};
use crate::model::ErrorKind;
use crate::status::agent::State;

/// An agent looks idle for a moment between two steps of its work.
const STEADY: Duration = Duration::from_millis(120);
/// It draws its box a little before it reads keys.
const STEADY_AT_FIRST: Duration = Duration::from_secs(1);
/// How long a screen may stay unknown, unless an agent is starting.
const UNKNOWN_TIMEOUT: Duration = Duration::from_secs(2);
/// An Enter that comes sooner after the text is taken for part of the paste.
const ENTER_GAP: Duration = Duration::from_millis(200);
/// The least and the most time for typing, whatever the caller's deadline leaves.
const MIN_TYPING: Duration = Duration::from_secs(3);
const MAX_TYPING: Duration = Duration::from_secs(15);
/// Further time for each byte of a long message.
const PER_BYTE: Duration = Duration::from_micros(50);
/// How long an erasing key gets before the next is tried. Each is harmless in an empty box.
const ERASE_TIMEOUT: Duration = Duration::from_millis(300);
const ERASERS: [Stroke<'_>; 3] = [Stroke::EraseBack, Stroke::Backspace, Stroke::EraseForward];
/// How long to wait for the turn to show, so that the next caller does not find the agent idle.
const TURN_START_TIMEOUT: Duration = Duration::from_secs(2);

const HAS_DRAFT: &str = "the message box holds someone's draft";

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
        let (mut idle, mut unknown) = (Streak::default(), Streak::default());
        loop {
            let (reading, now) = (pane.read()?, pane.now());
            let (screen, is_late) = (&reading.screen, now >= self.deadline);
            let is_unknown = screen.state == State::Unknown && !reading.may_be_working;
            let idle_for = idle.update(screen.state == State::Idle, now);
            let unknown_for = unknown.update(is_unknown, now);
            let is_starting = self.is_first && !screen.has_draft() && screen.shell_draft.is_none();
            let steady = if is_starting { STEADY_AT_FIRST } else { STEADY };
            let timeout = match is_starting && reading.holder == Holder::Agent {
                true => START_TIMEOUT,
                false => UNKNOWN_TIMEOUT,
            };
            let why = match screen.state {
                // A box that stays idle gets the time to prove it, even past the deadline.
                State::Idle if idle_for >= Some(steady) => return Ok(reading),
                State::Dialog => Some("a dialog is open, and would take the Enter"),
                State::Working if is_late => Some("the agent was still working at the timeout"),
                State::Unknown if screen.has_draft() && !self.may_clear => Some(HAS_DRAFT),
                State::Unknown
                    if is_late || reading.has_no_agent() || unknown_for >= Some(timeout) =>
                {
                    Some(screen.reason)
                }
                _ => None,
            };
            if let Some(why) = why {
                return Err(reading.refuse(ErrorKind::Unsafe, why));
            }
            pane.pause(idle_for.map_or(SLOW_POLL, |_| POLL))?;
        }
    }

    fn submit(&self, pane: &mut impl AgentIo, ready: ScreenReading) -> Result<ScreenReading, Halt> {
        if self.message.has_tab() && ready.screen.agent.is_some_and(|agent| !agent.keeps_tabs) {
            let why =
                "this agent turns tabs into spaces; use spaces, or name a file for it to read";
            return Err(ready.refuse(ErrorKind::BadArgs, why));
        }
        if ready.screen.has_draft() && !self.may_clear {
            return Err(ready.refuse(ErrorKind::Unsafe, HAS_DRAFT));
        }
        let left = self.deadline.saturating_duration_since(pane.now());
        let deadline = pane.now() + left.clamp(MIN_TYPING, MAX_TYPING) + self.extra_time();
        let (cleared, is_empty) = erase(pane, ready, deadline)?;
        if !is_empty {
            return Err(cleared.refuse(ErrorKind::Unsafe, "the draft could not be erased"));
        }
        self.paste(pane, &cleared, deadline)?;
        self.press_enter(pane, deadline)
    }

    fn extra_time(&self) -> Duration {
        PER_BYTE * self.message.len() as u32
    }

    /// Pastes the message, and waits until it has stood alone in an idle box for a moment.
    fn paste(
        &self,
        pane: &mut impl AgentIo,
        before: &ScreenReading,
        deadline: Instant,
    ) -> Result<(), Halt> {
        pane.press(Stroke::Paste(&self.message.pasted()))?;
        let is_ready = |now: &ScreenReading| {
            // Someone else may have started a turn that our text now hides.
            let has_started = now.is_reported_working() && !before.is_reported_working();
            let is_free = now.screen.has_free_box() || now.screen.shell_draft.is_some();
            is_free && !has_started && self.message.is_in(&now.screen)
        };
        let is_decided = |now: &ScreenReading| is_ready(now) || now.screen.state == State::Dialog;
        let (mut typed, _) = read_until(pane, deadline, Duration::ZERO, is_decided)?;
        if is_ready(&typed) {
            (typed, _) = read_until(pane, deadline, ENTER_GAP, is_decided)?;
        }
        if is_ready(&typed) {
            return Ok(());
        }
        let screen = &typed.screen;
        let why = match screen.state {
            State::Dialog => "a dialog opened before Enter could be pressed",
            _ if !screen.has_draft() && screen.shell_draft.is_none() => {
                // A paste that reaches a program which reads lines is submitted by its newlines.
                return Err(typed.unconfirmed(
                    "the message was pasted, but the box did not show it; something else may have read it",
                ));
            }
            _ if typed.shows_work() => "the agent began to work before Enter could be pressed",
            _ => "the message box did not show exactly the message",
        };
        let (last, remark) = self.withdraw(pane, typed)?;
        Err(last.refuse(ErrorKind::Unsafe, format!("{why}; {remark}")))
    }

    /// Presses Enter, and waits for the message to leave the box and for the turn to show.
    fn press_enter(
        &self,
        pane: &mut impl AgentIo,
        deadline: Instant,
    ) -> Result<ScreenReading, Halt> {
        let message = self.message;
        pane.press(Stroke::Enter)?;
        let is_busy = |now: &ScreenReading| now.shows_work() || now.screen.state == State::Dialog;
        let has_left = |now: &ScreenReading| match &now.screen.draft {
            None if message.is_command => !message.is_in(&now.screen),
            None => is_busy(now) || now.turn.is_some(),
            Some(draft) if draft.is_empty() => true,
            // Someone may already be typing the next one.
            Some(_) if is_busy(now) => !message.is_part_of(&now.screen),
            Some(_) => now.turn.is_some(),
        };
        let latest = pane.now() + EFFECT_TIMEOUT * 2 + self.extra_time();
        let deadline = deadline.clamp(pane.now() + MIN_TYPING, latest);
        let (submitted, has_left) = read_until(pane, deadline, Duration::ZERO, has_left)?;
        if !has_left {
            let (last, remark) = self.withdraw(pane, submitted)?;
            return Err(last.unconfirmed(format!(
                "Enter was pressed, but the message was not seen to leave the box; {remark}"
            )));
        }
        let has_begun =
            |now: &ScreenReading| is_busy(now) || now.is_reported_working() || now.turn.is_some();
        if message.is_command || has_begun(&submitted) {
            return Ok(submitted);
        }
        Ok(read_until(
            pane,
            pane.now() + TURN_START_TIMEOUT,
            Duration::ZERO,
            has_begun,
        )?
        .0)
    }

    /// Erases the box if it holds exactly our text, and says what is left.
    fn withdraw(
        &self,
        pane: &mut impl AgentIo,
        seen: ScreenReading,
    ) -> Result<(ScreenReading, &'static str), Halt> {
        let (last, is_erased) = match self.message.is_in(&seen.screen) {
            true => erase(pane, seen, pane.now() + MIN_TYPING)?,
            false => (seen, false),
        };
        let remark = match is_erased {
            true => "the text was erased again",
            false => "the text may still be in the box",
        };
        Ok((last, remark))
    }
}

/// Empties an idle box. No key erases all of a draft, so the box is read between keys.
fn erase(
    pane: &mut impl AgentIo,
    mut seen: ScreenReading,
    deadline: Instant,
) -> Result<(ScreenReading, bool), Halt> {
    let mut misses = 0;
    while seen.screen.has_free_box() && seen.screen.has_draft() && pane.now() < deadline {
        pane.press(ERASERS[misses % ERASERS.len()])?;
        let before = seen.screen.draft;
        let differs = |now: &ScreenReading| now.screen.draft != before;
        let has_changed;
        (seen, has_changed) =
            read_until(pane, pane.now() + ERASE_TIMEOUT, Duration::ZERO, differs)?;
        misses = if has_changed { 0 } else { misses + 1 };
        let is_drawn =
            |now: &ScreenReading| now.screen.draft.is_some() || now.screen.dialog.is_some();
        if !is_drawn(&seen) {
            (seen, _) = read_until(pane, deadline, Duration::ZERO, is_drawn)?;
        }
    }
    let is_empty = seen.screen.has_free_box() && !seen.screen.has_draft();
    Ok((seen, is_empty))
}
