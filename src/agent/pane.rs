//! A real pane for the protocol: one of our terminals, or any other.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::protocol::{
    AgentIo, Halt, Holder, Message, Pick, ScreenReading, Stroke, Submission, TurnOutcome,
    await_turn_end, choose, deliver,
};
use crate::core::{Keyboard, Pane, foreground_programs, pause};
use crate::journal::{Activity, AgentReport, Mode};
use crate::model::{Error, ErrorKind, Result, fingerprint};
use crate::status::agent::{ForegroundKind, Screen};
use crate::sys;
use crate::sys::{Lock, private_dir};
use crate::tmux::Capture;

/// Held by `tell` from start to finish, so that each reply goes to the caller who asked for it.
const TURN_LOCK: &str = "tell.lock";
/// Names the process that has had a message.
const TOLD: &str = "told";
/// Long enough for another caller to finish typing, or to see an agent restart.
const KEYBOARD_TIMEOUT: Duration = Duration::from_secs(45);
const SHELL: &str = "a shell has the keyboard, and no agent";

/// A pane that may have a coding agent in it.
pub struct AgentPane {
    pub pane: Pane,
    keyboard: Option<Keyboard>,
    turn: Option<Lock>,
    pressed_at: Option<Timestamp>,
}

/// Why a message or an answer did not go through.
pub struct AgentFailure {
    pub error: Error,
    /// Set if one of the protocol's checks stopped it.
    pub refused: Option<Box<Refused>>,
}

/// The pane as it was when a check failed.
pub struct Refused {
    pub label: String,
    pub mode: Mode,
    pub screen: Screen,
    pub delivery: Delivery,
}

/// How far a message or an answer got before it was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// Nothing was submitted.
    Unsent,
    /// The key that submits was pressed, but its effect was not seen.
    Unconfirmed,
}

impl From<Error> for AgentFailure {
    fn from(error: Error) -> Self {
        Self {
            error,
            refused: None,
        }
    }
}

impl AgentFailure {
    pub fn is_unsent(&self) -> bool {
        self.refused
            .as_ref()
            .is_some_and(|refused| refused.delivery == Delivery::Unsent)
    }
}

impl AgentPane {
    /// Fails if the pane's program has ended.
    pub fn new(pane: Pane) -> Result<Self> {
        pane.leader()
            .filter(|_| pane.is_alive())
            .ok_or_else(|| pane.dead())?;
        Ok(Self {
            pane,
            keyboard: None,
            turn: None,
            pressed_at: None,
        })
    }

    /// The screen for someone who only looks: it is believed unless a shell has the pane.
    pub fn screen(&self) -> Result<Screen> {
        let captured = self
            .pane
            .capture(Capture::Screen)?
            .ok_or_else(|| self.pane.dead())?;
        let job = self
            .pane
            .leader()
            .map(|leader| foreground_programs(&leader))
            .unwrap_or_default();
        Ok(match ForegroundKind::of(&job, false) {
            ForegroundKind::Shell => Screen::unknown(SHELL),
            _ => Screen::read(captured.as_bytes()),
        })
    }

    /// Submits a message, after any other `tell` has finished. Returns the screen that proves it.
    pub fn tell(
        &mut self,
        message: &Message,
        may_clear: bool,
        deadline: Instant,
    ) -> std::result::Result<Screen, AgentFailure> {
        // A foreign pane's hooks keep their reports only once this directory exists.
        let journal = self.pane.report_journal();
        private_dir(journal.dir()).map_err(Error::from)?;
        let timeout = deadline.saturating_duration_since(Instant::now());
        let turn = self.pane.context.lock(&journal.file(TURN_LOCK), timeout)?;
        let busy = || {
            self.pane
                .busy("another caller is telling it something; nothing was typed")
        };
        self.turn = Some(turn.ok_or_else(|| busy().with_hint(self.pane.hint("screen")))?);
        let submission = Submission {
            message,
            may_clear,
            is_first: !self.was_told(),
            deadline,
        };
        let told = deliver(self, &submission)
            .map_err(|halt| self.failure(halt, "the message was not sent"))?;
        self.remember_told();
        Ok(told.screen)
    }

    /// Waits for the end of the turn that [`AgentPane::tell`] started.
    pub fn await_reply(&mut self, deadline: Instant) -> Result<(TurnOutcome, ScreenReading)> {
        await_turn_end(self, deadline)
    }

    /// Chooses an option of the dialog. Returns the screen that follows.
    pub fn answer(
        &mut self,
        pick: Pick,
        fingerprint: Option<&str>,
    ) -> std::result::Result<Screen, AgentFailure> {
        private_dir(self.pane.report_journal().dir()).map_err(Error::from)?;
        let next = choose(self, pick, fingerprint);
        Ok(next
            .map_err(|halt| self.failure(halt, "nothing was chosen"))?
            .screen)
    }

    /// `error` as a refusal in which nothing was typed.
    pub fn unsent(&self, error: Error) -> AgentFailure {
        let screen = self.screen().ok().filter(|_| !error.is_usage());
        AgentFailure {
            refused: screen.map(|screen| self.refused(screen, Delivery::Unsent)),
            error,
        }
    }

    fn refused(&self, screen: Screen, delivery: Delivery) -> Box<Refused> {
        let mode = self
            .pane
            .terminal()
            .map(|terminal| terminal.meta.mode)
            .unwrap_or_default();
        Box::new(Refused {
            label: self.pane.label().into(),
            mode,
            screen,
            delivery,
        })
    }

    /// `what` says what did not happen, such as "the message was not sent".
    fn failure(&self, halt: Halt, what: &str) -> AgentFailure {
        let refusal = match halt {
            Halt::Failed(error) => return error.into(),
            Halt::Refused(refusal) => *refusal,
        };
        let look = self.pane.hint("screen");
        let (message, hint, delivery) = match refusal.is_committed {
            true => (
                refusal.why,
                look.because("look before trying again"),
                Delivery::Unconfirmed,
            ),
            false => {
                let advice = super::advice_on_screen(&self.pane, &refusal.screen)
                    .into_iter()
                    .next();
                (
                    format!("{what}: {}", refusal.why),
                    advice.unwrap_or(look),
                    Delivery::Unsent,
                )
            }
        };
        AgentFailure {
            error: Error::new(refusal.kind, message).with_hint(hint),
            refused: Some(self.refused(refusal.screen, delivery)),
        }
    }

    /// Who would get a key, and why none may be sent if that is so.
    fn holder(&self) -> (Holder, Option<&'static str>) {
        let Some((leader, tty)) = self.pane.leader().zip(self.pane.tty()) else {
            return (Holder::Nobody, Some("the pane's program has ended"));
        };
        let job = foreground_programs(&leader);
        let occupant = match ForegroundKind::of(&job, false) {
            ForegroundKind::Other => {
                ForegroundKind::of(&job, sys::foreground(&tty, &leader).holds_pty)
            }
            occupant => occupant,
        };
        // Such input would be left in the tty, for the shell to read later.
        let takes_lines = tty.line_mode().is_none_or(|mode| mode.canonical);
        let objection = takes_lines.then_some("the program is not reading keys");
        match occupant {
            ForegroundKind::Agent(_) => (Holder::Agent, objection),
            ForegroundKind::Other => (Holder::Other, objection),
            ForegroundKind::Shell => (Holder::Barred, Some(SHELL)),
            ForegroundKind::Relay => (
                Holder::Barred,
                Some(
                    "the keys would be passed on to another terminal, where a shell may have them",
                ),
            ),
        }
    }

    fn job_identity(&self) -> Option<String> {
        let first = sys::process(self.pane.leader()?.foreground)?;
        Some(format!("{} {}", first.pid, first.started))
    }

    /// Whether the job that has the pane has had a message from us.
    fn was_told(&self) -> bool {
        let told = std::fs::read_to_string(self.pane.report_journal().file(TOLD)).ok();
        told.is_some() && told == self.job_identity()
    }

    fn remember_told(&self) {
        // Forgetting costs only a pause before the next message.
        let _ = self
            .pane
            .report_journal()
            .write(TOLD, self.job_identity().unwrap_or_default().as_bytes());
    }
}

impl AgentIo for AgentPane {
    fn read(&mut self) -> Result<ScreenReading> {
        let capture = self.pane.capture(Capture::Screen)?.unwrap_or_default();
        // After the capture, so that an agent which has just left its screen behind is missed.
        let (holder, objection) = self.holder();
        let report = self.pane.report_journal().agent_report();
        let reported = report.as_ref().filter(|report| report.has_live_process());
        let reported = reported
            .map(|report| report.state)
            .filter(|state| *state != Activity::Gone);
        let turn = report.and_then(|AgentReport { turn, .. }| turn);
        Ok(ScreenReading {
            screen: objection.map_or_else(|| Screen::read(capture.as_bytes()), Screen::unknown),
            digest: fingerprint(capture.as_bytes()),
            holder,
            reported,
            turn: turn.filter(|turn| self.pressed_at.is_some_and(|pressed| pressed < turn.at)),
        })
    }

    fn press(&mut self, stroke: Stroke<'_>) -> Result<()> {
        let (shape, bytes) = match stroke {
            Stroke::Paste(text) => ("text", format!("\x1b[200~{text}\x1b[201~").into_bytes()),
            Stroke::Digit(digit) => ("keys", vec![b'0' + digit]),
            Stroke::Enter => ("enter", b"\r".into()),
            // The agents take this form in either mode of the cursor keys.
            Stroke::Down => ("keys", b"\x1b[B".into()),
            Stroke::EraseBack => ("keys", b"\x15".into()),
            Stroke::EraseForward => ("keys", b"\x0b".into()),
            Stroke::Backspace => ("keys", b"\x7f".into()),
        };
        self.pressed_at = Some(Timestamp::now());
        let unclaimed = || {
            Error::new(
                ErrorKind::Internal,
                "a key was pressed without the keyboard",
            )
        };
        self.keyboard
            .as_ref()
            .ok_or_else(unclaimed)?
            .press(&mut self.pane, shape, &bytes)
    }

    fn claim(&mut self) -> Result<()> {
        self.keyboard = Some(Keyboard::take_within(&mut self.pane, KEYBOARD_TIMEOUT)?);
        Ok(())
    }

    fn release(&mut self) {
        self.keyboard = None;
    }

    fn pause(&mut self, time: Duration) -> Result<()> {
        // Each reading captures the screen, so a foreign pane needs no polling besides.
        match self.pane.recording() {
            Some(_) => pause(&mut self.pane, Instant::now() + time),
            None => pause(&mut &self.pane.context, Instant::now() + time),
        }
    }

    fn now(&self) -> Instant {
        Instant::now()
    }
}
