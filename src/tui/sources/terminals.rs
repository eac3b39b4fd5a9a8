//! Lists the terminals of every layer. Their recorders announce changes, so idle ones cost nothing.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::tasks::TaskEvent;
use super::{Outbox, Update};
use crate::commands::events::Events;
use crate::core::topology::branch_at;
use crate::core::{Context, Pane, Recording, Row, pause};
use crate::events::Finish;
use crate::model::{PaneId, Result};
use crate::status::PaneStatus;
use crate::sys::{self, Process};
use crate::task::checkout_of;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListedTerminal {
    pub path: String,
    pub row: Row,
    /// `None` for a terminal on a host.
    #[serde(skip)]
    pub layer: Option<Context>,
    pub created_at: Timestamp,
    pub token: Option<String>,
    pub pane: Option<PaneId>,
    /// The foreground program, which names a job that `run` did not start.
    pub program: Option<String>,
    pub directory: String,
    pub branch: Option<String>,
    pub notes: Vec<String>,
    /// Its task had been completed or aborted when it was listed.
    pub has_task_ended: bool,
    /// The dashboard itself runs in this terminal.
    pub is_own: bool,
}

impl ListedTerminal {
    fn of(pane: &Pane, recording: &Recording, row: &Row) -> Self {
        let (terminal, meta) = (&recording.terminal, &recording.terminal.meta);
        let leader = pane.leader();
        let front = leader.as_ref().map(|leader| leader.foreground);
        let directory = front.and_then(sys::directory_of);
        let directory = directory.map(|path| path.to_string_lossy().into());
        let busy = leader.filter(|_| row.status != PaneStatus::Idle);
        Self {
            path: terminal.label().into(),
            row: row.clone(),
            layer: Some(terminal.context.clone()),
            created_at: meta.created_at,
            token: meta.identity().cloned(),
            pane: meta.pane_id.parse().ok(),
            program: busy.as_ref().and_then(foreground_program),
            directory: directory.or(meta.cwd.clone()).unwrap_or_default(),
            branch: None,
            notes: pane.human_notes(),
            has_task_ended: terminal
                .journal
                .task_link()
                .is_some_and(|link| link.has_ended),
            is_own: front.is_some() && front == crate::sys::ancestry().next().map(|own| own.group),
        }
    }
}

/// The foreground program's name. A program terminal's wrapping `sh` is skipped.
fn foreground_program(leader: &Process) -> Option<String> {
    let job = sys::process(leader.foreground)?;
    if job.name != "sh" {
        return Some(job.name);
    }
    let mut members = sys::foreground_members(leader).into_iter();
    let command = members.find(|member| member.parent == job.pid);
    Some(command.unwrap_or(job).name)
}

pub fn follow(root: &Context, interval: Duration, outbox: &Outbox, tasks: &Sender<TaskEvent>) {
    loop {
        let Err(error) = report(
            root,
            interval,
            &|all| outbox.send(Update::Terminals(Ok(all))),
            tasks,
        );
        outbox.send(Update::Terminals(Err(error)));
        std::thread::sleep(interval);
    }
}

/// Calls `show` with all the terminals, at the start and after each change.
pub fn report(
    root: &Context,
    interval: Duration,
    show: &dyn Fn(Vec<ListedTerminal>),
    tasks: &Sender<TaskEvent>,
) -> Result<Infallible> {
    let events = Events {
        tree: true,
        ..Events::default()
    };
    let mut feed = events.feed(root, Finish::Separately, None)?;
    // Each terminal by its path, with the length of its journal when it was listed.
    let mut known: BTreeMap<String, (u64, ListedTerminal)> = BTreeMap::new();
    let mut branches = BTreeMap::new();
    let (mut has_changed, mut branches_due) = (true, Instant::now() + interval);
    loop {
        let mut earlier = std::mem::take(&mut known);
        for (pane, row) in feed.watcher.present() {
            let (recording, row) = (pane.require_recording()?, &row.row);
            let (path, position) = (pane.label(), recording.position());
            let listed = match earlier.remove(path) {
                Some((at, listed)) if at == position && listed.row == *row => listed,
                before => {
                    let before = before.map(|(_, was)| was);
                    let mut now = ListedTerminal::of(pane, recording, row);
                    if before.as_ref().map(|was| was.row.status) != Some(row.status) {
                        let started_in = recording.terminal.meta.cwd.as_deref().map(Path::new);
                        if let Some(checkout) = started_in.and_then(checkout_of) {
                            let event =
                                TaskEvent::StatusChanged(checkout.into(), now.token.clone());
                            let _ = tasks.send(event);
                        }
                    }
                    has_changed |= before.as_ref().is_none_or(|was| {
                        (&was.row, &was.directory, &was.program, was.created_at)
                            != (row, &now.directory, &now.program, now.created_at)
                    });
                    now.branch = before.and_then(|was| was.branch);
                    now
                }
            };
            known.insert(path.into(), (position, listed));
        }
        // Branches are read again at each interval, since a checkout is not announced.
        if branches_due <= Instant::now() {
            branches.clear();
            branches_due = Instant::now() + interval;
        }
        for (_, listed) in known.values_mut() {
            let branch = branches
                .entry(listed.directory.clone())
                .or_insert_with(|| branch_at(Path::new(&listed.directory)));
            has_changed |= listed.branch != *branch;
            listed.branch.clone_from(branch);
        }
        if std::mem::take(&mut has_changed) || !earlier.is_empty() {
            let all = known.values().map(|(_, listed)| listed.clone());
            show(all.collect());
        }
        pause(&mut feed, branches_due)?;
        root.check_cancelled()?;
        feed.take_events();
    }
}
