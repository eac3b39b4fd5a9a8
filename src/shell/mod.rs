//! Shells: starting them, handing them commands exactly, and reading the marks that they print.
//!
//! The hooks in `shims/` print a mark at each prompt and around each command. A mark carries the
//! terminal's token and a number that only goes up, so neither an imitation nor a replayed journal
//! counts. A command is never typed: it is put in a private file, and one key makes the shell load
//! and `eval` it.

pub mod delivery;
mod dialect;
pub mod drain;
mod environment;
pub mod host;
pub mod inspect;
mod launch;
mod login;
mod mark;
pub mod nested;
mod progress;
mod receipt;
mod suffix;
mod tracker;
pub mod unhooked;

pub use dialect::{Dialect, Resume};
pub use environment::is_inside_agent;
pub use launch::{Gate, Launch};
pub use login::login_path;
pub use mark::{end_mark, gap_mark, lost_mark};
pub use progress::{Ending, Execution, MarkedShell, Notice, Phase, Progress};
pub use receipt::Receipt;
pub use tracker::Tracker;

/// A shim in fewer bytes, for one that travels as an argument or through a terminal.
fn without_comments(shim: &str) -> Vec<u8> {
    let lines = shim
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'));
    lines.flat_map(|line| line.bytes().chain(*b"\n")).collect()
}
