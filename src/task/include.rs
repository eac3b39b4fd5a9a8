//! `.worktreeinclude`: untracked files, such as `.env`, that a new worktree needs.
//!
//! git reads the file, so its syntax is exactly that of `.gitignore`.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use anyhow::Context as _;

use super::git::{as_path, fields, lossy, refuse};
use super::repo::WORKTREES;
use super::store::Task;
use super::worktree::{UNTRACKED, Worktree};
use crate::model::Result;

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

    /// The ignored files and directories of the caller's checkout that the worktree lacks.
    pub fn not_copied(&self) -> Result<Vec<String>> {
        let repo = self.repo();
        let source = Worktree::at(&repo.here, repo.timeout);
        let mut ignored = source.map_or(Ok(Vec::new()), |source| source.ignored_by_name())?;
        ignored.retain(|name| {
            !Path::new(name).starts_with(WORKTREES)
                && self.path().join(name).symlink_metadata().is_err()
        });
        Ok(ignored)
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
    // work. `fs::copy` makes a reflink on the file systems that have them.
    let outside = worktree.parent().unwrap_or(worktree);
    let staged = tempfile::Builder::new().make_in(outside, |path| fs::copy(&from, path))?;
    Ok(staged.into_temp_path().persist(to)?)
}
