//! Dropping a task without losing its work.

use super::record::Stage;
use super::store::TaskStore;
use crate::model::Result;
use crate::task::Task;

impl TaskStore {
    /// Stops the task's agent, saves its work under a ref, and removes it.
    pub fn abort(&self, branch: &str) -> Result<Task<'_>> {
        let (mut task, lock) = self.claim(branch)?;
        let before = task.record.stage;
        if before == Stage::Creating {
            task.clear_half_checkout(&lock)?;
        }
        if before < Stage::Merging {
            task.require_removable()?;
            task.retract_trial_commit(&lock)?;
            // A `complete` that was killed may have got as far as the merge, and that stands.
            let stage = if task.has_landed()? {
                Stage::Merging
            } else {
                Stage::Aborting
            };
            task.enter(stage)?;
        }
        if let Err(error) = task.tear_down(&lock) {
            // Nothing is removed before the work is saved, so until then the task can go on.
            if task.record.recovery_ref.is_none() {
                task.enter(before)?;
            }
            return Err(error);
        }
        Ok(task)
    }
}
