//! `task report`: what a reviewer needs, in one reply.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::diff::{DiffReply, reply_with_changes};
use crate::commands::Request;
use crate::core::{Context, Pane};
use crate::model::Result;
use crate::reply::{Body, Plain, Reply};
use crate::task::{FileChange, GitTimeout, Stage, TaskStore};
use crate::text::{one_line, table};

/// The plain form lists at most this many files.
const MAX_LISTED: usize = 100;

/// Review a task: its state, its prompt, the files that it changed, and the patch
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskReport {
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
pub struct ReportReply {
    #[serde(flatten)]
    diff: DiffReply,
    /// The task's prompt.
    asked: String,
    /// The file with what its agent printed.
    log_path: Option<String>,
    /// The notes that nobody has seen, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

impl Body for ReportReply {
    fn plain(&self) -> Plain<'_> {
        let (files, mut plain) = (&self.diff.files, self.diff.about.plain());
        let omitted = self.diff.about.omitted.get("files").unwrap_or(&0);
        let (asked, count) = (one_line(&self.asked), files.len() + omitted);
        plain.summary += &format!("\nasked: {asked:.200}\n{count} file(s) changed");
        let count =
            |sign, lines: Option<u64>| lines.map_or("-".into(), |lines| format!("{sign}{lines}"));
        let cells = |file: &FileChange| {
            let (added, removed) = (count('+', file.added), count('-', file.removed));
            [added, removed, one_line(&file.path)]
        };
        for line in table(files.iter().take(MAX_LISTED).map(cells)) {
            plain.summary += &format!("\n  {line}");
        }
        plain.notes = &self.notes;
        self.diff.patch.add_to(plain)
    }
}

impl Request for TaskReport {
    type Body = ReportReply;

    fn execute(self, context: &Context) -> Result<Reply<ReportReply>> {
        let store = TaskStore::open_in(context, self.repo, GitTimeout::DEFAULT)?;
        let mut task = store.inspect(&self.branch)?;
        let mut reply =
            reply_with_changes(&mut task, self.max_bytes)?.with_next([task.hint("log")]);
        if task.record.stage == Stage::Started {
            reply = reply.with_next([task.hint("abort")]);
        }
        let log_path = task.log_path()?.map(|path| path.display().to_string());
        let pane = task.terminal()?.map(Pane::open).transpose()?;
        Ok(reply.map(|diff| ReportReply {
            diff,
            asked: task.record.prompt,
            log_path,
            notes: pane.map(|pane| pane.human_notes()).unwrap_or_default(),
        }))
    }
}
