//! A real pane for the protocol: one of our terminals, or any other.

mod io;

use std::time::Instant;

use super::conversation::learn_from_files;
use super::protocol::{
    Halt, Message, Pick, ScreenReading, Submission, TurnOutcome, await_turn_end, choose, deliver,
    interrupt,
};
use super::{AgentFailure, Delivery, Refused};
use crate::core::{Keyboard, Pane, foreground_programs};
use crate::journal::Event;
use crate::model::{Error, Result};
use crate::status::agent::{Explanation, ForegroundKind, ProfileSource, Screen};
use crate::sys;
use crate::sys::{Lock, private_dir};

/// Held by `tell` from start to finish, so that each reply goes to the caller who asked for it.
const TURN_LOCK: &str = "tell.lock";
/// Names the process that has had a message.
const TOLD: &str = "told";
const SHELL: &str = "a shell has the keyboard, and no agent";

type ScreenOrFailure = std::result::Result<Screen, AgentFailure>;

/// A pane that may have a coding agent in it.
pub struct AgentPane {
    pub pane: Pane,
    keyboard: Option<Keyboard>,
    turn: Option<Lock>,
    /// The profile of the foreground process at the last reading.
    process: Option<&'static ProfileSource>,
    /// Our last key, and the length that the log of turns had then.
    pressed: Option<(Event, u64)>,
    /// The agent ignores keys unless it is told that it has the focus.
    needs_focus: bool,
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
            process: None,
            pressed: None,
            needs_focus: false,
        })
    }

    /// The screen for someone who only looks: it is believed unless a shell has the pane.
    pub fn screen(&mut self) -> Result<Screen> {
        let process = match self.foreground() {
            Some(ForegroundKind::Shell) => return Ok(Screen::unknown(SHELL)),
            foreground => profile_of(foreground),
        };
        self.pane.require_alive()?;
        Ok(self.pane.read_agent(process)?.0.observe().screen)
    }

    /// The same, with the rules that were tried.
    pub fn explain(&mut self) -> Result<(Screen, Explanation)> {
        let foreground = self.foreground();
        let (evidence, capture) = self.pane.read_agent(profile_of(foreground))?;
        let (_, explanation) = Screen::explain(capture.as_bytes(), evidence.process);
        Ok(match foreground {
            Some(ForegroundKind::Shell) => (Screen::unknown(SHELL), explanation),
            _ => (evidence.observe().screen, explanation),
        })
    }

    /// Submits a message, after any other `tell` has finished. Returns the screen that proves it.
    pub fn tell(
        &mut self,
        message: &Message,
        may_clear: bool,
        deadline: Instant,
    ) -> ScreenOrFailure {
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
        let told = self.run("the message was not sent", |pane| {
            deliver(pane, &submission)
        })?;
        self.remember_told();
        if let Some(Ok(agent)) = self.process.map(ProfileSource::load) {
            learn_from_files(&self.pane, agent);
        }
        Ok(told)
    }

    /// Waits for the end of the turn that [`AgentPane::tell`] started.
    pub fn await_reply(&mut self, deadline: Instant) -> Result<(TurnOutcome, ScreenReading)> {
        await_turn_end(self, deadline)
    }

    /// Chooses an option of the dialog. Returns the screen that follows.
    pub fn answer(&mut self, pick: Pick, fingerprint: Option<&str>) -> ScreenOrFailure {
        private_dir(self.pane.report_journal().dir()).map_err(Error::from)?;
        self.run("nothing was chosen", |pane| {
            choose(pane, &pick, fingerprint)
        })
    }

    /// Whether the process in the foreground is an agent that has a profile.
    pub fn has_profile(&self) -> bool {
        profile_of(self.foreground()).is_some()
    }

    /// Stops the turn with the agent's own keys, if it is in one. Returns the screen that follows.
    pub fn interrupt(&mut self) -> ScreenOrFailure {
        self.run("no key was pressed", interrupt)
    }

    /// `undone` says what did not happen if `steps` are refused.
    fn run(
        &mut self,
        undone: &str,
        steps: impl FnOnce(&mut Self) -> std::result::Result<ScreenReading, Halt>,
    ) -> ScreenOrFailure {
        self.process = profile_of(self.foreground());
        if let Some(profile) = self.process {
            profile.require().map_err(|error| self.unsent(error))?;
        }
        let last = steps(self).map_err(|halt| AgentFailure::of(&self.pane, halt, undone))?;
        Ok(last.screen)
    }

    /// `error` as a refusal in which nothing was typed.
    pub fn unsent(&mut self, error: Error) -> AgentFailure {
        let screen = self.screen().ok().filter(|_| !error.is_usage());
        AgentFailure {
            refused: screen.map(|screen| Refused::new(&self.pane, screen, Delivery::Unsent)),
            error,
        }
    }

    /// What would get a key, or `None` if the pane's program has ended.
    fn foreground(&self) -> Option<ForegroundKind> {
        let (leader, tty) = self.pane.leader().zip(self.pane.tty())?;
        let job = foreground_programs(&leader);
        Some(match ForegroundKind::of(&job, false) {
            ForegroundKind::Other => {
                ForegroundKind::of(&job, sys::foreground(&tty, &leader).holds_pty)
            }
            kind => kind,
        })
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

fn profile_of(foreground: Option<ForegroundKind>) -> Option<&'static ProfileSource> {
    match foreground? {
        ForegroundKind::Agent(profile) => Some(profile),
        _ => None,
    }
}
