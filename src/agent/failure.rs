//! Why a message or an answer did not go through.

use super::protocol::Halt;
use crate::core::Pane;
use crate::journal::Mode;
pub use crate::model::Delivery;
use crate::model::Error;
use crate::status::agent::Screen;

/// An error, and what the pane showed.
pub struct AgentFailure {
    pub error: Error,
    /// Set if one of the protocol's checks stopped it.
    pub refused: Option<Box<Refused>>,
}

/// The pane as it was when a check failed.
pub struct Refused {
    pub label: String,
    pub mode: Mode,
    pub screen: Screen,
    pub delivery: Delivery,
    pub notes: Vec<String>,
}

impl From<Error> for AgentFailure {
    fn from(error: Error) -> Self {
        Self {
            error,
            refused: None,
        }
    }
}

impl AgentFailure {
    pub fn is_unsent(&self) -> bool {
        self.refused
            .as_ref()
            .is_some_and(|refused| refused.delivery == Delivery::Unsent)
    }

    /// `what` says what did not happen, such as "the message was not sent".
    pub(super) fn of(pane: &Pane, halt: Halt, what: &str) -> Self {
        let refusal = match halt {
            Halt::Failed(error) => return error.into(),
            Halt::Refused(refusal) => *refusal,
        };
        let look = pane.hint("screen");
        let (message, hint, delivery) = if refusal.is_committed {
            let hint = look.because("look before trying again");
            (refusal.why, hint, Delivery::Unconfirmed)
        } else {
            let advice = super::advice_on_screen(pane, &refusal.screen);
            let hint = advice.into_iter().next().unwrap_or(look);
            (format!("{what}: {}", refusal.why), hint, Delivery::Unsent)
        };
        Self {
            error: Error::new(refusal.kind, message)
                .with_hint(hint)
                .with_delivery(delivery),
            refused: Some(Refused::new(pane, refusal.screen, delivery)),
        }
    }
}

impl Refused {
    pub(super) fn new(pane: &Pane, screen: Screen, delivery: Delivery) -> Box<Self> {
        let mode = pane.terminal().map(|terminal| terminal.meta.mode);
        Box::new(Self {
            label: pane.label().into(),
            mode: mode.unwrap_or_default(),
            screen,
            delivery,
            notes: pane.human_notes(),
        })
    }
}
