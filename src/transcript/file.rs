//! Reading a document with the place of any fault, and writing one whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::abridged;
use crate::model::{Error, ErrorKind, Result, decode_file};
use crate::sys;
use crate::text::one_line;

/// A document is held in memory several times over.
const MAX_MEBIBYTES: u64 = 256;

/// The text of a file. `malformed` is the code for one that holds none.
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

/// `PATH:LINE:COLUMN: FAULT`, as editors take it, for a fault in the file's `text`.
pub fn placed(path: &Path, text: &str, fault: &serde_json::Error) -> String {
    let (line, column) = (fault.line(), fault.column());
    let said = fault.to_string();
    let said = said.trim_end_matches(&format!(" at line {line} column {column}"));
    let mut said = abridged(said, 300);
    if fault.is_syntax() {
        let row = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let near = row[row.floor_char_boundary(column.saturating_sub(20))..].trim();
        said = format!("{said}: this is not JSON near `{}`", abridged(near, 50));
    }
    let said = one_line(&said);
    format!("{}:{line}:{}: {said}", path.display(), column.max(1))
}

/// Who may read a file that we write.
#[derive(Clone, Copy)]
pub enum Readers {
    Owner = 0o600,
    /// Whoever the umask allows.
    Anyone = 0o666,
}

/// A path that has been found fit to write to.
pub struct Destination(PathBuf);

impl Destination {
    /// `source` is the file that the content is made from, which must survive.
    pub fn new(path: &Path, source: &Path) -> Result<Self> {
        let identity = |found: fs::Metadata| (found.dev(), found.ino());
        match path.metadata() {
            Ok(found) if !found.is_file() => Err(unwritable(path, "it is not a regular file")),
            Ok(found) if source.metadata().ok().map(identity) == Some(identity(found.clone())) => {
                Err(unwritable(path, "it is the file that is being read"))
            }
            _ => {
                let destination = Self(path.canonicalize().unwrap_or_else(|_| path.into()));
                let trial = tempfile::tempfile_in(destination.folder());
                trial.map_err(|error| unwritable(path, error.kind()))?;
                Ok(destination)
            }
        }
    }

    fn folder(&self) -> &Path {
        let parent = self.0.parent();
        let parent = parent.filter(|parent| !parent.as_os_str().is_empty());
        parent.unwrap_or(Path::new("."))
    }

    pub fn write(&self, content: &[u8], readers: Readers) -> Result<()> {
        let write = || {
            sys::write_atomically(&self.0, |file| {
                file.write_all(content)?;
                file.set_permissions(Permissions::from_mode(readers as u32))
            })
        };
        write().map_err(|error| unwritable(&self.0, error))
    }
}

pub fn unwritable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::bad_args(format!("cannot write {}: {why}", path.display()))
        .with_hint("name another file, in a directory that exists")
}
