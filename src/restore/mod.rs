//! Starting terminals again: one on request, or all that were lost with their server or machine.
//!
//! A restart runs what the terminal was made to run. A restore runs no old command: it brings back
//! shells, and coding agents in their own conversations.

mod plan;
mod sweep;

pub use sweep::{Outcome, Sweep, TerminalOutcome, restore};

use std::path::Path;

use crate::core::{Pane, Reopening, Terminal, kill_terminals};
use crate::model::Result;
use crate::status::Observation;

/// Starts a terminal again as it was made, in `cwd` if that is given. A live one is ended first,
/// unless it could not be started again.
pub fn restart(terminal: &Terminal, cwd: Option<&Path>) -> Result<(Pane, Observation)> {
    let layer = &terminal.context;
    layer.require_access()?;
    let reopening = Reopening::begin(layer, &terminal.name)?;
    let last = Pane::open(reopening.terminal.clone())?;
    let plan = plan::as_made(&last, cwd)?;
    let mut warnings = plan.advice;
    if last.is_alive() {
        let killed = kill_terminals(layer, std::slice::from_ref(&reopening.terminal))?;
        warnings.extend(killed.into_hints());
    }
    let listing = layer.endpoint.tmux.list_terminals()?;
    let (mut pane, observed) = reopening.open(plan.blueprint, &listing)?;
    pane.warnings.extend(warnings);
    Ok((pane, observed))
}
