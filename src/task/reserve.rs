//! The record with which a start begins: a new one under a free name, or one that was left half
//! started.

use std::time::Duration;

use super::git::refuse;
use super::name;
use super::record::{Record, VERSION};
use super::start::TaskStart;
use super::store::{Task, TaskStore};
use crate::model::{Error, ErrorKind, Hint, Result};
use crate::sys::{self, Lock, ProcessId};

impl TaskStart {
    /// Takes over the task that this same command left half started, if there is one.
    pub(super) fn resume<'a>(&self, store: &'a TaskStore) -> Result<Option<(Task<'a>, Lock)>> {
        let is_ours = |record: &Record| {
            record.is_half_started()
                && record.prompt == self.prompt
                && record.agent == self.agent
                && self.from.is_some() == record.taken_at.is_some()
                && self.name().iter().all(|name| **name == record.branch)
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

    /// A record that says only where a new task begins.
    pub(super) fn beginning(&self, store: &TaskStore) -> Result<Record> {
        let (repo, mut record) = (&store.repo, Record::default());
        (record.base, record.origin) = repo.choose_base(self.base.as_deref())?;
        // A branch that is a live task is reported as a name in use.
        let Some(from) = self
            .from
            .as_ref()
            .filter(|from| !store.branches().contains(from))
        else {
            return Ok(record);
        };
        let Some(tip) = repo.tip(from)? else {
            let hint =
                Hint::from("git branch").because("lists them; git branch NAME START makes one");
            let message = format!("--from takes a local branch, and {from:?} is not one");
            return Err(Error::bad_args(message).with_hint(hint));
        };
        if *from == record.base {
            let message = format!("{from} cannot be both the task and its base");
            return Err(Error::bad_args(message).with_hint("switch to the branch to merge it into"));
        }
        let mut checkouts = repo.checkouts()?.into_iter();
        if let Some(user) = checkouts.find(|each| each.branch.as_ref() == Some(from)) {
            let message = format!("{from} is checked out in {}", user.path.display());
            return refuse(message, "switch that checkout to another branch");
        }
        let Some(fork) = repo
            .git("merge-base", &[&record.origin, &tip])
            .line_if_any()?
        else {
            let message = format!("{from} and {} have no commit in common", record.base);
            return refuse(message, "name another base with --base");
        };
        (record.origin, record.taken_at) = (fork, Some(tip));
        Ok(record)
    }

    /// Takes the name that was asked for, or the first free one that the prompt gives.
    pub(super) fn reserve<'a>(
        &self,
        store: &'a TaskStore,
        beginning: Record,
    ) -> Result<(Task<'a>, Lock)> {
        let _layout = store.lock_layout()?;
        let mut taken = store.repo.branches()?;
        taken.retain(|branch| Some(branch) != self.from.as_ref());
        taken.extend(store.branches());
        let mut generated = name::for_prompt(&self.prompt);
        let (branch, lock) = loop {
            let given = self.name().cloned();
            let branch = given.or_else(|| generated.next()).unwrap_or_default();
            let path = store.worktree_path(&branch);
            let clash = taken.iter().find(|other| name::clash(other, &branch));
            let obstacle = if let Some(other) = clash {
                format!("there is a task or a branch called {other}")
            } else if path.symlink_metadata().is_ok() {
                format!("{} exists", path.display())
            } else if self.name().is_none() && !store.ended(&branch)?.is_empty() {
                continue;
            } else if let Some(lock) = store.lock_task(&branch, Duration::from_millis(100))? {
                break (branch, lock);
            } else {
                "another command is working on it".into()
            };
            if self.name().is_some() {
                let message = format!("the name {branch} is in use: {obstacle}");
                let hint = match self.from {
                    Some(_) => store.hint(["ls"]),
                    None => "choose another --branch, or leave it out to have one made".into(),
                };
                return Err(Error::new(ErrorKind::Exists, message).with_hint(hint));
            }
        };
        store.repo.hide_worktrees()?;
        let record = Record {
            version: VERSION,
            port: store.free_port(&branch),
            branch,
            prompt: self.prompt.clone(),
            agent: self.agent.clone(),
            created_at: jiff::Timestamp::now(),
            starter: this_process(),
            ..beginning
        };
        Ok((store.create(record)?, lock))
    }
}

fn this_process() -> Option<ProcessId> {
    sys::process(std::process::id() as i32).map(|process| process.id())
}
