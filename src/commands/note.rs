//! `note` and `report`: a message for whoever drives a terminal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Request};
use crate::core::{Caller, MAX_INPUT, Terminal};
use crate::model::{Error, ErrorKind, Result};
use crate::reply::{Body, Plain, Reply, Status};

/// Leave a note for whoever drives a terminal
///
/// It appears in run and peek until a command ends or something is sent, and it ends wait --note
/// and wait --human.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Note {
    /// The terminal's name
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// The note
    pub text: String,
    /// More words of it
    #[arg(value_name = "TEXT")]
    #[serde(skip)]
    pub more_words: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct NoteReply {
    terminal: String,
}

impl Body for NoteReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            terminal: Some(&self.terminal),
            ..Plain::default()
        }
    }
}

impl Request for Note {
    type Body = NoteReply;

    fn execute(self, context: &Context) -> Result<Reply<NoteReply>> {
        let text = joined(self.text, self.more_words)?;
        let terminal = match context.terminal(&self.terminal) {
            Err(error) if error.kind == ErrorKind::NoTerminal => Caller::from_environment()
                .owner_of(context)
                .filter(|own| own.label() == self.terminal)
                .ok_or(error)?,
            found => found?,
        };
        noted(&terminal, &text)
    }
}

/// Tell whoever drives the terminal that you run in
///
/// It leaves a note on your own terminal, which wakes their wait --note and events.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// The report
    pub text: String,
    /// More words of it
    #[arg(value_name = "TEXT")]
    #[serde(skip)]
    pub more_words: Vec<String>,
}

impl Request for Report {
    type Body = NoteReply;

    fn execute(self, context: &Context) -> Result<Reply<NoteReply>> {
        let text = joined(self.text, self.more_words)?;
        let terminal = Caller::from_environment()
            .terminal(context)
            .ok_or_else(|| {
                let message = "report works only inside a pairmux terminal, and this is not one";
                Error::new(ErrorKind::NoTerminal, message)
                    .with_hint(context.hints.command(["note"]).example("NAME TEXT"))
            })?;
        noted(&terminal, &text)
    }
}

fn joined(first: String, more_words: Vec<String>) -> Result<String> {
    let text = [vec![first], more_words].concat().join(" ");
    if text.trim().is_empty() {
        return Err(Error::usage("the note is empty"));
    }
    if text.len() > MAX_INPUT {
        return Err(Error::bad_args("the note is longer than 1 MiB")
            .with_hint("save it in a file, and name that"));
    }
    Ok(text)
}

fn noted(terminal: &Terminal, text: &str) -> Result<Reply<NoteReply>> {
    terminal.leave_note(text)?;
    let advice = format!(
        "the next run or peek shows it, and it ends `{}`",
        terminal.hint("wait").args(["--human"])
    );
    let body = NoteReply {
        terminal: terminal.label().into(),
    };
    Ok(Reply::new(Status::Noted, body).with_next([advice.into()]))
}
