//! Listing every task of the repository.

use super::git::GitTimeout;
use super::store::{Task, TaskStore};
use super::view::TaskView;
use crate::core::Context;
use crate::model::{Hint, Result};

/// The names of the live tasks, from their records alone.
pub fn branches(context: &Context) -> Result<Vec<String>> {
    Ok(TaskStore::open(context, GitTimeout::LISTING)?.branches())
}

impl TaskStore {
    /// Every live task, and what the caller should know about them.
    pub fn views(&self) -> Result<(Vec<TaskView>, Vec<Hint>)> {
        let (mut tasks, faults) = self.all();
        let views = view_all(&mut tasks)?;
        let errors = faults.into_iter().map(|error| error.message.into());
        let warnings = tasks.into_iter().flat_map(|task| task.warnings);
        Ok((views, errors.chain(warnings).collect()))
    }
}

/// Each view takes a few calls of git, so the tasks are spread over threads.
fn view_all(tasks: &mut [Task<'_>]) -> Result<Vec<TaskView>> {
    let workers = std::thread::available_parallelism().map_or(1, usize::from) * 2;
    let share = tasks.len().div_ceil(workers).max(1);
    std::thread::scope(|scope| {
        let work = |tasks: &mut [Task<'_>]| Vec::from_iter(tasks.iter_mut().map(Task::view));
        let shares = tasks.chunks_mut(share);
        let threads = Vec::from_iter(shares.map(|tasks| scope.spawn(move || work(tasks))));
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .flat_map(|views| views.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
