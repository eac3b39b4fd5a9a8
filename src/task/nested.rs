//! Submodules and other repositories inside a worktree, whose objects would be deleted with it.

use std::path::{Path, PathBuf};

use super::git::{as_path, fields, lossy, refuse};
use super::overlay::GITLINK;
use super::record::NestedRef;
use super::save::{commit_all, update_ref};
use super::store::Task;
use super::worktree::Worktree;
use crate::model::Result;
use crate::sys::Lock;

/// The ref in a nested repository under which its work is fetched.
const EXPORT_REF: &str = "refs/pairmux/leaving";

/// The gitlinks of a tree: the entries that are only pointers to other repositories' commits.
#[derive(Default)]
pub struct Gitlinks {
    /// The repositories that are checked out, with their paths.
    pub repositories: Vec<(String, Worktree)>,
    /// The directories of submodules that are not checked out but hold files, which git ignores.
    pub unpopulated: Vec<PathBuf>,
}

impl Gitlinks {
    pub fn of(outer: &Worktree, tree: &str) -> Result<Self> {
        let listing = outer.git("ls-tree -r -d -z", &[tree]).bytes()?;
        let links = fields(&listing).filter(|entry| entry.starts_with(GITLINK.as_bytes()));
        let mut gitlinks = Self::default();
        for path in links.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1)) {
            let folder = outer.path.join(as_path(path));
            if let Some(nested) = Worktree::at(&folder, outer.timeout) {
                gitlinks.repositories.push((lossy(path), nested));
            } else if folder.read_dir().is_ok_and(|mut all| all.next().is_some()) {
                gitlinks.unpopulated.push(folder);
            }
        }
        Ok(gitlinks)
    }
}

/// Refuses nested work of which a merge would record only a gitlink, or nothing.
pub fn require_mergeable(outer: &Worktree, tree: &str) -> Result<()> {
    let gitlinks = Gitlinks::of(outer, tree)?;
    if let Some(folder) = gitlinks.unpopulated.first() {
        let folder = folder.display();
        let message = format!(
            "{folder} is a submodule that is not checked out, so the files in it would not be merged"
        );
        return refuse(message, "move them elsewhere, and run the command again");
    }
    for (path, nested) in gitlinks.repositories {
        let declared = r"config --file .gitmodules --fixed-value --get-regexp \.path$";
        if !outer.git(declared, &[&path]).answer()?.0 {
            let message =
                format!("{path} is a repository of its own, so its files would not be merged");
            return refuse(
                message,
                "make it a submodule, ignore it, or delete its .git",
            );
        }
        if nested.is_dirty(&[])? {
            let message = format!("the submodule {path} has uncommitted work");
            return refuse(message, "commit it there, and run the command again");
        }
    }
    Ok(())
}

impl Task<'_> {
    /// Fetches whatever exists only in the repositories under `outer` into refs of ours.
    pub fn save_nested_work(&mut self, outer: &Worktree, tree: &str, lock: &Lock) -> Result<()> {
        let gitlinks = Gitlinks::of(outer, tree)?;
        for folder in &gitlinks.unpopulated {
            self.save_unpopulated(outer, folder, lock)?;
        }
        for (_, nested) in gitlinks.repositories {
            let files = nested.stage_all(&self.dir, None, &[])?.tree()?;
            self.save_nested_work(&nested, &files, lock)?;
            let ask = |command| nested.git(command, &[]).line();
            let unpushed = "rev-list HEAD --branches --glob=refs/stas[h] --not --remotes --tags";
            if ask("remote")?.is_empty() || nested.is_dirty(&[])? || !ask(unpushed)?.is_empty() {
                self.fetch_nested(&nested, &files, lock)?;
            }
        }
        Ok(())
    }

    /// Saves the tree `files` of a nested repository, with all of its branches and stashes.
    fn fetch_nested(&mut self, nested: &Worktree, files: &str, lock: &Lock) -> Result<()> {
        let (repo, mut tips) = (self.repo(), Vec::from_iter(nested.head()?));
        let branches = "for-each-ref --format=%(objectname) refs/heads";
        for list in [branches, "stash list --format=%H"] {
            tips.extend(nested.git(list, &[]).line()?.lines().map(String::from));
        }
        let inner = self.relative(&nested.path);
        let path = inner.display();
        let commit = commit_all(repo, &nested.path, files, tips, &format!("Work in {path}"))?;
        update_ref(repo, &nested.path, EXPORT_REF, &commit, lock)?;
        let name = self.nested_ref(&commit);
        let fetch = |into: &Path| {
            let fetch = "fetch --quiet --no-tags --no-recurse-submodules --no-write-fetch-head";
            let fetch = repo
                .git_in(into, fetch, &["--no-auto-gc"])
                .args([&nested.path]);
            let fetch = fetch.args([format!("{EXPORT_REF}:{name}")]).finishing(lock);
            fetch.envs([("GIT_ALLOW_PROTOCOL", "file")]).run()
        };
        fetch(&repo.root)?;
        // git only warns when it rejects the history of a shallow clone.
        if repo.resolve(&name)?.is_none() {
            let message =
                format!("the work in {path} cannot be saved, since that is a shallow clone");
            let hint = "run git fetch --unshallow there, or move it out of the worktree";
            return refuse(message, hint);
        }
        // The user's own copy of a submodule needs the commits that a merge points it to.
        if let Some(own) = Worktree::at(&repo.root.join(inner), repo.timeout) {
            let _ = fetch(&own.path);
        }
        self.note_saved(path.to_string(), name);
        Ok(())
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.path()).unwrap_or(path)
    }

    fn save_unpopulated(&mut self, outer: &Worktree, folder: &Path, lock: &Lock) -> Result<()> {
        let (repo, scratch) = (self.repo(), outer.copy_index(&self.dir)?);
        let alone = [
            ("GIT_DIR", repo.common.clone()),
            ("GIT_WORK_TREE", folder.into()),
            ("GIT_INDEX_FILE", scratch.file("alone")),
        ];
        repo.git_in(folder, "add --all --force --sparse", &[])
            .envs(alone.clone())
            .run()?;
        let tree = repo.git_in(folder, "write-tree", &[]).envs(alone).line()?;
        let path = self.relative(folder).display().to_string();
        let message = format!("Files in {path}");
        let commit = commit_all(repo, &repo.root, &tree, Vec::new(), &message)?;
        let name = self.nested_ref(&commit);
        update_ref(repo, &repo.root, &name, &commit, lock)?;
        self.note_saved(path, name);
        Ok(())
    }

    fn nested_ref(&self, commit: &str) -> String {
        format!("refs/pairmux/nested/{}/{commit:.12}", self.id())
    }

    fn note_saved(&mut self, path: String, name: String) {
        let saved = &mut self.record.nested_refs;
        saved.retain(|earlier| earlier.path != path);
        saved.push(NestedRef { path, name });
    }
}
