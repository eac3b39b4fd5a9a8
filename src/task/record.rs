//! `task.json`: what a task is, and how far its last command got.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Error, Result};
use crate::sys::{self, ProcessId};

/// Goes up only when an older release would misread a record.
pub const VERSION: u32 = 1;
const FILE: &str = "task.json";

/// How far a task has got. Each stage is recorded before its work begins.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// The branch and the worktree are being made.
    #[default]
    Creating,
    /// Files are being copied in, and `--setup` runs.
    SettingUp,
    /// The terminal is being opened; no prompt has been typed into it.
    Launching,
    /// The prompt is on its way to an interactive agent.
    Telling,
    Started,
    /// The merge is on the base, and the task is being removed.
    Merging,
    /// The work is committed on the branch, which stays, and the task is being removed.
    Keeping,
    Aborting,
    Merged,
    Kept,
    Aborted,
}

impl Stage {
    /// Whether `complete` has put the work where it belongs.
    pub fn is_completed(self) -> bool {
        matches!(
            self,
            Self::Merging | Self::Keeping | Self::Merged | Self::Kept
        )
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub version: u32,
    pub branch: String,
    pub base: String,
    /// The last commit of the base that the task is known to have.
    pub origin: String,
    /// With `--from`: the branch's commit when the task took it up.
    pub taken_at: Option<String>,
    pub port: Option<u16>,
    pub prompt: String,
    /// The kind of interactive agent, if it is one.
    pub agent: Option<String>,
    pub created_at: Timestamp,
    pub stage: Stage,
    /// The process that is starting the task.
    pub starter: Option<ProcessId>,
    pub terminal: Option<TerminalRef>,
    /// The sessions in which `--setup` or `--test` has left processes running.
    pub sessions: Vec<ProcessSession>,
    /// The length of the terminal's index when delivery of the prompt began.
    pub told_from: u64,
    /// The agent's exit code, once the task has ended.
    pub exit_code: Option<i32>,
    /// The files from `.worktreeinclude` that git does not ignore. They are never merged.
    #[serde(rename = "borrowed")]
    pub copied: Vec<String>,
    /// Set while the worktree's files show a merge that is being tested.
    pub overlay: Option<Overlay>,
    /// Set while a merge of the base that `sync` began may be open in the worktree.
    pub is_syncing: bool,
    pub landing: Option<Landing>,
    /// The command that has yet to run before the worktree is removed.
    pub teardown: Option<String>,
    /// The two ends of the task's diff, once it has ended.
    pub work: Option<Change>,
    pub recovery_ref: Option<String>,
    /// The refs that hold work from submodules and other repositories inside the worktree.
    pub nested_refs: Vec<NestedRef>,
    /// The ignored files that were deleted with the worktree.
    pub ignored: Vec<String>,
}

/// How to find a task's terminal from any layer, and to tell it from a later one of its name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TerminalRef {
    pub name: String,
    pub socket: String,
    pub state_root: PathBuf,
    /// When the name was chosen. Until the token is known, this rules out older terminals.
    pub named_at: Timestamp,
    pub token: Option<String>,
    pub leader: Option<ProcessId>,
}

/// A session of processes, in the sense of setsid(2).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProcessSession {
    pub id: i32,
    /// Its processes when it was recorded.
    pub members: Vec<ProcessId>,
}

/// Two commits or trees.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub from: String,
    pub to: String,
}

/// The trees before and during a test, and the worktree's HEAD at the time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overlay {
    pub from: String,
    pub to: String,
    pub head: Option<String>,
}

/// A merge that is about to be put on the base, or has been. For a task that is kept, `onto` is
/// where it left the base, and `commit` is `work`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Landing {
    /// The base before it.
    pub onto: String,
    /// The task's last commit, with what was uncommitted.
    pub work: String,
    /// The base after it.
    pub commit: String,
    /// `commit` does not have `work` in its history.
    #[serde(default)]
    pub is_squash: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NestedRef {
    pub path: String,
    #[serde(rename = "ref")]
    pub name: String,
}

impl Record {
    /// The record in `dir`, if it has one.
    pub fn read(dir: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = dir.join(FILE);
        let failed = || format!("cannot read {}", path.display());
        let content = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            read => read.with_context(failed)?,
        };
        if serde_json::from_slice(&content).is_ok_and(|found: Versioned| found.version > VERSION) {
            let message = format!("{} was written by a later pairmux", path.display());
            return Err(Error::bad_args(message).with_hint("upgrade pairmux"));
        }
        let record: Self = serde_json::from_slice(&content).map_err(|error| {
            Error::from(anyhow::Error::new(error).context(failed()))
                .with_hint("delete that file to forget the task; its branch and worktree stay")
        })?;
        super::name::check(&record.branch)?;
        Ok(Some(record))
    }

    pub fn write(&self, dir: &Path) -> Result<()> {
        replace(&dir.join(FILE), |file| {
            let content = serde_json::to_vec_pretty(self)?;
            std::io::Write::write_all(file, &content)
        })
    }

    /// The commit at which the task's branch began.
    pub fn first_commit(&self) -> &str {
        self.taken_at.as_ref().unwrap_or(&self.origin)
    }

    pub fn has_ended(&self) -> bool {
        self.stage >= Stage::Merged
    }

    /// Whether a `task start` was interrupted, and no process is resuming it.
    pub fn is_half_started(&self) -> bool {
        self.stage < Stage::Started && !self.starter.is_some_and(is_alive)
    }
}

pub fn is_alive(process: ProcessId) -> bool {
    process.find().is_some()
}

/// Replaces a private file atomically.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> std::io::Result<()>) -> Result<()> {
    Ok(sys::write_atomically(path, fill)
        .with_context(|| format!("cannot write {}", path.display()))?)
}
