//! `host`: naming other machines, and the commands that do more there than forward a call.

mod add;
pub mod attach;
mod doctor;
mod list;
pub mod ls;
mod remove;

pub use add::AddHost;
pub use doctor::findings;
pub use list::ListHosts;
pub use remove::RemoveHost;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use crate::host::{Greeting, Host, Transport};
use crate::model::Result;
use crate::reply::{Body, Plain};
use crate::text::{one_line, table};

/// How long a listing waits for a host. Its link goes on connecting, for the next call.
const LISTING_TIMEOUT: Duration = Duration::from_secs(5);
/// How long `host add` and `doctor` wait: longer than a link tries, so that they get its reason.
const CHECK_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Serialize, JsonSchema)]
pub struct HostRow {
    name: String,
    reachable: bool,
    /// Of the pairmux there.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(flatten)]
    transport: Option<Transport>,
    /// Why it cannot be reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct HostsReply {
    hosts: Vec<HostRow>,
}

impl HostRow {
    fn new(name: String, host: Option<&Host>, probe: Result<Greeting>) -> Self {
        Self {
            name,
            reachable: probe.is_ok(),
            version: probe.as_ref().ok().map(|greeting| greeting.version.clone()),
            transport: host.map(|host| host.record.transport.clone()),
            reason: probe.err().map(|error| error.message),
        }
    }
}

impl Body for HostsReply {
    fn plain(&self) -> Plain<'_> {
        let cells = |row: &HostRow| {
            let through = match &row.transport {
                Some(Transport::Ssh(destination)) => &format!("ssh {destination}"),
                Some(Transport::Exec(command)) => command,
                None => "-",
            };
            let reachable = if row.reachable { "yes" } else { "no" };
            [
                &row.name,
                reachable,
                row.version.as_deref().unwrap_or("-"),
                through,
            ]
            .map(one_line)
        };
        let header = ["NAME", "REACHABLE", "VERSION", "THROUGH"].map(String::from);
        let header = (!self.hosts.is_empty()).then_some(header);
        let mut lines = table(header.into_iter().chain(self.hosts.iter().map(cells)));
        lines.extend(self.hosts.iter().filter_map(|row| row.reason.clone()));
        Plain::summary(lines.join("\n"))
    }
}
