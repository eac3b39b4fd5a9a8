//! The processes in a terminal that is being ended: finding, signalling and awaiting them.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use crate::core::{Check, Context, Pane, Terminal, follow};
use crate::shell::{self, Dialect};
use crate::sys::{self, Process};

pub const HANG_UP_TIMEOUT: Duration = Duration::from_millis(700);
/// Each signal, and how long a process gets to act on it.
const ESCALATION: [(Signal, Duration); 3] = [
    (Signal::SIGHUP, HANG_UP_TIMEOUT),
    (Signal::SIGTERM, Duration::from_millis(1500)),
    (Signal::SIGKILL, Duration::from_secs(2)),
];

/// The processes of the panes that are to be closed.
#[derive(Default)]
pub struct Occupants {
    /// The shells and their foreground jobs, which have to end.
    pub doomed: Vec<Process>,
    /// The others, which may ignore a hang-up.
    pub background: Vec<Process>,
    /// Those of them to which no shell will pass it on.
    pub unattended: Vec<Process>,
    /// The first processes of the panes whose shells will.
    pub attendants: Vec<Process>,
}

impl Occupants {
    pub fn add(&mut self, terminal: &Terminal, leader: &Process) {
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
            HANG_UP_TIMEOUT,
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

/// What a terminal is running in the foreground, without its own shell.
pub fn foreground_job(terminal: &Terminal, leader: &Process) -> Vec<Process> {
    let shell = Pane::open(terminal.clone()).ok().and_then(|pane| {
        // After `exec server`, the shell's process is the job.
        let is_shell = pane.shell_process()?.dialect.is_some();
        pane.shell().filter(|_| is_shell && !pane.is_program())
    });
    let mut job = sys::session(leader.pid);
    job.retain(|process| {
        process.group == leader.foreground
            && shell.as_ref().is_none_or(|shell| shell.pid != process.pid)
            && process.pid != std::process::id() as i32
    });
    job
}

pub fn signal_all(processes: &[Process], signal: Signal) {
    processes.iter().for_each(|process| process.signal(signal));
}

/// Signals ever more firmly, and returns what is left, such as another user's processes.
pub fn escalate(layer: &Context, mut doomed: Vec<Process>) -> Vec<Process> {
    for (signal, timeout) in ESCALATION {
        signal_all(&doomed, signal);
        await_all(layer, &mut doomed, timeout, has_ended);
    }
    doomed
}

pub fn has_ended(process: &Process) -> bool {
    process.id().find().is_none()
}

/// Drops each item once it is over. Only a parent is told of an exit, so this has to poll.
pub fn await_all<T>(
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
