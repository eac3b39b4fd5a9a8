//! What is kept about a coding agent. None of it holds a prompt.
//!
//! `agent.json` has its hooks' latest report, `turns.jsonl` every reply, and `dialog.json` the count
//! of its dialogs.

use std::io::Write;
use std::time::Duration;

use jiff::Timestamp;
use rustix::fs::OFlags;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Journal, json_lines};
use crate::sys::ProcessId;

const REPORT: &str = "agent.json";
const TURNS: &str = "turns.jsonl";
const DIALOG: &str = "dialog.json";

/// What a hook says of its agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Idle,
    Working,
    Blocked,
    Gone,
}

impl Activity {
    pub const ALL: [Self; 4] = [Self::Idle, Self::Working, Self::Blocked, Self::Gone];

    pub fn word(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Working => "working",
            Self::Blocked => "blocked",
            Self::Gone => "gone",
        }
    }
}

/// One report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentReport {
    pub version: u32,
    pub at: Timestamp,
    pub state: Activity,
    pub agent: Option<String>,
    pub reporter: Reporter,
    /// The latest turn to end, which a later report of work does not wipe out.
    pub turn: Option<TurnEnd>,
    /// When the latest turn started, if a hook said so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
    /// This agent's hooks report the start of a turn, and not only its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reports_starts: bool,
    /// The turn has ended, but a subagent still works.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// With `blocked`: the whole command, change or plan that the agent asks about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

/// Whose life a report lasts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reporter {
    Process(ProcessId),
    /// The shell's command whose mark is at this offset of the raw log.
    Command(u64),
}

/// How a turn ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TurnEnd {
    pub at: Timestamp,
    pub reply: Option<String>,
    /// The agent's word for what went wrong.
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
    /// It left a subagent at work, whose result starts another turn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
}

/// The dialog that was last seen in a pane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DialogRecord {
    /// How many dialogs have closed before it.
    pub serial: u64,
    /// Its `Dialog::page`, or `None` once it has closed.
    pub page: Option<u64>,
    /// The length of the raw log when it was last seen.
    pub offset: u64,
    /// When the turn that opened it started.
    pub turn_started: Option<Timestamp>,
}

impl AgentReport {
    pub const VERSION: u32 = 1;

    /// Whether the process that it is about is still in the foreground of its terminal.
    pub fn has_live_process(&self) -> bool {
        matches!(self.reporter, Reporter::Process(id) if id.find().is_some_and(|found| found.is_in_foreground()))
    }

    /// What the agent is doing. One whose subagent works is not idle.
    pub fn activity(&self) -> Activity {
        match self.state {
            Activity::Idle if self.background => Activity::Working,
            state => state,
        }
    }

    pub fn age(&self) -> Duration {
        Timestamp::now().duration_since(self.at).unsigned_abs()
    }
}

impl Journal {
    /// The latest report, unless it is missing, damaged or in a later release's format.
    pub fn agent_report(&self) -> Option<AgentReport> {
        let report: AgentReport =
            serde_json::from_slice(&std::fs::read(self.file(REPORT)).ok()?).ok()?;
        (report.version == AgentReport::VERSION).then_some(report)
    }

    pub fn write_agent_report(&self, report: &AgentReport) -> anyhow::Result<()> {
        self.replace(REPORT, report)
    }

    pub fn dialog_record(&self) -> DialogRecord {
        self.read_json(DIALOG).unwrap_or_default()
    }

    pub fn write_dialog_record(&self, record: &DialogRecord) -> anyhow::Result<()> {
        self.replace(DIALOG, record)
    }

    pub fn append_turn(&self, turn: &TurnEnd) -> anyhow::Result<()> {
        // The first newline ends any line that a full disk has torn.
        let line = format!("\n{}\n", serde_json::to_string(turn)?);
        let mut file = self.open(TURNS, OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE)?;
        Ok(file.write_all(line.as_bytes())?)
    }

    /// Where the next turn will be written.
    pub fn turns_len(&self) -> u64 {
        self.stat(TURNS).map_or(0, |(_, len)| len)
    }

    /// The turns from that position on, oldest first.
    pub fn turns_since(&self, position: u64) -> impl Iterator<Item = TurnEnd> + use<> {
        self.positioned_turns(position).map(|(_, turn)| turn)
    }

    /// The same, each with the position after it.
    pub fn positioned_turns(&self, position: u64) -> impl Iterator<Item = (u64, TurnEnd)> + use<> {
        json_lines(self.open(TURNS, OFlags::RDONLY), position)
    }
}
