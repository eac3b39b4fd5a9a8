//! What the kernel knows about processes and ttys. Everything that differs between Linux and
//! macOS, and every `unsafe` block, is here.

#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
use macos as system;

mod child;
mod deadline;
mod dir_watch;
mod file;
mod inherit;
mod job;
mod lock;
mod log;
mod process_id;
mod pty;
mod signals;
mod sparse;
mod tty;

pub use child::{output_by, wait_for_exit};
pub use deadline::{Deadline, within};
pub use dir_watch::{DirWatch, Touched};
pub use file::{overwrite, private_dir, private_file, stage_file, write_atomically};
pub use inherit::{
    ProcessLimits, raise_descriptor_limit, set_search_path, spare_limits, withhold_descriptors,
};
pub use job::{Foreground, HIDDEN_NAME, Leaf, Reading, foreground, foreground_members};
pub use lock::Lock;
pub use log::trace;
pub use process_id::ProcessId;
pub use pty::{Pty, RawMode};
pub use signals::{
    Signals, announce_pid, detach, ignore, signal_when_readable, spawn_in_foreground, suspend,
};
pub use sparse::punch_hole;
pub use system::open_files;
pub use system::{
    arguments, backlog, boot_id, desktop_notification, directory_of, executable, exported_integers,
    has_blocked_reader, is_staying, newest_pid, process, reading_of, release_memory, shows_waits,
};
pub use tty::{LineMode, Tty};

use std::io::{self, Read};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use rustix::event::{PollFd, PollFlags, Timespec};

/// A live process.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// The group that has the process's terminal.
    pub foreground: i32,
    pub name: String,
    /// Its main thread has work to do.
    pub runnable: bool,
    /// A signal or a debugger has stopped it.
    pub stopped: bool,
    /// Its start time, in the kernel's units.
    pub started: u64,
    /// A number that changes when the process calls exec.
    pub image: u64,
}

impl Process {
    /// Sends it a signal, unless it has ended. One that is stopped is continued, so that it can act.
    pub fn signal(&self, signal: Signal) {
        for each in [signal, Signal::SIGCONT]
            .into_iter()
            .filter(|_| self.id().find().is_some())
        {
            let _ = kill(nix::unistd::Pid::from_raw(self.pid), each);
        }
    }

    /// Whether its process group is the one that gets what is typed at its terminal.
    pub fn is_in_foreground(&self) -> bool {
        self.group == self.foreground
    }
}

/// Every process that we can see.
pub fn processes() -> Vec<Process> {
    system::all_pids().filter_map(process).collect()
}

/// The processes in the session that `leader` started, even if it has ended.
pub fn session(leader: i32) -> Vec<Process> {
    // This is far cheaper than reading each process. Kernel threads have session 0, which rustix
    // cannot hold.
    // SAFETY: getsid takes no pointer and changes nothing.
    let is_member = |pid: &i32| *pid > 0 && unsafe { libc::getsid(*pid) } == leader;
    let members = system::all_pids().filter(is_member).filter_map(process);
    members.filter(|member| member.session == leader).collect()
}

/// This process, its parent, and so on.
pub fn ancestry() -> impl Iterator<Item = Process> {
    std::iter::successors(process(std::process::id() as i32), |child| {
        process(child.parent)
    })
}

/// What is left in the pipe that a process reads, if that process prints to a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backlog {
    /// Input, or the end of the input.
    Unread,
    Empty,
    NoPipe,
}

/// Blocks until one of `sources` can be read or has closed, or `timeout` has passed, and says
/// which are ready. A signal counts as the timeout.
pub fn wait_readable(sources: &[BorrowedFd<'_>], timeout: Option<Duration>) -> Vec<bool> {
    let watch = |source| PollFd::from_borrowed_fd(source, PollFlags::IN);
    let mut watched: Vec<_> = sources.iter().copied().map(watch).collect();
    poll(&mut watched, timeout)
}

/// poll(2), with a signal counting as the timeout. Says which descriptors have an event.
pub fn poll(watched: &mut [PollFd<'_>], timeout: Option<Duration>) -> Vec<bool> {
    // macOS takes at most an `int` of milliseconds.
    let timeout = timeout.map(|timeout| timeout.min(Duration::from_secs(86_400)));
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    let _ = rustix::event::poll(watched, timeout.as_ref());
    watched.iter().map(|fd| !fd.revents().is_empty()).collect()
}

/// What Rust's own entry point would have done: a closed pipe becomes an error and not a signal,
/// and no file that we open can take the place of a standard stream.
pub fn prepare_process() {
    use rustix::stdio::{stderr, stdin, stdout};
    ignore(&[Signal::SIGPIPE]);
    for stream in [stdin(), stdout(), stderr()] {
        if rustix::io::fcntl_getfd(stream).is_err() {
            let (flags, mode) = (rustix::fs::OFlags::RDWR, rustix::fs::Mode::empty());
            std::mem::forget(rustix::fs::open("/dev/null", flags, mode));
        }
    }
}

/// Connects to a Unix socket. If its listener has stopped accepting, this fails and does not wait.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    let socket = socket2::Socket::new(socket2::Domain::UNIX, socket2::Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    socket.connect(&socket2::SockAddr::unix(path)?)?;
    socket.set_nonblocking(false)?;
    Ok(OwnedFd::from(socket).into())
}

/// Bytes that nobody can guess.
pub fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    std::fs::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The path by which the helpers behind a terminal start this program.
pub fn own_path() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    // Linux marks the path of a binary that an upgrade has replaced under a long-lived server.
    let replaced = path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"));
    Ok(replaced.map_or_else(|| path.clone(), Into::into))
}

/// The executable that `name` means: a path, or a program on PATH.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
    };
    if name.contains('/') {
        return std::path::absolute(name).ok().filter(runs);
    }
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let candidates = std::env::split_paths(&path).map(|dir| std::path::absolute(dir.join(name)));
    candidates.flatten().find(runs)
}
