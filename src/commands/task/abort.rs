//! `task abort`.

use std::path::PathBuf;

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
    /// A shell command to run before the worktree is removed [default: from .pairmux.toml]
    #[arg(long, value_name = "COMMAND")]
    pub teardown: Option<String>,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

impl Request for TaskAbort {
    type Body = TaskReply;

    fn execute(self, context: &Context) -> Result<Reply<TaskReply>> {
        let store = TaskStore::open_in(context, self.repo, GitTimeout::DEFAULT)?;
        let mut task = store.abort(&self.branch, self.teardown, &|_| {})?;
        let status = match task.record.stage {
            Stage::Merged => Status::Merged,
            Stage::Kept => Status::Kept,
            _ => Status::Aborted,
        };
        let is_name_taken = store.repo.tip(&self.branch)?.is_some();
        let name = self.branch + if is_name_taken { "-saved" } else { "" };
        let restore = |saved: &String| {
            let branch = Hint::from("git branch").args([&*name, saved]);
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
