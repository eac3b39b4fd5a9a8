//! Taking a name, and creating the journal and the pane that go with it.

use std::fs;

use super::start::{Opening, start};
use super::{Blueprint, journal_limit};
use crate::core::{Context, Pane};
use crate::journal::{Ended, Event, Journal, Kind, Meta, Recipe};
use crate::model::{Error, ErrorKind, Name, Result};
use crate::shell::Gate;
use crate::sys::{Lock, private_dir};
use crate::tmux::TerminalListing;

/// A name that nobody else can take while this lasts.
pub struct Reservation {
    name: Name,
    /// `None` if the server has not been asked for a listing.
    has_manual_size: Option<bool>,
    _lock: Lock,
}

/// Takes the name, or the next free default one, and clears away a dead terminal's pane.
pub fn reserve(context: &Context, wanted: Option<Name>) -> Result<Reservation> {
    let store = &context.endpoint.store;
    let Some(name) = wanted else {
        let listing = context.endpoint.tmux.list_terminals()?;
        let live = listing.panes.into_iter().map(|pane| pane.name);
        let number = |name: Name| name.as_str().strip_prefix('t')?.parse::<u32>().ok();
        let highest = store
            .names()
            .into_iter()
            .chain(live)
            .filter_map(number)
            .max();
        let mut next = u64::from(highest.unwrap_or(0));
        loop {
            next += 1;
            let name: Name = format!("t{next}").parse()?;
            // Others may be counting up from the same number.
            if let Some(lock) = store
                .reserve(&name)?
                .filter(|_| !store.journal(&name).dir().exists())
            {
                return Ok(Reservation {
                    name,
                    has_manual_size: Some(listing.has_manual_size),
                    _lock: lock,
                });
            }
        }
    };
    let exists = |why| name_taken(context, &name, why);
    let lock = store
        .reserve(&name)?
        .ok_or_else(|| exists("is being given to another terminal"))?;
    let meta = store.journal(&name).meta();
    if meta
        .as_ref()
        .is_some_and(|meta| !meta.belongs_to(context.endpoint.socket()))
    {
        return Err(exists("has a journal that belongs to another socket"));
    }
    // A name without a journal is nearly always free, and the call that opens the window makes sure.
    let needs_listing = store.journal(&name).dir().exists() || context.endpoint.tmux.has_clients();
    let listing = needs_listing.then(|| vacate(context, &name, meta.as_ref()));
    Ok(Reservation {
        name,
        has_manual_size: listing.transpose()?.map(|listing| listing.has_manual_size),
        _lock: lock,
    })
}

/// Lists the server's terminals, and clears away a dead one's pane that has the name. Fails if a
/// live one has it. `meta` is that of the name's last terminal.
pub fn vacate(context: &Context, name: &Name, meta: Option<&Meta>) -> Result<TerminalListing> {
    let listing = context.endpoint.tmux.list_terminals()?;
    // The pane of a live terminal is not listed if another server has taken the socket.
    let is_listed = listing.panes.iter().any(|pane| pane.name == *name);
    if let Some(terminal) = context.recorded(name).filter(|_| !is_listed)
        && terminal.meta.live_leader().is_some()
    {
        return Err(terminal.on_lost_server());
    }
    for pane in listing.panes.iter().filter(|pane| pane.name == *name) {
        // A pane outlasts its program's exit by a moment.
        let is_ours = meta
            .and_then(|meta| meta.leader)
            .is_some_and(|l| l.pid == pane.pid);
        let has_exited = is_ours && !Pane::open(context.terminal(name.as_str())?)?.is_alive();
        if !pane.dead && !has_exited {
            return Err(name_taken(context, name, "is in use"));
        }
        context.endpoint.tmux.kill_pane(&pane.id)?;
    }
    Ok(listing)
}

fn name_taken(context: &Context, name: &Name, why: &str) -> Error {
    Error::new(ErrorKind::Exists, format!("the name {name} {why}"))
        .with_hint(context.hints.command(["ls"]))
}

/// Creates the journal and the pane. A failure leaves neither, and the old journal in its place.
pub fn open(
    context: &Context,
    reservation: &Reservation,
    blueprint: Blueprint,
) -> Result<(Pane, Gate)> {
    let (store, name) = (&context.endpoint.store, &reservation.name);
    let journal = store.fresh_journal(name);
    let had_journal = journal.dir().exists();
    let is_lost = |last| Pane::open(last).is_ok_and(|last| last.ended() == Some(Ended::Lost));
    let replaces_lost = had_journal && context.recorded(name).is_some_and(is_lost);
    store.retire(name)?;
    let (mut pane, gate) =
        populate(context, reservation, &journal, blueprint).inspect_err(|_| {
            let _ = fs::remove_dir_all(journal.dir());
            if had_journal {
                let _ = fs::rename(store.archive(name).dir(), journal.dir());
            }
        })?;
    if replaces_lost {
        let history = pane.hint("history").args(["--prev"]);
        pane.warn(history.because("the lost terminal that this new one replaces"));
    }
    Ok((pane, gate))
}

fn populate(
    context: &Context,
    reservation: &Reservation,
    journal: &Journal,
    blueprint: Blueprint,
) -> Result<(Pane, Gate)> {
    let name = &reservation.name;
    private_dir(journal.dir())?;
    journal
        .index()
        .append(&Event::now(Kind::Created).with_text(name.as_str()))?;
    journal.write_recipe(&Recipe {
        runs: blueprint.occupant.to_stored(),
        env: blueprint.env.clone(),
    })?;
    let (journal_limit, warning) = journal_limit(journal, blueprint.journal_limit);
    let opening = Opening {
        name,
        journal,
        has_manual_size: reservation.has_manual_size,
        meta: Meta {
            name: name.to_string(),
            socket: context.endpoint.socket().to_string(),
            created_at: jiff::Timestamp::now(),
            command: blueprint.occupant.listed_command(),
            journal_limit,
            ..Meta::default()
        },
    };
    let (mut pane, gate) = start(context, opening, blueprint)?;
    pane.warnings.extend(warning);
    Ok((pane, gate))
}
