//! A terminal's files: what it printed, what was done to it, and the locks on it.
//!
//! The layout is pairmux 0.5.2's, which reads and writes the same files. `docs/journal.md`
//! describes it.

mod event;
mod index;
mod limit;
mod meta;
mod raw;
mod recipe;
mod removal;
mod report;
mod store;
mod task;

pub use event::{Ended, Event, KILL_NOTE, Kind};
pub use index::{Command, Index, IndexTail};
pub use limit::JournalLimit;
pub use meta::{Meta, Mode};
pub use raw::Raw;
pub use recipe::{AgentRecipe, Conversation, Recipe, Runs, StoredText};
pub use removal::{Extent, Removal};
pub use report::{Activity, AgentReport, DialogRecord, Reporter, TurnEnd};
pub use store::Store;
pub use task::TaskLink;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Context;
use rustix::fs::{AtFlags, Mode as FileMode, OFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sys::{self, overwrite};

/// The directory of one terminal.
#[derive(Clone, Debug)]
pub struct Journal {
    dir: PathBuf,
    /// The directory, open. Files are then found in it, whatever becomes of its name.
    pin: Option<Arc<File>>,
}

impl Journal {
    /// Held by `run`.
    pub const WRITE_LOCK: &str = "write.lock";
    /// Held by `send`.
    pub const SEND_LOCK: &str = "send.lock";
    /// Locked by the recorder for as long as it lives.
    pub const RECORDER_STATE: &str = "recorder.state";
    const RAW: &str = "raw.log";

    pub fn at(dir: PathBuf) -> Self {
        Self { dir, pin: None }
    }

    /// Binds this handle to the directory as it is now. Otherwise a slow caller would read and
    /// write the files of the next terminal with the same name.
    pub fn pin(&mut self) {
        self.pin = self
            .pin
            .take()
            .or_else(|| File::open(&self.dir).ok().map(Arc::new));
    }

    fn locate(&self, name: &str) -> (BorrowedFd<'_>, PathBuf) {
        match &self.pin {
            Some(dir) => (dir.as_fd(), name.into()),
            None => (rustix::fs::CWD, self.file(name)),
        }
    }

    /// Opens one of its files. One that is created is private.
    fn open(&self, name: &str, flags: OFlags) -> io::Result<File> {
        let ((dir, path), mode) = (self.locate(name), FileMode::RUSR | FileMode::WUSR);
        Ok(rustix::fs::openat(dir, path, flags | OFlags::CLOEXEC, mode)?.into())
    }

    /// Opens a file for reading; a missing one is `None`.
    fn open_if_present(&self, name: &str) -> anyhow::Result<Option<File>> {
        match self.open(name, OFlags::RDONLY) {
            Ok(file) => Ok(Some(file)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => {
                Err(error).with_context(|| format!("cannot read {}", self.file(name).display()))
            }
        }
    }

    /// The inode and the length of one of its files.
    fn stat(&self, name: &str) -> Option<(u64, u64)> {
        let (dir, path) = self.locate(name);
        let found = rustix::fs::statat(dir, path, AtFlags::empty()).ok()?;
        Some((found.st_ino, found.st_size as u64))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn raw(&self) -> anyhow::Result<Raw> {
        Raw::open(self.clone())
    }

    /// Opens the raw log for its one writer, creating it if need be.
    pub fn raw_for_writing(&self) -> io::Result<File> {
        self.open(Self::RAW, OFlags::WRONLY | OFlags::CREATE)
    }

    /// The inode and the length of the file that has the raw log's name now.
    pub fn raw_stat(&self) -> Option<(u64, u64)> {
        self.stat(Self::RAW)
    }

    pub fn index(&self) -> Index {
        Index::of(self.clone())
    }

    /// When the terminal last printed something.
    pub fn last_activity(&self) -> Option<SystemTime> {
        let metadata = fs::metadata(self.file(Self::RAW)).or_else(|_| fs::metadata(&self.dir));
        metadata.and_then(|found| found.modified()).ok()
    }

    /// The bytes that the directory's files hold, without the output that a limit has dropped.
    pub fn disk_size(&self) -> u64 {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let files = entries.filter_map(|entry| entry.metadata().ok());
        match self.meta().is_some_and(|meta| meta.journal_limit.is_set()) {
            true => files.map(|file| file.len().min(file.blocks() * 512)).sum(),
            false => files.map(|file| file.len()).sum(),
        }
    }

    /// Sets the content of one of the terminal's small files.
    pub fn write(&self, name: &str, content: &[u8]) -> anyhow::Result<()> {
        let file = self.open(name, OFlags::WRONLY | OFlags::CREATE);
        file.and_then(|file| overwrite(&file, content))
            .with_context(|| format!("cannot write {}", self.file(name).display()))
    }

    /// The last `len` bytes of such a file, or none if it cannot be read.
    pub fn read_end(&self, name: &str, len: usize) -> Vec<u8> {
        let read = |file: File| {
            let size = file.metadata()?.len();
            let mut bytes = vec![0; len.min(size as usize)];
            let start = size - bytes.len() as u64;
            file.read_exact_at(&mut bytes, start).map(|()| bytes)
        };
        self.open(name, OFlags::RDONLY)
            .and_then(read)
            .unwrap_or_default()
    }

    /// The value in such a file, unless it is missing or damaged.
    fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.read_end(name, usize::MAX)).ok()
    }

    /// Replaces such a file in one step, so that no reader sees half of it.
    fn replace(&self, name: &str, value: &impl Serialize) -> anyhow::Result<()> {
        let path = self.file(name);
        let write = |file: &mut File| file.write_all(&serde_json::to_vec(value)?);
        sys::write_atomically(&path, write)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Deletes such a file, if it is there.
    pub fn remove(&self, name: &str) {
        let (dir, path) = self.locate(name);
        let _ = rustix::fs::unlinkat(dir, path, AtFlags::empty());
    }
}

/// The values in a file of JSON lines from `position` on, each with the position after it.
fn json_lines<T: DeserializeOwned>(
    file: io::Result<File>,
    mut position: u64,
) -> impl Iterator<Item = (u64, T)> + use<T> {
    let lines = file.and_then(|mut file| {
        file.seek(SeekFrom::Start(position))?;
        Ok(BufReader::new(file).split(b'\n').map_while(Result::ok))
    });
    lines.into_iter().flatten().filter_map(move |line| {
        position += line.len() as u64 + 1;
        Some((position, serde_json::from_slice(&line).ok()?))
    })
}
