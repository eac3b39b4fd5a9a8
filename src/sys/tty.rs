//! A pane's tty, seen from outside.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, LocalModes, SpecialCodeIndex};

use crate::model::Size;

/// How the tty treats what is typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct LineMode {
    /// The kernel collects whole lines, rather than handing over each key.
    pub canonical: bool,
    pub echo: bool,
    /// The key that discards the line being collected.
    pub kill: u8,
}

/// An open tty. Keep it only briefly: while it is open, tmux cannot see the pane hang up.
#[derive(Debug)]
pub struct Tty(File);

impl Tty {
    /// The longest line that a tty in canonical mode takes. It silently drops the rest.
    pub const MAX_LINE: usize = if cfg!(target_os = "linux") {
        4095
    } else {
        1023
    };

    pub fn open(path: &Path) -> Option<Self> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let tty = rustix::fs::open(path, flags, Mode::empty()).ok()?;
        Some(Self(tty.into()))
    }

    /// The tty that is this process's standard input.
    pub fn of_standard_input() -> Option<Self> {
        let tty = rustix::stdio::stdin().try_clone_to_owned().ok()?;
        Some(Self(tty.into()))
    }

    pub fn line_mode(&self) -> Option<LineMode> {
        let settings = termios::tcgetattr(self).ok()?;
        Some(LineMode {
            canonical: settings.local_modes.contains(LocalModes::ICANON),
            echo: settings.local_modes.contains(LocalModes::ECHO),
            kill: settings.special_codes[SpecialCodeIndex::VKILL],
        })
    }

    pub fn size(&self) -> Option<Size> {
        let size = termios::tcgetwinsize(self).ok()?;
        Size::new(size.ws_col, size.ws_row)
    }

    /// Whether input is waiting that a reader could take.
    pub fn has_unread_input(&self) -> bool {
        rustix::io::ioctl_fionread(self).is_ok_and(|count| count > 0)
    }
}

impl AsFd for Tty {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
