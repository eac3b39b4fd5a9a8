//! What one sleeping thread is waiting for.
//!
//! Its `syscall` file names the call and the arguments, and its memory holds the descriptors of a
//! `poll` or `select`. Where we may not read those, `wchan` gives a coarser answer.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use crate::sys::{Reading, Tty};

/// A program that waits on more descriptors than this is not asking a question.
const MAX_DESCRIPTORS: u64 = 1024;

/// The devices that stand for the terminal.
#[derive(Clone, Copy)]
pub struct Devices {
    own: Option<u64>,
    /// The terminal controls the process in question, so that `/dev/tty` means it too.
    is_controlling: bool,
}

impl Devices {
    /// As the processes of the terminal's own session see it.
    pub fn controlling(tty: &Tty) -> Self {
        Self {
            is_controlling: true,
            ..Self::foreign(tty)
        }
    }

    /// As any other process sees it.
    pub fn foreign(tty: &Tty) -> Self {
        Self {
            own: rustix::fs::fstat(tty).ok().map(|tty| tty.st_rdev),
            is_controlling: false,
        }
    }

    /// Whether the descriptor `fd` of the process or thread at `task` is the terminal.
    pub fn includes(self, task: &str, fd: u64) -> bool {
        let path = format!("{task}/fd/{fd}");
        // Looking at a file on a dead network mount would hang.
        let is_device = fs::read_link(&path).is_ok_and(|target| target.starts_with("/dev"));
        is_device
            && fs::metadata(&path).is_ok_and(|file| {
                let alias = self.is_controlling && file.rdev() == rustix::fs::makedev(5, 0);
                file.file_type().is_char_device() && (Some(file.rdev()) == self.own || alias)
            })
    }
}

enum SystemCall {
    Read,
    Poll,
    Select,
    Epoll,
    /// A call that a signal interrupted; the file no longer says which.
    Restarted,
    Other,
}

impl SystemCall {
    fn numbered(number: libc::c_long) -> Self {
        match number {
            libc::SYS_read | libc::SYS_readv => Self::Read,
            libc::SYS_ppoll => Self::Poll,
            libc::SYS_pselect6 => Self::Select,
            libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => Self::Epoll,
            libc::SYS_restart_syscall => Self::Restarted,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => Self::Poll,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => Self::Select,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => Self::Epoll,
            _ => Self::Other,
        }
    }
}

/// Whether the sleeping thread at `task`, a directory under `/proc`, waits for the terminal. This
/// needs the right to debug it.
pub fn from_system_call(task: &str, devices: Devices) -> Option<Reading> {
    let line = fs::read_to_string(format!("{task}/syscall")).ok()?;
    let mut words = line.split_whitespace();
    let call = SystemCall::numbered(words.next()?.parse().ok()?);
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    let (first, second, third) = (argument()?, argument()?, argument()?);
    let watched = match call {
        SystemCall::Read if !devices.includes(task, first) => Vec::new(),
        SystemCall::Read if third == 1 => return Some(Reading::BlockedForByte),
        SystemCall::Read => return Some(Reading::Blocked),
        SystemCall::Poll => polled(task, first, second)?,
        SystemCall::Select => selected(task, second, first)?,
        SystemCall::Epoll => registered(task, first),
        SystemCall::Restarted => return None,
        SystemCall::Other => Vec::new(),
    };
    Some(among(&watched, task, devices))
}

fn among(watched: &[u64], task: &str, devices: Devices) -> Reading {
    if watched.iter().any(|fd| devices.includes(task, *fd)) {
        Reading::Multiplexed
    } else {
        Reading::No
    }
}

fn memory(task: &str, address: u64, len: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; if address == 0 { 0 } else { len as usize }];
    let memory = File::open(format!("{task}/mem")).ok()?;
    memory.read_exact_at(&mut bytes, address).ok()?;
    Some(bytes)
}

/// The descriptors that an array of `struct pollfd` wants to read.
fn polled(task: &str, address: u64, count: u64) -> Option<Vec<u64>> {
    let entries = memory(task, address, count.min(MAX_DESCRIPTORS) * 8)?;
    let wanted = |&[a, b, c, d, low, high, ..]: &[u8; 8]| {
        let reads = i16::from_ne_bytes([low, high]) & (libc::POLLIN | libc::POLLRDNORM) != 0;
        u64::try_from(i32::from_ne_bytes([a, b, c, d]))
            .ok()
            .filter(|_| reads)
    };
    Some(entries.as_chunks().0.iter().filter_map(wanted).collect())
}

/// The descriptors in an `fd_set`.
fn selected(task: &str, address: u64, limit: u64) -> Option<Vec<u64>> {
    let limit = limit.min(MAX_DESCRIPTORS);
    let bits = memory(task, address, limit.div_ceil(8))?;
    let is_set = |fd: &u64| {
        bits.get(*fd as usize / 8)
            .is_some_and(|b| b >> (fd % 8) & 1 == 1)
    };
    Some((0..limit).filter(is_set).collect())
}

/// The descriptors that an epoll instance wants to read.
fn registered(task: &str, epoll: u64) -> Vec<u64> {
    let info = fs::read_to_string(format!("{task}/fdinfo/{epoll}")).unwrap_or_default();
    let wanted = |line: &str| {
        let mut words = line.strip_prefix("tfd:")?.split_whitespace();
        let fd = words.next()?.parse().ok()?;
        let events = u32::from_str_radix(words.nth(1)?, 16).ok()?;
        (events & libc::EPOLLIN as u32 != 0).then_some(fd)
    };
    info.lines().filter_map(wanted).collect()
}

/// The same, as far as the name of the kernel function that it sleeps in says.
pub fn from_wait_channel(task: &str, devices: Devices) -> Reading {
    let channel = fs::read_to_string(format!("{task}/wchan")).unwrap_or_default();
    let names = |parts: &[&str]| parts.iter().any(|part| channel.contains(part));
    if names(&["ep_poll", "epoll"]) {
        let instances = super::numbered(&format!("{task}/fdinfo"));
        let watched = instances.flat_map(|fd| registered(task, fd as u64));
        among(&watched.collect::<Vec<_>>(), task, devices)
    } else if names(&["select", "poll"]) {
        Reading::Polling
    } else if names(&[
        "sleep", "do_wait", "pipe", "fifo", "partner", "futex", "accept", "sig",
    ]) {
        Reading::No
    } else {
        Reading::Unknown
    }
}
