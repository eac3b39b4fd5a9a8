//! What a single `git status` says about a worktree, so that a listing runs git once per task.

use super::git::Git;
use super::repo::head_ref;
use super::worktree::Worktree;
use crate::model::Result;

#[derive(Debug, Default, PartialEq)]
pub struct Summary {
    pub is_dirty: bool,
    /// The branch's last commit and how far it is ahead of its base, if the status shows that.
    pub commits: Option<(String, u64)>,
}

impl Worktree {
    fn status<'a>(&self, left_out: &[String]) -> Git<'a> {
        // Files that are left out have to be listed one by one, not as their directory.
        let untracked = left_out.first().map_or("-unormal", |_| "-uall");
        let status = "status --porcelain=v2 -z --no-renames --ignore-submodules=none";
        self.git(status, &[untracked])
    }

    /// Whether anything is uncommitted, apart from the untracked files `left_out`.
    pub fn is_dirty(&self, left_out: &[String]) -> Result<bool> {
        Ok(has_changes(&self.status(left_out).names()?, left_out))
    }

    /// Also counts commits. For this call `base` is made the upstream of `branch`, so that `git
    /// status` reports how far ahead it is.
    pub fn summary(&self, branch: &str, base: &str, left_out: &[String]) -> Result<Summary> {
        let upstream = [
            (format!("branch.{branch}.remote"), ".".into()),
            (format!("branch.{branch}.merge"), head_ref(base)),
        ];
        let status = self.status(left_out).args(["--branch", "--ahead-behind"]);
        let entries = status.settings(upstream).names()?;
        Ok(Summary {
            is_dirty: has_changes(&entries, left_out),
            commits: commits(&entries, branch, base),
        })
    }
}

fn has_changes(entries: &[String], left_out: &[String]) -> bool {
    entries.iter().any(|entry| match entry.split_once(' ') {
        Some(("#", _)) => false,
        Some(("?", path)) => left_out.iter().all(|each| each != path),
        _ => true,
    })
}

fn commits(entries: &[String], branch: &str, base: &str) -> Option<(String, u64)> {
    let header = |name: &str| {
        let prefix = format!("# branch.{name} ");
        entries.iter().find_map(|entry| entry.strip_prefix(&prefix))
    };
    // The agent may have switched branches, or pushed and got an upstream of its own.
    if header("head")? != branch || header("upstream")? != base {
        return None;
    }
    let ahead = header("ab")?.split(' ').next()?.parse().ok()?;
    Some((header("oid")?.into(), ahead))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_believed_only_between_the_task_and_its_base() {
        let headers = ["oid 12", "head t", "upstream main", "ab +3 -1"];
        let entries = headers.map(|header| format!("# branch.{header}"));
        assert_eq!(commits(&entries, "t", "main"), Some(("12".into(), 3)));
        assert_eq!(commits(&entries, "u", "main"), None);
        assert_eq!(commits(&entries, "t", "dev"), None);
        assert_eq!(commits(&entries[..3], "t", "main"), None);
        assert!(!has_changes(&entries, &[]));
    }

    #[test]
    fn only_an_untracked_file_can_be_left_out() {
        let left_out = ["a b".into()];
        assert!(!has_changes(&["? a b".into()], &left_out));
        assert!(has_changes(&["? a".into()], &left_out));
        assert!(has_changes(&["1 A. N... a b".into()], &left_out));
    }
}
