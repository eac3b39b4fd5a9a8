//! A terminal for a process that has none, and raw mode for one that has.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::null_mut;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout, stdin};
use rustix::termios::{self, OptionalActions, Termios, Winsize};

/// The master side of this process's terminal. Dropping it and its copies hangs the terminal up.
pub struct Pty(OwnedFd);

impl Pty {
    /// Makes a new pty the controlling terminal and the standard streams of this process, which has
    /// to lead a session and have only one thread. `term` becomes TERM.
    pub fn take_over(term: &str) -> io::Result<Self> {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: the two pointers are valid, and the other arguments may be null.
        if unsafe { libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut()) }
            != 0
        {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: both descriptors have just been opened, and nothing else owns them.
        let (master, slave) =
            unsafe { (OwnedFd::from_raw_fd(master), OwnedFd::from_raw_fd(slave)) };
        fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        rustix::process::ioctl_tiocsctty(&slave)?;
        dup2_stdin(&slave)?;
        dup2_stdout(&slave)?;
        dup2_stderr(&slave)?;
        // SAFETY: there is no other thread that could be reading the environment.
        unsafe { std::env::set_var("TERM", term) };
        Ok(Self(master))
    }

    pub fn master(&self) -> io::Result<OwnedFd> {
        self.0.try_clone()
    }

    pub fn resize(&self, columns: u16, rows: u16) -> io::Result<()> {
        let size = Winsize {
            ws_col: columns,
            ws_row: rows,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        Ok(termios::tcsetwinsize(&self.0, size)?)
    }
}

/// Keeps the terminal on standard input in raw mode until it is dropped.
pub struct RawMode(Termios);

impl RawMode {
    pub fn enter() -> io::Result<Self> {
        let settings = termios::tcgetattr(stdin())?;
        let mut raw = settings.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        Ok(Self(settings))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.0);
    }
}
