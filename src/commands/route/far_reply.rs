//! A reply that a host has written. It is passed on as it is, so that members which only a later
//! release knows still reach the caller.

use std::borrow::Cow;
use std::io;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::commands::Printed;
use crate::host::{Form, Host, Message};
use crate::model::{Delivery, Error, ErrorKind, Hint, Result};
use crate::reply::{AnyReply, Palette};
use crate::text::{defused, json_line};

#[derive(Default)]
pub struct FarReply {
    form: Form,
    /// Both are empty after a command that has done its own printing.
    json: Vec<u8>,
    plain: Vec<u8>,
    pub png: Option<Vec<u8>>,
    exit_statuses: [u8; 2],
    error: Option<Error>,
    /// Hints that this machine adds.
    pub(super) warnings: Vec<Hint>,
}

/// The members that every reply has.
#[derive(Deserialize)]
#[allow(dead_code)]
struct Envelope {
    schema: String,
    ok: bool,
    status: String,
}

impl FarReply {
    pub fn new(form: Form) -> Self {
        Self {
            form,
            ..Self::default()
        }
    }

    /// Takes in a message that is part of the reply, and says whether it was the last.
    pub fn take(&mut self, message: &Message, body: Vec<u8>) -> bool {
        match message {
            Message::Json => self.json = body,
            Message::Plain => self.plain = body,
            Message::Image => self.png = Some(body),
            Message::End {
                exit_statuses,
                error,
            } => {
                (self.exit_statuses, self.error) = (*exit_statuses, error.clone());
                return true;
            }
            _ => {}
        }
        false
    }

    /// The whole reply, if it is one. An error that came alone is for this machine to present.
    pub fn checked(self, host: &Host) -> Result<Self> {
        let line = self
            .json
            .strip_suffix(b"\n")
            .filter(|line| !line.contains(&b'\n'));
        let is_valid = line.is_some_and(|line| serde_json::from_slice::<Envelope>(line).is_ok());
        match &self.error {
            Some(error) if self.json.is_empty() && self.plain.is_empty() => Err(error.clone()),
            _ if self.json.is_empty() || is_valid => Ok(self),
            _ => Err(unreadable(host, "it is not a reply of pairmux")),
        }
    }

    /// The end of a call whose output could not be written. A reader that has gone is no failure.
    pub(super) fn cut_off(self, error: &io::Error) -> Self {
        Self {
            exit_statuses: [u8::from(error.kind() != io::ErrorKind::BrokenPipe); 2],
            ..Self::new(self.form)
        }
    }

    pub fn into_result(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }

    /// The members that `T` has, from a reply that is not an error.
    pub fn read<T: DeserializeOwned>(&self, host: &Host) -> Result<T> {
        self.error.clone().map_or(Ok(()), Err)?;
        serde_json::from_slice(&self.json).map_err(|error| unreadable(host, error))
    }

    /// `text` for standard output. On a terminal, it can set colours and do nothing else.
    pub(super) fn made_safe<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        match self.form.on_terminal {
            true => defused_but_for_colours(&String::from_utf8_lossy(text))
                .into_bytes()
                .into(),
            false => text.into(),
        }
    }
}

fn unreadable(host: &Host, why: impl std::fmt::Display) -> Error {
    let message = format!("cannot read what {} replied: {why}", host.name);
    Error::new(ErrorKind::Unreachable, message)
        .with_hint("pairmux host ls   # see whether its version is later than this one")
        .with_delivery(Delivery::Unconfirmed)
}

fn defused_but_for_colours(text: &str) -> String {
    const START: &str = "\x1b[";
    let mut pieces = text.split(START);
    let mut safe = String::from(defused(pieces.next().unwrap_or_default()));
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c| matches!(c, '0'..='9' | ';' | ':'));
        match after_numbers.starts_with('m') {
            true => safe += START,
            false => safe += &defused(START),
        }
        safe += &defused(piece);
    }
    safe
}

impl AnyReply for FarReply {
    fn to_json_line(&self) -> Vec<u8> {
        let mut line = Vec::new();
        match (!self.warnings.is_empty()).then(|| self.to_value()) {
            Some(Ok(value)) if json_line(&mut line, &value).is_ok() => line,
            _ => self.made_safe(&self.json).into(),
        }
    }

    fn to_value(&self) -> serde_json::Result<Value> {
        let mut members: serde_json::Map<_, _> = serde_json::from_slice(&self.json)?;
        if !self.warnings.is_empty()
            && let Value::Array(next) = members.entry("next").or_insert(Value::Array(Vec::new()))
        {
            next.splice(
                ..0,
                self.warnings.iter().map(|hint| hint.to_string().into()),
            );
        }
        Ok(members.into())
    }

    fn to_plain(&self, _: Palette) -> String {
        let mut text = String::from_utf8_lossy(&self.made_safe(&self.plain)).into_owned();
        text.extend(
            self.warnings
                .iter()
                .map(|hint| format!("{}\n", defused(&hint.to_string()))),
        );
        text
    }

    fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    fn exit_status(&self, check: bool) -> u8 {
        self.exit_statuses[usize::from(check)]
    }

    fn prepend_hint(&mut self, hint: Hint) {
        self.warnings.insert(0, hint);
    }
}

impl From<FarReply> for Printed {
    fn from(reply: FarReply) -> Self {
        match reply.json.is_empty() && reply.plain.is_empty() {
            true => Self::Exit(reply.exit_statuses[0]),
            false => Self::Reply(Box::new(reply)),
        }
    }
}

#[test]
fn a_host_can_set_colours_and_nothing_else() {
    assert_eq!(
        defused_but_for_colours("\x1b[32mok\x1b[0m \x1b[2J\x1b]52;c;x\x07\n"),
        "\x1b[32mok\x1b[0m \\u{1b}[2J\\u{1b}]52;c;x\\u{7}\n"
    );
}
