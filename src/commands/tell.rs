//! `tell`: giving an agent a message, and getting its reply.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{AgentFailure, AgentPane, Message, ScreenReading, TurnOutcome};
use crate::commands::answer::AnswerReply;
use crate::commands::{Call, Printed, Request, args};
use crate::core::{Context, MAX_INPUT, Output, Pane};
use crate::model::{Error, Hint, Result, Span, Text};
use crate::reply::{Body, OutputText, Plain, Reply, Status};
use crate::status::agent::Screen;
use crate::status::{Prompt, PromptKind};
use crate::sys::Deadline;

pub const DEFAULT_TIMEOUT: Span = Span::seconds(300);

/// Give a coding agent a message, and prove that it was submitted
///
/// It waits for a working agent to finish. It refuses a dialog, a draft, a shell and any screen that
/// it does not know. The message is never stored.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tell {
    /// A terminal's name, or a pane's id
    #[arg(value_name = "TARGET")]
    pub terminal: String,
    /// The message; on the command line, - reads it from standard input
    pub text: Text,
    /// Wait until the turn ends and return the reply, or until a dialog opens
    #[arg(long)]
    #[serde(default)]
    pub wait: bool,
    /// Allow a message that starts with / or !, which the agent runs as a command
    #[arg(long)]
    #[serde(default)]
    pub command: bool,
    /// Erase a draft that is in the message box
    #[arg(long)]
    #[serde(default)]
    pub clear: bool,
    /// How long to wait for the agent, and for its reply [default: 300s]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// Bytes of the reply to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// The caller does not show the reply, so the terminal's notes must stay unseen.
    #[arg(skip)]
    #[serde(skip)]
    pub keeps_notes: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct TellReply {
    #[serde(flatten)]
    answer: AnswerReply,
    #[serde(flatten)]
    text: OutputText,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<Prompt>,
    /// The agent's own word for why its turn failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    turn_error: Option<String>,
}

impl Body for TellReply {
    fn plain(&self) -> Plain<'_> {
        self.text.add_to(self.answer.plain())
    }
}

impl Request for Tell {
    type Body = TellReply;

    fn execute(self, context: &Context) -> Result<Reply<TellReply>> {
        if self.text.0.len() > MAX_INPUT {
            return Err(Error::bad_args("the message is longer than 1 MiB")
                .with_hint("save it in a file, and name that"));
        }
        let call = Deadline::set(self.timeout.unwrap_or(DEFAULT_TIMEOUT).deadline());
        let deadline = call.at;
        let mut agent = AgentPane::new(context.target(&self.terminal)?.connect()?)?;
        let message = Message::new(&self.text.0, self.command).map_err(|error| agent.unsent(error));
        let mut told = match message.and_then(|message| agent.tell(&message, self.clear, deadline))
        {
            Err(AgentFailure {
                error,
                refused: None,
            }) => return Err(error),
            Err(AgentFailure { error, refused }) => {
                let body = TellReply {
                    answer: AnswerReply::refused(refused),
                    ..TellReply::default()
                };
                return Ok(Reply::failed(error, body));
            }
            Ok(screen) if !self.wait => reply(&agent.pane, Status::Told, screen),
            Ok(_) => {
                let (outcome, last) = agent.await_reply(deadline)?;
                self.outcome(&agent.pane, outcome, last)
            }
        };
        if !self.keeps_notes {
            told.body.answer.shown.notes = agent.pane.take_notes();
        }
        Ok(told)
    }

    fn run_from_shell(mut self, call: &Call<'_>) -> Result<Printed> {
        if self.text.0 == b"-" {
            self.text.0 = call.context.read_input()?;
        }
        Ok(self.execute(call.context)?.into())
    }
}

fn reply(pane: &Pane, status: Status, screen: Screen) -> Reply<TellReply> {
    let body = |shown| TellReply {
        answer: AnswerReply {
            shown,
            delivery: None,
        },
        ..TellReply::default()
    };
    Reply::with_screen(pane, status, screen).map(body)
}

impl Tell {
    fn outcome(&self, pane: &Pane, outcome: TurnOutcome, last: ScreenReading) -> Reply<TellReply> {
        let status = match outcome {
            TurnOutcome::Finished => Status::Replied,
            TurnOutcome::Asking => Status::AwaitingInput,
            TurnOutcome::Exited => Status::Dead,
            TurnOutcome::Timeout => Status::Timeout,
        };
        let mut reply = reply(pane, status, last.screen.clone());
        let remark: Option<Hint> = match (outcome, last.turn) {
            (TurnOutcome::Finished, Some(turn)) => {
                let whole = match pane.terminal() {
                    Some(_) => pane.hint("wait").args(["--max-bytes", "0"]),
                    None => pane.hint("log").args(["--turns"]),
                };
                let said = turn.reply.unwrap_or_default();
                reply.body.text = Output::verbatim(&said, args::budget(self.max_bytes), whole).into();
                reply.body.turn_error.clone_from(&turn.error);
                turn.error.map(|error| format!("the turn failed: {error}").into())
            }
            (TurnOutcome::Finished, None) => Some(
                "no hook reported a reply: the turn was interrupted or failed, or the agent has no hooks; its screen shows which".into(),
            ),
            (TurnOutcome::Asking, _) => {
                let question = last.screen.dialog.map(|dialog| dialog.question);
                let kind = question.as_ref().map_or(PromptKind::Inferred, |_| PromptKind::Open);
                let text = question.unwrap_or_else(|| last.screen.reason.into());
                reply.body.prompt = Some(Prompt { kind, text, evidence: vec!["screen".into()], options: Vec::new() });
                None
            }
            (TurnOutcome::Exited, _) => Some("the message was submitted, and then the agent exited".into()),
            (TurnOutcome::Timeout, _) => Some("the message was submitted, so do not send it again".into()),
        };
        reply.next.splice(0..0, remark);
        reply
    }
}
