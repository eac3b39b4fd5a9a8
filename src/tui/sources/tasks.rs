//! The tasks of the viewer's repository, and of any other in which a terminal works on one.
//!
//! Records are cheap to read. git is asked only when a task has moved, and now and then.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{News, Post};
use crate::core::Context;
use crate::task::{Board, Card, TaskStatus};

/// The intervals between two looks with git: at a task that is at work, and at any other.
const TIMEOUT: (u32, u32) = (5, 30);

pub enum Cue {
    /// The terminal with this token, in a worktree of this checkout, has a new status.
    Moved(PathBuf, Option<String>),
    Refresh,
}

struct Known {
    board: usize,
    record: Card,
    examined: Card,
    due: Instant,
}

pub fn follow(top: &Context, interval: Duration, post: &Post, cues: &Receiver<Cue>) {
    let mut boards = Vec::from_iter(Board::open(top).ok());
    let (mut known, mut tried, mut reported) = (Vec::<Known>::new(), BTreeSet::new(), None);
    let mut pending = Vec::new();
    loop {
        for cue in pending.drain(..).chain(cues.try_iter()) {
            let is_meant = |task: &&mut Known| match &cue {
                Cue::Moved(_, token) => task.record.token == *token,
                Cue::Refresh => true,
            };
            known
                .iter_mut()
                .filter(is_meant)
                .for_each(|task| task.due = Instant::now());
            let repository = match cue {
                Cue::Moved(checkout, _) if tried.insert(checkout.clone()) => Some(checkout),
                Cue::Refresh if boards.is_empty() => None,
                _ => continue,
            };
            let found = Board::open(&Context {
                repository,
                ..top.clone()
            });
            let is_new = |new: &Board| boards.iter().all(|b| b.repository() != new.repository());
            boards.extend(found.ok().filter(is_new));
        }
        let earlier = std::mem::take(&mut known);
        for (board, cards) in boards.iter().map(Board::cards).enumerate() {
            known.extend(cards.into_iter().map(|record| {
                let before = earlier.iter().find(|task| task.record == record);
                Known {
                    board,
                    examined: before.map_or(&record, |task| &task.examined).clone(),
                    due: before.map_or_else(Instant::now, |task| task.due),
                    record,
                }
            }));
        }
        let mut report = |known: &[Known]| {
            let cards = Vec::from_iter(known.iter().map(|task| task.examined.clone()));
            if reported.as_ref() != Some(&cards) {
                post.send(News::Tasks(reported.insert(cards).clone()));
            }
        };
        report(&known);
        for task in known.iter_mut().filter(|task| task.due <= Instant::now()) {
            // One that git cannot read is still shown, without figures.
            let examined = boards[task.board].examine(&task.record);
            task.examined = examined.unwrap_or_else(|_| task.record.clone());
            let is_at_work = task.examined.status == TaskStatus::Running;
            task.due = Instant::now() + interval * if is_at_work { TIMEOUT.0 } else { TIMEOUT.1 };
        }
        report(&known);
        match cues.recv_timeout(interval) {
            Err(RecvTimeoutError::Disconnected) => return,
            cue => pending.extend(cue.ok()),
        }
    }
}
