//! Everything that a task has changed.

use schemars::JsonSchema;
use serde::Serialize;

use super::git::{fields, lossy};
use super::nested::Gitlinks;
use super::record::Change;
use super::repo::{Repo, head_ref};
use super::store::Task;
use crate::core::Output;
use crate::model::{Hint, Result, sha256_hex};

/// A plumbing command, so the user's settings for colour, prefixes and external tools do not apply.
const DIFF: &str = "diff-tree -r --find-renames --ignore-submodules=none";

/// One changed file. A binary one has no counts.
#[derive(Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct FileChange {
    pub path: String,
    pub added: Option<u64>,
    pub removed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
}

pub struct Diff {
    pub patch: Output,
    pub files: Vec<FileChange>,
    pub hash: String,
}

impl Repo {
    /// Identifies a change by the content of its files before and after. Committing the change does
    /// not alter it, and neither does merging work on other files.
    pub fn diff_hash(&self, from: &str, to: &str) -> Result<String> {
        Ok(sha256_hex(&self.raw_diff(from, to)?)[..16].into())
    }
}

impl Task<'_> {
    /// The last commit of the base that `tips` have, or the one on record if the base is gone.
    pub fn fork_point(&self, tips: &[&str]) -> Result<String> {
        let met = match self.repo().tip(&self.record.base)? {
            Some(base) => self
                .repo()
                .git("merge-base", &[&base])
                .args(tips)
                .line_if_any()?,
            None => None,
        };
        Ok(met.unwrap_or_else(|| self.record.origin.clone()))
    }

    fn change(&mut self) -> Result<Change> {
        if let Some(work) = &self.record.work {
            return Ok(work.clone());
        }
        let branch = head_ref(&self.record.branch);
        let Some(worktree) = self.worktree()? else {
            let from = self.fork_point(&[&branch])?;
            return Ok(Change { from, to: branch });
        };
        let head = worktree.head()?.unwrap_or(branch);
        // What an open merge brings from the base is not the task's work.
        let merging = worktree.merge_head()?.unwrap_or_else(|| head.clone());
        let from = self.fork_point(&[&head, &merging])?;
        let to = self.stage_all(&worktree, None)?.tree()?;
        let gitlinks = Gitlinks::of(&worktree, &to)?;
        for folder in gitlinks.unpopulated {
            self.warn(format!(
                "not shown: the files in {}, a submodule that is not checked out",
                folder.display()
            ));
        }
        for (path, nested) in gitlinks.repositories {
            if nested.is_dirty(&[])? {
                self.warn(format!(
                    "not shown: uncommitted work in the repository {path}"
                ));
            }
        }
        Ok(Change { from, to })
    }

    /// Its changes, with the patch cut to `bytes`.
    pub fn diff(&mut self, bytes: usize) -> Result<Diff> {
        let Change { from, to } = self.change()?;
        let diff = self
            .repo()
            .git(DIFF, &["--numstat", "-z", &from, &to, "--"]);
        let files = parse_numstat(&diff.bytes()?);
        let diff = self.repo().git(DIFF, &["--patch", &from, &to, "--"]);
        let patch = String::from_utf8(diff.bytes()?).unwrap_or_else(|error| {
            let exact = Hint::from("git diff").args([&*from, &to]);
            self.warnings
                .push(exact.because("for the bytes that are not UTF-8"));
            lossy(error.as_bytes())
        });
        let whole = self.hint("diff").args(["--max-bytes", "0"]);
        Ok(Diff {
            patch: Output::verbatim(&patch, bytes, whole),
            files,
            hash: self.repo().diff_hash(&from, &to)?,
        })
    }
}

fn parse_numstat(listing: &[u8]) -> Vec<FileChange> {
    let mut fields = fields(listing).map(lossy);
    let next = || {
        let entry = fields.next()?;
        let mut parts = entry.splitn(3, '\t');
        let (added, removed) = (parts.next()?.parse().ok(), parts.next()?.parse().ok());
        let (renamed_from, path) = match parts.next()? {
            "" => (fields.next(), fields.next()?),
            path => (None, path.into()),
        };
        Some(FileChange {
            path,
            added,
            removed,
            renamed_from,
        })
    };
    std::iter::from_fn(next).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn any_name_survives_the_counts(old in "[^\0]{1,12}", new in "[a\t\n 日]{1,12}", count: u64) {
            let listing = format!("{count}\t0\t\0{old}\0{new}\0-\t-\t{new}\0");
            let renamed = FileChange { path: new.clone(), added: Some(count), removed: Some(0), renamed_from: Some(old) };
            let binary = FileChange { path: new, added: None, removed: None, renamed_from: None };
            prop_assert_eq!(parse_numstat(listing.as_bytes()), [renamed, binary]);
        }
    }
}
