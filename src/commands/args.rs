//! Arguments that several commands share.

use std::convert::Infallible;
use std::str::FromStr;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::core::Recording;
use crate::journal::Command;
use crate::model::{Error, Hint, Result, Span};
use crate::text::Limits;

/// How long `run`, and anything with `--until`, waits.
pub const TURN_TIMEOUT: Span = Span::seconds(60);
/// Enough for a build log's two ends, and little of an agent's context.
const DEFAULT_BUDGET: usize = 64 << 10;

/// The lines that `run` keeps from the start and from the end of the output.
const DEFAULT_LINES: (usize, usize) = (50, 200);

/// The limits that `--head`, `--tail` and `--max-bytes` set.
pub fn limits(head: Option<i64>, tail: Option<i64>, max_bytes: Option<usize>) -> Limits {
    let lines = |count: Option<i64>, default| count.map_or(default, |count| count.max(0) as usize);
    Limits {
        head: Some(lines(head, DEFAULT_LINES.0)),
        tail: lines(tail, DEFAULT_LINES.1),
        bytes: budget(max_bytes),
    }
}

/// `default`, unless `--head` or `--tail` is given. Then only the ends that they ask for are kept.
pub fn chosen_ends(head: Option<usize>, tail: Option<usize>, default: Limits) -> Limits {
    match (head, tail) {
        (None, None) => default,
        _ => Limits {
            head,
            tail: tail.unwrap_or(0),
            ..default
        },
    }
}

/// The bytes of output that `--max-bytes` allows.
pub fn budget(max_bytes: Option<usize>) -> usize {
    match max_bytes {
        None => DEFAULT_BUDGET,
        Some(0) => usize::MAX,
        Some(bytes) => bytes,
    }
}

/// The addresses in arguments that may each have several with commas, without repeats.
pub fn addresses<'a>(arguments: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut addresses = Vec::new();
    for address in arguments.into_iter().flat_map(|list| list.split(',')) {
        let address = address.trim();
        if !address.is_empty() && !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    addresses
}

/// A usage error with the message of the first of these faults that the call has.
pub fn refuse_first<const N: usize>(faults: [(bool, &str); N]) -> Result<()> {
    let found = faults.into_iter().find(|(is_present, _)| *is_present);
    found.map_or(Ok(()), |(_, message)| Err(Error::usage(message)))
}

/// Compiles a flag's pattern, if it was given. `example` is the command with that flag last.
pub fn pattern(source: Option<&str>, example: impl FnOnce() -> Hint) -> Result<Option<Regex>> {
    source
        .map(crate::model::compile_pattern)
        .transpose()
        .map_err(|error| {
            let hint = example().example("\"error|panic\"");
            let hint =
                hint.after("patterns have RE2 syntax, without look-around or back-references");
            Error::bad_args(format!("the pattern is not valid: {error}")).with_hint(hint)
        })
}

/// A command's number, or `last`. On the command line a bad one is a refusal rather than a usage
/// error, so it is checked late.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(inline, extend("type" = ["integer", "string"], "minimum" = 1))]
pub struct CommandId(String);

const LAST: &str = "last";

impl CommandId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_last(&self) -> bool {
        self.0 == LAST
    }

    pub fn find(&self, recording: &Recording) -> Result<Command> {
        match &recording.index.latest {
            Some(latest) if self.is_last() => Ok(latest.clone()),
            _ => recording.command(&self.0),
        }
    }
}

impl TryFrom<Value> for CommandId {
    type Error = &'static str;

    fn try_from(id: Value) -> std::result::Result<Self, Self::Error> {
        match id {
            Value::Number(number) => Ok(Self(number.to_string())),
            Value::String(word) if word == LAST => Ok(Self(word)),
            _ => Err("command_id must be an integer, or \"last\""),
        }
    }
}

impl FromStr for CommandId {
    type Err = Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Infallible> {
        Ok(Self(text.into()))
    }
}
