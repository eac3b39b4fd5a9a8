//! From a snapshot to a topology: what each pane is doing, and on which branch.

use std::collections::BTreeMap;
use std::path::Path;

use super::{PaneNode, PaneStatus, SessionNode, Topology, WindowNode, branch_at};
use crate::core::{Caller, Context, Pane, observe_all};
use crate::journal::Activity;
use crate::model::Result;
use crate::tmux::{PaneInfo, ServerSnapshot};

impl Topology {
    /// The caller's server as it is now.
    pub fn read(context: &Context) -> Result<Self> {
        Self::of(context, &context.endpoint.tmux.snapshot(&[])?)
    }

    pub fn of(context: &Context, snapshot: &ServerSnapshot) -> Result<Self> {
        let infos = snapshot.distinct_panes(|_| true);
        let open = |info: &&PaneInfo| {
            let terminal = info.terminal.as_ref().filter(|_| !info.dead);
            match terminal.and_then(|name| context.recorded(name)) {
                Some(terminal) => Pane::open(terminal),
                None => Ok(Pane::foreign(context, snapshot, info)),
            }
        };
        let mut panes = infos.iter().map(open).collect::<Result<Vec<_>>>()?;
        let observations = observe_all(&mut panes)?.into_iter().zip(&panes);
        let observations =
            observations.map(|(observed, pane)| (pane.attention(&observed), observed));
        let observations =
            BTreeMap::from_iter(infos.iter().map(|info| &info.pane).zip(observations));
        let is_own = Caller::from_environment().is_in(snapshot);
        let mut branches = BTreeMap::new();
        let mut pane = |info: &PaneInfo| {
            let (attention, observed) = observations.get(&info.pane).cloned().unwrap_or_default();
            let branch = branches
                .entry(info.cwd.clone())
                .or_insert_with(|| branch_at(Path::new(&info.cwd)));
            PaneNode {
                id: info.pane.clone(),
                index: info.index,
                active: info.active,
                left: info.left,
                top: info.top,
                width: info.width,
                height: info.height,
                command: info.command.clone(),
                cwd: info.cwd.clone(),
                status: observed.status,
                activity: info.activity,
                is_between_turns: observed.agent_is(Activity::Idle),
                attention,
                agent: observed.agent.and_then(|agent| agent.name),
                prompt: observed.prompt,
                terminal: info.terminal.as_ref().map(ToString::to_string),
                branch: branch.clone(),
                own: is_own(info),
            }
        };
        let mut window = |infos: &[PaneInfo]| {
            let (first, panes) = (&infos[0], Vec::from_iter(infos.iter().map(&mut pane)));
            let most_urgent = panes.iter().map(|pane| pane.status).max();
            WindowNode {
                id: first.window_id.clone(),
                index: first.window_index,
                name: first.window_name.clone(),
                active: first.window_active,
                layout: first.layout.clone(),
                zoomed: first.zoomed,
                status: most_urgent.unwrap_or(PaneStatus::Dead),
                panes,
            }
        };
        let session = |infos: &[PaneInfo]| {
            let windows = infos.chunk_by(|a, b| a.window_index == b.window_index);
            SessionNode {
                id: infos[0].session_id.clone(),
                name: infos[0].session_name.clone(),
                attached: infos[0].attached,
                windows: windows.map(&mut window).collect(),
            }
        };
        let sessions = snapshot.panes.chunk_by(|a, b| a.session_id == b.session_id);
        Ok(Self {
            generation: snapshot.generation.clone(),
            sessions: sessions.map(session).collect(),
        })
    }
}
