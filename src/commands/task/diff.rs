//! `task diff`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TaskReply, reply_about, whole_lists_hint};
use crate::commands::{Request, args};
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Body, OutputText, Plain, Reply, Status};
use crate::task::{Diff, FileChange, GitTimeout, Stage, Task, TaskStore};

/// Show a task's changes: committed, uncommitted and new files
///
/// The patch starts where the task left its base. It still works after complete and abort.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskDiff {
    /// The task's branch
    pub branch: String,
    /// Bytes to keep of the patch and of each list; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct DiffReply {
    #[serde(flatten)]
    pub patch: OutputText,
    #[serde(flatten)]
    pub about: TaskReply,
    pub files: Vec<FileChange>,
    /// Identifies these changes, for `task complete --expect`.
    pub diff_hash: String,
}

impl Body for DiffReply {
    fn plain(&self) -> Plain<'_> {
        let note = self.patch.output.is_empty().then_some("(no changes)");
        self.patch.add_to(Plain::summary(note.unwrap_or_default()))
    }
}

impl Request for TaskDiff {
    type Body = DiffReply;

    fn execute(self, context: &Context) -> Result<Reply<DiffReply>> {
        let store = TaskStore::open_in(context, self.repo, GitTimeout::DEFAULT)?;
        reply_with_changes(&mut store.inspect(&self.branch)?, self.max_bytes)
    }
}

pub fn reply_with_changes(
    task: &mut Task<'_>,
    max_bytes: Option<usize>,
) -> Result<Reply<DiffReply>> {
    let Diff { patch, files, hash } = task.diff(args::budget(max_bytes))?;
    let mut reply = reply_about(task, Status::Ok, max_bytes)?;
    let had_whole_lists = reply.body.omitted.is_empty();
    let files = reply.body.bounded("files", files, max_bytes);
    if had_whole_lists && !reply.body.omitted.is_empty() {
        reply.next.push(whole_lists_hint(task));
    }
    if task.record.stage == Stage::Started {
        let complete = task.hint("complete").args(["--expect", &hash]);
        reply.next.push(complete.because("merges exactly this"));
    }
    Ok(reply.map(|about| DiffReply {
        patch: patch.into(),
        about,
        files,
        diff_hash: hash,
    }))
}
