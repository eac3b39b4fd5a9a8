//! `mux rename`, `resize`, `select` and `layout`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::names::{checked_name, name_warning};
use super::{TopologyReply, topology_reply};
use crate::commands::Request;
use crate::core::Context;
use crate::model::{Error, ObjectKind, Result, TmuxObject};
use crate::reply::Reply;
use crate::tmux::layout::Cell;
use crate::tmux::{Script, ServerSnapshot};

/// The layouts that tmux has names for. It has the last two from 3.5 on.
const PRESETS: [&str; 7] = [
    "even-horizontal",
    "even-vertical",
    "main-horizontal",
    "main-vertical",
    "tiled",
    "main-horizontal-mirrored",
    "main-vertical-mirrored",
];

/// Rename a session or a window
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rename {
    /// An id ($1, @2) or an exact name
    pub target: String,
    /// The new name
    #[arg(value_name = "NEW_NAME")]
    pub name: String,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for Rename {
    type Body = TopologyReply;

    fn execute(self, context: &Context) -> Result<Reply<TopologyReply>> {
        let (server, target) =
            context.tmux_object(&self.target, None, self.generation.as_deref())?;
        if target.kind == ObjectKind::Pane {
            let window = server.find(&target.id, Some(ObjectKind::Window))?;
            let window = server.context.label(&window.id);
            let hint = context
                .hints
                .command(["mux", "rename", &window, &self.name]);
            let pane = self.target;
            let message = format!("{pane} is a pane, and only sessions and windows are renamed");
            return Err(Error::bad_args(message).with_hint(hint.because("its window")));
        }
        let script = Script::of([&format!("rename-{}", target.kind), "-t", &target.id, "--"]);
        server.apply(script.args([checked_name(&self.name, target.kind)?]))?;
        let snapshot = server.settled()?;
        Ok(topology_reply(&server, &snapshot)?
            .with_next(name_warning(&snapshot, &target, &self.name)))
    }
}

/// Resize a pane or a window
///
/// Resizing a window's only pane resizes the window. A resized window keeps its size, whoever
/// attaches.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resize {
    /// An id (@2, %3) or an exact name
    pub target: String,
    /// Columns
    #[arg(long, value_name = "COLS", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    #[schemars(range(min = 1, max = 10_000))]
    pub width: Option<u16>,
    /// Rows
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    #[schemars(range(min = 1, max = 10_000))]
    pub height: Option<u16>,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for Resize {
    type Body = TopologyReply;

    fn execute(self, context: &Context) -> Result<Reply<TopologyReply>> {
        if self.width.is_none() && self.height.is_none() {
            return Err(Error::usage("give --width, --height or both"));
        }
        let (server, named) =
            context.tmux_object(&self.target, None, self.generation.as_deref())?;
        let window = server.find(&named.id, Some(ObjectKind::Window))?;
        let is_shared = named.kind == ObjectKind::Pane && server.panes_in(&window).len() > 1;
        let target = if is_shared { named } else { window };
        let flag = |flag, extent: Option<u16>| Some(format!("{flag}{}", extent?));
        let flags = [flag("-x", self.width), flag("-y", self.height)];
        let resize = Script::of([&format!("resize-{}", target.kind), "-t", &target.id]);
        server.apply(resize.args(flags.into_iter().flatten()))?;
        let snapshot = server.settled()?;
        let differs =
            |wanted: Option<u16>, got| wanted.is_some_and(|wanted| u32::from(wanted) != got);
        let short = size_of(&snapshot, &target)
            .filter(|(width, height)| differs(self.width, *width) || differs(self.height, *height))
            .map(|(width, height)| {
                let id = &target.id;
                format!("{id} is {width}x{height}: its layout has no room for that size").into()
            });
        Ok(topology_reply(&server, &snapshot)?.with_next(short))
    }
}

fn size_of(snapshot: &ServerSnapshot, target: &TmuxObject) -> Option<(u32, u32)> {
    let info = snapshot.panes.iter().find(|info| info.is_in(target))?;
    if target.kind == ObjectKind::Pane {
        return Some((info.width.into(), info.height.into()));
    }
    let root: Cell = info.layout.parse().ok()?;
    Some((root.width, root.height))
}

/// Give the focus to a pane or a window, or show a session to whoever is attached
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// An id ($1, @2, %3) or an exact name
    pub target: String,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for Select {
    type Body = TopologyReply;

    fn execute(self, context: &Context) -> Result<Reply<TopologyReply>> {
        let (server, TmuxObject { kind, id }) =
            context.tmux_object(&self.target, None, self.generation.as_deref())?;
        let is_watched = server.snapshot.panes.iter().any(|info| info.attached);
        let window = Script::of(["select-window", "-t", &id]);
        let script = match kind {
            ObjectKind::Pane => Some(window.then(["select-pane", "-t", &id])),
            ObjectKind::Window => Some(window),
            ObjectKind::Session => {
                is_watched.then(|| Script::of(["switch-client", "-E", "-t", &id]))
            }
        };
        let applied = script.map(|script| server.apply(script)).transpose()?;
        let warning = "nobody is attached, so there was no view to move";
        let unseen = applied.is_none().then(|| warning.into());
        Ok(topology_reply(&server, &server.settled()?)?.with_next(unseen))
    }
}

/// Lay out a window's panes
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// The window's id or exact name
    pub window: String,
    /// even-horizontal, even-vertical, main-horizontal, main-vertical, tiled, or a layout string,
    /// classic or JSON
    pub layout: String,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for Layout {
    type Body = TopologyReply;

    fn execute(self, context: &Context) -> Result<Reply<TopologyReply>> {
        let (kind, generation) = (Some(ObjectKind::Window), self.generation.as_deref());
        let (server, window) = context.tmux_object(&self.window, kind, generation)?;
        let layout = match PRESETS.contains(&self.layout.as_str()) {
            true => self.layout,
            false => classic(&self.layout, server.panes_in(&window).len())?,
        };
        server.apply(Script::of(["select-layout", "-t", &window.id, &layout]))?;
        topology_reply(&server, &server.settled()?)
    }
}

/// Converts a layout string to the classic form, which every tmux accepts, and checks that it has
/// room for `panes` panes.
fn classic(text: &str, panes: usize) -> Result<String> {
    let refuse = |why: String| {
        let presets = PRESETS[..5].join(", ");
        let hint = format!("give a window's layout from `mux ls --json`, or one of: {presets}");
        Error::bad_args(format!("the layout cannot be used: {why}")).with_hint(hint)
    };
    let root = (text.parse::<Cell>()).map_err(|invalid| refuse(invalid.to_string()))?;
    let leaves = root.leaves();
    match leaves.len() {
        _ if leaves.iter().any(|cell| cell.floating) => Err(refuse("it has floating panes".into())),
        cells if cells < panes => Err(refuse(format!("it has {cells} cell(s) for {panes} panes"))),
        _ => Ok(root.to_classic()),
    }
}
