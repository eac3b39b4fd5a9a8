//! What a child gets from its parent: the umask, limits, descriptors and `PATH`.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use rustix::fs::Mode;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, umask};
use serde::{Deserialize, Serialize};

/// The limits that both Linux and macOS have, by the names that messages give them.
const RESOURCES: [(Resource, &str); 9] = [
    (Resource::Nofile, "open files"),
    (Resource::Core, "core file size"),
    (Resource::Cpu, "processor time"),
    (Resource::Data, "data size"),
    (Resource::Fsize, "file size"),
    (Resource::Memlock, "locked memory"),
    (Resource::Nproc, "processes"),
    (Resource::Stack, "stack size"),
    (Resource::As, "virtual memory"),
];

/// The umask and the limits of a process. `None` is no limit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProcessLimits {
    umask: u16,
    /// The soft and the hard limit of each of `RESOURCES`.
    limits: Vec<(Option<u64>, Option<u64>)>,
}

impl ProcessLimits {
    /// Those with which this process started.
    pub fn inherited() -> &'static Self {
        static INHERITED: OnceLock<ProcessLimits> = OnceLock::new();
        INHERITED.get_or_init(|| {
            // The umask can only be read by setting it. Meanwhile other threads get a strict one.
            let mask = umask(Mode::RWXG | Mode::RWXO);
            umask(mask);
            let limits = RESOURCES.iter().map(|(resource, _)| getrlimit(*resource));
            Self {
                umask: mask.bits() as u16,
                limits: limits.map(|limit| (limit.current, limit.maximum)).collect(),
            }
        })
    }

    /// Makes them this process's. Returns the names of those that its hard limits keep lower.
    pub fn apply(&self) -> Vec<&'static str> {
        umask(Mode::from_bits_truncate(self.umask as libc::mode_t));
        let mut lowered = Vec::new();
        for ((resource, name), &(current, maximum)) in RESOURCES.into_iter().zip(&self.limits) {
            if setrlimit(resource, Rlimit { current, maximum }).is_err() {
                let maximum = getrlimit(resource).maximum;
                let allowed = current.into_iter().chain(maximum).min();
                let _ = setrlimit(
                    resource,
                    Rlimit {
                        current: allowed,
                        maximum,
                    },
                );
                lowered.extend((allowed != current).then_some(name));
            }
        }
        lowered
    }
}

/// Lets this process open as many descriptors as it is allowed to, and says how many that is.
pub fn raise_descriptor_limit() -> u64 {
    /// macOS refuses an unlimited number, and may refuse more than this.
    const OPEN_MAX: u64 = 10_240;
    ProcessLimits::inherited();
    let limit = getrlimit(Resource::Nofile);
    let fallback = limit.current.max(Some(OPEN_MAX));
    let is_set = |current| setrlimit(Resource::Nofile, Rlimit { current, ..limit }).is_ok();
    let _ = is_set(limit.maximum) || is_set(fallback);
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// Starts `command` without the soft limits and the lax umask that this process's caller may have set.
pub fn spare_limits(command: &mut Command) {
    /// Enough for a server's panes and clients, and not so many that closing them all is slow.
    const DESCRIPTORS: u64 = 10_240;
    let prepare = || {
        umask(umask(Mode::empty()) | Mode::WGRP | Mode::WOTH);
        for resource in [
            Resource::Cpu,
            Resource::Data,
            Resource::Fsize,
            Resource::As,
            Resource::Nofile,
        ] {
            let Rlimit { current, maximum } = getrlimit(resource);
            let enough = current
                .filter(|_| resource == Resource::Nofile)
                .map(|current| current.max(DESCRIPTORS));
            let current = maximum.into_iter().chain(enough).min();
            let _ = setrlimit(resource, Rlimit { current, maximum });
        }
        Ok(())
    };
    // SAFETY: these system calls are safe between fork and exec, and nothing allocates or locks.
    unsafe { command.pre_exec(prepare) };
}

/// Replaces this process's `PATH`. It must be called before the process starts a second thread.
pub fn set_search_path(path: &std::ffi::OsStr) {
    // SAFETY: there is no other thread that could be reading the environment.
    unsafe { std::env::set_var("PATH", path) };
}

/// Keeps the descriptors that this process inherited, such as a caller's lock, from its children.
pub fn withhold_descriptors() {
    let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let numbers = open.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok());
    for descriptor in numbers.filter(|descriptor| *descriptor > 2) {
        // SAFETY: this only sets a flag, and fails harmlessly if the descriptor has been closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
