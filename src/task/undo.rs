//! Undoing a start that has failed, or whose git was killed.

use std::fs;

use anyhow::Context as _;

use super::failure::TaskFailure;
use super::record::Stage;
use super::store::Task;
use crate::model::{Hint, Result};
use crate::sys::Lock;

impl Task<'_> {
    /// Removes what is left of a `git worktree add` that never finished.
    pub fn clear_half_checkout(&mut self, lock: &Lock) -> Result<()> {
        let entries = fs::read_dir(self.path()).into_iter().flatten().flatten();
        let has_files = entries.into_iter().any(|entry| entry.file_name() != ".git");
        // git writes the index last.
        if has_files && self.require_worktree()?.git_dir.join("index").exists() {
            return Ok(());
        }
        self.remove_worktree(lock)
    }

    /// Whether its branch and its worktree, as far as they exist, hold nothing new.
    fn is_untouched(&self) -> Result<bool> {
        let is_new =
            |commit: Option<String>| commit.is_some_and(|id| id != self.record.first_commit());
        let is_edited = match self.worktree()? {
            Some(worktree) => is_new(worktree.head()?) || worktree.is_dirty(&self.record.copied)?,
            None => false,
        };
        Ok(!is_edited && !is_new(self.repo().tip(&self.record.branch)?))
    }

    fn undo(&mut self, lock: &Lock) -> Result<()> {
        // First, so that nothing writes to the worktree after it was found untouched.
        match self.has_had_agent() {
            true => self.end_terminal()?,
            false => self.end_leftovers(&self.sessions())?,
        }
        if !self.is_untouched()? {
            self.enter(Stage::Aborting)?;
            return self.tear_down(lock, &|_| {});
        }
        // A start that is killed from here on begins again with the checkout.
        self.enter(Stage::Creating)?;
        self.remove_worktree(lock)?;
        self.remove_branch(lock)?;
        self.unlink_log();
        Ok(fs::remove_dir_all(&self.dir).context("cannot delete the task's record")?)
    }

    /// Removes a task whose start has failed, and adds to `failure` where any work was saved.
    pub fn roll_back(&mut self, mut failure: Box<TaskFailure>, lock: &Lock) -> Box<TaskFailure> {
        if let Some(output) = &mut failure.output
            && output.cut.omitted_lines + output.cut.omitted_bytes > 0
        {
            let kept = self.store.failed_setup_log();
            let _ = fs::rename(self.script_log("setup"), &kept);
            output.get_full = Hint::from("cat").args([&*kept.to_string_lossy()]);
        }
        let error = &mut failure.error;
        if let Err(second) = self.undo(lock) {
            error.message += &format!("; and the task could not be removed: {second}");
            error.hint = Some(self.hint("abort"));
            return failure;
        }
        for warning in &self.warnings {
            error.message += &format!("; {warning}");
        }
        if let Some(saved) = &self.record.recovery_ref {
            error.message += &format!("; what was written to the worktree is saved in {saved}");
        }
        error
            .hint
            .get_or_insert("no task was made: fix that, and run the command again".into());
        failure.recovery_ref.clone_from(&self.record.recovery_ref);
        failure
    }
}
