//! Giving a command to a terminal's shell: its record, its file and its keys.

use std::time::{Duration, Instant};

use super::hooks::editor_of;
use super::readiness::{Placement, Route};
use super::start::abandon;
use super::{Keyboard, on_empty_line};
use crate::core::{Pane, Terminal};
use crate::journal::{Command, Event, Journal, Kind};
use crate::model::{Error, Result, Text};
use crate::shell::delivery::{self, Editor};
use crate::shell::nested::{self, Exchange};
use crate::shell::unhooked;
use crate::sys::{self, Lock};

/// The least and the most time that a shell gets to take a command, whatever the caller's timeout.
const START_TIMEOUT: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(10));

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
    /// Returns the record of `text` once it has started, or is beyond recall at the deadline.
    /// The lock is that of [`Pane::lock_for_command`].
    pub fn start_command(
        pane: &mut Pane,
        _: &Lock,
        text: &Text,
        placement: Placement,
        deadline: Instant,
    ) -> Result<Command> {
        if placement == Placement::Own {
            require_known_language(&pane.require_recording()?.terminal)?;
        }
        let (keyboard, route) = Self::await_shell(pane, placement, deadline)?;
        let recording = pane.require_recording()?;
        let (id, terminal) = (recording.next_id(), &recording.terminal);
        let token = terminal.meta.token.as_deref().unwrap_or_default();
        let size = pane.tty().and_then(|tty| tty.size());
        let size = size.unwrap_or(terminal.meta.size);
        let (mut script, mut within) = (None, None);
        let keys = match &route {
            Route::Key => delivery::KEY.to_vec(),
            Route::Line => on_empty_line(pane, editor_of(pane), delivery::LINE),
            Route::Sentinel => {
                let line = nested::with_sentinel(&text.0, token, id);
                on_empty_line(
                    pane,
                    Editor::Present,
                    &line.ok_or_else(|| untypable(terminal))?,
                )
            }
            Route::Nested { prompt } => {
                let exchange = Exchange::new(&text.0, token, id, prompt, size.columns());
                within = Some(recording.index.pending().last().map_or(0, Command::id));
                script = Some(exchange.script);
                on_empty_line(pane, Editor::Present, &exchange.opening)
            }
        };
        if matches!(route, Route::Key | Route::Line) {
            delivery::stage(&terminal.journal, id, &text.0)?;
        }
        let cwd = within.is_none().then(|| pane.directory()).flatten();
        let start = Event {
            cmd_id: id,
            offset: recording.position(),
            marked: true,
            size: Some(size).filter(|size| *size != terminal.meta.size),
            within,
            cwd: cwd.map(|path| path.to_string_lossy().into()),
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
        keyboard.has_typed.set(true);
        // Between the key and the start, a cancellation would leave half a delivery.
        let cancel = pane.context.cancel.take();
        let least = Instant::now() + sys::within(START_TIMEOUT.0);
        let give_up = deadline.min(Instant::now() + START_TIMEOUT.1).max(least);
        let delivered = match (pane.write_unconfirmed(&keyboard, &keys), script) {
            (Err(error), _) => abandon(pane, &command).and(Err(error)),
            (Ok(()), Some(script)) => keyboard.hand_over(pane, &command, &script, give_up),
            (Ok(()), None) => keyboard.await_start(pane, &command, route, give_up),
        };
        pane.context.cancel = cancel;
        delivered?;
        let left = deadline
            .max(least)
            .saturating_duration_since(Instant::now());
        pane.await_recorded(left, |now| now.progress().execution(id).is_some())?;
        Ok(command)
    }
}

fn require_known_language(terminal: &Terminal) -> Result<()> {
    let shell = &terminal.meta.shell;
    if !unhooked::is_another_language(shell.as_ref()) {
        return Ok(());
    }
    let message = format!("run cannot learn an exit code from {shell}, so nothing was typed");
    let send = terminal
        .hint("send")
        .example("--text COMMAND --enter --wait");
    Err(Error::bad_args(message).with_hint(send.because("or open a terminal with --shell bash")))
}

fn untypable(terminal: &Terminal) -> Error {
    let shell = &terminal.meta.shell;
    let message = format!(
        "pairmux has no hooks for {shell}, so it can only type one short line there, without TAB, ! or #"
    );
    Error::bad_args(message).with_hint(terminal.context.hints.command(["new", "--shell", "bash"]))
}
