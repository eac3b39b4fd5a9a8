//! `task`: agents on branches and worktrees of their own.

mod abort;
mod complete;
mod diff;
mod log;
mod ls;
mod report;
mod resume;
mod start;
mod sync;
mod trust;

pub use abort::TaskAbort;
pub use diff::TaskDiff;
pub use log::TaskLog;
pub use ls::TaskLs;
pub use report::TaskReport;
pub use resume::TaskResume;
pub use trust::TaskTrust;

pub use crate::task::{TaskComplete, TaskStart, TaskSync};

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};

use schemars::JsonSchema;
use serde::Serialize;

use crate::commands::args;
use crate::model::{Hint, Result};
use crate::reply::{Body, OutputText, Plain, Reply, Status};
use crate::task::{NestedRef, Stage, Task, TaskFailure, TaskView, short_list, table_of};
use crate::text::{json_line, one_line};

/// A list gets at least this many bytes, so that a small `--max-bytes` still names some files.
const MIN_LIST_BYTES: usize = 2 << 10;

/// A task, and what became of its work if it has ended.
#[derive(Default, Serialize, JsonSchema)]
pub struct TaskReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskView>,
    /// The merge commit or the squash, or the last commit of a branch that is kept.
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
    /// For each list of this reply that was cut to fit `--max-bytes`, how many entries it lacks.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    omitted: BTreeMap<&'static str, usize>,
    #[serde(skip)]
    summary: String,
    /// The entries of `next` that are warnings.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Body for TaskReply {
    fn plain(&self) -> Plain<'_> {
        Plain::summary(&self.summary)
    }
}

/// A reply that carries the task and its warnings.
fn reply_about(
    task: &mut Task<'_>,
    status: Status,
    max_bytes: Option<usize>,
) -> Result<Reply<TaskReply>> {
    let (view, mut body) = (task.view()?, TaskReply::default());
    if task.record.has_ended() {
        body.add_ending(task, max_bytes);
    } else {
        let table = table_of(std::slice::from_ref(&view));
        body.summary = format!("{table}\nworktree: {}", one_line(&view.path));
        body.summary
            .extend(view.port.map(|port| format!("\nport: {port}")));
    }
    body.task = Some(view);
    let mut warnings = body.bounded("next", std::mem::take(&mut task.warnings), max_bytes);
    body.warnings = warnings.iter().map(Hint::to_string).collect();
    if !body.omitted.is_empty() {
        warnings.push(whole_lists_hint(task));
    }
    Ok(Reply::new(status, body).with_next(warnings))
}

fn whole_lists_hint(task: &Task<'_>) -> Hint {
    let whole = task.hint("diff").args(["--max-bytes", "0", "--json"]);
    whole.because("for the entries that were left out of the lists")
}

impl TaskReply {
    /// As much of the list `member` as fits in `--max-bytes` of JSON. The rest is counted.
    fn bounded<T: Serialize>(
        &mut self,
        member: &'static str,
        mut list: Vec<T>,
        max_bytes: Option<usize>,
    ) -> Vec<T> {
        let (budget, mut line) = (args::budget(max_bytes).max(MIN_LIST_BYTES), Vec::new());
        let fits = |entry: &&T| json_line(&mut line, entry).is_ok() && line.len() <= budget;
        let kept = list.iter().take_while(fits).count();
        if kept < list.len() {
            self.omitted.insert(member, list.len() - kept);
        }
        list.truncate(kept);
        list
    }

    /// Says what became of the work of a task that has ended.
    fn add_ending(&mut self, Task { record, .. }: &Task<'_>, max_bytes: Option<usize>) {
        let (branch, base) = (&record.branch, &record.base);
        let mut lines = vec![match (record.stage, &record.landing) {
            (Stage::Merged, Some(merge)) if merge.commit != merge.onto => {
                let commit = self.commit.insert(merge.commit.clone());
                let how = if merge.is_squash {
                    "squashed"
                } else {
                    "merged"
                };
                format!("{branch} is {how} into {base} as {commit:.12}")
            }
            (Stage::Kept, Some(kept)) => {
                let commit = self.commit.insert(kept.commit.clone());
                format!("the branch {branch} is kept at {commit:.12}, and not merged")
            }
            (Stage::Merged, Some(_)) => format!("{branch} had nothing new for {base}"),
            _ if record.taken_at.is_some() => format!("{branch} is aborted, and its branch stays"),
            _ => format!("{branch} is aborted"),
        }];
        self.recovery_ref.clone_from(&record.recovery_ref);
        let is_squash = record.landing.as_ref().is_some_and(|merge| merge.is_squash);
        let what = if is_squash {
            "its own commits are "
        } else {
            ""
        };
        lines.extend(
            self.recovery_ref
                .iter()
                .map(|name| format!("{what}saved in {name}")),
        );
        let nested_refs = self.bounded("nested_refs", record.nested_refs.clone(), max_bytes);
        for NestedRef { path, name } in self.nested_refs.insert(nested_refs) {
            lines.push(format!("work in {} is saved in {name}", one_line(path)));
        }
        let ignored = &record.ignored;
        self.ignored = Some(self.bounded("ignored", ignored.clone(), max_bytes));
        if !ignored.is_empty() {
            lines.push(format!("ignored files deleted: {}", short_list(ignored)));
        }
        self.summary = lines.join("\n");
    }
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
    fn done(task: &mut Task<'_>, status: Status) -> Result<Reply<Self>> {
        Ok(reply_about(task, status, None)?.map(|about| Self {
            about,
            ..Self::default()
        }))
    }

    fn failed(failure: TaskFailure) -> Reply<Self> {
        let body = Self {
            exit_code: failure.exit_code,
            text: failure.output.map(OutputText::from).unwrap_or_default(),
            about: TaskReply {
                task: failure.task,
                recovery_ref: failure.recovery_ref,
                ..TaskReply::default()
            },
        };
        Reply::failed(failure.error, body)
    }

    fn plain(&self) -> Plain<'_> {
        self.text.add_to(Plain {
            exit_code: self.exit_code,
            ..self.about.plain()
        })
    }
}

/// Shows progress only to a person. A program finds the output that matters in the reply.
fn show_on_terminal(progress: &[u8]) {
    if io::stderr().is_terminal() {
        let _ = io::stderr().write_all(progress);
    }
}
