//! Opening a terminal again, in the journal that it has.
//!
//! Each life has a token of its own, so the marks, the recorder's socket and the handles of the one
//! before mean nothing to it. Every step can be repeated, and a caller who is killed half way
//! leaves a terminal that is either running or lost.

use std::time::{Duration, Instant};

use super::start::{Opening, start};
use super::{Blueprint, ready};
use crate::core::{Check, Context, Pane, Terminal, follow};
use crate::journal::{Event, Kind, Meta};
use crate::model::{Error, ErrorKind, Name, Result};
use crate::recorder;
use crate::shell::{Gate, delivery};
use crate::status::Observation;
use crate::sys::{self, Lock, ProcessId};
use crate::tmux::TerminalListing;

/// Long enough for another caller to end a terminal and to wait for its next shell.
const NAME_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the processes of a pane that has been closed may take to notice.
const ENDING_TIMEOUT: Duration = Duration::from_secs(5);
const ENDING_POLL: Duration = Duration::from_millis(2);

/// The sole right to start a terminal again. Nobody can reuse its name or prune it meanwhile.
pub struct Reopening {
    pub terminal: Terminal,
    _lock: Lock,
}

impl Reopening {
    /// Waits for anyone else who is starting it, and then reads it afresh.
    pub fn begin(layer: &Context, name: &Name) -> Result<Self> {
        let lock = layer.lock(&layer.endpoint.store.name_lock(name)?, NAME_TIMEOUT)?;
        let lock = lock.ok_or_else(|| {
            let message = format!("another call is starting {}", layer.label(name));
            Error::new(ErrorKind::Busy, message).with_hint(layer.hints.command(["ls"]))
        })?;
        Ok(Self {
            terminal: layer.find(name)?.ok_or_else(|| layer.no_terminal(name))?,
            _lock: lock,
        })
    }

    /// Starts the next life of a terminal that has ended, and waits until that has got going.
    pub fn open(
        self,
        blueprint: Blueprint,
        listing: &TerminalListing,
    ) -> Result<(Pane, Observation)> {
        let terminal = &self.terminal;
        let (journal, tmux) = (&terminal.journal, &terminal.context.endpoint.tmux);
        let warning = terminal.context.short_lived_server()?;
        let last = terminal.settled(listing)?;
        if last.is_alive() || terminal.has_recorder() {
            return Err(terminal.unreachable("its processes have not ended"));
        }
        for pane in listing.panes.iter().filter(|pane| pane.dead) {
            if pane.name == terminal.name {
                tmux.kill_pane(&pane.id)?;
            }
        }
        let life = terminal.meta.life + 1;
        let life_offset = close_life(&last, life)?;
        if !terminal.meta.is_program() {
            journal.write_directory(&blueprint.cwd)?;
        }
        let opening = Opening {
            name: &terminal.name,
            journal,
            has_manual_size: Some(listing.has_manual_size),
            meta: Meta {
                life,
                life_offset,
                first_token: terminal.meta.identity().cloned(),
                ..terminal.meta.clone()
            },
        };
        let opened = start(&terminal.context, opening, blueprint);
        let (mut pane, gate) = opened.inspect_err(|_| drop(journal.write_meta(&terminal.meta)))?;
        if let Some(token) = &terminal.meta.token {
            Gate::remove(journal, token);
        }
        let observed = ready::await_start(&mut pane, &gate)?;
        pane.warnings.extend(warning);
        Ok((pane, observed))
    }
}

/// Puts in the index all that only the marks of the last life can tell, and clears away what would
/// mislead the next. Returns where the next life's output starts.
fn close_life(last: &Pane, next_life: u32) -> Result<u64> {
    let restarted = Event {
        life: next_life,
        ended: last.ended(),
        exit_code: last.exit_code(),
        ..Event::now(Kind::Restarted)
    };
    last.forget_question();
    let recording = last.require_recording()?;
    let journal = &recording.terminal.journal;
    for command in recording.index.pending() {
        journal.index().append(&Event {
            unreported: !command.reported,
            keeps_notes: true,
            life: next_life,
            ..recording.end_event(&recording.final_span(command)?)
        })?;
    }
    // The new shell would not know that it has been run.
    delivery::withdraw(journal)?;
    let offset = recording.position();
    journal.index().append(&Event {
        offset,
        ..restarted
    })?;
    Ok(recorder::begin_life(journal, recording.progress(), offset)?)
}

impl Terminal {
    /// The terminal, once it is no longer on its way in or out. Its processes outlast its server
    /// by a moment, and its host process outlasts a caller who was killed while starting it.
    ///
    /// Asking for `listing` has given a server that was told to exit the time to close its panes.
    pub fn settled(&self, listing: &TerminalListing) -> Result<Pane> {
        let is_unlisted =
            |leader: ProcessId| listing.panes.iter().all(|pane| pane.pid != leader.pid);
        let is_ending = || {
            let leader = self.meta.live_leader();
            self.meta.leader.is_some_and(is_unlisted)
                && leader.is_none_or(|leader| !sys::is_staying(leader.parent))
        };
        let deadline = Instant::now() + sys::within(ENDING_TIMEOUT);
        follow(&mut &self.context, deadline, |_| {
            // Before the files are read, so that they then hold the recorder's last word.
            let has_recorder = self.has_recorder();
            let is_changing = match Pane::open(self.clone())?.is_alive() {
                true => self.is_at_gate() || is_ending(),
                false => has_recorder,
            };
            Ok(match is_changing {
                true => Check::again_in(ENDING_POLL),
                false => Check::Holds(()),
            })
        })?;
        Pane::open(self.clone())
    }
}
