//! Submodules and other repositories inside a worktree, whose objects would be deleted with it.

use std::path::{Path, PathBuf};

use super::git::{as_path, fields, git, lossy, trouble};
use super::overlay::GITLINK;
use super::record::NestedRef;
use super::rescue::commit_all;
use super::store::Task;
use super::worktree::Worktree;
use crate::model::Result;
use crate::sys::Lock;

/// What the work is called inside a nested repository, so that it can be fetched from there.
const HANDLE: &str = "refs/pairmux/leaving";

/// What `outer`'s tree knows only as pointers to commits.
#[derive(Default)]
pub struct Contents {
    /// The repositories that are checked out, with their paths.
    pub repositories: Vec<(String, Worktree)>,
    /// Folders of submodules that are not checked out, in which git sees no file that was put there.
    pub blind_spots: Vec<PathBuf>,
}

impl Contents {
    pub fn of(outer: &Worktree, tree: &str) -> Result<Self> {
        let listing = outer.git(&["ls-tree", "-r", "-d", "-z", tree]).bytes()?;
        let links = fields(&listing).filter(|entry| entry.starts_with(GITLINK.as_bytes()));
        let mut contents = Self::default();
        for path in links.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1)) {
            let folder = outer.path.join(as_path(path));
            if let Some(nested) = Worktree::at(&folder) {
                contents.repositories.push((lossy(path), nested));
            } else if folder
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some())
            {
                contents.blind_spots.push(folder);
            }
        }
        Ok(contents)
    }
}

/// Refuses what a merge would record as a bare pointer, without the work behind it.
pub fn require_mergeable(outer: &Worktree, tree: &str) -> Result<()> {
    let contents = Contents::of(outer, tree)?;
    if let Some(folder) = contents.blind_spots.first() {
        return Err(trouble(format!(
            "{} is a submodule that is not checked out, so the files in it would not be merged",
            folder.display()
        ))
        .with_hint("move them elsewhere, and run the command again"));
    }
    for (path, nested) in contents.repositories {
        let declared = [
            "config",
            "--file",
            ".gitmodules",
            "--fixed-value",
            "--get-regexp",
            r"\.path$",
            &path,
        ];
        if !outer.git(&declared).verdict()?.0 {
            return Err(trouble(format!(
                "{path} is a repository of its own, so its files would not be merged"
            ))
            .with_hint("make it a submodule, ignore it, or delete its .git"));
        }
        if nested.is_dirty(&[])? {
            return Err(
                trouble(format!("the submodule {path} has uncommitted work"))
                    .with_hint("commit it there, and run the command again"),
            );
        }
    }
    Ok(())
}

impl Task<'_> {
    /// Fetches whatever exists only in the repositories under `outer` into refs of ours.
    pub fn rescue_nested(&mut self, outer: &Worktree, tree: &str, lock: &Lock) -> Result<()> {
        let contents = Contents::of(outer, tree)?;
        for folder in &contents.blind_spots {
            self.rescue_blind_spot(outer, folder, lock)?;
        }
        for (_, nested) in contents.repositories {
            let files = nested.snapshot(&self.dir, None, &[])?.tree()?;
            self.rescue_nested(&nested, &files, lock)?;
            let unpushed = [
                "rev-list",
                "HEAD",
                "--branches",
                "--glob=refs/stas[h]",
                "--not",
                "--remotes",
                "--tags",
            ];
            let is_own_clone = nested.git(&["remote"]).line()?.is_empty();
            if !is_own_clone && !nested.is_dirty(&[])? && nested.git(&unpushed).line()?.is_empty() {
                continue;
            }
            let mut tips = Vec::from_iter(nested.head()?);
            let refs = nested
                .git(&["for-each-ref", "--format=%(objectname)", "refs/heads"])
                .line()?;
            tips.extend(refs.lines().map(String::from));
            let stashes = nested.git(&["stash", "list", "--format=%H"]).line()?;
            tips.extend(stashes.lines().map(String::from));
            let inner = nested
                .path
                .strip_prefix(self.path())
                .unwrap_or(&nested.path);
            let path = inner.to_string_lossy().into_owned();
            let commit = commit_all(
                self.repo(),
                &nested.path,
                &files,
                tips,
                &format!("Work in {path}"),
            )?;
            nested
                .git(&["update-ref", HANDLE, &commit])
                .finishing(lock)
                .run()?;
            let name = self.nested_ref(&commit);
            let fetch = |into: &Path| {
                let flags = [
                    "fetch",
                    "--quiet",
                    "--no-tags",
                    "--no-recurse-submodules",
                    "--no-write-fetch-head",
                    "--no-auto-gc",
                ];
                let call = git(into, &flags)
                    .args([&nested.path])
                    .args([format!("{HANDLE}:{name}")]);
                call.envs([("GIT_ALLOW_PROTOCOL", "file")])
                    .finishing(lock)
                    .run()
            };
            fetch(&self.repo().root)?;
            // git only warns when it rejects the history of a shallow clone.
            if self.repo().resolve(&name)?.is_none() {
                return Err(trouble(format!(
                    "the work in {path} cannot be saved, since that is a shallow clone"
                ))
                .with_hint("run git fetch --unshallow there, or move it out of the worktree"));
            }
            // The user's own copy of a submodule needs the commits that a merge points it to.
            if let Some(own) = Worktree::at(&self.repo().root.join(inner)) {
                let _ = fetch(&own.path);
            }
            self.note_saved(path, name);
        }
        Ok(())
    }

    fn rescue_blind_spot(&mut self, outer: &Worktree, folder: &Path, lock: &Lock) -> Result<()> {
        let (repo, scratch) = (self.repo(), outer.staged(&self.dir)?);
        let alone = [
            ("GIT_DIR", repo.common.clone()),
            ("GIT_WORK_TREE", folder.into()),
            ("GIT_INDEX_FILE", scratch.file("alone")),
        ];
        git(folder, &["add", "--all", "--force", "--sparse"])
            .envs(alone.clone())
            .run()?;
        let tree = git(folder, &["write-tree"]).envs(alone).line()?;
        let inner = folder.strip_prefix(self.path()).unwrap_or(folder);
        let path = inner.to_string_lossy().into_owned();
        let commit = commit_all(
            repo,
            &repo.root,
            &tree,
            Vec::new(),
            &format!("Files in {path}"),
        )?;
        let name = self.nested_ref(&commit);
        repo.git(&["update-ref", &name, &commit])
            .finishing(lock)
            .run()?;
        self.note_saved(path, name);
        Ok(())
    }

    fn nested_ref(&self, commit: &str) -> String {
        format!("refs/pairmux/nested/{}/{commit:.12}", self.id())
    }

    fn note_saved(&mut self, path: String, name: String) {
        self.record
            .nested_refs
            .retain(|earlier| earlier.path != path);
        self.record.nested_refs.push(NestedRef { path, name });
    }
}
