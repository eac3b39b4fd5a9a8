//! From an [`Address`] to what it names. Ids and names must match exactly: tmux never gets to
//! match a prefix or an index.

use std::collections::BTreeSet;

use crate::core::{Context, Pane, Server, Terminal};
use crate::model::{Address, Error, ErrorKind, Leaf, Name, ObjectKind, Result, TmuxObject};
use crate::tmux::{PaneInfo, ServerSnapshot};

/// How a command reads an address.
#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    /// A word that could be a terminal's name means that terminal, live or dead, and nothing else.
    /// So a slip never reaches someone's window, and tmux is not asked. Other forms mean one pane.
    Terminal,
    /// Any session, window or pane that exists now.
    Tmux {
        /// With a kind, an address of another kind stands for the only one in or around it.
        kind: Option<ObjectKind>,
        /// The life of the server that the caller has its ids from, if the caller said.
        generation: Option<&'a str>,
    },
}

/// What an address names.
pub enum Target {
    Terminal(Box<Terminal>),
    /// An object that existed in the server's snapshot.
    Tmux(Box<Server>, TmuxObject),
}

/// What `address` names. A task's branch stands for its terminal, unless it names something itself.
pub fn resolve(context: &Context, address: &Address, lookup: Lookup<'_>) -> Result<Target> {
    match resolve_exactly(context, address, lookup) {
        Err(error) if matches!(error.kind, ErrorKind::NoTerminal | ErrorKind::BadArgs) => {
            let terminal = context.terminal_of_task(address.as_str())?.ok_or(error)?;
            resolve_exactly(context, &Address::parse(terminal.name.as_str()), lookup)
        }
        found => found,
    }
}

fn resolve_exactly(context: &Context, address: &Address, lookup: Lookup<'_>) -> Result<Target> {
    let (kind, generation) = match (lookup, &address.leaf) {
        (Lookup::Terminal, Leaf::Name(name)) => {
            let layer = context.descend(address, |_| Ok(()))?;
            let terminal = layer.find(name)?.ok_or_else(|| layer.no_terminal(name))?;
            return Ok(Target::Terminal(terminal.into()));
        }
        (Lookup::Terminal, _) => (Some(ObjectKind::Pane), None),
        (Lookup::Tmux { kind, generation }, _) => (kind, generation),
    };
    // A window's name may look like a path, and then that window is meant.
    let is_path = !address.layers.is_empty() && {
        let snapshot = context.endpoint.tmux.snapshot(&[])?;
        !snapshot.panes.iter().any(|info| {
            is_called(info, ObjectKind::Window, address.as_str())
                || info.session_name == address.as_str()
        })
    };
    let (layer, word) = match is_path {
        true => (context.descend(address, |_| Ok(()))?, address.leaf.as_str()),
        false => (context.clone(), address.as_str()),
    };
    let server = Server::open(&layer, generation)?;
    match (server.find(word, kind), lookup, &address.leaf) {
        (Err(error), Lookup::Terminal, Leaf::TmuxName(_))
            if error.kind == ErrorKind::NoTerminal =>
        {
            Err(address.not_a_terminal_path())
        }
        (found, ..) => Ok(Target::Tmux(server.into(), found?)),
    }
}

impl Target {
    /// The terminal, if the target is one or is the pane of one.
    pub fn terminal(&self) -> Result<Option<Terminal>> {
        match self {
            Self::Terminal(terminal) => Ok(Some(Terminal::clone(terminal))),
            Self::Tmux(server, object) => server.context.terminal_in(server.only_pane(object)?),
        }
    }

    /// The pane, ready to be followed and typed into.
    pub fn connect(self) -> Result<Pane> {
        self.into_pane(Pane::connect)
    }

    /// The pane, for one observation.
    pub fn open(self) -> Result<Pane> {
        self.into_pane(Pane::open)
    }

    fn into_pane(self, open: fn(Terminal) -> Result<Pane>) -> Result<Pane> {
        match self {
            Self::Terminal(terminal) => open(*terminal),
            Self::Tmux(server, object) => {
                let info = server.only_pane(&object)?;
                let terminal = server.context.terminal_in(info)?;
                terminal.map_or_else(
                    || Ok(Pane::foreign(&server.context, &server.snapshot, info)),
                    open,
                )
            }
        }
    }
}

impl Context {
    /// The terminal or the pane that `address` names.
    pub fn target(&self, address: &str) -> Result<Target> {
        resolve(self, &Address::parse(address), Lookup::Terminal)
    }

    /// The same, for a command that needs a journal.
    pub fn terminal(&self, address: &str) -> Result<Terminal> {
        self.target(address)?
            .terminal()?
            .ok_or_else(|| self.not_a_terminal(address))
    }

    /// The session, window or pane that `address` names, and its server.
    pub fn tmux_object(
        &self,
        address: &str,
        kind: Option<ObjectKind>,
        generation: Option<&str>,
    ) -> Result<(Server, TmuxObject)> {
        match resolve(
            self,
            &Address::parse(address),
            Lookup::Tmux { kind, generation },
        )? {
            Target::Tmux(server, object) => Ok((*server, object)),
            Target::Terminal(terminal) => Err(terminal.dead()),
        }
    }

    /// The layer in which the terminal at `address` is to be made, and its name. Each terminal on
    /// the way there must be alive.
    pub fn locate_new(&self, address: &str) -> Result<(Self, Name)> {
        let address = Address::parse(address);
        let name = address.terminal_name()?;
        Ok((
            self.descend(&address, |owner| Pane::open(owner)?.require_alive())?,
            name,
        ))
    }

    /// The same for a terminal that may be gone, but for its archived journal.
    pub fn locate(&self, address: &str) -> Result<(Self, Name)> {
        let parsed = Address::parse(address);
        match (self.terminal(address), &parsed.leaf) {
            (Err(_), Leaf::Name(name)) => Ok((self.descend(&parsed, |_| Ok(()))?, name.clone())),
            (found, _) => found.map(|found| (found.context, found.name)),
        }
    }

    /// The terminal of the task on `branch`. Among several, a live task comes first, and then one of
    /// the repository that the caller is in.
    fn terminal_of_task(&self, branch: &str) -> Result<Option<Terminal>> {
        let here = std::env::current_dir().unwrap_or_default();
        let ranked = |terminal: Terminal| {
            let link = terminal
                .journal
                .task_link()
                .filter(|link| link.branch == branch)?;
            Some((
                (link.has_ended, !here.starts_with(link.repository)),
                terminal,
            ))
        };
        let mut found = Vec::from_iter(self.recorded_terminals().into_iter().filter_map(ranked));
        let best = found.iter().map(|(rank, _)| *rank).min();
        found.retain(|(rank, _)| Some(*rank) == best);
        if found.len() > 1 {
            let names = Vec::from_iter(found.iter().map(|(_, terminal)| terminal.label()));
            let message = format!("the branch {branch} could mean {}", names.join(" or "));
            return Err(Error::bad_args(message).with_hint("give the terminal's name"));
        }
        Ok(found.pop().map(|(_, terminal)| terminal))
    }

    fn descend(&self, address: &Address, check: impl Fn(Terminal) -> Result<()>) -> Result<Self> {
        address.layers.iter().try_fold(self.clone(), |layer, name| {
            check(layer.find(name)?.ok_or_else(|| layer.no_terminal(name))?)?;
            Ok(layer.below(name))
        })
    }

    /// The terminal that lives in a pane of this layer, if one does.
    pub fn terminal_in(&self, info: &PaneInfo) -> Result<Option<Terminal>> {
        let named = info.terminal.as_ref().filter(|_| !info.dead);
        let terminal = named.map(|name| self.find(name)).transpose()?.flatten();
        Ok(terminal.filter(|terminal| terminal.pane_id().is_ok_and(|id| id == info.pane)))
    }

    pub fn not_a_terminal(&self, address: &str) -> Error {
        let adopt = self
            .hints
            .command(["mux", "adopt", address])
            .example("--name NAME");
        Error::bad_args(format!(
            "{address} is a pane that pairmux does not record, so it has no journal"
        ))
        .with_hint(adopt.because("makes a terminal of it"))
    }
}

fn is_called(info: &PaneInfo, kind: ObjectKind, word: &str) -> bool {
    let after_session = || word.strip_prefix(&info.session_name)?.strip_prefix(':');
    match kind {
        _ if ObjectKind::of_id(word).is_some() => info.object(kind).id == word,
        ObjectKind::Session => info.session_name == word,
        ObjectKind::Window => {
            info.window_name == word || after_session() == Some(&info.window_name)
        }
        ObjectKind::Pane => info
            .terminal
            .as_ref()
            .is_some_and(|name| name.as_str() == word),
    }
}

/// Everything of one kind that has this id or name.
pub fn objects_called(
    snapshot: &ServerSnapshot,
    word: &str,
    kind: ObjectKind,
) -> BTreeSet<TmuxObject> {
    let panes = snapshot
        .panes
        .iter()
        .filter(|info| is_called(info, kind, word));
    panes.map(|info| info.object(kind)).collect()
}

impl Server {
    /// The one thing on this server that `word` means. See [`Lookup::Tmux`] for `wanted`.
    pub fn find(&self, word: &str, wanted: Option<ObjectKind>) -> Result<TmuxObject> {
        let snapshot = &self.snapshot;
        let [sessions, mut windows, panes] =
            [ObjectKind::Session, ObjectKind::Window, ObjectKind::Pane]
                .map(|kind| objects_called(snapshot, word, kind));
        let within = |objects: &BTreeSet<TmuxObject>| {
            Vec::from_iter(
                snapshot
                    .panes
                    .iter()
                    .filter(|info| objects.iter().any(|each| info.is_in(each))),
            )
        };
        // A terminal's window has the terminal's name, and that is not an ambiguity.
        for info in within(&panes) {
            windows.retain(|window| !info.is_in(window));
        }
        let mut found = &(&sessions | &windows) | &panes;
        if let Some(kind) = wanted {
            found = Some(objects_called(snapshot, word, kind))
                .filter(|direct| !direct.is_empty())
                .unwrap_or_else(|| {
                    within(&found)
                        .iter()
                        .map(|info| info.object(kind))
                        .collect()
                });
        }
        let ids = Vec::from_iter(
            found
                .iter()
                .map(|each| format!("{} {}", each.kind, each.id)),
        );
        match (found.pop_first(), ids.len()) {
            (Some(only), 1) => Ok(only),
            (None, _) => Err(self.missing(word, wanted)),
            _ => Err(
                Error::bad_args(format!("{word:?} could mean {}", ids.join(" or ")))
                    .with_hint(self.list_hint().because("then give an id")),
            ),
        }
    }

    pub fn missing(&self, word: &str, wanted: Option<ObjectKind>) -> Error {
        let what = wanted.map_or("session, window or pane".into(), |kind| kind.to_string());
        Error::new(
            ErrorKind::NoTerminal,
            format!("no {what} has the id or the exact name {word:?}"),
        )
        .with_hint(self.list_hint())
    }
}
