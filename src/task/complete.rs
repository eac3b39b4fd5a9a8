//! Completing a task: testing its merge, putting exactly that commit on the base, and removing the
//! task.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::failure::TaskResult;
use super::git::refuse;
use super::merge::Committer;
use super::record::{Landing, Stage};
use super::script::DEFAULT_TIMEOUT;
use super::store::{Task, TaskStore};
use super::worktree::Worktree;
use super::{ShowProgress, nested, short_list};
use crate::model::{Error, ErrorKind, Result, Span};
use crate::sys::Lock;

/// How many times a merge is made and tested if the base keeps moving meanwhile.
const ATTEMPTS: usize = 3;

/// Test a task, merge it into its base, and remove it
///
/// The test runs on the result of the merge, and exactly that commit goes onto the base. After a
/// failed test or a conflict, the base, your checkout and the task are unchanged.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskComplete {
    /// The task's branch
    pub branch: String,
    /// A shell command that must pass in the worktree
    #[arg(long, value_name = "COMMAND")]
    pub test: Option<String>,
    /// The commit message for uncommitted changes [default: agent: BRANCH]
    #[arg(long, value_name = "TEXT")]
    pub message: Option<String>,
    /// How long the test, each call of git and each wait for a lock may take; 0 for no limit
    /// [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
}

impl TaskComplete {
    pub fn complete<'a>(
        &self,
        store: &'a TaskStore,
        progress: ShowProgress<'_>,
    ) -> TaskResult<Task<'a>> {
        let (mut task, lock) = store.claim(&self.branch)?;
        match task.record.stage {
            Stage::Merging | Stage::Merged => {}
            // A person may have typed in the prompt that `task start` could not deliver.
            Stage::Launching | Stage::Telling | Stage::Started if task.has_had_agent() => {
                if !task.has_landed()? {
                    let merged = self.merge(&mut task, &lock, progress);
                    merged.map_err(|failure| task.attach_to(failure))?;
                }
                task.enter(Stage::Merging)?;
            }
            _ => {
                let message = format!("{} is half started or half aborted", self.branch);
                let hint = task.resume_hint().unwrap_or_else(|| task.hint("abort"));
                return Err(Error::new(ErrorKind::Busy, message).with_hint(hint).into());
            }
        }
        if let Err(error) = task.tear_down(&lock) {
            // This is only a warning, because an error would suggest that nothing was merged.
            task.warn(format!("the task could not be removed: {error}"));
        }
        if let Some(code) = task.record.exit_code.filter(|code| *code != 0) {
            task.warn(format!(
                "the agent had failed with exit code {code}, so its work may be unfinished"
            ));
        }
        Ok(task)
    }

    fn merge(
        &self,
        task: &mut Task<'_>,
        lock: &Lock,
        progress: ShowProgress<'_>,
    ) -> TaskResult<()> {
        task.require_agent_idle()?;
        task.require_no_other_worker()?;
        task.remove_overlay(lock)?;
        task.undo_trial_commit(lock)?;
        let worktree = task.require_worktree()?;
        task.require_removable()?;
        let _base_lock = await_base_lock(task, progress)?;
        let head = checked_head(task, &worktree)?;
        let repo = task.repo();
        repo.ready_checkout(&task.record.base)?;
        let committer = Committer {
            worktree: &worktree,
            lock,
            identity: repo.fallback_identity(),
        };
        let files = task.stage_all(&worktree, None)?;
        let tree = files.tree()?;
        nested::require_mergeable(&worktree, &tree)?;
        let mut title = format!("Merge {}", self.branch);
        let work = if tree == repo.tree_of(&head)? {
            title.extend(self.message.iter().flat_map(|message| ["\n\n", message]));
            head
        } else {
            let default = format!("agent: {}", self.branch);
            let message = self.message.as_ref().unwrap_or(&default);
            committer.commit(task, &files, &head, message)?
        };
        for _ in 0..ATTEMPTS {
            let onto = task.base_tip(&work)?;
            let tried = self.try_merge(task, &committer, [&onto, &work], &title, progress);
            task.remove_overlay(lock)?;
            let commit = tried.map_err(|mut failure| {
                failure.error = explain_failed_test(task, &worktree, &tree, failure.error);
                failure
            })?;
            task.require_agent_idle()?;
            task.require_no_other_worker()?;
            // The last moment at which a cancelled call can leave everything as it was.
            task.store.context.check_cancelled()?;
            let work = work.clone();
            if task.land(Landing { onto, work, commit }, lock)? {
                if !committer.identity.is_empty() {
                    task.warn("git has no user.name and user.email, so the commits are by pairmux");
                }
                return Ok(());
            }
            progress(b"pairmux: the base has moved; merging again\n");
        }
        let base = &task.record.base;
        let message = format!("{base} moved during each of {ATTEMPTS} attempts to merge into it");
        Err(try_again(message).into())
    }

    /// The commit that the base should become, once it has passed the test and the hooks.
    fn try_merge(
        &self,
        task: &mut Task<'_>,
        committer: &Committer<'_>,
        [onto, work]: [&str; 2],
        title: &str,
        progress: ShowProgress<'_>,
    ) -> TaskResult<String> {
        let Committer { worktree, lock, .. } = *committer;
        let tree = task.merged_tree(worktree, onto, work)?;
        let files = task.stage_all(worktree, None)?;
        if self.test.is_some() || committer.has_hook("pre-merge-commit")? {
            task.apply_overlay(worktree, &files, &tree, lock)?;
        }
        if let Some(command) = &self.test {
            task.run_script("test", command, self.timeout, progress, lock)?;
        }
        match task.repo().contains(onto, work)? {
            true => Ok(onto.into()),
            false => Ok(committer.merge(&files, &tree, [onto, work], title)?),
        }
    }
}

fn try_again(message: String) -> Error {
    Error::new(ErrorKind::Busy, message).with_hint("run the command again")
}

/// Merges into one base go one at a time, so that none makes another's test out of date.
fn await_base_lock(task: &Task<'_>, progress: ShowProgress<'_>) -> Result<Lock> {
    let base = &task.record.base;
    if let Some(lock) = task.store.lock_base(base, Duration::ZERO)? {
        return Ok(lock);
    }
    progress(format!("pairmux: waiting for another merge into {base}\n").as_bytes());
    let lock = task.store.lock_base(base, DEFAULT_TIMEOUT.0)?;
    lock.ok_or_else(|| try_again(format!("another task is still being merged into {base}")))
}

/// The task's last commit. Fails if its worktree has left the branch or has a merge, a rebase or
/// the like in progress.
fn checked_head(task: &Task<'_>, worktree: &Worktree) -> Result<String> {
    let (branch, path) = (&task.record.branch, worktree.path.display());
    let unmerged = worktree.git("ls-files --unmerged", &[]).bytes()?;
    let conflict = (!unmerged.is_empty()).then_some("resolving a conflict");
    if let Some(operation) = worktree.operation().or(conflict) {
        let message = format!("{operation} is in progress in {path}");
        return refuse(message, "finish it, and run the command again");
    }
    let is_on_branch = task.repo().current_branch(&worktree.path)?.as_ref() == Some(branch);
    let Some(head) = worktree.head()?.filter(|_| is_on_branch) else {
        let message = format!("the task's worktree is no longer on {branch}");
        let hint = task.git_hint(["switch", branch]);
        return refuse(message, hint.because("then merge what was done elsewhere"));
    };
    Ok(head)
}

/// Adds a hint to a failed test, and names the files that changed during it, since the next attempt
/// would commit them.
fn explain_failed_test(
    task: &Task<'_>,
    worktree: &Worktree,
    before: &str,
    mut error: Error,
) -> Error {
    if error.kind != ErrorKind::Test {
        return error;
    }
    let after = task
        .stage_all(worktree, None)
        .and_then(|files| files.tree());
    let changed = after.and_then(|after| task.repo().changed_paths(before, &after));
    if let Some(paths) = changed.ok().filter(|paths| !paths.is_empty()) {
        let paths = short_list(&paths);
        error.message += &format!("; changed meanwhile, and now part of the task: {paths}");
    }
    error.with_hint(format!(
        "nothing was merged: fix it in {}, and run the command again",
        worktree.path.display()
    ))
}
