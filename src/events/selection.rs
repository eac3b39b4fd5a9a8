//! Which terminals and panes a caller means.

use std::collections::BTreeSet;
use std::path::Path;

use glob::Pattern;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Origin;
use crate::core::topology::branch_at;
use crate::core::{Context, Lookup, Server, Target, Terminal, objects_called, resolve};
use crate::model::{
    Address, Error, ErrorKind, ObjectKind, PaneId, Result, TmuxObject, with_own_host,
};
use crate::tmux::{PaneInfo, ServerSnapshot};

/// The flags that `events` and `supervise` share for selecting panes by where they are.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
pub struct Selectors {
    /// Only panes of this session, terminals or not
    #[arg(long)]
    pub session: Option<String>,
    /// Only panes of this window, terminals or not
    #[arg(long)]
    pub window: Option<String>,
    /// Only this pane, a terminal or not
    #[arg(long)]
    pub pane: Option<String>,
    /// Only panes whose directory is on this git branch, terminals or not
    #[arg(long)]
    pub branch: Option<String>,
}

/// What a call watches. Names of sessions and windows are resolved to ids, so renaming one later
/// changes nothing.
#[derive(Debug, Default)]
pub struct Selection {
    pub tree: bool,
    /// The path of a pane that is never selected.
    excluded: Option<String>,
    /// A pane has to match one of these globs or be one of `panes`, unless both are empty.
    globs: Vec<Pattern>,
    panes: Vec<PaneId>,
    /// A pane has to be in one target of each set.
    within: Vec<BTreeSet<TmuxObject>>,
    branch: Option<String>,
    /// The generation of the server that the ids belong to.
    generation: String,
}

fn is_glob(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

impl Selection {
    /// `names` are addresses and globs. Fails if anything that is named exactly does not exist,
    /// unless it is a terminal that the reader had been told of at its `origin`.
    pub fn new(
        context: &Context,
        names: &[String],
        given: &Selectors,
        tree: bool,
        excluded: Option<&str>,
        origin: &Origin,
    ) -> Result<Self> {
        let mut selection = Self {
            tree,
            excluded: excluded.map(Into::into),
            branch: given.branch.clone(),
            ..Self::default()
        };
        for word in names.iter().flat_map(|names| names.split(',')) {
            let is_known =
                matches!(origin, Origin::After(known) if known.terminals.contains_key(word));
            match is_glob(word) || is_known {
                true => selection.add_glob(word)?,
                false => selection.add_address(context, word)?,
            }
        }
        let filters = [
            (&given.session, ObjectKind::Session),
            (&given.window, ObjectKind::Window),
            (&given.pane, ObjectKind::Pane),
        ];
        for (word, kind) in filters {
            let Some(word) = word else { continue };
            let server = Server::open(context, None)?;
            let all = objects_called(&server.snapshot, word, kind);
            selection.within.push(match all.is_empty() {
                true => [server.find(word, Some(kind))?].into(),
                false => all,
            });
            selection.generation = server.snapshot.generation;
        }
        Ok(selection)
    }

    fn add_glob(&mut self, glob: &str) -> Result<()> {
        self.tree |= glob.contains('/');
        self.globs
            .push(Pattern::new(&with_own_host(glob.into())).map_err(|error| {
                let hint = "use * for any text, ? for one character and [ab] for one of several";
                Error::bad_args(format!("{glob:?} is not a valid glob: {}", error.msg))
                    .with_hint(hint)
            })?);
        Ok(())
    }

    fn add_address(&mut self, context: &Context, word: &str) -> Result<()> {
        match resolve(context, &Address::parse(word), Lookup::Terminal)? {
            Target::Tmux(server, pane) if server.context.depth() == 0 => {
                self.panes.push(server.only_pane(&pane)?.pane.clone());
                self.generation = server.snapshot.generation;
                Ok(())
            }
            // Foreign panes are polled only in the caller's own layer.
            _ => self.add_glob(context.terminal(word)?.label()),
        }
    }

    /// Whether tmux has to be asked what is selected.
    pub fn needs_tmux(&self) -> bool {
        self.has_filters() || !self.panes.is_empty()
    }

    pub fn has_filters(&self) -> bool {
        !self.within.is_empty() || self.branch.is_some()
    }

    /// Whether the caller named particular things, as opposed to whatever may appear later.
    pub fn is_specific(&self) -> bool {
        let has_names = !self.globs.is_empty() || !self.panes.is_empty();
        self.has_filters() || (has_names && !self.globs.iter().any(|glob| is_glob(glob.as_str())))
    }

    /// Whether only one pane can ever be selected.
    pub fn is_one_pane(&self) -> bool {
        let mut targets = self.within.iter().flatten();
        targets.any(|target| target.kind == ObjectKind::Pane)
    }

    fn names(&self, path: Option<&str>, pane: Option<&PaneId>) -> bool {
        if path.is_some() && self.excluded.as_deref() == path {
            return false;
        }
        (self.globs.is_empty() && self.panes.is_empty())
            || path.is_some_and(|path| self.globs.iter().any(|glob| glob.matches(path)))
            || pane.is_some_and(|pane| self.panes.contains(pane))
    }

    /// Whether a terminal at this path could be selected, for one that is no longer there to ask.
    pub fn may_select(&self, path: &str) -> bool {
        (self.tree || !path.contains('/')) && self.names(Some(path), None)
    }

    /// Whether a terminal is selected by its path alone.
    pub fn selects(&self, terminal: &Terminal) -> bool {
        !self.has_filters() && self.names(Some(terminal.label()), None)
    }

    /// Whether a terminal that no longer has a pane is selected by its branch. A task may end
    /// before anyone waits for it.
    pub fn selects_ended(&self, terminal: &Terminal) -> bool {
        let branch = || branch_at(Path::new(terminal.meta.cwd.as_ref()?));
        let is_on_branch =
            self.branch.is_some() && self.within.is_empty() && branch() == self.branch;
        is_on_branch && self.names(Some(terminal.label()), None)
    }

    /// The selected panes of a layer, both terminals and foreign panes.
    pub fn selected_panes<'a>(
        &self,
        layer: &Context,
        snapshot: &'a ServerSnapshot,
    ) -> Vec<&'a PaneInfo> {
        let has_our_ids = layer.depth() == 0 && snapshot.generation == self.generation;
        snapshot.distinct_panes(|info| {
            if layer.depth() == 0 && self.excluded.as_deref() == Some(info.pane.as_str()) {
                return false;
            }
            let path = info.terminal.as_ref().map(|name| layer.label(name));
            let is_in = |targets: &BTreeSet<TmuxObject>| {
                has_our_ids && targets.iter().any(|t| info.is_in(t))
            };
            let is_on = |branch: &String| branch_at(Path::new(&info.cwd)).as_ref() == Some(branch);
            self.names(path.as_deref(), has_our_ids.then_some(&info.pane))
                && self.within.iter().all(is_in)
                && self.branch.as_ref().is_none_or(is_on)
        })
    }

    pub fn nothing_found(&self, context: &Context) -> Error {
        let message = match &self.branch {
            Some(branch) => {
                format!("no pane that is selected has its directory on the branch {branch:?}")
            }
            None => "no pane fits all of the selectors".into(),
        };
        Error::new(ErrorKind::NoTerminal, message).with_hint(context.hints.command(["mux", "ls"]))
    }
}
