//! Child processes in sessions of their own, and what becomes of them when we die.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};

use crate::sys;

/// Variables that would point git at another repository or index than its directory's own.
pub const GIT_LOCATION_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// A command whose git sees only the repository that it runs in.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for name in GIT_LOCATION_VARIABLES {
        command.env_remove(name);
    }
    command.stdin(Stdio::null());
    command
}

/// How a [`Watchdog`] ends a process group.
pub enum Stop {
    Kill,
    /// With SIGTERM, if it has not finished within two seconds. A git that gets the signal in the
    /// instant in which it takes a lock leaves the lock's file behind.
    Gently,
}

/// Signals a child's process group if this process dies first, even by SIGKILL.
pub struct Watchdog(Child);

impl Watchdog {
    /// Starts `command` in a session of its own. `lock` stays held until it has been signalled.
    pub fn spawn(mut command: Command, stop: Stop, lock: File) -> io::Result<(Child, Self)> {
        let script = r#"read -r group || exit; read -r _ && exit; tenths=$1
            while kill -s 0 -- "-$group"; do
                [ $((tenths -= 1)) -lt 0 ] && { kill -s "$0" -- "-$group"; exit; }
                sleep 0.1
            done"#;
        let (signal, tenths_of_grace) = match stop {
            Stop::Kill => ("KILL", "0"),
            Stop::Gently => ("TERM", "20"),
        };
        let mut watcher = Command::new("/bin/sh");
        watcher
            .args(["-c", script, signal, tenths_of_grace])
            .current_dir("/");
        watcher
            .stdin(Stdio::piped())
            .stdout(lock)
            .stderr(Stdio::null());
        let watchdog = Self(sys::detach(&mut watcher).spawn()?);
        let pipe = watchdog.0.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        sys::announce_pid(
            sys::detach(&mut command),
            pipe.as_fd().try_clone_to_owned()?,
        );
        // The command holds a copy of the pipe, which must not outlast this call.
        let child = { command }.spawn()?;
        Ok((child, watchdog))
    }

    /// Lets the rest of the process group keep running. Dropping the watchdog signals it instead.
    pub fn release(mut self) {
        if let Some(pipe) = &mut self.0.stdin {
            let _ = pipe.write_all(b"\n");
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // `wait` closes the pipe first, which is the watchdog's cue to send its signal.
        let _ = self.0.wait();
    }
}

/// All that a child wrote to `file`.
pub fn written(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
