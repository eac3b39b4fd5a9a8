//! What a process has open.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};

use super::shows_waits;
use crate::sys::job::Descriptors;
use crate::sys::{Backlog, poll};

/// `None` if the process may not be inspected.
pub(in crate::sys) fn descriptors(pid: i32) -> Option<Descriptors> {
    let mut open = Descriptors {
        has_tty_input: is_tty(pid, 0),
        ..Descriptors::default()
    };
    let mut sockets = Vec::new();
    for entry in fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten() {
        let target = fs::read_link(entry.path()).unwrap_or_default();
        open.holds_pty |= target.ends_with("ptmx");
        if target.to_string_lossy().starts_with("socket:") {
            sockets.extend(fs::metadata(entry.path()).map(|socket| socket.ino().to_string()));
        }
    }
    if sockets.is_empty() {
        return Some(open);
    }
    let listens = |table: &str, state_column: usize, listening: &str, inode_column: usize| {
        let table = fs::read(format!("/proc/{pid}/net/{table}")).unwrap_or_default();
        String::from_utf8_lossy(&table).lines().any(|line| {
            let column = |index| line.split_whitespace().nth(index).unwrap_or_default();
            column(state_column) == listening && sockets.iter().any(|s| s == column(inode_column))
        })
    };
    open.serves_network = listens("tcp", 3, "0A", 9) || listens("tcp6", 3, "0A", 9);
    open.serves_locally = listens("unix", 3, "00010000", 6);
    Some(open)
}

pub fn backlog(pid: i32) -> Backlog {
    let is_filter = (is_tty(pid, 1) || is_tty(pid, 2)) && is(pid, 0, "pipe:");
    let (input, flags) = (
        format!("/proc/{pid}/fd/0"),
        OFlags::RDONLY | OFlags::NONBLOCK,
    );
    let open = || rustix::fs::open(input, flags, Mode::empty()).ok();
    let Some(pipe) = is_filter.then(open).flatten() else {
        return Backlog::NoPipe;
    };
    let has_input = poll(
        &mut [PollFd::new(&pipe, PollFlags::IN)],
        Some(Duration::ZERO),
    ) == [true];
    // A filter that pauses may have taken input that it has yet to print.
    let pauses = || {
        fs::read_to_string(format!("/proc/{pid}/wchan"))
            .is_ok_and(|wait| wait.contains("nanosleep"))
    };
    match has_input || (shows_waits() && pauses()) {
        true => Backlog::Unread,
        false => Backlog::Empty,
    }
}

fn is_tty(pid: i32, fd: u8) -> bool {
    is(pid, fd, "/dev/pts/") || is(pid, fd, "/dev/tty")
}

/// Whether the name of what a descriptor refers to starts with `prefix`.
fn is(pid: i32, fd: u8, prefix: &str) -> bool {
    let target = fs::read_link(format!("/proc/{pid}/fd/{fd}"));
    target.is_ok_and(|target| target.to_string_lossy().starts_with(prefix))
}
