//! The recorder's writing side: the raw log, its marks, and the checkpoint.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};

use super::directory::DirectoryWatch;
use super::{Checkpoint, Continuity, RecorderState};
use crate::journal::{Journal, JournalLimit};
use crate::shell::{Receipt, Tracker, end_mark, gap_mark, lost_mark};
use crate::sys;

/// While the disk is full, this much of the newest output waits in memory. The newest, because the
/// marks that say how a command ended come last.
const MAX_BACKLOG: usize = 4 << 20;
const BELL: u8 = 7;

pub struct Spool {
    journal: Journal,
    log: File,
    inode: u64,
    checkpoint: Checkpoint,
    token: String,
    tracker: Tracker,
    backlog: Vec<u8>,
    stalled: Option<i32>,
    /// Something has happened that every client should hear of.
    eventful: bool,
    limit: JournalLimit,
    /// The log is a hole up to here.
    dropped: u64,
    pub directory: DirectoryWatch,
}

impl Spool {
    pub fn open(
        journal: &Journal,
        token: &str,
        continuity: Continuity,
        limit: JournalLimit,
    ) -> anyhow::Result<Self> {
        let checkpoint = Checkpoint::claim(journal)?;
        let progress = checkpoint.read().unwrap_or_default().progress;
        let mut journal = journal.clone();
        journal.pin();
        let log = journal.raw_for_writing()?;
        let mut spool = Self {
            journal: journal.clone(),
            inode: log.metadata()?.ino(),
            log,
            checkpoint,
            token: token.into(),
            tracker: Tracker::new(Some(token.into()), progress),
            backlog: Vec::new(),
            stalled: None,
            eventful: false,
            limit,
            dropped: 0,
            directory: DirectoryWatch::default(),
        };
        let raw = journal.raw()?;
        if spool.len() < limit.kept_from(raw.len()) {
            spool.tracker.seek(limit.kept_from(raw.len()));
        }
        raw.read_all(spool.len()..raw.len(), |bytes| spool.track(bytes))?;
        if continuity == Continuity::Broken {
            spool.append(gap_mark(token).as_bytes());
            // If the command ended meanwhile, its mark is lost. One that is not counts only once.
            if let Receipt {
                id,
                end: Some((code, seq)),
            } = Receipt::read(&journal)
            {
                spool.append(end_mark(token, seq, id, code).as_bytes());
            }
        }
        spool.save();
        Ok(spool)
    }

    /// The length of the log.
    pub fn len(&self) -> u64 {
        self.tracker.position()
    }

    pub fn is_stalled(&self) -> bool {
        self.stalled.is_some()
    }

    /// Whether a great deal has been printed since the last mark.
    pub fn is_flooded(&self) -> bool {
        self.len().saturating_sub(self.tracker.progress.phase_at) > 256 << 10
    }

    pub fn has_exited(&self) -> bool {
        self.tracker.progress.exit.is_some()
    }

    /// Writes the backlog, if there is one, and `bytes` after it.
    pub fn append(&mut self, bytes: &[u8]) {
        // Each mark ends with a bell, and whoever reads one may ask for the directory next.
        if memchr::memchr(BELL, bytes).is_some() {
            self.check_directory();
        }
        self.directory.schedule();
        let was_stalled = self.stalled.take();
        if let Some(from) = self.repair() {
            self.backlog
                .splice(..0, lost_mark(&self.token, from).into_bytes());
        }
        if self.backlog.is_empty() {
            let written = self.write(bytes);
            self.backlog.extend_from_slice(&bytes[written..]);
        } else {
            let mut backlog = std::mem::take(&mut self.backlog);
            backlog.extend_from_slice(bytes);
            backlog.drain(..self.write(&backlog));
            if backlog.len() > MAX_BACKLOG {
                backlog.splice(..MAX_BACKLOG / 2, gap_mark(&self.token).into_bytes());
            }
            if !backlog.is_empty() {
                self.backlog = backlog;
            }
        }
        if self.stalled != was_stalled {
            // Unlike a mark, this is nowhere but in the checkpoint, so it goes before the wake-up.
            self.save();
            self.eventful = true;
        }
    }

    /// Copes with a log that someone has cut short or deleted, and returns where the loss starts.
    /// Writing goes on at the same offset, so that cursors and the index stay true.
    fn repair(&mut self) -> Option<u64> {
        let len = match self.journal.raw_stat() {
            Some((inode, len)) if inode == self.inode => len,
            _ => {
                let log = self.journal.raw_for_writing().ok()?;
                let found = log.metadata().ok()?;
                (self.log, self.inode) = (log, found.ino());
                found.len()
            }
        };
        if len > self.len() {
            self.tracker.seek(len);
        }
        (len < self.len() && self.log.set_len(self.len()).is_ok()).then_some(len)
    }

    /// Returns how much was written before any failure.
    fn write(&mut self, bytes: &[u8]) -> usize {
        let mut written = 0;
        while written < bytes.len() && self.stalled.is_none() {
            match self
                .log
                .write_at(&bytes[written..], self.len() + written as u64)
            {
                Ok(count @ 1..) => written += count,
                Ok(0) => self.stalled = Some(libc::ENOSPC),
                Err(error) => self.stalled = error.raw_os_error().or(Some(libc::EIO)),
            }
        }
        self.track(&bytes[..written]);
        written
    }

    fn track(&mut self, bytes: &[u8]) {
        let now = jiff::Timestamp::now().as_millisecond();
        self.tracker.feed(bytes, now, |_| self.eventful = true);
        if let Some(shell) = self
            .tracker
            .progress
            .shell
            .as_mut()
            .filter(|s| s.image == 0)
        {
            shell.image = sys::process(shell.pid).map_or(0, |process| process.image);
        }
    }

    pub fn check_directory(&mut self) {
        if let Some(shell) = self.tracker.progress.shell {
            self.directory.check(&self.journal, shell.pid);
        }
    }

    /// Frees the output that is beyond the limit. The checkpoint must be saved first, because it
    /// is all that a slow reader will have of the marks in that output.
    pub fn drop_oldest(&mut self) {
        let kept_from = self.limit.kept_from(self.len());
        if kept_from > self.dropped && sys::punch_hole(&self.log, self.dropped..kept_from).is_ok() {
            self.dropped = kept_from;
        }
    }

    /// Whether every client should be woken. Asking resets it.
    pub fn take_eventful(&mut self) -> bool {
        std::mem::take(&mut self.eventful)
    }

    pub fn save(&self) {
        let recorded = RecorderState {
            stalled: self.stalled,
            ..RecorderState::new(self.tracker.progress.clone())
        };
        // Readers only scan further when it is stale.
        let _ = self.checkpoint.write(&recorded);
    }
}
