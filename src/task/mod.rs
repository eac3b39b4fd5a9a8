//! Worktree tasks: a branch, a worktree and a terminal that are made and ended together.
//!
//! Three rules keep work safe. A task's record says what is about to happen before it happens, so
//! a command that is run again carries on. A git that changes anything holds the task's lock and
//! outlives us, so it is never cut off halfway. And a worktree is deleted only once everything
//! that git can see in it is reachable from a ref.

mod abort;
mod base;
mod board;
mod brief;
mod child;
mod complete;
mod diff;
mod failure;
mod git;
mod include;
mod launch;
mod log;
mod ls;
mod merge;
mod name;
mod nested;
mod overlay;
mod record;
mod repo;
mod rescue;
mod script;
mod start;
mod store;
mod summary;
mod teardown;
mod terminal;
mod undo;
mod view;
mod worktree;

pub use board::{Board, Card, checkout_of};
pub use complete::Completion;
pub use diff::FileChange;
pub use failure::TaskFailure;
pub use ls::{WorktreeInfo, branches};
pub use record::{NestedRef, Stage};
pub use start::NewTask;
pub use store::{Task, TaskStore};
pub use terminal::TaskStatus;
pub use view::{EndedTask, TaskView, table_of};

use crate::text::one_line;

/// Takes what a person would want to see while a command is at work.
pub type ShowProgress<'a> = &'a dyn Fn(&[u8]);

/// Some of `names`, for a message.
pub fn some_of(names: &[String]) -> String {
    const MOST: usize = 10;
    let shown = one_line(&names[..names.len().min(MOST)].join(", "));
    match names.len().saturating_sub(MOST) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
