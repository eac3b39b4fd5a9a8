//! Making a task's last commit and its merge commit. The user's hooks run, but no branch stays
//! moved.

use std::fs;

use anyhow::Context as _;

use super::failure::{TaskFailure, TaskResult};
use super::git::{fields, git_error, lossy};
use super::repo::head_ref;
use super::short_list;
use super::store::Task;
use super::worktree::{TempIndex, Worktree};
use crate::model::{Error, ErrorKind, Result};
use crate::sys::Lock;

/// The reflog message of a trial commit: one that holds uncommitted work while its merge is tested.
const TRIAL: &str = "pairmux trial";

/// Makes commits in a task's worktree.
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
        files: &TempIndex,
        head: &str,
        message: &str,
    ) -> Result<String> {
        let commit = files.git("commit --quiet --message", &[message]);
        let commit = commit
            .envs(self.identity.iter().copied())
            .envs([("GIT_REFLOG_ACTION", TRIAL)]);
        if let Err(error) = commit.stoppable(self.lock).run() {
            task.undo_trial_commit(self.lock)?;
            return Err(error);
        }
        let made = self.worktree.head()?;
        let made = made.ok_or_else(|| git_error("the task's branch has gone"))?;
        task.move_branch(&made, head, self.lock)?;
        Ok(made)
    }

    pub fn has_hook(&self, name: &str) -> Result<bool> {
        let hook = format!("hooks/{name}");
        let path = self.worktree.git("rev-parse --git-path", &[&hook]).path()?;
        Ok(self.worktree.path.join(path).exists())
    }

    /// Makes the merge commit as `git merge` would. `files` is the index that its hooks see.
    pub fn merge(
        &self,
        files: &TempIndex,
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
            let run = files.git("hook run --ignore-missing", &[hook, "--"]);
            let run = run.args(arguments).envs(self.identity.iter().copied());
            let run = run.envs([("GIT_EDITOR", ":")]).stoppable(self.lock);
            run.run().map_err(|error| Error {
                message: (error.message).replacen("git hook", &format!("the {hook} hook"), 1),
                ..error
            })?;
        }
        // Unlike `commit`, `commit-tree` does not read this setting.
        let signs = self.worktree.git("config --type=bool commit.gpgSign", &[]);
        let signs = signs.line_if_any()?.as_deref() == Some("true");
        let arguments = [tree, "-p", parents[0], "-p", parents[1], "-F"];
        let commit = self.worktree.git("commit-tree", &arguments);
        let commit = commit.args([&file]).args(signs.then_some("-S"));
        commit.envs(self.identity.iter().copied()).line()
    }
}

impl Task<'_> {
    fn move_branch(&self, from: &str, to: &str, lock: &Lock) -> Result<()> {
        let branch = head_ref(&self.record.branch);
        let arguments = ["pairmux: uncommitted until merged", &branch, to, from];
        let update = self.repo().git("update-ref -m", &arguments);
        update.finishing(lock).run()
    }

    /// Takes back a trial commit that a killed `complete` left on the branch.
    pub fn undo_trial_commit(&self, lock: &Lock) -> Result<()> {
        let (repo, branch) = (self.repo(), &self.record.branch);
        let Some(tip) = repo.tip(branch)?.filter(|_| self.path().exists()) else {
            return Ok(());
        };
        let reflog = "log --walk-reflogs -1 --no-show-signature";
        let last = repo.git(reflog, &["--format=%H %gs", &head_ref(branch), "--"]);
        if last.line()?.starts_with(&format!("{tip} {TRIAL}")) {
            self.move_branch(&tip, &format!("{tip}^"), lock)?;
        }
        Ok(())
    }

    /// The tree that merging `work` into `onto` gives. No file, index or ref changes.
    pub fn merged_tree(&self, worktree: &Worktree, onto: &str, work: &str) -> TaskResult<String> {
        let merge = "merge-tree --write-tree -z --name-only --no-messages";
        let (is_clean, output) = worktree.git(merge, &[onto, work]).answer()?;
        let mut fields = fields(&output).map(lossy);
        let tree = fields
            .next()
            .ok_or_else(|| git_error("git merge-tree gave no result"))?;
        if is_clean {
            return Ok(tree);
        }
        let (branch, base) = (&self.record.branch, &self.record.base);
        let conflicts = Vec::from_iter(fields);
        let message = format!(
            "{branch} conflicts with {base} in: {}",
            short_list(&conflicts)
        );
        let merge = self.git_hint(["merge", base]);
        let hint = merge.after("commit the task's work, then resolve and commit this merge");
        let error = Error::new(ErrorKind::Conflict, message).with_hint(hint);
        let mut failure = Box::<TaskFailure>::from(error);
        failure.conflicts = conflicts;
        Err(failure)
    }
}
