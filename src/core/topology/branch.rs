//! The git branch of a directory. It is read from git's files, because running git for each pane
//! would make a listing slow.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What `HEAD` names in a repository that keeps its references in a reftable.
const REFTABLE_PLACEHOLDER: &str = ".invalid";

/// The branch that is checked out in the repository or worktree around `dir`.
pub fn branch_at(dir: &Path) -> Option<String> {
    let mut trees = dir.ancestors().filter(|tree| tree.is_absolute());
    let tree = trees.find(|tree| tree.join(".git").exists())?;
    let git_dir = git_dir_of(tree)?;
    let head = fs::read_to_string(git_dir.join("HEAD")).ok()?;
    match head.trim_end().strip_prefix("ref: refs/heads/")? {
        REFTABLE_PLACEHOLDER => ask_git(&git_dir),
        branch => Some(branch.into()),
    }
}

/// The git directory of the checkout whose top is `dir`. Unlike git, this never searches upwards.
pub fn git_dir_of(dir: &Path) -> Option<PathBuf> {
    let entry = dir.join(".git");
    if entry.is_dir() {
        return entry.canonicalize().ok();
    }
    let link = fs::read(entry).ok()?;
    let target = link.strip_prefix(b"gitdir: ")?.trim_ascii_end();
    dir.join(OsStr::from_bytes(target)).canonicalize().ok()
}

fn ask_git(git_dir: &Path) -> Option<String> {
    let mut git = Command::new("git");
    git.env("GIT_DIR", git_dir)
        .args(["symbolic-ref", "--quiet", "HEAD"]);
    let printed = String::from_utf8(git.stdin(Stdio::null()).output().ok()?.stdout).ok()?;
    Some(printed.trim_end().strip_prefix("refs/heads/")?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worktree_has_its_own_branch_and_a_detached_head_has_none() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write(".git/HEAD", "ref: refs/heads/main\n");
        write(".git/worktrees/w/HEAD", "ref: refs/heads/fix/é\n");
        write("w/.git", "gitdir: ../.git/worktrees/w\r\n");
        write("loose/.git/HEAD", &"0".repeat(40));
        let branch = |dir| branch_at(&root.path().join(dir));
        assert_eq!(branch("src/deep").as_deref(), Some("main"));
        assert_eq!(branch("w/src").as_deref(), Some("fix/é"));
        assert_eq!(branch("loose"), None);
        assert_eq!(branch_at(Path::new("")), None);
    }
}
