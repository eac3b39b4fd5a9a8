//! Starting one life of a terminal: its pane, its recorder, and its shell or program.

use std::path::Path;
use std::time::Instant;

use anyhow::Context as _;

use super::create::vacate;
use super::{Blueprint, Occupant, SHELL_TIMEOUT};
use crate::core::{Context, Pane, Terminal};
use crate::journal::{Journal, Meta, Mode};
use crate::model::{Name, Result};
use crate::recorder::{self, Checkpoint, Continuity, Link};
use crate::shell::{Dialect, Gate, Launch, host};
use crate::sys;
use crate::tmux::Window;

/// A journal that is ready for a life to start in it.
pub struct Opening<'a> {
    pub name: &'a Name,
    pub journal: &'a Journal,
    /// As [`Window::has_manual_size`].
    pub has_manual_size: Option<bool>,
    /// What does not depend on the pane or on the blueprint.
    pub meta: Meta,
}

/// Opens the pane, describes it in the journal, and lets its program go. A failure leaves no pane.
pub fn start(
    context: &Context,
    mut opening: Opening<'_>,
    blueprint: Blueprint,
) -> Result<(Pane, Gate)> {
    let (endpoint, name, journal) = (&context.endpoint, opening.name, opening.journal);
    let launch = opening.prepare(context, blueprint)?;
    let mut gate = Gate::create(journal, &launch.token)?;
    let (socket, limit) = (
        endpoint.runtime.socket(&launch.token)?,
        opening.meta.journal_limit,
    );
    let recorder = recorder::command(journal, &socket, &launch.token, Continuity::Unbroken, limit);
    let recorder = recorder.context("cannot find the pairmux binary")?;
    let host = [
        recorder[0].clone(),
        host::COMMAND.into(),
        gate.path().into(),
        endpoint.runtime.host_socket(&launch.token)?.into(),
    ];
    let open = |has_manual_size| {
        endpoint.tmux.open(&Window {
            name,
            unique: &format!("new-{}", launch.token),
            size: opening.meta.size,
            has_manual_size,
            program: &host,
            recorder: &recorder,
        })
    };
    let pane = match open(opening.has_manual_size) {
        Err(error) if error.needs_listing() => {
            open(Some(vacate(context, name, None)?.has_manual_size))
        }
        opened => opened,
    }?;
    let connect = || -> Result<Pane> {
        let leader = sys::process(pane.pid);
        let server = leader
            .as_ref()
            .and_then(|leader| sys::process(leader.parent));
        // tmux keeps the output for the recorder from now on, so a shell can start beside it. A
        // program waits for the rest, because its first act may be a call about its own terminal.
        let starts_early = opening.meta.mode == Mode::Hooks;
        let mut release = || gate.release(&launch, Instant::now() + sys::within(SHELL_TIMEOUT));
        if starts_early {
            release()?;
        }
        await_recorder(journal, &socket)?;
        journal.write_meta(&Meta {
            pane_id: pane.id.to_string(),
            tty: pane.tty.clone(),
            token: Some(launch.token.clone()),
            leader: leader.map(|leader| leader.id()),
            server: server.map(|server| server.id()),
            ..opening.meta
        })?;
        let connected = Pane::connect(context.terminal(name.as_str())?)?;
        if !starts_early {
            release()?;
        }
        Ok(connected)
    };
    let connected = connect().inspect_err(|_| drop(endpoint.tmux.kill_pane(&pane.id)))?;
    Ok((connected, gate))
}

/// Waits until the recorder listens, or has recorded the exit of a shell that ended at once.
fn await_recorder(journal: &Journal, socket: &Path) -> anyhow::Result<()> {
    let has_finished = || {
        let state = Checkpoint::open(journal).and_then(|checkpoint| checkpoint.read());
        state.is_some_and(|state| state.progress.exit.is_some())
    };
    match Link::connect_soon(socket, || !has_finished()) {
        Err(error) if !has_finished() => Err(error).context("cannot start the terminal's recorder"),
        _ => Ok(()),
    }
}

impl Opening<'_> {
    /// What the host process is to start. The journal and `meta` get what follows from it.
    fn prepare(&mut self, context: &Context, blueprint: Blueprint) -> Result<Launch> {
        let (endpoint, name, journal) = (&context.endpoint, self.name, self.journal);
        self.meta.size = blueprint.size;
        self.meta.cwd = blueprint.cwd.to_str().map(Into::into);
        let mut launch = Launch::inheriting(&Terminal::fresh_token()?, blueprint.cwd);
        match &blueprint.occupant {
            Occupant::Shell {
                path,
                is_explicit: true,
                ..
            } => launch.set("SHELL", path),
            Occupant::Agent {
                recipe,
                conversation,
                ..
            } => {
                journal.write_conversation(conversation.as_ref())?;
                for (name, value) in &recipe.variables {
                    match value {
                        Some(value) => launch.set(name, value.os_string()),
                        None => launch.unset(name),
                    }
                }
            }
            _ => {}
        }
        for (name, value) in &blueprint.env {
            launch.set(name, value);
        }
        launch.set("PAIRMUX", "1");
        launch.set("PAIRMUX_NAME", name.as_str());
        launch.set("PAIRMUX_SOCKET", endpoint.socket().child(name).as_str());
        launch.set("PAIRMUX_SCOPE", endpoint.socket().child(name).as_str());
        launch.set("PAIRMUX_OWNER_SOCKET", endpoint.socket().as_str());
        launch.set("PAIRMUX_STATE_DIR", endpoint.store.root());
        launch.set("PAIRMUX_STATE_NAMESPACE", endpoint.store.dir());
        launch.set("PAIRMUX_TERMINAL_DIR", journal.dir());
        (self.meta.shell, self.meta.mode) = match blueprint.occupant {
            Occupant::Program(command) | Occupant::Agent { command, .. } => {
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
        Ok(launch)
    }
}
