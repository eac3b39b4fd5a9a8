//! Lists the user's own tmux, and the foreign panes on pairmux's servers. They are polled, because
//! tmux announces changes only to a hook or a client, which the user would see.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::{Outbox, Update};
use crate::core::topology::Topology;
use crate::core::{Caller, Context, Endpoint};
use crate::model::Result;

/// A server that had only terminals is polled once in this many rounds.
const QUIET_ROUNDS: usize = 3;

#[derive(Clone, Debug)]
pub struct ListedServer {
    pub layer: Context,
    /// The server is one of pairmux's, whose terminals are in the tree already.
    pub is_layer: bool,
    pub topology: Topology,
}

impl ListedServer {
    fn new(layer: Context, is_layer: bool) -> Self {
        Self {
            layer,
            is_layer,
            topology: Topology::default(),
        }
    }

    fn read(&self) -> Result<Topology> {
        let tmux = &self.layer.endpoint.tmux;
        let snapshot = match self.is_layer {
            true => tmux.snapshot_of_foreign_panes()?,
            false => tmux.snapshot(&[])?,
        };
        match snapshot.panes.is_empty() {
            true => Ok(Topology::default()),
            false => Topology::of(&self.layer, &snapshot),
        }
    }
}

fn add(servers: &mut Vec<ListedServer>, new: ListedServer) {
    let path = |server: &ListedServer| server.layer.endpoint.tmux.socket_path();
    if servers.iter().all(|server| path(server) != path(&new)) {
        servers.push(new);
    }
}

/// A message on `asked` triggers a poll, and may add a deeper layer in which a pane was split.
pub fn follow(
    root: &Context,
    interval: Duration,
    outbox: &Outbox,
    asked: &Receiver<Option<Context>>,
) {
    let mut servers = vec![ListedServer::new(root.clone(), true)];
    let default = "default".parse().ok();
    let default = default.map(|socket| root.endpoint.tmux.sibling(socket));
    // If we run in a terminal, the tmux around it is the layer above, which must stay hidden.
    let around = crate::tmux::callers_pane()
        .map(|(tmux, ..)| tmux)
        .filter(|_| Caller::from_environment().owner_of(root).is_none());
    for tmux in around.into_iter().chain(default) {
        let endpoint = Endpoint::new(tmux, root.endpoint.store.root().into());
        add(
            &mut servers,
            ListedServer::new(root.moved_to(endpoint), false),
        );
    }
    let permanent = servers.len();
    let (mut round, mut reported) = (0, None);
    loop {
        let (mut has_changed, mut fault) = (round == 0, None);
        for server in &mut servers {
            let is_quiet = server.is_layer && server.topology.sessions.is_empty();
            if is_quiet && round % QUIET_ROUNDS != 0 {
                continue;
            }
            let topology = server.read().unwrap_or_else(|error| {
                fault = Some(error.message);
                Topology::default()
            });
            has_changed |= topology != server.topology;
            server.topology = topology;
        }
        let empty = servers.extract_if(permanent.., |server| server.topology.sessions.is_empty());
        empty.for_each(drop);
        if has_changed || fault != reported {
            outbox.send(Update::Servers(servers.clone(), fault.clone()));
        }
        (round, reported) = (round + 1, fault);
        match asked.recv_timeout(interval) {
            Ok(first) => {
                for layer in std::iter::once(first).chain(asked.try_iter()).flatten() {
                    add(&mut servers, ListedServer::new(layer, true));
                }
                round = 0;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
