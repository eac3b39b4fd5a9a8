//! Starting a task: a branch, a worktree and an agent, or none of them.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::failure::TaskResult;
use super::launch::Worker;
use super::record::{Record, Stage, VERSION};
use super::store::{Task, TaskStore};
use super::{ShowProgress, name};
use crate::model::{Error, ErrorKind, Result, Span};
use crate::sys::{self, Lock, ProcessId};

/// Linux's limit for one argument, with room to spare.
const MAX_PROMPT: usize = 120 << 10;

/// Start an agent on a branch and worktree of its own
///
/// The worktree is .worktrees/BRANCH. Files named in .worktreeinclude are copied in, then --setup
/// runs, then the agent. If it is interrupted, the same command resumes it.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskStart {
    /// What the agent is to do; - reads it from standard input
    pub prompt: String,
    /// The new branch, which is the task's name [default: made from the prompt]
    #[arg(long)]
    pub branch: Option<String>,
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
    /// Run this with the prompt as its last argument [default: $PAIRMUX_AGENT_COMMAND, else claude -p]
    #[arg(long = "cmd")]
    pub command: Option<String>,
    /// A shell command to run in the worktree first
    #[arg(long, value_name = "COMMAND")]
    pub setup: Option<String>,
    /// How long the set-up, each call of git and each wait for a lock may take; 0 for no limit
    /// [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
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
        self.branch.as_deref().map_or(Ok(()), name::check)
    }

    /// Creates the task, or resumes the one that the same request left half started.
    pub fn start<'a>(
        &self,
        store: &'a TaskStore,
        progress: ShowProgress<'_>,
    ) -> TaskResult<Task<'a>> {
        store.repo.require_recent_git()?;
        let resumed = self.resume(store)?;
        let base = match resumed {
            Some(_) => Default::default(),
            None => store.repo.choose_base(self.base.as_deref())?,
        };
        let worker = Worker::choose(self)?;
        let (mut task, lock) = match resumed {
            Some(resumed) => resumed,
            None => self.reserve(store, base)?,
        };
        if let Err(error) = self.prepare(&mut task, &lock, progress) {
            return Err(task.roll_back(error, &lock));
        }
        task.launch(&worker, &lock)?;
        Ok(task)
    }

    /// Takes over the task that this same command left half started, if there is one.
    fn resume<'a>(&self, store: &'a TaskStore) -> Result<Option<(Task<'a>, Lock)>> {
        let is_ours = |record: &Record| {
            record.is_half_started()
                && record.prompt == self.prompt
                && record.agent == self.agent
                && self.branch.iter().all(|branch| *branch == record.branch)
                && self.base.iter().all(|base| {
                    base == "HEAD" || base.trim_start_matches("refs/heads/") == record.base
                })
        };
        for found in store.all().0.iter().filter(|task| is_ours(&task.record)) {
            let (mut task, lock) = match store.claim(&found.record.branch) {
                Err(error) if error.kind == ErrorKind::NoTerminal => continue,
                claimed => claimed?,
            };
            if is_ours(&task.record) {
                task.record.starter = this_process();
                task.save()?;
                return Ok(Some((task, lock)));
            }
        }
        Ok(None)
    }

    /// Takes the name that was asked for, or the first free one that the prompt gives.
    fn reserve<'a>(
        &self,
        store: &'a TaskStore,
        (base, origin): (String, String),
    ) -> Result<(Task<'a>, Lock)> {
        let _layout = store.lock_layout()?;
        let mut taken = store.repo.branches()?;
        taken.extend(store.branches());
        let mut generated = name::for_prompt(&self.prompt);
        let (branch, lock) = loop {
            let given = self.branch.clone();
            let branch = given.or_else(|| generated.next()).unwrap_or_default();
            let path = store.worktree_path(&branch);
            let clash = taken.iter().find(|other| name::clash(other, &branch));
            let obstacle = if let Some(other) = clash {
                format!("there is a task or a branch called {other}")
            } else if path.symlink_metadata().is_ok() {
                format!("{} exists", path.display())
            } else if self.branch.is_none() && !store.ended(&branch)?.is_empty() {
                continue;
            } else if let Some(lock) = store.lock_task(&branch, Duration::from_millis(100))? {
                break (branch, lock);
            } else {
                "another command is working on it".into()
            };
            if self.branch.is_some() {
                let message = format!("the name {branch} is in use: {obstacle}");
                let hint = "choose another --branch, or leave it out to have one made";
                return Err(Error::new(ErrorKind::Exists, message).with_hint(hint));
            }
        };
        store.repo.hide_worktrees()?;
        let record = Record {
            version: VERSION,
            branch,
            base,
            origin,
            prompt: self.prompt.clone(),
            agent: self.agent.clone(),
            created_at: jiff::Timestamp::now(),
            starter: this_process(),
            ..Record::default()
        };
        Ok((store.create(record)?, lock))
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

fn this_process() -> Option<ProcessId> {
    sys::process(std::process::id() as i32).map(|process| process.id())
}

impl Task<'_> {
    fn check_out(&mut self, lock: &Lock) -> Result<()> {
        self.clear_half_checkout(lock)?;
        let (repo, record) = (self.repo(), &self.record);
        let _layout = self.store.lock_layout()?;
        if repo.tip(&record.branch)?.is_none() {
            let create = repo.git("branch --no-track", &[&record.branch, &record.origin]);
            create.finishing(lock).run()?;
        }
        if self.worktree()?.is_none() {
            let add = repo.git("worktree add --quiet", &[]).args([self.path()]);
            add.args([&record.branch]).finishing(lock).run()?;
        }
        Ok(())
    }
}
