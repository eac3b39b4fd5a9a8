//! What a single `git status` says about a worktree, so that a listing runs git once per task.

use super::git::{Git, fields, lossy};
use super::repo::head_ref;
use super::worktree::Worktree;
use crate::model::Result;

#[derive(Debug, Default, PartialEq)]
pub struct Summary {
    /// The paths that are uncommitted.
    pub changed: Vec<Vec<u8>>,
    /// `None` if the status does not show them.
    pub commits: Option<Commits>,
}

/// Where a task's branch is.
#[derive(Clone, Debug, PartialEq)]
pub struct Commits {
    pub head: String,
    /// How many of its commits the base lacks, and how many of the base's it lacks.
    pub ahead: u64,
    pub behind: Option<u64>,
}

impl Worktree {
    fn status<'a>(&self) -> Git<'a> {
        let status = "status --porcelain=v2 -z -uall --no-renames --ignore-submodules=none";
        self.git(status, &[])
    }

    /// Whether anything is uncommitted, apart from the untracked files `left_out`.
    pub fn is_dirty(&self, left_out: &[String]) -> Result<bool> {
        Ok(!changed(&self.status().bytes()?, left_out).is_empty())
    }

    /// Also counts commits. For this call `base` is made the upstream of `branch`, so that `git
    /// status` reports how far ahead and behind it is.
    pub fn summary(&self, branch: &str, base: &str, left_out: &[String]) -> Result<Summary> {
        let upstream = [
            (format!("branch.{branch}.remote"), ".".into()),
            (format!("branch.{branch}.merge"), head_ref(base)),
        ];
        let status = self.status().args(["--branch", "--ahead-behind"]);
        let status = status.settings(upstream).bytes()?;
        Ok(Summary {
            changed: changed(&status, left_out),
            commits: commits(&status, branch, base),
        })
    }
}

fn changed(status: &[u8], left_out: &[String]) -> Vec<Vec<u8>> {
    let path = |entry: &[u8]| {
        let words_before = match entry[0] {
            b'1' => 8,
            b'u' => 10,
            b'?' => 1,
            _ => return None,
        };
        let path = entry
            .splitn(words_before + 1, |byte| *byte == b' ')
            .last()?;
        (entry[0] != b'?' || !left_out.contains(&lossy(path))).then(|| path.to_vec())
    };
    fields(status).filter_map(path).collect()
}

fn commits(status: &[u8], branch: &str, base: &str) -> Option<Commits> {
    let header = |name: &str| {
        let prefix = format!("# branch.{name} ");
        fields(status).find_map(|entry| entry.strip_prefix(prefix.as_bytes()).map(lossy))
    };
    // The agent may have switched branches, or pushed and got an upstream of its own.
    if header("head")? != branch || header("upstream")? != base {
        return None;
    }
    let counts = header("ab")?;
    let (ahead, behind) = counts.split_once(" -")?;
    Some(Commits {
        head: header("oid")?,
        ahead: ahead.parse().ok()?,
        behind: behind.parse().ok(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_believed_only_between_the_task_and_its_base() {
        let headers = ["oid 12", "head t", "upstream main", "ab +3 -1"];
        let entries = headers.map(|header| format!("# branch.{header}\0"));
        let status = entries.concat().into_bytes();
        let counted = Commits {
            head: "12".into(),
            ahead: 3,
            behind: Some(1),
        };
        assert_eq!(commits(&status, "t", "main"), Some(counted));
        assert_eq!(commits(&status, "u", "main"), None);
        assert_eq!(commits(&status, "t", "dev"), None);
        assert_eq!(commits(entries[..3].concat().as_bytes(), "t", "main"), None);
        assert!(changed(&status, &[]).is_empty());
    }

    #[test]
    fn only_an_untracked_file_can_be_left_out() {
        let status = b"? a b\0? a\x001 A. N... 0 0 0 1 2 a b\0u UU N... 0 0 0 0 1 2 3 c d\0";
        assert_eq!(
            changed(status, &["a b".into()]),
            [&b"a"[..], b"a b", b"c d"]
        );
    }
}
