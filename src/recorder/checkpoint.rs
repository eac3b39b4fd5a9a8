//! `recorder.state`: how far the recorder has got. It is a cache, rebuilt from the raw log when it
//! is missing or damaged. The recorder locks it for life, which is how readers see that it lives.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use serde::{Deserialize, Serialize};

use super::protocol;
use crate::journal::Journal;
use crate::model::fingerprint;
use crate::shell::Progress;
use crate::sys::{Lock, private_file};

const FILE: &str = Journal::RECORDER_STATE;
/// More than a state needs, and within one disk block, so that a full disk cannot fail a rewrite.
const CAPACITY: usize = 2048;
const CHECKSUM_LEN: usize = 8;

/// The recorder's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecorderState {
    pub protocol: u8,
    pub pid: i32,
    /// The error number with which writing the raw log is failing.
    pub stalled: Option<i32>,
    /// It keeps its place in a log that someone cuts short. The recorder of 0.6.0 does not.
    pub repairs: bool,
    pub progress: Progress,
}

impl RecorderState {
    pub(super) fn new(progress: Progress) -> Self {
        Self {
            protocol: protocol::VERSION,
            pid: std::process::id() as i32,
            stalled: None,
            repairs: true,
            progress,
        }
    }

    /// Whether this build can talk to the recorder that wrote the state.
    pub fn is_compatible(&self) -> bool {
        self.protocol == protocol::VERSION
    }
}

/// The open file. It holds one line: a checksum, a space, and the state as JSON.
#[derive(Debug)]
pub struct Checkpoint(File);

impl Checkpoint {
    pub fn open(journal: &Journal) -> Option<Self> {
        File::open(journal.file(FILE)).ok().map(Self)
    }

    /// Opens it for a recorder, once the one before has written its last byte.
    pub(super) fn claim(journal: &Journal) -> io::Result<Self> {
        let file = private_file().read(true).open(journal.file(FILE))?;
        file.lock()?;
        Ok(Self(file))
    }

    pub fn has_recorder(&self) -> bool {
        Lock::is_held(&self.0)
    }

    pub fn read(&self) -> Option<RecorderState> {
        let attempt = |_| {
            let mut buffer = [0; CAPACITY];
            let count = self.0.read_at(&mut buffer, 0).ok()?;
            let line = &buffer[..memchr::memchr(b'\n', &buffer[..count])?];
            let (sum, state) = line.split_at_checked(CHECKSUM_LEN + 1)?;
            (sum == checksum(state)).then(|| serde_json::from_slice(state).ok())?
        };
        // A read that overlaps a write can see parts of both.
        (0..3).find_map(attempt)
    }

    pub(super) fn write(&self, recorded: &RecorderState) -> io::Result<()> {
        let mut buffer = [0; CAPACITY];
        let (sum, body) = buffer.split_at_mut(CHECKSUM_LEN + 1);
        let mut cursor = io::Cursor::new(&mut *body);
        serde_json::to_writer(&mut cursor, recorded)?;
        let len = cursor.position() as usize;
        cursor.write_all(b"\n")?;
        sum.copy_from_slice(&checksum(&body[..len]));
        self.0.write_all_at(&buffer[..CHECKSUM_LEN + len + 2], 0)
    }
}

fn checksum(state: &[u8]) -> [u8; CHECKSUM_LEN + 1] {
    let mut text = [b' '; CHECKSUM_LEN + 1];
    let _ = write!(&mut text[..], "{:08x}", fingerprint(state) as u32);
    text
}
