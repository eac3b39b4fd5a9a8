//! A terminal as its files describe it, and the lookups that [`resolve`](super::resolve) uses.

use std::cell::OnceCell;

use anyhow::Context as _;

use crate::core::Context;
use crate::journal::{Event, Journal, Kind, Meta, Mode};
use crate::model::{Error, ErrorKind, Hint, Name, PaneId, Result, hex};
use crate::recorder::Link;
use crate::sys;
use crate::sys::private_dir;
use crate::tmux::TerminalPane;

/// One life of a terminal, which may have ended. [`Pane`](super::Pane) says what it is doing.
#[derive(Clone, Debug)]
pub struct Terminal {
    pub name: Name,
    pub journal: Journal,
    pub meta: Meta,
    /// The caller, at the layer that holds the terminal.
    pub context: Context,
    label: String,
    /// Its journal has been set aside, and another terminal has its name.
    is_previous: bool,
    /// What tmux said of its pane, once tmux has been asked.
    pane: OnceCell<Option<TerminalPane>>,
}

impl Context {
    /// The terminal with this name: a journal, or a pane that has lost its journal.
    pub fn find(&self, name: &Name) -> Result<Option<Terminal>> {
        if let Some(terminal) = self.recorded(name) {
            return Ok(Some(terminal));
        }
        let panes = self.endpoint.tmux.panes()?;
        Ok(live_pane(&panes, name).map(|pane| self.unrecorded(pane)))
    }

    /// The terminal with this name, if it has a journal. This never asks tmux.
    pub fn recorded(&self, name: &Name) -> Option<Terminal> {
        self.described_by(name, self.endpoint.store.journal(name))
    }

    /// The terminal that had this name before the present one, if its journal is still there.
    pub fn previous(&self, name: &Name) -> Option<Terminal> {
        Some(Terminal {
            is_previous: true,
            pane: None.into(),
            ..self.described_by(name, self.endpoint.store.archive(name))?
        })
    }

    /// The same by its address, for `--prev`.
    pub fn previous_terminal(&self, address: &str) -> Result<Terminal> {
        let (layer, name) = self.locate(address)?;
        layer.previous(&name).ok_or_else(|| {
            let label = layer.label(&name);
            let message = format!("no earlier terminal called {label} has left a journal");
            Error::new(ErrorKind::NoTerminal, message).with_hint(self.hints.command(["ls"]))
        })
    }

    fn described_by(&self, name: &Name, journal: Journal) -> Option<Terminal> {
        let meta = journal
            .meta()
            .filter(|meta| meta.belongs_to(self.endpoint.socket()))?;
        Some(Terminal {
            name: name.clone(),
            journal,
            meta,
            context: self.clone(),
            label: self.label(name),
            is_previous: false,
            pane: OnceCell::new(),
        })
    }

    fn unrecorded(&self, pane: TerminalPane) -> Terminal {
        Terminal {
            name: pane.name.clone(),
            journal: self.endpoint.store.journal(&pane.name),
            meta: Meta {
                tty: pane.tty.clone(),
                ..Meta::default()
            },
            context: self.clone(),
            label: self.label(&pane.name),
            is_previous: false,
            pane: Some(pane).into(),
        }
    }

    /// The terminals of this layer that have a journal. This never asks tmux.
    pub fn recorded_terminals(&self) -> Vec<Terminal> {
        let names = self.endpoint.store.names();
        Vec::from_iter(names.iter().filter_map(|name| self.recorded(name)))
    }

    /// Every terminal of this layer, by name. tmux is asked only if the files leave a doubt.
    pub fn terminals(&self) -> Result<Vec<Terminal>> {
        let (names, runtime) = (self.endpoint.store.names(), &self.endpoint.runtime);
        let mut terminals: Vec<_> = names
            .iter()
            .filter_map(|name| self.recorded(name))
            .collect();
        let mut strays = runtime.tokens();
        strays.retain(|stray| {
            terminals
                .iter()
                .all(|t| t.meta.token.as_ref() != Some(stray))
        });
        let all_ours = terminals.iter().filter(|t| t.meta.token.is_some()).count() == names.len();
        if all_ours && strays.is_empty() && !names.is_empty() {
            return Ok(terminals);
        }
        let panes = self.endpoint.tmux.panes()?;
        for terminal in &mut terminals {
            terminal.pane = live_pane(&panes, &terminal.name).into();
        }
        for pane in panes.into_iter().filter(|pane| !pane.dead) {
            if terminals.iter().all(|terminal| terminal.name != pane.name) {
                terminals.push(self.unrecorded(pane));
            }
        }
        terminals.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(terminals)
    }

    pub fn no_terminal(&self, name: &Name) -> Error {
        const MOST_LISTED: usize = 30;
        let others = self.terminals().unwrap_or_default();
        let names: Vec<_> = others
            .iter()
            .take(MOST_LISTED)
            .map(Terminal::label)
            .collect();
        let (known, next) = match others.len() {
            0 => ("there are none".into(), "new"),
            1..=MOST_LISTED => (format!("there are: {}", names.join(", ")), "ls"),
            _ => (format!("there are: {}, and more", names.join(", ")), "ls"),
        };
        let label = self.label(name);
        let hint = match (self.path.is_empty(), next) {
            (true, _) => self.hints.command([next]),
            (false, "new") => self.hints.command(["new", "--name", &label]),
            (false, _) => self.hints.command(["ls", "--tree"]),
        };
        let message = format!("no terminal is called {label}; {known}");
        Error::new(ErrorKind::NoTerminal, message).with_hint(hint)
    }
}

fn live_pane(panes: &[TerminalPane], name: &Name) -> Option<TerminalPane> {
    panes
        .iter()
        .find(|pane| pane.name == *name && !pane.dead)
        .cloned()
}

impl Terminal {
    /// What the caller calls it: its path from the layer that the caller addressed.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its live pane, as tmux reported it when first asked.
    pub(super) fn tmux_pane(&self) -> Result<Option<&TerminalPane>> {
        if self.pane.get().is_none() {
            let panes = self.context.endpoint.tmux.panes()?;
            self.pane.get_or_init(|| live_pane(&panes, &self.name));
        }
        Ok(self.pane.get().and_then(Option::as_ref))
    }

    /// The id of the pane of a terminal that is known to be alive.
    pub fn pane_id(&self) -> Result<PaneId> {
        if let (Some(_), Ok(id)) = (&self.meta.token, self.meta.pane_id.parse()) {
            return Ok(id);
        }
        self.tmux_pane()?
            .map(|pane| pane.id.clone())
            .ok_or_else(|| self.dead())
    }

    /// Whether the journal is still this terminal's, and not that of a later life or of a later
    /// terminal with its name.
    pub fn is_current(&self) -> bool {
        self.journal
            .meta()
            .is_some_and(|now| (now.created_at, now.life) == (self.meta.created_at, self.meta.life))
    }

    /// `pairmux VERB NAME`
    pub fn hint(&self, verb: &str) -> Hint {
        let hint = self.context.hints.command([verb, self.label()]);
        let reads_journal = matches!(verb, "log" | "history");
        hint.args((self.is_previous && reads_journal).then_some("--prev"))
    }

    /// Leaves a note for whoever drives the terminal.
    pub fn leave_note(&self, text: &str) -> Result<()> {
        self.context.require_access()?;
        if self.meta.mode == Mode::Unknown {
            private_dir(self.journal.dir())?;
        }
        self.journal.index().append(&Event {
            offset: self.journal.raw_stat().map_or(0, |(_, len)| len),
            ..Event::now(Kind::Note).with_text(text)
        })?;
        self.wake_followers()
    }

    /// Tells everyone who follows the terminal that one of its files has changed.
    pub fn wake_followers(&self) -> Result<()> {
        self.connect()?.iter().for_each(Link::wake_all);
        Ok(())
    }

    /// A link to the recorder, if one is listening.
    pub(super) fn connect(&self) -> Result<Option<Link>> {
        self.context.require_access()?;
        let Some(token) = &self.meta.token else {
            return Ok(None);
        };
        Ok(Link::connect(&self.context.endpoint.runtime.socket(token)?).ok())
    }

    /// A value for `meta.token`.
    pub(super) fn fresh_token() -> Result<String> {
        Ok(hex(&sys::random::<6>().context("cannot get random bytes")?))
    }

    pub(super) fn unreachable(&self, why: impl std::fmt::Display) -> Error {
        let message = format!(
            "{} may be alive, but cannot be reached: {why}",
            self.label()
        );
        Error::new(ErrorKind::Unreachable, message)
            .with_hint(self.hint("log").because("its journal can still be read"))
    }

    pub(super) fn on_lost_server(&self) -> Error {
        self.unreachable("its tmux server has lost its socket to another")
    }

    pub fn dead(&self) -> Error {
        let message = format!("{} has ended; its journal can still be read", self.label());
        let hint = self.context.hints.command(["new", "--name", self.label()]);
        Error::new(ErrorKind::Dead, message).with_hint(hint)
    }
}
