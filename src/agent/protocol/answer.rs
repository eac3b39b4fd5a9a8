//! Answering a dialog: see that it is the one meant, press, see it change.

use std::time::Duration;

use super::open_dialog::OpenDialog;
use super::{
    AgentIo, EFFECT_TIMEOUT, Halt, Message, START_TIMEOUT, ScreenReading, Stroke, read_until,
};
use crate::model::ErrorKind;
use crate::status::agent::{ChooseBy, Dialog, DialogKind, State, TextField};

/// How long a screen may stay unknown while it is being redrawn.
const REDRAW_TIMEOUT: Duration = Duration::from_secs(1);
/// A dialog may be missing from one frame without having closed.
const STEADY: Duration = Duration::from_millis(80);

/// Which answer is meant.
#[derive(Debug)]
pub enum Pick {
    /// Chooses the option, or toggles its checkbox.
    Number(u32),
    /// The option that trusts the folder.
    Trust,
    /// Leaves these checkboxes ticked, and no other that is visible. Without any, changes none.
    Checkboxes {
        numbers: Vec<u32>,
        submit: bool,
    },
    /// Fills the option's text field, and confirms it.
    Text {
        number: u32,
        text: Message,
    },
    Cancel,
}

/// Returns the reading that shows the answer's effect.
pub fn choose(
    pane: &mut impl AgentIo,
    pick: &Pick,
    fingerprint: Option<&str>,
) -> Result<ScreenReading, Halt> {
    pane.claim()?;
    let outcome = answer(pane, pick, fingerprint);
    pane.release();
    outcome
}

fn is_known(reading: &ScreenReading) -> bool {
    reading.screen.state != State::Unknown || reading.screen.sign.is_some()
}

fn answer(
    pane: &mut impl AgentIo,
    pick: &Pick,
    fingerprint: Option<&str>,
) -> Result<ScreenReading, Halt> {
    let (first, _) = read_until(pane, pane.now() + REDRAW_TIMEOUT, Duration::ZERO, is_known)?;
    let dialog = match check(&first, pick, fingerprint) {
        Ok(dialog) => dialog.clone(),
        Err((kind, why)) => return Err(first.refuse(kind, why)),
    };
    let mut open = OpenDialog::settle(pane, dialog)?;
    let last_key = match pick {
        Pick::Number(number) => prepare_option(&mut open, *number)?,
        Pick::Trust => {
            let index = open.dialog.trusting.unwrap_or_default();
            open.move_to(open.dialog.number_of(index))?;
            Some(Stroke::Enter)
        }
        Pick::Checkboxes { numbers, submit } => {
            set_checkboxes(&mut open, numbers)?;
            submit.then(|| open.reach_submit()).transpose()?
        }
        Pick::Text { number, text } => {
            open.fill_field(*number, text)?;
            Some(Stroke::Enter)
        }
        Pick::Cancel => match open.dialog.controls.cancel_option {
            Some(index) if !open.dialog.is_typing => prepare_option(&mut open, index as u32 + 1)?,
            Some(_) => return Err(open.refuse("someone has begun to type an answer")),
            None => Some(Stroke::Escape),
        },
    };
    let Some(last_key) = last_key else {
        return Ok(open.pane.read()?);
    };
    open.pane.press(last_key)?;
    confirm(open.pane, &open.dialog)
}

/// The dialog, if the screen permits that answer.
fn check<'a>(
    reading: &'a ScreenReading,
    pick: &Pick,
    fingerprint: Option<&str>,
) -> Result<&'a Dialog, (ErrorKind, String)> {
    let refuse = |why: &str| Err((ErrorKind::Unsafe, why.into()));
    let stale = |why: &str| Err((ErrorKind::Stale, why.into()));
    let dialog = match &reading.screen.dialog {
        Some(dialog) => dialog,
        None if !is_known(reading) => return refuse(reading.screen.reason),
        None if fingerprint.is_some() => return stale("no dialog is open any more"),
        None => return refuse("no dialog is open"),
    };
    let numbers = match pick {
        Pick::Number(number) | Pick::Text { number, .. } => std::slice::from_ref(number),
        Pick::Checkboxes { numbers, .. } => numbers,
        Pick::Trust | Pick::Cancel => &[],
    };
    let is_numbered = dialog.options.iter().any(|option| option.number.is_some());
    let may_exist = |number: &&u32| {
        (0..dialog.options.len().max(1)).any(|at| dialog.number_of(at) == **number)
            || (dialog.truncated && is_numbered && **number > 0)
    };
    match pick {
        _ if fingerprint.is_some_and(|given| given != dialog.fingerprint) => {
            stale("the dialog is not the one with that fingerprint")
        }
        _ if reading.screen.draft.is_some() => {
            refuse("the dialog stands over a live message box, which would take the key")
        }
        Pick::Number(_) | Pick::Trust if dialog.is_typing => {
            refuse("a text field has the keyboard, and would take the key")
        }
        Pick::Trust if dialog.trusting.is_none() => {
            refuse("the dialog is not the folder-trust menu")
        }
        Pick::Checkboxes { .. } if !dialog.has_checkboxes() => {
            refuse("the dialog has no checkboxes")
        }
        _ => match numbers.iter().find(|number| !may_exist(number)) {
            Some(number) => refuse(&format!("the dialog shows no option {number}")),
            None => Ok(dialog),
        },
    }
}

/// Does all but the last key that chooses an option. `None` if that has already done it.
fn prepare_option<P: AgentIo>(
    open: &mut OpenDialog<'_, P>,
    number: u32,
) -> Result<Option<Stroke<'static>>, Halt> {
    if open.dialog.options.is_empty() {
        return Ok(Some(Stroke::Enter));
    }
    let option = match open.option(number) {
        Some(option) => option.clone(),
        None => open.move_to(number)?,
    };
    if let Some(letter) = option.letter {
        let is_typed = |now: &Dialog| now.controls.field_text == letter.to_string();
        open.step(Stroke::Letter(letter), "the letter did not show", is_typed)?;
        return Ok(Some(Stroke::Enter));
    }
    let digit = option.number.and_then(Stroke::digit);
    match (option.field, option.checked, open.dialog.controls.choose) {
        (None, Some(checked), _) => return open.set_checkbox(number, !checked).map(|()| None),
        (
            Some(TextField {
                without_text: Some(key),
                ..
            }),
            ..,
        ) => return Ok(Some(Stroke::Key(key))),
        // Moving the mark there gives the field the keyboard, and Enter would submit it empty.
        (Some(TextField { open: None, .. }), ..) => return open.move_to(number).map(|_| None),
        (.., ChooseBy::Digit) if digit.is_some() => return Ok(digit),
        _ => drop(open.move_to(number)?),
    }
    Ok(Some(Stroke::Enter))
}

fn set_checkboxes<P: AgentIo>(open: &mut OpenDialog<'_, P>, numbers: &[u32]) -> Result<(), Halt> {
    let ticked = |dialog: &Dialog| {
        let all = (0..dialog.options.len()).filter(|at| dialog.options[*at].checked == Some(true));
        Vec::from_iter(all.map(|at| dialog.number_of(at)))
    };
    for number in ticked(&open.dialog) {
        if !numbers.is_empty() && !numbers.contains(&number) {
            open.set_checkbox(number, false)?;
        }
    }
    numbers
        .iter()
        .try_for_each(|number| open.set_checkbox(*number, true))
}

/// Waits for the dialog to go, or for a text field in it to open or close.
fn confirm(pane: &mut impl AgentIo, meant: &Dialog) -> Result<ScreenReading, Halt> {
    let labels = |dialog: &Dialog| Vec::from_iter(dialog.options.iter().map(|it| it.label.clone()));
    let has_effect = |reading: &ScreenReading| match &reading.screen.dialog {
        // A wizard ticks the question's tab a moment before it shows the next question.
        Some(shown) if shown.page == meant.page => {
            shown.is_typing != meant.is_typing || labels(shown) != labels(meant)
        }
        _ => true,
    };
    let (seen, is_done) = read_until(pane, pane.now() + EFFECT_TIMEOUT, STEADY, has_effect)?;
    if !is_done {
        return Err(seen.unconfirmed("the key was pressed, but the same dialog is shown"));
    }
    // An agent may restart once its folder is trusted.
    let timeout = match meant.kind {
        DialogKind::Trust => START_TIMEOUT,
        _ => REDRAW_TIMEOUT,
    };
    let is_settled = |reading: &ScreenReading| {
        // For a moment after any key, an idle box counts as working.
        let is_early = reading.screen.has_free_box() && reading.screen.state == State::Working;
        // A wizard may tick the option before it shows the next question.
        let shown = reading.screen.dialog.as_ref();
        let lingers =
            shown.is_some_and(|it| (it.page, it.is_typing) == (meant.page, meant.is_typing));
        is_known(reading) && !lingers && !(is_early && reading.reported.is_none())
    };
    let (next, _) = match is_settled(&seen) {
        true => (seen, true),
        false => read_until(pane, pane.now() + timeout, Duration::ZERO, is_settled)?,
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
