//! Finding the lost terminals of a tree of layers, and restoring each of them once.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use schemars::JsonSchema;
use serde::Serialize;

use super::plan;
use crate::core::{AGENT_TIMEOUT, Context, Occupant, Pane, Reopening, Terminal, await_agent};
use crate::journal::Ended;
use crate::model::{Error, Hint, Name, Result};
use crate::text::{Limits, one_line};
use crate::tmux::TerminalListing;

/// How many terminals are started at a time. Most of a start is spent waiting for other processes.
const WORKERS: usize = 12;
/// What a reason quotes of an agent that exited instead of resuming.
const LAST_WORDS: Limits = Limits::tail(1, 400);

/// Whether to start anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sweep {
    Start,
    DryRun,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TerminalOutcome {
    pub terminal: String,
    /// What it was started as, or why it was not.
    pub reason: String,
}

#[derive(Default)]
pub struct Outcome {
    pub restored: Vec<TerminalOutcome>,
    pub skipped: Vec<TerminalOutcome>,
    pub advice: Vec<Hint>,
}

struct Candidate {
    layer: Context,
    name: Name,
    listing: Arc<TerminalListing>,
    /// The caller asked for it, and so is told if it is not lost.
    is_named: bool,
}

enum Verdict {
    Restored(String, Vec<Hint>),
    NotLost(Error),
}

/// Restores the `named` terminals and those in their layers, or without any, every lost terminal at
/// or below `context`.
pub fn restore(context: &Context, named: &[Terminal], sweep: Sweep) -> Result<Outcome> {
    context.require_access()?;
    let candidates = candidates(context, named)?;
    let queue = Mutex::new(candidates.iter().enumerate());
    let work = || {
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let taken = std::iter::from_fn(next);
        Vec::from_iter(taken.map(|(number, candidate)| (number, candidate.restore(sweep))))
    };
    let mut verdicts: Vec<_> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..WORKERS.min(candidates.len())).map(|_| scope.spawn(work)));
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .flat_map(|verdicts| verdicts.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    verdicts.sort_by_key(|(number, _)| *number);
    let mut outcome = Outcome::default();
    for (candidate, (_, verdict)) in candidates.iter().zip(verdicts) {
        let terminal = candidate.layer.label(&candidate.name);
        match verdict {
            Ok(Verdict::Restored(reason, advice)) => {
                outcome.restored.push(TerminalOutcome { terminal, reason });
                outcome.advice.extend(advice);
            }
            Ok(Verdict::NotLost(_)) if !candidate.is_named => {}
            Ok(Verdict::NotLost(error)) | Err(error) => outcome.skip(terminal, error),
        }
    }
    Ok(outcome)
}

impl Outcome {
    pub fn skip(&mut self, terminal: String, error: Error) {
        let reason = error.message;
        self.skipped.push(TerminalOutcome { terminal, reason });
        let is_new = |hint: &Hint| !self.advice.contains(hint);
        self.advice.extend(error.hint.filter(is_new));
    }
}

fn candidates(context: &Context, named: &[Terminal]) -> Result<Vec<Candidate>> {
    let below = |terminal: &Terminal| terminal.stored_layer().map(|layer| layer.stored_tree());
    let unnamed = match named {
        [] => context.stored_tree(),
        _ => named.iter().filter_map(below).flatten().collect(),
    };
    let all = named.iter().map(|it| (it, true));
    let (mut candidates, mut seen) = (Vec::<Candidate>::new(), BTreeSet::new());
    for (terminal, is_named) in all.chain(unnamed.iter().map(|it| (it, false))) {
        let layer = &terminal.context;
        let is_sibling =
            |other: &&Candidate| other.layer.endpoint.socket() == layer.endpoint.socket();
        let listing = match candidates.iter().rfind(is_sibling) {
            Some(sibling) => sibling.listing.clone(),
            None => layer.endpoint.tmux.list_terminals()?.into(),
        };
        if seen.insert(terminal.journal.dir()) {
            candidates.push(Candidate {
                layer: layer.clone(),
                name: terminal.name.clone(),
                listing,
                is_named,
            });
        }
    }
    Ok(candidates)
}

impl Candidate {
    fn restore(&self, sweep: Sweep) -> Result<Verdict> {
        self.layer.check_cancelled()?;
        let reopening = Reopening::begin(&self.layer, &self.name)?;
        let terminal = &reopening.terminal;
        let last = terminal.settled(&self.listing)?;
        let not_lost = |why: &str| {
            let error = Error::bad_args(why).with_hint(terminal.hint("restart"));
            Ok(Verdict::NotLost(error))
        };
        match last.ended() {
            None => return not_lost("it is running"),
            Some(Ended::Exited) => return not_lost("it exited, and was not lost"),
            Some(Ended::Killed) => return not_lost("it was killed, and not lost"),
            Some(Ended::Lost) => {}
        }
        let mut plan = plan::as_lost(&last)?;
        if sweep == Sweep::Start {
            let is_agent = matches!(plan.blueprint.occupant, Occupant::Agent { .. });
            let (mut pane, _) = reopening.open(plan.blueprint, &self.listing)?;
            if is_agent {
                await_agent(&mut pane, Instant::now() + AGENT_TIMEOUT)?;
            }
            require_survival(&pane)?;
            let labelled = |warning| format!("{}: {warning}", pane.label()).into();
            plan.advice.extend(pane.warnings.iter().map(labelled));
        }
        Ok(Verdict::Restored(plan.summary, plan.advice))
    }
}

/// Fails if what was started has failed at once, as an agent does that cannot find its conversation.
fn require_survival(pane: &Pane) -> Result<()> {
    if pane.is_alive() || pane.exit_code() == Some(0) {
        return Ok(());
    }
    let said = pane.require_recording()?.show_recent(LAST_WORDS)?.cut.text;
    let message = format!(
        "it ended as soon as it had started: {}",
        one_line(said.trim())
    );
    let afresh = pane.hint("restart").because("starts it afresh");
    Err(Error::bad_args(message).with_hint(afresh))
}
