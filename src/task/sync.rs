//! Merging a task's base into the task.
//!
//! git is told to stop before the merge's commit, so a clean merge, a resolved conflict and a merge
//! that a killed `sync` left open are all finished by the same step.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::failure::{TaskFailure, TaskResult};
use super::merge::Committer;
use super::repo::head_ref;
use super::store::{Task, TaskStore};
use super::worktree::Worktree;
use super::{nested, overlay, short_list};
use crate::model::{ErrorKind, Result, Span};
use crate::sys::Lock;

/// Commit a task's work and merge its base into it
///
/// A conflict leaves the merge open in the worktree. Once its files are resolved, sync or complete
/// commits it.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskSync {
    /// The task's branch
    pub branch: String,
    /// On a conflict, ask the task's agent to resolve it
    #[arg(long)]
    #[serde(default)]
    pub tell: bool,
    /// The commit message for uncommitted changes [default: agent: BRANCH]
    #[arg(long, value_name = "TEXT")]
    pub message: Option<String>,
    /// How long each call of git and each wait for a lock may take; 0 for no limit [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

impl TaskSync {
    pub fn sync<'a>(&self, store: &'a TaskStore) -> TaskResult<Task<'a>> {
        let (mut task, lock) = store.claim(&self.branch)?;
        task.require_launched()?;
        let Err(mut failure) = self.merge_base(&mut task, &lock) else {
            return Ok(task);
        };
        if self.tell && failure.error.kind == ErrorKind::Conflict {
            task.ask_to_resolve(&mut failure);
        }
        Err(task.attach_to(failure))
    }

    fn merge_base(&self, task: &mut Task<'_>, lock: &Lock) -> TaskResult<()> {
        let worktree = task.quiet_worktree(lock)?;
        let committer = Committer::new(task, &worktree, lock)?;
        task.finish_sync(&committer)?;
        let head = task.checked_head(&worktree)?;
        let (repo, base) = (task.repo(), task.base_tip(&head)?);
        let tree = task.stage_all(&worktree, None)?.tree()?;
        nested::require_mergeable(&worktree, &tree)?;
        let message = task.commit_message(self.message.as_ref());
        match tree == repo.tree_of(&head)? {
            true => committer.stage(&tree)?,
            false => committer.commit_for_good(&tree, &message)?,
        }
        if repo.contains(&head, &base)? {
            return Ok(());
        }
        // git itself overwrites an ignored file without a word, unless the merge is a fast-forward.
        let merged = worktree.trial_merge("HEAD", &base)?.tree;
        overlay::require_no_file_in_the_way(&worktree, &repo.differences(&tree, &merged)?)?;
        task.record.is_syncing = true;
        task.save()?;
        let merge = "merge --quiet --ff --no-commit --no-squash --no-autostash";
        let merge = worktree.git(merge, &[&head_ref(&task.record.base)]);
        let merge = merge.envs(committer.identity.iter().copied());
        match merge.finishing(lock).outlasting_timeout().run() {
            Err(error) if worktree.merge_head()?.is_none() => Err(error.into()),
            _ => task.finish_sync(&committer),
        }
    }
}

impl Task<'_> {
    /// The commit of the base that `sync` has begun to merge, if that merge is still open.
    fn open_sync(&self, worktree: &Worktree) -> Result<Option<String>> {
        let merging = worktree.merge_head()?;
        let Some((merging, base)) = merging.zip(self.repo().tip(&self.record.base)?) else {
            return Ok(None);
        };
        Ok(self.repo().contains(&base, &merging)?.then_some(merging))
    }

    /// Commits the merge that `sync` has left open, if there is one. It is E_CONFLICT while any of
    /// its files is unresolved.
    pub fn finish_sync(&mut self, committer: &Committer<'_>) -> TaskResult<()> {
        if !self.record.is_syncing {
            return Ok(());
        }
        let worktree = committer.worktree;
        if let Some((merging, head)) = self.open_sync(worktree)?.zip(worktree.head()?) {
            let tree = self.stage_all(worktree, None)?.tree()?;
            let unresolved = self.unresolved(worktree, &tree, [&head, &merging])?;
            let (branch, base) = (&self.record.branch, &self.record.base);
            if !unresolved.is_empty() {
                let what = format!("the merge of {base} into {branch} is open, with conflicts");
                let advice = format!("resolve them in {}, then run", worktree.path.display());
                let again = self.hint("sync").after(&advice);
                return Err(TaskFailure::conflict(&what, unresolved, again));
            }
            committer.commit_for_good(&tree, &format!("Merge {base} into {branch}"))?;
        }
        // So that a later rewrite of the base is noticed, even if it drops only what was merged here.
        let fork = self.fork_point(&[&head_ref(&self.record.branch)])?;
        if self.repo().contains(&fork, &self.record.origin)? {
            self.record.origin = fork;
        }
        self.record.is_syncing = false;
        Ok(self.save()?)
    }

    /// Tells the agent about a conflict, and adds to `failure` whether that worked.
    fn ask_to_resolve(&self, failure: &mut TaskFailure) {
        let request = format!(
            "I merged {} into your branch, and the merge has conflicts in: {}. Resolve them so that \
             the changes of both sides are kept, and remove the conflict markers. Do not abort the \
             merge. You need not commit it.",
            self.record.base,
            short_list(&failure.conflicts)
        );
        match self.tell_agent(&request) {
            Ok(wait) => {
                failure.was_told = true;
                failure.error.message += "; the agent has been asked to resolve them";
                failure.error.hint = Some(wait.because("then sync again, or complete"));
            }
            Err(error) => failure.error.message += &format!("; the agent was not told: {error}"),
        }
    }
}
