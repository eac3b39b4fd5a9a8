//! `task log`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TaskReply, reply_about};
use crate::commands::{Request, args};
use crate::core::{Context, Output};
use crate::model::{Error, ErrorKind, Result};
use crate::reply::{Body, OutputText, Plain, Reply, Status};
use crate::task::{GitTimeout, TaskStore};
use crate::text::{Excerpt, Limits, Sink};

/// Read what a task's agent printed, also after complete and abort
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskLog {
    /// The task's branch
    pub branch: String,
    /// Include the earlier tasks that had this name
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    /// Read the output of its last test instead
    #[arg(long)]
    #[serde(default)]
    pub test: bool,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct TaskLogReply {
    #[serde(flatten)]
    pub text: OutputText,
    #[serde(flatten)]
    about: TaskReply,
}

impl Body for TaskLogReply {
    fn plain(&self) -> Plain<'_> {
        self.text.add_to(Plain::default())
    }
}

impl Request for TaskLog {
    type Body = TaskLogReply;

    fn execute(self, context: &Context) -> Result<Reply<TaskLogReply>> {
        if self.all && self.test {
            return Err(Error::usage("--all and --test exclude each other"));
        }
        let store = TaskStore::open_in(context, self.repo, GitTimeout::DEFAULT)?;
        let mut task = store.latest(&self.branch)?;
        let mut earlier = store.ended(&self.branch)?;
        earlier.retain(|each| each.dir != task.dir);
        let mut text = Excerpt::new(Limits::tail(usize::MAX, args::budget(self.max_bytes)));
        let mut found = false;
        for each in earlier.iter().filter(|_| self.all).chain([&task]) {
            if self.all {
                let started = each.record.created_at;
                text.text(&format!("=== {} started {started:.0}", self.branch));
                text.end_line();
            }
            found |= self.test || each.log_path()?.is_some();
            text = match self.test {
                true => each.read_test_output(text)?,
                false => each.read_log(text)?,
            };
        }
        if !found {
            let branch = self.branch;
            let message = format!(
                "{branch} has no log: its terminal never started, or its files have been deleted"
            );
            return Err(Error::new(ErrorKind::NoTerminal, message).with_hint(task.hint("report")));
        }
        let whole = task.hint("log").args(["--max-bytes", "0"]);
        let whole = whole
            .args(self.all.then_some("--all"))
            .args(self.test.then_some("--test"));
        let text = Output::of_cut(text.finish(), whole).into();
        let reply = reply_about(&mut task, Status::Ok, self.max_bytes)?
            .map(|about| TaskLogReply { text, about });
        let more = format!("with {} earlier task(s) of this name", earlier.len());
        let all = task.hint("log").args(["--all"]).because(&more);
        Ok(reply.with_next((!self.all && !self.test && !earlier.is_empty()).then_some(all)))
    }
}
