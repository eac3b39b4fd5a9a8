//! Where tasks are kept: `pairmux/` in the git directory, which every worktree shares.
//!
//! `tasks/KEY/` holds a live task and `ended/KEY/N/` the Nth past one of that name.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;

use super::git::GitTimeout;
use super::record::{Record, Stage};
use super::repo::{Repo, WORKTREES};
use super::{name, short_list};
use crate::core::Context;
use crate::model::{Error, ErrorKind, Hint, Result, sha256_hex};
use crate::sys::{Lock, private_dir};

/// Long enough for a git that a killed command left behind to finish.
const TASK_TIMEOUT: Duration = Duration::from_secs(20);
/// Many other starts may be queued for the layout lock, each checking out a large tree.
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
    pub fn open(context: &Context, timeout: GitTimeout) -> Result<Self> {
        let repo = Repo::discover(context.repository.clone(), timeout)?;
        Ok(Self {
            dir: repo.common.join("pairmux"),
            context: context.clone(),
            repo,
        })
    }

    /// The same for a command that has `--repo`.
    pub fn open_in(context: &Context, repo: Option<PathBuf>, timeout: GitTimeout) -> Result<Self> {
        let mut context = context.clone();
        context.repository = repo.or(context.repository);
        Self::open(&context, timeout)
    }

    /// `pairmux task WORDS...`, with `--repo` if the caller is not in the repository.
    pub fn hint<'w>(&self, words: impl IntoIterator<Item = &'w str>) -> Hint {
        let hint = self.context.hints.command(["task"]).args(words);
        match self.context.repository {
            Some(_) => hint.args(["--repo", &*self.repo.root.to_string_lossy()]),
            None => hint,
        }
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

    /// The directories for ended tasks of this name, in the order in which they are used.
    fn ended_dirs(&self, branch: &str) -> impl Iterator<Item = PathBuf> + use<> {
        let parent = self.dir.join("ended").join(key(branch));
        (1..).map(move |number: u64| parent.join(number.to_string()))
    }

    /// An error whose hint is to list the tasks.
    fn error(&self, kind: ErrorKind, message: &str) -> Error {
        Error::new(kind, message).with_hint(self.hint(["ls"]))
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
        let dirs = self.ended_dirs(branch).take_while(|dir| dir.exists());
        dirs.filter_map(|dir| self.load(dir).transpose()).collect()
    }

    /// The live task of this name, or else the last that had it.
    pub fn latest(&self, branch: &str) -> Result<Task<'_>> {
        let found = match self.live(branch)? {
            None => self.ended(branch)?.pop(),
            live => live,
        };
        found.ok_or_else(|| {
            let known = match &self.branches()[..] {
                [] => "there are none".into(),
                names => format!("there are: {}", short_list(names)),
            };
            let message = format!("no task is called {branch}; {known}");
            self.error(ErrorKind::NoTerminal, &message)
        })
    }

    /// The names of the live tasks.
    pub fn branches(&self) -> Vec<String> {
        let tasks = self.all().0.into_iter();
        tasks.map(|task| task.record.branch).collect()
    }

    /// Locks a live task, which gives the caller the sole right to change it.
    pub fn claim(&self, branch: &str) -> Result<(Task<'_>, Lock)> {
        let report = self.latest(branch)?.hint("report");
        let Some(lock) = self.lock_task(branch, TASK_TIMEOUT)? else {
            let message = format!("another command is working on {branch}");
            return Err(Error::new(ErrorKind::Busy, message).with_hint(report));
        };
        let task = self.latest(branch)?;
        if task.dir == self.live_dir(branch) {
            return Ok((task, lock));
        }
        let fate = match (task.record.stage, &task.record.recovery_ref) {
            (Stage::Merged, _) => format!("merged into {}", task.record.base),
            (Stage::Kept, _) => "completed, and its branch is kept".into(),
            (_, Some(saved)) => format!("aborted, and its work is in {saved}"),
            (_, None) => "aborted".into(),
        };
        let message = format!("the task {branch} has already been {fate}");
        Err(Error::new(ErrorKind::NoTerminal, message).with_hint(report))
    }

    fn lock(&self, name: &str, timeout: Duration) -> Result<Option<Lock>> {
        self.context.require_access()?;
        let locks = self.dir.join("locks");
        private_dir(&locks)?;
        self.context
            .lock(&locks.join(name), self.repo.timeout.cap(timeout))
    }

    pub fn lock_task(&self, branch: &str, timeout: Duration) -> Result<Option<Lock>> {
        self.lock(&key(branch), timeout)
    }

    /// The lock that is held while a task is merged into `base`.
    pub fn lock_base(&self, base: &str, timeout: Duration) -> Result<Option<Lock>> {
        self.lock(&format!("base-{}", key(base)), timeout)
    }

    /// The lock for choosing names and for adding or removing worktrees, which git cannot do in
    /// parallel.
    pub fn lock_layout(&self) -> Result<Lock> {
        let message = "other commands are still adding or removing worktrees";
        let lock = self.lock("layout", LAYOUT_TIMEOUT)?;
        lock.ok_or_else(|| self.error(ErrorKind::Busy, message))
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

    /// An id that no other task has, even one of the same name.
    pub fn id(&self) -> String {
        let record = &self.record;
        let digest = key(&format!("{} {}", record.branch, record.created_at));
        let time = record.created_at.strftime("%Y%m%d-%H%M%S");
        format!("{time}-{digest:.6}")
    }

    /// `pairmux task VERB BRANCH`
    pub fn hint(&self, verb: &str) -> Hint {
        self.store.hint([verb, &self.record.branch])
    }

    /// `git -C WORKTREE WORDS...`
    pub fn git_hint<'w>(&self, words: impl IntoIterator<Item = &'w str>) -> Hint {
        let git = Hint::from("git -C").args([&*self.path().to_string_lossy()]);
        git.args(words).on_own_host()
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

    /// Moves the task to `ended/`, which frees its name and keeps its record and log.
    pub fn archive(&mut self) -> Result<()> {
        // Killed commands leave their scratch files.
        for stray in entries(&self.dir) {
            let name = stray.file_name().unwrap_or_default();
            if name.as_encoded_bytes().starts_with(b".tmp") {
                let _ = fs::remove_dir_all(&stray).or_else(|_| fs::remove_file(&stray));
            }
        }
        let mut dirs = self.store.ended_dirs(&self.record.branch);
        let dir = dirs.find(|dir| !dir.exists()).unwrap_or_default();
        private_dir(dir.parent().unwrap_or(&dir))?;
        fs::rename(&self.dir, &dir)
            .with_context(|| format!("cannot move {}", self.dir.display()))?;
        self.dir = dir;
        Ok(())
    }
}
