//! `agent.json`: the latest word from a coding agent's hooks. It never holds a prompt.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Journal;
use crate::sys;
use crate::sys::ProcessId;

const FILE: &str = "agent.json";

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
}

impl AgentReport {
    pub const VERSION: u32 = 1;

    /// Whether the process that it is about is still in the foreground of its terminal.
    pub fn has_live_process(&self) -> bool {
        matches!(self.reporter, Reporter::Process(id) if id.find().is_some_and(|found| found.is_in_foreground()))
    }

    pub fn age(&self) -> Duration {
        Timestamp::now().duration_since(self.at).unsigned_abs()
    }
}

impl Journal {
    /// The latest report, unless it is missing, damaged or in a later release's format.
    pub fn agent_report(&self) -> Option<AgentReport> {
        let report: AgentReport =
            serde_json::from_slice(&std::fs::read(self.file(FILE)).ok()?).ok()?;
        (report.version == AgentReport::VERSION).then_some(report)
    }

    /// Replaces the report in one step.
    pub fn write_agent_report(&self, report: &AgentReport) -> anyhow::Result<()> {
        let path = self.file(FILE);
        let write = |file: &mut File| file.write_all(&serde_json::to_vec(report)?);
        sys::write_atomically(&path, write)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
