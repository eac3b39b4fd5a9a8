//! `answer`: choosing an option of an agent's dialog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{AgentPane, Delivery, Message, Pick, Refused};
use crate::commands::Request;
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::{Body, Plain, Reply, ScreenReply, Status};

/// Choose an option in a coding agent's dialog, if it is still the dialog that you read
///
/// The reply has the next screen, which in a wizard is the next question.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// A terminal's name, or a pane's id
    #[arg(value_name = "TARGET")]
    pub terminal: String,
    /// The option's number, or its position in a list without numbers; 1 confirms a page that has
    /// no options
    #[arg(skip)]
    pub number: Option<u32>,
    /// The option's number or position, or the checkboxes to leave ticked, as 1,3
    #[arg(value_name = "NUMBER", value_delimiter = ',', num_args = 1, action = clap::ArgAction::Set)]
    #[serde(default)]
    pub numbers: Vec<u32>,
    /// The dialog's fingerprint, from the screen on which you decided
    #[arg(long)]
    pub fingerprint: Option<String>,
    /// Accept the folder-trust menu, in place of a number
    #[arg(long)]
    #[serde(default)]
    pub trust: bool,
    /// Submit the checkboxes
    #[arg(long)]
    #[serde(default)]
    pub submit: bool,
    /// Type this into the option's text field, and confirm it
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Close the dialog without choosing, as Escape does
    #[arg(long)]
    #[serde(default)]
    pub cancel: bool,
    /// The caller does not show the reply, so the terminal's notes must stay unseen.
    #[arg(skip)]
    #[serde(skip)]
    pub keeps_notes: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct AnswerReply {
    #[serde(flatten)]
    pub shown: ScreenReply,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Delivery>,
}

impl Body for AnswerReply {
    fn plain(&self) -> Plain<'_> {
        self.shown.plain()
    }
}

impl AnswerReply {
    /// What the reply says of a refusal, if the failure was one.
    pub(super) fn refused(refused: Option<Box<Refused>>) -> Self {
        refused.map_or_else(Self::default, |refused| Self {
            delivery: Some(refused.delivery),
            shown: (*refused).into(),
        })
    }
}

impl Answer {
    fn pick(&self) -> Result<Pick> {
        let numbers = Vec::from_iter(self.number.into_iter().chain(self.numbers.iter().copied()));
        Ok(
            match (
                &numbers[..],
                &self.text,
                self.submit,
                self.trust,
                self.cancel,
            ) {
                ([], None, false, true, false) => Pick::Trust,
                ([], None, false, false, true) => Pick::Cancel,
                ([number], None, false, false, false) => Pick::Number(*number),
                ([number], Some(text), false, false, false) => Pick::Text {
                    number: *number,
                    text: Message::new(text.as_bytes(), true)?,
                },
                (_, None, submit, false, false) if submit || numbers.len() > 1 => {
                    Pick::Checkboxes { numbers, submit }
                }
                _ => {
                    return Err(Error::usage(
                        "give one of: a number, a number and --text, numbers and --submit, --cancel, --trust",
                    ));
                }
            },
        )
    }
}

impl Request for Answer {
    type Body = AnswerReply;

    fn execute(self, context: &Context) -> Result<Reply<AnswerReply>> {
        let pick = self.pick()?;
        if self.fingerprint.is_none() && !self.trust {
            let look = context.hints.command(["screen", &self.terminal]);
            return Err(Error::usage("an answer needs --fingerprint")
                .with_hint(look.after("an answer needs --fingerprint, which this shows")));
        }
        let mut agent = AgentPane::new(context.target(&self.terminal)?.connect()?)?;
        Ok(match agent.answer(pick, self.fingerprint.as_deref()) {
            Ok(next) => {
                let mut reply = Reply::with_screen(&agent.pane, Status::Answered, next);
                if !self.keeps_notes {
                    reply.body.notes = agent.pane.take_notes();
                }
                reply.map(|shown| AnswerReply {
                    shown,
                    delivery: None,
                })
            }
            Err(failure) => Reply::failed(failure.error, AnswerReply::refused(failure.refused)),
        })
    }
}
