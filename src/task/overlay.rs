//! The overlay: a merge's files, put into the task's worktree for a test and removed afterwards.
//!
//! The test has to run there to find what `--setup` installed. HEAD and the index do not change.

use std::collections::HashSet;
use std::time::Duration;

use super::git::{as_path, fields, lossy, refuse};
use super::record::Overlay;
use super::repo::Repo;
use super::store::{Task, TaskStore};
use super::worktree::{TempIndex, Worktree};
use crate::model::Result;
use crate::sys::Lock;

/// The mode of a submodule's entry in a tree.
pub const GITLINK: &str = "160000";
const ABSENT: &str = "000000";
/// Changes the files from one tree to another. Sparse-checkout rules are off, because they would
/// delete the files that the task has made outside them.
const SWITCH: &str = "read-tree -m -u --no-recurse-submodules --no-sparse-checkout";

/// A path that differs between two trees.
pub struct Difference {
    pub path: Vec<u8>,
    old_mode: String,
    old_id: String,
}

impl Difference {
    pub fn is_addition(&self) -> bool {
        self.old_mode == ABSENT
    }
}

impl Repo {
    /// Each path that differs between two trees, with its modes and the ids of its contents.
    pub fn raw_diff(&self, from: &str, to: &str) -> Result<Vec<u8>> {
        let diff = "diff-tree -r -z --no-renames --ignore-submodules=none";
        self.git(diff, &[from, to, "--"]).bytes()
    }

    pub fn differences(&self, from: &str, to: &str) -> Result<Vec<Difference>> {
        let listing = self.raw_diff(from, to)?;
        let mut fields = fields(&listing);
        let next = || {
            let (header, path) = (lossy(fields.next()?), fields.next()?.into());
            let mut words = header.trim_start_matches(':').split(' ').map(String::from);
            Some(Difference {
                path,
                old_mode: words.next()?,
                old_id: words.nth(1)?,
            })
        };
        Ok(std::iter::from_fn(next).collect())
    }

    pub fn changed_paths(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let differences = self.differences(from, to)?;
        Ok(differences.iter().map(|each| lossy(&each.path)).collect())
    }
}

impl TaskStore {
    /// A task to be read. If a killed `complete` has left an overlay, that is removed first.
    pub fn inspect(&self, branch: &str) -> Result<Task<'_>> {
        let mut task = self.latest(branch)?;
        if task.record.overlay.is_none() {
            return Ok(task);
        }
        // The lock stays held for a moment after a kill, until the test has been stopped.
        match self.lock_task(branch, Duration::from_millis(200))? {
            Some(lock) => {
                task = self.latest(branch)?;
                task.remove_overlay(&lock)?;
            }
            None => {
                task.warn("a merge is being tested there, so the base's changes show as the task's")
            }
        }
        Ok(task)
    }
}

impl Task<'_> {
    /// Changes the worktree's files, and the index `files`, to the tree `merged`.
    pub fn apply_overlay(
        &mut self,
        worktree: &Worktree,
        files: &TempIndex,
        merged: &str,
        lock: &Lock,
    ) -> Result<()> {
        let own = files.tree()?;
        if own == merged {
            return Ok(());
        }
        let differences = self.repo().differences(&own, merged)?;
        let obstacle = moved_submodule(worktree, &differences);
        if let Some(obstacle) = obstacle.or_else(|| file_in_the_way(worktree, &differences)) {
            let merge = self.git_hint(["merge", &self.record.base]);
            let message = format!("the merge cannot be tested in the task's worktree: {obstacle}");
            return refuse(message, merge.after("bring the base into the task first"));
        }
        self.record.overlay = Some(Overlay {
            head: worktree.head()?,
            from: own.clone(),
            to: merged.into(),
        });
        self.save()?;
        let switch = files.git(SWITCH, &[&own, merged]);
        switch.finishing(lock).without_timeout().run()
    }

    /// Puts the task's own files back, except for any that somebody has changed since.
    pub fn remove_overlay(&mut self, lock: &Lock) -> Result<()> {
        let Some(Overlay { from, to, head }) = self.record.overlay.clone() else {
            return Ok(());
        };
        // If someone has committed or begun a merge there since, the files are theirs to keep.
        if let Some(worktree) = self.worktree()?
            && worktree.head()? == head
            && worktree.operation().is_none()
        {
            let files = self.stage_all(&worktree, Some(&to))?;
            let now = files.tree()?;
            let edited = self.repo().differences(&to, &now)?;
            let edited: HashSet<_> = edited.into_iter().map(|each| each.path).collect();
            let mut applied = self.repo().differences(&from, &to)?;
            applied.retain(|each| !edited.contains(&each.path));
            let entries = Vec::from_iter(applied.iter().map(|each| {
                let header = format!("{} {}\t", each.old_mode, each.old_id);
                [header.as_bytes(), &each.path].concat()
            }));
            let wanted = worktree.copy_index(&self.dir)?;
            wanted.git("read-tree", &[&now]).run()?;
            wanted.update(&["--index-info"], entries.iter().map(Vec::as_slice))?;
            let switch = files.git(SWITCH, &[&now, &wanted.tree()?]);
            switch.finishing(lock).without_timeout().run()?;
        }
        self.record.overlay = None;
        self.save()
    }
}

/// Fails if applying `differences` would overwrite a file that git does not track.
pub fn require_no_file_in_the_way(worktree: &Worktree, differences: &[Difference]) -> Result<()> {
    let hint = "move it away, and run the command again";
    file_in_the_way(worktree, differences).map_or(Ok(()), |obstacle| refuse(obstacle, hint))
}

/// Describes a submodule that the overlay would leave out of date.
fn moved_submodule(worktree: &Worktree, differences: &[Difference]) -> Option<String> {
    let submodules = differences.iter().filter(|each| each.old_mode == GITLINK);
    let mut paths = submodules.map(|each| as_path(&each.path));
    let path = paths.find(|path| worktree.path.join(path).join(".git").exists())?;
    Some(format!(
        "the base has moved the submodule {}",
        path.display()
    ))
}

/// Describes a file that the overlay would silently overwrite.
fn file_in_the_way(worktree: &Worktree, differences: &[Difference]) -> Option<String> {
    let existing = differences.iter().filter(|each| !each.is_addition());
    let changed: HashSet<_> = existing.map(|each| as_path(&each.path)).collect();
    differences.iter().find_map(|each| {
        let path = as_path(&each.path);
        let is_in_the_way = |entry: &&std::path::Path| {
            let Ok(found) = worktree.path.join(entry).symlink_metadata() else {
                return false;
            };
            match found.is_dir() {
                true => *entry == path && !changed.iter().any(|inner| inner.starts_with(path)),
                false => !changed.contains(entry),
            }
        };
        let mut candidates = path.ancestors().filter(|_| each.is_addition());
        let file = candidates.find(is_in_the_way)?.display();
        Some(format!("the base would overwrite the ignored file {file}"))
    })
}
