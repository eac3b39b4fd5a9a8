//! Finding a pane's shell, and what the kernel says of it.

use super::Pane;
use crate::journal::Mode;
use crate::shell::{self, Dialect, Phase};
use crate::status::{ShellProcess, Truth};
use crate::sys::{self, Process, Reading};

impl Pane {
    /// A terminal's own shell, or the interactive shell in the foreground of a foreign pane.
    pub(in crate::core) fn shell(&self) -> Option<Process> {
        let marked = self
            .recording()
            .and_then(|recording| recording.progress().shell);
        if let Some(shell) = marked.and_then(|shell| sys::process(shell.pid)) {
            return Some(shell);
        }
        let leader = self.leader()?;
        let front = || {
            sys::process(leader.foreground).filter(|front| Dialect::of_interactive(front).is_some())
        };
        let Some(recording) = self.recording() else {
            return front();
        };
        // A start-up file may end by starting another shell, which is then the one that the user has.
        let is_starting = recording.progress().phase == Phase::Starting
            && recording.terminal.meta.mode == Mode::Hooks;
        is_starting
            .then(front)
            .flatten()
            .or_else(|| match shell::host::is_host(&leader) {
                true => sys::session(leader.pid)
                    .into_iter()
                    .find(|process| process.parent == leader.pid),
                false => Some(leader.clone()),
            })
    }

    /// What the kernel says of that shell, if it is in the foreground.
    pub fn shell_process(&self) -> Option<ShellProcess> {
        self.describe(&self.shell()?)
    }

    pub(in crate::core) fn describe(&self, shell: &Process) -> Option<ShellProcess> {
        let tty = self.tty().filter(|_| shell.is_in_foreground());
        let marked = self
            .recording()
            .and_then(|recording| recording.progress().shell);
        let (tty, dialect) = (tty?, Dialect::of_interactive(shell));
        let is_raw = tty.line_mode().is_some_and(|mode| !mode.canonical);
        let has_unread_input = tty.has_unread_input();
        let reading = sys::reading_of(&tty, shell.pid);
        let at_top_level = dialect
            .filter(|_| reading != Reading::No)
            .and_then(|dialect| dialect.is_at_top_level(shell, is_raw));
        Some(ShellProcess {
            dialect,
            is_replaced: marked.is_some_and(|was| was.is_replaced_by(shell)),
            reading,
            at_top_level: at_top_level.map_or(Truth::Unknown, Truth::from),
            is_raw,
            has_unread_input,
        })
    }
}
