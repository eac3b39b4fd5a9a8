//! A task as replies show it.

use schemars::JsonSchema;
use serde::Serialize;

use super::failure::TaskFailure;
use super::record::Stage;
use super::repo::head_ref;
use super::store::Task;
use super::summary::Summary;
use super::terminal::TaskStatus;
use crate::model::{Hint, Result};
use crate::status::Prompt;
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
    pub is_working: bool,
}

impl Task<'_> {
    /// A failure of git is only a warning here, so that one broken task does not hide the others.
    pub fn view(&mut self) -> Result<TaskView> {
        let activity = self.activity()?;
        let summary = self.or_warn(Self::summary);
        let dirty = summary.as_ref().map(|summary| summary.is_dirty);
        let counted = summary.and_then(|summary| summary.commits);
        let counted = counted.or_else(|| self.or_warn(Self::commits).flatten());
        let (head, ahead) = counted.unzip();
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
            is_working: activity.is_working,
        };
        self.warnings.extend(self.resume_hint());
        Ok(view)
    }

    fn or_warn<T>(&mut self, ask: impl FnOnce(&Self) -> Result<T>) -> Option<T> {
        let answer = ask(self);
        let is_settled = self.record.stage == Stage::Started || self.record.has_ended();
        if let Some(error) = answer.as_ref().err().filter(|_| is_settled) {
            let message = one_line(&error.message);
            self.warn(format!("{}: {message}", self.record.branch));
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
        let range = [&to, &format!("^{from}"), "--"];
        let commits = self.repo().git("rev-list --topo-order", &range).line()?;
        let head = match commits.lines().next() {
            Some(newest) => Some(newest.into()),
            None => self.repo().resolve(&to)?,
        };
        Ok(head.map(|head| (head, commits.lines().count() as u64)))
    }

    fn summary(&self) -> Result<Summary> {
        let record = &self.record;
        if record.has_ended() {
            return Ok(Summary::default());
        }
        let worktree = self.require_worktree()?;
        worktree.summary(&record.branch, &record.base, &record.copied)
    }

    /// How to finish a command that was interrupted, if one was.
    pub fn resume_hint(&self) -> Option<Hint> {
        let (verb, why) = match self.record.stage {
            Stage::Merging => ("complete", "it is merged, and not yet removed"),
            Stage::Aborting => ("abort", "it is not yet removed"),
            _ => {
                let advice =
                    "has not finished starting: run the same task start again, or abort it";
                let hint = format!("{} {advice}", self.record.branch);
                return self.record.is_half_started().then(|| hint.into());
            }
        };
        Some(self.hint(verb).because(why))
    }

    /// `failure` with the task added.
    pub fn attach_to(&mut self, mut failure: Box<TaskFailure>) -> Box<TaskFailure> {
        failure.task = self.view().ok();
        failure
    }
}

/// Tasks as a table.
pub fn table_of(views: &[TaskView]) -> String {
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
    let indent = |line: &String| format!("  {}", line.trim_end());
    Vec::from_iter(table(rows).iter().map(indent)).join("\n")
}
