//! The facts about a terminal's foreground job. `status` draws the conclusions.

use serde::{Deserialize, Serialize};

use super::{Process, Tty, arguments, session, system};

/// The name of a process that is known to exist, but that the kernel does not show.
pub const HIDDEN_NAME: &str = "a hidden process";

/// How a process or a job relates to the terminal's input, from the weakest sign of a reader to the
/// strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reading {
    /// Every thread is seen to be doing something else.
    No,
    #[default]
    Unknown,
    /// A thread waits for descriptors that we may not see.
    Polling,
    /// A thread waits for the terminal among other things.
    Multiplexed,
    /// A thread is blocked reading one byte, as a shell's `read` does and dash's prompt does not.
    BlockedForByte,
    /// A thread is blocked reading the terminal.
    Blocked,
}

/// What a terminal's foreground job is doing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Foreground {
    pub reading: Reading,
    /// A thread is using the processor or the disk.
    pub working: bool,
    /// A process has a listening TCP socket.
    pub serves_network: bool,
    /// A process has a listening Unix socket.
    pub serves_locally: bool,
    /// A process holds the master of another pty.
    pub holds_pty: bool,
    /// A process cannot be inspected, as those of other users cannot.
    pub is_guarded: bool,
    /// The names of its processes.
    pub names: Vec<String>,
    /// Those that have no children. They are listed only if `reading` is unknown.
    pub leaves: Vec<Leaf>,
}

/// A process that cannot be waiting for a child.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Leaf {
    pub name: String,
    /// Its standard input is a terminal. A script's background jobs do not get that.
    pub has_tty_input: bool,
    /// It has an argument that is neither an option, a number nor a device.
    pub names_file: bool,
}

/// What one process has open.
#[derive(Default)]
pub(super) struct Descriptors {
    pub serves_network: bool,
    pub serves_locally: bool,
    pub holds_pty: bool,
    /// Its standard input is a terminal.
    pub has_tty_input: bool,
}

/// The processes that have the terminal that `leader` started.
pub fn foreground_members(leader: &Process) -> Vec<Process> {
    let mut members = session(leader.pid);
    members.retain(|member| member.group == leader.foreground);
    members
}

/// Looks at the foreground job of the terminal that `leader` started.
pub fn foreground(tty: &Tty, leader: &Process) -> Foreground {
    let (members, others): (Vec<_>, Vec<_>) = session(leader.pid)
        .into_iter()
        .partition(|member| member.group == leader.foreground);
    let mut job = Foreground {
        working: members.iter().any(|member| member.runnable),
        names: members.iter().map(|member| member.name.clone()).collect(),
        ..Foreground::default()
    };
    system::survey_waits(tty, leader, &members, &mut job);
    if job.reading == Reading::No {
        return job;
    }
    for member in &members {
        let open = system::descriptors(member.pid);
        job.is_guarded |= open.is_none();
        let open = open.unwrap_or_default();
        job.serves_network |= open.serves_network;
        job.serves_locally |= open.serves_locally;
        job.holds_pty |= open.holds_pty;
        let is_parent = || {
            members
                .iter()
                .chain(&others)
                .any(|child| child.parent == member.pid)
        };
        if job.reading == Reading::Unknown && !is_parent() {
            job.leaves.push(Leaf {
                name: member.name.clone(),
                has_tty_input: open.has_tty_input,
                names_file: arguments(member.pid)
                    .iter()
                    .skip(1)
                    .any(|word| may_be_file(word)),
            });
        }
    }
    job
}

fn may_be_file(word: &str) -> bool {
    !word.starts_with('-') && !word.starts_with("/dev/") && word.parse::<u64>().is_err()
}
