//! Taking a name, and creating the journal and the pane that go with it.

use std::fs;
use std::time::Instant;

use anyhow::Context as _;

use super::{Occupant, SHELL_TIMEOUT};
use crate::core::{Context, Pane};
use crate::journal::{Event, Journal, Kind, Meta, Mode};
use crate::model::{Error, ErrorKind, Name, Result, Size};
use crate::recorder::{self, Continuity, Link};
use crate::shell::{Dialect, Gate, Launch, host};
use crate::sys::{self, Lock, private_dir};
use crate::tmux::{TerminalPane, Window};

/// A name that nobody else can take while this lasts.
pub struct Reservation {
    name: Name,
    has_manual_size: bool,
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
                    has_manual_size: listing.has_manual_size,
                    _lock: lock,
                });
            }
        }
    };
    let exists = |why: &str| {
        Error::new(ErrorKind::Exists, format!("the name {name} {why}"))
            .with_hint(context.hints.command(["ls"]))
    };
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
    let listing = context.endpoint.tmux.list_terminals()?;
    // The pane of a live terminal is not listed if another server has taken the socket.
    let is_listed = listing.panes.iter().any(|pane| pane.name == name);
    if let Some(terminal) = context.recorded(&name).filter(|_| !is_listed)
        && terminal.meta.live_leader().is_some()
    {
        return Err(terminal.on_lost_server());
    }
    for pane in listing.panes.iter().filter(|pane| pane.name == name) {
        // A pane outlasts its program's exit by a moment.
        let is_ours = meta
            .as_ref()
            .and_then(|meta| meta.leader)
            .is_some_and(|l| l.pid == pane.pid);
        let has_exited = is_ours && !Pane::open(context.terminal(name.as_str())?)?.is_alive();
        if !pane.dead && !has_exited {
            return Err(exists("is in use"));
        }
        context.endpoint.tmux.kill_pane(&pane.id)?;
    }
    Ok(Reservation {
        name,
        has_manual_size: listing.has_manual_size,
        _lock: lock,
    })
}

/// Creates the journal and the pane. A failure leaves neither, and the old journal in its place.
pub fn open(
    context: &Context,
    reservation: &Reservation,
    occupant: Occupant,
    launch: Launch,
    size: Size,
) -> Result<(Pane, Gate)> {
    let (store, name) = (&context.endpoint.store, &reservation.name);
    let journal = store.fresh_journal(name);
    let had_journal = journal.dir().exists();
    store.retire(name)?;
    let mut pane = None;
    let opened = populate(
        context,
        reservation,
        &journal,
        (occupant, launch, size),
        &mut pane,
    );
    if opened.is_err() {
        if let Some(pane) = pane {
            let _ = context.endpoint.tmux.kill_pane(&pane.id);
        }
        let _ = fs::remove_dir_all(journal.dir());
        if had_journal {
            let _ = fs::rename(store.archive(name).dir(), journal.dir());
        }
    }
    opened
}

fn populate(
    context: &Context,
    reservation: &Reservation,
    journal: &Journal,
    (occupant, mut launch, size): (Occupant, Launch, Size),
    opened: &mut Option<TerminalPane>,
) -> Result<(Pane, Gate)> {
    let (endpoint, name) = (&context.endpoint, &reservation.name);
    private_dir(journal.dir())?;
    journal
        .index()
        .append(&Event::now(Kind::Created).with_text(name.as_str()))?;
    launch.set("PAIRMUX", "1");
    launch.set("PAIRMUX_NAME", name.as_str());
    launch.set("PAIRMUX_SOCKET", endpoint.socket().child(name).as_str());
    launch.set("PAIRMUX_SCOPE", endpoint.socket().child(name).as_str());
    launch.set("PAIRMUX_OWNER_SOCKET", endpoint.socket().as_str());
    launch.set("PAIRMUX_STATE_DIR", endpoint.store.root());
    launch.set("PAIRMUX_STATE_NAMESPACE", endpoint.store.dir());
    launch.set("PAIRMUX_TERMINAL_DIR", journal.dir());
    let (shell, mode) = match occupant {
        Occupant::Program(command) => {
            launch.run_program(&command.0);
            (String::new(), Mode::Sentinel)
        }
        Occupant::Shell { given, path, .. } => {
            launch.run_shell(&path, journal)?;
            (
                given,
                Dialect::of(&path).map_or(Mode::Sentinel, |_| Mode::Hooks),
            )
        }
    };
    let mut gate = Gate::create(journal)?;
    let socket = endpoint.runtime.socket(&launch.token)?;
    let recorder = recorder::command(journal, &socket, &launch.token, Continuity::Unbroken);
    let recorder = recorder.context("cannot find the pairmux binary")?;
    let pane = opened.insert(endpoint.tmux.open(&Window {
        name,
        unique: &format!("new-{}", launch.token),
        size,
        has_manual_size: reservation.has_manual_size,
        program: &[
            recorder[0].clone(),
            host::COMMAND.into(),
            gate.path().into(),
            endpoint.runtime.host_socket(&launch.token)?.into(),
        ],
        recorder: &recorder,
    })?);
    let leader = || sys::process(pane.pid);
    Link::connect_soon(&socket, || true).context("cannot start the terminal's recorder")?;
    journal.write_meta(&Meta {
        name: name.to_string(),
        pane_id: pane.id.to_string(),
        tty: pane.tty.clone(),
        shell,
        mode,
        socket: endpoint.socket().to_string(),
        created_at: jiff::Timestamp::now(),
        token: Some(launch.token.clone()),
        leader: leader().map(|leader| leader.id()),
        size,
        cwd: launch.cwd.to_str().map(Into::into),
    })?;
    let connected = Pane::connect(context.terminal(name.as_str())?)?;
    gate.release(&launch, Instant::now() + sys::within(SHELL_TIMEOUT))?;
    Ok((connected, gate))
}
