//! Making a task's commits and its merge commit, with the user's hooks.

use std::fs;
use std::path::PathBuf;

use anyhow::Context as _;

use super::failure::{TaskFailure, TaskResult};
use super::git::{Git, git_error};
use super::repo::head_ref;
use super::store::Task;
use super::worktree::{TempIndex, Worktree};
use crate::model::{Error, Result};
use crate::sys::Lock;

/// The reflog message of a trial commit: one that holds uncommitted work while its merge is tested.
const TRIAL: &str = "pairmux trial";
const UNTRIAL: &str = "pairmux: uncommitted until merged";
/// The longest subject that git's tools show whole.
const MAX_SUBJECT: usize = 72;

/// Makes commits in a task's worktree.
pub struct Committer<'a> {
    pub worktree: &'a Worktree,
    pub lock: &'a Lock,
    pub identity: &'static [(&'static str, &'static str)],
    /// Where the hooks are, if the worktree lacks its own.
    borrowed_hooks: Option<PathBuf>,
}

impl<'a> Committer<'a> {
    pub fn new(task: &mut Task<'_>, worktree: &'a Worktree, lock: &'a Lock) -> Result<Self> {
        Ok(Self {
            worktree,
            lock,
            identity: task.repo().fallback_identity(),
            borrowed_hooks: task.borrow_hooks(worktree)?,
        })
    }

    /// `git` with the committer's identity and the user's hooks.
    fn prepared(&self, git: Git<'a>) -> Git<'a> {
        let setting = |dir: &PathBuf| ("core.hooksPath".into(), dir.to_string_lossy().into());
        let git = git.settings(self.borrowed_hooks.as_ref().map(setting));
        git.envs(self.identity.iter().copied())
    }

    /// Makes the worktree's own index hold `tree`.
    pub fn stage(&self, tree: &str) -> Result<()> {
        let stage = self.worktree.git("read-tree --reset", &[tree]);
        stage.finishing(self.lock).run()
    }

    /// Commits `tree` as `git commit` would, which also concludes an open merge.
    pub fn commit_for_good(&self, tree: &str, message: &str) -> Result<()> {
        self.stage(tree)?;
        let commit = self.worktree.git("commit --quiet --message", &[message]);
        self.prepared(commit).stoppable(self.lock).run()
    }

    /// Commits `files` on top of `head`, and takes the commit off the branch again: it counts only
    /// if it is merged. The branch moves at all because hooks expect to be on it.
    pub fn commit(
        &self,
        task: &Task<'_>,
        files: &TempIndex,
        head: &str,
        message: &str,
    ) -> Result<String> {
        let commit = files.git("commit --quiet --message", &[message]);
        let commit = self.prepared(commit).envs([("GIT_REFLOG_ACTION", TRIAL)]);
        if let Err(error) = commit.stoppable(self.lock).run() {
            task.undo_trial_commit(self.lock)?;
            return Err(error);
        }
        let made = self.worktree.head()?;
        let made = made.ok_or_else(|| git_error("the task's branch has gone"))?;
        task.move_branch([&made, head], UNTRIAL, self.lock)?;
        Ok(made)
    }

    pub fn has_hook(&self, name: &str) -> Result<bool> {
        let hook = format!("hooks/{name}");
        let path = self
            .prepared(self.worktree.git("rev-parse --git-path", &[&hook]))
            .path()?;
        Ok(self.worktree.path.join(path).exists())
    }

    /// Makes the merge commit as `git merge` would, or with one parent the squash. `files` is the
    /// index that its hooks see.
    pub fn merge(
        &self,
        files: &TempIndex,
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<String> {
        let file = files.file("MERGE_MSG");
        fs::write(&file, format!("{message}\n")).context("cannot write the merge's message")?;
        let source = if parents.len() == 1 {
            "squash"
        } else {
            "merge"
        };
        let hooks = [
            ("pre-merge-commit", &[][..]),
            ("prepare-commit-msg", &[file.as_os_str(), source.as_ref()]),
            ("commit-msg", &[file.as_os_str()]),
        ];
        for (hook, arguments) in hooks {
            let run = files.git("hook run --ignore-missing", &[hook, "--"]);
            let run = self.prepared(run.args(arguments));
            let run = run.envs([("GIT_EDITOR", ":")]).stoppable(self.lock);
            run.run().map_err(|error| Error {
                message: (error.message).replacen("git hook", &format!("the {hook} hook"), 1),
                ..error
            })?;
        }
        // Unlike `commit`, `commit-tree` does not read this setting.
        let signs = self.worktree.git("config --type=bool commit.gpgSign", &[]);
        let signs = signs.line_if_any()?.as_deref() == Some("true");
        let commit = self
            .worktree
            .git("commit-tree", &[tree, "-F"])
            .args([&file]);
        let commit = commit.args(parents.iter().flat_map(|parent| ["-p", parent]));
        let commit = commit.args(signs.then_some("-S"));
        self.prepared(commit).line()
    }
}

impl Task<'_> {
    /// The message for what its agent has left uncommitted.
    pub fn commit_message(&self, given: Option<&String>) -> String {
        given.map_or_else(|| format!("agent: {}", self.record.branch), String::clone)
    }

    /// Moves its branch, unless that is no longer at `from`. `reason` goes into the reflog.
    pub fn move_branch(&self, [from, to]: [&str; 2], reason: &str, lock: &Lock) -> Result<()> {
        let branch = head_ref(&self.record.branch);
        let arguments = [reason, &branch, to, from];
        let update = self.repo().git("update-ref -m", &arguments);
        update.finishing(lock).run()
    }

    /// Takes back a trial commit that a killed `complete` left on the branch.
    pub fn undo_trial_commit(&self, lock: &Lock) -> Result<()> {
        let (repo, branch) = (self.repo(), &self.record.branch);
        let Some(tip) = repo.tip(branch)?.filter(|_| self.path().exists()) else {
            return Ok(());
        };
        let reflog = "log --walk-reflogs -1 --no-show-signature";
        let last = repo.git(reflog, &["--format=%H %gs", &head_ref(branch), "--"]);
        if last.line()?.starts_with(&format!("{tip} {TRIAL}")) {
            self.move_branch([&tip, &format!("{tip}^")], UNTRIAL, lock)?;
        }
        Ok(())
    }

    /// The tree that merging `work` into `onto` gives. No file, index or ref changes.
    pub fn merged_tree(&self, worktree: &Worktree, onto: &str, work: &str) -> TaskResult<String> {
        let merged = worktree.trial_merge(onto, work)?;
        let Some(conflicts) = merged.conflicts else {
            return Ok(merged.tree);
        };
        let what = format!("{} conflicts with {}", self.record.branch, self.record.base);
        let sync = self.hint("sync");
        let sync = match self.record.agent {
            Some(_) => sync
                .args(["--tell"])
                .because("asks the agent to resolve it"),
            None => sync.because("opens the merge in the worktree, for you to resolve"),
        };
        Err(TaskFailure::conflict(&what, conflicts, sync))
    }
}

/// A commit message for a prompt. Its first line is the subject; if that has to be cut, the body has
/// the whole prompt.
pub fn summarise(prompt: &str) -> String {
    let prompt = prompt.trim();
    let (first, rest) = prompt.split_once('\n').unwrap_or((prompt, ""));
    let first = first.trim_end();
    let Some((limit, _)) = first.char_indices().nth(MAX_SUBJECT) else {
        return format!("{first}\n\n{}", rest.trim_start_matches(['\r', '\n']))
            .trim_end()
            .into();
    };
    let start = &first[..limit];
    let end = start.find(". ").or_else(|| start.rfind(' '));
    format!("{}\n\n{prompt}", start[..end.unwrap_or(limit)].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_ends_at_a_line_a_sentence_or_a_word() {
        assert_eq!(summarise(" Fix it \n"), "Fix it");
        assert_eq!(summarise("Fix it\nand test"), "Fix it\n\nand test");
        for (prompt, subject) in [
            (format!("Fix it. {}", "word ".repeat(20)), "Fix it".into()),
            ("word ".repeat(20), ["word"; 14].join(" ")),
            ("修".repeat(80), "修".repeat(72)),
        ] {
            assert_eq!(
                summarise(&prompt),
                format!("{subject}\n\n{}", prompt.trim())
            );
        }
    }
}
