//! Completing a task: testing its merge, putting exactly that commit on the base, and removing the
//! task. Or, for a pull request, testing its work and leaving that on its branch.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::completion::{Completion, await_base_lock};
use super::failure::{TaskFailure, TaskResult};
use super::merge::{Committer, summarise};
use super::record::Stage;
use super::store::{Task, TaskStore};
use super::{ShowProgress, nested};
use crate::model::{Error, ErrorKind, Span};
use crate::sys::Lock;

/// Test a task, merge it into its base, and remove it
///
/// The test runs on the result of the merge, and exactly that commit goes onto the base. After a
/// failed test or a conflict, the base, your checkout and the task are unchanged.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskComplete {
    /// The task's branch
    pub branch: String,
    /// A shell command that must pass in the worktree [default: from .pairmux.toml]
    #[arg(long, value_name = "COMMAND")]
    pub test: Option<String>,
    /// The commit message for uncommitted changes [default: agent: BRANCH], or for the squash
    #[arg(long, value_name = "TEXT")]
    pub message: Option<String>,
    /// Land one commit, whose message is made from the prompt
    #[arg(long)]
    #[serde(default)]
    pub squash: bool,
    /// Test and commit, but keep the branch for a pull request
    #[arg(long)]
    #[serde(default)]
    pub no_merge: bool,
    /// Fail unless the work still has this diff_hash
    #[arg(long, value_name = "HASH")]
    pub expect: Option<String>,
    /// Accept conflict markers that the task has added
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
    /// A shell command to run before the worktree is removed [default: from .pairmux.toml]
    #[arg(long, value_name = "COMMAND")]
    pub teardown: Option<String>,
    /// How long the test, each call of git and each wait for a lock may take; 0 for no limit
    /// [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

impl TaskComplete {
    pub fn complete<'a>(
        &self,
        store: &'a TaskStore,
        progress: ShowProgress<'_>,
    ) -> TaskResult<Task<'a>> {
        let (mut task, lock) = store.claim(&self.branch)?;
        if !task.record.stage.is_completed() {
            task.require_launched()?;
            let stage = match task.has_landed()? {
                true => Ok(Stage::Merging),
                false => self.test_and_land(&mut task, &lock, progress),
            };
            let stage = stage.map_err(|failure| task.attach_to(failure))?;
            task.enter(stage)?;
        }
        if let Err(error) = task.tear_down(&lock, progress) {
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

    /// Returns the stage in which the task is to be removed.
    fn test_and_land(
        &self,
        task: &mut Task<'_>,
        lock: &Lock,
        progress: ShowProgress<'_>,
    ) -> TaskResult<Stage> {
        let (store, repo) = (task.store, task.repo());
        // Both are read before the merge, which may bring the task's own edits to the defaults.
        let test = store.flag_or_default(self.test.clone(), |file| file.test)?;
        task.record.teardown =
            store.flag_or_default(self.teardown.clone(), |file| file.teardown)?;
        let worktree = task.quiet_worktree(lock)?;
        task.require_removable()?;
        let base_lock = (!self.no_merge).then(|| await_base_lock(task, progress));
        let _base_lock = base_lock.transpose()?;
        let committer = Committer::new(task, &worktree, lock)?;
        task.finish_sync(&committer)?;
        let head = task.checked_head(&worktree)?;
        if !self.no_merge {
            repo.ready_checkout(&task.record.base)?;
        }
        let files = task.stage_all(&worktree, None)?;
        let tree = files.tree()?;
        nested::require_mergeable(&worktree, &tree)?;
        self.check_work(task, &task.fork_point(&[&head])?, &tree)?;
        let work = match tree == repo.tree_of(&head)? {
            true => head.clone(),
            false => committer.commit(task, &files, &head, &self.work_message(task))?,
        };
        let completion = Completion {
            request: self,
            committer: &committer,
            test,
            head,
            work,
            tree,
            progress,
        };
        let stage = match self.no_merge {
            true => completion.keep(task).map(|()| Stage::Keeping),
            false => completion.merge(task).map(|()| Stage::Merging),
        }?;
        if !committer.identity.is_empty() {
            task.warn("git has no user.name and user.email, so the commits are by pairmux");
        }
        Ok(stage)
    }

    /// Refuses work that is not what was reviewed, or that has conflict markers.
    fn check_work(&self, task: &Task<'_>, fork: &str, tree: &str) -> TaskResult<()> {
        let branch = &self.branch;
        if let Some(expected) = &self.expect
            && *expected != task.repo().diff_hash(fork, tree)?
        {
            let message = format!("the work of {branch} has changed since the diff {expected:?}");
            let review = task.hint("diff").because("review it again");
            return Err(Error::new(ErrorKind::Stale, message)
                .with_hint(review)
                .into());
        }
        let marked = match self.force {
            true => Vec::new(),
            false => task.repo().files_with_new_markers(fork, tree)?,
        };
        if marked.is_empty() {
            return Ok(());
        }
        let what = format!("{branch} has added conflict markers");
        let hint = "remove them, or add --force if they belong there";
        Err(TaskFailure::conflict(&what, marked, hint.into()))
    }

    /// The message of the commit that has what was uncommitted, or of the squash.
    pub(super) fn work_message(&self, task: &Task<'_>) -> String {
        match (&self.message, self.squash) {
            (None, true) => summarise(&task.record.prompt),
            (given, _) => task.commit_message(given.as_ref()),
        }
    }
}
