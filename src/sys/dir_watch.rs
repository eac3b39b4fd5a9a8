//! Being woken by changes in directories. Where the kernel does not report them all, a [`DirWatch`]
//! says that its owner has to look.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use super::shows_waits;
use super::system::Watches;

/// Something in a watched directory was made, written, renamed or removed.
#[cfg_attr(target_os = "macos", allow(dead_code))]
pub enum Touched {
    File(PathBuf),
    Directory,
    /// The kernel does not say what, or had no room for all the changes.
    Unknown,
}

pub struct DirWatch {
    watches: Option<Watches>,
    is_complete: bool,
}

impl DirWatch {
    pub fn new() -> Self {
        let watches = Watches::new().ok();
        Self {
            // macOS reports a directory's new and removed entries, but not writes to them.
            is_complete: watches.is_some() && shows_waits(),
            watches,
        }
    }

    /// It becomes readable at each change.
    pub fn source(&self) -> Option<BorrowedFd<'_>> {
        self.watches.as_ref().map(AsFd::as_fd)
    }

    /// Whether every change in every directory that was added is reported.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// A directory that does not exist is passed over, and one that is watched already is fine.
    pub fn add(&mut self, dir: &Path) {
        let added = self.watches.as_mut().map(|watches| watches.add(dir));
        self.is_complete &= matches!(added, Some(Ok(()) | Err(rustix::io::Errno::NOENT)));
    }

    /// The changes since the last call.
    pub fn take(&mut self) -> Vec<Touched> {
        self.watches.as_mut().map(Watches::take).unwrap_or_default()
    }
}
