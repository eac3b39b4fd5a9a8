//! `.worktreeinclude`: untracked files, such as `.env`, that a new worktree needs.
//!
//! git reads the file, so its syntax is exactly that of `.gitignore`.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use std::{fs, io};

use anyhow::Context as _;

use super::git::{as_path, fields, lossy, refuse};
use super::repo::WORKTREES;
use super::store::Task;
use super::worktree::{UNTRACKED, Worktree};
use crate::model::Result;
use crate::sys;

const FILE: &str = ".worktreeinclude";

impl Task<'_> {
    /// Copies the files in from the caller's checkout, and notes those that git does not ignore.
    pub fn include_files(&mut self, worktree: &Worktree) -> Result<()> {
        let repo = self.repo();
        let mut checkouts = [&repo.here, &repo.root].into_iter();
        let Some(source) = checkouts.find(|dir| dir.join(FILE).is_file()) else {
            return Ok(());
        };
        if fs::read(source.join(FILE)).is_ok_and(|rules| rules.contains(&0)) {
            let message = format!("git cannot read {FILE}, which seems to be in UTF-16");
            return refuse(message, "save it as UTF-8");
        }
        let list = "ls-files -z --others --ignored --exclude-from";
        let listing = repo.git_in(source, list, &[FILE]).bytes()?;
        let mut copied = HashSet::new();
        for name in fields(&listing).filter(|name| !as_path(name).starts_with(WORKTREES)) {
            let path = lossy(name);
            if path.ends_with('/') {
                self.warn(format!("{path} is a repository, and was not copied"));
                continue;
            }
            copy(source, &worktree.path, as_path(name))
                .with_context(|| format!("cannot copy {path} into the worktree"))?;
            copied.insert(path);
        }
        let mut visible = worktree.git(UNTRACKED, &[]).names()?;
        visible.retain(|name| copied.contains(name));
        self.record.copied = visible;
        self.save()
    }
}

/// Copies a file or a symlink atomically. It never overwrites a file or writes through a symlink.
fn copy(source: &Path, worktree: &Path, path: &Path) -> io::Result<()> {
    let (from, to) = (source.join(path), worktree.join(path));
    let mut folders = path
        .ancestors()
        .skip(1)
        .filter(|folder| !folder.as_os_str().is_empty());
    if to.symlink_metadata().is_ok() || folders.any(|folder| worktree.join(folder).is_symlink()) {
        return Ok(());
    }
    fs::create_dir_all(to.parent().unwrap_or(worktree))?;
    if from.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    // The copy is made outside the worktree, so that a partial one is never taken for the task's
    // work.
    let mut source = File::open(from)?;
    let staged = sys::stage_file(worktree.parent().unwrap_or(worktree), |file| {
        io::copy(&mut source, file)?;
        file.set_permissions(source.metadata()?.permissions())
    })?;
    Ok(staged.persist(to)?)
}
