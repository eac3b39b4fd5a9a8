//! Making a task's last commit and its merge, through the user's hooks, with no branch moved.

use std::fs;

use anyhow::Context as _;

use super::failure::Attempt;
use super::git::{fields, lossy, trouble};
use super::repo::head_ref;
use super::some_of;
use super::store::Task;
use super::worktree::{Snapshot, Worktree};
use crate::model::{Error, ErrorKind, Hint, Result};
use crate::sys::Lock;
use crate::task::TaskFailure;

/// Marks a trial commit in the branch's reflog.
const TRIAL: &str = "pairmux trial";

/// What it takes to commit in a task's worktree.
pub struct Committer<'a> {
    pub worktree: &'a Worktree,
    pub lock: &'a Lock,
    pub identity: &'static [(&'static str, &'static str)],
}

impl Committer<'_> {
    /// Commits `files` on top of `head`, and takes the commit off the branch again: it counts only
    /// if it is merged. The branch moves at all because hooks expect to be on it.
    pub fn commit(
        &self,
        task: &Task<'_>,
        files: &Snapshot,
        head: &str,
        message: &str,
    ) -> Result<String> {
        let commit = files.git(&["commit", "--quiet", "--message", message]);
        let commit = commit
            .envs(self.identity.iter().copied())
            .envs([("GIT_REFLOG_ACTION", TRIAL)]);
        if let Err(error) = commit.stoppable(self.lock).run() {
            task.retract_trial_commit(self.lock)?;
            return Err(error);
        }
        let made = self
            .worktree
            .head()?
            .ok_or_else(|| trouble("the task's branch has gone"))?;
        task.move_branch(&made, head, self.lock)?;
        Ok(made)
    }

    pub fn has_hook(&self, name: &str) -> Result<bool> {
        let path = self
            .worktree
            .git(&["rev-parse", "--git-path", &format!("hooks/{name}")])
            .path()?;
        Ok(self.worktree.path.join(path).exists())
    }

    /// Makes the merge commit as `git merge` would. `files` is the index that its hooks see.
    pub fn merge(
        &self,
        files: &Snapshot,
        tree: &str,
        parents: [&str; 2],
        message: &str,
    ) -> Result<String> {
        let file = files.file("MERGE_MSG");
        fs::write(&file, format!("{message}\n")).context("cannot write the merge's message")?;
        let hooks = [
            ("pre-merge-commit", &[][..]),
            ("prepare-commit-msg", &[file.as_os_str(), "merge".as_ref()]),
            ("commit-msg", &[file.as_os_str()]),
        ];
        for (hook, arguments) in hooks {
            let run = files
                .git(&["hook", "run", "--ignore-missing", hook, "--"])
                .args(arguments);
            let run = run
                .envs(self.identity.iter().copied())
                .envs([("GIT_EDITOR", ":")]);
            run.stoppable(self.lock).run().map_err(|mut error| {
                error.message = error
                    .message
                    .replacen("git hook", &format!("the {hook} hook"), 1);
                error
            })?;
        }
        // Unlike `commit`, `commit-tree` does not read this setting.
        let signs = self
            .worktree
            .git(&["config", "--type=bool", "commit.gpgSign"])
            .line_if_any()?;
        let commit = self.worktree.git(&[
            "commit-tree",
            tree,
            "-p",
            parents[0],
            "-p",
            parents[1],
            "-F",
        ]);
        let commit = commit
            .args([&file])
            .args((signs.as_deref() == Some("true")).then_some("-S"));
        commit.envs(self.identity.iter().copied()).line()
    }
}

impl Task<'_> {
    fn move_branch(&self, from: &str, to: &str, lock: &Lock) -> Result<()> {
        let branch = head_ref(&self.record.branch);
        let update = [
            "update-ref",
            "-m",
            "pairmux: uncommitted until merged",
            &branch,
            to,
            from,
        ];
        self.repo().git(&update).finishing(lock).run()
    }

    /// Takes back a trial commit that a killed `complete` left on the branch.
    pub fn retract_trial_commit(&self, lock: &Lock) -> Result<()> {
        let Some(tip) = self
            .repo()
            .tip(&self.record.branch)?
            .filter(|_| self.path().exists())
        else {
            return Ok(());
        };
        let branch = head_ref(&self.record.branch);
        let last = [
            "log",
            "--walk-reflogs",
            "-1",
            "--no-show-signature",
            "--format=%H %gs",
            &branch,
            "--",
        ];
        if self
            .repo()
            .git(&last)
            .line()?
            .starts_with(&format!("{tip} {TRIAL}"))
        {
            self.move_branch(&tip, &format!("{tip}^"), lock)?;
        }
        Ok(())
    }

    /// The tree that merging `work` into `onto` gives. No file, index or ref changes.
    pub fn merged_tree(&self, worktree: &Worktree, onto: &str, work: &str) -> Attempt<String> {
        let merge = [
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            onto,
            work,
        ];
        let (is_clean, output) = worktree.git(&merge).verdict()?;
        let mut fields = fields(&output).map(lossy);
        let tree = fields
            .next()
            .ok_or_else(|| trouble("git merge-tree gave no result"))?;
        if is_clean {
            return Ok(tree);
        }
        let (conflicts, record) = (Vec::from_iter(fields), &self.record);
        let merge =
            Hint::from("git -C").args([&*worktree.path.to_string_lossy(), "merge", &record.base]);
        let message = format!(
            "{} conflicts with {} in: {}",
            record.branch,
            record.base,
            some_of(&conflicts)
        );
        let hint = merge.after("commit the task's work, then resolve and commit this merge");
        let error = Error::new(ErrorKind::Conflict, message).with_hint(hint);
        Err(Box::new(TaskFailure {
            conflicts,
            ..TaskFailure::new(error)
        }))
    }
}
