//! Whether a terminal's foreground job is waiting for input.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use super::wait_set::{Devices, reading};
use super::{Stat, numbered, session};
use crate::sys::{Foreground, Process, Reading, Tty, foreground_members};

/// Two probes that collide look like a reader to each other, but not twice this far apart.
const PROBE_GAP: Duration = Duration::from_millis(10);

/// Looks at the foreground job of the terminal that `leader` started.
pub fn foreground(tty: &Tty, leader: &Process) -> Foreground {
    let members = foreground_members(leader);
    let devices = Devices {
        own: tty.device(),
        is_controlling: true,
    };
    let mut job = Foreground {
        reading: Reading::No,
        names: members.iter().map(|member| member.name.clone()).collect(),
        ..Foreground::default()
    };
    for member in &members {
        survey_threads(member.pid, devices, &mut job);
    }
    if rank(job.reading) < rank(Reading::Multiplexed) && holds_read_lock(tty) {
        job.reading = Reading::Blocked;
    }
    let altered = tty
        .line_mode()
        .is_some_and(|mode| !(mode.canonical && mode.echo));
    if job.reading == Reading::No && !job.working && altered {
        survey_outsiders(leader, devices, &mut job);
    }
    if job.reading != Reading::No {
        for member in &members {
            survey_descriptors(member.pid, &mut job);
        }
    }
    job
}

/// How one process of the foreground job relates to the terminal. Unlike [`foreground`], this
/// costs no more as the machine's processes grow in number.
pub fn reading_of(tty: &Tty, pid: i32) -> Reading {
    let mut job = Foreground {
        reading: Reading::No,
        ..Foreground::default()
    };
    survey_threads(
        pid,
        Devices {
            own: tty.device(),
            is_controlling: true,
        },
        &mut job,
    );
    job.reading
}

/// Orders findings so that the strongest sign of a reader stands for the whole job.
fn rank(reading: Reading) -> u8 {
    match reading {
        Reading::No => 0,
        Reading::Unknown => 1,
        Reading::Polling => 2,
        Reading::Multiplexed => 3,
        Reading::Blocked | Reading::BlockedForByte => 4,
    }
}

fn survey_threads(pid: i32, devices: Devices, job: &mut Foreground) {
    for thread in numbered(&format!("/proc/{pid}/task")) {
        let task = format!("/proc/{pid}/task/{thread}");
        match Stat::read(&format!("{task}/stat")).map(|stat| stat.state) {
            Some(b'R' | b'D') => job.working = true,
            Some(b'S') => {
                let found = reading(&task, devices);
                job.reading = std::cmp::max_by_key(job.reading, found, |each| rank(*each));
            }
            _ => {}
        }
    }
}

/// A program such as pinentry asks on behalf of the job, from outside its session.
fn survey_outsiders(leader: &Process, devices: Devices, job: &mut Foreground) {
    let insiders = session(leader.pid);
    let devices = Devices {
        is_controlling: false,
        ..devices
    };
    let has_tty = |pid: &i32| {
        let mut descriptors = numbered(&format!("/proc/{pid}/fd")).take(16);
        descriptors.any(|fd| devices.includes(&format!("/proc/{pid}"), fd as u64))
    };
    let is_outside = |pid: &i32| insiders.iter().all(|insider| insider.pid != *pid);
    for pid in numbered("/proc").filter(is_outside).filter(has_tty) {
        let mut outsider = Foreground {
            reading: Reading::No,
            ..Foreground::default()
        };
        survey_threads(pid, devices, &mut outsider);
        if rank(outsider.reading) >= rank(Reading::Multiplexed) {
            job.reading = outsider.reading;
        }
    }
}

/// Whether someone is blocked in `read` on the tty, holding its read lock. This needs no rights
/// over the reader, and a read of no bytes takes none from it.
fn holds_read_lock(tty: &Tty) -> bool {
    // Reading our own controlling terminal from the background would stop us.
    if rustix::termios::tcgetsid(tty).is_ok() {
        return false;
    }
    let probe = || rustix::io::read(tty, &mut [0u8; 0]) == Err(rustix::io::Errno::AGAIN);
    probe() && {
        std::thread::sleep(PROBE_GAP);
        probe()
    }
}

fn survey_descriptors(pid: i32, job: &mut Foreground) {
    let mut sockets = Vec::new();
    for fd in numbered(&format!("/proc/{pid}/fd")) {
        let path = format!("/proc/{pid}/fd/{fd}");
        let target = fs::read_link(&path).unwrap_or_default();
        job.holds_pty |= target.ends_with("ptmx");
        if target.to_string_lossy().starts_with("socket:") {
            sockets.extend(fs::metadata(&path).map(|socket| socket.ino().to_string()));
        }
    }
    if sockets.is_empty() {
        return;
    }
    let listens = |table: &str, state_column: usize, listening: &str, inode_column: usize| {
        let table = fs::read(format!("/proc/{pid}/net/{table}")).unwrap_or_default();
        String::from_utf8_lossy(&table).lines().any(|line| {
            let column = |index| line.split_whitespace().nth(index).unwrap_or_default();
            column(state_column) == listening && sockets.iter().any(|s| s == column(inode_column))
        })
    };
    job.serves_network |= listens("tcp", 3, "0A", 9) || listens("tcp6", 3, "0A", 9);
    job.serves_locally |= listens("unix", 3, "00010000", 6);
}
