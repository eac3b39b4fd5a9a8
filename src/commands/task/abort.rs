//! `task abort`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{TaskReply, reply_about};
use crate::commands::{Call, Printed, Request};
use crate::core::Context;
use crate::model::{Hint, Result};
use crate::reply::{Reply, Status};
use crate::task::{GitTimeout, Stage, TaskStore};

/// Stop a task's agent and remove the task, keeping its work under a ref
///
/// Commits, uncommitted changes and new files are all saved. Ignored files are deleted, and named.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskAbort {
    /// The task's branch
    pub branch: String,
}

impl Request for TaskAbort {
    type Body = TaskReply;

    fn execute(self, context: &Context) -> Result<Reply<TaskReply>> {
        let store = TaskStore::open(context, GitTimeout::DEFAULT)?;
        let mut task = store.abort(&self.branch)?;
        let status = match task.record.stage {
            Stage::Merged => Status::Merged,
            _ => Status::Aborted,
        };
        let restore = |saved: &String| {
            let branch = Hint::from("git branch").args([&*self.branch, saved]);
            branch.because("to get the work back")
        };
        Ok(reply_about(&mut task, status, None)?
            .with_next(task.record.recovery_ref.as_ref().map(restore))
            .with_next([task.hint("log")]))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        call.despite_hang_up(self)
    }
}
