//! `task start`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ScriptReply, show_on_terminal};
use crate::commands::answer::AnswerReply;
use crate::commands::{Call, Printed, Request, ToolOutput};
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{GitTimeout, ShowProgress, TaskStart, TaskStore, short_list};

#[derive(Default, Serialize, JsonSchema)]
pub struct StartReply {
    /// The task's terminal, and the agent's screen if it did not take the prompt.
    #[serde(flatten)]
    agent: AnswerReply,
    #[serde(flatten)]
    pub script: ScriptReply,
    /// The ignored files of your checkout that the worktree lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_copied: Vec<String>,
}

impl Body for StartReply {
    fn plain(&self) -> Plain<'_> {
        let (agent, script) = (self.agent.plain(), self.script.plain());
        Plain {
            terminal: agent.terminal,
            mode: agent.mode,
            summary: agent.summary + &script.summary,
            ..script
        }
    }
}

impl Request for TaskStart {
    type Body = StartReply;

    fn execute(self, context: &Context) -> Result<Reply<StartReply>> {
        self.run(context, &|_| {})
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        Ok(self.run(call.context, &show_on_terminal)?.into())
    }

    fn run_as_tool(self, context: &Context, progress: ShowProgress<'_>) -> Result<ToolOutput> {
        Ok(self.run(context, progress)?.into())
    }
}

impl TaskStart {
    fn run(mut self, context: &Context, progress: ShowProgress<'_>) -> Result<Reply<StartReply>> {
        if self.prompt == "-" {
            self.prompt = read_prompt(context)?;
        }
        self.check()?;
        let store =
            TaskStore::open_in(context, self.repo.take(), GitTimeout::of_flag(self.timeout))?;
        self = self.with_defaults(&store)?;
        let mut task = match self.start(&store, progress) {
            Ok(task) => task,
            Err(failure) if failure.error.is_usage() => return Err(failure.error),
            Err(mut failure) => {
                let agent = AnswerReply::refused(failure.refused.take());
                return Ok(ScriptReply::failed(*failure).map(|script| StartReply {
                    agent,
                    script,
                    not_copied: Vec::new(),
                }));
            }
        };
        // The task is running by now, so a failure to list these is no reason to fail.
        let not_copied = task.not_copied().unwrap_or_default();
        if !not_copied.is_empty() {
            task.warn(format!(
                "ignored files that were not copied: {}; .worktreeinclude names the ones to copy",
                short_list(&not_copied)
            ));
        }
        let mut reply = ScriptReply::done(&mut task, Status::Created)?;
        let not_copied = reply.body.about.bounded("not_copied", not_copied, None);
        let mut agent = AnswerReply::default();
        if let Some(terminal) = &task.record.terminal {
            let layer = terminal.layer(context)?;
            let label = layer.label(&terminal.name);
            // An interactive agent never exits, so a plain `wait` waits for the end of its turn.
            let done = self.agent.is_none().then_some("--done");
            reply
                .next
                .push(layer.hints.command(["wait", &label]).args(done));
            agent.shown.name.terminal = Some(label);
        }
        reply.next.push(task.hint("report"));
        Ok(reply.map(|script| StartReply {
            agent,
            script,
            not_copied,
        }))
    }
}

fn read_prompt(context: &Context) -> Result<String> {
    let text = String::from_utf8(context.read_input()?);
    let text =
        text.map_err(|_| Error::bad_args("the prompt is not UTF-8").with_hint("save it as UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').trim_end();
    Ok(text.replace("\r\n", "\n"))
}
