//! Making all of a task's work reachable from a ref, before its worktree and branch are deleted.

use std::path::Path;

use super::record::{Change, Stage};
use super::repo::Repo;
use super::short_list;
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
    let commit = repo.git_in(dir, "commit-tree --no-gpg-sign -m", &[message, tree]);
    let identity = match dir == repo.root {
        true => repo.fallback_identity(),
        false => &super::repo::FALLBACK_IDENTITY,
    };
    commit.args(parents).envs(identity.iter().copied()).line()
}

/// Points the ref `name` of the repository in `dir` at `commit`.
pub fn update_ref(repo: &Repo, dir: &Path, name: &str, commit: &str, lock: &Lock) -> Result<()> {
    let update = repo.git_in(dir, "update-ref", &[name, commit]);
    update.finishing(lock).run()
}

impl Task<'_> {
    /// Saves whatever the base does not have; for an abort, everything. Safe to repeat.
    pub fn save_work(&mut self, lock: &Lock) -> Result<()> {
        let (repo, branch) = (self.repo(), self.record.branch.clone());
        let is_completed = self.record.stage.is_completed();
        let landing = self.record.landing.clone().filter(|_| is_completed);
        // An abort saves the copied files too, since the agent may have edited them.
        let (kind, left_out) = match &landing {
            Some(landing) if landing.is_squash => ("squashed", self.record.copied.clone()),
            Some(_) => ("leftover", self.record.copied.clone()),
            None => ("aborted", Vec::new()),
        };
        // Without slashes, because git cannot have refs for both `a` and `a/b`.
        let flat = branch.replace('/', "-");
        let name = format!("refs/pairmux/{kind}/{flat}-{}", self.id());
        let commit =
            |tree: &str, tips, message: &str| commit_all(repo, &repo.root, tree, tips, message);
        let earlier = repo.resolve(&name)?;
        let mut tips = Vec::from_iter(repo.tip(&branch)?);
        let mut files = None;
        if let Some(worktree) = self.worktree()? {
            tips.extend(worktree.head()?);
            let tree = worktree.stage_all(&self.dir, None, &left_out)?.tree()?;
            self.save_nested_work(&worktree, &tree, lock)?;
            self.record.ignored = [worktree.ignored()?, left_out].concat();
            // An index with conflicts has no tree, and nothing that the commits lack.
            let staged = worktree.copy_index(&self.dir)?.tree().ok();
            if let (None, Some(staged), Some(head)) = (&landing, staged, tips.last().cloned())
                && staged != tree
                && staged != repo.tree_of(&head)?
            {
                tips.push(commit(&staged, vec![head], "What was staged")?);
            }
            tips.extend(worktree.autostashes());
            files = Some(tree);
        }
        // The first tip is the one whose files count if there is no worktree.
        let at = if files.is_some() { tips.len() } else { 0 };
        tips.splice(at..at, earlier);
        if let Some(landing) = &landing {
            let to = landing.work.clone();
            let from = repo.git("merge-base", &[&landing.onto, &to]).line()?;
            tips.push(to.clone());
            self.record.work = Some(Change { from, to });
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
        let independent = repo.git("merge-base --independent", &[]);
        let independent = independent.args(&tips).line()?;
        tips.retain(|tip| independent.contains(tip));
        tips.dedup();
        let saved = match &tips[..] {
            [only] if repo.tree_of(only)? == tree => only.clone(),
            _ => commit(&tree, tips, &format!("Uncommitted work of {branch}"))?,
        };
        match &landing {
            // The commits that a squash replaced are on no branch once the task's is deleted.
            Some(landing) if landing.work == saved && landing.is_squash => {}
            Some(landing) if landing.work == saved => return self.save(),
            Some(landing) => {
                let paths = short_list(&repo.changed_paths(&landing.work, &saved)?);
                let fate = match self.record.stage {
                    Stage::Keeping => "the commit was made, so saved and not on the branch",
                    _ => "the merge was made, so saved and not merged",
                };
                self.warn(format!("changed since {fate}: {paths}"));
            }
            None => {
                let (from, to) = (self.fork_point(&[&saved])?, saved.clone());
                self.record.work = Some(Change { from, to });
            }
        }
        update_ref(repo, &repo.root, &name, &saved, lock)?;
        self.record.recovery_ref = Some(name);
        self.save()
    }
}
