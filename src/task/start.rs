//! Starting a task: a branch, a worktree and an agent, or none of them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::defaults::unless_blank;
use super::failure::TaskResult;
use super::launch::Worker;
use super::record::Stage;
use super::store::{Task, TaskStore};
use super::{ShowProgress, name};
use crate::model::{Error, Result, Span};
use crate::sys::Lock;

/// Linux's limit for one argument, with room to spare.
const MAX_PROMPT: usize = 120 << 10;

/// Start an agent on a branch and worktree of its own
///
/// The worktree is .worktrees/BRANCH. Files named in .worktreeinclude are copied in, then --setup
/// runs, then the agent. If it is interrupted, the same command resumes it. Defaults come from
/// .pairmux.toml.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskStart {
    /// What the agent is to do; - reads it from standard input
    pub prompt: String,
    /// The new branch, which is the task's name [default: made from the prompt]
    #[arg(long)]
    pub branch: Option<String>,
    /// Take up this existing branch instead; abort leaves it in place
    #[arg(long, value_name = "BRANCH")]
    pub from: Option<String>,
    /// The branch to start from and merge into [default: the current one]
    #[arg(long, value_name = "BRANCH")]
    pub base: Option<String>,
    /// Start an agent that agent ls lists, interactively, and tell it the prompt
    #[arg(long, value_name = "KIND")]
    pub agent: Option<String>,
    /// Accept that agent's folder-trust menu for the worktree
    #[arg(long)]
    #[serde(default)]
    pub trust: bool,
    /// With agent, the command that starts it. Alone, it gets the prompt as its last argument
    /// [default: $PAIRMUX_AGENT_COMMAND, else claude -p]
    #[arg(long = "cmd")]
    pub command: Option<String>,
    /// A shell command to run in the worktree first
    #[arg(long, value_name = "COMMAND")]
    pub setup: Option<String>,
    /// How long the set-up, each call of git and each wait for a lock may take; 0 for no limit
    /// [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
}

impl TaskStart {
    /// Refuses a prompt or a branch that no task could have.
    pub fn check(&self) -> Result<()> {
        if self.prompt.trim().is_empty() {
            return Err(Error::usage("the prompt is empty"));
        }
        if self.prompt.len() > MAX_PROMPT || self.prompt.contains('\0') {
            return Err(
                Error::bad_args("the prompt holds a NUL byte, or is longer than 120 KiB")
                    .with_hint("save it in a file, and ask the agent to read that"),
            );
        }
        if self.from.is_some() && self.name() != self.from.as_ref() {
            return Err(Error::usage("--from and --branch exclude each other"));
        }
        self.name().map_or(Ok(()), |name| name::check(name))
    }

    /// The task's name, if the caller chose it.
    pub(super) fn name(&self) -> Option<&String> {
        self.branch.as_ref().or(self.from.as_ref())
    }

    /// Fills in what the repository's defaults say. Their `cmd` goes with their `agent`, so it is not
    /// used for another.
    pub fn with_defaults(mut self, store: &TaskStore) -> Result<Self> {
        self.command = unless_blank(self.command);
        if self.command.is_none() {
            let default_agent = store.defaults()?.agent;
            self.agent = self.agent.or(default_agent.clone());
            if self.agent == default_agent {
                self.command = store.flag_or_default(None, |file| file.cmd)?;
            }
        }
        self.setup = store.flag_or_default(self.setup, |file| file.setup)?;
        Ok(self)
    }

    /// Creates the task, or resumes the one that the same request left half started.
    pub fn start<'a>(
        &self,
        store: &'a TaskStore,
        progress: ShowProgress<'_>,
    ) -> TaskResult<Task<'a>> {
        store.repo.require_recent_git()?;
        let resumed = self.resume(store)?;
        let beginning = match resumed {
            Some(_) => Default::default(),
            None => self.beginning(store)?,
        };
        let worker = Worker::choose(self)?;
        let (mut task, lock) = match resumed {
            Some(resumed) => resumed,
            None => self.reserve(store, beginning)?,
        };
        if let Err(error) = self.prepare(&mut task, &lock, progress) {
            return Err(task.roll_back(error, &lock));
        }
        task.launch(&worker, &lock)?;
        Ok(task)
    }

    fn prepare(
        &self,
        task: &mut Task<'_>,
        lock: &Lock,
        progress: ShowProgress<'_>,
    ) -> TaskResult<()> {
        if task.record.stage == Stage::Creating {
            task.check_out(lock)?;
            task.enter(Stage::SettingUp)?;
        }
        let worktree = task.require_worktree()?;
        if task.record.stage == Stage::SettingUp {
            task.include_files(&worktree)?;
            if let Some(command) = &self.setup {
                task.run_script("setup", command, self.timeout, progress, lock)?;
            } else if worktree.path.join(".gitmodules").exists() {
                task.warn("the worktree's submodules are empty; --setup 'git submodule update --init' fills them");
            }
            task.enter(Stage::Launching)?;
        }
        Ok(())
    }
}

impl Task<'_> {
    fn check_out(&mut self, lock: &Lock) -> Result<()> {
        self.clear_half_checkout(lock)?;
        let (repo, record) = (self.repo(), &self.record);
        let _layout = self.store.lock_layout()?;
        if repo.tip(&record.branch)?.is_none() {
            let create = repo.git(
                "branch --no-track",
                &[&record.branch, record.first_commit()],
            );
            create.finishing(lock).run()?;
        }
        if self.worktree()?.is_none() {
            let add = repo.git("worktree add --quiet", &[]).args([self.path()]);
            add.args([&record.branch]).finishing(lock).run()?;
        }
        Ok(())
    }
}
