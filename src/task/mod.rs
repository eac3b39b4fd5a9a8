//! Worktree tasks: a branch, a worktree and a terminal that are made and ended together.
//!
//! Three rules keep work safe. Each step is written to the task's record before it begins, so an
//! interrupted command resumes when it is run again. A git process that changes anything holds the
//! task's lock and survives our death, so it never stops halfway. A worktree is deleted only when
//! everything that git can see in it is reachable from a ref.

mod base;
mod board;
mod child;
mod command;
mod complete;
mod completion;
mod conflicts;
mod defaults;
mod diff;
mod failure;
mod git;
mod hooks;
mod include;
mod launch;
mod leftovers;
mod log;
mod ls;
mod markers;
mod merge;
mod name;
mod nested;
mod occupants;
mod overlay;
mod port;
mod prompt;
mod ready;
mod record;
mod repo;
mod reserve;
mod resume;
mod save;
mod script;
mod start;
mod store;
mod summary;
mod sync;
mod table;
mod teardown;
mod terminal;
mod undo;
mod view;
mod worktree;

pub use board::{Board, Card, Project, checkout_of};
pub use complete::TaskComplete;
pub use defaults::{DEFAULTS_FILE, Defaults};
pub use diff::{Diff, FileChange};
pub use failure::TaskFailure;
pub use git::GitTimeout;
pub use ls::branches;
pub use record::{NestedRef, Stage};
pub use repo::Checkout;
pub use start::TaskStart;
pub use store::{Task, TaskStore};
pub use sync::TaskSync;
pub use table::table_of;
pub use terminal::TaskStatus;
pub use view::TaskView;

use crate::text::one_line;

/// Receives the progress output of a long command, for a person who is watching.
pub type ShowProgress<'a> = &'a dyn Fn(&[u8]);

/// The first few of `names` and the number of the others, for a message.
pub fn short_list(names: &[String]) -> String {
    const MOST: usize = 10;
    let shown = one_line(&names[..names.len().min(MOST)].join(", "));
    match names.len().saturating_sub(MOST) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
