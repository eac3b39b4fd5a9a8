//! `task resume`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::commands::Request;
use crate::commands::restore::{RestoreReply, reply_of, sweep_of};
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::Reply;
use crate::task::{GitTimeout, TaskStore};

/// Start a lost task's agent again, in the conversation that it had
///
/// The agent is sent nothing. A task that ran a command is skipped: restart its terminal.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskResume {
    /// The task's branch
    pub branch: Option<String>,
    /// Every lost task of the repository
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    /// Say what would be resumed, and start nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

impl Request for TaskResume {
    type Body = RestoreReply;

    fn execute(self, context: &Context) -> Result<Reply<RestoreReply>> {
        if self.branch.is_some() == self.all {
            return Err(Error::usage("give either a task's branch or --all"));
        }
        let store = TaskStore::open_in(context, self.repo, GitTimeout::DEFAULT)?;
        let sweep = sweep_of(self.dry_run);
        let outcome = match &self.branch {
            Some(branch) => store.resume(branch, sweep)?,
            None => store.resume_all(sweep)?,
        };
        Ok(reply_of(outcome, sweep, store.hint(["ls"])))
    }
}
