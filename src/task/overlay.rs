//! Showing a merge in a task's own worktree while it is tested, and taking it away again.
//!
//! Only there does a test find what `--setup` installed. Only files change: HEAD and the index stay.

use std::collections::HashSet;
use std::time::Duration;

use super::git::{as_path, fields, lossy, trouble};
use super::record::Overlay;
use super::repo::Repo;
use super::store::{Task, TaskStore};
use super::worktree::{Snapshot, Worktree};
use crate::model::{Hint, Result};
use crate::sys::Lock;

/// The mode of a submodule's entry in a tree.
pub const GITLINK: &str = "160000";
const ABSENT: &str = "000000";
/// A sparse checkout's rules would delete the files that the task has made outside them.
const SWITCH: [&str; 5] = [
    "read-tree",
    "-m",
    "-u",
    "--no-recurse-submodules",
    "--no-sparse-checkout",
];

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
    pub fn differences(&self, from: &str, to: &str) -> Result<Vec<Difference>> {
        let raw = [
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            from,
            to,
        ];
        let listing = self.git(&raw).bytes()?;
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
        Ok(self
            .differences(from, to)?
            .iter()
            .map(|each| lossy(&each.path))
            .collect())
    }
}

impl TaskStore {
    /// A task to look at, without the merge that a killed `complete` may have left in its files.
    pub fn inspect(&self, branch: &str) -> Result<Task<'_>> {
        let mut task = self.latest(branch)?;
        if task.record.overlay.is_none() {
            return Ok(task);
        }
        // The lock stays held for a moment after a kill, until the test has been stopped.
        match self.lock_task(branch, Duration::from_millis(200))? {
            Some(lock) => {
                task = self.latest(branch)?;
                task.lift_overlay(&lock)?;
            }
            None => {
                task.warn("a merge is being tested there, so the base's changes show as the task's")
            }
        }
        Ok(task)
    }
}

impl Task<'_> {
    /// Makes the worktree's files, and the snapshot of them, those of the tree `merged`.
    pub fn lay_overlay(
        &mut self,
        worktree: &Worktree,
        files: &Snapshot,
        merged: &str,
        lock: &Lock,
    ) -> Result<()> {
        let own = files.tree()?;
        if own == merged {
            return Ok(());
        }
        let differences = self.repo().differences(&own, merged)?;
        if let Some(obstacle) = obstacle(worktree, &differences) {
            let merge = Hint::from("git -C").args([
                &*worktree.path.to_string_lossy(),
                "merge",
                &self.record.base,
            ]);
            let message = format!("the merge cannot be tested in the task's worktree: {obstacle}");
            return Err(
                trouble(message).with_hint(merge.after("bring the base into the task first"))
            );
        }
        self.record.overlay = Some(Overlay {
            head: worktree.head()?,
            from: own.clone(),
            to: merged.into(),
        });
        self.save()?;
        files
            .git(&SWITCH)
            .args([&own, merged])
            .finishing(lock)
            .run()
    }

    /// Puts the task's own files back, except for any that somebody has changed since.
    pub fn lift_overlay(&mut self, lock: &Lock) -> Result<()> {
        let Some(Overlay { from, to, head }) = self.record.overlay.clone() else {
            return Ok(());
        };
        // Whoever has committed or merged there since a kill has made the files their own.
        if let Some(worktree) = self.worktree()?
            && worktree.head()? == head
            && worktree.operation().is_none()
        {
            let files = self.snapshot(&worktree, Some(&to))?;
            let now = files.tree()?;
            let edited = self.repo().differences(&to, &now)?;
            let edited: HashSet<_> = edited.into_iter().map(|each| each.path).collect();
            let mut laid = self.repo().differences(&from, &to)?;
            laid.retain(|each| !edited.contains(&each.path));
            let entry = |each: &Difference| {
                [
                    format!("{} {}\t", each.old_mode, each.old_id).as_bytes(),
                    &each.path,
                ]
                .concat()
            };
            let entries = Vec::from_iter(laid.iter().map(entry));
            let wanted = worktree.staged(&self.dir)?;
            wanted.git(&["read-tree", &now]).run()?;
            wanted.update(&["--index-info"], entries.iter().map(Vec::as_slice))?;
            files
                .git(&SWITCH)
                .args([now, wanted.tree()?])
                .finishing(lock)
                .run()?;
        }
        self.record.overlay = None;
        self.save()
    }
}

/// What git would overwrite without asking, or leave out of date.
fn obstacle(worktree: &Worktree, differences: &[Difference]) -> Option<String> {
    let changed: HashSet<_> = differences
        .iter()
        .filter(|each| !each.is_addition())
        .map(|each| as_path(&each.path))
        .collect();
    differences.iter().find_map(|each| {
        let path = as_path(&each.path);
        if each.old_mode == GITLINK && worktree.path.join(path).join(".git").exists() {
            return Some(format!(
                "the base has moved the submodule {}",
                path.display()
            ));
        }
        let is_in_the_way = |place: &&std::path::Path| {
            let Ok(found) = worktree.path.join(place).symlink_metadata() else {
                return false;
            };
            match found.is_dir() {
                true => *place == path && !changed.iter().any(|inner| inner.starts_with(path)),
                false => !changed.contains(place),
            }
        };
        let place = path
            .ancestors()
            .filter(|_| each.is_addition())
            .find(is_in_the_way)?;
        Some(format!(
            "the base would overwrite the ignored file {}",
            place.display()
        ))
    })
}
