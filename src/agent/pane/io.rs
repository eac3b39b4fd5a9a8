//! The protocol's readings and keys, on a real pane.

use std::time::{Duration, Instant};

use super::{AgentPane, SHELL, profile_of};
use crate::agent::protocol::{AgentIo, Holder, ScreenReading, Stroke, turn_of_message};
use crate::core::{Keyboard, pause};
use crate::journal::{Event, Kind};
use crate::model::{CursorKeys, Error, ErrorKind, Result, fingerprint};
use crate::status::agent::{ForegroundKind, Screen, State};

/// Long enough for another caller to finish typing, or to see an agent restart.
const KEYBOARD_TIMEOUT: Duration = Duration::from_secs(45);
const RELAY: &str = "the keys would be passed on to another terminal, where a shell may have them";
/// What a terminal sends when it gets the focus.
const FOCUS_IN: &[u8] = b"\x1b[I";

impl AgentIo for AgentPane {
    fn read(&mut self) -> Result<ScreenReading> {
        self.pane.refresh()?;
        let (mut evidence, capture) = self.pane.read_agent(self.process)?;
        // After the capture, so that an agent which has just left its screen behind is missed.
        let foreground = self.foreground();
        let read_as = std::mem::replace(&mut self.process, profile_of(foreground));
        // A foreign pane keeps no record of input.
        let own_key = self
            .pressed
            .as_ref()
            .map(|(key, _)| (key.clone(), key.age()));
        evidence.sent = evidence.sent.or(own_key);
        let observed = evidence.observe();
        // Such input would be left in the tty, for the shell to read later.
        let takes_lines = self.pane.line_mode().is_none_or(|mode| mode.canonical);
        // An agent that prompts like a shell works in that mode, and then has no box.
        let works_without_box =
            observed.screen.state == State::Working && observed.screen.sign.is_none();
        let objection = (takes_lines && !works_without_box)
            .then_some("the program is not reading keys")
            .or((read_as != self.process).then_some("another program has just taken the keyboard"));
        let (holder, objection) = match foreground {
            Some(ForegroundKind::Agent(_)) => (Holder::Agent, objection),
            Some(ForegroundKind::Other) => (Holder::Other, objection),
            Some(ForegroundKind::Shell) => (Holder::Barred, Some(SHELL)),
            Some(ForegroundKind::Relay) => (Holder::Barred, Some(RELAY)),
            None => (Holder::Nobody, Some("the pane's program has ended")),
        };
        self.needs_focus = observed.screen.agent.is_some_and(|agent| agent.needs_focus);
        let journal = self.pane.report_journal();
        let turn = |(key, position): &(Event, u64)| {
            // A hook that an older pairmux ran has left its turn only in the report.
            let latest = evidence
                .report
                .iter()
                .filter_map(|(report, _)| report.turn.clone());
            turn_of_message(journal.turns_since(*position), key.ts)
                .or_else(|| turn_of_message(latest, key.ts))
        };
        Ok(ScreenReading {
            digest: fingerprint(capture.as_bytes()),
            holder,
            activity: observed
                .status
                .filter(|_| objection.is_none())
                .map(|status| status.activity),
            may_be_working: observed.may_be_working && objection.is_none(),
            reported: evidence
                .report
                .as_ref()
                .map(|(report, _)| report.activity()),
            turn: self.pressed.as_ref().and_then(turn),
            screen: objection.map_or(observed.screen, Screen::unknown),
        })
    }

    fn press(&mut self, stroke: Stroke<'_>) -> Result<()> {
        // The agents take this form of the arrow keys in either mode.
        let (shape, mut bytes) = match stroke {
            Stroke::Paste(text) => ("text", format!("\x1b[200~{text}\x1b[201~").into_bytes()),
            Stroke::Digit(digit) => ("keys", vec![b'0' + digit]),
            Stroke::Letter(letter) => ("keys", letter.to_string().into()),
            Stroke::Key(key) => ("keys", key.bytes(CursorKeys::Normal)),
            Stroke::Enter => ("enter", b"\r".into()),
            Stroke::Escape => ("keys", b"\x1b".into()),
            Stroke::Up => ("keys", b"\x1b[A".into()),
            Stroke::Down => ("keys", b"\x1b[B".into()),
            Stroke::Right => ("keys", b"\x1b[C".into()),
            Stroke::Left => ("keys", b"\x1b[D".into()),
            Stroke::EraseBack => ("keys", b"\x15".into()),
            Stroke::EraseForward => ("keys", b"\x0b".into()),
            Stroke::Backspace => ("keys", b"\x7f".into()),
        };
        if self.needs_focus {
            bytes.splice(0..0, FOCUS_IN.iter().copied());
        }
        let key = Event {
            checked: true,
            ..Event::now(Kind::Sent).with_text(shape)
        };
        self.pressed = Some((key, self.pane.report_journal().turns_len()));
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
