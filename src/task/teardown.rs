//! Removing a task. Every step is safe to repeat.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::Context as _;

use super::git::trouble;
use super::record::Stage;
use super::repo::WORKTREES;
use super::store::Task;
use crate::model::{Hint, Result};
use crate::sys::Lock;

impl Task<'_> {
    /// Refuses a worktree that its user has locked, or that has another inside it.
    pub fn require_removable(&self) -> Result<()> {
        let path = self.path();
        let mut others = self
            .repo()
            .checkouts()?
            .into_iter()
            .map(|checkout| checkout.path);
        if let Some(inner) =
            others.find(|other| *other != path && other.starts_with(&path) && other.exists())
        {
            return Err(trouble(format!(
                "the task's worktree holds another, {}",
                inner.display()
            ))
            .with_hint("move or remove that with git worktree, and run the command again"));
        }
        if !self
            .worktree()?
            .is_some_and(|worktree| worktree.git_dir.join("locked").exists())
        {
            return Ok(());
        }
        let unlock = Hint::from("git worktree unlock").args([&*path.to_string_lossy()]);
        Err(trouble(format!("the worktree {} is locked", path.display())).with_hint(unlock))
    }

    /// Takes a task that is merging or aborting to its end.
    pub fn tear_down(&mut self, lock: &Lock) -> Result<()> {
        if !self.record.has_ended() {
            self.record.exit_code = self.activity()?.exit_code;
            self.end_terminal()?;
            self.save_log()?;
            self.lift_overlay(lock)?;
            self.rescue(lock)?;
            let is_merged = self.record.stage == Stage::Merging;
            if is_merged {
                self.hand_over_dependants()?;
            }
            self.remove_worktree(lock)?;
            self.remove_branch(lock)?;
            self.enter(if is_merged {
                Stage::Merged
            } else {
                Stage::Aborted
            })?;
        }
        self.archive()
    }

    /// Tasks that were started from this one go on to its base.
    fn hand_over_dependants(&mut self) -> Result<()> {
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

    fn trash(&self) -> PathBuf {
        self.repo()
            .root
            .join(WORKTREES)
            .join(format!(".removing-{}", self.id()))
    }

    pub fn remove_worktree(&mut self, lock: &Lock) -> Result<()> {
        let (repo, path, trash) = (self.repo(), self.path(), self.trash());
        let layout = self.store.lock_layout()?;
        if path.exists() {
            // In one step, because half a worktree would pass for work that deletes files.
            let moved = remove_all(&trash).and_then(|()| fs::rename(&path, &trash));
            moved.with_context(|| format!("cannot remove {}", path.display()))?;
        }
        let top = repo.root.join(WORKTREES);
        // git knows it by its real path, which differs if the folder above is a link.
        let real = top
            .canonicalize()
            .unwrap_or_else(|_| top.clone())
            .join(&self.record.branch);
        if repo
            .checkouts()?
            .iter()
            .any(|checkout| checkout.path == real)
        {
            // Not `prune`, which would also forget the user's worktrees on unmounted disks.
            repo.git(&["worktree", "remove", "--force", "--force"])
                .args([&real])
                .finishing(lock)
                .run()?;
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

    pub fn remove_branch(&mut self, lock: &Lock) -> Result<()> {
        let (repo, branch) = (self.repo(), self.record.branch.clone());
        let _layout = self.store.lock_layout()?;
        let _ = fs::remove_dir(repo.root.join(WORKTREES));
        if repo.tip(&branch)?.is_none() {
            return Ok(());
        }
        match repo
            .checkouts()?
            .iter()
            .find(|checkout| checkout.branch.as_ref() == Some(&branch))
        {
            Some(user) => self.warn(format!(
                "the branch stays, since {} has it checked out",
                user.path.display()
            )),
            None => repo
                .git(&["branch", "--delete", "--force", &branch])
                .finishing(lock)
                .run()?,
        }
        Ok(())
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
