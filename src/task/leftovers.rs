//! Ending the processes that a task has left running, or naming those that may not be its own.
//!
//! The task's terminal and each of its scripts is a session, which holds whatever they started. A
//! session's id can be reused once it is empty, so its processes are signalled only with proof
//! that it is still the task's.

use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::record::{ProcessSession, is_alive};
use super::short_list;
use super::store::Task;
use crate::core::{Check, Context, follow};
use crate::model::Result;
use crate::sys::{self, Process};

/// How long processes get to exit after each signal.
const GRACE: Duration = Duration::from_millis(1500);
const EXIT_POLL: Duration = Duration::from_millis(10);

impl ProcessSession {
    /// The session `id` as it is now. The caller must know that it is the task's.
    pub fn of(id: i32) -> Self {
        let members = sys::session(id).iter().map(Process::id).collect();
        Self { id, members }
    }

    /// Whether the session that has this id now is provably the one that was recorded.
    fn is_current(&self, worktree: &Path) -> bool {
        let now = sys::session(self.id);
        now.iter().any(|each| self.members.contains(&each.id()))
            || (!self.is_replaced() && now.iter().any(|each| is_in(each, worktree)))
    }

    /// Whether a later process has the pid of the session's leader.
    fn is_replaced(&self) -> bool {
        sys::process(self.id).is_some_and(|leader| !self.members.contains(&leader.id()))
    }
}

pub(super) fn is_in(process: &Process, worktree: &Path) -> bool {
    sys::directory_of(process.pid).is_some_and(|dir| dir.starts_with(worktree))
}

pub(super) fn names(processes: &[Process]) -> String {
    let name = |process: &Process| format!("{} (pid {})", process.name, process.pid);
    short_list(&Vec::from_iter(processes.iter().map(name)))
}

impl Task<'_> {
    /// The sessions of its scripts and of its terminal. Call this before the terminal is killed,
    /// because a live leader proves which processes are in its session.
    pub fn sessions(&self) -> Vec<ProcessSession> {
        // After a restart, only the journal has the first process.
        let latest = self
            .terminal()
            .ok()
            .flatten()
            .and_then(|terminal| terminal.meta.leader);
        let leader = latest.or_else(|| self.record.terminal.as_ref()?.leader);
        let terminal = leader.map(|leader| match is_alive(leader) {
            true => ProcessSession::of(leader.pid),
            false => ProcessSession {
                id: leader.pid,
                members: vec![leader],
            },
        });
        let all = self.record.sessions.iter().cloned().chain(terminal);
        all.filter(|session| session.id > 1).collect()
    }

    /// Ends what is left of `sessions`, and warns of anything else that runs in the worktree.
    pub fn end_leftovers(&mut self, sessions: &[ProcessSession]) -> Result<()> {
        let worktree = self.path().canonicalize().unwrap_or_else(|_| self.path());
        let (proven, unproven): (Vec<_>, Vec<_>) =
            sessions.iter().partition(|each| each.is_current(&worktree));
        // The caller may itself run in the task, and has yet to remove it.
        let callers = Vec::from_iter(sys::ancestry().map(|process| process.pid));
        let members = |sessions: &[&ProcessSession]| {
            let all = sessions.iter().filter(|each| !each.is_replaced());
            let all = all.flat_map(|each| sys::session(each.id));
            Vec::from_iter(all.filter(|process| !callers.contains(&process.pid)))
        };
        let mut ended = members(&proven);
        // Once begun, this is finished even if the call is cancelled.
        let context = Context {
            cancel: None,
            ..self.store.context.clone()
        };
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let mut signalled = Vec::new();
            follow(&mut &context, Instant::now() + GRACE, |_| {
                let left = members(&proven);
                for process in &left {
                    if !signalled.contains(&process.id()) {
                        signalled.push(process.id());
                        process.signal(signal);
                    }
                }
                Ok(match left.is_empty() {
                    true => Check::Holds(()),
                    false => Check::again_in(EXIT_POLL),
                })
            })?;
        }
        ended.retain(|process| !is_alive(process.id()));
        if !ended.is_empty() {
            self.warn(format!(
                "ended what the task had left running: {}",
                names(&ended)
            ));
        }
        // A process that is only in the directory may be the user's own shell or editor.
        let own_group = sys::ancestry().next().map(|own| own.group);
        let mut left = sys::processes();
        left.retain(|each| {
            Some(each.group) != own_group && !callers.contains(&each.pid) && is_in(each, &worktree)
        });
        left.extend(members(&[proven, unproven].concat()));
        left.sort_by_key(|process| process.pid);
        left.dedup_by_key(|process| process.pid);
        if !left.is_empty() {
            self.warn(format!(
                "still running, and perhaps started by the task: {}",
                names(&left)
            ));
        }
        Ok(())
    }
}
