//! `task`: agents on branches and worktrees of their own.

mod abort;
mod complete;
mod diff;
mod log;
mod ls;
mod report;
mod start;

pub use abort::TaskAbort;
pub use complete::TaskComplete;
pub use diff::TaskDiff;
pub use log::TaskLog;
pub use ls::TaskLs;
pub use report::TaskReport;
pub use start::TaskStart;

use std::io::{self, IsTerminal, Write};

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::Result;
use crate::reply::{Body, OutputText, Plain, Reply, Status};
use crate::task::{EndedTask, NestedRef, Task, TaskFailure, TaskView, some_of, table_of};
use crate::text::one_line;

/// A task, and what became of its work if it has ended.
#[derive(Default, Serialize, JsonSchema)]
pub struct TaskReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskView>,
    /// The merge commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// The ref that keeps work which was not merged.
    #[serde(skip_serializing_if = "Option::is_none")]
    recovery_ref: Option<String>,
    /// The refs that keep the work of repositories inside the worktree.
    #[serde(skip_serializing_if = "Option::is_none")]
    nested_refs: Option<Vec<NestedRef>>,
    /// The ignored files that were deleted with the worktree.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored: Option<Vec<String>>,
    #[serde(skip)]
    summary: String,
}

impl Body for TaskReply {
    fn plain(&self) -> Plain<'_> {
        Plain::summary(&self.summary)
    }
}

/// A reply that carries the task and its warnings.
fn reply_about(task: &mut Task<'_>, status: Status) -> Result<Reply<TaskReply>> {
    let view = task.view()?;
    let body = match task.ending() {
        Some(ended) => TaskReply {
            summary: describe_ending(&view, &ended),
            commit: ended.commit,
            recovery_ref: ended.recovery_ref,
            nested_refs: Some(ended.nested_refs),
            ignored: Some(ended.ignored),
            task: Some(view),
        },
        None => {
            let table = table_of(std::slice::from_ref(&view)).join("\n");
            TaskReply {
                summary: format!("{table}\nworktree: {}", one_line(&view.path)),
                task: Some(view),
                ..TaskReply::default()
            }
        }
    };
    Ok(Reply::new(status, body).with_next(std::mem::take(&mut task.warnings)))
}

fn describe_ending(TaskView { branch, base, .. }: &TaskView, ended: &EndedTask) -> String {
    let mut lines = vec![match &ended.commit {
        Some(commit) => format!("{branch} is merged into {base} as {commit:.12}"),
        None if ended.is_merged => format!("{branch} had nothing new for {base}"),
        None => format!("{branch} is aborted"),
    }];
    lines.extend(
        ended
            .recovery_ref
            .iter()
            .map(|saved| format!("saved in {saved}")),
    );
    lines.extend(
        ended
            .nested_refs
            .iter()
            .map(|each| format!("work in {} is saved in {}", one_line(&each.path), each.name)),
    );
    if !ended.ignored.is_empty() {
        lines.push(format!(
            "ignored files deleted: {}",
            some_of(&ended.ignored)
        ));
    }
    lines.join("\n")
}

/// The reply of a command that runs one of the user's scripts, which may fail.
#[derive(Default, Serialize, JsonSchema)]
pub struct ScriptReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    #[serde(flatten)]
    pub text: OutputText,
    #[serde(flatten)]
    pub about: TaskReply,
}

impl ScriptReply {
    fn done(about: TaskReply) -> Self {
        Self {
            about,
            ..Self::default()
        }
    }

    /// Takes from `failure` what any such command reports.
    fn failed(failure: &mut TaskFailure) -> Self {
        Self {
            exit_code: failure.exit_code,
            text: failure
                .output
                .take()
                .map(OutputText::from)
                .unwrap_or_default(),
            about: TaskReply {
                task: failure.task.take(),
                recovery_ref: failure.recovery_ref.take(),
                ..TaskReply::default()
            },
        }
    }

    fn plain(&self) -> Plain<'_> {
        self.text.add_to(Plain {
            exit_code: self.exit_code,
            ..self.about.plain()
        })
    }
}

/// Progress is for a person. A program gets what matters of it in the reply.
fn show_on_terminal(progress: &[u8]) {
    if io::stderr().is_terminal() {
        let _ = io::stderr().write_all(progress);
    }
}
