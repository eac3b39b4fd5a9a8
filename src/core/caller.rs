//! Which terminal or pane the caller itself runs in.

use crate::core::{Context, Endpoint, Pane, Terminal};
use crate::journal::Journal;
use crate::model::{Error, ErrorKind, Hint, MAX_DEPTH, PaneId, Result};
use crate::sys;
use crate::tmux;
use crate::tmux::{PaneInfo, ServerSnapshot, Tmux};

/// Where this process runs, as far as its environment and its ancestors say.
///
/// Variables alone are not proof: a tmux server that was started in one of our terminals passes
/// that terminal's variables on to all of its panes.
pub struct Caller {
    /// The server around the caller, that server's pid, and the pane, by tmux's own variables.
    tmux: Option<(Tmux, i32, Option<PaneId>)>,
    /// The journal that `PAIRMUX_TERMINAL_DIR` names.
    journal: Option<Journal>,
}

impl Caller {
    pub fn from_environment() -> Self {
        let dir = std::env::var_os("PAIRMUX_TERMINAL_DIR");
        Self {
            tmux: tmux::callers_pane(),
            journal: dir.map(|dir| Journal::at(dir.into())),
        }
    }

    /// The id of the caller's pane, and the layer of that pane's server.
    pub fn pane(&self, context: &Context) -> Option<(Context, &PaneId)> {
        let (tmux, _, pane) = self.tmux.as_ref()?;
        let endpoint = Endpoint::new(tmux.clone(), context.endpoint.store.root().into());
        Some((context.moved_to(endpoint), pane.as_ref()?))
    }

    /// The terminal in which the caller runs, whichever layer `context` addresses.
    pub fn terminal(&self, context: &Context) -> Option<Terminal> {
        let named = self.named_terminal(context);
        let is_own_pane = |terminal: &Terminal| {
            self.pane(context).is_some_and(|(layer, pane)| {
                terminal.meta.pane_id == pane.as_str()
                    && terminal.meta.belongs_to(layer.endpoint.socket())
            })
        };
        if named.as_ref().is_some_and(is_own_pane) {
            return named;
        }
        // An adopted pane has none of our variables.
        let lives =
            |terminal: &Terminal| Pane::open(terminal.clone()).is_ok_and(|pane| pane.is_alive());
        let terminals = self
            .pane(context)
            .map(|(layer, _)| layer.recorded_terminals());
        let adopted = terminals
            .into_iter()
            .flatten()
            .filter(is_own_pane)
            .find(lives);
        adopted.or(named)
    }

    fn named_terminal(&self, context: &Context) -> Option<Terminal> {
        let journal = self.journal.as_ref()?;
        let meta = journal.meta()?;
        let owner = context.moved_to(context.endpoint.sibling(meta.socket.parse().ok()?));
        let terminal = owner.find(&meta.name.parse().ok()?).ok()??;
        Some(terminal).filter(|terminal| terminal.journal.dir() == journal.dir())
    }

    /// The caller's terminal, if `context` addresses the layer that it drives.
    pub fn owner_of(&self, context: &Context) -> Option<Terminal> {
        let drives = |own: &Terminal| {
            own.context.endpoint.socket().child(&own.name) == *context.endpoint.socket()
        };
        self.terminal(context).filter(drives)
    }

    /// Tells the caller's pane among those of a snapshot: by tmux's variables, or by the caller's
    /// ancestors if those were removed. The same id on another server is another pane.
    pub fn is_in(&self, snapshot: &ServerSnapshot) -> impl Fn(&PaneInfo) -> bool + use<> {
        let ancestors = Vec::from_iter(sys::ancestry().map(|process| process.pid));
        let on_this_server = self
            .tmux
            .as_ref()
            .filter(|(_, pid, _)| snapshot.server_pid() == Some(*pid));
        let named = on_this_server.and_then(|(_, _, pane)| pane.clone());
        move |info| ancestors.contains(&info.pid) || named.as_ref() == Some(&info.pane)
    }

    /// Refuses to destroy something in `layer` for a caller who reached it from above its own
    /// terminal. `again` is the same call, to which `--force` is added.
    pub fn guard_scope(&self, context: &Context, layer: &Context, again: Hint) -> Result<()> {
        let Ok(scope) = std::env::var("PAIRMUX_SCOPE") else {
            return Ok(());
        };
        let (mut socket, mut is_own) = (context.endpoint.socket().clone(), false);
        for name in layer.path[context.path.len()..].split('/') {
            is_own |= socket.as_str() == scope;
            if let Ok(name) = name.parse() {
                socket = socket.child(&name);
            }
        }
        if is_own || !self.is_under(&context.endpoint, &scope, 0) {
            return Ok(());
        }
        let above = context.endpoint.socket();
        let message =
            format!("the layer {above} is above the terminal that you run in; yours is {scope}");
        let hint = again.args(["--force"]).because("if you do mean to");
        Err(Error::new(ErrorKind::Scope, message).with_hint(hint))
    }

    /// Whether the caller runs in a terminal of this layer, or of one below it.
    fn is_under(&self, layer: &Endpoint, scope: &str, depth: usize) -> bool {
        layer.store.names().iter().any(|name| {
            let child = layer.child(name);
            let is_own = child.socket().as_str() == scope
                && self
                    .journal
                    .as_ref()
                    .is_none_or(|own| own.dir() == layer.store.journal(name).dir());
            is_own || (depth < MAX_DEPTH && self.is_under(&child, scope, depth + 1))
        })
    }
}
