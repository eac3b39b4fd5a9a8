//! `meta.json`: what a terminal is.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Journal;
use crate::model::{Size, Socket};
use crate::sys;
use crate::sys::{Process, ProcessId};

const FILE: &str = "meta.json";
const MAX_LEN: usize = 1 << 20;

/// The fields up to `created_at` are 0.5.2's; its terminals lack the others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    pub name: String,
    pub pane_id: String,
    pub tty: PathBuf,
    /// Empty for a program terminal.
    pub shell: String,
    pub mode: Mode,
    pub socket: String,
    pub created_at: Timestamp,
    /// What tells this terminal's marks from a program's imitation of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    /// The pane's first process. While it lives, so does the terminal.
    pub leader: Option<ProcessId>,
    pub size: Size,
    /// The directory in which it started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

/// How the end of a command is recognised in a terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The shell reports it.
    Hooks,
    /// A `printf` after the command reports it, if anything does.
    Sentinel,
    /// The terminal has lost its `meta.json`.
    #[default]
    #[serde(rename = "", other)]
    Unknown,
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl Meta {
    pub fn is_program(&self) -> bool {
        self.shell.is_empty()
    }

    /// The pane's first process, while the pane exists. Once that is closed, it has no terminal.
    pub fn live_leader(&self) -> Option<Process> {
        self.leader?
            .find()
            .filter(|leader| leader.foreground > 0 && sys::is_staying(leader.pid))
    }

    pub fn belongs_to(&self, socket: &Socket) -> bool {
        self.socket == socket.as_str() || (self.socket.is_empty() && *socket == Socket::default())
    }
}

impl Journal {
    /// The terminal's description, unless it is missing or damaged.
    pub fn meta(&self) -> Option<Meta> {
        serde_json::from_slice(&self.read_end(FILE, MAX_LEN)).ok()
    }

    /// Replaces the description in one step, so that no reader sees half of it.
    pub fn write_meta(&self, meta: &Meta) -> anyhow::Result<()> {
        let path = self.file(FILE);
        let write = |file: &mut File| {
            let mut content = serde_json::to_vec_pretty(meta)?;
            content.push(b'\n');
            file.write_all(&content)
        };
        sys::write_atomically(&path, write)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
