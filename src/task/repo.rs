//! The repository around the caller: where its parts are, and questions about its history.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::git::{Git, GitTimeout, as_path, fields, git, git_error, lossy, refuse};
use crate::core::topology::git_dir_of;
use crate::model::Result;

/// The folder of the tasks' worktrees, in the main checkout.
pub const WORKTREES: &str = ".worktrees";
/// The first git whose `merge-tree` can merge without a worktree.
const OLDEST_GIT: [u32; 2] = [2, 38];
/// The author and committer to use if git has no user.name and user.email.
pub const FALLBACK_IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "pairmux"),
    ("GIT_AUTHOR_EMAIL", "pairmux@localhost"),
    ("GIT_COMMITTER_NAME", "pairmux"),
    ("GIT_COMMITTER_EMAIL", "pairmux@localhost"),
];

/// A repository with all its worktrees.
pub struct Repo {
    /// The git directory that they share.
    pub common: PathBuf,
    /// The main checkout, or the git directory of a bare repository.
    pub root: PathBuf,
    /// The checkout that the caller is in.
    pub here: PathBuf,
    pub timeout: GitTimeout,
}

/// A worktree of the repository, whether or not it is a task's.
#[derive(Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Checkout {
    #[serde(serialize_with = "serialize_lossily")]
    pub path: PathBuf,
    pub branch: Option<String>,
    pub head: Option<String>,
    is_main: bool,
}

/// serde refuses a path that is not UTF-8.
fn serialize_lossily<S: Serializer>(path: &Path, out: S) -> std::result::Result<S::Ok, S::Error> {
    out.collect_str(&path.display())
}

/// The full name of a branch, which no tag or file can be mistaken for.
pub fn head_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

impl Repo {
    pub fn discover(from: Option<PathBuf>, timeout: GitTimeout) -> Result<Self> {
        let hint = "run it inside a git repository, or name one with --repo";
        let cwd = from.map_or_else(std::env::current_dir, Ok);
        let cwd =
            cwd.or_else(|error| refuse(format!("the current directory is gone: {error}"), hint))?;
        let ask = |dir: &Path, what| {
            git(dir, timeout, "rev-parse --path-format=absolute", &[what]).path()
        };
        let common = match ask(&cwd, "--git-common-dir") {
            Err(error) if crate::sys::find_program("git").is_some() => Err(error.with_hint(hint)),
            common => common,
        }?;
        let common = common.canonicalize().map_err(|_| too_old())?;
        let here = ask(&cwd, "--show-toplevel").ok();
        let root = match common.parent().filter(|_| common.ends_with(".git")) {
            Some(parent) => parent.into(),
            // A submodule, a separate git directory, or a bare repository.
            None => {
                let above = here.iter().flat_map(|here| here.ancestors());
                let mut mains = above.filter(|dir| git_dir_of(dir).as_ref() == Some(&common));
                let main = mains.next().map(PathBuf::from);
                main.or_else(|| ask(&common, "--show-toplevel").ok())
                    .unwrap_or_else(|| common.clone())
            }
        };
        Ok(Self {
            here: here.unwrap_or_else(|| root.clone()),
            common,
            root,
            timeout,
        })
    }

    pub fn git<'a>(&self, fixed: &'static str, values: &[&str]) -> Git<'a> {
        self.git_in(&self.root, fixed, values)
    }

    pub fn git_in<'a>(&self, dir: &Path, fixed: &'static str, values: &[&str]) -> Git<'a> {
        git(dir, self.timeout, fixed, values)
    }

    /// Refuses a git that could start a task and not complete it.
    pub fn require_recent_git(&self) -> Result<()> {
        let version = self.git("version", &[]).line()?;
        let words = version.split([' ', '.']);
        let numbers = words.filter_map(|word| word.parse::<u32>().ok());
        numbers.ge(OLDEST_GIT).then_some(()).ok_or_else(too_old)
    }

    /// The object that a full name means, if there is one.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.git("rev-parse --quiet --verify", &[name])
            .line_if_any()
    }

    pub fn tip(&self, branch: &str) -> Result<Option<String>> {
        self.resolve(&head_ref(branch))
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.git("rev-parse", &[&format!("{commit}^{{tree}}")])
            .line()
    }

    /// Whether `commit` is in the history of `tip`.
    pub fn contains(&self, tip: &str, commit: &str) -> Result<bool> {
        let ask = self.git("merge-base --is-ancestor", &[commit, tip]);
        Ok(tip == commit || ask.answer()?.0)
    }

    pub fn branches(&self) -> Result<Vec<String>> {
        let format = "--format=%(refname:lstrip=2)";
        let names = self.git("for-each-ref", &[format, "refs/heads"]).line()?;
        Ok(names.lines().map(String::from).collect())
    }

    /// The variables that give git an identity, if it has none.
    pub fn fallback_identity(&self) -> &'static [(&'static str, &'static str)] {
        let knows = |who| self.git("var", &[who]).run().is_ok();
        match knows("GIT_AUTHOR_IDENT") && knows("GIT_COMMITTER_IDENT") {
            true => &[],
            false => &FALLBACK_IDENTITY,
        }
    }

    /// Every worktree, the main one first.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let list = || self.git("worktree list --porcelain -z", &[]).bytes();
        // git fails if it reads a worktree's files in the instant that another git writes them.
        let mut checkouts = parse_checkouts(&list().or_else(|_| list())?);
        if let Some(main) = checkouts.first_mut() {
            (main.path, main.is_main) = (self.root.clone(), true);
        }
        Ok(checkouts)
    }

    /// Keeps the tasks' folder out of `git status`, without changing a tracked file.
    pub fn hide_worktrees(&self) -> Result<()> {
        let (path, rule) = (self.common.join("info/exclude"), format!("/{WORKTREES}"));
        let rules = lossy(&fs::read(&path).unwrap_or_default());
        if rules.lines().any(|line| line == rule) {
            return Ok(());
        }
        let is_mid_line = !rules.is_empty() && !rules.ends_with('\n');
        let gap = if is_mid_line { "\n" } else { "" };
        let append = || {
            fs::create_dir_all(self.common.join("info"))?;
            let mut file = fs::File::options().append(true).create(true).open(&path)?;
            file.write_all(format!("{gap}{rule}\n").as_bytes())
        };
        Ok(append().with_context(|| format!("cannot write {}", path.display()))?)
    }
}

fn too_old() -> crate::model::Error {
    git_error("this git is too old for tasks").with_hint("install git 2.38 or later")
}

fn parse_checkouts(listing: &[u8]) -> Vec<Checkout> {
    let mut checkouts: Vec<Checkout> = Vec::new();
    for field in fields(listing) {
        if let Some(path) = field.strip_prefix(b"worktree ") {
            checkouts.push(Checkout {
                path: as_path(path).into(),
                ..Checkout::default()
            });
        } else if let Some(last) = checkouts.last_mut() {
            let value = |key: &str| field.strip_prefix(key.as_bytes()).map(lossy);
            last.head = value("HEAD ").or(last.head.take());
            last.branch = value("branch refs/heads/").or(last.branch.take());
        }
    }
    checkouts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn any_path_survives_the_listing(path in "/[^\0]{0,30}", branch in "[a-z/]{1,9}") {
            let listing = format!(
                "worktree /bare\0bare\0\0worktree {path}\0HEAD 12\0branch refs/heads/{branch}\0locked\0\0"
            );
            let bare = Checkout { path: "/bare".into(), ..Checkout::default() };
            let linked = Checkout { path: path.into(), head: Some("12".into()), branch: Some(branch), is_main: false };
            prop_assert_eq!(parse_checkouts(listing.as_bytes()), [bare, linked]);
        }
    }
}
