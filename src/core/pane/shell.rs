//! Finding a pane's shell.

use super::Pane;
use crate::journal::Mode;
use crate::shell::{self, Dialect, Phase};
use crate::status::ShellProcess;
use crate::sys::{self, Process};

impl Pane {
    /// A terminal's own shell, or the interactive shell in the foreground of a foreign pane.
    pub(in crate::core) fn shell(&self) -> Option<Process> {
        let marked = self
            .recording()
            .and_then(|recording| recording.progress().shell);
        // Without the leader we may be in another pid namespace, where the marked pid is a stranger's.
        let leader = self.leader()?;
        if let Some(shell) = marked.and_then(|shell| sys::process(shell.pid)) {
            return Some(shell);
        }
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
        match self.shell() {
            Some(shell) => self.describe(&shell),
            None => self.describe_hidden_shell()?,
        }
    }
}
