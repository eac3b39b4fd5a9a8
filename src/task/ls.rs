//! Listing every task of the repository.

use schemars::JsonSchema;
use serde::Serialize;

use super::store::{Task, TaskStore};
use super::view::TaskView;
use crate::core::Context;
use crate::model::{Hint, Result};

/// A worktree of the repository, whether or not it is a task's.
#[derive(Serialize, JsonSchema)]
pub struct WorktreeInfo {
    path: String,
    branch: Option<String>,
    head: Option<String>,
    is_main: bool,
}

/// The names of the live tasks, without a look at any of them.
pub fn branches(context: &Context) -> Result<Vec<String>> {
    let store = TaskStore::open(context)?;
    let tasks = store.all().0.into_iter();
    Ok(tasks.map(|task| task.record.branch).collect())
}

impl TaskStore {
    /// Every live task, and what the caller should know about them.
    pub fn views(&self) -> Result<(Vec<TaskView>, Vec<Hint>)> {
        let (mut tasks, faults) = self.all();
        let views = view_all(&mut tasks)?;
        let faults = faults.into_iter().map(|fault| fault.message.into());
        Ok((
            views,
            faults
                .chain(tasks.into_iter().flat_map(|task| task.warnings))
                .collect(),
        ))
    }

    pub fn worktrees(&self) -> Result<Vec<WorktreeInfo>> {
        let checkouts = self.repo.checkouts()?.into_iter().enumerate();
        Ok(Vec::from_iter(checkouts.map(|(index, checkout)| {
            WorktreeInfo {
                path: checkout.path.to_string_lossy().into(),
                branch: checkout.branch,
                head: checkout.head,
                is_main: index == 0,
            }
        })))
    }
}

/// Each view takes a few calls of git, so the processors share them.
fn view_all(tasks: &mut [Task<'_>]) -> Result<Vec<TaskView>> {
    let workers = std::thread::available_parallelism().map_or(1, usize::from) * 2;
    let share = tasks.len().div_ceil(workers).max(1);
    std::thread::scope(|scope| {
        let work = |tasks: &mut [Task<'_>]| Vec::from_iter(tasks.iter_mut().map(Task::view));
        let threads = Vec::from_iter(
            tasks
                .chunks_mut(share)
                .map(|tasks| scope.spawn(move || work(tasks))),
        );
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .flat_map(|views| views.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
