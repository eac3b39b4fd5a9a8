//! `host ls`.

use std::time::Instant;

use super::{HostRow, HostsReply, LISTING_TIMEOUT};
use crate::commands::Request;
use crate::core::Context;
use crate::host::{Host, in_parallel};
use crate::model::Result;
use crate::reply::{Reply, Status};

/// List the hosts, and whether each answers
#[derive(clap::Args)]
pub struct ListHosts {}

impl Request for ListHosts {
    type Body = HostsReply;

    fn execute(self, context: &Context) -> Result<Reply<HostsReply>> {
        let until = Instant::now() + LISTING_TIMEOUT;
        let rows = in_parallel(&Host::names(), |name| {
            let host = Host::named(name);
            let probe = host.clone().and_then(|host| host.probe(context, until));
            Ok(HostRow::new(name.to_string(), host.as_ref().ok(), probe))
        });
        let hosts = rows.into_iter().collect::<Result<Vec<_>>>()?;
        let add = || {
            context
                .hints
                .command(["host", "add"])
                .example("HOST --ssh DEST")
        };
        let doctor = || context.hints.command(["doctor"]).because("says what to do");
        let next = [
            hosts.is_empty().then(add),
            hosts.iter().any(|row| !row.reachable).then(doctor),
        ];
        Ok(Reply::new(Status::Ok, HostsReply { hosts }).with_next(next.into_iter().flatten()))
    }
}
