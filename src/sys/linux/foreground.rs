//! What the threads of a terminal's foreground job are waiting for.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, getpgid};

use super::permission::{may_debug, shows_waits};
use super::wait_set::{Devices, from_system_call, from_wait_channel};
use super::{Stat, all_pids, numbered};
use crate::sys::{Foreground, HIDDEN_NAME, Process, Reading, Tty, session};

/// Two probes that collide look like a reader to each other, but not twice this far apart.
const PROBE_GAP: Duration = Duration::from_millis(10);

/// Adds what the threads of `members` are doing to `job`.
pub fn survey_waits(tty: &Tty, leader: &Process, members: &[Process], job: &mut Foreground) {
    let devices = Devices::controlling(tty);
    job.reading = Reading::No;
    for member in members {
        let threads = survey_threads(member.pid, devices);
        job.reading = job.reading.max(threads.reading);
        job.working |= threads.working;
    }
    if job.reading < Reading::Multiplexed && has_hidden_member(leader, members) {
        job.reading = job.reading.max(Reading::Unknown);
        job.is_guarded = true;
        job.names.push(HIDDEN_NAME.into());
    }
    let is_altered = |mode: crate::sys::LineMode| !(mode.canonical && mode.echo);
    if !shows_waits() {
        job.reading = Reading::Unknown;
    } else if job.reading == Reading::No && !job.working && tty.line_mode().is_some_and(is_altered)
    {
        job.reading = outside_reader(tty, leader).unwrap_or(Reading::No);
    }
}

/// How one process of the foreground job relates to the terminal. Unlike a survey of the job, this
/// costs no more as the machine's processes grow in number.
pub fn reading_of(tty: &Tty, pid: i32) -> Reading {
    match shows_waits() {
        true => survey_threads(pid, Devices::controlling(tty)).reading,
        false => Reading::Unknown,
    }
}

struct Threads {
    reading: Reading,
    working: bool,
}

fn survey_threads(pid: i32, devices: Devices) -> Threads {
    let mut threads = Threads {
        reading: Reading::No,
        working: false,
    };
    let may_debug = may_debug(pid);
    for thread in numbered(&format!("/proc/{pid}/task")) {
        let task = format!("/proc/{pid}/task/{thread}");
        match Stat::read(&format!("{task}/stat")).map(|stat| stat.state) {
            Some(b'R' | b'D') => threads.working = true,
            Some(b'S') => {
                let exact = may_debug
                    .then(|| from_system_call(&task, devices))
                    .flatten();
                let found = exact.unwrap_or_else(|| from_wait_channel(&task, devices));
                threads.reading = threads.reading.max(found);
            }
            _ => {}
        }
    }
    threads
}

/// Whether the job has a process that `/proc` leaves out, as it does other users' under `hidepid`.
/// Such a process still answers to its pid, and is still listed among its parent's children.
fn has_hidden_member(leader: &Process, members: &[Process]) -> bool {
    let is_hidden_member = |pid: i32| {
        let group = Pid::from_raw(pid).and_then(|pid| getpgid(Some(pid)).ok());
        !Path::new(&format!("/proc/{pid}")).exists()
            && group.is_some_and(|group| group.as_raw_pid() == leader.foreground)
    };
    let has_hidden_child = |Process { pid, .. }: &Process| {
        let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children"));
        let children = children.unwrap_or_default();
        children
            .split(' ')
            .flat_map(str::parse)
            .any(is_hidden_member)
    };
    leader.foreground > 0
        && (is_hidden_member(leader.foreground) || members.iter().any(has_hidden_child))
}

/// A program such as pinentry asks on behalf of the job, from outside its session.
fn outside_reader(tty: &Tty, leader: &Process) -> Option<Reading> {
    let (insiders, devices) = (session(leader.pid), Devices::foreign(tty));
    let has_tty = |pid: &i32| {
        let mut descriptors = numbered(&format!("/proc/{pid}/fd")).take(16);
        descriptors.any(|fd| devices.includes(&format!("/proc/{pid}"), fd as u64))
    };
    let is_outside = |pid: &i32| insiders.iter().all(|insider| insider.pid != *pid);
    let outsiders = all_pids().filter(is_outside).filter(has_tty);
    let readings = outsiders.map(|pid| survey_threads(pid, devices).reading);
    readings.max().filter(|best| *best >= Reading::Polling)
}

/// Whether someone is blocked in `read` on the tty, holding its read lock. This needs no rights
/// over the reader, and a read of no bytes takes none from it.
pub fn has_blocked_reader(tty: &Tty) -> bool {
    // Reading our own controlling terminal from the background would stop us.
    if !shows_waits() || rustix::termios::tcgetsid(tty).is_ok() {
        return false;
    }
    let probe = || rustix::io::read(tty, &mut [0u8; 0]) == Err(rustix::io::Errno::AGAIN);
    probe() && {
        std::thread::sleep(PROBE_GAP);
        probe()
    }
}
