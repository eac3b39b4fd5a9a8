//! Ending terminals, their foreground jobs, and the layers below them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::Context;
use super::terminal::Terminal;
use crate::core::{Check, follow};
use crate::journal::Mode;
use crate::model::{Hint, MAX_DEPTH, Name, Result};
use crate::recorder::Checkpoint;
use crate::shell;
use crate::sys::{self, Process};
use crate::tmux::TerminalPane;

/// The note that a killed terminal gets.
pub const KILL_NOTE: &str = "killed";
/// Each signal, and how long a process gets to act on it.
const ESCALATION: [(Signal, Duration); 3] = [
    (Signal::SIGHUP, Duration::from_millis(700)),
    (Signal::SIGTERM, Duration::from_millis(1500)),
    (Signal::SIGKILL, Duration::from_secs(2)),
];
/// A background job that is still there this long after its shell means to stay.
const HANG_UP_GRACE: Duration = Duration::from_millis(100);

/// What a kill ended, and what it did not.
#[derive(Default)]
pub struct Killed {
    /// The terminals that were alive.
    pub names: BTreeSet<Name>,
    /// The sockets of the layers below them.
    layers: Vec<String>,
    survivors: Vec<Process>,
    warnings: Vec<Hint>,
}

/// Ends terminals of one layer, with their foreground jobs and the layers below them.
pub fn kill_terminals(layer: &Context, terminals: &[Terminal]) -> Result<Killed> {
    let mut killed = Killed::default();
    killed.names = killed.end(layer, terminals, 0)?;
    Ok(killed)
}

impl Killed {
    /// Ends terminals of one layer, and returns the names of those that were alive.
    fn end(
        &mut self,
        layer: &Context,
        terminals: &[Terminal],
        depth: usize,
    ) -> Result<BTreeSet<Name>> {
        for terminal in terminals.iter().filter(|_| depth < MAX_DEPTH) {
            let below = layer.moved_to(layer.endpoint.child(&terminal.name));
            if below.endpoint.store.dir().exists() {
                let was_running = below.endpoint.tmux.socket_path().exists()
                    && below.endpoint.tmux.is_listening();
                self.end(&below, &below.terminals()?, depth + 1)?;
                if was_running {
                    below.endpoint.tmux.kill_server()?;
                    self.layers.push(below.endpoint.socket().to_string());
                }
            }
        }
        let mut panes = layer.endpoint.tmux.panes()?;
        panes.retain(|pane| terminals.iter().any(|terminal| terminal.name == pane.name));
        let (doomed, background): (Vec<_>, Vec<_>) = panes.iter().map(occupants).unzip();
        layer.endpoint.tmux.kill_panes(&panes)?;
        self.survivors.extend(escalate(layer, doomed.concat()));
        let mut background = background.concat();
        await_all(layer, &mut background, HANG_UP_GRACE, has_ended);
        self.survivors.extend(background);
        let ended: BTreeSet<_> = panes.into_iter().map(|pane| pane.name).collect();
        let mut terminals = Vec::from_iter(terminals.iter().filter(|t| ended.contains(&t.name)));
        let killed = terminals.clone();
        let is_recorded =
            |t: &&Terminal| Checkpoint::open(&t.journal).is_some_and(|c| c.has_recorder());
        await_all(layer, &mut terminals, ESCALATION[0].1, |terminal| {
            !is_recorded(terminal)
        });
        for terminal in killed
            .into_iter()
            .filter(|terminal| terminal.meta.mode != Mode::Unknown)
        {
            if let Err(error) = terminal.leave_note(KILL_NOTE) {
                self.warnings
                    .push(format!("the kill is not on record: {error}").into());
            }
        }
        Ok(ended)
    }

    /// Everything that the caller should know besides.
    pub fn into_hints(mut self) -> Vec<Hint> {
        if !self.layers.is_empty() {
            let (count, sockets) = (self.layers.len(), self.layers.join(", "));
            self.warnings
                .push(format!("{count} nested layer(s) ended too: {sockets}").into());
        }
        self.warnings.extend(self.survivors_warning());
        self.warnings
    }

    /// Names the processes that are still running.
    pub fn survivors_warning(&self) -> Option<Hint> {
        let name = |process: &Process| format!("{} (pid {})", process.name, process.pid);
        let names = Vec::from_iter(self.survivors.iter().map(name)).join(", ");
        (!names.is_empty()).then(|| format!("still running in the background: {names}").into())
    }
}

/// The processes that end with a pane, and those in its background.
fn occupants(pane: &TerminalPane) -> (Vec<Process>, Vec<Process>) {
    let Some(leader) = sys::process(pane.pid).filter(|_| !pane.dead) else {
        return Default::default();
    };
    let is_host = shell::host::is_host(&leader);
    let mut session = sys::session(leader.pid);
    // A terminal may be killed from inside.
    session.retain(|process| process.pid != std::process::id() as i32);
    session.into_iter().partition(|process| {
        let is_shell = process.pid == leader.pid || (is_host && process.parent == leader.pid);
        is_shell || process.group == leader.foreground
    })
}

/// Signals ever more firmly, and returns what is left, such as another user's processes.
fn escalate(layer: &Context, mut doomed: Vec<Process>) -> Vec<Process> {
    for (signal, timeout) in ESCALATION {
        doomed.retain(|process| !has_ended(process));
        for process in &doomed {
            let _ = kill(Pid::from_raw(process.pid), signal);
            let _ = kill(Pid::from_raw(process.pid), Signal::SIGCONT);
        }
        await_all(layer, &mut doomed, timeout, has_ended);
    }
    doomed
}

fn has_ended(process: &Process) -> bool {
    process.id().find().is_none()
}

/// Drops each item once it is over. Only a parent is told of an exit, so this has to poll.
fn await_all<T>(
    context: &Context,
    items: &mut Vec<T>,
    timeout: Duration,
    is_over: impl Fn(&T) -> bool,
) {
    // A kill that has begun is finished, even if its call is cancelled.
    let (began, context) = (
        Instant::now(),
        Context {
            cancel: None,
            ..context.clone()
        },
    );
    let _ = follow(&mut &context, began + timeout, |_| {
        items.retain(|item| !is_over(item));
        Ok(match items.is_empty() {
            true => Check::Holds(()),
            false => Check::again_in(Duration::from_micros(500).max(began.elapsed() / 8)),
        })
    });
}
