//! The small process behind each pane, and the way to reach it.
//!
//! tmux pipes the pane's output to it and types whatever it writes back. It appends that output to
//! the raw log and only then wakes the clients on its socket, so a call needs no tmux client and no
//! polling. It never blocks on a client. All that it knows can be worked out again from the log.

mod address;
mod checkpoint;
mod directory;
mod link;
pub mod protocol;
mod serve;
mod spool;

pub use address::Runtime;
pub use checkpoint::{Checkpoint, RecorderState};
pub use link::Link;

use std::ffi::OsString;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Context as _;
use nix::sys::signal::Signal;

use crate::journal::{Journal, JournalLimit};
use crate::shell::Progress;
use crate::sys;

/// The first argument that makes the binary a recorder.
pub const COMMAND: &str = "__record";

/// Whether a recorder takes over with output unaccounted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuity {
    Unbroken,
    Broken,
}

/// The command line of a recorder. tmux adds the pane's pid to it.
pub fn command(
    journal: &Journal,
    socket: &Path,
    token: &str,
    continuity: Continuity,
    limit: JournalLimit,
) -> std::io::Result<Vec<OsString>> {
    let gap = if continuity == Continuity::Broken {
        "gap"
    } else {
        "whole"
    };
    let (program, dir) = (sys::own_path()?, journal.dir());
    Ok(vec![
        program.into(),
        COMMAND.into(),
        dir.into(),
        socket.into(),
        token.into(),
        gap.into(),
        limit.to_string().into(),
    ])
}

/// Readies the log, which has `len` bytes and no recorder, for a terminal's next life. Returns
/// where that life's output will start.
pub fn begin_life(journal: &Journal, last: &Progress, len: u64) -> anyhow::Result<u64> {
    /// A full reset, which closes whatever the last life left open on the screen.
    const RESET: &[u8] = b"\x1bc";
    let start = len + RESET.len() as u64;
    let mut next = Progress::default();
    (next.scanned, next.phase_at) = (start, start);
    (next.gap, next.lost) = (last.gap, last.lost.clone());
    let write = || {
        journal.raw_for_writing()?.write_all_at(RESET, len)?;
        // With a new file, no handle on the last life can take the next recorder for its own.
        journal.remove(Journal::RECORDER_STATE);
        Checkpoint::claim(journal)?.write(&RecorderState::new(next))
    };
    write().with_context(|| format!("cannot write in {}", journal.dir().display()))?;
    Ok(start)
}

pub fn main(arguments: &[OsString]) -> u8 {
    // A server of an earlier release, still running after an upgrade, gives no limit.
    let [dir, socket, token, gap, limit @ .., leader] = arguments else {
        return 1;
    };
    let limit = limit.first().and_then(|limit| limit.to_str()?.parse().ok());
    let leader = leader.to_str().and_then(|pid| pid.parse().ok());
    let Some((token, leader)) = token.to_str().zip(leader) else {
        return 1;
    };
    sys::ignore(&[Signal::SIGHUP, Signal::SIGINT, Signal::SIGXFSZ]);
    let _ = std::env::set_current_dir("/");
    let continuity = if gap == "gap" {
        Continuity::Broken
    } else {
        Continuity::Unbroken
    };
    let spool = spool::Spool::open(
        &Journal::at(dir.into()),
        token,
        continuity,
        limit.unwrap_or_default(),
    );
    match spool.and_then(|spool| serve::serve(spool, Path::new(socket), leader)) {
        Ok(()) => 0,
        Err(_) => 1,
    }
}
