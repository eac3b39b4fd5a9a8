//! Which terminals and panes a caller means.

use std::collections::BTreeSet;
use std::path::Path;

use glob::Pattern;

use crate::core::topology::branch_at;
use crate::core::{Context, Server, Terminal, objects_called};
use crate::model::{Error, ErrorKind, ObjectKind, PaneId, Result, TmuxObject};
use crate::tmux::{PaneInfo, ServerSnapshot};

/// The selectors as the caller wrote them.
#[derive(Clone, Debug, Default)]
pub struct Selectors {
    /// Globs of paths, and pane ids. Any of them will do.
    pub names: Vec<String>,
    /// The path of one that is never selected.
    pub spared: Option<String>,
    pub tree: bool,
    pub session: Option<String>,
    pub window: Option<String>,
    pub pane: Option<String>,
    pub branch: Option<String>,
}

/// The same, checked, and with tmux's names turned into ids so that renaming changes nothing.
#[derive(Debug, Default)]
pub struct Selection {
    pub tree: bool,
    spared: Option<String>,
    globs: Vec<Pattern>,
    panes: Vec<PaneId>,
    /// A pane has to be in one target of each set.
    within: Vec<BTreeSet<TmuxObject>>,
    branch: Option<String>,
    /// The life of the server that the ids belong to.
    generation: String,
}

fn is_glob(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

impl Selection {
    /// Fails for anything that is named exactly and does not exist.
    pub fn new(context: &Context, given: &Selectors) -> Result<Self> {
        let mut selection = Self {
            tree: given.tree,
            spared: given.spared.clone(),
            branch: given.branch.clone(),
            ..Self::default()
        };
        for word in given.names.iter().flat_map(|names| names.split(',')) {
            if let Ok(pane) = word.parse() {
                selection.panes.push(pane);
                continue;
            } else if !is_glob(word) {
                context.terminal(word)?;
            }
            selection.tree |= word.contains('/');
            selection.globs.push(Pattern::new(word).map_err(|error| {
                Error::bad_args(format!("{word:?} is not a valid glob: {}", error.msg)).with_hint(
                    "use * for any text, ? for one character and [ab] for one of several",
                )
            })?);
        }
        let infos = [
            (&given.session, ObjectKind::Session),
            (&given.window, ObjectKind::Window),
            (&given.pane, ObjectKind::Pane),
        ];
        if selection.panes.is_empty() && infos.iter().all(|(word, _)| word.is_none()) {
            return Ok(selection);
        }
        let server = Server::open(context, None)?;
        for pane in &selection.panes {
            server.find(pane.as_str(), Some(ObjectKind::Pane))?;
        }
        for (word, kind) in infos
            .into_iter()
            .filter_map(|(word, kind)| Some((word.as_ref()?, kind)))
        {
            let all = objects_called(&server.snapshot, word, kind);
            selection.within.push(match all.is_empty() {
                true => [server.find(word, Some(kind))?].into(),
                false => all,
            });
        }
        selection.generation = server.snapshot.generation;
        Ok(selection)
    }

    /// Whether tmux has to be asked what is selected.
    pub fn goes_by_panes(&self) -> bool {
        self.has_filters() || !self.panes.is_empty()
    }

    pub fn has_filters(&self) -> bool {
        !self.within.is_empty() || self.branch.is_some()
    }

    /// Whether the caller means particular things, and not whatever may yet appear.
    pub fn is_specific(&self) -> bool {
        let has_names = !self.globs.is_empty() || !self.panes.is_empty();
        self.has_filters() || (has_names && !self.globs.iter().any(|glob| is_glob(glob.as_str())))
    }

    /// Whether only one pane can ever be selected.
    pub fn is_one_pane(&self) -> bool {
        self.within
            .iter()
            .flatten()
            .any(|target| target.kind == ObjectKind::Pane)
    }

    fn names(&self, path: Option<&str>, pane: Option<&PaneId>) -> bool {
        if path.is_some() && self.spared.as_deref() == path {
            return false;
        }
        (self.globs.is_empty() && self.panes.is_empty())
            || path.is_some_and(|path| self.globs.iter().any(|glob| glob.matches(path)))
            || pane.is_some_and(|pane| self.panes.contains(pane))
    }

    /// Whether a terminal is selected by its path alone.
    pub fn takes(&self, terminal: &Terminal) -> bool {
        !self.has_filters() && self.names(Some(terminal.label()), None)
    }

    /// Whether one that has lost its pane is selected: a task may end before anyone waits for it.
    pub fn takes_ended(&self, terminal: &Terminal) -> bool {
        let branch = || {
            terminal
                .meta
                .cwd
                .as_ref()
                .and_then(|cwd| branch_at(Path::new(cwd)))
        };
        let is_on_branch =
            self.branch.is_some() && self.within.is_empty() && branch() == self.branch;
        is_on_branch && self.names(Some(terminal.label()), None)
    }

    /// The selected panes of a layer, ours among them.
    pub fn selected_panes<'a>(
        &self,
        layer: &Context,
        snapshot: &'a ServerSnapshot,
    ) -> Vec<&'a PaneInfo> {
        let has_our_ids = layer.depth() == 0 && snapshot.generation == self.generation;
        snapshot.distinct_panes(|info| {
            if layer.depth() == 0 && self.spared.as_deref() == Some(info.pane.as_str()) {
                return false;
            }
            let path = info
                .terminal
                .as_ref()
                .map(|name| format!("{}{name}", layer.path));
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
