//! `prune`: deleting the journals of dead terminals.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Request};
use crate::core::{Caller, Pane};
use crate::journal::Journal;
use crate::model::{Age, Error, ErrorKind, MAX_DEPTH, Name, Result, Span, human_bytes};
use crate::reply::{Body, Plain, Reply, Status};
use crate::sys::Lock;

/// Delete the journals of dead terminals, and the archives of reused names
///
/// The journals of a dead terminal's stopped layers go with its own.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prune {
    /// Only this terminal's
    #[arg(value_name = "NAME")]
    pub terminal: Option<String>,
    /// Keep any that printed something within this time, such as 12h or 7d
    #[arg(long, value_name = "AGE")]
    pub older_than: Option<Age>,
    /// Say what would be deleted, and delete nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
    /// Go ahead on a layer above the terminal that you run in
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PruneReply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    output: String,
    /// A line for each journal that was considered. `output` is these and then `summary`.
    #[serde(skip)]
    pub entries: Vec<String>,
    #[serde(skip)]
    pub summary: String,
}

impl Body for PruneReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            output: &self.output,
            ..Plain::default()
        }
    }
}

#[derive(Default)]
struct Tally {
    lines: Vec<String>,
    removed: usize,
    bytes: u64,
    failed: bool,
}

impl Request for Prune {
    type Body = PruneReply;

    fn execute(self, context: &Context) -> Result<Reply<PruneReply>> {
        let located = self.terminal.as_deref().map(|path| context.locate(path));
        let (layer, only) = located.transpose()?.unzip();
        let layer = layer.as_ref().unwrap_or(context);
        if !self.force && !self.dry_run {
            let age = self.older_than.map(|Age(age)| Span(age).to_string());
            let again = context
                .hints
                .command(["prune"])
                .args(self.terminal.as_deref());
            let again = again.args(age.iter().flat_map(|age| ["--older-than", age]));
            Caller::from_environment().guard_scope(context, layer, again)?;
        }
        let mut tally = Tally::default();
        self.sweep(layer, only.as_ref(), &mut tally)?;
        if let Some(name) = only.filter(|_| tally.lines.is_empty()) {
            let terminal = layer.terminal(name.as_str())?;
            let message = format!("{} is alive, and needs its journal", terminal.label());
            return Err(Error::new(ErrorKind::Busy, message)
                .with_hint(terminal.hint("kill").because("first")));
        }
        Ok(self.reply(tally).with_next([context.hints.command(["ls"])]))
    }
}

fn is_dead(layer: &Context, name: &Name) -> Result<bool> {
    Ok(match layer.find(name)? {
        Some(terminal) => !Pane::open(terminal)?.is_alive(),
        // What a killed `new` left behind; a description here would name another socket.
        None => layer.endpoint.store.journal(name).meta().is_none(),
    })
}

impl Prune {
    /// Prunes one layer, or one name in it.
    fn sweep(&self, layer: &Context, only: Option<&Name>, tally: &mut Tally) -> Result<()> {
        let store = &layer.endpoint.store;
        let names = match only {
            Some(name) => [name.clone()].into(),
            None => &store.names() | &store.archived_names(),
        };
        for name in &names {
            let (own, archive) = (store.journal(name), store.archive(name));
            // Under this lock, `new` cannot put a live terminal in the place of a dead one.
            let lock = ((own.dir().exists() || archive.dir().exists()) && !self.dry_run)
                .then(|| store.reserve(name))
                .transpose()?;
            if matches!(lock, Some(None)) {
                continue;
            }
            let label = layer.label(name);
            if archive.dir().exists() {
                self.remove(&format!("{label}.prev"), &archive, None, || {}, tally);
            }
            if own.dir().exists() && is_dead(layer, name)? {
                let obstacle = self.sweep_below(layer, name, tally)?;
                self.remove(
                    &label,
                    &own,
                    obstacle,
                    || store.announce_removal(name),
                    tally,
                );
            }
        }
        match only {
            Some(_) => Ok(()),
            None => self.sweep_panes(layer, tally),
        }
    }

    /// Prunes what agents reported from panes that were no terminals, and have gone.
    fn sweep_panes(&self, layer: &Context, tally: &mut Tally) -> Result<()> {
        let store = &layer.endpoint.store;
        let mut gone = store.panes_with_journals();
        if !gone.is_empty() {
            let panes = layer.endpoint.tmux.snapshot(&[])?.panes;
            gone.retain(|id| panes.iter().all(|info| info.pane.as_str() != id));
        }
        for id in gone {
            self.remove(
                &layer.label(&id),
                &store.pane_journal(&id),
                None,
                || {},
                tally,
            );
        }
        Ok(())
    }

    /// Prunes the layer of a dead terminal. Returns why the terminal has to stay, if it does: no
    /// path would lead to what is left below it.
    fn sweep_below(
        &self,
        layer: &Context,
        name: &Name,
        tally: &mut Tally,
    ) -> Result<Option<&'static str>> {
        let below = layer.below(name);
        if below.depth() >= MAX_DEPTH || !below.endpoint.store.dir().exists() {
            return Ok(None);
        }
        if below.endpoint.tmux.panes()?.iter().any(|pane| !pane.dead) {
            return Ok(Some("terminals that it opened are still running"));
        }
        let kept = |tally: &Tally| tally.lines.len() - tally.removed;
        let kept_before = kept(tally);
        self.sweep(&below, None, tally)?;
        Ok((kept(tally) > kept_before).then_some("so is a journal below it"))
    }

    fn verb(&self) -> &'static str {
        if self.dry_run {
            "would prune"
        } else {
            "pruned"
        }
    }

    fn remove(
        &self,
        label: &str,
        journal: &Journal,
        obstacle: Option<&str>,
        announce: impl FnOnce(),
        tally: &mut Tally,
    ) {
        let size = journal.disk_size();
        let age = journal
            .last_activity()
            .and_then(|time| time.elapsed().ok())
            .unwrap_or_default();
        let delete = || {
            announce();
            journal.delete()
        };
        let outcome = if Lock::holder(&journal.file(Journal::WRITE_LOCK)).is_some() {
            "kept (a run holds its lock)".into()
        } else if self.older_than.is_some_and(|Age(least)| age < least) {
            "kept (too recent)".into()
        } else if let Some(obstacle) = obstacle {
            format!("kept ({obstacle})")
        } else if let Some(Err(error)) = (!self.dry_run).then(delete) {
            tally.failed = true;
            format!("kept (cannot delete it: {error})")
        } else {
            tally.removed += 1;
            tally.bytes += size;
            self.verb().to_owned()
        };
        tally
            .lines
            .push(format!("{label}  {}  {outcome}", human_bytes(size)));
    }

    fn reply(&self, tally: Tally) -> Reply<PruneReply> {
        let (mut entries, removed) = (tally.lines, tally.removed);
        entries.sort();
        let summary = match entries.len() {
            0 => "no dead terminal has a journal".into(),
            total => format!(
                "{} {removed} of {total}, {}",
                self.verb(),
                human_bytes(tally.bytes)
            ),
        };
        let status = match tally.failed {
            true => Status::Issues,
            false if self.dry_run || entries.is_empty() => Status::Ok,
            false => Status::Pruned,
        };
        let output = String::from_iter(entries.iter().map(|line| format!("{line}\n"))) + &summary;
        Reply::new(
            status,
            PruneReply {
                output,
                entries,
                summary,
            },
        )
    }
}
