//! Answering a dialog: see that it is the one meant, press, see it change.

use std::time::Duration;

use super::{AgentIo, EFFECT, Halt, START_UP, ScreenReading, Stroke, read_until};
use crate::model::ErrorKind;
use crate::status::agent::{Dialog, DialogKind, State};

/// Claude Code ignores a key that comes as its dialog opens.
const SETTLE: Duration = Duration::from_millis(300);
/// How long a screen may stay unknown while it is being redrawn.
const REDRAW: Duration = Duration::from_secs(1);
/// A dialog may be missing from one frame without having closed.
const STEADY: Duration = Duration::from_millis(80);

/// Which option is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Number(u32),
    /// The one that trusts the folder.
    Trust,
}

/// Returns the reading that shows the answer's effect.
pub fn choose(
    pane: &mut impl AgentIo,
    pick: Pick,
    fingerprint: Option<&str>,
) -> Result<ScreenReading, Halt> {
    pane.claim()?;
    let outcome = answer(pane, pick, fingerprint);
    pane.release();
    outcome
}

fn is_known(reading: &ScreenReading) -> bool {
    reading.screen.state != State::Unknown
}

/// The dialog on the screen, if it is still `meant` and would get the next key.
fn same<'a>(reading: &'a ScreenReading, meant: &Dialog) -> Option<&'a Dialog> {
    let shown = reading
        .screen
        .dialog
        .as_ref()
        .filter(|_| reading.screen.draft.is_none());
    shown.filter(|shown| shown.fingerprint == meant.fingerprint && !shown.is_typing)
}

fn answer(
    pane: &mut impl AgentIo,
    pick: Pick,
    fingerprint: Option<&str>,
) -> Result<ScreenReading, Halt> {
    let (first, _) = read_until(pane, pane.now() + REDRAW, Duration::ZERO, is_known)?;
    let (meant, index) = match check(&first, pick, fingerprint) {
        Ok(found) => found,
        Err((kind, why)) => return Err(first.refuse(kind, why)),
    };
    let mut seen = await_mark(pane, &meant, None)?;
    let number = meant.options.get(index).and_then(|option| option.number);
    let digit = number
        .filter(|_| pick != Pick::Trust)
        .map(|number| number as u8);
    let mark = |reading: &ScreenReading| same(reading, &meant).and_then(Dialog::marked);
    let was_marked = mark(&seen) == Some(index);
    match digit {
        Some(digit) if !meant.needs_enter => pane.press(Stroke::Digit(digit))?,
        _ => {
            // Down may wrap around, so one step for each option is the most that could be needed.
            for _ in 0..meant.options.len() {
                let Some(at) = mark(&seen).filter(|at| *at != index) else {
                    break;
                };
                pane.press(digit.map_or(Stroke::Down, Stroke::Digit))?;
                seen = match await_mark(pane, &meant, Some(at)) {
                    // The digit was enough after all.
                    Err(Halt::Refused(refusal))
                        if digit.is_some() && refusal.kind == ErrorKind::Stale =>
                    {
                        return confirm(pane, &meant, None);
                    }
                    moved => moved?,
                };
            }
            if !meant.options.is_empty() && mark(&seen) != Some(index) {
                return Err(seen.refuse(ErrorKind::Unsafe, "the mark did not reach the option"));
            }
            pane.press(Stroke::Enter)?;
        }
    }
    confirm(pane, &meant, Some(index).filter(|_| !was_marked))
}

/// The dialog and the index of the option, if the screen permits that answer.
fn check(
    reading: &ScreenReading,
    pick: Pick,
    fingerprint: Option<&str>,
) -> Result<(Dialog, usize), (ErrorKind, String)> {
    let refuse = |kind, why: &str| Err((kind, why.into()));
    let dialog = match (&reading.screen.dialog, reading.screen.state) {
        (Some(dialog), _) => dialog,
        (None, State::Unknown) => return refuse(ErrorKind::Unsafe, reading.screen.reason),
        (None, _) if fingerprint.is_some() => {
            return refuse(ErrorKind::Stale, "no dialog is open any more");
        }
        (None, _) => return refuse(ErrorKind::Unsafe, "no dialog is open"),
    };
    if fingerprint.is_some_and(|fingerprint| fingerprint != dialog.fingerprint) {
        return refuse(
            ErrorKind::Stale,
            "the dialog is not the one with that fingerprint",
        );
    }
    if reading.screen.draft.is_some() {
        return refuse(
            ErrorKind::Unsafe,
            "the dialog stands over a live message box, which would take the key",
        );
    }
    if dialog.is_typing {
        return refuse(
            ErrorKind::Unsafe,
            "a text field has the keyboard, and would take the key",
        );
    }
    let index = match pick {
        Pick::Trust => dialog.trusting.ok_or((
            ErrorKind::Unsafe,
            "the dialog is not the folder-trust menu".into(),
        ))?,
        Pick::Number(1) if dialog.options.is_empty() => 0,
        Pick::Number(number @ 1..=9) => {
            let found = dialog
                .options
                .iter()
                .position(|option| option.number == Some(number));
            found.ok_or((
                ErrorKind::Unsafe,
                format!("the dialog shows no option {number}"),
            ))?
        }
        Pick::Number(_) => {
            return refuse(ErrorKind::Unsafe, "only the options from 1 to 9 have a key");
        }
    };
    Ok((dialog.clone(), index))
}

/// Waits until the dialog has stood for a moment, with its mark anywhere but `from`.
fn await_mark(
    pane: &mut impl AgentIo,
    meant: &Dialog,
    from: Option<usize>,
) -> Result<ScreenReading, Halt> {
    let has_moved = |r: &ScreenReading| {
        same(r, meant).is_some_and(|shown| from.is_none() || shown.marked() != from)
    };
    let is_decided = |r: &ScreenReading| has_moved(r) || (is_known(r) && same(r, meant).is_none());
    let (seen, _) = read_until(pane, pane.now() + EFFECT, SETTLE, is_decided)?;
    match (has_moved(&seen), same(&seen, meant).is_some()) {
        (true, _) => Ok(seen),
        (false, true) => Err(seen.refuse(ErrorKind::Unsafe, "the mark did not move")),
        (false, false) => Err(seen.refuse(
            ErrorKind::Stale,
            "the dialog changed before it could be answered",
        )),
    }
}

/// Waits for the dialog to go, or for the option at `field` to turn out to be a text field.
fn confirm(
    pane: &mut impl AgentIo,
    meant: &Dialog,
    field: Option<usize>,
) -> Result<ScreenReading, Halt> {
    let has_effect = |reading: &ScreenReading| match &reading.screen.dialog {
        Some(shown) if shown.fingerprint == meant.fingerprint => {
            shown.is_typing && shown.marked() == field
        }
        _ => true,
    };
    let (seen, is_done) = read_until(pane, pane.now() + EFFECT, STEADY, has_effect)?;
    if !is_done {
        return Err(seen.unconfirmed("the key was pressed, but the same dialog is shown"));
    }
    let patience = if meant.kind == DialogKind::Trust {
        START_UP
    } else {
        REDRAW
    };
    let (next, _) = match is_known(&seen) {
        true => (seen, true),
        false => read_until(pane, pane.now() + patience, Duration::ZERO, is_known)?,
    };
    let is_lone_digit =
        |draft: &String| draft.len() == 1 && draft.starts_with(|c: char| c.is_ascii_digit());
    if next.screen.draft.as_ref().is_some_and(is_lone_digit) {
        return Err(
            next.unconfirmed("the dialog had just closed, and the digit went into the message box")
        );
    }
    if !has_effect(&next) {
        return Err(next.unconfirmed("the key was pressed, but the same dialog has come back"));
    }
    Ok(next)
}
