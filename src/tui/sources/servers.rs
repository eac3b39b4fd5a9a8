//! The user's own tmux, and whatever our servers hold besides terminals. Nothing announces a
//! change there without a hook or a client that the user would see, so these are polled.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::{News, Post};
use crate::core::topology::Topology;
use crate::core::{Caller, Context, Endpoint};
use crate::model::Result;

/// A server that held only terminals is looked at once in this many rounds.
const QUIET_ROUNDS: usize = 3;

#[derive(Clone, Debug)]
pub struct Server {
    pub layer: Context,
    /// Its terminals are in the tree already.
    pub is_layer: bool,
    pub topology: Topology,
}

impl Server {
    fn new(layer: Context, is_layer: bool) -> Self {
        Self {
            layer,
            is_layer,
            topology: Topology::default(),
        }
    }

    fn read(&self) -> Result<Topology> {
        let tmux = &self.layer.endpoint.tmux;
        let survey = match self.is_layer {
            true => tmux.snapshot_of_foreign_panes()?,
            false => tmux.snapshot(&[])?,
        };
        match survey.panes.is_empty() {
            true => Ok(Topology::default()),
            false => Topology::of(&self.layer, &survey),
        }
    }
}

fn add(servers: &mut Vec<Server>, new: Server) {
    let path = |server: &Server| server.layer.endpoint.tmux.socket_path();
    if servers.iter().all(|server| path(server) != path(&new)) {
        servers.push(new);
    }
}

/// `asked` ends a wait, and may name a deeper layer in which something was split.
pub fn follow(top: &Context, interval: Duration, post: &Post, asked: &Receiver<Option<Context>>) {
    let mut servers = vec![Server::new(top.clone(), true)];
    let usual = "default"
        .parse()
        .ok()
        .map(|socket| top.endpoint.tmux.sibling(socket));
    // Around one of our terminals is the layer above, which is not this caller's to see.
    let around = crate::tmux::callers_pane()
        .map(|(tmux, ..)| tmux)
        .filter(|_| Caller::from_environment().owner_of(top).is_none());
    for tmux in around.into_iter().chain(usual) {
        let endpoint = Endpoint::new(tmux, top.endpoint.store.root().into());
        add(&mut servers, Server::new(top.moved_to(endpoint), false));
    }
    let lasting = servers.len();
    let (mut round, mut reported) = (0, None);
    loop {
        let (mut is_news, mut fault) = (round == 0, None);
        for server in &mut servers {
            let is_quiet = server.is_layer && server.topology.sessions.is_empty();
            if is_quiet && round % QUIET_ROUNDS != 0 {
                continue;
            }
            let topology = server.read().unwrap_or_else(|error| {
                fault = Some(error.message);
                Topology::default()
            });
            is_news |= topology != server.topology;
            server.topology = topology;
        }
        let empty = servers.extract_if(lasting.., |server| server.topology.sessions.is_empty());
        empty.for_each(drop);
        if is_news || fault != reported {
            post.send(News::Servers(servers.clone(), fault.clone()));
        }
        (round, reported) = (round + 1, fault);
        match asked.recv_timeout(interval) {
            Ok(first) => {
                for layer in std::iter::once(first).chain(asked.try_iter()).flatten() {
                    add(&mut servers, Server::new(layer, true));
                }
                round = 0;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
