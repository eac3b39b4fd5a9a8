//! The shell's own word on the latest command: that it has loaded it, and how it ended.
//!
//! Marks say the same, but they travel through the terminal, where Ctrl-S can hold them up and a
//! dead recorder can lose them. The hooks write the receipt straight to a file.

use crate::journal::Journal;

pub(super) const FILE: &str = "receipt";
/// Every receipt has this length, so that one replaces another in place. fish can only append.
const LEN: usize = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receipt {
    pub id: u64,
    /// The exit code, and the number in the end mark.
    pub end: Option<(i32, u64)>,
}

impl Receipt {
    /// The latest. Without one, its id is 0.
    pub fn read(journal: &Journal) -> Self {
        let line = journal.read_end(FILE, LEN);
        let line = String::from_utf8_lossy(&line);
        let mut words = line.split_whitespace();
        let id = words.next().and_then(|id| id.parse().ok()).unwrap_or(0);
        let mut end = || Some((words.next()?.parse().ok()?, words.next()?.parse().ok()?));
        Self { id, end: end() }
    }

    /// Says that a command is beyond recall, for a shell that cannot say so itself.
    pub fn write(journal: &Journal, id: u64) -> anyhow::Result<()> {
        journal.write(FILE, format!("{id:<0$}\n", LEN - 1).as_bytes())
    }
}
