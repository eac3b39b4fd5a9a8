//! `send`: typing into whatever has the terminal.

mod turn;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::commands::{Call, Printed, Request, args};
use crate::core::{Confirm, Context, Input, Keyboard, Mouse, Pane, Step, select_option};
use crate::model::{Point, Result, ScrollDirection, Span, Text};
use crate::reply::{Reply, Status, TurnReply};
use crate::sys::Deadline;

/// Type text and keys into a terminal, to answer or drive what is running there
///
/// The mouse goes first, then the text, the keys and Enter. What is typed is never stored.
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
    /// Click on this text, which must be on the screen once
    #[arg(long, value_name = "TEXT")]
    pub click: Option<String>,
    /// Click at COL,ROW, counted from 1
    #[arg(long, value_name = "COL,ROW")]
    pub click_at: Option<Point>,
    /// Turn the mouse wheel
    #[arg(long)]
    pub scroll: Option<ScrollDirection>,
    /// Pick the menu option with this label, or a unique part of it, and wait
    #[arg(skip)]
    pub choose: Option<String>,
    /// With choose: tick the option instead of pressing Enter
    #[arg(skip)]
    #[serde(default)]
    pub toggle: bool,
    /// Wait until the program asks again or ends, and return what it printed, or its screen
    #[arg(long)]
    #[serde(default)]
    pub wait: bool,
    /// Wait likewise, but also return when a line of output matches
    #[arg(long, value_name = "REGEX")]
    pub until: Option<String>,
    /// How long to wait [default: 60s]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
    /// Keep this many first lines of output
    #[arg(long, value_name = "LINES")]
    pub head: Option<usize>,
    /// Keep this many last lines
    #[arg(long, value_name = "LINES")]
    pub tail: Option<usize>,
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
        let (steps, mouse) = (self.take_steps(), self.mouse()?);
        let choice = self.choice(!steps.is_empty() || mouse.is_some())?;
        let mut input = match steps.is_empty() && (mouse.is_some() || choice.is_some()) {
            true => Input::default(),
            false => Input::new(steps, self.paste, context, command)?,
        };
        let deadline = Deadline::set(self.timeout.unwrap_or(args::TURN_TIMEOUT).deadline());
        let mut pane = find(&self)?;
        pane.require_alive()?;
        let keyboard = Keyboard::take(&mut pane)?;
        if let Some(mouse) = mouse {
            input.start_with_mouse(mouse.aim(&pane, &keyboard)?);
        }
        if let Some(choice) = choice {
            input = Input::key(select_option(&mut pane, &keyboard, choice, deadline.at)?);
        } else if let Some(result) = pane.take_stale_question(&keyboard)? {
            return self.stale(pane, result);
        }
        let mut reply = match self.wait || until.is_some() || choice.is_some() {
            true => self.type_and_wait(&mut pane, keyboard, &input, until, deadline.at)?,
            false => {
                let reply = Reply::about(&pane, Status::Sent);
                keyboard.type_input(&mut pane, &input)?;
                let to_job = (!keyboard.is_at_prompt())
                    .then(|| "the running program got it; --wait returns its answer".into());
                let look = pane.is_full_screen().then_some("--screen");
                reply
                    .with_next(to_job)
                    .with_next([pane.hint("peek").args(look)])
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

    fn mouse(&self) -> Result<Option<Mouse>> {
        let asked = [
            self.click.clone().map(Mouse::ClickText),
            self.click_at.map(Mouse::ClickAt),
            self.scroll.map(Mouse::Scroll),
        ];
        let mut asked = asked.into_iter().flatten();
        let mouse = asked.next();
        args::refuse_first([
            (
                asked.next().is_some(),
                "give only one of --click or --click-at or --scroll",
            ),
            (
                self.click.as_deref().is_some_and(is_blank),
                "--click needs a text",
            ),
        ])?;
        Ok(mouse)
    }

    /// The words that name a menu's option, and what to do with it.
    fn choice(&self, has_other_input: bool) -> Result<Option<(&str, Confirm)>> {
        let words = self.choose.as_deref();
        args::refuse_first([
            (self.toggle && words.is_none(), "toggle goes with choose"),
            (words.is_some_and(is_blank), "the label is empty"),
            (
                words.is_some() && has_other_input,
                "choose presses its own keys, and takes no other input",
            ),
        ])?;
        let confirm = if self.toggle {
            Confirm::Toggle
        } else {
            Confirm::Accept
        };
        Ok(words.map(|words| (words, confirm)))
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

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
