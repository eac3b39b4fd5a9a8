//! macOS: processes from libproc.
//!
//! The kernel does not say what a thread sleeps on, and a read of no bytes can take one from the
//! tty, so whether a job is reading stays unknown here. Prompts rest on termios and wording.

use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use super::{Backlog, Foreground, Process, Tty, foreground_members};
use crate::model::fingerprint;

/// `PROC_PIDUNIQIDENTIFIERINFO`, whose 56 bytes hold the executable's UUID and a version number
/// that every exec changes.
const IDENTITY: libc::c_int = 17;

/// One of libproc's records.
///
/// # Safety
/// `T` must be the plain-data type that `flavor` fills in.
unsafe fn info<T>(pid: i32, flavor: libc::c_int) -> Option<T> {
    let mut record = MaybeUninit::<T>::zeroed();
    let size = size_of::<T>() as libc::c_int;
    // SAFETY: the buffer is `size` bytes long.
    let filled = unsafe { libc::proc_pidinfo(pid, flavor, 0, record.as_mut_ptr().cast(), size) };
    // SAFETY: the kernel has written the whole record, and any bytes are valid plain data.
    (filled == size).then(|| unsafe { record.assume_init() })
}

fn is_working(pid: i32) -> bool {
    // SAFETY: this flavor fills in a `proc_taskinfo`.
    let task = unsafe { info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO) };
    task.is_some_and(|task| task.pti_numrunning > 0)
}

pub fn process(pid: i32) -> Option<Process> {
    // SAFETY: this flavor fills in a `proc_bsdinfo`.
    let bsd = unsafe { info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) }?;
    // SAFETY: any 56 bytes are a valid array.
    let identity = unsafe { info::<[u8; 56]>(pid, IDENTITY) };
    let name = bsd.pbi_comm.map(|character| character as u8);
    let name = CStr::from_bytes_until_nul(&name).map_or(&name[..], CStr::to_bytes);
    (bsd.pbi_status != libc::SZOMB).then(|| Process {
        pid,
        parent: bsd.pbi_ppid as i32,
        group: bsd.pbi_pgid as i32,
        // SAFETY: getsid takes no pointer and changes nothing.
        session: unsafe { libc::getsid(pid) },
        stopped: bsd.pbi_status == libc::SSTOP,
        foreground: bsd.e_tpgid as i32,
        name: String::from_utf8_lossy(name).into(),
        runnable: is_working(pid),
        started: bsd.pbi_start_tvsec * 1_000_000 + bsd.pbi_start_tvusec,
        image: fingerprint(identity.as_ref().map_or(name, |identity| identity)),
    })
}

/// Whether a process lives and is not on its way out.
pub fn is_staying(pid: i32) -> bool {
    const PROC_FLAG_INEXIT: u32 = 4;
    // SAFETY: this flavor fills in a `proc_bsdinfo`.
    let bsd = unsafe { info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) };
    bsd.is_some_and(|bsd| bsd.pbi_status != libc::SZOMB && bsd.pbi_flags & PROC_FLAG_INEXIT == 0)
}

fn all_pids() -> Vec<i32> {
    let mut pids = vec![0i32; 16_384];
    let size = size_of_val(pids.as_slice()) as libc::c_int;
    // SAFETY: the buffer is `size` bytes long.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size) };
    pids.truncate(usize::try_from(count).unwrap_or(0));
    pids
}

pub fn processes() -> Vec<Process> {
    all_pids().into_iter().filter_map(process).collect()
}

/// The processes in the session that `leader` started, even if it has ended.
pub fn session(leader: i32) -> Vec<Process> {
    let mut pids = all_pids();
    // SAFETY: getsid takes no pointer and changes nothing.
    pids.retain(|&pid| pid > 0 && unsafe { libc::getsid(pid) } == leader);
    pids.into_iter().filter_map(process).collect()
}

pub fn arguments(pid: i32) -> Vec<String> {
    let mut query = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut buffer = vec![0u8; 1 << 20];
    let mut len = buffer.len();
    let (into, nothing) = (buffer.as_mut_ptr().cast(), std::ptr::null_mut());
    // SAFETY: the query has three entries, the buffer is `len` bytes long, and nothing is set.
    if unsafe { libc::sysctl(query.as_mut_ptr(), 3, into, &mut len, nothing, 0) } != 0 {
        return Vec::new();
    }
    // A count, the executable's path, padding, then the arguments and the environment.
    let Some((count, strings)) = buffer[..len].split_first_chunk() else {
        return Vec::new();
    };
    let words = strings.split(|byte| *byte == 0).skip(1);
    let words = words.skip_while(|word| word.is_empty());
    let words = words.take(u32::from_ne_bytes(*count) as usize);
    words
        .map(|word| String::from_utf8_lossy(word).into())
        .collect()
}

/// Not looked up here: callers fall back on the directory that a terminal started in.
pub fn directory_of(_: i32) -> Option<PathBuf> {
    None
}

pub fn executable(pid: i32) -> Option<PathBuf> {
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer is as long as the size that is passed.
    let len = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    let len = usize::try_from(len).ok().filter(|len| *len > 0)?;
    Some(OsStr::from_bytes(&path[..len]).into())
}

/// Looks at the foreground job of the terminal that `leader` started.
pub fn foreground(_: &Tty, leader: &Process) -> Foreground {
    let members = foreground_members(leader);
    Foreground {
        working: members.iter().any(|member| member.runnable),
        names: members.into_iter().map(|member| member.name).collect(),
        ..Foreground::default()
    }
}

/// Linking the notification frameworks would slow every start, and macOS always has `osascript`.
pub fn desktop_notification(_: &str, _: &str, _: Duration) -> anyhow::Result<()> {
    anyhow::bail!("osascript is not on PATH")
}

/// macOS takes back idle memory by itself.
pub fn release_memory() {}

/// macOS does not say what a thread waits for.
pub fn reading_of(_: &Tty, _: i32) -> super::Reading {
    super::Reading::Unknown
}

pub fn newest_pid() -> Option<i32> {
    None
}

pub fn backlog(_: i32) -> Backlog {
    Backlog::NoPipe
}

pub fn exported_integers(_: i32, _: &[&str]) -> Option<Vec<i32>> {
    None
}
