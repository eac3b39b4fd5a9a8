//! A tmux server as sessions, windows and panes: the `topology` of a reply.
//!
//! It is plain data, which can be stored, read back and drawn without the server.

mod branch;
mod outline;
mod read;

pub use branch::{branch_at, git_dir_of};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::PaneId;
use crate::status::{PaneStatus, Prompt};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Topology {
    /// Changes when tmux restarts, after which ids mean other things. Empty if there is no server.
    pub generation: String,
    pub sessions: Vec<SessionNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionNode {
    pub id: String,
    pub name: String,
    pub attached: bool,
    /// A window that several sessions share is listed in each.
    pub windows: Vec<WindowNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WindowNode {
    pub id: String,
    pub index: u32,
    pub name: String,
    pub active: bool,
    /// As tmux gives it, whether or not the window is zoomed. `tmux::layout` parses it.
    pub layout: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub zoomed: bool,
    /// The status of its most urgent pane.
    pub status: PaneStatus,
    pub panes: Vec<PaneNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PaneNode {
    pub id: PaneId,
    pub index: u32,
    pub active: bool,
    pub left: i32,
    pub top: i32,
    pub width: u16,
    pub height: u16,
    pub command: String,
    pub cwd: String,
    pub status: PaneStatus,
    /// When its window last showed output, in seconds since the epoch.
    pub activity: i64,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
    /// Its name, if it is one of our terminals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<String>,
    /// The coding agent that runs in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// That agent waits for a message, and not for an answer.
    #[serde(skip)]
    pub is_between_turns: bool,
    #[serde(skip)]
    pub attention: crate::core::Attention,
    /// The git branch of its directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The caller runs in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own: bool,
}
