//! A repository's tasks for the dashboard, which lists them too often to run git each time.

use std::path::{Path, PathBuf};

use super::defaults::Defaults;
use super::git::GitTimeout;
use super::launch::configured_command;
use super::record::Stage;
use super::repo::WORKTREES;
use super::store::{Task, TaskStore};
use crate::core::topology::branch_at;
use crate::core::{Attention, Context};
use crate::model::Result;
use crate::status::Prompt;
use crate::task::TaskStatus;

/// The tasks of one repository.
pub struct Board(TaskStore);

/// One task's row. The fields from `status` on are empty until [`Board::examine`] fills them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    pub repository: PathBuf,
    pub branch: String,
    pub base: String,
    pub prompt: String,
    /// The `token` of its terminal.
    pub token: Option<String>,
    pub is_starting: bool,
    pub port: Option<u16>,
    pub status: TaskStatus,
    pub exit_code: Option<i32>,
    pub ahead: Option<u64>,
    pub behind: Option<u64>,
    pub dirty: Option<bool>,
    pub conflicts: Vec<String>,
    pub last_line: String,
    pub attention: Attention,
    /// The question that its agent is waiting on.
    pub question: Option<Prompt>,
}

/// What the tasks of a repository get by default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    /// The main checkout, and the one that new tasks start from, with its branch.
    pub root: PathBuf,
    pub here: PathBuf,
    pub branch: Option<String>,
    pub defaults: Defaults,
    pub is_trusted: bool,
    /// Why `.pairmux.toml` cannot be read.
    pub fault: Option<String>,
    /// The agent's command if neither the caller nor the repository names one.
    pub fallback_command: Option<String>,
}

/// The main checkout, if `dir` is where a task's worktree would be.
pub fn checkout_of(dir: &Path) -> Option<&Path> {
    dir.ancestors()
        .find(|dir| dir.ends_with(WORKTREES))?
        .parent()
}

impl Board {
    pub fn open(context: &Context) -> Result<Self> {
        TaskStore::open(context, GitTimeout::LISTING).map(Self)
    }

    pub fn repository(&self) -> &Path {
        &self.0.repo.root
    }

    /// Like [`Board::cards`], this reads only files.
    pub fn project(&self) -> Project {
        let (repo, read) = (&self.0.repo, self.0.defaults());
        let defaults = read.clone().unwrap_or_default();
        Project {
            root: repo.root.clone(),
            here: repo.here.clone(),
            branch: branch_at(&repo.here),
            is_trusted: self.0.is_trusted(&defaults),
            defaults,
            fault: read.err().map(|error| error.message),
            fallback_command: configured_command().ok(),
        }
    }

    /// The live tasks, from their records alone.
    pub fn cards(&self) -> Vec<Card> {
        self.0.all().0.iter().map(Task::card).collect()
    }

    /// The same card, with what git and the task's terminal say.
    pub fn examine(&self, card: &Card) -> Result<Card> {
        let view = self.0.latest(&card.branch)?.view()?;
        Ok(Card {
            status: view.status,
            exit_code: view.exit_code,
            ahead: view.ahead,
            behind: view.behind,
            dirty: view.dirty,
            conflicts: view.conflicts.unwrap_or_default(),
            last_line: view.last_line,
            attention: view.attention,
            question: view.prompt.filter(|_| view.is_working),
            ..card.clone()
        })
    }
}

impl Task<'_> {
    fn card(&self) -> Card {
        let record = &self.record;
        Card {
            repository: self.repo().root.clone(),
            branch: record.branch.clone(),
            base: record.base.clone(),
            prompt: record.prompt.clone(),
            token: record.terminal.as_ref().and_then(|at| at.token.clone()),
            port: record.port,
            is_starting: record.stage < Stage::Started,
            ..Card::default()
        }
    }
}
