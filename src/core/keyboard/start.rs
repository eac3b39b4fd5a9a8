//! Seeing a command through from its keys to its start, or taking it back.

use std::time::Instant;

use super::readiness::{BUSY_GRACE, KEY_TIMEOUT, Route, no_nested_shell};
use super::{Keyboard, on_empty_line};
use crate::core::{Check, Pane, follow, never};
use crate::journal::Command;
use crate::model::{Error, ErrorKind, Result};
use crate::shell::delivery::{self, Editor};
use crate::shell::{Dialect, Phase, Receipt, Resume, nested};
use crate::status::{SETTLE, Truth};
use crate::sys;

impl Keyboard {
    /// Gives a nested shell its script, once it has said that it is ready for one.
    pub(super) fn hand_over(
        &self,
        pane: &mut Pane,
        command: &Command,
        script: &[u8],
        give_up: Instant,
    ) -> Result<()> {
        let left = give_up.saturating_duration_since(Instant::now());
        let is_ready = pane.await_recorded(left, |now| now.progress().ready_for == command.id())?;
        // The program that provided the shell may have ended just before it got the first line.
        let is_own_shell = is_ready
            && !pane.is_program()
            && pane.require_recording()?.progress().phase_at > command.start.offset
            && pane.shell_process().is_some();
        if is_ready && !is_own_shell {
            Receipt::write(&pane.require_recording()?.terminal.journal, command.id())?;
            return pane.write(self, script);
        }
        // Without any echo, the first line is held up on its way, and the shell will get it later.
        if pane.is_alive()
            && (is_ready || pane.require_recording()?.position() == command.start.offset)
        {
            pane.write(self, nested::RELEASE)?;
        }
        abandon(pane, command)?;
        Err(match is_own_shell {
            true => no_nested_shell(pane),
            false => not_started(
                pane,
                "what has the foreground did not answer in time as a POSIX shell",
            ),
        })
    }

    /// Waits until the terminal's own shell has taken the command, or else takes it back.
    pub(super) fn await_start(
        &self,
        pane: &mut Pane,
        command: &Command,
        mut route: Route,
        give_up: Instant,
    ) -> Result<()> {
        let (mut typed_at, mut position) = (Instant::now(), command.start.offset);
        let mut next_check = typed_at + BUSY_GRACE;
        follow(pane, never(), |pane| {
            let recording = pane.require_recording()?;
            if recording.progress().execution(command.id()).is_some() || !pane.is_alive() {
                return Ok(Check::Holds(()));
            } else if Instant::now() < next_check {
                return Ok(Check::Again(next_check));
            } else if recording.is_beyond_recall(command) {
                return Ok(Check::Holds(()));
            }
            next_check = give_up.min(Instant::now() + BUSY_GRACE);
            let has_arrived = recording.position() > position || typed_at.elapsed() >= KEY_TIMEOUT;
            let delay = delay_of(pane, &route, has_arrived)?;
            pane.require_working_recorder()?;
            let has_time = Instant::now() < give_up;
            match delay {
                Delay::Unexplained if has_time => {}
                // A plug-in has unbound the key, or half an escape sequence took its first bytes.
                Delay::Ignored(_) if has_time && matches!(route, Route::Key) => {
                    (route, typed_at) = (Route::Line, Instant::now());
                    position = pane.require_recording()?.position();
                    pane.write(self, &on_empty_line(pane, Editor::Present, delivery::LINE))?;
                }
                _ if !abandon(pane, command)? => return Ok(Check::Holds(())),
                _ => {
                    if let Delay::Ignored(Some(dialect)) = delay {
                        self.install_hooks(pane, dialect, Resume::Nothing)?;
                    }
                    return Err(not_started(pane, delay.reason()));
                }
            }
            Ok(Check::Again(next_check))
        })?;
        Ok(())
    }
}

/// Why a command has not started.
#[derive(Clone, Copy)]
enum Delay {
    /// Someone else's command has the shell.
    Overtaken,
    /// The keys have arrived, and the shell waits as before.
    Ignored(Option<Dialect>),
    Unexplained,
}

impl Delay {
    fn reason(self) -> &'static str {
        match self {
            Self::Overtaken => "someone else started a command at the same moment",
            Self::Ignored(_) => "the shell did not take it; try again",
            Self::Unexplained => {
                "the shell did not take it in time; after a Ctrl-S, the key C-q lets it go on"
            }
        }
    }
}

/// `has_arrived` says that the keys have had some effect, or ample time for one.
fn delay_of(pane: &Pane, route: &Route, has_arrived: bool) -> Result<Delay> {
    if matches!(route, Route::Sentinel) {
        return Ok(Delay::Unexplained);
    }
    let shell = pane.shell_process();
    // A typed line marks a start of its own, before the command's.
    let may_be_ours = !matches!(route, Route::Key) && shell.is_some();
    let phase = pane.require_recording()?.progress().phase;
    if !may_be_ours && matches!(phase, Phase::Command | Phase::Continuation) {
        return Ok(Delay::Overtaken);
    }
    let waiting = shell.filter(|shell| shell.awaits_command() != Truth::No);
    let ignoring = waiting.filter(|_| has_arrived && pane.quiet() >= SETTLE && pane.is_caught_up());
    Ok(ignoring.map_or(Delay::Unexplained, |shell| Delay::Ignored(shell.dialect)))
}

/// Takes back a command that has not started. Returns `false` if it is too late for that.
pub fn abandon(pane: &mut Pane, command: &Command) -> Result<bool> {
    delivery::withdraw(&pane.require_recording()?.terminal.journal)?;
    // A shell that read the file just before is at work, and has yet to say so.
    let is_taken = follow(pane, Instant::now() + sys::within(KEY_TIMEOUT), |pane| {
        let is_loading = pane.shell().is_some_and(|shell| shell.runnable) || !pane.is_caught_up();
        let recording = pane.require_recording()?;
        Ok(
            match recording.progress().execution(command.id()).is_some()
                || recording.is_beyond_recall(command)
            {
                false if is_loading => Check::again_in(SETTLE / 5),
                is_taken => Check::Holds(is_taken),
            },
        )
    })?;
    if is_taken == Some(true) {
        return Ok(false);
    }
    let recording = pane.require_recording()?;
    recording.record_end(&recording.span(command)?)?;
    pane.refresh().map(|()| true)
}

fn not_started(pane: &Pane, why: &str) -> Error {
    if !pane.is_alive() {
        return pane.dead();
    }
    Error::new(ErrorKind::Busy, format!("the command was not run: {why}"))
        .with_hint(pane.hint("peek"))
}
