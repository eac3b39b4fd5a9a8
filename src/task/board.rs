//! A repository's tasks for the dashboard, which lists them too often to run git each time.

use std::path::{Path, PathBuf};

use super::git::GitTimeout;
use super::record::Stage;
use super::repo::WORKTREES;
use super::store::{Task, TaskStore};
use crate::core::Context;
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
    pub status: TaskStatus,
    pub exit_code: Option<i32>,
    pub ahead: Option<u64>,
    pub dirty: Option<bool>,
    /// The question that its agent is waiting on.
    pub question: Option<Prompt>,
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
            dirty: view.dirty,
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
            is_starting: record.stage < Stage::Started,
            ..Card::default()
        }
    }
}
