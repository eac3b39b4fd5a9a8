//! `task start`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ScriptReply, reply_about, show_on_terminal};
use crate::commands::answer::AnswerReply;
use crate::commands::{Call, Printed, Request, ToolOutput};
use crate::core::Context;
use crate::model::{Error, Result, Span};
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{NewTask, ShowProgress, TaskStore};

/// Start an agent on a branch and worktree of its own
///
/// The worktree is .worktrees/BRANCH. Files named in .worktreeinclude are copied in, then --setup
/// runs, then the agent. If it is interrupted, the same command carries on.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskStart {
    /// What the agent is to do; - reads it from standard input
    pub prompt: String,
    /// The new branch, which is the task's name [default: made from the prompt]
    #[arg(long)]
    pub branch: Option<String>,
    /// The branch to start from and merge into [default: the current one]
    #[arg(long, value_name = "BRANCH")]
    pub base: Option<String>,
    /// Start claude, codex or gemini interactively, and tell it the prompt
    #[arg(long, value_name = "KIND")]
    pub agent: Option<String>,
    /// Accept that agent's folder-trust menu for the worktree
    #[arg(long)]
    #[serde(default)]
    pub trust: bool,
    /// Run this with the prompt as its last argument [default: $PAIRMUX_AGENT_COMMAND, else claude -p]
    #[arg(long = "cmd")]
    pub command: Option<String>,
    /// A shell command to run in the worktree first
    #[arg(long, value_name = "COMMAND")]
    pub setup: Option<String>,
    /// How long the set-up may take; 0 for no limit [default: 30m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct StartReply {
    /// The task's terminal, and the agent's screen if it did not take the prompt.
    #[serde(flatten)]
    agent: AnswerReply,
    #[serde(flatten)]
    pub script: ScriptReply,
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
    fn run(self, context: &Context, progress: ShowProgress<'_>) -> Result<Reply<StartReply>> {
        let Self {
            prompt,
            branch,
            base,
            agent,
            trust,
            command,
            setup,
            timeout,
        } = self;
        let prompt = if prompt == "-" {
            read_prompt(context)?
        } else {
            prompt
        };
        let new = NewTask {
            prompt,
            branch,
            base,
            agent,
            trust,
            command,
            setup,
            timeout,
        };
        new.check()?;
        let store = TaskStore::open(context)?;
        let mut task = match new.start(&store, progress) {
            Ok(task) => task,
            Err(failure) if failure.error.is_usage() => return Err(failure.error),
            Err(mut failure) => {
                let body = StartReply {
                    script: ScriptReply::failed(&mut failure),
                    agent: AnswerReply::refused(failure.refused),
                };
                return Ok(Reply::failed(failure.error, body));
            }
        };
        let reply = reply_about(&mut task, Status::Created)?;
        let mut reply = reply.map(|about| StartReply {
            script: ScriptReply::done(about),
            ..StartReply::default()
        });
        if let Some(terminal) = &task.record.terminal {
            reply.body.agent.shown.name.terminal = Some(terminal.name.clone());
            // An interactive agent never ends, so the wait for it is for its turn.
            let wait = terminal
                .layer(context)?
                .hints
                .command(["wait", &terminal.name]);
            reply
                .next
                .push(wait.args(new.agent.is_none().then_some("--done")));
        }
        Ok(reply.with_next([task.hint("report")]))
    }
}

fn read_prompt(context: &Context) -> Result<String> {
    let text = String::from_utf8(context.read_input()?);
    let text =
        text.map_err(|_| Error::bad_args("the prompt is not UTF-8").with_hint("save it as UTF-8"))?;
    Ok(text
        .trim_start_matches('\u{feff}')
        .trim_end()
        .replace("\r\n", "\n"))
}
