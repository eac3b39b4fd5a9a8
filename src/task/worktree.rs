//! Reading a checkout's state, uncommitted work included, without touching its index.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::git::{Git, as_path, fields, git, lossy, trouble};
use super::repo::git_dir_of;
use super::store::Task;
use crate::model::{Hint, Result};

/// What git leaves in a git directory while each operation waits for its user.
const OPERATIONS: [(&str, &str); 6] = [
    ("MERGE_HEAD", "a merge"),
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase or git am"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("BISECT_START", "a bisection"),
];

pub const UNTRACKED: [&str; 4] = ["ls-files", "-z", "--others", "--exclude-standard"];

/// A checkout that exists.
pub struct Worktree {
    pub path: PathBuf,
    pub git_dir: PathBuf,
}

/// An index of our own that matches a worktree's files.
pub struct Snapshot {
    path: PathBuf,
    scratch: tempfile::TempDir,
}

impl Task<'_> {
    /// Its worktree, unless the folder is gone.
    pub fn worktree(&self) -> Result<Option<Worktree>> {
        let path = self.path();
        if path
            .symlink_metadata()
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        {
            return Ok(None);
        }
        // In a folder that has lost its link, git would act on the user's checkout above it.
        let ours = self.repo().common.join("worktrees");
        let found = Worktree::at(&path).filter(|found| found.git_dir.starts_with(ours));
        found.map(Some).ok_or_else(|| {
            let repair = Hint::from("git worktree repair").args([&*path.to_string_lossy()]);
            trouble(format!(
                "{} is not linked to this repository",
                path.display()
            ))
            .with_hint(repair)
        })
    }

    pub fn require_worktree(&self) -> Result<Worktree> {
        self.worktree()?.ok_or_else(|| {
            let path = self.path();
            let place = path.to_string_lossy();
            trouble(format!("the worktree {} is gone", path.display())).with_hint(
                Hint::from("git worktree add --force").args([&*place, &self.record.branch]),
            )
        })
    }

    /// All the work in its worktree. `start` is a tree whose files count even if they are ignored.
    pub fn snapshot(&self, worktree: &Worktree, start: Option<&str>) -> Result<Snapshot> {
        worktree.snapshot(&self.dir, start, &self.record.borrowed)
    }
}

impl Worktree {
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self {
            git_dir: git_dir_of(path)?,
            path: path.into(),
        })
    }

    pub fn git<'a>(&self, arguments: &[&str]) -> Git<'a> {
        git(&self.path, arguments)
    }

    pub fn head(&self) -> Result<Option<String>> {
        self.git(&["rev-parse", "--quiet", "--verify", "HEAD"])
            .line_if_any()
    }

    /// The operation that is waiting to be finished there, if any.
    pub fn operation(&self) -> Option<&'static str> {
        let found = OPERATIONS
            .iter()
            .find(|(file, _)| self.git_dir.join(file).exists());
        found.map(|(_, operation)| *operation)
    }

    /// The uncommitted work that a rebase or a merge in progress has set aside.
    pub fn autostashes(&self) -> Vec<String> {
        let files = [
            "rebase-merge/autostash",
            "rebase-apply/autostash",
            "MERGE_AUTOSTASH",
        ];
        let ids = files
            .iter()
            .filter_map(|file| fs::read_to_string(self.git_dir.join(file)).ok());
        ids.map(|id| id.trim().into()).collect()
    }

    /// The ignored files, with a folder of nothing else as one entry.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-unormal",
            "--ignored",
        ];
        let entries = self.git(&status).names()?;
        let ignored = entries.iter().filter_map(|entry| entry.strip_prefix("!! "));
        Ok(ignored.map(String::from).collect())
    }

    /// A copy of its index, in a new folder under `scratch`.
    pub fn staged(&self, scratch: &Path) -> Result<Snapshot> {
        let copy = || -> io::Result<Snapshot> {
            let snapshot = Snapshot {
                path: self.path.clone(),
                scratch: tempfile::tempdir_in(scratch)?,
            };
            let mut index = match File::open(self.git_dir.join("index")) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(snapshot),
                opened => opened?,
            };
            let mut copy = File::create(snapshot.file("index"))?;
            io::copy(&mut index, &mut copy)?;
            // By the index's own time git knows which files may have changed unnoticed.
            copy.set_modified(index.metadata()?.modified()?)?;
            Ok(snapshot)
        };
        Ok(copy().with_context(|| format!("cannot copy the index of {}", self.path.display()))?)
    }

    /// Its tracked and new files as they are now, less the untracked ones `left_out`.
    pub fn snapshot(
        &self,
        scratch: &Path,
        start: Option<&str>,
        left_out: &[String],
    ) -> Result<Snapshot> {
        let snapshot = self.staged(scratch)?;
        if let Some(tree) = start {
            snapshot.git(&["read-tree", "--reset", tree]).run()?;
        }
        snapshot.stop_assuming()?;
        snapshot.git(&["add", "--update", "--sparse"]).run()?;
        let left_out: HashSet<_> = left_out.iter().collect();
        let mut new = Vec::new();
        for path in fields(&snapshot.git(&UNTRACKED).bytes()?) {
            self.expand(path, &mut new)?;
        }
        new.retain(|path| !left_out.contains(&lossy(path)));
        snapshot.update(&["--add", "--remove"], new.iter().map(Vec::as_slice))?;
        Ok(snapshot)
    }

    /// What an index can hold of an untracked entry. One with a final slash is a repository: git
    /// records its commit, and if it has none yet, its files have to do.
    fn expand(&self, entry: &[u8], paths: &mut Vec<Vec<u8>>) -> Result<()> {
        let folder = entry.strip_suffix(b"/");
        match folder.and_then(|folder| Self::at(&self.path.join(as_path(folder)))) {
            Some(nested) if nested.head()?.is_none() => {
                for inner in fields(&nested.git(&UNTRACKED).args(["--cached"]).bytes()?) {
                    self.expand(&[entry, inner].concat(), paths)?;
                }
            }
            _ => paths.push(folder.unwrap_or(entry).into()),
        }
        Ok(())
    }
}

impl Snapshot {
    /// A scratch file that goes when the snapshot does.
    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// git in the worktree, with this index.
    pub fn git<'a>(&self, arguments: &[&str]) -> Git<'a> {
        git(&self.path, arguments).envs([("GIT_INDEX_FILE", self.file("index"))])
    }

    pub fn tree(&self) -> Result<String> {
        self.git(&["write-tree"]).line()
    }

    /// Gives `entries` to `git update-index FLAGS`.
    pub fn update<'a>(
        &self,
        flags: &[&str],
        entries: impl Iterator<Item = &'a [u8]>,
    ) -> Result<()> {
        let input = Vec::from_iter(entries.flat_map(|entry| entry.iter().chain(b"\0")).copied());
        if input.is_empty() {
            return Ok(());
        }
        let stdin = (!flags.contains(&"--index-info")).then_some("--stdin");
        self.git(&["update-index", "-z"])
            .args(flags)
            .args(stdin)
            .input(input)
            .run()
    }

    /// Makes git look at files that it was told to assume unchanged, since their edits are work too.
    fn stop_assuming(&self) -> Result<()> {
        let listing = self.git(&["ls-files", "-z", "-v"]).bytes()?;
        let tagged = |tags: &'static [u8]| {
            let entries = fields(&listing).filter(|entry| tags.contains(&entry[0]));
            entries.filter_map(|entry| entry.get(2..))
        };
        self.update(&["--no-assume-unchanged"], tagged(b"hs"))?;
        // In a sparse checkout the others are absent, and not deleted.
        let is_present = |path: &&[u8]| fs::symlink_metadata(self.path.join(as_path(path))).is_ok();
        self.update(&["--no-skip-worktree"], tagged(b"Ss").filter(is_present))
    }
}
