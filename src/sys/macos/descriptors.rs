//! What a process has open. The `libc` crate lacks these records of `<sys/proc_info.h>`.

use super::{c_string, field};
use crate::sys::Backlog;
use crate::sys::job::Descriptors;

/// `PROC_PIDFDVNODEPATHINFO` gives a `vnode_fdinfowithpath`, which ends with the path.
const FILE: libc::c_int = 2;
const FILE_PATH: usize = 176;
/// `PROC_PIDFDSOCKETINFO` gives a `socket_fdinfo`.
const SOCKET: libc::c_int = 3;
const SOCKET_FAMILY: usize = 184;
const SOCKET_OPTIONS: usize = 188;
/// `PROC_PIDFDPIPEINFO` gives a `pipe_fdinfo`, whose size field counts the unread bytes.
const PIPE: libc::c_int = 6;
const PIPE_SIZE: usize = 112;
/// Room for any of these records.
const RECORD_LEN: usize = 2048;
const MAX_DESCRIPTORS: usize = 4096;

/// `None` if the process may not be inspected.
pub(in crate::sys) fn descriptors(pid: i32) -> Option<Descriptors> {
    let mut open = Descriptors {
        has_tty_input: is_tty(pid, 0),
        ..Descriptors::default()
    };
    for libc::proc_fdinfo {
        proc_fd,
        proc_fdtype,
    } in list(pid)?
    {
        let kind = proc_fdtype as libc::c_int;
        if kind == libc::PROX_FDTYPE_VNODE
            && let Some(file) = record(pid, proc_fd, FILE)
        {
            open.holds_pty |= c_string(&file[FILE_PATH..]) == b"/dev/ptmx";
        } else if kind == libc::PROX_FDTYPE_SOCKET
            && let Some(socket) = record(pid, proc_fd, SOCKET)
        {
            let options = i16::from_ne_bytes(field(&socket, SOCKET_OPTIONS));
            let listens = libc::c_int::from(options) & libc::SO_ACCEPTCONN != 0;
            let is_local = i32::from_ne_bytes(field(&socket, SOCKET_FAMILY)) == libc::AF_UNIX;
            open.serves_locally |= listens && is_local;
            open.serves_network |= listens && !is_local;
        }
    }
    Some(open)
}

pub fn backlog(pid: i32) -> Backlog {
    match record(pid, 0, PIPE).filter(|_| is_tty(pid, 1) || is_tty(pid, 2)) {
        Some(pipe) if i64::from_ne_bytes(field(&pipe, PIPE_SIZE)) > 0 => Backlog::Unread,
        Some(_) => Backlog::Empty,
        None => Backlog::NoPipe,
    }
}

fn is_tty(pid: i32, fd: i32) -> bool {
    record(pid, fd, FILE).is_some_and(|file| file[FILE_PATH..].starts_with(b"/dev/tty"))
}

fn list(pid: i32) -> Option<Vec<libc::proc_fdinfo>> {
    let blank = libc::proc_fdinfo {
        proc_fd: 0,
        proc_fdtype: 0,
    };
    let mut all = vec![blank; MAX_DESCRIPTORS];
    let (into, size) = (all.as_mut_ptr().cast(), size_of_val(all.as_slice()) as i32);
    // SAFETY: the buffer is `size` bytes long.
    let filled = unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, into, size) };
    all.truncate(usize::try_from(filled).ok()? / size_of_val(&blank));
    (filled > 0).then_some(all)
}

fn record(pid: i32, fd: i32, flavor: libc::c_int) -> Option<[u8; RECORD_LEN]> {
    let mut record = [0; RECORD_LEN];
    let into = record.as_mut_ptr().cast();
    // SAFETY: the buffer is as long as the size that is passed.
    let filled = unsafe { libc::proc_pidfdinfo(pid, fd, flavor, into, RECORD_LEN as i32) };
    (filled > 0).then_some(record)
}
