//! An event, `pairmux.events.v1`. The schema only grows.

use std::fmt;
use std::path::Path;

use derive_more::{Deref, DerefMut};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::On;
use super::callback::CallbackResult;
use super::watcher::WatchChange;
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema, Deref, DerefMut)]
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
            // A terminal's location is read only once, so its command would go out of date.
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
        let mut new = self.clone();
        (new.status, new.current_cmd) = (status, current_cmd);
        (new.lock_holder, new.prompt) = (None, None);
        new.attention = Default::default();
        new
    }

    /// Replaces the row, and adds that change to `out` if there is anything to report.
    pub fn change_to(&mut self, now: Self, notes: Vec<String>, out: &mut Vec<WatchChange>) {
        let before = std::mem::replace(self, now);
        let mut changes = differences(&before, self);
        changes.extend((!notes.is_empty() && before.notes == self.notes).then_some("notes"));
        if !changes.is_empty() {
            out.push(WatchChange::Changed(EventBody::Changed {
                path: self.label().into(),
                terminal: self.clone(),
                changes,
                from: Some(before.status).filter(|status| *status != self.status),
                notes,
            }));
        }
    }
}

impl EventBody {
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
        let ts = Timestamp::now();
        Self { ts, body }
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
                ..
            } => {
                let mut notes = notes.iter().map(|note| one_line(note));
                write!(
                    out,
                    "changed {}: {}",
                    changes.join(", "),
                    describe(terminal)
                )?;
                notes.try_for_each(|note| write!(out, "; note: {note}"))
            }
            EventBody::Removed { path } => write!(out, "removed: {path}"),
            EventBody::Matched { on, matches, .. } => {
                let matches = Vec::from_iter(matches.iter().map(describe));
                write!(out, "{on}: {}", matches.join(", "))
            }
            EventBody::Callback(outcome) => write!(out, "{outcome}"),
            EventBody::Snapshot { terminals } => write!(out, "watching {}", terminals.len()),
            EventBody::End { .. } => write!(out, "end"),
        }
    }
}
