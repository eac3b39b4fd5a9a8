//! A TCP port for each task, so that the servers of several can run at once.

use std::io::ErrorKind::AddrInUse;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use super::store::TaskStore;
use crate::model::fingerprint;

/// Above the ports that development servers use by default, and below those that the kernel gives
/// to outgoing connections.
const PORTS: Range<u16> = 20000..30000;

impl TaskStore {
    /// A port that no live task has and nothing listens on. The caller holds the layout lock.
    ///
    /// The search starts at a hash of the worktree's path, so a branch keeps its port from one task
    /// to the next, and other repositories' tasks are unlikely to want it.
    pub fn free_port(&self, branch: &str) -> Option<u16> {
        let taken = Vec::from_iter(self.all().0.iter().filter_map(|task| task.record.port));
        let hash = fingerprint(self.worktree_path(branch).as_os_str().as_encoded_bytes());
        let first = PORTS.start + (hash % PORTS.len() as u64) as u16;
        let is_in_use = |port| {
            let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
            bound.is_err_and(|error| error.kind() == AddrInUse)
        };
        let mut ports = (first..PORTS.end).chain(PORTS.start..first);
        ports.find(|port| !taken.contains(port) && !is_in_use(*port))
    }
}
