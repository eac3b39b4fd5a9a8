//! Waiting for a command's last output when it passes through another process.
//!
//! A script that starts with `exec > >(tee log)` ends before its `tee` has printed everything. The
//! hooks call this before they mark the end of a command that has left a process behind.

use std::ffi::OsString;
use std::io::Write;
use std::time::{Duration, Instant};

use super::mark::late_mark;
use crate::sys::{self, Backlog, Process};

/// The first argument that makes the binary do this. The others are those of [`await_output`].
pub const COMMAND: &str = "__drain";
/// How long a process gets to print the input that it has been given.
const INPUT_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a process that has just been forked gets to show whether it reads a pipe.
const START_TIMEOUT: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_micros(300);

pub fn main(arguments: &[OsString]) -> u8 {
    let number = |word: &OsString| word.to_str()?.parse().ok();
    let [token, shell, newest] = arguments else {
        return 1;
    };
    let Some(shell) = number(shell).and_then(sys::process) else {
        return 1;
    };
    await_output(
        &token.to_string_lossy(),
        &shell,
        number(newest).unwrap_or(0),
    );
    0
}

/// Waits for what `shell` and its finished jobs have left behind. `newest` is the highest pid from
/// before the command, or 0. If one of them is still at work, a mark says that output is late.
pub fn await_output(token: &str, shell: &Process, newest: i32) {
    let began = Instant::now();
    let own = Vec::from_iter(sys::ancestry().map(|process| process.pid));
    // One pass can miss output that is on its way from one process of a pipeline to the next.
    let mut calm_passes = 0;
    while calm_passes < 3 {
        let session = sys::session(shell.session);
        let is_left_behind = |process: &&Process| {
            let leader = session.iter().find(|leader| leader.pid == process.group);
            // zsh gives a process substitution a group of its own. Unlike a job, it starts with a pipe.
            let is_filter =
                leader.is_some_and(|leader| sys::backlog(leader.pid) != Backlog::NoPipe);
            // The pids start again from the bottom when they run out.
            let is_new = process.pid > newest || own.first().is_some_and(|own| *own < newest);
            !own.contains(&process.pid)
                && (process.group == shell.group || is_filter || (leader.is_none() && is_new))
        };
        let left = Vec::from_iter(session.iter().filter(is_left_behind));
        let is_printing = |process: &&Process| match sys::backlog(process.pid) {
            Backlog::Unread => true,
            // A filter that is a script may pause between taking input and printing it.
            Backlog::Empty if process.name == "sleep" => true,
            // Its state is read again after its pipe, because it may just have emptied that.
            Backlog::Empty => {
                process.runnable || process.id().find().is_some_and(|now| now.runnable)
            }
            // One that is exiting has closed its pipe, and may be what a filter waits for.
            Backlog::NoPipe => {
                process.runnable
                    && (began.elapsed() < START_TIMEOUT || !sys::is_staying(process.pid))
            }
        };
        if left.is_empty() {
            return;
        } else if !left.iter().any(is_printing) {
            calm_passes += 1;
        } else if began.elapsed() < INPUT_TIMEOUT {
            calm_passes = 0;
            std::thread::sleep(POLL.max(began.elapsed() / 8));
        } else {
            let terminal = std::fs::File::options().write(true).open("/dev/tty");
            let _ = terminal.and_then(|mut tty| tty.write_all(late_mark(token).as_bytes()));
            return;
        }
    }
}
