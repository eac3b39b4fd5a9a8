//! A menu on a pane's screen: pressing one key at it, and reading what that did.

use std::fmt::Display;
use std::time::{Duration, Instant};

use crate::core::{Check, Keyboard, Pane, follow};
use crate::model::{Error, ErrorKind, Key, Result};
use crate::status::agent::{Screen, State};
use crate::status::menu::{Controls, Menu, MenuOption};
use crate::status::{JobEvidence, PaneStatus, SETTLE};
use crate::sys::Reading;
use crate::tmux::Capture;

/// How long a program gets to draw its menu, or to react to a key that must have an effect.
const DRAW_TIMEOUT: Duration = Duration::from_secs(3);
/// A key that a waiting program has not answered by then has met the end of the list.
const END_OF_LIST: Duration = Duration::from_millis(300);
/// The same behind ssh, where the kernel cannot say that the program has had the key.
const END_OF_FAR_LIST: Duration = Duration::from_millis(1500);
/// Nothing announces that a program has gone back to waiting, so the kernel is asked this often.
const PROBE: Duration = Duration::from_millis(2);
/// The screen is read again this often while it is not a menu, or not the one that is awaited.
const LOOK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Down, or to the right.
    Forward,
    Back,
}

impl Direction {
    /// The key that moves by one option.
    pub fn step(self, controls: Controls) -> Key {
        match (self, controls) {
            (Self::Forward, Controls::Row) => Key::RIGHT,
            (Self::Back, Controls::Row) => Key::LEFT,
            (Self::Forward, _) => Key::DOWN,
            (Self::Back, _) => Key::UP,
        }
    }

    /// The key that moves furthest without passing an option unseen.
    pub fn leap(self, controls: Controls) -> Key {
        match (self, controls) {
            (Self::Forward, Controls::Finder { .. }) => Key::PAGE_DOWN,
            (Self::Back, Controls::Finder { .. }) => Key::PAGE_UP,
            _ => self.step(controls),
        }
    }
}

pub struct OpenMenu<'a> {
    pane: &'a mut Pane,
    keyboard: &'a Keyboard,
    deadline: Instant,
    /// As the screen last showed it.
    pub menu: Menu,
    /// How long the program gets to answer a key that may have no effect.
    answer_time: Duration,
    /// How long the screen has to stay as it is before a choice is confirmed.
    stillness: Duration,
}

impl<'a> OpenMenu<'a> {
    /// The menu that the pane's foreground job shows, or is about to.
    pub fn find(pane: &'a mut Pane, keyboard: &'a Keyboard, deadline: Instant) -> Result<Self> {
        let found = follow(pane, deadline.min(Instant::now() + DRAW_TIMEOUT), |pane| {
            let (observed, job) = (pane.observe()?, pane.probe());
            if observed.agent.is_some() {
                return Err(for_an_agent(pane));
            }
            let menu = match observed.status.is_busy() && takes_keys(&job) {
                true => Menu::read(&pane.require_screen()?),
                false => None,
            };
            Ok(match (menu, observed.status) {
                (None, PaneStatus::Running) => Check::again_in(LOOK),
                (menu, _) => Check::Holds(menu.zip(Some(job))),
            })
        })?;
        pane.require_alive()?;
        // Behind ssh, only the screen shows that the program is an agent.
        let shown = pane.capture(Capture::Screen)?.unwrap_or_default();
        if Screen::read(shown.as_bytes()).state == State::Dialog {
            return Err(for_an_agent(pane));
        }
        let (menu, job) = found
            .flatten()
            .ok_or_else(|| refusal(pane, "the screen shows no menu with a selection"))?;
        Ok(Self {
            pane,
            keyboard,
            deadline,
            menu,
            answer_time: match job.is_relayed() {
                true => END_OF_FAR_LIST,
                false => END_OF_LIST,
            },
            stillness: SETTLE,
        })
    }

    pub fn refusal(&self, why: impl Display) -> Error {
        refusal(self.pane, why)
    }

    /// The index of the selected option.
    pub fn selected(&self) -> Result<usize> {
        let selected = self.menu.selected();
        selected.ok_or_else(|| self.refusal("the screen does not show which option is selected"))
    }

    pub fn selection(&self) -> Result<&MenuOption> {
        Ok(&self.menu.options[self.selected()?])
    }

    /// Presses a key, and says whether the menu changed.
    pub fn press(&mut self, key: Key) -> Result<bool> {
        self.type_key(key)?;
        let has_changed = self.await_change(self.answer_time)?;
        if !has_changed {
            // The program may only have been slow, and would then be a key behind from here on.
            self.stillness = self.answer_time * 2;
        }
        Ok(has_changed)
    }

    /// Presses a key that has to change the menu.
    pub fn insist(&mut self, key: Key) -> Result<()> {
        self.type_key(key)?;
        match self.await_change(DRAW_TIMEOUT)? {
            true => Ok(()),
            false => Err(self.refusal("the selection does not move")),
        }
    }

    /// Whether the menu stays as it is, with no key left for the program to act on.
    pub fn stays_still(&mut self) -> Result<bool> {
        Ok(!self.await_change(self.stillness)?)
    }

    fn type_key(&mut self, key: Key) -> Result<()> {
        if Instant::now() >= self.deadline {
            return Err(self.out_of_time());
        }
        let bytes = key.bytes(self.pane.cursor_keys()?);
        self.keyboard.press(self.pane, "keys", &bytes)
    }

    /// Reads the menu until it has changed. Returns `false` if it is the same after `patience`.
    fn await_change(&mut self, patience: Duration) -> Result<bool> {
        let (began, before) = (Instant::now(), &self.menu);
        let give_up = self.deadline.min(began + patience + DRAW_TIMEOUT);
        let found = follow(self.pane, give_up, |pane| {
            pane.require_alive()?;
            // A program that is not back at its read may be half-way through drawing.
            let job = pane.probe();
            if !takes_keys(&job) || (job.job.working && began.elapsed() < patience) {
                return Ok(Check::again_in(PROBE.max(began.elapsed() / 8)));
            }
            pane.wake_on_output();
            let left = patience.saturating_sub(began.elapsed());
            let menu = Menu::read(&pane.require_screen()?);
            Ok(match menu.filter(|menu| menu.question == before.question) {
                Some(menu) if menu != *before || left.is_zero() => Check::Holds(menu),
                Some(_) => Check::again_in(left.min(LOOK)),
                None => Check::again_in(LOOK),
            })
        })?;
        match found {
            Some(menu) => Ok(std::mem::replace(&mut self.menu, menu) != self.menu),
            None if Instant::now() >= self.deadline => Err(self.out_of_time()),
            None => Err(self.refusal("the menu has gone, or has stopped reading keys")),
        }
    }

    fn out_of_time(&self) -> Error {
        self.refusal("the timeout passed before the option was reached")
    }
}

/// Whether the job reads single keys, and has read all that it was given.
fn takes_keys(job: &JobEvidence) -> bool {
    job.is_raw() && !job.unread_input && job.job.reading != Reading::No
}

fn for_an_agent(pane: &Pane) -> Error {
    refusal(
        pane,
        "a coding agent takes `answer`, which checks its dialog's fingerprint",
    )
    .with_hint(pane.hint("screen"))
}

fn refusal(pane: &Pane, why: impl Display) -> Error {
    Error::new(ErrorKind::Unsafe, format!("nothing was confirmed: {why}"))
        .with_hint(pane.hint("peek").args(["--screen"]))
}
