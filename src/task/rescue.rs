//! Making all of a task's work reachable from a ref, before its worktree and branch go.

use std::path::Path;

use super::git::git;
use super::record::{Change, Stage};
use super::repo::Repo;
use super::some_of;
use super::store::Task;
use crate::model::Result;
use crate::sys::Lock;

/// A commit of `tree` with every one of `tips` in its history, made without hooks or signing.
pub fn commit_all(
    repo: &Repo,
    dir: &Path,
    tree: &str,
    tips: Vec<String>,
    message: &str,
) -> Result<String> {
    // git drops a parent that is given twice.
    let parents = tips.iter().flat_map(|tip| ["-p", tip]);
    let commit = git(dir, &["commit-tree", "--no-gpg-sign", "-m", message, tree]);
    let identity = match dir == repo.root {
        true => repo.stand_in(),
        false => &super::repo::STAND_IN,
    };
    commit.args(parents).envs(identity.iter().copied()).line()
}

impl Task<'_> {
    /// Saves whatever the base does not have; for an abort, everything. Safe to repeat.
    pub fn rescue(&mut self, lock: &Lock) -> Result<()> {
        let (repo, branch) = (self.repo(), self.record.branch.clone());
        let landing = self
            .record
            .landing
            .clone()
            .filter(|_| self.record.stage == Stage::Merging);
        let kind = if landing.is_some() {
            "leftover"
        } else {
            "aborted"
        };
        // Flat, because refs for the tasks `a` and `a/b` must not become file and folder.
        let name = format!(
            "refs/pairmux/{kind}/{}-{}",
            branch.replace('/', "-"),
            self.id()
        );
        let earlier = repo.resolve(&name)?;
        let mut tips = Vec::from_iter(repo.tip(&branch)?);
        let mut files = None;
        if let Some(worktree) = self.worktree()? {
            tips.extend(worktree.head()?);
            // An abort keeps the borrowed files too, since the agent may have edited them.
            let left_out = if landing.is_some() {
                self.record.borrowed.clone()
            } else {
                Vec::new()
            };
            let tree = worktree.snapshot(&self.dir, None, &left_out)?.tree()?;
            self.rescue_nested(&worktree, &tree, lock)?;
            self.record.ignored = [worktree.ignored()?, left_out].concat();
            // An index with conflicts has no tree, and nothing that the commits lack.
            let staged = worktree.staged(&self.dir)?.tree().ok();
            if let (None, Some(staged), Some(head)) = (&landing, staged, tips.last().cloned())
                && staged != tree
                && staged != repo.tree_of(&head)?
            {
                tips.push(commit_all(
                    repo,
                    &repo.root,
                    &staged,
                    vec![head],
                    "What was staged",
                )?);
            }
            tips.extend(worktree.autostashes());
            files = Some(tree);
        }
        // The first tip is the one whose files count if there is no worktree.
        let at = if files.is_some() { tips.len() } else { 0 };
        tips.splice(at..at, earlier);
        if let Some(landing) = &landing {
            let from = repo
                .git(&["merge-base", &landing.onto, &landing.work])
                .line()?;
            self.record.work = Some(Change {
                from,
                to: landing.work.clone(),
            });
            tips.push(landing.work.clone());
        }
        let Some(first) = tips.first().cloned() else {
            return self.save();
        };
        let tree = match files {
            Some(tree) => tree,
            None if landing.is_some() && self.record.recovery_ref.is_none() => {
                repo.tree_of(&tips[tips.len() - 1])?
            }
            None => repo.tree_of(&first)?,
        };
        let independent = repo
            .git(&["merge-base", "--independent"])
            .args(&tips)
            .line()?;
        tips.retain(|tip| independent.contains(tip));
        tips.dedup();
        let saved = match &tips[..] {
            [only] if repo.tree_of(only)? == tree => only.clone(),
            _ => commit_all(
                repo,
                &repo.root,
                &tree,
                tips,
                &format!("Uncommitted work of {branch}"),
            )?,
        };
        match &landing {
            Some(landing) if landing.work == saved => return self.save(),
            Some(landing) => {
                let paths = some_of(&repo.changed_paths(&landing.work, &saved)?);
                self.warn(format!(
                    "changed since the merge was made, so saved and not merged: {paths}"
                ));
            }
            None => {
                let from = self.fork_point(&saved)?;
                self.record.work = Some(Change {
                    from,
                    to: saved.clone(),
                });
            }
        }
        repo.git(&["update-ref", &name, &saved])
            .finishing(lock)
            .run()?;
        self.record.recovery_ref = Some(name);
        self.save()
    }
}
