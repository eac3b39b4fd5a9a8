//! Reading JSON files, with the position of any error, and writing files atomically.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::model::{Error, ErrorKind, Result, decode_file};
use crate::sys;
use crate::text::{abridged, one_line};

/// The limit on a file's size. Its content is held in memory several times over.
const MAX_MEBIBYTES: u64 = 256;

/// Reads a text file. `malformed` is the error kind for one that is not text.
pub fn read(path: &Path, malformed: ErrorKind) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), MAX_MEBIBYTES << 20);
    let size = File::open(path).and_then(|file| match file.metadata()?.len() {
        size if size > limit => Ok(size),
        _ => Ok(file.take(limit + 1).read_to_end(&mut bytes)? as u64),
    });
    let path = path.display();
    let size = size.map_err(|error| {
        Error::bad_args(format!("cannot read {path}: {error}")).with_hint("check the path")
    })?;
    if size > limit {
        let message = format!("{path} is larger than {MAX_MEBIBYTES} MiB");
        return Err(Error::bad_args(message).with_hint("record fewer calls in one file"));
    }
    decode_file(&bytes).map_err(|fault| Error::new(malformed, format!("{path}: {fault}")))
}

/// Formats an error in the file's `text` as `PATH:LINE:COLUMN: MESSAGE`, which editors understand.
pub fn with_position(path: &Path, text: &str, fault: &serde_json::Error) -> String {
    let (line, column) = (fault.line(), fault.column());
    let message = fault.to_string();
    let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
    let mut message = abridged(message, 300);
    if fault.is_syntax() {
        let row = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let near = row[row.floor_char_boundary(column.saturating_sub(20))..].trim();
        message = format!("{message}: this is not JSON near `{}`", abridged(near, 50));
    }
    let message = one_line(&message);
    format!("{}:{line}:{}: {message}", path.display(), column.max(1))
}

/// A path that has been checked to be writable.
pub struct Destination {
    path: PathBuf,
    /// What the umask allows a new file, unless [`Self::private`] has been called.
    permissions: Permissions,
}

impl Destination {
    /// `source` is the file that the content is made from, which must survive.
    pub fn new(path: &Path, source: &Path) -> Result<Self> {
        let identity = |found: fs::Metadata| (found.dev(), found.ino());
        if let Ok(found) = path.metadata() {
            if !found.is_file() {
                return Err(unwritable(path, "it is not a regular file"));
            }
            if source.metadata().ok().map(identity) == Some(identity(found)) {
                return Err(unwritable(path, "it is the file that is being read"));
            }
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let folder = real.parent().filter(|dir| !dir.as_os_str().is_empty());
        // A trial file shows that the directory is writable, and what the umask leaves of 0666.
        let trial = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder.unwrap_or(Path::new(".")))
            .and_then(|trial| trial.as_file().metadata());
        let trial = trial.map_err(|error| unwritable(path, error.kind()))?;
        Ok(Self {
            path: real,
            permissions: trial.permissions(),
        })
    }

    /// Makes the file readable by its owner alone.
    pub fn private(&mut self) {
        self.permissions.set_mode(0o600);
    }

    pub fn write(self, content: &[u8]) -> Result<()> {
        let written = sys::write_atomically(&self.path, |file| {
            file.write_all(content)?;
            file.set_permissions(self.permissions)
        });
        written.map_err(|error| unwritable(&self.path, error))
    }
}

pub fn unwritable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::bad_args(format!("cannot write {}: {why}", path.display()))
        .with_hint("name another file, in a directory that exists")
}
