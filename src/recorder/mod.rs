//! The small process behind each pane, and the way to reach it.
//!
//! tmux pipes the pane's output to it and types whatever it writes back. It appends that output to
//! the raw log and only then wakes the clients on its socket, so a call needs no tmux client and no
//! polling. It never blocks on a client. All that it knows can be worked out again from the log.

mod address;
mod checkpoint;
mod link;
pub mod protocol;
mod serve;
mod spool;

pub use address::Runtime;
pub use checkpoint::{Checkpoint, RecorderState};
pub use link::Link;

use std::ffi::OsString;
use std::path::Path;

use nix::sys::signal::Signal;

use crate::journal::Journal;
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
    ])
}

pub fn main(arguments: &[OsString]) -> u8 {
    let [dir, socket, token, gap, leader] = arguments else {
        return 1;
    };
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
    let spool = spool::Spool::open(&Journal::at(dir.into()), token, continuity);
    match spool.and_then(|spool| serve::serve(spool, Path::new(socket), leader)) {
        Ok(()) => 0,
        Err(_) => 1,
    }
}
