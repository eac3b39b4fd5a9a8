//! `mux`: any session, window or pane of a tmux server, whoever opened it.
//!
//! A change runs only on the server on which its target was found, and only `select` moves the
//! focus. The reply is the topology once that has stopped changing.

mod adopt;
mod arrange;
mod capture;
mod create;
mod kill;
mod ls;
mod names;
mod run;
mod search;
mod send;
mod start;

pub use adopt::Adopt;
pub use arrange::{Layout, Rename, Resize, Select};
pub use capture::MuxCapture;
pub use create::{NewSession, NewWindow, Split};
pub use kill::MuxKill;
pub use ls::MuxLs;
pub use run::MuxRun;
pub use search::MuxSearch;
pub use send::MuxSend;
pub use start::CreatedReply;

use schemars::JsonSchema;
use serde::Serialize;

use crate::core::topology::Topology;
use crate::core::{Context, Lookup, Pane, Server, resolve};
use crate::model::{Address, ObjectKind, PaneId, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::tmux::ServerSnapshot;

#[derive(Default, Serialize, JsonSchema)]
pub struct TopologyReply {
    pub topology: Topology,
}

/// A reply that also gives tmux's id for what it is about.
#[derive(Default, Serialize, JsonSchema)]
pub struct WithId<B> {
    #[serde(flatten)]
    pub inner: B,
    /// tmux's id for the session, window or pane.
    pub id: String,
}

impl Body for TopologyReply {
    fn plain(&self) -> Plain<'_> {
        Plain::summary(self.topology.to_string())
    }
}

impl<B: Body> Body for WithId<B> {
    fn plain(&self) -> Plain<'_> {
        self.inner.plain()
    }

    fn checked_exit_status(&self, status: Status) -> u8 {
        self.inner.checked_exit_status(status)
    }
}

fn with_id<B>(reply: Reply<B>, id: impl ToString) -> Reply<WithId<B>> {
    reply.map(|inner| WithId {
        inner,
        id: id.to_string(),
    })
}

/// A reply with the topology of `snapshot`.
fn topology_reply(server: &Server, snapshot: &ServerSnapshot) -> Result<Reply<TopologyReply>> {
    let topology = Topology::of(&server.context, snapshot)?;
    Ok(Reply::new(Status::Ok, TopologyReply { topology }))
}

/// The live pane that `address` means, and its id.
fn live_pane(context: &Context, address: &str, generation: Option<&str>) -> Result<(Pane, PaneId)> {
    let lookup = Lookup::Tmux {
        kind: Some(ObjectKind::Pane),
        generation,
    };
    let pane = resolve(context, &Address::parse(address), lookup)?.connect()?;
    let id = pane.require_alive().and_then(|()| pane.id())?;
    Ok((pane, id))
}
