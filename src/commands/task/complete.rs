//! `task complete`.

use std::time::Duration;

use nix::sys::signal::Signal;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ScriptReply, show_on_terminal};
use crate::commands::{Call, Printed, Request, ToolOutput};
use crate::core::Context;
use crate::model::{Error, Hint, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{GitTimeout, ShowProgress, Stage, Task, TaskComplete, TaskFailure, TaskStore};

/// How long a call that Ctrl-C interrupts gets to put the worktree's files back. The next command
/// finishes whatever is not tidied up by then.
const INTERRUPT_GRACE: Duration = Duration::from_secs(3);

#[derive(Default, Serialize, JsonSchema)]
pub struct CompleteReply {
    #[serde(flatten)]
    pub script: ScriptReply,
    /// The files that conflict with the base.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
}

impl CompleteReply {
    pub(super) fn done(task: &mut Task<'_>, status: Status) -> Result<Reply<Self>> {
        Ok(ScriptReply::done(task, status)?.map(|script| Self {
            script,
            conflicts: Vec::new(),
        }))
    }

    pub(super) fn failed(mut failure: TaskFailure) -> Reply<Self> {
        let conflicts = std::mem::take(&mut failure.conflicts);
        ScriptReply::failed(failure).map(|mut script| {
            let conflicts = script.about.bounded("conflicts", conflicts, None);
            Self { script, conflicts }
        })
    }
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
        if self.squash && self.no_merge {
            return Err(Error::usage("--squash and --no-merge exclude each other"));
        }
        let timeout = GitTimeout::of_flag(self.timeout);
        let store = TaskStore::open_in(context, self.repo.clone(), timeout)?;
        let mut task = match self.complete(&store, progress) {
            Ok(task) => task,
            Err(failure) => return Ok(CompleteReply::failed(*failure)),
        };
        let (status, next) = match task.record.stage {
            Stage::Keeping | Stage::Kept => {
                let push = Hint::from("git push --set-upstream origin").args([&*self.branch]);
                (Status::Kept, push.because("for a pull request"))
            }
            _ => (Status::Merged, store.hint(["ls"])),
        };
        Ok(CompleteReply::done(&mut task, status)?.with_next([next]))
    }
}
