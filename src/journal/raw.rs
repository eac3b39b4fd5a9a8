//! Reading `raw.log`, a piece at a time, while its recorder appends to it.

use std::fs::File;
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::SystemTime;

use anyhow::Context;

use super::Journal;

/// Small enough to stay in the processor's cache between reading and rendering.
const PIECE: u64 = 64 << 10;

/// The bytes that a terminal has printed. A missing file reads as empty.
#[derive(Debug)]
pub struct Raw {
    file: Option<File>,
    inode: Option<u64>,
    journal: Journal,
}

impl Raw {
    pub(super) fn open(journal: Journal) -> anyhow::Result<Self> {
        let file = journal.open_if_present(Journal::RAW)?;
        let inode = file
            .as_ref()
            .and_then(|file| Some(file.metadata().ok()?.ino()));
        Ok(Self {
            file,
            inode,
            journal,
        })
    }

    /// Moves on to the file that the recorder has made in place of a deleted one, if it has.
    pub fn follow_replacement(&mut self) -> anyhow::Result<bool> {
        let is_replaced = self
            .journal
            .raw_stat()
            .is_some_and(|(inode, _)| Some(inode) != self.inode);
        if is_replaced {
            *self = Self::open(self.journal.clone())?;
        }
        Ok(is_replaced)
    }

    /// How much has been printed, and when the last of it was.
    pub fn extent(&self) -> (u64, SystemTime) {
        let metadata = self.file.as_ref().and_then(|file| file.metadata().ok());
        let extent = metadata.and_then(|found| Some((found.len(), found.modified().ok()?)));
        extent.unwrap_or((0, SystemTime::UNIX_EPOCH))
    }

    pub fn len(&self) -> u64 {
        self.extent().0
    }

    /// Hands over the bytes in `range`, in order, until `each` has had enough.
    pub fn read(
        &self,
        range: Range<u64>,
        mut each: impl FnMut(&[u8]) -> ControlFlow<()>,
    ) -> anyhow::Result<()> {
        let Some(file) = &self.file else {
            return Ok(());
        };
        let mut buffer = vec![0; range.end.saturating_sub(range.start).min(PIECE) as usize];
        let mut at = range.start;
        while at < range.end {
            let piece = &mut buffer[..(range.end - at).min(PIECE) as usize];
            let count = file.read_at(piece, at);
            let count = count.with_context(|| {
                format!("cannot read {}", self.journal.file(Journal::RAW).display())
            })?;
            if count == 0 || each(&piece[..count]).is_break() {
                break;
            }
            at += count as u64;
        }
        Ok(())
    }

    /// Hands over all the bytes in `range`, in order.
    pub fn read_all(&self, range: Range<u64>, mut each: impl FnMut(&[u8])) -> anyhow::Result<()> {
        self.read(range, |piece| {
            each(piece);
            ControlFlow::Continue(())
        })
    }

    /// The offset of the first `byte` in `range`.
    pub fn find(&self, byte: u8, range: Range<u64>) -> anyhow::Result<Option<u64>> {
        let (mut at, mut found) = (range.start, None);
        self.read(range, |piece| {
            found = memchr::memchr(byte, piece).map(|index| at + index as u64);
            at += piece.len() as u64;
            found.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        })?;
        Ok(found)
    }
}
