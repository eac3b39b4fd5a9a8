//! An event, `pairmux.events.v1`. The schema only grows.

use std::fmt;
use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::On;
use super::callback::CallbackResult;
use crate::core::Row;
use crate::core::topology::branch_at;
use crate::status::PaneStatus;
use crate::text::one_line;
use crate::tmux::PaneInfo;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PaneEvent {
    #[schemars(with = "String")]
    pub ts: Timestamp,
    #[serde(flatten)]
    pub body: EventBody,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum EventBody {
    Snapshot {
        terminals: Vec<EventRow>,
    },
    Added {
        path: String,
        terminal: EventRow,
    },
    Changed {
        path: String,
        terminal: EventRow,
        changes: Vec<&'static str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<PaneStatus>,
        /// The notes that were left since the event before.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        notes: Vec<String>,
    },
    Removed {
        path: String,
    },
    Matched {
        on: On,
        /// Each with its recent `output`.
        matches: Vec<EventRow>,
        elapsed_ms: u64,
    },
    /// A callback has failed.
    Callback(CallbackResult),
    End {
        reason: EndReason,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EndReason {
    Max,
    Timeout,
    ParentExited,
    /// Everything that the caller named has ended.
    Dead,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct EventRow {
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

/// Where in tmux a pane is. It is known only for one that was selected by its place there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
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
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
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
            cwd: Some(info.cwd.clone()),
            // A terminal's row keeps its location for good, while its command changes.
            command: info.terminal.is_none().then(|| info.command.clone()),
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
        let row = Row {
            status,
            current_cmd,
            lock_holder: None,
            prompt: None,
            ..self.row.clone()
        };
        Self {
            row,
            ..self.clone()
        }
    }
}

impl std::ops::Deref for EventRow {
    type Target = Row;

    fn deref(&self) -> &Row {
        &self.row
    }
}

impl std::ops::DerefMut for EventRow {
    fn deref_mut(&mut self) -> &mut Row {
        &mut self.row
    }
}

impl PaneEvent {
    pub fn now(body: EventBody) -> Self {
        Self {
            ts: Timestamp::now(),
            body,
        }
    }

    pub fn numbered(&self, seq: u64) -> StreamLine<'_> {
        StreamLine {
            schema: "pairmux.events.v1",
            seq,
            event: self,
        }
    }
}

/// The members that differ, of those whose change is an event.
pub fn differences(before: &EventRow, now: &EventRow) -> Vec<&'static str> {
    let members = [
        ("status", before.status != now.status),
        ("current_cmd", before.current_cmd != now.current_cmd),
        ("lock_holder", before.lock_holder != now.lock_holder),
        ("notes", before.notes != now.notes),
        ("child_socket", before.child_socket != now.child_socket),
        ("agent_state", before.agent.state != now.agent.state),
        ("mode", before.mode != now.mode),
    ];
    Vec::from_iter(
        members
            .into_iter()
            .filter_map(|(name, differs)| differs.then_some(name)),
    )
}

/// One line for a person.
impl fmt::Display for PaneEvent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |row: &EventRow| {
            let asks = row
                .prompt
                .as_ref()
                .map(|prompt| format!(" ({})", one_line(&prompt.text)));
            format!(
                "{} is {}{}",
                row.label(),
                row.status,
                asks.unwrap_or_default()
            )
        };
        match &self.body {
            EventBody::Added { terminal, .. } => write!(out, "added: {}", describe(terminal)),
            EventBody::Changed {
                terminal,
                changes,
                notes,
                ..
            } => {
                write!(
                    out,
                    "changed {}: {}",
                    changes.join(", "),
                    describe(terminal)
                )?;
                notes
                    .iter()
                    .try_for_each(|note| write!(out, "; note: {}", one_line(note)))
            }
            EventBody::Removed { path } => write!(out, "removed: {path}"),
            EventBody::Matched { on, matches, .. } => {
                write!(
                    out,
                    "{on}: {}",
                    Vec::from_iter(matches.iter().map(describe)).join(", ")
                )
            }
            EventBody::Callback(outcome) => write!(out, "{outcome}"),
            EventBody::Snapshot { terminals } => write!(out, "watching {}", terminals.len()),
            EventBody::End { .. } => write!(out, "end"),
        }
    }
}
