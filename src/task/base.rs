//! A task's base: choosing it, and moving it forward wherever it is checked out.

use std::fs;

use super::git::{git, trouble};
use super::record::Landing;
use super::repo::{Repo, head_ref};
use super::store::Task;
use super::worktree::Worktree;
use crate::model::{Error, Hint, Result};
use crate::sys::Lock;

/// Where git notes the branch that a rebase or a bisection will return to.
const RETURNS: [&str; 3] = [
    "rebase-merge/head-name",
    "rebase-apply/head-name",
    "BISECT_START",
];

/// The branch that is checked out in `dir`, unless HEAD is detached.
pub fn current_branch(dir: &std::path::Path) -> Result<Option<String>> {
    let head = git(dir, &["symbolic-ref", "--quiet", "HEAD"]).line_if_any()?;
    Ok(head.and_then(|head| Some(head.strip_prefix("refs/heads/")?.into())))
}

impl Repo {
    /// The branch that `--base` means, and its commit.
    pub fn choose_base(&self, wanted: Option<&str>) -> Result<(String, String)> {
        if let Some(base) = wanted.filter(|base| *base != "HEAD") {
            let base = base.strip_prefix("refs/heads/").unwrap_or(base);
            let is_branch = self.branches()?.iter().any(|branch| branch == base);
            let tip = if is_branch { self.tip(base)? } else { None };
            return tip.map(|tip| (base.into(), tip)).ok_or_else(|| {
                Error::bad_args(format!(
                    "the base must be a local branch to merge into, and {base:?} is not"
                ))
                .with_hint(
                    Hint::from("git branch").because("lists them; git branch NAME START makes one"),
                )
            });
        }
        let base = current_branch(&self.here)?.ok_or_else(|| {
            trouble("HEAD is detached, so there is no branch to merge the task into")
                .with_hint("name one with --base, or switch to a branch")
        })?;
        let tip = self.tip(&base)?.ok_or_else(|| {
            trouble(format!("{base} has no commit yet to start from"))
                .with_hint("git commit --allow-empty -m 'Start'")
        })?;
        Ok((base, tip))
    }

    /// The checkout that has `base`, if any. One that is in the middle of something is refused.
    pub fn ready_checkout(&self, base: &str) -> Result<Option<Worktree>> {
        let mut holders = Vec::new();
        for checkout in self.checkouts()? {
            let is_on_base = checkout.branch.as_deref() == Some(base);
            let Some(worktree) = Worktree::at(&checkout.path) else {
                if is_on_base {
                    return Err(trouble(format!(
                        "{base} is checked out in {}, which cannot be reached",
                        checkout.path.display()
                    ))
                    .with_hint(
                        Hint::from("git worktree prune").because("if it is gone for good"),
                    ));
                }
                continue;
            };
            let returns_to_base = |file: &&str| {
                let name = fs::read_to_string(worktree.git_dir.join(file)).unwrap_or_default();
                [base, &head_ref(base)].contains(&name.trim_end())
            };
            if !is_on_base && !RETURNS.iter().any(returns_to_base) {
                continue;
            }
            if let Some(operation) = worktree.operation() {
                return Err(trouble(format!(
                    "{operation} is in progress on {base} in {}",
                    worktree.path.display()
                ))
                .with_hint("finish it, and run the command again"));
            }
            holders.push(worktree);
        }
        if holders.len() > 1 {
            return Err(
                trouble(format!("{base} is checked out in {} places", holders.len()))
                    .with_hint("switch all but one of them to another branch"),
            );
        }
        Ok(holders.pop())
    }
}

impl Task<'_> {
    /// The base's commit, if the task can be merged into it.
    pub fn base_tip(&self, work: &str) -> Result<String> {
        let (repo, base, origin) = (self.repo(), &self.record.base, &self.record.origin);
        let tip = repo.tip(base)?.ok_or_else(|| {
            let recreate = Hint::from("git branch").args([&**base, origin]);
            trouble(format!("the base {base} no longer exists"))
                .with_hint(recreate.because("puts it back where the task began"))
        })?;
        if !repo.contains(&tip, origin)? && repo.contains(work, origin)? {
            let path = self.path();
            let rebase = [
                &*path.to_string_lossy(),
                "rebase",
                "--autostash",
                "--onto",
                base,
                origin,
            ]
            .map(String::from);
            return Err(trouble(format!("{base} has been rewritten, and a merge would bring back the commits that it dropped"))
                .with_hint(Hint::from("git -C").args(rebase.iter().map(String::as_str))));
        }
        Ok(tip)
    }

    /// Whether the merge that the record announces is on the base.
    pub fn has_landed(&self) -> Result<bool> {
        match (&self.record.landing, self.repo().tip(&self.record.base)?) {
            (Some(landing), Some(tip)) => self.repo().contains(&tip, &landing.commit),
            _ => Ok(false),
        }
    }

    /// Moves the base to the merge. False means that somebody else has moved it first.
    pub fn land(&mut self, landing: Landing, lock: &Lock) -> Result<bool> {
        let (repo, base) = (self.repo(), self.record.base.clone());
        let checkout = repo.ready_checkout(&base)?;
        let is_unmoved = || Ok::<_, Error>(repo.tip(&base)?.as_ref() == Some(&landing.onto));
        if !is_unmoved()? {
            return Ok(false);
        }
        self.record.landing = Some(landing.clone());
        self.save()?;
        let reason = format!("pairmux task complete {}", self.record.branch);
        let step = match checkout {
            _ if landing.commit == landing.onto => return Ok(true),
            // A fast-forward changes all the files or none, and keeps unsaved edits to others.
            Some(checkout) => checkout
                .git(&[
                    "merge",
                    "--quiet",
                    "--ff-only",
                    "--no-squash",
                    "--no-autostash",
                    "--no-overwrite-ignore",
                    &landing.commit,
                ])
                .envs([("GIT_REFLOG_ACTION", &reason)]),
            None => repo.git(&[
                "update-ref",
                "-m",
                &reason,
                &head_ref(&base),
                &landing.commit,
                &landing.onto,
            ]),
        };
        let outcome = step.finishing(lock).run();
        if self.has_landed()? {
            return Ok(true);
        }
        match outcome {
            Err(error) if is_unmoved()? => Err(error),
            _ => Ok(false),
        }
    }
}
