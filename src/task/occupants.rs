//! Who else works in a task's worktree. Removing it under them would destroy their work.

use super::leftovers::{is_in, names};
use super::store::Task;
use crate::core::{Context, Server, program_of};
use crate::journal::Activity;
use crate::model::{Error, ErrorKind, Result};
use crate::sys::{self, Process};

impl Task<'_> {
    /// Fails while a job runs in the worktree in any pane that we can observe, or a coding agent
    /// does in a terminal that we cannot. An idle shell or agent is no obstacle.
    pub fn require_no_other_worker(&self) -> Result<()> {
        let worktree = self.path().canonicalize().unwrap_or_else(|_| self.path());
        let callers = Vec::from_iter(sys::ancestry());
        let own = self.record.terminal.as_ref();
        let own_session = own.and_then(|terminal| terminal.leader?.find());
        let own_session = own_session.map(|leader| sys::session(leader.pid));
        let mut jobs = sys::processes();
        jobs.retain(|process| {
            let is_own = |other: &Process| other.group == process.group;
            process.is_in_foreground()
                && !callers
                    .iter()
                    .chain(own_session.iter().flatten())
                    .any(is_own)
                && is_in(process, &worktree)
        });
        let caller = &self.store.context;
        let mut layers = vec![caller.clone()];
        layers.extend(own.map(|terminal| terminal.layer(caller)).transpose()?);
        if !jobs.is_empty() {
            layers.extend(caller.tree()?.into_iter().map(|terminal| terminal.context));
        }
        layers.dedup_by_key(|layer| layer.endpoint.socket().clone());
        for layer in &layers {
            self.clear_idle_panes(layer, &mut jobs)?;
        }
        jobs.retain(|process| program_of(process).agent().is_some());
        if jobs.is_empty() {
            return Ok(());
        }
        let message = format!(
            "a coding agent runs in the worktree of {}, where pairmux cannot see whether it works: {}",
            self.record.branch,
            names(&jobs)
        );
        Err(Error::new(ErrorKind::Busy, message).with_hint("quit it, and run the command again"))
    }

    /// Removes from `jobs` those in the idle panes of one server, and fails at a busy one.
    fn clear_idle_panes(&self, layer: &Context, jobs: &mut Vec<Process>) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        for info in Server::open(layer, None)?.snapshot.distinct_panes(|_| true) {
            let group = sys::process(info.pid).map(|leader| leader.foreground);
            let here: Vec<_>;
            (here, *jobs) = jobs.drain(..).partition(|job| Some(job.group) == group);
            if here.is_empty() {
                continue;
            }
            let mut pane = layer.target(info.pane.as_str())?.open()?;
            let observed = pane.observe()?;
            if observed.status.is_busy() && !observed.agent_is(Activity::Idle) {
                let message = format!(
                    "{} is at work in the worktree of {}, with {}; let it finish, or end it",
                    pane.label(),
                    self.record.branch,
                    names(&here)
                );
                return Err(Error::new(ErrorKind::Busy, message).with_hint(pane.hint("peek")));
            }
        }
        Ok(())
    }
}
