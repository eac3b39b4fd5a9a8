//! What the kernel shows of a pane. A terminal's host is asked first, because it may see more.

use std::io;
use std::path::Path;

use super::Pane;
use crate::shell::host::is_host;
use crate::shell::inspect::{JobFacts, LISTEN_AGAIN, ShellFacts};
use crate::status::{ShellProcess, Truth};
use crate::sys::{self, Process, Reading};

impl Pane {
    pub(super) fn job_facts(&self) -> JobFacts {
        let visible = || self.tty().zip(self.leader());
        let facts = self.ask_host(JobFacts::ask);
        let facts =
            facts.or_else(|| visible().map(|(tty, leader)| JobFacts::gather(&tty, &leader)));
        let mut facts = facts.unwrap_or_default();
        // The host cannot try this on its own controlling terminal.
        if facts.job.reading < Reading::Multiplexed
            && visible().is_some_and(|(tty, _)| sys::has_blocked_reader(&tty))
        {
            facts.job.reading = Reading::Blocked;
        }
        facts
    }

    /// What the kernel says of a shell, if that is in the foreground.
    pub(in crate::core) fn describe(&self, shell: &Process) -> Option<ShellProcess> {
        if !shell.is_in_foreground() {
            return None;
        }
        let facts = self.ask_host(|socket| ShellFacts::ask(socket, shell.pid));
        self.in_foreground(facts.or_else(|| Some(ShellFacts::gather(&self.tty()?, shell)))?)
    }

    /// The same for the shell that printed the marks, when only the host can see it. The outer
    /// `None` means that it did not answer.
    pub(super) fn describe_hidden_shell(&self) -> Option<Option<ShellProcess>> {
        let pid = self.recording()?.progress().shell?.pid;
        Some(self.in_foreground(self.ask_host(|socket| ShellFacts::ask(socket, pid))?))
    }

    fn in_foreground(&self, facts: ShellFacts) -> Option<ShellProcess> {
        let marked = self
            .recording()
            .and_then(|recording| recording.progress().shell);
        facts.process.is_in_foreground().then(|| ShellProcess {
            dialect: facts.dialect,
            is_replaced: marked.is_some_and(|was| was.is_replaced_by(&facts.process)),
            reading: facts.reading,
            at_top_level: facts.at_top_level.map_or(Truth::Unknown, Truth::from),
            is_raw: facts.is_raw,
            has_unread_input: facts.has_unread_input,
        })
    }

    /// `None` if there is no host that answers, as in a foreign pane or a terminal of 0.6.0.
    fn ask_host<T>(&self, ask: impl FnOnce(&Path) -> io::Result<T>) -> Option<T> {
        let token = self.terminal()?.meta.token.as_ref()?;
        let leader = self.leader();
        if !sys::shows_waits() || !self.is_alive() || leader.as_ref().is_some_and(|it| it.stopped) {
            return None;
        }
        let answer = ask(&self.context.endpoint.runtime.host_socket(token).ok()?);
        if answer
            .as_ref()
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        {
            // A cleaner of temporary files may have taken the socket.
            leader.filter(is_host)?.signal(LISTEN_AGAIN);
        }
        answer.ok()
    }
}
