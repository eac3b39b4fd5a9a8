//! Exclusive file locks, which the kernel releases however their holder ends.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek};
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context as _;

use super::{overwrite, private_file, wait_readable};
use crate::model::{Error, Result};

/// [`Lock::is_held`] takes a lock for microseconds. Whoever keeps it longer than this really holds it.
const PROBE_TIME: Duration = Duration::from_millis(20);
/// flock cannot wait with a deadline, so it is tried again after a pause in this range.
const RETRY: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(20));

/// A held `flock`, with the holder's pid in the file.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock, unless someone holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        match Self::take(path, Duration::ZERO, None)? {
            None if Self::holder(path).is_none() => Self::take(path, PROBE_TIME, None),
            taken => Ok(taken),
        }
    }

    /// Takes the lock, waiting up to `timeout` for its holder. Fails if `cancel` becomes readable.
    pub fn take(
        path: &Path,
        timeout: Duration,
        cancel: Option<BorrowedFd<'_>>,
    ) -> Result<Option<Self>> {
        let failed = || format!("cannot lock {}", path.display());
        let file = private_file().read(true).open(path).with_context(failed)?;
        match Self::acquire(&file, timeout, cancel) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                return Err(Error::cancelled());
            }
            Ok(false) => return Ok(None),
            acquired => acquired.with_context(failed)?,
        };
        // The pid only improves messages. A full disk must not stop the commands that would free it.
        let _ = overwrite(&file, std::process::id().to_string().as_bytes());
        Ok(Some(Self(file)))
    }

    /// Locks an open file until it is closed. Returns `false` if the timeout passes first.
    pub fn acquire(
        file: &File,
        timeout: Duration,
        cancel: Option<BorrowedFd<'_>>,
    ) -> io::Result<bool> {
        let (began, timeout) = (Instant::now(), super::within(timeout));
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(true),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if began.elapsed() >= timeout => return Ok(false),
                Err(TryLockError::WouldBlock) => {}
            }
            let pause = (began.elapsed() / 8).clamp(RETRY.0, RETRY.1);
            if wait_readable(cancel.as_slice(), Some(pause)) == [true] {
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
    }

    /// A descriptor that reads as empty, and keeps the lock held for as long as a child has it open.
    pub fn share(&self) -> io::Result<File> {
        let mut shared = self.0.try_clone()?;
        shared.seek(io::SeekFrom::End(0))?;
        Ok(shared)
    }

    /// The pid of whoever holds the lock; -1 if it is held and the pid cannot be read.
    pub fn holder(path: &Path) -> Option<i32> {
        let file = File::open(path).ok().filter(Self::is_held)?;
        let mut pid = String::new();
        let _ = file.take(16).read_to_string(&mut pid);
        Some(pid.trim().parse().unwrap_or(-1))
    }

    /// Whether someone else has an exclusive lock on `file`.
    pub fn is_held(file: &File) -> bool {
        let attempt = file.try_lock_shared();
        if attempt.is_ok() {
            let _ = file.unlock();
        }
        matches!(attempt, Err(TryLockError::WouldBlock))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child shares the descriptor.
        let _ = self.0.unlock();
    }
}
