//! The safe answer protocol, apart from tmux.
//!
//! A key is sent only straight after a reading that permits it, and its effect is then looked for.
//! No key is repeated because it seemed to do nothing: it may only be late. When a check fails, the
//! typing stops and the caller gets the screen.

mod answer;
mod deliver;
mod interrupt;
mod message;
mod open_dialog;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod turn;

pub use answer::{Pick, choose};
pub use deliver::{Submission, deliver};
pub use interrupt::interrupt;
pub use message::Message;
pub use turn::{TurnOutcome, await_turn_end, turn_of_message};

use std::time::{Duration, Instant};

use crate::journal::{Activity, TurnEnd};
use crate::model::{Error, ErrorKind, Key};
use crate::status::agent::{Screen, State};

/// The pause between readings while a key's effect is awaited.
const POLL: Duration = Duration::from_millis(40);
/// The same while an agent works, which may take hours.
const SLOW_POLL: Duration = Duration::from_millis(150);
/// How long one key's effect may take to show, on a loaded machine.
const EFFECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long an agent may take to start, or to restart once its folder is trusted.
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// What the protocol needs of the world.
pub trait AgentIo {
    fn read(&mut self) -> Result<ScreenReading, Error>;
    fn press(&mut self, stroke: Stroke<'_>) -> Result<(), Error>;
    /// Keeps other callers from typing, until [`AgentIo::release`].
    fn claim(&mut self) -> Result<(), Error>;
    fn release(&mut self);
    /// May return early.
    fn pause(&mut self, time: Duration) -> Result<(), Error>;
    fn now(&self) -> Instant;
}

/// One reading of a pane.
#[derive(Clone, Debug, Default)]
pub struct ScreenReading {
    /// Unknown, whatever is shown, unless keys would go to the program that shows it.
    pub screen: Screen,
    /// Changes when anything on the screen does.
    pub digest: u64,
    pub holder: Holder,
    /// The verdict of `status::agent`, which `wait` and `ls` give too.
    pub activity: Option<Activity>,
    /// There is no verdict, but the screen would not show work.
    pub may_be_working: bool,
    /// What the agent's hooks said last.
    pub reported: Option<Activity>,
    /// A turn that has ended since our last key.
    pub turn: Option<TurnEnd>,
}

/// Who has the keyboard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holder {
    /// The process of a known agent, which is worth waiting for.
    Agent,
    #[default]
    Other,
    /// A shell, or what may lead to one.
    Barred,
    /// The pane has closed.
    Nobody,
}

/// Something to type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke<'a> {
    /// Bracketed, since typed letters are hot keys in a dialog and a paste is not.
    Paste(&'a str),
    Digit(u8),
    Letter(char),
    Enter,
    Escape,
    Up,
    Down,
    Left,
    Right,
    /// One that a profile names.
    Key(Key),
    EraseBack,
    EraseForward,
    Backspace,
}

impl Stroke<'_> {
    /// The key for an option's number, if it has one.
    fn digit(number: u32) -> Option<Self> {
        (1..=9)
            .contains(&number)
            .then_some(Self::Digit(number as u8))
    }
}

/// Why the protocol stopped.
#[derive(Debug)]
pub enum Halt {
    Refused(Box<Refusal>),
    Failed(Error),
}

/// A check that failed.
#[derive(Debug)]
pub struct Refusal {
    pub kind: ErrorKind,
    pub why: String,
    pub screen: Screen,
    /// Something was typed whose effect is not known, so it may have been submitted.
    pub is_committed: bool,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl ScreenReading {
    fn refuse(self, kind: ErrorKind, why: impl Into<String>) -> Halt {
        let kind = if self.holder == Holder::Nobody {
            ErrorKind::Dead
        } else {
            kind
        };
        Halt::Refused(Box::new(Refusal {
            kind,
            why: why.into(),
            screen: self.screen,
            is_committed: false,
        }))
    }

    fn unconfirmed(self, why: impl Into<String>) -> Halt {
        let mut halt = self.refuse(ErrorKind::Unsafe, why);
        if let Halt::Refused(refusal) = &mut halt {
            refusal.is_committed = true;
        }
        halt
    }

    fn has_no_agent(&self) -> bool {
        matches!(self.holder, Holder::Barred | Holder::Nobody)
    }

    /// Whether the screen itself shows work, whatever the hooks and the clock say.
    fn shows_work(&self) -> bool {
        self.screen.state == State::Working && !self.screen.has_free_box()
    }

    fn is_reported_working(&self) -> bool {
        self.reported == Some(Activity::Working)
    }
}

/// How long something has been true without a break.
#[derive(Default)]
struct Streak(Option<Instant>);

impl Streak {
    /// `None` if it is not true now.
    fn update(&mut self, holds: bool, now: Instant) -> Option<Duration> {
        self.0 = holds.then(|| self.0.unwrap_or(now));
        self.0.map(|since| now - since)
    }
}

/// Reads until `holds` has been true for `steady`, or it is too late. Returns the last reading, and
/// whether it held.
fn read_until(
    pane: &mut impl AgentIo,
    deadline: Instant,
    steady: Duration,
    mut holds: impl FnMut(&ScreenReading) -> bool,
) -> Result<(ScreenReading, bool), Error> {
    let mut streak = Streak::default();
    loop {
        let reading = pane.read()?;
        let lasted = streak.update(holds(&reading), pane.now());
        let held = lasted.is_some_and(|lasted| lasted >= steady);
        if held || (lasted.is_none() && (pane.now() >= deadline || reading.has_no_agent())) {
            return Ok((reading, held));
        }
        pane.pause(POLL)?;
    }
}
