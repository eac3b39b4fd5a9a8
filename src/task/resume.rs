//! Restoring the terminals of tasks that were lost with their server or machine.

use super::store::TaskStore;
use crate::journal::Ended;
use crate::model::{Error, ErrorKind, Result};
use crate::restore::{Outcome, Sweep, restore};

impl TaskStore {
    pub fn resume(&self, branch: &str, sweep: Sweep) -> Result<Outcome> {
        let (task, _lock) = self.claim(branch)?;
        let terminal = task.terminal()?.ok_or_else(|| {
            let message =
                format!("{branch} has no terminal: it was pruned, or its name was reused");
            Error::new(ErrorKind::NoTerminal, message).with_hint(task.hint("report"))
        })?;
        restore(&self.context, &[terminal], sweep)
    }

    pub fn resume_all(&self, sweep: Sweep) -> Result<Outcome> {
        let (tasks, faults) = self.all();
        let mut lost = Vec::new();
        for task in tasks {
            if let Some(terminal) = task.terminal()? {
                let listing = terminal.context.endpoint.tmux.list_terminals()?;
                let is_lost = terminal.settled(&listing)?.ended() == Some(Ended::Lost);
                lost.extend(is_lost.then_some(terminal));
            }
        }
        let mut outcome = match lost.is_empty() {
            true => Outcome::default(),
            false => restore(&self.context, &lost, sweep)?,
        };
        outcome
            .advice
            .extend(faults.into_iter().map(|fault| fault.message.into()));
        Ok(outcome)
    }
}
