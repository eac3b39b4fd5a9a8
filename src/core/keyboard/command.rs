//! Getting a command started in a terminal, or refusing with nothing run.

use std::time::Instant;

use super::Keyboard;
use super::hooks::has_line_editor;
use super::readiness::{BUSY_GRACE, KEY_TIMEOUT, PROMPT_TIMEOUT, Placement, Route};
use crate::core::{Check, Pane, Recording, Terminal, follow, never};
use crate::journal::{Command, Event, Journal, Kind};
use crate::model::{Error, ErrorKind, Result, Text};
use crate::shell::nested::{self, Exchange};
use crate::shell::{Dialect, Phase, Resume, delivery};
use crate::status::SETTLE;
use crate::sys::{Lock, Tty};

impl Pane {
    /// The lock under which one caller at a time runs a command in the pane. It is held until the
    /// call returns, and does not keep others from typing an answer.
    pub fn lock_for_command(&self) -> Result<Lock> {
        let path = self
            .lock_file(Journal::WRITE_LOCK)?
            .ok_or_else(|| self.dead())?;
        Lock::try_take(&path)?.ok_or_else(|| {
            let holder = Lock::holder(&path).map_or(String::new(), |pid| format!(" (pid {pid})"));
            self.busy(format!("another run{holder} is using it"))
        })
    }
}

impl Keyboard {
    /// Starts `text` and returns its record. The lock is that of [`Pane::lock_for_command`].
    pub fn start_command(
        pane: &mut Pane,
        _: &Lock,
        text: &Text,
        placement: Placement,
    ) -> Result<Command> {
        let (keyboard, route) = Self::await_shell(pane, placement)?;
        let recording = pane.require_recording()?;
        let (id, terminal) = (recording.index.next_id(), &recording.terminal);
        let token = terminal.meta.token.as_deref().unwrap_or_default();
        let tty = pane.tty();
        let size = tty
            .as_ref()
            .and_then(Tty::size)
            .unwrap_or(terminal.meta.size);
        let mode = tty.and_then(|tty| tty.line_mode());
        let discard = |has_editor| {
            mode.map(|mode| delivery::discard_line(mode, has_editor))
                .unwrap_or_default()
        };
        let (mut script, mut within) = (None, None);
        let keys = match &route {
            Route::Key => delivery::KEY.to_vec(),
            Route::Line => [&discard(has_line_editor(pane)), delivery::LINE].concat(),
            Route::Sentinel => {
                let line = nested::with_sentinel(&text.0, token, id);
                [discard(true), line.ok_or_else(|| untypable(terminal))?].concat()
            }
            Route::Nested { prompt } => {
                let exchange = Exchange::new(&text.0, token, id, prompt, size.columns());
                within = Some(recording.index.pending().last().map_or(0, Command::id));
                script = Some(exchange.script);
                [discard(true), exchange.opening].concat()
            }
        };
        if matches!(route, Route::Key | Route::Line) {
            delivery::stage(&terminal.journal, id, &text.0)?;
        }
        let start = Event {
            cmd_id: id,
            offset: recording.position(),
            marked: true,
            size: Some(size).filter(|size| *size != terminal.meta.size),
            within,
            ..Event::now(Kind::CmdStart).with_text(text.lossy())
        };
        if let Err(error) = terminal.journal.index().append(&start) {
            delivery::withdraw(&terminal.journal)?;
            return Err(error.into());
        }
        let command = Command {
            start,
            end: None,
            reported: false,
        };
        // Between the key and the start, a cancellation would leave half a delivery.
        let cancel = pane.context.cancel.take();
        let started = keyboard.type_and_await_start(pane, &command, &keys, script, &route);
        pane.context.cancel = cancel;
        started.map(|()| command)
    }

    fn type_and_await_start(
        &self,
        pane: &mut Pane,
        command: &Command,
        keys: &[u8],
        script: Option<Vec<u8>>,
        route: &Route,
    ) -> Result<()> {
        let id = command.id();
        if let Err(error) = pane.write_unconfirmed(self, keys) {
            abandon(pane, command)?;
            return Err(error);
        }
        if let Some(script) = script {
            if !pane.await_recorded(PROMPT_TIMEOUT, |now| now.progress().ready_for == id)? {
                abandon(pane, command)?;
                return Err(not_started(
                    pane,
                    "what has the foreground did not answer as a POSIX shell",
                ));
            }
            pane.write(self, &script)?;
        }
        let is_own = matches!(route, Route::Key | Route::Line);
        let (began, mut repeated) = (Instant::now(), false);
        let mut next_check = began + BUSY_GRACE;
        follow(pane, never(), |pane| {
            let progress = pane.require_recording()?.progress();
            if progress.execution(id).is_some() || !pane.is_alive() {
                return Ok(Check::Holds(()));
            } else if Instant::now() < next_check {
                return Ok(Check::Again(next_check));
            }
            next_check = Instant::now() + BUSY_GRACE;
            let overtaken =
                is_own && matches!(progress.phase, Phase::Command | Phase::Continuation);
            pane.require_working_recorder()?;
            let ignored = is_own
                && began.elapsed() > KEY_TIMEOUT * (1 + u32::from(repeated))
                && pane.shell_process()?.is_some()
                && pane.probe(false).waits_for_command();
            // Half an escape sequence in the editor, say, takes the key's first bytes for its own.
            if ignored && !overtaken && !std::mem::replace(&mut repeated, true) {
                pane.write(self, keys)?;
            } else if (overtaken || ignored || began.elapsed() > 3 * PROMPT_TIMEOUT)
                && abandon(pane, command)?
            {
                let dialect = pane.shell().as_ref().and_then(Dialect::of_interactive);
                if let Some(dialect) = dialect.filter(|_| ignored && !overtaken) {
                    self.install_hooks(pane, dialect, Resume::Nothing)?;
                }
                return Err(not_started(
                    pane,
                    match overtaken {
                        true => "someone else started a command at the same moment",
                        false => "the shell did not take it; try again",
                    },
                ));
            }
            Ok(Check::Again(Instant::now()))
        })?;
        Ok(())
    }
}

/// Takes back a command that has not started. Returns `false` if it has after all.
pub fn abandon(pane: &mut Pane, command: &Command) -> Result<bool> {
    let recording = pane.require_recording()?;
    delivery::withdraw(&recording.terminal.journal)?;
    // A shell that loaded it just before is now at work, and marks the start when it gets there.
    let is_loading = command.start.within.is_none()
        && recording.progress().phase == Phase::Prompt
        && !pane.probe(false).waits_for_command();
    let has_started = |now: &Recording| now.progress().execution(command.id()).is_some();
    if pane.await_recorded(if is_loading { KEY_TIMEOUT } else { SETTLE }, has_started)? {
        return Ok(false);
    }
    let recording = pane.require_recording()?;
    recording.record_end(&recording.span(command)?)?;
    pane.refresh().map(|()| true)
}

fn untypable(terminal: &Terminal) -> Error {
    let shell = &terminal.meta.shell;
    let message = format!(
        "pairmux has no hooks for {shell}, so it can only type one short line there, without TAB, ! or #"
    );
    Error::bad_args(message).with_hint(terminal.context.hints.command(["new", "--shell", "bash"]))
}

fn not_started(pane: &Pane, why: &str) -> Error {
    if !pane.is_alive() {
        return pane.dead();
    }
    Error::new(ErrorKind::Busy, format!("the command was not run: {why}"))
        .with_hint(pane.hint("peek"))
}
