//! The steps inside one dialog that commit nothing: moving its mark, ticking a box, typing text.
//!
//! Each step presses one key and waits to see its effect on the same dialog.

use std::time::Duration;

use super::{AgentIo, EFFECT_TIMEOUT, Halt, Message, ScreenReading, Stroke, read_until};
use crate::model::ErrorKind;
use crate::status::agent::{Choice, Dialog, State, Submit};

/// Claude Code ignores a key that comes as its dialog opens, and Gemini CLI takes an Enter that
/// comes soon after a paste for part of it.
const SETTLE: Duration = Duration::from_millis(300);
/// More than any list has options.
const MAX_MOVES: usize = 100;

/// A dialog that has the keyboard, as of the last reading.
pub struct OpenDialog<'a, P> {
    pub pane: &'a mut P,
    pub dialog: Dialog,
    reading: ScreenReading,
}

impl<'a, P: AgentIo> OpenDialog<'a, P> {
    /// Waits until `dialog` has stood unchanged for a moment.
    pub fn settle(pane: &'a mut P, dialog: Dialog) -> Result<Self, Halt> {
        let (fingerprint, was_typing) = (dialog.fingerprint.clone(), dialog.is_typing);
        let mut open = Self {
            pane,
            dialog,
            reading: ScreenReading::default(),
        };
        open.await_change("", |_| true)?;
        match (&open.dialog.fingerprint, open.dialog.is_typing) == (&fingerprint, was_typing) {
            true => Ok(open),
            false => Err(open.changed()),
        }
    }

    pub fn refuse(&self, why: impl Into<String>) -> Halt {
        self.reading.clone().refuse(ErrorKind::Unsafe, why)
    }

    fn changed(&self) -> Halt {
        let why = "the dialog changed before it could be answered";
        self.reading.clone().refuse(ErrorKind::Stale, why)
    }

    /// Presses a key, and waits until `holds` of the same dialog. `failure` says what did not happen.
    pub fn step(
        &mut self,
        stroke: Stroke<'_>,
        failure: &str,
        holds: impl Fn(&Dialog) -> bool,
    ) -> Result<(), Halt> {
        self.pane.press(stroke)?;
        self.await_change(failure, holds)
    }

    fn await_change(&mut self, failure: &str, holds: impl Fn(&Dialog) -> bool) -> Result<(), Halt> {
        let page = self.dialog.page;
        let same = |reading: &ScreenReading| {
            let shown = reading.screen.dialog.clone();
            shown.filter(|shown| shown.page == page && reading.screen.draft.is_none())
        };
        let is_decided = |reading: &ScreenReading| match same(reading) {
            Some(shown) => holds(&shown),
            None => reading.screen.state != State::Unknown,
        };
        let deadline = self.pane.now() + EFFECT_TIMEOUT;
        (self.reading, _) = read_until(self.pane, deadline, SETTLE, is_decided)?;
        self.dialog = same(&self.reading).ok_or_else(|| self.changed())?;
        match holds(&self.dialog) {
            true => Ok(()),
            false => Err(self.refuse(failure)),
        }
    }

    pub fn option(&self, number: u32) -> Option<&Choice> {
        option_of(&self.dialog, number)
    }

    /// Presses a key that moves the mark.
    pub fn move_mark(&mut self, stroke: Stroke<'_>) -> Result<(), Halt> {
        let mark = |dialog: &Dialog| {
            let at = dialog.marked();
            (at, at.map(|at| dialog.options[at].label.clone()))
        };
        let before = mark(&self.dialog);
        self.step(stroke, "the mark did not move", |now| mark(now) != before)
    }

    /// Moves the mark to an option, which may have scrolled out of view. Returns that option.
    pub fn move_to(&mut self, number: u32) -> Result<Choice, Halt> {
        // A list without numbers may scroll too, and then only the label stays the same.
        let unnumbered = self.option(number).filter(|it| it.number.is_none());
        let label = unnumbered.map(|option| option.label.clone());
        let (back, forward) = match self.dialog.controls.is_horizontal {
            true => (Stroke::Left, Stroke::Right),
            false => (Stroke::Up, Stroke::Down),
        };
        let top = |dialog: &Dialog| dialog.options.first().map(|option| option.label.clone());
        let (first_top, mut highest) = (top(&self.dialog), 0);
        for _ in 0..MAX_MOVES {
            let dialog = &self.dialog;
            let mut positions = (0..dialog.options.len()).map(|at| (&dialog.options[at], at));
            let wanted = match &label {
                Some(label) if top(dialog) != first_top => positions
                    .find(|(option, _)| option.label == *label)
                    .map(|(_, at)| dialog.number_of(at)),
                _ => Some(number),
            };
            // Without a mark among the options, it is on the row that submits them.
            let at = dialog.marked().map_or(u32::MAX, |at| dialog.number_of(at));
            let has_wrapped = at < highest && label.is_none();
            let Some(wanted) = wanted.filter(|_| !has_wrapped) else {
                break;
            };
            if let Some(option) = self.option(wanted).filter(|option| option.selected) {
                return Ok(option.clone());
            }
            highest = if at < wanted { at } else { 0 };
            self.move_mark(if at < wanted { forward } else { back })?;
        }
        Err(self.refuse(format!("the mark did not reach an option {number}")))
    }

    /// Ticks an option's checkbox, or clears it.
    pub fn set_checkbox(&mut self, number: u32, is_ticked: bool) -> Result<(), Halt> {
        let toggle = self.dialog.controls.toggle;
        let digit = Stroke::digit(number).filter(|_| toggle.is_none());
        if digit.is_none() || self.option(number).is_none() {
            self.move_to(number)?;
        }
        let state = |dialog: &Dialog| option_of(dialog, number)?.checked;
        let option = self.option(number).filter(|option| option.field.is_none());
        match (
            option.and_then(|option| option.checked),
            toggle.map(Stroke::Key).or(digit),
        ) {
            (Some(checked), _) if checked == is_ticked => Ok(()),
            (Some(_), Some(stroke)) if !self.dialog.is_typing => {
                let has_changed = |now: &Dialog| state(now) == Some(is_ticked);
                self.step(stroke, "the checkbox did not change", has_changed)
            }
            _ => Err(self.refuse(format!("option {number} has no checkbox that a key ticks"))),
        }
    }

    /// The key that submits the checkboxes, once the mark is where that key needs it.
    pub fn reach_submit(&mut self) -> Result<Stroke<'static>, Halt> {
        for _ in 0..MAX_MOVES {
            match self.dialog.controls.submit {
                Submit::Key(key) => return Ok(Stroke::Key(key)),
                Submit::Row { is_marked: true } => return Ok(Stroke::Enter),
                Submit::Row { is_marked: false } => self.move_mark(Stroke::Down)?,
            }
        }
        Err(self.refuse("the mark did not reach the row that submits"))
    }

    /// Pastes into the text field of an option, or of a page that has no options.
    pub fn fill_field(&mut self, number: u32, text: &Message) -> Result<(), Halt> {
        if !self.dialog.options.is_empty() {
            let no_field = format!("option {number} has no empty text field");
            if self.option(number).is_some_and(|it| it.field.is_none()) {
                return Err(self.refuse(no_field));
            }
            let field = self.move_to(number)?.field;
            let field = field.ok_or_else(|| self.refuse(no_field))?;
            if let Some(key) = field.open.filter(|_| !self.dialog.is_typing) {
                self.step(Stroke::Key(key), "the text field did not open", |now| {
                    now.is_typing
                })?;
            }
        } else if !self.dialog.is_typing {
            return Err(self.refuse("the page has no text field"));
        }
        let (before, agent) = (self.dialog.clone(), self.reading.screen.agent);
        let shows_text = |now: &Dialog| {
            let field = &now.controls.field_text;
            now.marked() == before.marked()
                && *field != before.controls.field_text
                && text.is_within(field, agent)
        };
        let failure = "the text field did not show the text, and may hold part of it";
        self.step(Stroke::Paste(&text.pasted()), failure, shows_text)
    }
}

fn option_of(dialog: &Dialog, number: u32) -> Option<&Choice> {
    let index = (0..dialog.options.len()).find(|at| dialog.number_of(*at) == number)?;
    dialog.options.get(index)
}
