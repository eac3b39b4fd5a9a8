//! What the two sides say to each other.
//!
//! [`Packet`]s pass between a caller, the link, the server and a worker. The bodies of a call's
//! `Data` packets form one stream of [`Message`]s, which survives a change of link. Releases may
//! add members, packets and messages, which older ones pass over.

use std::ffi::OsString;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::failure::Failure;
use crate::model::Error;

/// The protocol that this release speaks, and the oldest that it still understands.
pub const PROTOCOL: u32 = 1;
pub const OLDEST_PROTOCOL: u32 = 1;

pub const MAX_PACKET: usize = 16 << 20;
/// The largest reply that a caller takes from a host.
pub const MAX_MESSAGE: usize = 64 << 20;
/// A worker sends this many bytes ahead of its caller, so a slow reader holds up no other call.
pub const WINDOW: usize = 1 << 20;
/// The link pings at this interval, and a host that says nothing for `SILENCE` has gone.
pub const HEARTBEAT: Duration = Duration::from_secs(5);
pub const SILENCE: Duration = Duration::from_secs(12);

/// The server's first line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Greeting {
    pub protocol: u32,
    pub oldest_protocol: u32,
    pub version: String,
    pub has_tmux: bool,
    /// Changes whenever the host may have lost its record of the calls that have begun.
    pub epoch: String,
    /// The host's time.
    pub clock: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Packet {
    /// From the link to a new caller, with the host's time as it is now.
    Ready(Greeting),
    /// From the link, if it could not connect.
    Failed(Failure),
    /// Asks the link to end.
    Quit,
    /// Begins a call or takes it up again. The body is a [`FarCall`].
    Begin(Attempt),
    /// The next bytes of the worker's messages.
    Data,
    /// The caller has this many of those bytes.
    Ack {
        received: u64,
    },
    /// Keys for the worker's terminal.
    Input,
    Resize {
        columns: u16,
        rows: u16,
    },
    /// To a worker: its caller has finished or gone. To the link: the worker has gone.
    Close,
    /// The call can neither be found nor begun.
    Lost {
        reason: String,
    },
    Ping,
    Pong {
        clock: Timestamp,
    },
    #[serde(other)]
    Unknown,
}

/// One of a caller's tries to reach its call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// The call's id, which is the same in every attempt.
    pub id: u64,
    /// Counts from 1.
    pub number: u32,
    pub received: u64,
    /// The call may begin until then, by the host's clock. So a request that the network has held
    /// back cannot take effect after its caller has given up. `None` only takes a call up again.
    pub begin_by: Option<Timestamp>,
}

/// What a worker is to do.
#[derive(Serialize, Deserialize)]
pub struct FarCall {
    /// The caller's name for the host, unless the caller adds that to labels itself.
    pub host: Option<String>,
    /// The words that call the command, such as `task ls`.
    pub command: String,
    pub arguments: Arguments,
    pub socket: Option<String>,
    pub form: Form,
    /// Standard input, in base64.
    pub input: Option<String>,
    /// The call needs a terminal like this one.
    pub viewer: Option<Viewer>,
    /// How long after losing the link the caller may still come back.
    pub linger: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arguments {
    Line(Vec<OsString>),
    Tool(Map<String, Value>),
}

/// The forms in which the caller wants the reply.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Form {
    pub json: bool,
    pub plain: bool,
    /// Standard output is a terminal.
    pub on_terminal: bool,
    pub in_colour: bool,
}

impl Form {
    pub const JSON: Self = Self {
        json: true,
        plain: false,
        on_terminal: false,
        in_colour: false,
    };
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Viewer {
    /// The value of TERM.
    pub term: String,
    pub columns: u16,
    pub rows: u16,
}

/// What a worker tells its caller. Most have their content in the frame's body.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Message {
    /// Bytes for standard output, from a command that streams.
    Output,
    /// Output of a task's set-up or test.
    Progress,
    /// The call has typed its input.
    Typed,
    /// The call would notify a human, about this question.
    Attention {
        prompt: Option<Value>,
    },
    /// The reply, in each form that was asked for, and a tool's picture.
    Json,
    Plain,
    Image,
    /// The last message. The exit statuses are those without and with `--check`.
    End {
        exit_statuses: [u8; 2],
        error: Option<Error>,
    },
    #[serde(other)]
    Unknown,
}
