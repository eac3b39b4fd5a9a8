//! A task as replies show it.

use schemars::JsonSchema;
use serde::Serialize;

use super::record::Stage;
use super::repo::head_ref;
use super::store::Task;
use super::summary::Summary;
use crate::model::{Hint, Result};
use crate::status::Prompt;
use crate::task::{NestedRef, TaskFailure, TaskStatus};
use crate::text::{one_line, table};

/// The `task` member of a reply. What cannot be known is null.
#[derive(Serialize, JsonSchema)]
pub struct TaskView {
    pub branch: String,
    pub base: String,
    pub path: String,
    pub terminal: Option<String>,
    pub status: TaskStatus,
    pub exit_code: Option<i32>,
    pub ahead: Option<u64>,
    pub dirty: Option<bool>,
    head: Option<String>,
    socket: Option<String>,
    stage: Stage,
    last_line: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
    #[serde(skip)]
    pub is_at_work: bool,
}

impl Task<'_> {
    /// What git cannot tell becomes a warning, so that one broken task hides no other.
    pub fn view(&mut self) -> Result<TaskView> {
        let activity = self.activity()?;
        let summary = self.or_warn(Self::summary);
        let dirty = summary.as_ref().map(|summary| summary.is_dirty);
        let counted = summary.and_then(|summary| summary.commits);
        let (head, ahead) = counted
            .or_else(|| self.or_warn(Self::commits).flatten())
            .unzip();
        let (record, address) = (&self.record, self.record.terminal.as_ref());
        let view = TaskView {
            branch: record.branch.clone(),
            base: record.base.clone(),
            path: self.path().to_string_lossy().into(),
            terminal: address.map(|address| address.name.clone()),
            status: activity.status,
            exit_code: activity.exit_code,
            ahead,
            dirty,
            head,
            socket: address.map(|address| address.socket.clone()),
            stage: record.stage,
            last_line: activity.last_line,
            prompt: activity.prompt,
            is_at_work: activity.is_at_work,
        };
        self.warnings.extend(self.unfinished_business());
        Ok(view)
    }

    fn or_warn<T>(&mut self, ask: impl FnOnce(&Self) -> Result<T>) -> Option<T> {
        let answer = ask(self);
        let is_settled = self.record.stage == Stage::Started || self.record.has_ended();
        if let Some(error) = answer.as_ref().err().filter(|_| is_settled) {
            self.warn(format!(
                "{}: {}",
                self.record.branch,
                one_line(&error.message)
            ));
        }
        answer.ok()
    }

    /// Its last commit, and how many of its commits the base lacks.
    fn commits(&self) -> Result<Option<(String, u64)>> {
        let record = &self.record;
        let (from, to) = match &record.work {
            Some(work) => (work.from.clone(), work.to.clone()),
            None if record.has_ended() => return Ok(None),
            None => (head_ref(&record.base), head_ref(&record.branch)),
        };
        let list = ["rev-list", "--topo-order", &to, &format!("^{from}"), "--"];
        let commits = self.repo().git(&list).line()?;
        let head = match commits.lines().next() {
            Some(newest) => Some(newest.into()),
            None => self.repo().resolve(&to)?,
        };
        Ok(head.map(|head| (head, commits.lines().count() as u64)))
    }

    fn summary(&self) -> Result<Summary> {
        let record = &self.record;
        match record.has_ended() {
            true => Ok(Summary::default()),
            false => {
                self.require_worktree()?
                    .summary(&record.branch, &record.base, &record.borrowed)
            }
        }
    }

    /// The command that finishes what another left half done.
    pub fn unfinished_business(&self) -> Option<Hint> {
        let (record, branch) = (&self.record, &self.record.branch);
        match record.stage {
            Stage::Merging => Some(
                self.hint("complete")
                    .because("it is merged, and not yet removed"),
            ),
            Stage::Aborting => Some(self.hint("abort").because("it is not yet removed")),
            _ if record.is_half_started() => Some(
                format!(
                    "{branch} has not finished starting: run the same task start again, or abort it"
                )
                .into(),
            ),
            _ => None,
        }
    }

    /// What became of its work, if it has ended.
    pub fn ending(&self) -> Option<EndedTask> {
        let record = &self.record;
        let landing = record
            .landing
            .as_ref()
            .filter(|_| record.stage == Stage::Merged);
        record.has_ended().then(|| EndedTask {
            is_merged: landing.is_some(),
            commit: landing
                .filter(|landing| landing.commit != landing.onto)
                .map(|landing| landing.commit.clone()),
            recovery_ref: record.recovery_ref.clone(),
            nested_refs: record.nested_refs.clone(),
            ignored: record.ignored.clone(),
        })
    }

    /// `failure` with the task added.
    pub fn attach_to(&mut self, mut failure: Box<TaskFailure>) -> Box<TaskFailure> {
        failure.task = self.view().ok();
        failure
    }
}

/// What became of the work of a task that was merged or aborted.
pub struct EndedTask {
    pub is_merged: bool,
    /// The merge, unless the task had nothing new.
    pub commit: Option<String>,
    pub recovery_ref: Option<String>,
    pub nested_refs: Vec<NestedRef>,
    /// The ignored files that were deleted with its worktree.
    pub ignored: Vec<String>,
}

/// Tasks as a table.
pub fn table_of(views: &[TaskView]) -> Vec<String> {
    let header = [
        "BRANCH",
        "BASE",
        "STATUS",
        "AHEAD",
        "DIRTY",
        "TERMINAL",
        "LAST LINE",
    ];
    let cells = |view: &TaskView| {
        [
            view.branch.clone(),
            view.base.clone(),
            match view.exit_code.filter(|code| *code != 0) {
                Some(code) => format!("{} ({code})", view.status),
                None => view.status.to_string(),
            },
            view.ahead.map_or("?".into(), |count| count.to_string()),
            view.dirty
                .map_or("?", |dirty| if dirty { "yes" } else { "no" })
                .into(),
            view.terminal.clone().unwrap_or("-".into()),
            one_line(view.last_line.trim()).chars().take(60).collect(),
        ]
    };
    let rows = std::iter::once(header.map(String::from)).chain(views.iter().map(cells));
    table(rows)
        .iter()
        .map(|line| format!("  {}", line.trim_end()))
        .collect()
}
