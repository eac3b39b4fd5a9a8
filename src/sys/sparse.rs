//! Giving part of a file back to the file system. The file keeps its length and its offsets, and
//! that part then reads as zeros.

use std::fs::File;
use std::io;
use std::ops::Range;

#[cfg(target_os = "linux")]
pub fn punch_hole(file: &File, range: Range<u64>) -> io::Result<()> {
    use rustix::fs::{FallocateFlags, fallocate};
    let mode = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
    Ok(fallocate(file, mode, range.start, range.end - range.start)?)
}

#[cfg(target_os = "macos")]
pub fn punch_hole(file: &File, range: Range<u64>) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let hole = libc::fpunchhole_t {
        fp_flags: 0,
        reserved: 0,
        fp_offset: range.start as libc::off_t,
        fp_length: (range.end - range.start) as libc::off_t,
    };
    // SAFETY: F_PUNCHHOLE reads one `fpunchhole_t`, which outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_PUNCHHOLE, &raw const hole) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
