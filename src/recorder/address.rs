//! Where recorders and hosts listen. A socket's path may be only about 100 bytes long, which rules out the
//! state directory.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::journal::Store;
use crate::model::{Error, ErrorKind, Result};
use crate::sys::private_dir;

/// With our directory and a socket's name after it, this stays under macOS's 104 bytes.
const MAX_BASE: usize = 60;
const PREFIX_LEN: usize = 8;

/// The directory of one user's recorder sockets, as one tmux socket's terminals use it.
#[derive(Clone, Debug)]
pub struct Runtime {
    dir: PathBuf,
    prefix: String,
}

impl Runtime {
    /// `base` is the directory that holds tmux's own socket directory.
    pub fn new(base: &Path, store: &Store) -> Self {
        let base = if base.as_os_str().len() <= MAX_BASE {
            base
        } else {
            Path::new("/tmp")
        };
        Self {
            dir: base.join(format!("pairmux-{}", rustix::process::getuid().as_raw())),
            prefix: format!("{}.", &store.key()[..PREFIX_LEN]),
        }
    }

    /// The socket of the terminal with this token.
    pub fn socket(&self, token: &str) -> Result<PathBuf> {
        Ok(self.directory()?.join(format!("{}{token}", self.prefix)))
    }

    /// The directory, once it is known to be private.
    pub fn directory(&self) -> Result<&Path> {
        let found = fs::symlink_metadata(&self.dir).or_else(|_| -> anyhow::Result<_> {
            private_dir(&self.dir)?;
            Ok(fs::symlink_metadata(&self.dir)?)
        })?;
        let own = found.uid() == rustix::process::geteuid().as_raw();
        if found.is_dir() && own && found.mode() & 0o077 == 0 {
            return Ok(&self.dir);
        }
        let dir = self.dir.display();
        let message = format!("{dir} is not a directory that only you own and can enter");
        Err(Error::new(ErrorKind::Internal, message).with_hint(
            "remove it, or use another directory for sockets: export TMUX_TMPDIR=\"$(mktemp -d)\"",
        ))
    }

    /// The socket at which that terminal's host answers.
    pub fn host_socket(&self, token: &str) -> Result<PathBuf> {
        Ok(self.socket(token)?.with_file_name(format!("host.{token}")))
    }

    /// The tokens that have a socket.
    pub fn tokens(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let token = |entry: fs::DirEntry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_prefix(&self.prefix)?
                    .to_owned(),
            )
        };
        entries.filter_map(token).collect()
    }

    /// Removes the socket of a recorder that was killed before it could.
    pub fn forget(&self, token: &str) {
        if let Ok(socket) = self.socket(token) {
            let _ = fs::remove_file(socket);
        }
    }
}
