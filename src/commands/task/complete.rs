//! `task complete`.

use std::time::Duration;

use nix::sys::signal::Signal;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ScriptReply, show_on_terminal};
use crate::commands::{Call, Printed, Request, ToolOutput};
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{GitTimeout, ShowProgress, TaskComplete, TaskStore};

/// How long a call that Ctrl-C interrupts gets to put the worktree's files back. The next command
/// finishes whatever is not tidied up by then.
const INTERRUPT_GRACE: Duration = Duration::from_secs(3);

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
        let store = TaskStore::open(context, GitTimeout::of_flag(self.timeout))?;
        let mut conflicts = Vec::new();
        let reply = match self.complete(&store, progress) {
            Ok(mut task) => ScriptReply::done(&mut task, Status::Merged)?
                .with_next([context.hints.command(["task", "ls"])]),
            Err(mut failure) => {
                conflicts.append(&mut failure.conflicts);
                ScriptReply::failed(*failure)
            }
        };
        Ok(reply.map(|mut script| {
            let conflicts = script.about.bounded("conflicts", conflicts, None);
            CompleteReply { script, conflicts }
        }))
    }
}
