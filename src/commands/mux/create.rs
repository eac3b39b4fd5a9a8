//! `mux new-session`, `new-window` and `split`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::names::checked_name;
use super::start::{CreatedReply, PaneStart};
use crate::commands::Request;
use crate::core::{Context, Server};
use crate::model::{ObjectKind, Result, Size, Text};
use crate::reply::Reply;
use crate::tmux::Script;

/// The size of a session that nobody has attached to.
const DETACHED_SIZE: (usize, usize) = (200, 50);

/// Open a session, detached
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// Its name, without . : or backslash
    #[arg(value_name = "SESSION")]
    pub name: String,
    /// The directory to start in [default: yours]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Run this, through sh, in place of a shell
    #[arg(long = "cmd")]
    pub command: Option<Text>,
    /// Columns and rows [default: 200x50]
    #[arg(long, value_name = "COLSxROWS")]
    pub size: Option<Size>,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for NewSession {
    type Body = CreatedReply;

    fn execute(self, context: &Context) -> Result<Reply<CreatedReply>> {
        let size = self.size.map(|size| (size.columns(), size.rows()));
        let (columns, rows) = size.unwrap_or(DETACHED_SIZE);
        let script = Script::of([
            "new-session",
            &format!("-x{columns}"),
            &format!("-y{rows}"),
            "-s",
        ]);
        let script = script.args([checked_name(&self.name, ObjectKind::Session)?]);
        let mut start = PaneStart::new(self.cwd.as_deref(), self.command)?;
        start.size = Some((columns, rows));
        let server = Server::open(context, self.generation.as_deref())?;
        start.open(&server, script, ObjectKind::Session, Some(&self.name))
    }
}

/// Open a window in a session, without selecting it
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWindow {
    /// The session's id or exact name
    pub session: String,
    /// The window's name [default: that of its program]
    #[arg(long)]
    pub name: Option<String>,
    /// The directory to start in [default: yours]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Run this, through sh, in place of a shell
    #[arg(long = "cmd")]
    pub command: Option<Text>,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for NewWindow {
    type Body = CreatedReply;

    fn execute(self, context: &Context) -> Result<Reply<CreatedReply>> {
        let checked = |name| checked_name(name, ObjectKind::Window);
        let name = self.name.as_deref().map(checked).transpose()?;
        let start = PaneStart::new(self.cwd.as_deref(), self.command)?;
        let (kind, generation) = (Some(ObjectKind::Session), self.generation.as_deref());
        let (server, session) = context.tmux_object(&self.session, kind, generation)?;
        let script = Script::of(["new-window", "-t", &format!("{}:", session.id)])
            .args(name.into_iter().flat_map(|name| ["-n".into(), name]));
        start.open(&server, script, ObjectKind::Window, self.name.as_deref())
    }
}

/// Split a pane in two, without selecting the new one
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// The pane's id, or the exact name of a terminal or of a window with one pane
    pub pane: String,
    /// Put the new pane on the right, not below
    #[arg(long)]
    #[serde(default)]
    pub right: bool,
    /// The directory to start in [default: yours]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// Run this, through sh, in place of a shell
    #[arg(long = "cmd")]
    pub command: Option<Text>,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for Split {
    type Body = CreatedReply;

    fn execute(self, context: &Context) -> Result<Reply<CreatedReply>> {
        let start = PaneStart::new(self.cwd.as_deref(), self.command)?;
        let generation = self.generation.as_deref();
        let (server, pane) = context.tmux_object(&self.pane, Some(ObjectKind::Pane), generation)?;
        let side = if self.right { "-h" } else { "-v" };
        let script = Script::of(["split-window", side, "-t", &pane.id]);
        start.open(&server, script, ObjectKind::Pane, None)
    }
}
