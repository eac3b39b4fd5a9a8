//! A terminal's files: what it printed, what was done to it, and the locks on it.
//!
//! The layout is pairmux 0.5.2's, which reads and writes the same files. `docs/journal.md`
//! describes it.

mod event;
mod index;
mod meta;
mod raw;
mod report;
mod store;

pub use event::{Event, Kind};
pub use index::{Command, Index, IndexTail};
pub use meta::{Meta, Mode};
pub use raw::Raw;
pub use report::{Activity, AgentReport, Reporter, TurnEnd};
pub use store::Store;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;

use crate::sys::{overwrite, private_file};

/// The directory of one terminal.
#[derive(Clone, Debug)]
pub struct Journal {
    dir: PathBuf,
}

impl Journal {
    /// Held by `run`.
    pub const WRITE_LOCK: &str = "write.lock";
    /// Held by `send`.
    pub const SEND_LOCK: &str = "send.lock";
    const RAW: &str = "raw.log";

    pub fn at(dir: PathBuf) -> Self {
        Self { dir }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn raw(&self) -> anyhow::Result<Raw> {
        Raw::open(self.file(Self::RAW))
    }

    /// Opens the raw log for its one writer, creating it if need be.
    pub fn raw_for_append(&self) -> io::Result<File> {
        private_file().append(true).open(self.file(Self::RAW))
    }

    pub fn index(&self) -> Index {
        Index::at(self.file("index.jsonl"))
    }

    /// When the terminal last printed something.
    pub fn last_activity(&self) -> Option<SystemTime> {
        let metadata = fs::metadata(self.file(Self::RAW)).or_else(|_| fs::metadata(&self.dir));
        metadata.and_then(|found| found.modified()).ok()
    }

    /// The bytes that the directory's files hold.
    pub fn disk_size(&self) -> u64 {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let files = entries.filter_map(|entry| entry.metadata().ok());
        files.map(|file| file.len()).sum()
    }

    /// Sets the content of one of the terminal's small files.
    pub fn write(&self, name: &str, content: &[u8]) -> anyhow::Result<()> {
        let path = self.file(name);
        let file = private_file().open(&path);
        file.and_then(|file| overwrite(&file, content))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Opens a file for reading; a missing one is `None`.
fn open_if_present(path: &Path) -> anyhow::Result<Option<File>> {
    match File::open(path) {
        Ok(file) => Ok(Some(file)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}
