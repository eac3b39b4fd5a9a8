//! `choose`: picking an option of a menu by its label.

use crate::commands::Request;
use crate::commands::send::SendInput;
use crate::core::Context;
use crate::model::{Result, Span};
use crate::reply::{Reply, TurnReply};

/// Pick an option of a menu by its label, and return what follows
///
/// It moves the selection, checks the screen after each key, and only then presses Enter. If the
/// label is absent or ambiguous, or the selection cannot be seen, nothing is confirmed. A coding
/// agent's dialogs take `answer` instead.
#[derive(Debug, clap::Args)]
pub struct Choose {
    /// The terminal's name, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// The option's label, or a part that no other label has, in any case
    pub label: String,
    /// Tick or clear the option's checkbox, instead of pressing Enter
    #[arg(long)]
    pub toggle: bool,
    /// Also return when a line of output matches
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

impl Request for Choose {
    type Body = TurnReply;

    fn execute(self, context: &Context) -> Result<Reply<TurnReply>> {
        let send = SendInput {
            terminal: self.terminal,
            choose: Some(self.label),
            toggle: self.toggle,
            until: self.until,
            timeout: self.timeout,
            head: self.head,
            tail: self.tail,
            max_bytes: self.max_bytes,
            ..SendInput::default()
        };
        send.execute(context)
    }
}
