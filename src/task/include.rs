//! `.worktreeinclude`: untracked files, such as `.env`, that a new worktree needs.
//!
//! git reads the file, so its syntax is exactly that of `.gitignore`.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use std::{fs, io};

use anyhow::Context as _;

use super::git::{as_path, fields, git, lossy, trouble};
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
            return Err(trouble(format!(
                "git cannot read {FILE}, which seems to be in UTF-16"
            ))
            .with_hint("save it as UTF-8"));
        }
        let listing = git(
            source,
            &[
                "ls-files",
                "-z",
                "--others",
                "--ignored",
                "--exclude-from",
                FILE,
            ],
        );
        let listing = listing.bytes()?;
        let mut copied = HashSet::new();
        for name in fields(&listing).filter(|name| !as_path(name).starts_with(WORKTREES)) {
            let path = as_path(name);
            if name.ends_with(b"/") {
                self.warn(format!(
                    "{} is a repository, and was not copied",
                    path.display()
                ));
                continue;
            }
            copy(source, &worktree.path, path)
                .with_context(|| format!("cannot copy {} into the worktree", path.display()))?;
            copied.insert(lossy(name));
        }
        let mut visible = worktree.git(&UNTRACKED).names()?;
        visible.retain(|name| copied.contains(name));
        self.record.borrowed = visible;
        self.save()
    }
}

/// Copies a file or a link whole or not at all, and never over or through anything.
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
    // Beside the worktree, where half a file cannot pass for work.
    let mut source = File::open(from)?;
    let staged = sys::stage_file(worktree.parent().unwrap_or(worktree), |file| {
        io::copy(&mut source, file)?;
        file.set_permissions(source.metadata()?.permissions())
    })?;
    Ok(staged.persist(to)?)
}
