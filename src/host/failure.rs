//! Why a host could not be reached, and what to do about it.

use serde::{Deserialize, Serialize};

use super::{Host, Transport};
use crate::model::{Error, ErrorKind, Hint, Hints};
use crate::text::{abridged, one_line};

/// A reason quotes at most this many characters of what a transport printed.
const MAX_REASON: usize = 600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    /// The transport's own words, where it had any.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Authentication,
    HostKey,
    Timeout,
    NoPairmux,
    FarTooOld,
    NearTooOld,
    Other,
}

/// What OpenSSH, docker and kubectl print, in lower case. The first that occurs decides.
const SIGNS: [(&str, Cause); 8] = [
    ("host key verification failed", Cause::HostKey),
    ("host identification has changed", Cause::HostKey),
    ("permission denied (", Cause::Authentication),
    ("too many authentication failures", Cause::Authentication),
    ("no supported authentication methods", Cause::Authentication),
    ("(unauthorized)", Cause::Authentication),
    ("timed out", Cause::Timeout),
    ("i/o timeout", Cause::Timeout),
];

impl Failure {
    pub fn new(cause: Cause, reason: impl ToString) -> Self {
        let reason = abridged(&one_line(&reason.to_string()), MAX_REASON);
        Self { cause, reason }
    }

    /// From the standard error of a transport that has ended. A banner comes first there, and the
    /// reason last.
    pub fn from_complaint(complaint: &str) -> Self {
        let lines = complaint.lines().map(str::trim);
        let lines = Vec::from_iter(lines.filter(|line| line.contains(char::is_alphabetic)));
        let last = lines[lines.len().saturating_sub(2)..].join("; ");
        let lower = last.to_lowercase();
        let sign = SIGNS.iter().find(|(sign, _)| lower.contains(sign));
        Self::new(sign.map_or(Cause::Other, |(_, cause)| *cause), last)
    }

    /// Whether trying again soon could succeed. Failed logins can get a user locked out.
    pub fn may_pass(&self) -> bool {
        matches!(self.cause, Cause::Timeout | Cause::Other)
    }

    pub fn into_error(self, host: &Host) -> Error {
        let (name, hints) = (host.name.as_str(), Hints::default());
        let (flag, value) = match &host.record.transport {
            Transport::Ssh(destination) => ("--ssh", destination),
            Transport::Exec(command) => ("--exec", command),
        };
        let by_hand = match &host.record.transport {
            Transport::Ssh(destination) => Hint::from("ssh").args([destination, "true"]),
            Transport::Exec(command) => Hint::from(command).args(["true"]),
        };
        let install = hints.command(["host", "add", name, flag, value, "--install"]);
        let (what, hint) = match self.cause {
            Cause::Authentication => (
                "authentication failed: ",
                by_hand.after("this has to work without asking for anything"),
            ),
            Cause::HostKey => (
                "its host key is unknown or has changed: ",
                by_hand.after("check the key, and accept it if it is right"),
            ),
            Cause::Timeout => (
                "timeout: ",
                by_hand.after("see whether the host and the network are up"),
            ),
            Cause::NoPairmux => ("pairmux is missing there: ", install),
            Cause::FarTooOld => ("the pairmux there is too old: ", install),
            Cause::NearTooOld => (
                "the pairmux on this machine is too old: ",
                "upgrade pairmux on this machine".into(),
            ),
            Cause::Other => ("", by_hand.after("try the connection by hand")),
        };
        let message = format!("cannot reach {name}: {what}{}", self.reason);
        Error::new(ErrorKind::Unreachable, message).with_hint(hint)
    }
}

#[test]
fn the_cause_is_read_from_the_last_lines() {
    for (complaint, cause) in [
        (
            "me@h: Permission denied (publickey).\r\n",
            Cause::Authentication,
        ),
        ("@@@@\nHost key verification failed.\n", Cause::HostKey),
        (
            "Connection timed out during banner exchange\nConnection to h timed out",
            Cause::Timeout,
        ),
        (
            "Idle sessions are timed out.\nWelcome\n\nConnection closed by h",
            Cause::Other,
        ),
        ("env: 'box': Permission denied", Cause::Other),
    ] {
        assert_eq!(
            Failure::from_complaint(complaint).cause,
            cause,
            "{complaint}"
        );
    }
}
