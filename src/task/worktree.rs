//! Reading a checkout's state, uncommitted work included, without touching its index.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::git::{Git, GitTimeout, as_path, fields, git, git_error, lossy};
use super::store::Task;
use crate::core::topology::git_dir_of;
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

pub const UNTRACKED: &str = "ls-files -z --others --exclude-standard";

/// A checkout that exists.
pub struct Worktree {
    pub path: PathBuf,
    pub git_dir: PathBuf,
    pub timeout: GitTimeout,
}

/// A temporary git index for a worktree, through which we stage files without touching the real
/// one.
pub struct TempIndex {
    path: PathBuf,
    scratch: tempfile::TempDir,
    timeout: GitTimeout,
}

impl Task<'_> {
    /// Its worktree, unless the folder is gone.
    pub fn worktree(&self) -> Result<Option<Worktree>> {
        let path = self.path();
        let entry = path.symlink_metadata();
        if entry.is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return Ok(None);
        }
        // If the directory has lost its `.git` file, git would act on the user's checkout above it.
        let ours = self.repo().common.join("worktrees");
        let found = Worktree::at(&path, self.repo().timeout);
        let found = found.filter(|found| found.git_dir.starts_with(ours));
        found.map(Some).ok_or_else(|| {
            let repair = Hint::from("git worktree repair").args([&*path.to_string_lossy()]);
            let message = format!("{} is not linked to this repository", path.display());
            git_error(message).with_hint(repair)
        })
    }

    pub fn require_worktree(&self) -> Result<Worktree> {
        self.worktree()?.ok_or_else(|| {
            let path = self.path().display().to_string();
            let add = Hint::from("git worktree add --force").args([&*path, &self.record.branch]);
            git_error(format!("the worktree {path} is gone")).with_hint(add)
        })
    }

    /// Stages all of the task's work. The files of the tree `start` count even if they are ignored.
    pub fn stage_all(&self, worktree: &Worktree, start: Option<&str>) -> Result<TempIndex> {
        worktree.stage_all(&self.dir, start, &self.record.copied)
    }
}

impl Worktree {
    pub fn at(path: &Path, timeout: GitTimeout) -> Option<Self> {
        Some(Self {
            git_dir: git_dir_of(path)?,
            path: path.into(),
            timeout,
        })
    }

    pub fn git<'a>(&self, fixed: &'static str, values: &[&str]) -> Git<'a> {
        git(&self.path, self.timeout, fixed, values)
    }

    pub fn head(&self) -> Result<Option<String>> {
        self.resolve("HEAD")
    }

    /// The object that one of the worktree's own refs names, if it exists.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.git("rev-parse --quiet --verify", &[name])
            .line_if_any()
    }

    /// The commit that is being merged, if a merge is open.
    pub fn merge_head(&self) -> Result<Option<String>> {
        match self.git_dir.join("MERGE_HEAD").exists() {
            true => self.resolve("MERGE_HEAD"),
            false => Ok(None),
        }
    }

    /// The files that its index has as conflicting.
    pub fn unmerged(&self) -> Result<Vec<String>> {
        let entries = self.git("ls-files -z --unmerged", &[]).names()?;
        let path = |entry: &String| Some(entry.split_once('\t')?.1.to_owned());
        let mut paths = Vec::from_iter(entries.iter().filter_map(path));
        paths.dedup();
        Ok(paths)
    }

    /// The operation that is waiting to be finished there, if any.
    pub fn operation(&self) -> Option<&'static str> {
        let exists = |(file, name)| self.git_dir.join::<&str>(file).exists().then_some(name);
        OPERATIONS.into_iter().find_map(exists)
    }

    /// The uncommitted work that a rebase or a merge in progress has set aside.
    pub fn autostashes(&self) -> Vec<String> {
        let read = |file: &str| {
            Some(
                fs::read_to_string(self.git_dir.join(file))
                    .ok()?
                    .trim()
                    .into(),
            )
        };
        let rebases = ["rebase-merge/autostash", "rebase-apply/autostash"];
        let files = rebases.into_iter().chain(["MERGE_AUTOSTASH"]);
        files.filter_map(read).collect()
    }

    /// The ignored files. A directory that holds nothing else is one entry.
    pub fn ignored(&self) -> Result<Vec<String>> {
        self.list_ignored("--ignored")
    }

    /// The files and directories that a rule of git's ignores by name. Unlike [`Self::ignored`], this
    /// never looks inside such a directory.
    pub fn ignored_by_name(&self) -> Result<Vec<String>> {
        self.list_ignored("--ignored=matching")
    }

    fn list_ignored(&self, mode: &str) -> Result<Vec<String>> {
        let status = "status --porcelain -z --no-renames -unormal";
        let entries = self.git(status, &[mode]).names()?;
        let ignored = entries.iter().filter_map(|entry| entry.strip_prefix("!! "));
        Ok(ignored.map(String::from).collect())
    }

    /// A copy of its index, in a new folder under `scratch`.
    pub fn copy_index(&self, scratch: &Path) -> Result<TempIndex> {
        let copy = || -> io::Result<TempIndex> {
            let staged = TempIndex {
                path: self.path.clone(),
                scratch: tempfile::tempdir_in(scratch)?,
                timeout: self.timeout,
            };
            let mut index = match File::open(self.git_dir.join("index")) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(staged),
                opened => opened?,
            };
            let mut copy = File::create(staged.file("index"))?;
            io::copy(&mut index, &mut copy)?;
            // git compares files with the index's own mtime to find those that changed just after
            // it was written.
            copy.set_modified(index.metadata()?.modified()?)?;
            Ok(staged)
        };
        Ok(copy().with_context(|| format!("cannot copy the index of {}", self.path.display()))?)
    }

    /// Stages its tracked and new files as they are now, except for the untracked ones in
    /// `left_out`.
    pub fn stage_all(
        &self,
        scratch: &Path,
        start: Option<&str>,
        left_out: &[String],
    ) -> Result<TempIndex> {
        let staged = self.copy_index(scratch)?;
        if let Some(tree) = start {
            staged.git("read-tree --reset", &[tree]).run()?;
        }
        staged.clear_index_flags()?;
        staged.git("add --update --sparse", &[]).run()?;
        let left_out: HashSet<_> = left_out.iter().collect();
        let mut new = Vec::new();
        for path in fields(&staged.git(UNTRACKED, &[]).bytes()?) {
            self.expand(path, &mut new)?;
        }
        new.retain(|path| !left_out.contains(&lossy(path)));
        staged.update(&["--add", "--remove"], new.iter().map(Vec::as_slice))?;
        Ok(staged)
    }

    /// Adds the paths to stage for an untracked entry. An entry with a final slash is a repository:
    /// git records its commit, or if it has none yet, we stage its files.
    fn expand(&self, entry: &[u8], paths: &mut Vec<Vec<u8>>) -> Result<()> {
        let folder = entry.strip_suffix(b"/");
        match folder.and_then(|folder| Self::at(&self.path.join(as_path(folder)), self.timeout)) {
            Some(nested) if nested.head()?.is_none() => {
                for inner in fields(&nested.git(UNTRACKED, &[]).args(["--cached"]).bytes()?) {
                    self.expand(&[entry, inner].concat(), paths)?;
                }
            }
            _ => paths.push(folder.unwrap_or(entry).into()),
        }
        Ok(())
    }
}

impl TempIndex {
    /// A scratch file that goes when the index does.
    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// git in the worktree, with this index.
    pub fn git<'a>(&self, fixed: &'static str, values: &[&str]) -> Git<'a> {
        git(&self.path, self.timeout, fixed, values).envs([("GIT_INDEX_FILE", self.file("index"))])
    }

    pub fn tree(&self) -> Result<String> {
        self.git("write-tree", &[]).line()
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
        let update = self.git("update-index -z", flags).args(stdin);
        update.input(input).run()
    }

    /// Clears assume-unchanged and skip-worktree, since edits to such files are work too.
    fn clear_index_flags(&self) -> Result<()> {
        let listing = self.git("ls-files -z -v", &[]).bytes()?;
        let tagged = |tags: &'static [u8]| {
            let entries = fields(&listing).filter(|entry| tags.contains(&entry[0]));
            entries.filter_map(|entry| entry.get(2..))
        };
        self.update(&["--no-assume-unchanged"], tagged(b"hs"))?;
        // A missing file keeps skip-worktree, or a sparse checkout would seem to have deleted it.
        let is_present = |path: &&[u8]| fs::symlink_metadata(self.path.join(as_path(path))).is_ok();
        self.update(&["--no-skip-worktree"], tagged(b"Ss").filter(is_present))
    }
}
