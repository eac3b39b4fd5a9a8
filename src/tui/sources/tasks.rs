//! Lists the tasks of the user's repository, and of any other in which a terminal works on one.
//!
//! Task records are cheap to read. git runs only when a task's status changes, and at long
//! intervals.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{Outbox, Update};
use crate::core::Context;
use crate::task::{Board, Card, TaskStatus};

/// git examines a running task once in this many intervals, and any other once in `IDLE_INTERVALS`.
const RUNNING_INTERVALS: u32 = 5;
const IDLE_INTERVALS: u32 = 30;

pub enum TaskEvent {
    /// The terminal with this token, in a worktree of this checkout, has a new status.
    StatusChanged(PathBuf, Option<String>),
    Refresh,
}

struct TrackedTask {
    board: usize,
    record: Card,
    examined: Card,
    due: Instant,
}

pub fn follow(
    root: &Context,
    interval: Duration,
    outbox: &Outbox,
    task_events: &Receiver<TaskEvent>,
) {
    let mut boards = Vec::from_iter(Board::open(root).ok());
    let (mut known, mut tried, mut reported) = (Vec::<TrackedTask>::new(), BTreeSet::new(), None);
    let mut pending = Vec::new();
    loop {
        for event in pending.drain(..).chain(task_events.try_iter()) {
            let is_affected = |task: &&mut TrackedTask| match &event {
                TaskEvent::StatusChanged(_, token) => task.record.token == *token,
                TaskEvent::Refresh => true,
            };
            for task in known.iter_mut().filter(is_affected) {
                task.due = Instant::now();
            }
            let repository = match event {
                TaskEvent::StatusChanged(checkout, _) if tried.insert(checkout.clone()) => {
                    Some(checkout)
                }
                TaskEvent::Refresh if boards.is_empty() => None,
                _ => continue,
            };
            let found = Board::open(&Context {
                repository,
                ..root.clone()
            });
            let is_new = |new: &Board| boards.iter().all(|b| b.repository() != new.repository());
            boards.extend(found.ok().filter(is_new));
        }
        let earlier = std::mem::take(&mut known);
        for (board, cards) in boards.iter().map(Board::cards).enumerate() {
            known.extend(cards.into_iter().map(|record| {
                let before = earlier.iter().find(|task| task.record == record);
                TrackedTask {
                    board,
                    examined: before.map_or(&record, |task| &task.examined).clone(),
                    due: before.map_or_else(Instant::now, |task| task.due),
                    record,
                }
            }));
        }
        let projects = Vec::from_iter(boards.iter().map(Board::project));
        let mut report = |known: &[TrackedTask]| {
            let cards = Vec::from_iter(known.iter().map(|task| task.examined.clone()));
            let now = (cards, projects.clone());
            if reported.as_ref() != Some(&now) {
                let (cards, projects) = reported.insert(now).clone();
                outbox.send(Update::Tasks(cards, projects));
            }
        };
        report(&known);
        for task in known.iter_mut().filter(|task| task.due <= Instant::now()) {
            // A task that git cannot read is still shown, without its counts.
            let examined = boards[task.board].examine(&task.record);
            task.examined = examined.unwrap_or_else(|_| task.record.clone());
            task.due = Instant::now()
                + match task.examined.status {
                    TaskStatus::Running => interval * RUNNING_INTERVALS,
                    _ => interval * IDLE_INTERVALS,
                };
        }
        report(&known);
        match task_events.recv_timeout(interval) {
            Err(RecvTimeoutError::Disconnected) => return,
            event => pending.extend(event.ok()),
        }
    }
}
