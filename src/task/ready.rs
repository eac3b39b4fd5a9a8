//! What `complete` and `sync` make sure of before they commit in a task's worktree.

use super::git::refuse;
use super::record::Stage;
use super::store::Task;
use super::worktree::Worktree;
use crate::model::{Error, ErrorKind, Result};
use crate::sys::Lock;

impl Task<'_> {
    /// Fails unless the task has had its agent and is not being removed.
    pub fn require_launched(&self) -> Result<()> {
        // A person may have typed in the prompt that `task start` could not deliver.
        let is_launched = matches!(
            self.record.stage,
            Stage::Launching | Stage::Telling | Stage::Started
        );
        if is_launched && self.has_had_agent() {
            return Ok(());
        }
        let message = format!("{} is half started or half removed", self.record.branch);
        let hint = self.resume_hint().unwrap_or_else(|| self.hint("abort"));
        Err(Error::new(ErrorKind::Busy, message).with_hint(hint))
    }

    pub fn require_nobody_working(&self) -> Result<()> {
        self.require_agent_idle()?;
        self.require_no_other_worker()
    }

    /// Its worktree, with nobody at work there and nothing left of a `complete` that was killed.
    pub fn quiet_worktree(&mut self, lock: &Lock) -> Result<Worktree> {
        self.require_nobody_working()?;
        self.remove_overlay(lock)?;
        self.undo_trial_commit(lock)?;
        self.require_worktree()
    }

    /// Its last commit. Fails if its worktree has left the branch or has a merge, a rebase or the
    /// like in progress.
    pub fn checked_head(&self, worktree: &Worktree) -> Result<String> {
        let (branch, path) = (&self.record.branch, worktree.path.display());
        let conflict = (!worktree.unmerged()?.is_empty()).then_some("resolving a conflict");
        if let Some(operation) = worktree.operation().or(conflict) {
            let message = format!("{operation} is in progress in {path}");
            return refuse(message, "finish it, and run the command again");
        }
        let is_on_branch = self.repo().current_branch(&worktree.path)?.as_ref() == Some(branch);
        let Some(head) = worktree.head()?.filter(|_| is_on_branch) else {
            let message = format!("the task's worktree is no longer on {branch}");
            let hint = self.git_hint(["switch", branch]);
            return refuse(message, hint.because("then merge what was done elsewhere"));
        };
        Ok(head)
    }
}
