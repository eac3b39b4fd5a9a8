//! `mux adopt`: making a terminal of a pane that someone else opened.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::Request;
use crate::core::topology::Topology;
use crate::core::{Context, adopt};
use crate::model::{Name, ObjectKind, Result};
use crate::reply::{Body, PaneName, PaneState, Plain, Reply, Status, TurnReply};

/// Turn a pane into a pairmux terminal, so that run, wait, log and events work on it
///
/// The pane stays where it is. It gets a recorder, and its shell gets pairmux's hooks.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Adopt {
    /// The pane's id, or the exact name of a window with one pane
    pub pane: String,
    /// The terminal's name: lowercase letters, digits, - and _
    #[arg(long)]
    pub name: String,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct AdoptReply {
    #[serde(flatten)]
    name: PaneName,
    #[serde(flatten)]
    state: PaneState,
    topology: Topology,
    id: String,
}

impl Body for AdoptReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            summary: self.state.summary() + &self.topology.to_string(),
            ..self.name.plain()
        }
    }
}

impl Request for Adopt {
    type Body = AdoptReply;

    fn execute(self, context: &Context) -> Result<Reply<AdoptReply>> {
        let name: Name = self.name.parse()?;
        let generation = self.generation.as_deref();
        let (server, object) =
            context.tmux_object(&self.pane, Some(ObjectKind::Pane), generation)?;
        let mut pane = adopt(&server, server.only_pane(&object)?, &name)?;
        let observed = pane.observe()?;
        let mut reply = Reply::observed(&pane, observed)?;
        reply.status = Status::Created;
        let topology = Topology::of(&server.context, &server.settled()?)?;
        Ok(reply.map(|TurnReply { name, state, .. }| AdoptReply {
            name,
            state,
            topology,
            id: object.id,
        }))
    }
}
