//! A task as replies show it.

use schemars::JsonSchema;
use serde::Serialize;

use super::failure::TaskFailure;
use super::record::Stage;
use super::repo::head_ref;
use super::store::Task;
use super::summary::{Commits, Summary};
use super::terminal::TaskStatus;
use crate::core::{AgentSummary, Attention};
use crate::model::{Hint, Result, with_own_host};
use crate::status::Prompt;
use crate::text::one_line;

/// A task names at most this many of its conflicts.
const MAX_CONFLICTS: usize = 100;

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
    pub behind: Option<u64>,
    pub dirty: Option<bool>,
    /// The files that would conflict with the base now, uncommitted work included.
    pub conflicts: Option<Vec<String>>,
    /// How many more there are than `conflicts` names.
    #[serde(default, skip_serializing_if = "crate::model::is_default")]
    pub more_conflicts: usize,
    /// A TCP port for its own servers, while it is live.
    pub port: Option<u16>,
    head: Option<String>,
    socket: Option<String>,
    stage: Stage,
    pub last_line: String,
    #[serde(flatten)]
    pub agent: AgentSummary,
    #[serde(flatten)]
    pub attention: Attention,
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
        let counted = summary.as_ref().and_then(|summary| summary.commits.clone());
        let counted = counted.or_else(|| self.or_warn(Self::commits).flatten());
        let live = summary
            .as_ref()
            .zip(counted.as_ref())
            .filter(|_| self.record.work.is_none());
        let conflicts = live
            .and_then(|(summary, commits)| self.or_warn(|task| task.conflicts(summary, commits)));
        let (record, address) = (&self.record, self.record.terminal.as_ref());
        let view = TaskView {
            branch: record.branch.clone(),
            base: record.base.clone(),
            path: self.path().to_string_lossy().into(),
            terminal: address.map(|address| with_own_host(address.name.clone())),
            status: activity.status,
            exit_code: activity.exit_code,
            ahead: counted.as_ref().map(|commits| commits.ahead),
            behind: counted.as_ref().and_then(|commits| commits.behind),
            dirty: summary.map(|summary| !summary.changed.is_empty()),
            more_conflicts: conflicts
                .as_ref()
                .map_or(0, |all| all.len().saturating_sub(MAX_CONFLICTS)),
            conflicts: conflicts.map(|all| all.into_iter().take(MAX_CONFLICTS).collect()),
            port: record.port.filter(|_| !record.has_ended()),
            head: counted.map(|commits| commits.head),
            socket: address.map(|address| address.socket.clone()),
            stage: record.stage,
            last_line: activity.last_line,
            agent: activity.agent,
            attention: activity.attention,
            prompt: activity.prompt,
            is_working: activity.is_working,
        };
        self.warnings.extend(self.resume_hint());
        if view.status == TaskStatus::Lost {
            self.warn(
                self.hint("resume")
                    .because("it was lost with its tmux server"),
            );
        }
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

    /// Where its branch is, for a task whose `git status` does not say.
    fn commits(&self) -> Result<Option<Commits>> {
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
        let lacking = self
            .repo()
            .git("rev-list --count", &[&from, &format!("^{to}"), "--"]);
        let behind = record.work.is_none().then(|| lacking.line()).transpose()?;
        Ok(head.map(|head| Commits {
            head,
            ahead: commits.lines().count() as u64,
            behind: behind.and_then(|count| count.parse().ok()),
        }))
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
            Stage::Keeping => ("complete", "it is committed, and not yet removed"),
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
