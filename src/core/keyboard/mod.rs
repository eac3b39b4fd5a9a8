//! The only way to type into a pane.
//!
//! A [`Keyboard`] holds the pane's typing lock, so the keys of two callers never mix, and the
//! observation that was made under that lock. Only it can call `Pane::write`.

mod command;
mod hooks;
mod input;
mod readiness;
mod start;

pub use input::{Input, Step};
pub(super) use readiness::BUSY_GRACE;
pub use readiness::Placement;

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::core::context::OnTyped;
use crate::core::{Check, Pane, Recording, follow, pause};
use crate::journal::{Event, Journal, Kind};
use crate::model::{Error, Result};
use crate::shell::delivery::{self, Editor};
use crate::status::{Observation, PaneStatus};
use crate::sys::{LineMode, Lock, Tty};

/// How long `send` and `run` wait for another caller to finish typing.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
/// Programs that read single keys take text and Enter in one read for a paste, and Escape with the
/// next key for Alt. So each step waits up to this long for the one before to show.
const STEP_GAP: Duration = Duration::from_millis(25);
/// How long an idle shell gets to react to Enter, so that the next call does not find it idle.
const SUBMIT_TIMEOUT: Duration = Duration::from_millis(250);

pub struct Keyboard {
    _lock: Option<Lock>,
    /// Whether a shell was at its prompt when the lock was taken.
    observed: Observation,
    on_typed: Option<OnTyped>,
    /// The caller's own input has been typed. Loading a shell's hooks does not count.
    has_typed: Cell<bool>,
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        if let Some(OnTyped(hook)) = &self.on_typed
            && self.has_typed.get()
        {
            self._lock = None;
            hook();
        }
    }
}

impl Keyboard {
    /// Waits for any other caller to finish typing, and observes the pane.
    pub fn take(pane: &mut Pane) -> Result<Self> {
        Self::take_within(pane, LOCK_TIMEOUT)
    }

    pub fn take_within(pane: &mut Pane, timeout: Duration) -> Result<Self> {
        let take = |path: PathBuf| {
            let lock = pane.context.lock(&path, timeout)?;
            lock.ok_or_else(|| pane.busy("another caller is typing; nothing was typed"))
        };
        let lock = pane.lock_file(Journal::SEND_LOCK)?.map(take).transpose()?;
        pane.refresh()?;
        Ok(Self {
            _lock: lock,
            on_typed: pane.context.on_typed.clone(),
            has_typed: Cell::new(false),
            observed: pane.observe_shell()?,
        })
    }

    /// Whether what is typed now goes to a shell's prompt.
    pub fn is_at_prompt(&self) -> bool {
        self.observed.status == PaneStatus::Idle
    }

    /// Types what a caller of `send` asked for.
    pub fn type_input(&self, pane: &mut Pane, input: &Input) -> Result<()> {
        self.has_typed.set(true);
        pane.require_alive()?;
        let mut steps = input.encode(pane.cursor_keys()?);
        let whole = steps.concat();
        let canonical = pane.line_mode().filter(|mode| mode.canonical);
        let unentered = canonical
            .map(|mode| check_line_lengths(pane, &whole, mode))
            .transpose()?;
        let sent = Event::now(Kind::Sent).with_text(&input.shape);
        record(
            pane,
            Event {
                unentered: unentered.unwrap_or(0),
                one_line: !self.is_at_prompt() && is_one_line(&whole),
                ..sent
            },
        );
        let submits = self.is_at_prompt() && whole.iter().any(|byte| b"\r\n".contains(byte));
        if (self.is_at_prompt() && pane.recording().is_some()) || canonical.is_some() {
            steps = vec![whole];
        }
        let phase = |pane: &Pane| {
            pane.recording()
                .map(|recording| (recording.progress().phase, recording.progress().phase_at))
        };
        let before = phase(pane);
        let mut steps = steps.iter().peekable();
        while let Some(bytes) = steps.next() {
            let position = pane.recording().map(Recording::position);
            pane.write(self, bytes)?;
            match position.filter(|_| steps.peek().is_some()) {
                Some(position) => {
                    _ = pane.await_recorded(STEP_GAP, |now| now.position() > position)?
                }
                None if steps.peek().is_some() => {
                    pause(&mut &pane.context, Instant::now() + STEP_GAP)?
                }
                None => {}
            }
        }
        if submits && before.is_some() {
            follow(pane, Instant::now() + SUBMIT_TIMEOUT, |pane| {
                Ok(match phase(pane) == before && pane.is_idle()? {
                    true => Check::again_in(STEP_GAP / 5),
                    false => Check::Holds(()),
                })
            })?;
        }
        Ok(())
    }

    /// Types one step of the agent protocol, whose caller looks for its effect. `shape` is what the
    /// journal may say of it.
    pub fn press(&self, pane: &mut Pane, shape: &str, bytes: &[u8]) -> Result<()> {
        self.has_typed.set(true);
        record(
            pane,
            Event {
                checked: true,
                ..Event::now(Kind::Sent).with_text(shape)
            },
        );
        pane.write(self, bytes)
    }

    /// Types the line that asks a foreign pane's shell to take a command, if it is at its prompt.
    pub(super) fn open_exchange(&self, pane: &mut Pane, opening: &[u8]) -> Result<()> {
        if !self.is_at_prompt() {
            return Err(pane.busy("its shell has just left its prompt"));
        }
        self.has_typed.set(true);
        pane.write(self, &on_empty_line(pane, Editor::Present, opening))
    }
}

/// The keys that discard whatever is on the input line, and then `line`.
fn on_empty_line(pane: &Pane, editor: Editor, line: &[u8]) -> Vec<u8> {
    let discard = pane
        .line_mode()
        .map(|mode| delivery::discard_line(mode, editor));
    [&discard.unwrap_or_default(), line].concat()
}

/// Whether the bytes are plain text and then one Enter. Any other key could be a turn of its own.
fn is_one_line(bytes: &[u8]) -> bool {
    bytes.split_last().is_some_and(|(last, text)| {
        b"\r\n".contains(last) && !text.iter().any(u8::is_ascii_control)
    })
}

/// Puts a `sent` event in the index. It comes before the typing, so that a note left in answer to
/// the input counts as unseen.
fn record(pane: &mut Pane, sent: Event) {
    let append = |recording: &Recording| {
        let sent = Event {
            offset: recording.position(),
            ..sent
        };
        recording
            .terminal
            .journal
            .index()
            .append_sent(sent, &recording.index)
    };
    // A full disk must not keep Ctrl-C from whatever is filling it.
    if let Some(Err(error)) = pane.recording().map(append) {
        pane.warn(format!(
            "the input was sent, but that is not on record: {error:#}"
        ));
    }
}

/// Refuses a line that a tty in canonical mode would cut. Returns the length of the unfinished last
/// line, if the screen shows that anyway.
fn check_line_lengths(pane: &Pane, bytes: &[u8], mode: LineMode) -> Result<u64> {
    let mut len = 0;
    if let Some(recording) = pane.recording()
        && let Some(sent) = recording
            .index
            .sent
            .as_ref()
            .filter(|sent| sent.unentered > 0)
        && !recording.has_new_line(sent.offset)?
    {
        len = sent.unentered as usize;
    }
    for &byte in bytes {
        // Ctrl-C discards the line, and Ctrl-D hands it over.
        let ends_line = b"\r\n\x03\x04".contains(&byte) || byte == mode.kill;
        len = if ends_line { 0 } else { len + 1 };
        if len > Tty::MAX_LINE {
            let limit = Tty::MAX_LINE;
            return Err(Error::bad_args(format!(
                "nothing was sent: the program reads whole lines, and the tty cuts one at {limit} bytes"
            ))
            .with_hint("break the line up, or save the text in a file for the program to read"));
        }
    }
    Ok(if mode.echo { len as u64 } else { 0 })
}
