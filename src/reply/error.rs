//! An error as a reply gives it: its code, and the exit status that goes with it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::model::{Delivery, Error, ErrorKind, Hint};

/// Under `--check`, these two mean what they do for timeout(1).
pub const TIMED_OUT: u8 = 124;
pub const CANNOT_RUN: u8 = 125;

/// The kind of an error. Programs branch on these.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[allow(clippy::enum_variant_names)]
pub enum ErrorCode {
    EBadArgs,
    ENoTerminal,
    EDead,
    EExists,
    EBusy,
    EStale,
    EScope,
    EUnsafe,
    ETest,
    EConflict,
    EGit,
    ECallback,
    EInvalid,
    ELeak,
    ETmux,
    EInternal,
    EUnreachable,
}

impl From<ErrorKind> for ErrorCode {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Usage | ErrorKind::BadArgs => Self::EBadArgs,
            ErrorKind::NoTerminal => Self::ENoTerminal,
            ErrorKind::Dead => Self::EDead,
            ErrorKind::Exists => Self::EExists,
            ErrorKind::Busy => Self::EBusy,
            ErrorKind::Stale => Self::EStale,
            ErrorKind::Scope => Self::EScope,
            ErrorKind::Unsafe => Self::EUnsafe,
            ErrorKind::Test => Self::ETest,
            ErrorKind::Conflict => Self::EConflict,
            ErrorKind::Git => Self::EGit,
            ErrorKind::Callback => Self::ECallback,
            ErrorKind::Invalid => Self::EInvalid,
            ErrorKind::Leak => Self::ELeak,
            ErrorKind::Tmux => Self::ETmux,
            ErrorKind::Unreachable => Self::EUnreachable,
            ErrorKind::Internal => Self::EInternal,
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// Why the call was refused, or failed.
#[derive(Serialize, JsonSchema)]
pub struct ErrorReply<'a> {
    code: ErrorCode,
    message: &'a str,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a Hint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delivery: Option<Delivery>,
}

pub fn serialize<S: Serializer>(
    error: &Option<Error>,
    out: S,
) -> std::result::Result<S::Ok, S::Error> {
    let written = error.as_ref().map(|error| ErrorReply {
        code: error.kind.into(),
        message: &error.message,
        hint: error.hint.as_ref(),
        delivery: error.delivery,
    });
    written.serialize(out)
}

pub fn exit_status(kind: ErrorKind) -> u8 {
    if kind == ErrorKind::Usage { 2 } else { 1 }
}
