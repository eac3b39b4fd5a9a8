//! `send`: typing into whatever has the terminal.

use std::time::Instant;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::commands::{Call, Printed, Request, args};
use crate::core::{
    CommandSpan, Context, Input, Keyboard, Outcome, Pane, Recording, Step, Subject, Turn,
    UNFINISHED_LINES,
};
use crate::model::{Error, ErrorKind, Result, Span, Text};
use crate::reply::{OutputText, Reply, Status, TurnReply};
use crate::status::PromptKind;
use crate::sys::Deadline;
use crate::text::{Echo, Limits};

/// Type text and keys into a terminal, to answer or drive what is running there
///
/// The text goes first, then the keys, then Enter. What is typed is never stored.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendInput {
    /// The terminal's name, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// Text to type, exactly as given
    #[arg(long)]
    pub text: Option<Text>,
    /// A key by tmux's name, such as Enter, Escape, Up, C-c or M-.; may be repeated
    #[arg(long = "key", value_name = "KEY")]
    #[serde(default)]
    #[schemars(length(min = 1))]
    pub keys: Vec<String>,
    /// Press Enter
    #[arg(long)]
    #[serde(default)]
    pub enter: bool,
    /// Send --text, --key and --enter in the order written; a repeated --text implies it
    #[arg(long)]
    #[serde(skip)]
    pub in_order: bool,
    /// Steps to send in order, before any text, keys and Enter: {"text":...} or {"key":...}
    #[arg(skip)]
    #[serde(default)]
    pub sequence: Vec<Step>,
    /// Take the text from standard input, which keeps it out of the process list
    #[arg(long)]
    #[serde(skip)]
    pub stdin: bool,
    /// Bracket the text as a paste, so that its line breaks submit nothing
    #[arg(long)]
    #[serde(default)]
    pub paste: bool,
    /// Wait until the program asks again or ends, and return what it printed
    #[arg(long)]
    #[serde(default)]
    pub wait: bool,
    /// Wait likewise, but also return when a line of output matches
    #[arg(long, value_name = "REGEX")]
    pub until: Option<String>,
    /// How long to wait [default: 60s]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
}

impl Request for SendInput {
    type Body = TurnReply;

    fn execute(self, context: &Context) -> Result<Reply<TurnReply>> {
        self.send_to(context, |send| context.target(&send.terminal)?.connect())
    }

    fn run_from_shell(mut self, call: &Call<'_>) -> Result<Printed> {
        self.order_input(call);
        Ok(self.execute(call.context)?.into())
    }
}

impl SendInput {
    /// Checks the request, and then types into the pane that `find` gives.
    pub(super) fn send_to(
        mut self,
        context: &Context,
        find: impl FnOnce(&Self) -> Result<Pane>,
    ) -> Result<Reply<TurnReply>> {
        let command = context.hints.command(["send", &self.terminal]);
        let until = args::pattern(self.until.as_deref(), || {
            command.clone().example("--enter --until")
        })?;
        let input = Input::new(self.take_steps(), self.paste, context, command)?;
        let deadline = Deadline::set(self.timeout.unwrap_or(args::TURN_TIMEOUT).deadline());
        let mut pane = find(&self)?;
        pane.require_alive()?;
        let keyboard = Keyboard::take(&mut pane)?;
        if let Some(result) = pane.take_stale_question(&keyboard)? {
            return self.stale(pane, result);
        }
        let mut reply = match self.wait || until.is_some() {
            true => self.type_and_wait(&mut pane, keyboard, &input, until, deadline.at)?,
            false => {
                let reply = Reply::about(&pane, Status::Sent);
                keyboard.type_input(&mut pane, &input)?;
                let to_job = (!keyboard.is_at_prompt())
                    .then(|| "the input went to the program that is running".into());
                reply.with_next(to_job).with_next([pane.hint("peek")])
            }
        };
        if pane
            .id()
            .is_ok_and(|id| pane.context.endpoint.tmux.is_watched(&id))
        {
            reply.next.insert(
                0,
                "a human has this terminal on screen, and may be typing too".into(),
            );
        }
        Ok(reply.with_next(pane.warnings))
    }

    /// The refusal of an answer whose question has gone, with the result of the command that asked.
    fn stale(&self, mut pane: Pane, result: Option<CommandSpan>) -> Result<Reply<TurnReply>> {
        let message = "what asked the question has ended, so nothing was sent: the shell would have taken it for a command";
        let error = Error::new(ErrorKind::Stale, message).with_hint(
            pane.hint("peek")
                .because("then send again, if it was meant for the shell"),
        );
        let Some(span) = result else {
            return Err(error);
        };
        let limits = Limits::tail(UNFINISHED_LINES, args::budget(self.max_bytes));
        let output = pane.require_recording()?.show_command(&span, limits)?;
        let ended = Reply::outcome(&mut pane, Outcome::Ended(span))?.with_output(output);
        Ok(Reply::failed(error, ended.body))
    }

    fn type_and_wait(
        &self,
        pane: &mut Pane,
        keyboard: Keyboard,
        input: &Input,
        until: Option<Regex>,
        deadline: Instant,
    ) -> Result<Reply<TurnReply>> {
        let was_idle = keyboard.is_at_prompt();
        let (prompt, job) = (!was_idle)
            .then(|| pane.question())
            .transpose()?
            .unwrap_or_default();
        let subject = pane
            .recording()
            .map_or(Ok(Subject::Next), Recording::subject)?;
        let from = pane.start_output()?;
        keyboard.type_input(pane, input)?;
        drop(keyboard);
        // A shell marks where a command's output starts, which is better than guessing at its echo.
        let begun = pane
            .recording()
            .and_then(Recording::first_output)
            .filter(|_| was_idle);
        let limits = args::limits(None, None, self.max_bytes);
        let turn = Turn {
            echo: begun.map_or_else(|| Echo::new(&job.line, &input.typed()), |_| Echo::default()),
            until,
            unfinished_limits: limits,
            ..Turn::new(begun.unwrap_or(from), subject, limits, deadline)
        };
        let (outcome, output) = turn.take(pane)?;
        if let Outcome::Ended(span) = &outcome {
            pane.mark_reported(span);
        }
        let mut reply = Reply::outcome(pane, outcome)?.with_output(output);
        if prompt.is_some_and(|prompt| prompt.kind == PromptKind::Secret) {
            reply.body.text = OutputText::default();
        }
        Ok(reply)
    }

    fn take_steps(&mut self) -> Vec<Step> {
        let mut steps = std::mem::take(&mut self.sequence);
        steps.extend(self.text.take().map(Step::Text));
        steps.extend(self.stdin.then_some(Step::Stdin));
        steps.extend(self.keys.drain(..).map(Step::Key));
        steps.extend(self.enter.then_some(Step::Enter));
        steps
    }

    /// Moves the input into the sequence if the order of the flags is to count.
    pub(super) fn order_input(&mut self, call: &Call<'_>) {
        let texts = call
            .flags
            .iter()
            .filter(|(name, _)| name == "text" || name == "stdin");
        if !self.in_order && texts.count() < 2 {
            return;
        }
        (self.text, self.keys, self.enter, self.stdin) = (None, Vec::new(), false, false);
        self.sequence
            .extend(
                call.flags
                    .iter()
                    .filter_map(|(name, value)| match (name.as_str(), value) {
                        ("text", Some(text)) => Some(Step::Text(text.clone().into())),
                        ("key", Some(key)) => Some(Step::Key(key.to_string_lossy().into())),
                        ("stdin", _) => Some(Step::Stdin),
                        ("enter", _) => Some(Step::Enter),
                        _ => None,
                    }),
            );
    }
}
