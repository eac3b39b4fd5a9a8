//! An event, `pairmux.events.v1`. The schema only grows.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use derive_more::{Deref, DerefMut};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::On;
use super::callback::CallbackResult;
use super::position::Positions;
use super::watcher::WatchChange;
use crate::core::Row;
use crate::core::topology::branch_at;
use crate::journal::TurnEnd;
use crate::model::{Name, with_host};
use crate::status::PaneStatus;
use crate::text::one_line;
use crate::tmux::PaneInfo;

/// The most of an agent's reply that an event quotes. `log --turns` has all of it.
const MAX_REPLY: usize = 16 << 10;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PaneEvent {
    #[schemars(with = "String")]
    pub ts: Timestamp,
    #[serde(flatten)]
    pub body: EventBody,
    /// For `--since`, to get what comes after this event. Absent if it could not be saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// How the reader's positions have changed since the event before.
    #[serde(skip)]
    pub advance: Positions,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum EventBody {
    Snapshot {
        terminals: Vec<EventRow>,
        /// The hosts that have not answered yet.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        unreachable: Vec<String>,
    },
    Added {
        path: String,
        terminal: EventRow,
    },
    Changed {
        path: String,
        terminal: EventRow,
        changes: Vec<Cow<'static, str>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<PaneStatus>,
        /// The notes that were left since the event before.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        notes: Vec<String>,
        #[serde(flatten)]
        command: Option<CommandResult>,
        #[serde(skip_serializing_if = "Option::is_none")]
        turn: Option<TurnResult>,
    },
    Removed {
        path: String,
    },
    /// Some events are gone for good.
    Gap {
        /// The terminal that they were about, unless they may be any terminal's.
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<String>,
        message: String,
    },
    /// A host does not answer. Its events will follow once it does.
    Unreachable {
        host: String,
        message: String,
    },
    Reachable {
        host: String,
    },
    Matched {
        on: On,
        /// Each with its recent `output`.
        matches: Vec<EventRow>,
        elapsed_ms: u64,
    },
    /// A callback has failed.
    #[serde(skip_deserializing)]
    Callback(CallbackResult),
    End {
        reason: EndReason,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EndReason {
    Max,
    Timeout,
    ParentExited,
    /// Everything that the caller named has ended.
    Dead,
}

/// A command from `run` that has just ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CommandResult {
    pub cmd_id: u64,
    /// -1 if it was cut off.
    pub exit_code: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
}

/// A turn of a coding agent that has just ended, as its hooks reported it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TurnResult {
    reply: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl TurnResult {
    pub fn of(turn: &TurnEnd) -> Self {
        Self {
            reply: turn
                .reply
                .as_deref()
                .map(|reply| crate::text::abridged(reply, MAX_REPLY)),
            error: turn.error.clone(),
        }
    }
}

/// What a change has to tell besides the new row.
#[derive(Default)]
pub struct News {
    /// When it happened, if not just now.
    pub ts: Option<Timestamp>,
    pub notes: Vec<String>,
    pub command: Option<CommandResult>,
    pub turn: Option<TurnResult>,
}

impl News {
    pub fn at(ts: Timestamp) -> Self {
        Self {
            ts: Some(ts),
            ..Self::default()
        }
    }
}

/// An event in a stream.
#[derive(Serialize, JsonSchema)]
pub struct StreamLine<'a> {
    #[schemars(extend("const" = "pairmux.events.v1"))]
    pub schema: &'static str,
    /// Counts the lines of one stream, from 1.
    pub seq: u64,
    #[serde(flatten)]
    pub event: &'a PaneEvent,
}

/// A terminal in an event. A foreign pane has a row too, with its id for a name and a path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, Deref, DerefMut)]
pub struct EventRow {
    #[deref]
    #[deref_mut]
    #[serde(flatten)]
    pub row: Row,
    #[serde(flatten)]
    pub location: Location,
    /// In a match: the latest output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// In a match of a pattern: the lines that matched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
}

/// Where a pane is in tmux. It is given only for a pane that was selected by its id, session,
/// window or branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl Location {
    pub fn of(info: &PaneInfo) -> Self {
        Self {
            id: Some(info.pane.to_string()),
            session: Some(info.session_id.clone()),
            session_name: Some(info.session_name.clone()),
            window: Some(info.window_id.clone()),
            window_name: Some(info.window_name.clone()),
            branch: branch_at(Path::new(&info.cwd)),
        }
    }
}

impl EventRow {
    pub fn new(row: Row, location: Location) -> Self {
        Self {
            row: row.with_path(),
            location,
            ..Self::default()
        }
    }

    /// The same pane in another state, with no question.
    pub fn with_status(&self, status: PaneStatus, current_cmd: Option<String>) -> Self {
        let mut new = self.clone();
        (new.status, new.current_cmd) = (status, current_cmd);
        (new.lock_holder, new.prompt) = (None, None);
        new.attention = Default::default();
        new
    }

    /// Replaces the row, and adds that change to `out` if there is anything to report.
    pub fn change_to(&mut self, now: Self, news: News, out: &mut Vec<WatchChange>) {
        let before = std::mem::replace(self, now);
        let mut changes = differences(&before, self);
        changes.extend((!news.notes.is_empty() && before.notes == self.notes).then_some("notes"));
        changes.extend((changes.is_empty() && news.command.is_some()).then_some("last_exit"));
        changes.extend((changes.is_empty() && news.turn.is_some()).then_some("turn"));
        if !changes.is_empty() {
            let mut event = PaneEvent::now(EventBody::Changed {
                path: self.label().into(),
                terminal: self.clone(),
                changes: changes.into_iter().map(Cow::from).collect(),
                from: Some(before.status).filter(|status| *status != self.status),
                notes: news.notes,
                command: news.command,
                turn: news.turn,
            });
            event.ts = news.ts.unwrap_or(event.ts);
            out.push(WatchChange::Changed(event.into()));
        }
    }
}

impl EventBody {
    /// Puts `@host` after every name in an event from there.
    pub fn move_to(&mut self, host: &Name) {
        let (path, rows) = match self {
            Self::Added { path, terminal } | Self::Changed { path, terminal, .. } => {
                (Some(path), std::slice::from_mut(terminal))
            }
            Self::Removed { path } => (Some(path), Default::default()),
            Self::Gap { path, .. } => (path.as_mut(), Default::default()),
            Self::Matched { matches, .. } => (None, matches.as_mut_slice()),
            _ => return,
        };
        path.into_iter()
            .for_each(|path| *path = with_host(path, host));
        rows.iter_mut().for_each(|row| row.move_to(host));
    }

    /// The row of an `added` or a `changed` event.
    pub fn row(&self) -> Option<&EventRow> {
        match self {
            Self::Added { terminal, .. } | Self::Changed { terminal, .. } => Some(terminal),
            _ => None,
        }
    }
}

impl PaneEvent {
    pub fn now(body: EventBody) -> Self {
        Self {
            ts: Timestamp::now(),
            body,
            cursor: None,
            advance: Positions::default(),
        }
    }

    pub fn gap(path: Option<&str>, message: impl Into<String>) -> Self {
        let (path, message) = (path.map(Into::into), message.into());
        Self::now(EventBody::Gap { path, message })
    }

    pub fn numbered(&self, seq: u64) -> StreamLine<'_> {
        StreamLine {
            schema: "pairmux.events.v1",
            seq,
            event: self,
        }
    }
}

/// The names of the members that differ, among those whose change is an event.
fn differences(before: &EventRow, now: &EventRow) -> Vec<&'static str> {
    let dialogs = before
        .attention
        .dialog
        .as_ref()
        .zip(now.attention.dialog.as_ref());
    let members = [
        ("status", before.status != now.status),
        ("current_cmd", before.current_cmd != now.current_cmd),
        ("lock_holder", before.lock_holder != now.lock_holder),
        ("notes", before.notes != now.notes),
        ("child_socket", before.child_socket != now.child_socket),
        ("agent_state", before.agent.state != now.agent.state),
        (
            "fingerprint",
            dialogs.is_some_and(|(was, is)| was.fingerprint != is.fingerprint),
        ),
        ("mode", before.mode != now.mode),
    ];
    let differing = members.into_iter().filter(|(_, differs)| *differs);
    differing.map(|(name, _)| name).collect()
}

/// One line for a person.
impl fmt::Display for PaneEvent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |row: &EventRow| {
            let (label, status) = (row.label(), row.status);
            let gist = row.attention.dialog.as_ref().map(|dialog| &dialog.gist);
            match gist.or(row.prompt.as_ref().map(|prompt| &prompt.text)) {
                Some(asked) => format!("{label} is {status} ({})", one_line(asked)),
                None => format!("{label} is {status}"),
            }
        };
        match &self.body {
            EventBody::Added { terminal, .. } => write!(out, "added: {}", describe(terminal)),
            EventBody::Changed {
                terminal,
                changes,
                notes,
                command,
                ..
            } => {
                let mut notes = notes.iter().map(|note| one_line(note));
                write!(
                    out,
                    "changed {}: {}",
                    changes.join(", "),
                    describe(terminal)
                )?;
                if let Some(ended) = command {
                    write!(
                        out,
                        "; command {} exited with {}",
                        ended.cmd_id, ended.exit_code
                    )?;
                }
                notes.try_for_each(|note| write!(out, "; note: {note}"))
            }
            EventBody::Removed { path } => write!(out, "removed: {path}"),
            EventBody::Gap { path, message } => {
                write!(
                    out,
                    "gap in {}: {message}",
                    path.as_deref().unwrap_or("all")
                )
            }
            EventBody::Matched { on, matches, .. } => {
                let matches = Vec::from_iter(matches.iter().map(describe));
                write!(out, "{on}: {}", matches.join(", "))
            }
            EventBody::Callback(outcome) => write!(out, "{outcome}"),
            EventBody::Unreachable { message, .. } => write!(out, "{message}"),
            EventBody::Reachable { host } => write!(out, "{host} answers"),
            EventBody::Snapshot { terminals, .. } => write!(out, "watching {}", terminals.len()),
            EventBody::End { .. } => write!(out, "end"),
        }
    }
}
