//! Layers: the tmux server that each terminal gets for terminals of its own, and the tree of them.

use crate::core::{Context, Endpoint, Terminal};
use crate::model::{MAX_DEPTH, Name, Result};

impl Endpoint {
    /// The layer that the terminal `name` drives, if that has a server and terminals of its own.
    pub fn live_child(&self, name: &Name) -> Option<Self> {
        Some(self.child(name))
            .filter(|child| child.store.dir().exists() && child.tmux.is_listening())
    }
}

impl Terminal {
    /// The layer that it drives, if that has ever had terminals.
    pub fn stored_layer(&self) -> Option<Context> {
        let below = self.context.below(&self.name);
        (below.depth() < MAX_DEPTH && below.endpoint.store.dir().exists()).then_some(below)
    }
}

impl Context {
    /// The same caller, at the layer that the terminal `name` drives.
    pub fn below(&self, name: &Name) -> Self {
        Self {
            endpoint: self.endpoint.child(name).into(),
            path: format!("{}{name}/", self.path),
            ..self.clone()
        }
    }

    /// The terminals of this layer, each followed by those of its live layers.
    pub fn tree(&self) -> Result<Vec<Terminal>> {
        let mut all = Vec::new();
        for terminal in self.terminals()? {
            let goes_on = self.depth() + 1 < MAX_DEPTH;
            let has_layer = goes_on && self.endpoint.live_child(&terminal.name).is_some();
            let below = has_layer.then(|| self.below(&terminal.name));
            all.push(terminal);
            all.extend(below.map_or(Ok(Vec::new()), |below| below.tree())?);
        }
        Ok(all)
    }

    /// The terminals that have journals in this layer and below it, whether or not their servers run.
    pub fn stored_tree(&self) -> Vec<Terminal> {
        let with_layer = |terminal: Terminal| {
            let below = terminal.stored_layer().map(|layer| layer.stored_tree());
            std::iter::once(terminal).chain(below.unwrap_or_default())
        };
        self.recorded_terminals()
            .into_iter()
            .flat_map(with_layer)
            .collect()
    }

    /// How many layers this one lies below the one that the caller addressed.
    pub fn depth(&self) -> usize {
        self.path.matches('/').count()
    }
}
