//! `mux ls`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{TopologyReply, topology_reply};
use crate::commands::Request;
use crate::core::{Context, Server};
use crate::model::Result;
use crate::reply::Reply;

/// List the server's sessions, windows and panes, with what each pane is doing
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MuxLs {
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

impl Request for MuxLs {
    type Body = TopologyReply;

    fn execute(self, context: &Context) -> Result<Reply<TopologyReply>> {
        let server = Server::open(context, self.generation.as_deref())?;
        let is_bare =
            server.snapshot.panes.is_empty() && context.endpoint.socket().as_str() != "default";
        let own = is_bare.then(|| "pairmux --socket default mux ls   # your own tmux".into());
        Ok(topology_reply(&server, &server.snapshot)?.with_next(own))
    }
}
