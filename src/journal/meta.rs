//! `meta.json`: what a terminal is.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Journal, JournalLimit};
use crate::model::{Size, Socket};
use crate::sys;
use crate::sys::{Lock, Process, ProcessId};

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
    /// The start of a program terminal's command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The tmux server that holds the pane.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<ProcessId>,
    #[serde(skip_serializing_if = "crate::model::is_default")]
    pub journal_limit: JournalLimit,
    /// How many times it has been started again. Each life has a token of its own.
    #[serde(skip_serializing_if = "crate::model::is_default")]
    pub life: u32,
    /// Where the output of this life starts in the raw log.
    #[serde(skip_serializing_if = "crate::model::is_default")]
    pub life_offset: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_token: Option<String>,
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

    /// What tells this terminal from any other, through all of its lives.
    pub fn identity(&self) -> Option<&String> {
        self.first_token.as_ref().or(self.token.as_ref())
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
        let mut meta: Meta = serde_json::from_slice(&self.read_end(FILE, MAX_LEN)).ok()?;
        // Earlier releases did not record the boot. A live recorder shows a clock that was changed.
        let expired = meta.leader.and_then(|id| id.expired(meta.created_at));
        if expired.is_some() && Lock::holder(&self.file(Self::RECORDER_STATE)).is_none() {
            meta.leader = expired;
        }
        Some(meta)
    }

    /// Deletes the journal, starting with its description, so that no reader takes what is left
    /// for a terminal with damaged files.
    pub fn delete(&self) -> std::io::Result<()> {
        self.remove(FILE);
        std::fs::remove_dir_all(self.dir())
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
