//! Coding agents' sandboxes: what they forbid, and what does not outlive them. pairmux reports
//! both, and works around neither.

use std::path::Path;

use rustix::fs::Access;

use crate::core::Context;
use crate::model::{Error, Hint, Result};
use crate::shell::Dialect;
use crate::sys::{self, Process};
use crate::tmux;

/// The first process of the PID namespace that Codex makes for each command.
const CODEX_LAUNCHER: &str = "codex-linux-sandbox";
/// Claude Code uses bubblewrap for the same, and sets this variable inside.
const CLAUDE_LAUNCHER: (&str, &str) = ("bwrap", "SANDBOX_RUNTIME");
/// Programs that, like a shell with a script, end when their command does.
const WRAPPERS: [&str; 3] = ["bwrap", "unshare", "timeout"];

/// The warning for a call that reads a live terminal without any socket.
pub(super) const ONLY_THE_JOURNAL: &str =
    "a sandbox lets this call read only the journal, so a question may be reported as running";

impl Context {
    /// Fails if a sandbox would stop this call from working with terminals. Whatever opens, types
    /// into, waits for or ends one asks this before it changes anything.
    pub fn require_access(&self) -> Result<()> {
        let state = self.endpoint.store.root();
        if tmux::are_sockets_forbidden() {
            Err(tmux::Error::Forbidden.into())
        } else if !is_writable(state) && is_agents_sandbox() {
            Err(Error::sandboxed(&format!("writing in {}", state.display())))
        } else {
            Ok(())
        }
    }

    /// The warning for a call that is about to start a tmux server which cannot outlive it.
    pub fn short_lived_server(&self) -> Result<Option<Hint>> {
        let is_doomed = is_namespace_temporary() && !self.endpoint.tmux.reach()?;
        let warning = "the tmux server was started inside a sandbox, and will die with its PID \
                       namespace when your command ends: no terminal survives until your next call";
        Ok(is_doomed.then(|| format!("{warning}; {}", Error::SANDBOX_CHOICES).into()))
    }
}

/// Whether this process could write in `dir`, or create it.
fn is_writable(dir: &Path) -> bool {
    let nearest = dir.ancestors().find(|dir| dir.exists());
    nearest.is_none_or(|dir| rustix::fs::access(dir, Access::WRITE_OK).is_ok())
}

fn is_agents_sandbox() -> bool {
    // On macOS there are no namespaces, and only these variables tell.
    let is_marked = |name| std::env::var_os(name).is_some();
    is_marked("CODEX_SANDBOX") || is_marked(CLAUDE_LAUNCHER.1) || is_namespace_temporary()
}

/// Whether this process is in a PID namespace that was made for the command that it is part of.
/// The kernel kills everything in a namespace when its first process ends.
fn is_namespace_temporary() -> bool {
    let Some(first) = sys::process(1) else {
        return false;
    };
    let program = sys::arguments(first.pid).into_iter().next();
    if program.is_some_and(|program| program.ends_with(CODEX_LAUNCHER))
        || (first.name == CLAUDE_LAUNCHER.0 && std::env::var_os(CLAUDE_LAUNCHER.1).is_some())
    {
        return true;
    }
    let only_waits = |process: &Process| {
        let is_shell = Dialect::of(process.name.as_ref()).is_some();
        process.pid == std::process::id() as i32
            || WRAPPERS.contains(&process.name.as_str())
            || (is_shell && Dialect::of_interactive(process).is_none())
    };
    only_waits(&first)
        && sys::ancestry()
            .take_while(only_waits)
            .any(|it| it.pid == first.pid)
}
