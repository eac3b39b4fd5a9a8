//! An error from a task command, with the details that its reply carries.

use super::{TaskView, short_list};
use crate::agent::{AgentFailure, Refused};
use crate::core::Output;
use crate::model::{Error, ErrorKind, Hint};

pub type TaskResult<T> = std::result::Result<T, Box<TaskFailure>>;

pub struct TaskFailure {
    pub error: Error,
    /// The task, if it is still there.
    pub task: Option<TaskView>,
    /// What a failed script or agent printed, and its exit code.
    pub output: Option<Output>,
    pub exit_code: Option<i32>,
    /// The files that conflict with the base.
    pub conflicts: Vec<String>,
    /// The agent has been asked to resolve them.
    pub was_told: bool,
    /// Where the work of a task that was removed is saved.
    pub recovery_ref: Option<String>,
    /// The agent's screen, if it did not take the prompt.
    pub refused: Option<Box<Refused>>,
}

impl TaskFailure {
    /// E_CONFLICT, with the message "`what` in: `files`".
    pub(super) fn conflict(what: &str, files: Vec<String>, hint: Hint) -> Box<Self> {
        let message = format!("{what} in: {}", short_list(&files));
        let mut failure =
            Box::<Self>::from(Error::new(ErrorKind::Conflict, message).with_hint(hint));
        failure.conflicts = files;
        failure
    }
}

impl From<Error> for Box<TaskFailure> {
    fn from(error: Error) -> Self {
        Box::new(TaskFailure {
            error,
            task: None,
            output: None,
            exit_code: None,
            conflicts: Vec::new(),
            was_told: false,
            recovery_ref: None,
            refused: None,
        })
    }
}

impl From<anyhow::Error> for Box<TaskFailure> {
    fn from(error: anyhow::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<AgentFailure> for Box<TaskFailure> {
    fn from(AgentFailure { error, refused }: AgentFailure) -> Self {
        let mut failure = Self::from(error);
        failure.refused = refused;
        failure
    }
}
