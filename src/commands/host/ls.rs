//! `ls --all-hosts`.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::LISTING_TIMEOUT;
use crate::commands::Request;
use crate::commands::ls::{Ls, LsReply};
use crate::commands::route::{Invocation, Listener, Routed};
use crate::core::{Context, Row};
use crate::host::{Host, Patience, in_parallel};
use crate::model::{Hint, Result};
use crate::reply::{AnyReply, Reply, Status};

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    terminals: Vec<Row>,
    #[serde(default)]
    next: Vec<Hint>,
}

pub fn gather(routed: &Routed, context: &Context) -> Result<Box<dyn AnyReply>> {
    if !routed.covers_all_hosts() {
        return Ok(Box::new(routed.forward(context, Listener::NONE)?));
    }
    let patience = Patience {
        deadline: Instant::now() + LISTING_TIMEOUT,
        grace: Duration::ZERO,
    };
    let listings = in_parallel(&routed.parts, |(host, part)| match host {
        Some(host) => list_host(host, part, context, patience),
        None => part.request::<Ls>()?.execute(context).map(|reply| Listing {
            terminals: reply.body.terminals,
            next: reply.next,
        }),
    });
    let (mut reply, mut advice) = (Reply::new(Status::Ok, LsReply::default()), Vec::new());
    for ((host, _), listing) in routed.parts.iter().zip(listings) {
        match (host, listing) {
            // Its hint would be to make a terminal.
            (_, Ok(listing)) if listing.terminals.is_empty() => {}
            (_, Ok(listing)) => {
                reply.body.terminals.extend(listing.terminals);
                advice.extend(listing.next);
            }
            (None, Err(error)) => return Err(error),
            (Some(host), Err(error)) => {
                reply.body.unreachable.push(host.name.to_string());
                reply.next.push(error.message.into());
            }
        }
    }
    Ok(Box::new(reply.with_next(advice)))
}

fn list_host(
    host: &Host,
    ls: &Invocation,
    context: &Context,
    patience: Patience,
) -> Result<Listing> {
    let reply = ls
        .clone()
        .in_json()
        .forward(host, context, patience, Listener::NONE)?;
    let mut listing: Listing = reply.read(host)?;
    listing
        .terminals
        .iter_mut()
        .for_each(|row| row.move_to(&host.name));
    Ok(listing)
}
