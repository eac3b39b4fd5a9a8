//! An agent, a human and a clock in memory, each step of which a seed decides.
//!
//! Time passes before and after every reading and key. The screen lags the agent, goes blank while
//! it is redrawn, and may freeze. Every key is checked against the reading before it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{AgentIo, Holder, ScreenReading, Stroke};
use crate::journal::Activity;
use crate::model::Result;
use crate::status::agent::{Choice, ChooseBy, Controls, Dialog, DialogKind, Screen, State};

/// The most by which a redraw lags, in milliseconds.
const LAG: u64 = 120;
/// The least between the start of a turn and a dialog, and between two dialogs: a model has to
/// answer first. The protocol is safe only while a screen is fresher than that.
const THINKING: u64 = 160;
pub const OPTIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doing {
    Idle,
    Working {
        until: u64,
        then_asks: bool,
    },
    Asking {
        serial: u32,
        mark: usize,
        since: u64,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Menu {
    Digits,
    /// No numbers: Down and Enter.
    Trust,
    /// Numbers, but only the arrow keys and Enter choose.
    Arrows,
}

pub struct World {
    random: u64,
    start: Instant,
    pub clock: u64,
    pub doing: Doing,
    pub menu: Menu,
    pub draft: String,
    /// One in how many milliseconds a human starts a turn or answers a dialog; 0 for never.
    pub meddling: u64,
    /// From when the agent takes no keys and draws nothing.
    pub freezes_at: u64,
    dialogs: u32,
    pasted_at: u64,
    frames: VecDeque<(u64, Screen)>,
    shown: Screen,
    /// The reading on which the next key rests.
    permit: Option<Screen>,
    pub is_claimed: bool,
    pub keys: usize,
    pub submitted: Vec<String>,
    /// The dialogs that our keys answered, with the option's index.
    pub chosen: Vec<(u32, usize)>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            random: seed,
            start: Instant::now(),
            clock: 0,
            doing: Doing::Idle,
            menu: Menu::Digits,
            draft: String::new(),
            meddling: 0,
            freezes_at: u64::MAX,
            dialogs: 0,
            pasted_at: 0,
            frames: VecDeque::new(),
            shown: Screen::default(),
            permit: None,
            is_claimed: false,
            keys: 0,
            submitted: Vec::new(),
            chosen: Vec::new(),
        }
    }

    /// SplitMix64.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    pub fn start_turn(&mut self) {
        let until = self.clock + THINKING + self.below(2000);
        self.doing = Doing::Working {
            until,
            then_asks: self.below(2) == 0,
        };
    }

    pub fn ask(&mut self) {
        self.dialogs += 1;
        let mark = self.below(OPTIONS as u64) as usize;
        self.doing = Doing::Asking {
            serial: self.dialogs,
            mark,
            since: self.clock,
        };
    }

    pub fn screen(&self) -> Screen {
        let (serial, mark) = match self.doing {
            Doing::Idle => return Screen::idle(self.draft.clone()),
            Doing::Working { .. } => return Screen::working(self.draft.clone(), ""),
            Doing::Asking { serial, mark, .. } => (serial, mark),
        };
        let choice = |index: usize| {
            let number = (self.menu != Menu::Trust).then_some(index as u32 + 1);
            Choice::new(number, &index.to_string(), index == mark)
        };
        let choose = match self.menu {
            Menu::Digits => ChooseBy::Digit,
            _ => ChooseBy::Arrows,
        };
        let options = (0..OPTIONS).map(choice).collect();
        Screen::asking(Dialog {
            controls: Controls {
                choose,
                ..Controls::default()
            },
            trusting: (self.menu == Menu::Trust).then_some(1),
            ..Dialog::new(DialogKind::Command, &serial.to_string(), &[], options)
        })
    }

    pub fn draw(&mut self) {
        let due = self.clock + self.below(LAG);
        if self.below(3) == 0 {
            self.frames.push_back((self.clock, Screen::default()));
        }
        self.frames.push_back((due, self.screen()));
    }

    pub fn advance(&mut self, time: u64) {
        for _ in 0..time {
            self.clock += 1;
            if self.clock >= self.freezes_at {
                continue;
            }
            let (before, meddles) = (
                self.doing,
                self.meddling > 0 && self.below(self.meddling) == 0,
            );
            match self.doing {
                Doing::Working {
                    until,
                    then_asks: true,
                } if self.clock >= until => self.ask(),
                Doing::Working { until, .. } if self.clock >= until => self.doing = Doing::Idle,
                Doing::Idle | Doing::Asking { .. } if meddles => self.start_turn(),
                _ => {}
            }
            if self.doing != before {
                self.draw();
            }
            while self
                .frames
                .front()
                .is_some_and(|(due, _)| *due <= self.clock)
            {
                self.shown = self.frames.pop_front().unwrap().1;
            }
        }
    }

    fn jitter(&mut self) {
        let time = self.below(10);
        self.advance(time);
    }

    fn take(&mut self, stroke: Stroke<'_>) {
        let Doing::Asking {
            serial,
            mark,
            since,
        } = &mut self.doing
        else {
            return self.edit(stroke);
        };
        let index = match (stroke, self.menu) {
            _ if self.clock < *since + 150 => return,
            (Stroke::Enter, _) => *mark,
            (Stroke::Digit(digit), Menu::Digits) => usize::from(digit) - 1,
            (Stroke::Up, _) => return *mark = (*mark + OPTIONS - 1) % OPTIONS,
            (Stroke::Down, _) => return *mark = (*mark + 1) % OPTIONS,
            _ => return,
        };
        self.chosen.push((*serial, index));
        self.start_turn();
    }

    fn edit(&mut self, stroke: Stroke<'_>) {
        match stroke {
            Stroke::Paste(text) => {
                self.draft.push_str(text);
                self.pasted_at = self.clock;
            }
            Stroke::Digit(digit) => self.draft.push(char::from(b'0' + digit)),
            Stroke::Enter if self.clock < self.pasted_at + 200 => self.draft.push('\n'),
            Stroke::Enter if !self.draft.is_empty() => {
                self.submitted.push(std::mem::take(&mut self.draft));
                self.start_turn();
            }
            Stroke::EraseBack => self
                .draft
                .truncate(self.draft.rfind('\n').map_or(0, |at| at + 1)),
            Stroke::Backspace => drop(self.draft.pop()),
            _ => {}
        }
    }
}

impl AgentIo for World {
    fn read(&mut self) -> Result<ScreenReading> {
        self.jitter();
        let screen = self.shown.clone();
        self.permit = Some(screen.clone());
        self.jitter();
        Ok(ScreenReading {
            activity: (screen.state == State::Idle).then_some(Activity::Idle),
            screen,
            holder: Holder::Other,
            ..ScreenReading::default()
        })
    }

    fn press(&mut self, stroke: Stroke<'_>) -> Result<()> {
        let permit = self
            .permit
            .take()
            .expect("a key without a reading of its own");
        assert!(self.is_claimed, "a key without the keyboard");
        let is_permitted = match stroke {
            Stroke::Paste(_) => permit.state == State::Idle && !permit.has_draft(),
            Stroke::Digit(_) | Stroke::Down | Stroke::Up => permit.state == State::Dialog,
            Stroke::Enter => matches!(permit.state, State::Idle | State::Dialog),
            _ => permit.state == State::Idle,
        };
        assert!(is_permitted, "{stroke:?} at {permit:?}");
        self.keys += 1;
        self.jitter();
        if self.clock < self.freezes_at {
            self.take(stroke);
            self.draw();
        }
        Ok(())
    }

    fn claim(&mut self) -> Result<()> {
        // Another caller may have had it.
        let time = self.below(2) * self.below(1000);
        self.is_claimed = true;
        self.pause(Duration::from_millis(time))
    }

    fn release(&mut self) {
        self.is_claimed = false;
    }

    fn pause(&mut self, time: Duration) -> Result<()> {
        self.permit = None;
        self.advance(time.as_millis() as u64);
        Ok(())
    }

    fn now(&self) -> Instant {
        self.start + Duration::from_millis(self.clock)
    }
}
