//! The second half of `complete`: testing the task's work, and putting it on the base or its branch.

use std::time::Duration;

use super::complete::TaskComplete;
use super::failure::TaskResult;
use super::merge::Committer;
use super::record::Landing;
use super::script::DEFAULT_TIMEOUT;
use super::store::Task;
use super::{ShowProgress, short_list};
use crate::model::{Error, ErrorKind, Result};
use crate::sys::Lock;

/// How many times a merge is made and tested if the base keeps moving meanwhile.
const ATTEMPTS: usize = 3;

/// One attempt to complete a task, once its work is in a commit.
pub struct Completion<'a> {
    pub request: &'a TaskComplete,
    pub committer: &'a Committer<'a>,
    pub test: Option<String>,
    /// The branch's last commit, and the commit that adds what was uncommitted.
    pub head: String,
    pub work: String,
    /// The files before the test.
    pub tree: String,
    pub progress: ShowProgress<'a>,
}

impl Completion<'_> {
    pub fn merge(&self, task: &mut Task<'_>) -> TaskResult<()> {
        for _ in 0..ATTEMPTS {
            let onto = task.base_tip(&self.work)?;
            let tried = self.try_merge(task, &onto);
            task.remove_overlay(self.committer.lock)?;
            let landing = Landing {
                commit: self.confirm(task, tried)?,
                work: self.work.clone(),
                is_squash: self.request.squash,
                onto,
            };
            if task.land(landing, self.committer.lock)? {
                return Ok(());
            }
            (self.progress)(b"pairmux: the base has moved; merging again\n");
        }
        let base = &task.record.base;
        let message = format!("{base} moved during each of {ATTEMPTS} attempts to merge into it");
        Err(try_again(message).into())
    }

    /// The commit that the base should become, once it has passed the test and the hooks.
    fn try_merge(&self, task: &mut Task<'_>, onto: &str) -> TaskResult<String> {
        let (request, committer, repo) = (self.request, self.committer, task.repo());
        let tree = task.merged_tree(committer.worktree, onto, &self.work)?;
        let files = task.stage_all(committer.worktree, None)?;
        if self.test.is_some() || committer.has_hook("pre-merge-commit")? {
            task.apply_overlay(committer.worktree, &files, &tree, committer.lock)?;
        }
        self.run_test(task)?;
        if repo.contains(onto, &self.work)? || (request.squash && repo.tree_of(onto)? == tree) {
            return Ok(onto.into());
        }
        if request.squash {
            return Ok(committer.merge(&files, &tree, &[onto], &request.work_message(task))?);
        }
        let mut message = format!("Merge {}", request.branch);
        let unused = request.message.iter().filter(|_| self.work == self.head);
        message.extend(unused.flat_map(|given| ["\n\n", given]));
        Ok(committer.merge(&files, &tree, &[onto, &self.work], &message)?)
    }

    /// Tests the task's own files, and leaves them committed on its branch.
    pub fn keep(&self, task: &mut Task<'_>) -> TaskResult<()> {
        let tested = self.run_test(task);
        self.confirm(task, tested)?;
        let reason = "pairmux task complete --no-merge";
        task.move_branch([&self.head, &self.work], reason, self.committer.lock)?;
        task.record.landing = Some(Landing {
            onto: task.fork_point(&[&self.work])?,
            work: self.work.clone(),
            commit: self.work.clone(),
            is_squash: false,
        });
        Ok(())
    }

    fn run_test(&self, task: &mut Task<'_>) -> TaskResult<()> {
        let (timeout, lock) = (self.request.timeout, self.committer.lock);
        let run = |command| task.run_script("test", command, timeout, self.progress, lock);
        self.test.as_deref().map_or(Ok(()), run)
    }

    /// Passes on the outcome of a test, unless someone has begun to work during it. This is the last
    /// moment at which a cancelled call can leave everything as it was.
    fn confirm<T>(&self, task: &Task<'_>, tested: TaskResult<T>) -> TaskResult<T> {
        let passed = tested.map_err(|mut failure| {
            self.explain_failed_test(task, &mut failure.error);
            failure
        })?;
        task.require_nobody_working()?;
        task.store.context.check_cancelled()?;
        Ok(passed)
    }

    /// Adds a hint to a failed test, and names the files that changed during it, since the next
    /// attempt would commit them.
    fn explain_failed_test(&self, task: &Task<'_>, error: &mut Error) {
        if error.kind != ErrorKind::Test {
            return;
        }
        let worktree = self.committer.worktree;
        let after = task
            .stage_all(worktree, None)
            .and_then(|files| files.tree());
        let changed = after.and_then(|after| task.repo().changed_paths(&self.tree, &after));
        if let Some(paths) = changed.ok().filter(|paths| !paths.is_empty()) {
            let paths = short_list(&paths);
            error.message += &format!("; changed meanwhile, and now part of the task: {paths}");
        }
        let path = worktree.path.display();
        let hint = format!("nothing was merged: fix it in {path}, and run the command again");
        error.hint = Some(hint.into());
    }
}

fn try_again(message: String) -> Error {
    Error::new(ErrorKind::Busy, message).with_hint("run the command again")
}

/// Merges into one base go one at a time, so that none makes another's test out of date.
pub fn await_base_lock(task: &Task<'_>, progress: ShowProgress<'_>) -> Result<Lock> {
    let base = &task.record.base;
    if let Some(lock) = task.store.lock_base(base, Duration::ZERO)? {
        return Ok(lock);
    }
    progress(format!("pairmux: waiting for another merge into {base}\n").as_bytes());
    let lock = task.store.lock_base(base, DEFAULT_TIMEOUT.0)?;
    lock.ok_or_else(|| try_again(format!("another task is still being merged into {base}")))
}
