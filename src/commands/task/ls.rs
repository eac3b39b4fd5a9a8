//! `task ls`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::Request;
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{Checkout, GitTimeout, TaskStore, TaskView, table_of};

/// List the repository's tasks, with what each agent is doing
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskLs {
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct TasksReply {
    tasks: Vec<TaskView>,
    worktrees: Vec<Checkout>,
}

impl Body for TasksReply {
    fn plain(&self) -> Plain<'_> {
        match self.tasks.is_empty() {
            true => Plain::default(),
            false => Plain::summary(table_of(&self.tasks)),
        }
    }
}

impl Request for TaskLs {
    type Body = TasksReply;

    fn execute(self, context: &Context) -> Result<Reply<TasksReply>> {
        let store = TaskStore::open_in(context, self.repo, GitTimeout::LISTING)?;
        let (tasks, warnings) = store.views()?;
        let next = match tasks.iter().find(|task| !task.is_working) {
            Some(ready) => Some(store.hint(["report", &ready.branch])),
            None => tasks
                .is_empty()
                .then(|| store.hint(["start"]).example("PROMPT")),
        };
        let worktrees = store.repo.checkouts()?;
        let reply = Reply::new(Status::Ok, TasksReply { tasks, worktrees });
        Ok(reply.with_next(warnings).with_next(next))
    }
}
