//! Ending terminals, their foreground jobs, and the layers below them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::Context;
use super::terminal::Terminal;
use crate::core::{Check, Pane, follow};
use crate::journal::Mode;
use crate::model::{Hint, MAX_DEPTH, Name, Result};
use crate::recorder::Checkpoint;
use crate::shell::{self, Dialect};
use crate::sys::{self, Deadline, Process, ProcessId};
use crate::tmux::{self, TerminalPane, Witness};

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
    layer.require_access()?;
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
                    || below.endpoint.store.server().is_some();
                let was_running = was_running && below.endpoint.tmux.is_listening();
                self.end(&below, &below.terminals()?, depth + 1)?;
                if was_running {
                    promptly(|| below.endpoint.tmux.kill_server())?;
                    self.layers.push(below.endpoint.socket().to_string());
                }
            }
        }
        let (panes, leaders) = locate(layer, terminals)?;
        let mut occupants = Occupants::default();
        leaders
            .iter()
            .for_each(|(terminal, leader)| occupants.add(terminal, leader));
        // A shell may forget its jobs if a second signal, or the end of its input, overtakes the first.
        signal_all(&occupants.attendants, Signal::SIGHUP);
        await_all(layer, &mut occupants.attendants, ESCALATION[0].1, has_ended);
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
        let is_recorded =
            |t: &&Terminal| Checkpoint::open(&t.journal).is_some_and(|c| c.has_recorder());
        await_all(layer, &mut recorded, ESCALATION[0].1, |terminal| {
            !is_recorded(terminal)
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

/// Asks tmux with little time allowed, because signals can do without it.
fn promptly<T>(ask: impl FnOnce() -> T) -> T {
    let _deadline = Deadline::set(Instant::now());
    ask()
}

/// The processes of the panes that are to be closed.
#[derive(Default)]
struct Occupants {
    /// The shells and their foreground jobs, which have to end.
    doomed: Vec<Process>,
    /// The others, which may ignore a hang-up.
    background: Vec<Process>,
    /// Those of them to which no shell will pass it on.
    unattended: Vec<Process>,
    /// The first processes of the panes whose shells will.
    attendants: Vec<Process>,
}

impl Occupants {
    fn add(&mut self, terminal: &Terminal, leader: &Process) {
        let is_host = shell::host::is_host(leader);
        let mut session = sys::session(leader.pid);
        // A terminal may be killed from inside.
        session.retain(|process| process.pid != std::process::id() as i32);
        let (doomed, background): (Vec<_>, Vec<_>) = session.into_iter().partition(|process| {
            let is_shell = process.pid == leader.pid || (is_host && process.parent == leader.pid);
            is_shell || process.group == leader.foreground
        });
        // Until a job has called exec, it has its shell's handler, which would swallow the signal.
        let is_shell = |job: &Process| doomed.iter().any(|shell| shell.image == job.image);
        let is_started = |job: &Process| {
            job.id()
                .find()
                .is_none_or(|job| !(job.runnable && is_shell(&job)))
        };
        await_all(
            &terminal.context,
            &mut background.clone(),
            ESCALATION[0].1,
            is_started,
        );
        // bash, zsh and fish at their prompt hang up their jobs, and spare those that were disowned.
        let is_attended = || {
            let mut pane = Pane::open(terminal.clone()).ok()?;
            Some(pane.is_idle().ok()? && pane.shell_process()?.dialect? != Dialect::Posix)
        };
        match !background.is_empty() && is_attended() == Some(true) {
            true => self.attendants.push(leader.clone()),
            false => self.unattended.extend(background.iter().cloned()),
        }
        self.doomed.extend(doomed);
        self.background.extend(background);
    }
}

fn signal_all(processes: &[Process], signal: Signal) {
    processes.iter().for_each(|process| process.signal(signal));
}

/// Signals ever more firmly, and returns what is left, such as another user's processes.
fn escalate(layer: &Context, mut doomed: Vec<Process>) -> Vec<Process> {
    for (signal, timeout) in ESCALATION {
        signal_all(&doomed, signal);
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
