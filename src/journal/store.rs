//! Where journals are kept: one namespace for each tmux socket, under the state root.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::Journal;
use crate::model::{Name, sha256_hex};
use crate::sys::{Lock, private_dir};

const PANES: &str = ".panes";
const ARCHIVE_SUFFIX: &str = ".prev";

/// The journals of one tmux socket.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    /// The hash of the socket's path.
    key: String,
    dir: PathBuf,
    /// Releases before namespaces kept the default socket's journals directly under the root.
    reads_root: bool,
}

impl Store {
    /// The state root that the environment names.
    pub fn default_root() -> anyhow::Result<PathBuf> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let root = variable("PAIRMUX_STATE_DIR")
            .map(PathBuf::from)
            .or_else(|| variable("XDG_STATE_HOME").map(|state| Path::new(&state).join("pairmux")))
            .or_else(|| variable("HOME").map(|home| Path::new(&home).join(".local/state/pairmux")))
            .context("there is nowhere to keep state: set HOME or PAIRMUX_STATE_DIR")?;
        std::path::absolute(&root).with_context(|| format!("cannot resolve {}", root.display()))
    }

    pub fn new(root: PathBuf, socket_path: &Path) -> Self {
        let key = sha256_hex(socket_path.as_os_str().as_bytes());
        let base = socket_path.parent().and_then(Path::parent);
        let in_tmp = base.is_some_and(|b| b == Path::new("/tmp") || b == Path::new("/private/tmp"));
        Self {
            reads_root: in_tmp && socket_path.ends_with("pairmux"),
            dir: root.join(".sockets").join(&key),
            root,
            key,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The journal of `name`, which need not exist.
    pub fn journal(&self, name: &Name) -> Journal {
        let own = self.fresh_journal(name);
        if self.reads_root && !own.dir().exists() {
            let older = Journal::at(self.root.join(name.as_str()));
            if older.meta().is_some() {
                return older;
            }
        }
        own
    }

    /// Where a new terminal called `name` keeps its journal.
    pub fn fresh_journal(&self, name: &Name) -> Journal {
        Journal::at(self.dir.join(name.as_str()))
    }

    /// The journal of the previous terminal called `name`.
    pub fn archive(&self, name: &Name) -> Journal {
        Journal::at(self.dir.join(format!("{name}{ARCHIVE_SUFFIX}")))
    }

    /// Where the locks and the agent's report go for a pane that is none of our terminals.
    pub fn pane_journal(&self, pane: &str) -> Journal {
        Journal::at(self.dir.join(PANES).join(pane))
    }

    /// The ids of the panes that have such a place.
    pub fn panes_with_journals(&self) -> Vec<String> {
        let entries = fs::read_dir(self.dir.join(PANES))
            .into_iter()
            .flatten()
            .flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }

    /// The names that may have a journal.
    pub fn names(&self) -> BTreeSet<Name> {
        let mut names = names_in(&self.dir, "");
        if self.reads_root {
            names.extend(names_in(&self.root, ""));
        }
        names
    }

    /// The names that have an archive.
    pub fn archived_names(&self) -> BTreeSet<Name> {
        names_in(&self.dir, ARCHIVE_SUFFIX)
    }

    /// The lock under which the terminal `name` is created or deleted, unless it is held.
    pub fn reserve(&self, name: &Name) -> crate::model::Result<Option<Lock>> {
        Lock::try_take(&self.name_lock(name)?)
    }

    /// The file of that lock.
    pub fn name_lock(&self, name: &Name) -> anyhow::Result<PathBuf> {
        self.lock_file(&format!("{name}.lock"))
    }

    /// The path for a lock that belongs to no journal.
    pub fn lock_file(&self, name: &str) -> anyhow::Result<PathBuf> {
        let locks = self.dir.join(".locks");
        private_dir(&locks)?;
        Ok(locks.join(name))
    }

    /// Makes the journal of `name` its archive, in place of the one before.
    pub fn retire(&self, name: &Name) -> anyhow::Result<()> {
        let (current, archive) = (self.fresh_journal(name), self.archive(name));
        if !current.dir().exists() {
            return Ok(());
        }
        let failed = || format!("cannot archive {}", current.dir().display());
        self.announce_removal(name);
        if archive.dir().exists() {
            fs::remove_dir_all(archive.dir()).with_context(failed)?;
        }
        fs::rename(current.dir(), archive.dir()).with_context(failed)
    }
}

fn names_in(dir: &Path, suffix: &str) -> BTreeSet<Name> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter_map(|entry| {
            entry
                .file_name()
                .to_str()?
                .strip_suffix(suffix)?
                .parse()
                .ok()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_namespace_is_the_hash_of_the_socket_path() {
        let store = Store::new("/state".into(), Path::new("/tmp/tmux-1000/pairmux"));
        let hash = "102db31f00cf118475eb5a6b7a68331b6d79add0891c9801003b2635d4338be6";
        assert_eq!(store.dir(), Path::new("/state/.sockets").join(hash));
    }

    #[test]
    fn only_the_default_socket_sees_journals_from_before_namespaces() {
        let root = tempfile::tempdir().unwrap();
        let old = root.path().join("old");
        fs::create_dir(&old).unwrap();
        fs::write(old.join("meta.json"), r#"{"name":"old"}"#).unwrap();
        let name: Name = "old".parse().unwrap();
        let store = |socket| Store::new(root.path().into(), Path::new(socket));
        assert_eq!(store("/tmp/tmux-1/pairmux").journal(&name).dir(), old);
        assert!(store("/tmp/tmux-1/pairmux").names().contains(&name));
        assert!(store("/tmp/tmux-1/other").names().is_empty());
        assert!(store("/run/tmux-1/pairmux").names().is_empty());
    }
}
