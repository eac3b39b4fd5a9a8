//! An error from a task command, with the details that its reply carries.

use super::TaskView;
use crate::agent::{AgentFailure, Refused};
use crate::core::Output;
use crate::model::Error;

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
    /// Where the work of a task that was removed is saved.
    pub recovery_ref: Option<String>,
    /// The agent's screen, if it did not take the prompt.
    pub refused: Option<Box<Refused>>,
}

impl From<Error> for Box<TaskFailure> {
    fn from(error: Error) -> Self {
        Box::new(TaskFailure {
            error,
            task: None,
            output: None,
            exit_code: None,
            conflicts: Vec::new(),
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
