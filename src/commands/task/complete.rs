//! `task complete`.

use std::time::Duration;

use nix::sys::signal::Signal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ScriptReply, reply_about, show_on_terminal};
use crate::commands::{Call, Printed, Request, ToolOutput};
use crate::core::Context;
use crate::model::{Result, Span};
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{Completion, ShowProgress, TaskStore};

/// How long a call that Ctrl-C interrupts gets to put the worktree's files back. The next command
/// finishes whatever is not tidied up by then.
const INTERRUPT_GRACE: Duration = Duration::from_secs(3);

/// Test a task, merge it into its base, and remove it
///
/// The test runs on the result of the merge, and exactly that lands. After a failed test or a
/// conflict, the base, your checkout and the task are as they were.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskComplete {
    /// The task's branch
    pub branch: String,
    /// A shell command that must pass in the worktree
    #[arg(long, value_name = "COMMAND")]
    pub test: Option<String>,
    /// The message for what is still uncommitted [default: agent: BRANCH]
    #[arg(long, value_name = "TEXT")]
    pub message: Option<String>,
    /// How long the test may take; 0 for no limit [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct CompleteReply {
    #[serde(flatten)]
    pub script: ScriptReply,
    /// The files that conflict with the base.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<String>,
}

impl Body for CompleteReply {
    fn plain(&self) -> Plain<'_> {
        self.script.plain()
    }
}

impl Request for TaskComplete {
    type Body = CompleteReply;

    fn execute(self, context: &Context) -> Result<Reply<CompleteReply>> {
        self.run(context, &|_| {})
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        let context = call.cancelled_by(&[Signal::SIGINT, Signal::SIGTERM], |signal| {
            std::thread::sleep(INTERRUPT_GRACE);
            std::process::exit(128 + signal as i32);
        })?;
        Ok(self.run(&context, &show_on_terminal)?.into())
    }

    fn run_as_tool(self, context: &Context, progress: ShowProgress<'_>) -> Result<ToolOutput> {
        Ok(self.run(context, progress)?.into())
    }
}

impl TaskComplete {
    fn run(self, context: &Context, progress: ShowProgress<'_>) -> Result<Reply<CompleteReply>> {
        let Self {
            branch,
            test,
            message,
            timeout,
        } = self;
        let store = TaskStore::open(context)?;
        Ok(
            match (Completion {
                branch,
                test,
                message,
                timeout,
            })
            .run(&store, progress)
            {
                Ok(mut task) => reply_about(&mut task, Status::Merged)?
                    .map(|about| CompleteReply {
                        script: ScriptReply::done(about),
                        conflicts: Vec::new(),
                    })
                    .with_next([context.hints.command(["task", "ls"])]),
                Err(mut failure) => {
                    let body = CompleteReply {
                        script: ScriptReply::failed(&mut failure),
                        conflicts: failure.conflicts,
                    };
                    Reply::failed(failure.error, body)
                }
            },
        )
    }
}
