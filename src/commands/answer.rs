//! `answer`: choosing an option of an agent's dialog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{AgentPane, Delivery, Pick, Refused};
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
    /// The option's number; 1 confirms a page that has no options
    pub number: Option<u32>,
    /// The dialog's fingerprint, from the screen on which you decided
    #[arg(long)]
    pub fingerprint: Option<String>,
    /// Accept the folder-trust menu, in place of a number
    #[arg(long)]
    #[serde(default)]
    pub trust: bool,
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

impl Request for Answer {
    type Body = AnswerReply;

    fn execute(self, context: &Context) -> Result<Reply<AnswerReply>> {
        let pick = match (self.number, self.trust, &self.fingerprint) {
            (None, true, _) => Pick::Trust,
            (Some(number), false, Some(_)) => Pick::Number(number),
            (Some(_), false, None) => {
                let look = context.hints.command(["screen", &self.terminal]);
                return Err(Error::usage("a number needs --fingerprint")
                    .with_hint(look.after("a number needs --fingerprint, which this shows")));
            }
            _ => return Err(Error::usage("give either a number or --trust")),
        };
        let mut agent = AgentPane::new(context.target(&self.terminal)?.connect()?)?;
        Ok(match agent.answer(pick, self.fingerprint.as_deref()) {
            Ok(next) => {
                Reply::with_screen(&agent.pane, Status::Answered, next).map(|shown| AnswerReply {
                    shown,
                    delivery: None,
                })
            }
            Err(failure) => Reply::failed(failure.error, AnswerReply::refused(failure.refused)),
        })
    }
}
