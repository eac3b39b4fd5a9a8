//! Ending terminals, their foreground jobs, and the layers below them.

mod processes;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use self::processes::{
    HANG_UP_TIMEOUT, Occupants, await_all, escalate, foreground_job, has_ended, signal_all,
};
use crate::core::{Context, Terminal};
use crate::journal::{KILL_NOTE, Mode};
use crate::model::{Hint, MAX_DEPTH, Name, Result};
use crate::sys::{self, Deadline, Process, ProcessId};
use crate::tmux::{self, TerminalPane, Witness};

/// A background job that is still there this long after its shell means to stay.
const HANG_UP_GRACE: Duration = Duration::from_millis(100);

/// What a kill ended, and what it did not.
#[derive(Default)]
pub struct Killed {
    grace: Duration,
    /// The terminals that were alive.
    pub labels: BTreeSet<String>,
    /// The sockets of the layers below them.
    layers: Vec<String>,
    survivors: Vec<Process>,
    warnings: Vec<Hint>,
}

/// Ends terminals of one layer, with their foreground jobs and the layers below them.
pub fn kill_terminals(layer: &Context, terminals: &[Terminal]) -> Result<Killed> {
    let mut killed = Killed::default();
    killed.kill(layer, terminals)?;
    Ok(killed)
}

impl Killed {
    /// A kill that has yet to begin. Foreground jobs will get SIGTERM, and this long to end.
    pub fn with_grace(grace: Duration) -> Self {
        Self {
            grace,
            ..Self::default()
        }
    }

    /// Ends more terminals, as [`kill_terminals`] does.
    pub fn kill(&mut self, layer: &Context, terminals: &[Terminal]) -> Result<()> {
        layer.require_access()?;
        let names = self.end(layer, terminals, 0)?;
        self.labels
            .extend(names.iter().map(|name| layer.label(name)));
        Ok(())
    }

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
                    || below.endpoint.store.server().is_some();
                let was_running = was_running && below.endpoint.tmux.is_listening();
                self.end(&below, &below.terminals()?, depth + 1)?;
                if was_running {
                    promptly(|| below.endpoint.tmux.kill_server())?;
                    self.layers.push(below.endpoint.socket().to_string());
                }
            }
        }
        let (panes, mut leaders) = locate(layer, terminals)?;
        self.warnings.extend(hidden_warning(layer, &panes));
        // First, so that nobody who sees them end takes them for lost. A failure is reported below.
        for terminal in terminals.iter().filter(|terminal| terminal.is_current()) {
            let _ = promptly(|| terminal.record_kill());
        }
        if !self.grace.is_zero() {
            terminate_jobs(layer, &mut leaders, self.grace);
        }
        let mut occupants = Occupants::default();
        leaders
            .iter()
            .for_each(|(terminal, leader)| occupants.add(terminal, leader));
        // A shell may forget its jobs if a second signal, or the end of its input, overtakes the first.
        signal_all(&occupants.attendants, Signal::SIGHUP);
        await_all(layer, &mut occupants.attendants, HANG_UP_TIMEOUT, has_ended);
        let closed = promptly(|| layer.endpoint.tmux.kill_panes(&panes));
        self.survivors.extend(escalate(layer, occupants.doomed));
        signal_all(&occupants.unattended, Signal::SIGHUP);
        await_all(layer, &mut occupants.background, HANG_UP_GRACE, has_ended);
        self.survivors.extend(occupants.background);
        let mut ended =
            BTreeSet::from_iter(leaders.iter().map(|(terminal, _)| terminal.name.clone()));
        if closed.is_ok() {
            ended.extend(panes.into_iter().map(|pane| pane.name));
        }
        let mut recorded = Vec::from_iter(terminals);
        await_all(layer, &mut recorded, HANG_UP_TIMEOUT, |terminal| {
            !terminal.has_recorder()
        });
        let unproven = leaders
            .iter()
            .find(|(_, leader)| !has_ended(leader))
            .map(|(terminal, _)| *terminal);
        let hidden = recorded
            .into_iter()
            .find(|terminal| !ended.contains(&terminal.name) && terminal.is_current());
        if let Some(terminal) = unproven.or(hidden) {
            closed?;
            return Err(terminal
                .unreachable("its processes are hidden from this one, or may not be signalled"));
        }
        let killed = terminals
            .iter()
            .filter(|terminal| ended.contains(&terminal.name));
        for terminal in killed.filter(|terminal| terminal.meta.mode != Mode::Unknown) {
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

/// Names the panes whose processes are in another PID namespace, and so get only tmux's hang-up.
fn hidden_warning(layer: &Context, panes: &[TerminalPane]) -> Option<Hint> {
    let is_hidden = |pane: &&TerminalPane| !pane.dead && sys::process(pane.pid).is_none();
    let hidden = Vec::from_iter(
        panes
            .iter()
            .filter(is_hidden)
            .map(|pane| layer.label(&pane.name)),
    );
    let warning = format!(
        "the processes of {} cannot be seen from here, as in a sandbox; any that ignore a hang-up \
         are still running",
        hidden.join(", ")
    );
    (!hidden.is_empty()).then(|| warning.into())
}

/// The terminals' panes, and the first process of each that is alive. Signals can end a terminal
/// whose server does not answer, or has lost its socket to another.
#[allow(clippy::type_complexity)]
fn locate<'a>(
    layer: &Context,
    terminals: &'a [Terminal],
) -> Result<(Vec<TerminalPane>, Vec<(&'a Terminal, Process)>)> {
    let listed = match promptly(|| layer.endpoint.tmux.panes()) {
        Err(tmux::Error::Unreachable(_)) if terminals.iter().all(|t| t.meta.leader.is_some()) => {
            Vec::new()
        }
        listed => listed?,
    };
    let (mut panes, mut leaders) = (Vec::new(), Vec::new());
    for terminal in terminals {
        let leader = terminal.meta.leader.and_then(ProcessId::find);
        // With another first process, the pane is that of another terminal with the same name.
        let is_own = |pane: &&TerminalPane| {
            pane.name == terminal.name
                && leader.as_ref().map_or_else(
                    || terminal.meta.leader.is_none() || terminal.is_current(),
                    |leader| leader.pid == pane.pid,
                )
        };
        let own = Vec::from_iter(listed.iter().filter(is_own).cloned());
        let by_tmux = || {
            sys::process(
                own.iter()
                    .find(|pane| !pane.dead && terminal.meta.leader.is_none())?
                    .pid,
            )
        };
        leaders.extend(leader.or_else(by_tmux).map(|leader| (terminal, leader)));
        panes.extend(own);
    }
    Ok((panes, leaders))
}

/// Sends SIGTERM to the foreground jobs, and waits up to `grace` for them to end.
fn terminate_jobs(layer: &Context, leaders: &mut [(&Terminal, Process)], grace: Duration) {
    let job_of = |(terminal, leader): &(&Terminal, Process)| foreground_job(terminal, leader);
    let mut jobs = Vec::from_iter(leaders.iter().flat_map(job_of));
    signal_all(&jobs, Signal::SIGTERM);
    await_all(layer, &mut jobs, grace, has_ended);
    // The foreground has passed to the shell, or to its next command.
    for (_, leader) in leaders {
        if let Some(now) = leader.id().find() {
            *leader = now;
        }
    }
}

/// Asks tmux with little time allowed, because signals can do without it.
fn promptly<T>(ask: impl FnOnce() -> T) -> T {
    let _deadline = Deadline::set(Instant::now());
    ask()
}
