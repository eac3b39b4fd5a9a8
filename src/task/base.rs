//! A task's base: choosing it, and moving it forward wherever it is checked out.

use std::fs;
use std::path::Path;

use super::git::refuse;
use super::record::Landing;
use super::repo::{Repo, head_ref};
use super::store::Task;
use super::worktree::Worktree;
use crate::model::{Error, Hint, Result};
use crate::sys::Lock;

/// Where git notes the branch that a rebase or a bisection will return to.
const RETURN_BRANCH_FILES: [&str; 3] = [
    "rebase-merge/head-name",
    "rebase-apply/head-name",
    "BISECT_START",
];

impl Repo {
    /// The branch that is checked out in `dir`, unless HEAD is detached.
    pub fn current_branch(&self, dir: &Path) -> Result<Option<String>> {
        let head = self
            .git_in(dir, "symbolic-ref --quiet HEAD", &[])
            .line_if_any()?;
        Ok(head.and_then(|head| Some(head.strip_prefix("refs/heads/")?.into())))
    }

    /// The branch that `--base` means, and its commit.
    pub fn choose_base(&self, wanted: Option<&str>) -> Result<(String, String)> {
        if let Some(base) = wanted.filter(|base| *base != "HEAD") {
            let base = base.strip_prefix("refs/heads/").unwrap_or(base);
            let is_branch = self.branches()?.iter().any(|branch| branch == base);
            let tip = if is_branch { self.tip(base)? } else { None };
            let message =
                format!("the base must be a local branch to merge into, and {base:?} is not");
            let hint =
                Hint::from("git branch").because("lists them; git branch NAME START makes one");
            let tip = tip.ok_or_else(|| Error::bad_args(message).with_hint(hint))?;
            return Ok((base.into(), tip));
        }
        let Some(base) = self.current_branch(&self.here)? else {
            let message = "HEAD is detached, so there is no branch to merge the task into";
            return refuse(message, "name one with --base, or switch to a branch");
        };
        let Some(tip) = self.tip(&base)? else {
            let hint = "git commit --allow-empty -m 'Start'";
            return refuse(format!("{base} has no commit yet to start from"), hint);
        };
        Ok((base, tip))
    }

    /// The worktree that has `base` checked out, if any. Fails if a merge, a rebase or the like is
    /// in progress there.
    pub fn ready_checkout(&self, base: &str) -> Result<Option<Worktree>> {
        let mut holders = Vec::new();
        for checkout in self.checkouts()? {
            let is_on_base = checkout.branch.as_deref() == Some(base);
            let path = checkout.path.display();
            let Some(worktree) = Worktree::at(&checkout.path, self.timeout) else {
                if is_on_base {
                    let message =
                        format!("{base} is checked out in {path}, which cannot be reached");
                    let hint = Hint::from("git worktree prune").because("if it is gone for good");
                    return refuse(message, hint);
                }
                continue;
            };
            let returns_to_base = |file: &&str| {
                let name = fs::read_to_string(worktree.git_dir.join(file)).unwrap_or_default();
                [base, &head_ref(base)].contains(&name.trim_end())
            };
            if !is_on_base && !RETURN_BRANCH_FILES.iter().any(returns_to_base) {
                continue;
            }
            if let Some(operation) = worktree.operation() {
                let message = format!("{operation} is in progress on {base} in {path}");
                return refuse(message, "finish it, and run the command again");
            }
            holders.push(worktree);
        }
        if holders.len() > 1 {
            let message = format!("{base} is checked out in {} places", holders.len());
            return refuse(message, "switch all but one of them to another branch");
        }
        Ok(holders.pop())
    }
}

impl Task<'_> {
    /// The base's commit, if the task can be merged into it.
    pub fn base_tip(&self, work: &str) -> Result<String> {
        let (repo, base, origin) = (self.repo(), &self.record.base, &self.record.origin);
        let Some(tip) = repo.tip(base)? else {
            let recreate = Hint::from("git branch").args([&**base, origin]);
            let hint = recreate.because("puts it back where the task began");
            return refuse(format!("the base {base} no longer exists"), hint);
        };
        if !repo.contains(&tip, origin)? && repo.contains(work, origin)? {
            let message = format!(
                "{base} has been rewritten, and a merge would bring back the commits that it dropped"
            );
            let rebase = self.git_hint(["rebase", "--autostash", "--onto", base, origin]);
            return refuse(message, rebase);
        }
        Ok(tip)
    }

    /// Whether the merge that the record describes is already on the base.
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
        let Landing { onto, commit, .. } = &landing;
        let step = match checkout {
            _ if commit == onto => return Ok(true),
            // A fast-forward changes all the files or none, and keeps unsaved edits to others.
            Some(checkout) => {
                let merge =
                    "merge --quiet --ff-only --no-squash --no-autostash --no-overwrite-ignore";
                let merge = checkout.git(merge, &[commit]);
                merge
                    .envs([("GIT_REFLOG_ACTION", &reason)])
                    .outlasting_timeout()
            }
            None => repo.git("update-ref -m", &[&reason, &head_ref(&base), commit, onto]),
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
