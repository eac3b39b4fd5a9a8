//! The files in which a task would conflict with its base now, uncommitted work included.
//!
//! Finding them takes several calls of git, so the answer is kept with a digest of all that it
//! depends on, and a listing computes it again only for the tasks that have changed.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::git::{as_path, fields, git_error, lossy};
use super::record::replace;
use super::repo::FALLBACK_IDENTITY;
use super::store::Task;
use super::summary::{Commits, Summary};
use super::worktree::Worktree;
use crate::model::{Result, sha256_hex};

const CACHE_FILE: &str = "conflicts.json";
/// A file can change twice within one tick of its file system's clock and show the same time. These
/// are longer than a tick where times have fractions of a second, and where they do not.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
struct Cached {
    /// Of the task's head and its changed files.
    digest: String,
    /// A commit of all that.
    work: String,
    base: String,
    conflicts: Vec<String>,
}

/// What git makes of merging two commits.
pub struct TrialMerge {
    pub tree: String,
    /// `None` if the merge is clean.
    pub conflicts: Option<Vec<String>>,
}

impl Worktree {
    /// Merges two commits without changing any file, index or ref.
    pub fn trial_merge(&self, onto: &str, work: &str) -> Result<TrialMerge> {
        let merge = "merge-tree --write-tree -z --name-only --no-messages";
        let (is_clean, output) = self.git(merge, &[onto, work]).answer()?;
        let mut fields = fields(&output).map(lossy);
        let tree = fields.next();
        Ok(TrialMerge {
            tree: tree.ok_or_else(|| git_error("git merge-tree gave no result"))?,
            conflicts: (!is_clean).then(|| fields.collect()),
        })
    }

    /// Changes whenever one of `paths` does. `None` if one has changed too lately to be sure of that.
    fn stamp(&self, paths: &[Vec<u8>]) -> Option<String> {
        let stamp = |path: &Vec<u8>| {
            let name = path.escape_ascii();
            let Ok(file) = self.path.join(as_path(path)).symlink_metadata() else {
                return Some(format!("{name} is gone\n"));
            };
            let changed = Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
            let tick = if file.ctime_nsec() == 0 {
                COARSE_TICK
            } else {
                FINE_TICK
            };
            let is_settled = SystemTime::UNIX_EPOCH + changed + tick < SystemTime::now();
            is_settled.then(|| format!("{name} {changed:?} {} {}\n", file.ino(), file.len()))
        };
        paths.iter().map(stamp).collect()
    }
}

impl Task<'_> {
    pub fn conflicts(&self, summary: &Summary, commits: &Commits) -> Result<Vec<String>> {
        if commits.behind == Some(0) {
            return Ok(Vec::new());
        }
        let worktree = self.require_worktree()?;
        let base = self.repo().tip(&self.record.base)?;
        let base = base.ok_or_else(|| git_error("the base no longer exists"))?;
        if let Some(merging) = worktree.merge_head()? {
            return self.conflicts_during_merge(&worktree, &base, [&commits.head, &merging]);
        }
        let stamp = worktree.stamp(&summary.changed);
        let digest = stamp.map(|stamp| format!("{} {stamp}", commits.head));
        let digest = digest.map(|all| sha256_hex(all.as_bytes()));
        let file = self.dir.join(CACHE_FILE);
        let cached = serde_json::from_slice::<Cached>(&std::fs::read(&file).unwrap_or_default());
        let merge = |work: String| -> Result<_> { Ok((worktree.trial_merge(&base, &work)?, work)) };
        let merged = match cached.ok().filter(|it| Some(&it.digest) == digest.as_ref()) {
            Some(cached) if cached.base == base => return Ok(cached.conflicts),
            // This fails if git has pruned the commit since.
            Some(cached) => merge(cached.work).ok(),
            None => None,
        };
        let (trial, work) = match merged {
            Some(merged) => merged,
            None => merge(self.commit_of_work(&worktree, summary, &commits.head)?)?,
        };
        let conflicts = trial.conflicts.unwrap_or_default();
        if let Some(digest) = digest {
            let cached = Cached {
                digest,
                work,
                base,
                conflicts: conflicts.clone(),
            };
            let _ = replace(&file, |file| Ok(serde_json::to_writer(file, &cached)?));
        }
        Ok(conflicts)
    }

    /// A commit that holds the task's work, whether or not the task has committed it.
    fn commit_of_work(&self, worktree: &Worktree, summary: &Summary, head: &str) -> Result<String> {
        match &self.record.overlay {
            Some(overlay) => scratch_commit(worktree, &overlay.from, &[head]),
            None if summary.changed.is_empty() => Ok(head.into()),
            None => {
                // `git status` has just found what changed, so the files are not searched again.
                let files = worktree.copy_index(&self.dir)?;
                let changed = summary.changed.iter().map(Vec::as_slice);
                files.update(&["--add", "--remove", "--replace"], changed)?;
                scratch_commit(worktree, &files.tree()?, &[head])
            }
        }
    }

    /// What is unresolved in the open merge, and what will conflict with the base after it.
    fn conflicts_during_merge(
        &self,
        worktree: &Worktree,
        base: &str,
        parents: [&str; 2],
    ) -> Result<Vec<String>> {
        let tree = self.stage_all(worktree, None)?.tree()?;
        let work = scratch_commit(worktree, &tree, &parents)?;
        let mut conflicts = self.unresolved(worktree, &tree, parents)?;
        conflicts.extend(
            worktree
                .trial_merge(base, &work)?
                .conflicts
                .unwrap_or_default(),
        );
        conflicts.sort();
        conflicts.dedup();
        Ok(conflicts)
    }

    /// The files of an open merge of `parents` that are not resolved in `tree`: those with new
    /// markers, and those that are still as git left them. An agent whose sandbox keeps it out of
    /// the git directory cannot stage a file, so editing one is enough.
    pub fn unresolved(
        &self,
        worktree: &Worktree,
        tree: &str,
        parents: [&str; 2],
    ) -> Result<Vec<String>> {
        let repo = self.repo();
        let mut unresolved = worktree.unmerged()?;
        if let Some(as_left) = worktree.resolve("AUTO_MERGE")? {
            let edited = repo.changed_paths(&as_left, tree)?;
            unresolved.retain(|path| !edited.contains(path));
        }
        let [ours, theirs] = parents.map(|parent| repo.files_with_new_markers(parent, tree));
        let theirs = theirs?;
        unresolved.extend(ours?.into_iter().filter(|path| theirs.contains(path)));
        unresolved.sort();
        unresolved.dedup();
        Ok(unresolved)
    }
}

/// A commit that no ref will ever name. Its date is fixed, so the same work makes no new object.
fn scratch_commit(worktree: &Worktree, tree: &str, parents: &[&str]) -> Result<String> {
    let commit = worktree.git("commit-tree --no-gpg-sign -m scratch", &[tree]);
    let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "@4000000000 +0000"));
    let commit = commit.args(parents.iter().flat_map(|parent| ["-p", parent]));
    commit.envs(FALLBACK_IDENTITY).envs(dates).line()
}
