//! `task.json`: the task that a terminal belongs to, for code that has the terminal and no
//! repository.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Journal;

const FILE: &str = "task.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskLink {
    pub branch: String,
    /// The main checkout.
    pub repository: PathBuf,
    /// The task has been completed or aborted.
    pub has_ended: bool,
}

impl Journal {
    pub fn task_link(&self) -> Option<TaskLink> {
        self.read_json(FILE)
    }

    pub fn write_task_link(&self, link: &TaskLink) -> anyhow::Result<()> {
        self.write(FILE, &serde_json::to_vec(link)?)
    }
}
