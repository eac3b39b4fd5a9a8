//! Keeping the shell's current directory on disk, for after a reboot.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::journal::Journal;
use crate::sys;

/// A command may change directory and then run for long. It has done so this soon after its echo.
const RECHECK: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct DirectoryWatch {
    saved: PathBuf,
    due: Option<Instant>,
}

impl DirectoryWatch {
    /// Saves the directory of the process `shell`, if it has changed.
    pub fn check(&mut self, journal: &Journal, shell: i32) {
        let changed = sys::directory_of(shell).filter(|now| *now != self.saved);
        if let Some(now) = changed.filter(|now| journal.write_directory(now).is_ok()) {
            self.saved = now;
        }
    }

    /// Asks for one more check shortly.
    pub fn schedule(&mut self) {
        self.due.get_or_insert_with(|| Instant::now() + RECHECK);
    }

    pub fn time_left(&self) -> Option<Duration> {
        Some(self.due?.saturating_duration_since(Instant::now()))
    }

    /// Whether that check is due. Asking resets it.
    pub fn take_due(&mut self) -> bool {
        self.due.take_if(|due| *due <= Instant::now()).is_some()
    }
}
