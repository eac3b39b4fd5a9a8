//! The reply to every command, `pairmux.v1`: its envelope, its error codes, its hints, and its
//! forms as JSON, as plain text and as a schema.
//!
//! The format only grows. Members that are empty are left out.

mod advice;
mod error;
mod palette;
mod pane;
mod plain;
mod schema;
mod view;

pub use advice::{LARGE_JOURNAL, advice_on_size};
pub use error::CANNOT_RUN;
pub use palette::Palette;
pub use pane::{OutputText, PaneName, PaneState, ScreenReply, TurnReply, bounded_notes};
pub use plain::Plain;
pub use schema::{compact_schema, schema_of};
#[cfg(test)]
pub use schema::{merge as merge_schemas, published_schema};

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Delivery, Error, Hint, Result};
use crate::status::PaneStatus;
use crate::text::json_line;

/// What a reply says has happened, or what a terminal is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Ok,
    Error,
    Issues,
    Created,
    Idle,
    Running,
    AwaitingInput,
    Dead,
    Done,
    Timeout,
    PatternFound,
    Ready,
    Note,
    HumanDone,
    Sent,
    Noted,
    Killed,
    Pruned,
    Installed,
    DryRun,
    Answered,
    Told,
    Replied,
    Uninstalled,
    Changed,
    Matched,
    Interrupted,
    Merged,
    Kept,
    Synced,
    Trusted,
    Aborted,
    Restarted,
    Restored,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl From<PaneStatus> for Status {
    fn from(status: PaneStatus) -> Self {
        match status {
            PaneStatus::Dead => Self::Dead,
            PaneStatus::Idle => Self::Idle,
            PaneStatus::Running => Self::Running,
            PaneStatus::AwaitingInput => Self::AwaitingInput,
        }
    }
}

/// The members that are one command's own.
pub trait Body: Serialize + JsonSchema + Send + 'static {
    /// What the plain form shows of them.
    fn plain(&self) -> Plain<'_>;

    /// The exit status under `--check`, for a command that has that flag.
    fn checked_exit_status(&self, _: Status) -> u8 {
        0
    }
}

/// A command's reply. `schema` and `ok` are added when it is written.
///
/// An error that has more to report than its message, such as a failed test's output, is a reply
/// with both a body and an `error`.
#[derive(Default, Serialize, JsonSchema)]
#[must_use = "a reply may hold an error"]
pub struct Reply<B> {
    pub status: Status,
    #[serde(flatten)]
    pub body: B,
    /// What to do next: commands to run, and advice in prose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<Hint>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "error::serialize"
    )]
    #[schemars(with = "Option<error::ErrorReply>")]
    pub error: Option<Error>,
}

/// A reply as it is written.
#[derive(Serialize, JsonSchema)]
struct Envelope<'a, B> {
    #[schemars(extend("const" = FORMAT))]
    schema: &'static str,
    /// False only if there is an `error`. A command that exits with a failure is still ok.
    ok: bool,
    #[serde(flatten)]
    reply: &'a Reply<B>,
}

const FORMAT: &str = "pairmux.v1";

impl<B> Reply<B> {
    pub fn new(status: Status, body: B) -> Self {
        Self {
            status,
            body,
            next: Vec::new(),
            error: None,
        }
    }

    pub fn failed(error: Error, body: B) -> Self {
        Self {
            status: Status::Error,
            body,
            next: Vec::from_iter(error.hint.clone()),
            error: Some(error),
        }
    }

    pub fn with_next(mut self, hints: impl IntoIterator<Item = Hint>) -> Self {
        self.next.extend(hints);
        self
    }

    pub fn map<C>(self, wrap: impl FnOnce(B) -> C) -> Reply<C> {
        Reply {
            status: self.status,
            body: wrap(self.body),
            next: self.next,
            error: self.error,
        }
    }

    /// The body, for a caller in this process that needs nothing from a failed reply but its error.
    pub fn into_body(self) -> Result<B> {
        self.error.map_or(Ok(self.body), Err)
    }

    fn envelope(&self) -> Envelope<'_, B> {
        Envelope {
            schema: FORMAT,
            ok: self.error.is_none(),
            reply: self,
        }
    }
}

/// Any command's reply, for code that only presents it.
pub trait AnyReply: Send {
    /// One line of JSON.
    fn to_json_line(&self) -> Vec<u8>;
    fn to_value(&self) -> serde_json::Result<serde_json::Value>;
    fn to_plain(&self, palette: Palette) -> String;
    fn error(&self) -> Option<&Error>;
    /// The process's exit status. Without `--check` it is 0 for every reply that is not an error.
    fn exit_status(&self, check: bool) -> u8;
    fn prepend_hint(&mut self, hint: Hint);
}

impl<B: Body> AnyReply for Reply<B> {
    fn to_json_line(&self) -> Vec<u8> {
        let mut line = Vec::with_capacity(1024);
        // Writing to memory cannot fail.
        let _ = json_line(&mut line, &self.envelope());
        line
    }

    fn to_value(&self) -> serde_json::Result<serde_json::Value> {
        serde_json::to_value(self.envelope())
    }

    fn to_plain(&self, palette: Palette) -> String {
        self.body
            .plain()
            .write(self.status, self.error.as_ref(), &self.next, palette)
    }

    fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    fn exit_status(&self, check: bool) -> u8 {
        match &self.error {
            Some(_) if check => error::CANNOT_RUN,
            Some(error) => error::exit_status(error.kind),
            None if check => self.body.checked_exit_status(self.status),
            None => 0,
        }
    }

    fn prepend_hint(&mut self, hint: Hint) {
        self.next.insert(0, hint);
    }
}

/// The body of a reply that is only some lines for a person to read.
#[derive(Default, Serialize, JsonSchema)]
pub struct TextReply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Body for TextReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            output: &self.output,
            ..Plain::default()
        }
    }
}

impl Reply<TextReply> {
    pub fn text(status: Status, output: impl Into<String>) -> Self {
        Self::new(
            status,
            TextReply {
                output: output.into(),
            },
        )
    }
}

/// The body of a reply that is only an error. It has `delivery` where `tell`'s reply has it.
#[derive(Serialize, JsonSchema)]
struct FailureReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    delivery: Option<Delivery>,
}

impl Body for FailureReply {
    fn plain(&self) -> Plain<'_> {
        Plain::summary(self.delivery.map_or("", |delivery| match delivery {
            Delivery::Unsent => "delivery: unsent",
            Delivery::Unconfirmed => "delivery: unconfirmed",
        }))
    }
}

impl From<Error> for Box<dyn AnyReply> {
    fn from(error: Error) -> Self {
        let delivery = error.delivery;
        Box::new(Reply::failed(error, FailureReply { delivery }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_order_and_only_line_separators_are_escaped() {
        let mut body = TurnReply {
            exit_code: Some(0),
            ..TurnReply::default()
        };
        body.text.output = "a<b>&\u{2028}é".into();
        let line = Reply::new(Status::Done, body).to_json_line();
        let expected = r#"{"schema":"pairmux.v1","ok":true,"status":"done","exit_code":0,"output":"a<b>&\u2028é"}"#;
        assert_eq!(String::from_utf8(line).unwrap(), format!("{expected}\n"));
    }
}
