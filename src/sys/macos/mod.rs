//! macOS: processes from `sysctl` and libproc.
//!
//! Nothing unprivileged says what a thread sleeps on, and a read of no bytes can take one from the
//! tty. `PAIRMUX_EVIDENCE=portable` limits Linux to the facts that are reported here.

mod descriptors;
mod watches;

pub use descriptors::backlog;
pub(super) use descriptors::descriptors;
pub use watches::Watches;

use std::ffi::{CStr, OsStr};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use super::{Foreground, Process, Reading, Tty};
use crate::model::fingerprint;

/// `PROC_PIDUNIQIDENTIFIERINFO`, whose 56 bytes hold the executable's UUID and a version number
/// that every exec changes.
const IDENTITY: libc::c_int = 17;
/// `P_WEXIT`
const EXITING: i32 = 0x2000;

/// A `struct kinfo_proc`. Unlike libproc's record, it can be had for other users' processes too.
struct Record([u8; 648]);

/// The offsets of its fields on 64-bit systems.
impl Record {
    const START_SECONDS: usize = 0;
    const START_MICROSECONDS: usize = 8;
    const FLAGS: usize = 32;
    const STATE: usize = 36;
    const NAME: usize = 243;
    const PARENT: usize = 560;
    const GROUP: usize = 564;
    const FOREGROUND: usize = 576;

    /// `None` if the process has ended, even if nobody has waited for it yet.
    fn of(pid: i32) -> Option<Self> {
        let mut record = Self([0; _]);
        let query = &mut [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid];
        let is_whole = sysctl(query, &mut record.0)? == size_of::<Self>();
        (is_whole && record.state() != libc::SZOMB).then_some(record)
    }

    fn state(&self) -> u32 {
        self.0[Self::STATE].into()
    }

    fn int(&self, offset: usize) -> i32 {
        i32::from_ne_bytes(field(&self.0, offset))
    }
}

/// The bytes of one field of a C structure.
fn field<const N: usize>(record: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| record[offset + index])
}

fn c_string(bytes: &[u8]) -> &[u8] {
    CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes)
}

/// Returns how much of `buffer` the answer fills.
fn sysctl(query: &mut [libc::c_int], buffer: &mut [u8]) -> Option<usize> {
    let (words, count) = (query.as_mut_ptr(), query.len() as libc::c_uint);
    let (into, mut len) = (buffer.as_mut_ptr().cast(), buffer.len());
    // SAFETY: both lengths are those of their slices, and nothing is set.
    let status = unsafe { libc::sysctl(words, count, into, &mut len, std::ptr::null_mut(), 0) };
    (status == 0).then_some(len)
}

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

pub fn process(pid: i32) -> Option<Process> {
    let record = Record::of(pid).filter(|_| pid > 0)?;
    // SAFETY: this flavor fills in a `proc_taskinfo`.
    let task = unsafe { info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO) };
    // SAFETY: any 56 bytes are a valid array.
    let identity = unsafe { info::<[u8; 56]>(pid, IDENTITY) };
    let name = c_string(&record.0[Record::NAME..][..libc::MAXCOMLEN]);
    let seconds = u64::from_ne_bytes(field(&record.0, Record::START_SECONDS));
    Some(Process {
        pid,
        parent: record.int(Record::PARENT),
        group: record.int(Record::GROUP),
        // SAFETY: getsid takes no pointer and changes nothing.
        session: unsafe { libc::getsid(pid) },
        stopped: record.state() == libc::SSTOP,
        foreground: record.int(Record::FOREGROUND),
        name: String::from_utf8_lossy(name).into(),
        runnable: task.is_some_and(|task| task.pti_numrunning > 0),
        started: seconds * 1_000_000 + record.int(Record::START_MICROSECONDS) as u64,
        image: fingerprint(identity.as_ref().map_or(name, |identity| identity)),
    })
}

/// Whether a process lives and is not on its way out.
pub fn is_staying(pid: i32) -> bool {
    Record::of(pid).is_some_and(|record| record.int(Record::FLAGS) & EXITING == 0)
}

pub fn all_pids() -> impl Iterator<Item = i32> {
    let mut pids = vec![0i32; 16_384];
    let size = size_of_val(pids.as_slice()) as libc::c_int;
    // SAFETY: the buffer is `size` bytes long.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size) };
    pids.into_iter().take(usize::try_from(count).unwrap_or(0))
}

pub fn arguments(pid: i32) -> Vec<String> {
    let mut buffer = vec![0u8; 1 << 20];
    let len = sysctl(
        &mut [libc::CTL_KERN, libc::KERN_PROCARGS2, pid],
        &mut buffer,
    );
    // A count, the executable's path, padding, then the arguments and the environment.
    let Some((count, strings)) = buffer[..len.unwrap_or(0)].split_first_chunk() else {
        return Vec::new();
    };
    let words = strings.split(|byte| *byte == 0).skip(1);
    let words = words.skip_while(|word| word.is_empty());
    let words = words.take(u32::from_ne_bytes(*count) as usize);
    words
        .map(|word| String::from_utf8_lossy(word).into())
        .collect()
}

/// A process's current directory.
pub fn directory_of(pid: i32) -> Option<PathBuf> {
    // SAFETY: this flavor fills in a `proc_vnodepathinfo`.
    let paths = unsafe { info::<libc::proc_vnodepathinfo>(pid, libc::PROC_PIDVNODEPATHINFO) }?;
    let path = paths.pvi_cdir.vip_path.as_flattened().iter();
    let path = Vec::from_iter(path.map(|character| *character as u8));
    Some(OsStr::from_bytes(c_string(&path)).into())
}

/// A process's start time here is a date, so no id outlasts a boot.
pub fn boot_id() -> Option<u32> {
    None
}

pub fn boot_time() -> Option<jiff::Timestamp> {
    None
}

/// Not looked up here.
pub fn open_files(_: i32) -> Vec<PathBuf> {
    Vec::new()
}

pub fn executable(pid: i32) -> Option<PathBuf> {
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer is as long as the size that is passed.
    let len = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    let len = usize::try_from(len).ok().filter(|len| *len > 0)?;
    Some(OsStr::from_bytes(&path[..len]).into())
}

/// Linking the notification frameworks would slow every start, and macOS always has `osascript`.
pub fn desktop_notification(_: &str, _: &str, _: Duration) -> anyhow::Result<()> {
    anyhow::bail!("osascript is not on PATH")
}

/// macOS takes back idle memory by itself.
pub fn release_memory() {}

// The facts that only Linux has.

pub fn shows_waits() -> bool {
    false
}

pub fn survey_waits(_: &Tty, _: &Process, _: &[Process], _: &mut Foreground) {}

pub fn has_blocked_reader(_: &Tty) -> bool {
    false
}

pub fn reading_of(_: &Tty, _: i32) -> Reading {
    Reading::Unknown
}

pub fn newest_pid() -> Option<i32> {
    None
}

pub fn exported_integers(_: i32, _: &[&str]) -> Option<Vec<i32>> {
    None
}
