//! Handing a command to a shell that has our hooks.

use crate::journal::Journal;
use crate::model::quote_bytes;
use crate::sys::{self, LineMode};

/// The file from which the shell loads the next command.
pub(super) const COMMAND_FILE: &str = "command";
/// Ctrl-Alt-Shift-F12, which the hooks bind. It holds no Enter, so that a program which gets it
/// by accident has nothing submitted to it.
pub const KEY: &[u8] = b"\x1b[24;8~";
/// What is typed instead, at a shell with no line editor.
pub const LINE: &[u8] = b" eval \"$__pm\"\n";
/// Drawing more of a command would flood the screen, and costs zsh quadratic time.
const MAX_SHOWN: usize = 4096;

/// Leaves `command` where the shell will look for it.
pub fn stage(journal: &Journal, id: u64, command: &[u8]) -> anyhow::Result<()> {
    let mut call = format!("__pm_take {id} ").into_bytes();
    call.extend(quote_bytes(shown(command).as_bytes()));
    call.push(b' ');
    call.extend(quote_bytes(&evaluable(command)));
    let newest = sys::newest_pid()
        .map(|pid| pid.to_string())
        .unwrap_or_default();
    let suffix = if super::suffix::is_allowed(command) {
        "suffix"
    } else {
        ""
    };
    call.extend(format!(" '{newest}' '{suffix}'\n").bytes());
    journal.write(COMMAND_FILE, &call)
}

/// Takes back a command that the shell has not loaded.
pub fn withdraw(journal: &Journal) -> anyhow::Result<()> {
    journal.write(COMMAND_FILE, b"\n")
}

/// Whether a shell reads its commands through a line editor.
#[derive(Clone, Copy)]
pub enum Editor {
    Present,
    Absent,
}

/// The keys that discard whatever is on the input line.
pub fn discard_line(mode: LineMode, editor: Editor) -> Vec<u8> {
    match (mode.canonical, editor) {
        (true, _) => vec![mode.kill],
        // To the end of the line, then back to its start.
        (false, Editor::Present) => b"\x05\x15".to_vec(),
        (false, Editor::Absent) => Vec::new(),
    }
}

/// The argument for `eval`. Shells disagree on the status of one that holds only comments, and
/// some would take a leading dash for an option.
pub(super) fn evaluable(command: &[u8]) -> Vec<u8> {
    let mut lines = command.split(|byte| *byte == b'\n');
    if lines.all(|line| matches!(line.trim_ascii_start(), [] | [b'#', ..])) {
        return b":".to_vec();
    }
    let guard: &[u8] = if command.starts_with(b"-") { b" " } else { b"" };
    [guard, command].concat()
}

/// The command as a watching human sees it: nothing in it can steer the terminal.
pub(super) fn shown(command: &[u8]) -> String {
    let start = String::from_utf8_lossy(&command[..command.len().min(MAX_SHOWN)]);
    let steers = |c: char| c.is_control() && c != '\n' && c != '\t';
    let mut shown = start.trim_end_matches('\n').replace(steers, "\u{fffd}");
    if command.len() > MAX_SHOWN {
        shown.push_str(&format!(" ... ({} bytes in all)", command.len()));
    }
    shown
}
