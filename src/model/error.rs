//! Refusals and failures: a kind for programs, a message that says what happened, and a hint that
//! says what to do next.

use std::{fmt, io};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Hint, Hints, InvalidName};

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, for code that handles an error. `reply` maps each kind to its `E_` code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The call is malformed: a flag is unknown, or two flags exclude each other.
    Usage,
    /// The call is well formed, but one of its values cannot be used.
    BadArgs,
    NoTerminal,
    Dead,
    Exists,
    Busy,
    Stale,
    Scope,
    Unsafe,
    Test,
    Conflict,
    Git,
    Callback,
    Invalid,
    Leak,
    Tmux,
    /// Something may be alive, but cannot be asked.
    Unreachable,
    /// Also any kind that only a later release, on another host, knows.
    #[serde(other)]
    Internal,
}

/// How far a call got before it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// Nothing was submitted.
    Unsent,
    /// Something was sent and its effect was not seen, so it may have been submitted.
    Unconfirmed,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<Hint>,
    pub delivery: Option<Delivery>,
}

impl Error {
    /// What a user can do about a coding agent's sandbox.
    pub const SANDBOX_CHOICES: &str = "no flag or variable helps, so tell the user. They can add \
        pairmux as an MCP server, or exempt it from the sandbox: in Codex with a prefix_rule in \
        ~/.codex/rules, in Claude Code with sandbox.excludedCommands. Either runs the terminals' \
        commands outside the sandbox, so do not make that change for them";

    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            hint: None,
            delivery: None,
        }
    }

    pub fn bad_args(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadArgs, message)
    }

    pub fn usage(fault: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, fault)
    }

    /// The refusal of a call for which a sandbox forbids `action`.
    pub fn sandboxed(action: &str) -> Self {
        let message = format!(
            "a sandbox forbids {action}, so nothing was changed; any terminals run on as before"
        );
        Self::new(ErrorKind::Unreachable, message).with_hint(Self::SANDBOX_CHOICES)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Internal, "the call was cancelled").with_hint("run the command again")
    }

    pub fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub fn with_delivery(self, delivery: Delivery) -> Self {
        Self {
            delivery: Some(delivery),
            ..self
        }
    }

    pub fn is_usage(&self) -> bool {
        self.kind == ErrorKind::Usage
    }
}

impl From<InvalidName> for Error {
    fn from(invalid: InvalidName) -> Self {
        let hint = format!("it must match {}", invalid.pattern);
        Self::bad_args(invalid).with_hint(hint)
    }
}

/// A failure of the operating system, with the context that says what we were doing.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        use io::ErrorKind::{
            NotADirectory, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        let failure = Self::new(ErrorKind::Internal, format!("{error:#}"));
        let cause = error.root_cause().downcast_ref::<io::Error>();
        let hint = match cause.map(io::Error::kind) {
            Some(StorageFull | QuotaExceeded) => {
                "free some disk space and try again; `pairmux prune` deletes dead terminals' journals"
            }
            Some(PermissionDenied | ReadOnlyFilesystem | NotADirectory) => {
                "make that path writable, or keep state elsewhere: export PAIRMUX_STATE_DIR=\"$(mktemp -d)\""
            }
            _ => return failure.with_hint(Hints::doctor()),
        };
        failure.with_hint(hint)
    }
}
