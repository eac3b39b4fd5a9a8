//! Aborting a task, and removing one that is aborted or merged. Every step is safe to repeat.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::Context as _;

use super::ShowProgress;
use super::git::refuse;
use super::record::Stage;
use super::repo::WORKTREES;
use super::store::{Task, TaskStore};
use crate::model::{ErrorKind, Hint, Result};
use crate::sys::Lock;
use crate::text::{Excerpt, Limits, one_line};

/// What a warning quotes of a teardown that failed.
const TEARDOWN_OUTPUT: Limits = Limits::tail(5, 1 << 10);

impl TaskStore {
    /// Stops the task's agent, saves its work under a ref, and removes it.
    pub fn abort(
        &self,
        branch: &str,
        teardown: Option<String>,
        progress: ShowProgress<'_>,
    ) -> Result<Task<'_>> {
        let (mut task, lock) = self.claim(branch)?;
        let before = task.record.stage;
        if before == Stage::Creating {
            task.clear_half_checkout(&lock)?;
        }
        if before < Stage::Merging {
            task.require_removable()?;
            task.undo_trial_commit(&lock)?;
            // A `complete` that was killed may have merged it already, and that is not undone.
            let stage = if task.has_landed()? {
                Stage::Merging
            } else {
                task.record.teardown = self.flag_or_default(teardown, |file| file.teardown)?;
                Stage::Aborting
            };
            task.enter(stage)?;
        }
        if let Err(error) = task.tear_down(&lock, progress) {
            // Nothing is removed before the work is saved, so until then the task can go on.
            if task.record.recovery_ref.is_none() {
                task.enter(before)?;
            }
            return Err(error);
        }
        Ok(task)
    }
}

impl Task<'_> {
    /// Refuses a worktree that its user has locked, or that has another inside it.
    pub fn require_removable(&self) -> Result<()> {
        let path = self.path();
        let checkouts = self.repo().checkouts()?;
        let mut others = checkouts.into_iter().map(|checkout| checkout.path);
        let is_inside = |other: &PathBuf| *other != path && other.starts_with(&path);
        if let Some(inner) = others.find(|other| is_inside(other) && other.exists()) {
            let message = format!("the task's worktree holds another, {}", inner.display());
            let hint = "move or remove that with git worktree, and run the command again";
            return refuse(message, hint);
        }
        let worktree = self.worktree()?;
        if worktree.is_some_and(|worktree| worktree.git_dir.join("locked").exists()) {
            let unlock = Hint::from("git worktree unlock").args([&*path.to_string_lossy()]);
            return refuse(format!("the worktree {} is locked", path.display()), unlock);
        }
        Ok(())
    }

    /// Finishes a task whose stage is `Merging`, `Keeping` or `Aborting`.
    pub fn tear_down(&mut self, lock: &Lock, progress: ShowProgress<'_>) -> Result<()> {
        if !self.record.has_ended() {
            self.record.exit_code = self.activity()?.exit_code;
            self.end_terminal()?;
            self.save_log()?;
            self.remove_overlay(lock)?;
            self.save_work(lock)?;
            self.run_teardown(lock, progress)?;
            let end = match self.record.stage {
                Stage::Merging => self.retarget_dependants().map(|()| Stage::Merged)?,
                Stage::Keeping => Stage::Kept,
                _ => Stage::Aborted,
            };
            self.remove_worktree(lock)?;
            self.remove_branch(lock)?;
            self.enter(end)?;
        }
        if let Some(terminal) = self.terminal()? {
            self.label_terminal(&terminal);
        }
        self.archive()
    }

    /// Runs the user's clean-up. The work is saved by now, so a failure is only a warning.
    fn run_teardown(&mut self, lock: &Lock, progress: ShowProgress<'_>) -> Result<()> {
        let Some(command) = self
            .record
            .teardown
            .clone()
            .filter(|_| self.path().exists())
        else {
            return Ok(());
        };
        let timeout = Some(self.repo().timeout.0);
        match self.run_script("teardown", &command, timeout, progress, lock) {
            Err(failure) if failure.error.kind != ErrorKind::Test => return Err(failure.error),
            Err(failure) => {
                let output = failure
                    .output
                    .map(|output| output.cut.text)
                    .unwrap_or_default();
                let said = Excerpt::of(&output, TEARDOWN_OUTPUT).text;
                self.warn(format!("{}: {}", failure.error, one_line(&said)));
            }
            Ok(()) => {}
        }
        self.record.teardown = None;
        self.save()
    }

    /// Gives this task's base to the tasks that were started from its branch.
    fn retarget_dependants(&mut self) -> Result<()> {
        let (store, base) = (self.store, self.record.base.clone());
        for other in store.all().0 {
            let branch = other.record.branch;
            if other.record.base == self.record.branch
                && let Some(_lock) = store.lock_task(&branch, Duration::from_secs(1))?
                && let Some(mut other) = store.live(&branch)?
            {
                other.record.base = base.clone();
                other.save()?;
                self.warn(format!("the base of {branch} is now {base}"));
            }
        }
        Ok(())
    }

    pub fn remove_worktree(&mut self, lock: &Lock) -> Result<()> {
        let (repo, path) = (self.repo(), self.path());
        let top = repo.root.join(WORKTREES);
        let trash = top.join(format!(".removing-{}", self.id()));
        let layout = self.store.lock_layout()?;
        if path.exists() {
            // It is renamed first, because a half-deleted worktree would look like work that
            // deletes files.
            let moved = remove_all(&trash).and_then(|()| fs::rename(&path, &trash));
            moved.with_context(|| format!("cannot remove {}", path.display()))?;
        }
        // git knows it by its real path, which differs if `.worktrees` is a symlink.
        let real = top.canonicalize().unwrap_or_else(|_| top.clone());
        let real = real.join(&self.record.branch);
        if repo.checkouts()?.iter().any(|each| each.path == real) {
            // `git worktree prune` would also forget the user's worktrees on unmounted disks.
            let remove = repo.git("worktree remove --force --force", &[]);
            remove.args([&real]).finishing(lock).run()?;
        }
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != top) {
            let _ = fs::remove_dir(folder);
        }
        drop(layout);
        if let Err(error) = remove_all(&trash) {
            self.warn(format!(
                "{} is no longer needed, and cannot be deleted: {error}",
                trash.display()
            ));
        }
        Ok(())
    }

    /// Deletes its branch, unless that is kept, or was there before the task and is not merged.
    pub fn remove_branch(&mut self, lock: &Lock) -> Result<()> {
        let (repo, branch) = (self.repo(), self.record.branch.clone());
        let _layout = self.store.lock_layout()?;
        let _ = fs::remove_dir(repo.root.join(WORKTREES));
        let stays = match self.record.stage {
            Stage::Merging => false,
            Stage::Keeping => true,
            _ => self.record.taken_at.is_some(),
        };
        if stays || repo.tip(&branch)?.is_none() {
            return Ok(());
        }
        let mut checkouts = repo.checkouts()?.into_iter();
        if let Some(user) = checkouts.find(|each| each.branch.as_ref() == Some(&branch)) {
            let path = user.path.display();
            self.warn(format!("the branch stays, since {path} has it checked out"));
            return Ok(());
        }
        let delete = repo.git("branch --delete --force", &[&branch]);
        delete.finishing(lock).run()
    }
}

/// Deletes a folder if it exists, with any read-only folders that a build tool has made in it.
fn remove_all(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            make_writable(folder);
            fs::remove_dir_all(folder)
        }
        outcome => outcome,
    }
}

fn make_writable(folder: &Path) {
    let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}
