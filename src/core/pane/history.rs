//! What a terminal has been through: where it is, how its commands ended, and how it ended itself.

use std::path::PathBuf;

use super::Pane;
use crate::core::{CommandEnd, Recording, Terminal};
use crate::journal::{Command, Ended, KILL_NOTE};
use crate::model::{Hint, Result};
use crate::shell::Gate;
use crate::sys::{self, ProcessId};

impl Pane {
    /// How a terminal has ended, if it has.
    pub fn ended(&self) -> Option<Ended> {
        let recording = self.recording().filter(|_| !self.is_alive())?;
        let terminal = &recording.terminal;
        Some(if recording.was_killed() {
            Ended::Killed
        } else if recording.progress().exit.is_some() {
            Ended::Exited
        } else if terminal.was_closed_in_tmux() {
            // The proof would be gone with the server.
            let _ = terminal.record_kill();
            Ended::Killed
        } else {
            Ended::Lost
        })
    }

    /// The command that brings back a lost terminal.
    pub fn restore_hint(&self) -> Hint {
        self.hint("restore")
            .because("it was lost with its tmux server")
    }

    /// How one of a terminal's commands ended, unless it is still running.
    pub fn end_of(&self, command: &Command) -> Result<Option<CommandEnd>> {
        let recording = self.require_recording()?;
        Ok(match command.end.is_some() {
            true => CommandEnd::on_record(command),
            false if self.is_alive() => recording.span(command)?.end,
            false => recording.final_span(command)?.end,
        })
    }

    /// The current directory of a terminal's shell, or else the last that is known.
    pub fn directory(&self) -> Option<PathBuf> {
        let shell = (self.is_alive() && !self.is_program()).then(|| self.shell());
        let current = shell
            .flatten()
            .and_then(|shell| sys::directory_of(shell.pid));
        current.or_else(|| self.recording()?.last_directory())
    }

    /// The same from the recorder's file, if it keeps one, which is quicker.
    pub fn listed_directory(&self) -> Option<PathBuf> {
        let saved = self.terminal()?.journal.directory();
        saved.or_else(|| self.directory())
    }
}

impl Recording {
    /// Whether `kill` was called before the terminal had exited.
    pub(in crate::core) fn was_killed(&self) -> bool {
        let exit = self.progress().exit;
        // Earlier releases, which name no server, left only a note.
        let is_noted = self.terminal.meta.server.is_none()
            && self.index.unseen.iter().any(|note| note == KILL_NOTE);
        let is_first = |offset| exit.is_none_or(|exit| offset <= exit.at);
        self.index.killed_at.map_or(is_noted, is_first)
    }

    fn last_directory(&self) -> Option<PathBuf> {
        let of_command = || self.index.latest.as_ref()?.start.cwd.clone();
        let older = || of_command().or_else(|| self.terminal.meta.cwd.clone());
        let saved = self.terminal.journal.directory();
        saved.or_else(|| older().map(Into::into))
    }
}

impl Terminal {
    /// Notes that the terminal is ended on purpose, so that it will not count as lost.
    pub(in crate::core) fn record_kill(&self) -> anyhow::Result<()> {
        let printed = self.journal.raw_stat().map_or(0, |(_, len)| len);
        self.journal.index().append_kill(printed)
    }

    /// Whether the host process has yet to start the shell or program, or never got to.
    pub(in crate::core) fn is_at_gate(&self) -> bool {
        let token = self.meta.token.as_deref();
        token.is_some_and(|token| Gate::exists(&self.journal, token))
    }

    /// For a terminal that has ended: whether its server has outlived it, as after `kill-pane`.
    fn was_closed_in_tmux(&self) -> bool {
        let server = self.meta.server.and_then(ProcessId::find);
        let Some(server) = server.filter(|server| !server.stopped && !self.is_at_gate()) else {
            return false;
        };
        // A server that is on its way out has closed its panes too, and no longer answers.
        let snapshot = self.context.endpoint.tmux.snapshot(&[]);
        snapshot.is_ok_and(|now| now.server_pid() == Some(server.pid) && !now.panes.is_empty())
            && self.is_current()
    }
}
