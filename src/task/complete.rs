//! Completing a task: testing a task's merge, landing exactly that, and removing the task.

use std::time::Duration;

use super::base::current_branch;
use super::failure::Attempt;
use super::git::trouble;
use super::merge::Committer;
use super::record::{Landing, Stage};
use super::script::{DEFAULT_TIMEOUT, UserScript};
use super::store::{Task, TaskStore};
use super::worktree::Worktree;
use super::{ShowProgress, nested, some_of};
use crate::model::{Error, ErrorKind, Hint, Result, Span};
use crate::sys::Lock;

/// How often a merge is made and tested before a base that keeps moving is given up on.
const ATTEMPTS: usize = 3;

/// How to finish a task. See `task complete` for each field.
pub struct Completion {
    pub branch: String,
    pub test: Option<String>,
    pub message: Option<String>,
    pub timeout: Option<Span>,
}

impl Completion {
    pub fn run<'a>(&self, store: &'a TaskStore, progress: ShowProgress<'_>) -> Attempt<Task<'a>> {
        let (mut task, lock) = store.claim(&self.branch)?;
        match task.record.stage {
            Stage::Merging | Stage::Merged => {}
            // Someone may have told the agent by hand what `start` could not.
            Stage::Launching | Stage::Telling | Stage::Started if task.has_had_agent() => {
                if !task.has_landed()? {
                    let merged = self.merge(&mut task, &lock, progress);
                    merged.map_err(|failure| task.attach_to(failure))?;
                }
                task.enter(Stage::Merging)?;
            }
            _ => {
                let message = format!("{} is half started or half aborted", self.branch);
                let hint = task
                    .unfinished_business()
                    .unwrap_or_else(|| task.hint("abort"));
                return Err(Error::new(ErrorKind::Busy, message).with_hint(hint).into());
            }
        }
        if let Err(error) = task.tear_down(&lock) {
            // The merge stands, and an error would say that it does not.
            task.warn(format!("the task could not be removed: {error}"));
        }
        if let Some(code) = task.record.exit_code.filter(|code| *code != 0) {
            task.warn(format!(
                "the agent had failed with exit code {code}, so its work may be unfinished"
            ));
        }
        Ok(task)
    }

    fn merge(&self, task: &mut Task<'_>, lock: &Lock, progress: ShowProgress<'_>) -> Attempt<()> {
        task.require_agent_at_rest()?;
        task.lift_overlay(lock)?;
        task.retract_trial_commit(lock)?;
        let worktree = task.require_worktree()?;
        task.require_removable()?;
        let _turn = await_turn(task, progress)?;
        let head = settled_head(task, &worktree)?;
        let repo = task.repo();
        repo.ready_checkout(&task.record.base)?;
        let committer = Committer {
            worktree: &worktree,
            lock,
            identity: repo.stand_in(),
        };
        let files = task.snapshot(&worktree, None)?;
        let tree = files.tree()?;
        nested::require_mergeable(&worktree, &tree)?;
        let mut title = format!("Merge {}", self.branch);
        let work = if tree == repo.tree_of(&head)? {
            title.extend(self.message.iter().flat_map(|message| ["\n\n", message]));
            head
        } else {
            let default = format!("agent: {}", self.branch);
            committer.commit(
                task,
                &files,
                &head,
                self.message.as_ref().unwrap_or(&default),
            )?
        };
        for _ in 0..ATTEMPTS {
            let onto = task.base_tip(&work)?;
            let tried = self.try_merge(task, &committer, [&onto, &work], &title, progress);
            task.lift_overlay(lock)?;
            let commit = tried.map_err(|mut failure| {
                failure.error = advise(task, &worktree, &tree, failure.error);
                failure
            })?;
            task.require_agent_at_rest()?;
            // The last moment at which a cancelled call can leave everything as it was.
            task.store.context.check_cancelled()?;
            if task.land(
                Landing {
                    onto,
                    work: work.clone(),
                    commit,
                },
                lock,
            )? {
                if !committer.identity.is_empty() {
                    task.warn("git has no user.name and user.email, so the commits are by pairmux");
                }
                return Ok(());
            }
            progress(b"pairmux: the base has moved; merging again\n");
        }
        let message = format!(
            "{} moved during each of {ATTEMPTS} attempts to merge into it",
            task.record.base
        );
        Err(Error::new(ErrorKind::Busy, message)
            .with_hint("run the command again")
            .into())
    }

    /// The commit that the base should become, once it has passed the test and the hooks.
    fn try_merge(
        &self,
        task: &mut Task<'_>,
        committer: &Committer<'_>,
        [onto, work]: [&str; 2],
        title: &str,
        progress: ShowProgress<'_>,
    ) -> Attempt<String> {
        let Committer { worktree, lock, .. } = *committer;
        let tree = task.merged_tree(worktree, onto, work)?;
        let files = task.snapshot(worktree, None)?;
        if self.test.is_some() || committer.has_hook("pre-merge-commit")? {
            task.lay_overlay(worktree, &files, &tree, lock)?;
        }
        if let Some(command) = &self.test {
            let test = UserScript {
                role: "test",
                command,
                timeout: self.timeout,
                progress,
            };
            test.run(task, lock)?;
        }
        match task.repo().contains(onto, work)? {
            true => Ok(onto.into()),
            false => Ok(committer.merge(&files, &tree, [onto, work], title)?),
        }
    }
}

/// Merges into one base go one at a time, so that none spoils another's test.
fn await_turn(task: &Task<'_>, progress: ShowProgress<'_>) -> Result<Lock> {
    let base = &task.record.base;
    if let Some(turn) = task.store.lock_base(base, Duration::ZERO)? {
        return Ok(turn);
    }
    progress(format!("pairmux: waiting for another merge into {base}\n").as_bytes());
    task.store
        .lock_base(base, DEFAULT_TIMEOUT.0)?
        .ok_or_else(|| {
            Error::new(
                ErrorKind::Busy,
                format!("another task is still being merged into {base}"),
            )
            .with_hint("run the command again")
        })
}

/// The task's last commit, if its worktree is on its branch and in the middle of nothing.
fn settled_head(task: &Task<'_>, worktree: &Worktree) -> Result<String> {
    let (branch, path) = (&task.record.branch, worktree.path.to_string_lossy());
    let has_conflicts = !worktree
        .git(&["ls-files", "--unmerged"])
        .bytes()?
        .is_empty();
    if let Some(operation) = worktree
        .operation()
        .or(has_conflicts.then_some("resolving a conflict"))
    {
        return Err(trouble(format!("{operation} is in progress in {path}"))
            .with_hint("finish it, and run the command again"));
    }
    let is_on_branch = current_branch(&worktree.path)?.as_ref() == Some(branch);
    worktree.head()?.filter(|_| is_on_branch).ok_or_else(|| {
        let switch = Hint::from("git -C").args([&*path, "switch", branch]);
        trouble(format!("the task's worktree is no longer on {branch}"))
            .with_hint(switch.because("then merge what was done elsewhere"))
    })
}

/// Says what to do after a failed test, and names files that would pass for work next time.
fn advise(task: &Task<'_>, worktree: &Worktree, before: &str, mut error: Error) -> Error {
    if error.kind != ErrorKind::Test {
        return error;
    }
    let changed = || {
        task.repo()
            .changed_paths(before, &task.snapshot(worktree, None)?.tree()?)
    };
    if let Some(paths) = changed().ok().filter(|paths| !paths.is_empty()) {
        error.message += &format!(
            "; changed meanwhile, and now part of the task: {}",
            some_of(&paths)
        );
    }
    error.with_hint(format!(
        "nothing was merged: fix it in {}, and run the command again",
        worktree.path.display()
    ))
}
