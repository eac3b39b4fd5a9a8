//! Linux: processes from `/proc`, and notifications over D-Bus.

mod boot;
mod descriptors;
mod foreground;
mod permission;
mod variables;
mod wait_set;
mod watches;

pub use boot::{boot_id, boot_time};
pub use descriptors::backlog;
pub(super) use descriptors::descriptors;
pub use foreground::{has_blocked_reader, reading_of, survey_waits};
pub use permission::shows_waits;
pub use variables::exported_integers;
pub use watches::Watches;

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use super::Process;

const PF_EXITING: u64 = 4;

/// The fields of `/proc/PID/stat` that we use.
struct Stat {
    process: Process,
    state: u8,
    /// It has been killed or has begun to exit, which closes its files well before it is gone.
    doomed: bool,
}

impl Stat {
    fn read(path: &str) -> Option<Self> {
        let mut buffer = [0; 1024];
        let count = File::open(path).ok()?.read(&mut buffer).ok()?;
        Self::parse(&String::from_utf8_lossy(&buffer[..count]))
    }

    fn parse(line: &str) -> Option<Self> {
        // The name may itself hold spaces and parentheses.
        let (pid, rest) = line.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        let fields: Vec<&str> = rest.split(' ').collect();
        // Numbered as in proc(5).
        let field = |number: usize| fields.get(number - 3).copied();
        let id = |number| field(number)?.parse::<i32>().ok();
        let wide = |number| field(number)?.parse::<u64>().ok();
        Some(Self {
            state: field(3)?.bytes().next()?,
            doomed: wide(9)? & PF_EXITING != 0 || wide(31)? & 1 << (libc::SIGKILL - 1) != 0,
            process: Process {
                pid: pid.parse().ok()?,
                parent: id(4)?,
                group: id(5)?,
                session: id(6)?,
                foreground: id(8)?,
                name: name.into(),
                runnable: matches!(field(3)?, "R" | "D"),
                stopped: matches!(field(3)?, "T" | "t"),
                started: wide(22)?,
                // The addresses of the code and the stack, which exec chooses anew.
                image: wide(26)?.rotate_left(32) ^ wide(28)?,
            },
        })
    }

    fn of(pid: i32) -> Option<Self> {
        Self::read(&format!("/proc/{pid}/stat")).filter(|stat| !matches!(stat.state, b'Z' | b'X'))
    }
}

pub fn process(pid: i32) -> Option<Process> {
    Stat::of(pid).map(|stat| stat.process)
}

pub fn all_pids() -> impl Iterator<Item = i32> {
    numbered("/proc")
}

/// Whether a process lives and is not on its way out.
pub fn is_staying(pid: i32) -> bool {
    Stat::of(pid).is_some_and(|stat| !stat.doomed)
}

pub fn arguments(pid: i32) -> Vec<String> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let words = String::from_utf8_lossy(&line);
    words.split_terminator('\0').map(Into::into).collect()
}

pub fn executable(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

/// A process's current directory, or the path that it had before it was deleted.
pub fn directory_of(pid: i32) -> Option<PathBuf> {
    let path = fs::read_link(format!("/proc/{pid}/cwd")).ok()?;
    let former = path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"));
    Some(
        former
            .filter(|_| !path.exists())
            .map(PathBuf::from)
            .unwrap_or(path),
    )
}

/// The paths of the files that a process has open.
pub fn open_files(pid: i32) -> Vec<PathBuf> {
    let path = |fd| fs::read_link(format!("/proc/{pid}/fd/{fd}")).ok();
    numbered(&format!("/proc/{pid}/fd"))
        .filter_map(path)
        .collect()
}

/// The pid that the kernel gave out last.
pub fn newest_pid() -> Option<i32> {
    let load = shows_waits().then(|| fs::read_to_string("/proc/loadavg").ok())??;
    load.split_whitespace().next_back()?.parse().ok()
}

/// The entries of a directory that are numbers: processes, threads or descriptors.
fn numbered(dir: &str) -> impl Iterator<Item = i32> + use<> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Gives the free part of the heap back, for a process that is about to sleep for long.
pub fn release_memory() {
    // SAFETY: malloc_trim touches only memory that is free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Shows a notification without the help of another program.
pub fn desktop_notification(title: &str, body: &str, timeout: Duration) -> anyhow::Result<()> {
    let mut notification = notify_rust::Notification::new();
    notification.summary(title).body(body);
    let (sender, receiver) = std::sync::mpsc::channel();
    // A bus that accepts the connection and stays mute would block the call for ever.
    std::thread::Builder::new().spawn(move || sender.send(notification.show().map(drop)))?;
    Ok(receiver.recv_timeout(timeout)??)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_shift_the_fields() {
        let tail = "S 1 7 7 34816 9 0 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0 0 4096 0 8192 0 0 0";
        let stat = Stat::parse(&format!("7 (a) R (b) {tail}")).unwrap();
        assert_eq!((stat.state, stat.process.name.as_str()), (b'S', "a) R (b"));
        assert_eq!((stat.process.foreground, stat.process.started), (9, 555));
    }
}
