//! Where tasks are kept: `pairmux/` in the git directory, which every worktree shares.
//!
//! `tasks/KEY/` holds a live task and `ended/KEY/N/` the Nth past one of that name.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;

use super::record::{Record, Stage};
use super::repo::{Repo, WORKTREES};
use super::{name, some_of};
use crate::core::Context;
use crate::model::{Error, ErrorKind, Hint, Result, sha256_hex};
use crate::sys::{Lock, private_dir};

/// Long enough for a git that a killed command left behind to finish.
const TASK_TIMEOUT: Duration = Duration::from_secs(20);
/// Many starts may be ahead, each checking out a large tree.
const LAYOUT_TIMEOUT: Duration = Duration::from_secs(600);

/// The tasks of the caller's repository.
pub struct TaskStore {
    pub repo: Repo,
    pub context: Context,
    dir: PathBuf,
}

/// A task, live or ended.
pub struct Task<'a> {
    pub store: &'a TaskStore,
    pub record: Record,
    /// Its record, log and scratch files.
    pub dir: PathBuf,
    /// Things that the reply should mention.
    pub warnings: Vec<Hint>,
}

fn key(branch: &str) -> String {
    sha256_hex(branch.as_bytes())[..20].into()
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

impl TaskStore {
    pub fn open(context: &Context) -> Result<Self> {
        let repo = Repo::discover(context.repository.clone())?;
        Ok(Self {
            dir: repo.common.join("pairmux"),
            context: context.clone(),
            repo,
        })
    }

    fn load(&self, dir: PathBuf) -> Result<Option<Task<'_>>> {
        Ok(Record::read(&dir)?.map(|record| self.task(record, dir)))
    }

    fn task(&self, record: Record, dir: PathBuf) -> Task<'_> {
        Task {
            store: self,
            record,
            dir,
            warnings: Vec::new(),
        }
    }

    fn live_dir(&self, branch: &str) -> PathBuf {
        self.dir.join("tasks").join(key(branch))
    }

    fn ended_dir(&self, branch: &str, number: usize) -> PathBuf {
        self.dir.join(format!("ended/{}/{number}", key(branch)))
    }

    pub fn create(&self, record: Record) -> Result<Task<'_>> {
        let dir = self.live_dir(&record.branch);
        private_dir(&dir)?;
        record.write(&dir)?;
        Ok(self.task(record, dir))
    }

    pub fn live(&self, branch: &str) -> Result<Option<Task<'_>>> {
        name::check(branch)?;
        self.load(self.live_dir(branch))
    }

    /// The live tasks, oldest first, and what is wrong with any record that cannot be read.
    pub fn all(&self) -> (Vec<Task<'_>>, Vec<Error>) {
        let (mut tasks, mut faults) = (Vec::new(), Vec::new());
        for dir in entries(&self.dir.join("tasks")) {
            match self.load(dir) {
                Ok(task) => tasks.extend(task),
                Err(fault) => faults.push(fault),
            }
        }
        tasks.sort_by_key(|task| task.record.created_at);
        (tasks, faults)
    }

    /// The past tasks of this name, oldest first.
    pub fn ended(&self, branch: &str) -> Result<Vec<Task<'_>>> {
        let dirs = (1..).map(|number| self.ended_dir(branch, number));
        let tasks = dirs
            .take_while(|dir| dir.exists())
            .map(|dir| self.load(dir));
        tasks.filter_map(Result::transpose).collect()
    }

    /// The live task of this name, or else the last that had it.
    pub fn latest(&self, branch: &str) -> Result<Task<'_>> {
        match self.live(branch)? {
            Some(task) => Ok(task),
            None => self
                .ended(branch)?
                .pop()
                .ok_or_else(|| self.no_task(branch)),
        }
    }

    fn no_task(&self, branch: &str) -> Error {
        let names = Vec::from_iter(self.all().0.into_iter().map(|task| task.record.branch));
        let known = match names.is_empty() {
            true => "there are none".into(),
            false => format!("there are: {}", some_of(&names)),
        };
        Error::new(
            ErrorKind::NoTerminal,
            format!("no task is called {branch}; {known}"),
        )
        .with_hint(self.context.hints.command(["task", "ls"]))
    }

    /// A live task, with the sole right to change it.
    pub fn claim(&self, branch: &str) -> Result<(Task<'_>, Lock)> {
        self.latest(branch)?;
        let lock = self.lock_task(branch, TASK_TIMEOUT)?.ok_or_else(|| {
            Error::new(
                ErrorKind::Busy,
                format!("another command is at work on {branch}"),
            )
            .with_hint(self.context.hints.command(["task", "report", branch]))
        })?;
        let task = self.latest(branch)?;
        if task.dir == self.live_dir(branch) {
            return Ok((task, lock));
        }
        let fate = match (task.record.stage, &task.record.recovery_ref) {
            (Stage::Merged, _) => format!("merged into {}", task.record.base),
            (_, Some(saved)) => format!("aborted, and its work is in {saved}"),
            (_, None) => "aborted".into(),
        };
        let message = format!("the task {branch} has already been {fate}");
        Err(Error::new(ErrorKind::NoTerminal, message).with_hint(task.hint("report")))
    }

    fn lock(&self, name: &str, timeout: Duration) -> Result<Option<Lock>> {
        let locks = self.dir.join("locks");
        private_dir(&locks)?;
        self.context.lock(&locks.join(name), timeout)
    }

    pub fn lock_task(&self, branch: &str, timeout: Duration) -> Result<Option<Lock>> {
        self.lock(&key(branch), timeout)
    }

    /// The turn to merge into `base`.
    pub fn lock_base(&self, base: &str, timeout: Duration) -> Result<Option<Lock>> {
        self.lock(&format!("base-{}", key(base)), timeout)
    }

    /// The right to choose names, and to add and remove worktrees, which git cannot do in parallel.
    pub fn lock_layout(&self) -> Result<Lock> {
        self.lock("layout", LAYOUT_TIMEOUT)?.ok_or_else(|| {
            Error::new(
                ErrorKind::Busy,
                "other commands are still adding or removing worktrees",
            )
            .with_hint(self.context.hints.command(["task", "ls"]))
        })
    }

    /// Keeps the output of the last set-up that failed, since its task is gone.
    pub fn failed_setup_log(&self) -> PathBuf {
        self.dir.join("failed-setup.log")
    }

    pub fn worktree_path(&self, branch: &str) -> PathBuf {
        self.repo.root.join(WORKTREES).join(branch)
    }
}

impl<'a> Task<'a> {
    pub fn repo(&self) -> &'a Repo {
        &self.store.repo
    }

    pub fn path(&self) -> PathBuf {
        self.store.worktree_path(&self.record.branch)
    }

    /// Tells this task from all others, also of its name.
    pub fn id(&self) -> String {
        let record = &self.record;
        let digest = key(&format!("{} {}", record.branch, record.created_at));
        format!(
            "{}-{}",
            record.created_at.strftime("%Y%m%d-%H%M%S"),
            &digest[..6]
        )
    }

    /// `pairmux task VERB BRANCH`
    pub fn hint(&self, verb: &str) -> Hint {
        self.store
            .context
            .hints
            .command(["task", verb, &self.record.branch])
    }

    pub fn warn(&mut self, warning: impl Into<Hint>) {
        self.warnings.push(warning.into());
    }

    pub fn save(&self) -> Result<()> {
        self.record.write(&self.dir)
    }

    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.record.stage = stage;
        self.save()
    }

    /// Frees the name, and keeps the record and the log.
    pub fn archive(&mut self) -> Result<()> {
        // Killed commands leave their scratch files.
        for stray in entries(&self.dir) {
            if stray
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp"))
            {
                let _ = fs::remove_dir_all(&stray).or_else(|_| fs::remove_file(&stray));
            }
        }
        let mut places = (1..).map(|number| self.store.ended_dir(&self.record.branch, number));
        let place = places.find(|place| !place.exists()).unwrap_or_default();
        private_dir(place.parent().unwrap_or(&place))?;
        fs::rename(&self.dir, &place)
            .with_context(|| format!("cannot move {}", self.dir.display()))?;
        self.dir = place;
        Ok(())
    }
}
