//! Commit hooks that a task's worktree lacks.
//!
//! husky and its kin set `core.hooksPath` to a relative path, and generate the hooks there as
//! ignored files. A new worktree has none of them, and git skips missing hooks without a word.

use std::fs;
use std::path::{Path, PathBuf};

use super::store::Task;
use super::worktree::Worktree;
use crate::model::Result;

impl Task<'_> {
    /// The hooks' directory in the user's own checkout, if the worktree has none at that path.
    pub(super) fn borrow_hooks(&mut self, worktree: &Worktree) -> Result<Option<PathBuf>> {
        let setting = worktree.git("config --type=path core.hooksPath", &[]);
        let Some(setting) = setting.line_if_any()?.filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let repo = self.repo();
        let checkouts = [&worktree.path, &repo.root, &repo.here];
        let mut candidates = checkouts
            .map(|checkout| checkout.join(&setting))
            .into_iter();
        if candidates.next().is_some_and(|own| has_hooks(&own)) {
            return Ok(None);
        }
        let borrowed = candidates.find(|dir| has_hooks(dir));
        if let Some(dir) = &borrowed {
            self.warn(format!(
                "the worktree lacks the hooks in {setting}, so any commits that the agent made \
                 there ran none; pairmux used those in {}",
                dir.display()
            ));
        }
        Ok(borrowed)
    }
}

/// A `.gitignore` that keeps the directory in the repository is no hook.
fn has_hooks(dir: &Path) -> bool {
    let mut entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
}
