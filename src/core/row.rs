//! A terminal in a listing.

use std::time::SystemTime;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::core::{Attention, Pane};
use crate::journal::{Activity, Ended, Journal, Mode};
use crate::model::{Name, Result, own_host, with_host};
use crate::status::agent::Source;
use crate::status::{Observation, PaneStatus, Prompt};
use crate::sys::Lock;

/// A row has room for this much of a command.
const MAX_COMMAND: usize = 1000;

/// One terminal in a listing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub name: String,
    /// The host that it is on, unless that is this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub status: PaneStatus,
    pub mode: Mode,
    /// The command that is running, if `run` started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_cmd: Option<String>,
    /// The pid of the `run` that is using the terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lock_holder: Option<i32>,
    /// How many notes are unseen.
    #[serde(default, skip_serializing_if = "crate::model::is_default")]
    pub notes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_activity: Option<Timestamp>,
    /// The socket of the layer that it drives, if that has terminals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_socket: Option<String>,
    /// The exit code of its shell or program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// How a dead terminal ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ended>,
    /// Its shell's last known directory, or the one in which its program started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The program that it runs in place of a shell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The latest command from `run`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_cmd: Option<String>,
    /// That command's exit code, once it has ended. -1 if it was cut off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_exit: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
    #[serde(flatten)]
    pub agent: AgentSummary,
    #[serde(flatten)]
    pub attention: Attention,
    /// Its path from the caller's layer, in a listing of several layers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// What rows and replies say of a coding agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentSummary {
    /// The coding agent in the foreground.
    #[serde(rename = "agent", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What that agent is doing.
    #[serde(rename = "agent_state", skip_serializing_if = "Option::is_none")]
    pub state: Option<Activity>,
    /// What the status rests on.
    #[serde(rename = "state_source", skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The agent's own turn has ended, and it works only through a subagent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
}

impl AgentSummary {
    pub fn of(observed: &Observation) -> Self {
        observed
            .agent
            .as_ref()
            .map_or_else(Self::default, |agent| Self {
                name: agent.name.clone(),
                state: agent.status.map(|status| status.activity),
                source: Some(agent.status.map_or(Source::Kernel, |status| status.source)),
                background: agent.screen.background,
            })
    }

    /// Its name and its state, for a table.
    pub fn describe(&self) -> Option<String> {
        let state = self.state.map_or("unknown", Activity::word);
        Some(format!("{}:{state}", self.name.as_ref()?))
    }

    /// Whether the agent waits for a message, and not for an answer.
    pub fn is_between_turns(&self) -> bool {
        self.state == Some(Activity::Idle)
    }
}

impl Row {
    /// The row of a terminal or of a foreign pane.
    pub fn of(pane: &Pane, observed: Observation) -> Result<Self> {
        let is_busy = observed.status.is_busy();
        let mut row = Self {
            name: pane.label().into(),
            host: own_host().map(Name::to_string),
            status: observed.status,
            current_cmd: pane
                .info()
                .filter(|_| is_busy)
                .map(|info| info.command.clone()),
            exit_code: pane.exit_code(),
            cwd: pane.info().map(|info| info.cwd.clone()),
            command: pane.info().map(|info| info.command.clone()),
            agent: AgentSummary::of(&observed),
            attention: pane.attention(&observed),
            prompt: observed.prompt,
            ..Self::default()
        };
        let Some(recording) = pane.recording() else {
            return Ok(row);
        };
        let (terminal, journal) = (&recording.terminal, &recording.terminal.journal);
        if row.agent.source.is_none() && journal.agent_report().is_some() {
            row.agent.source = Some(Source::Kernel);
        }
        let command = recording.running()?.filter(|_| is_busy);
        let layer = terminal.context.endpoint.live_child(&terminal.name);
        let last = recording.index.latest.as_ref();
        let last_end = last.map(|last| pane.end_of(last)).transpose()?.flatten();
        Ok(Self {
            mode: terminal.meta.mode,
            ended: pane.ended(),
            cwd: pane
                .listed_directory()
                .map(|path| path.to_string_lossy().into()),
            command: terminal.meta.command.clone(),
            last_cmd: last.map(|last| abridged_command(last.start.text.clone())),
            last_exit: last_end.map(|end| end.code),
            current_cmd: command.map(|command| abridged_command(command.start.text)),
            lock_holder: Lock::holder(&journal.file(Journal::WRITE_LOCK)),
            notes: recording.index.unseen.len(),
            last_activity: journal.last_activity().and_then(whole_seconds),
            child_socket: layer.map(|layer| layer.socket().to_string()),
            ..row
        })
    }

    /// The same row for a listing of several layers, where the name is only the end of the path.
    pub fn with_path(self) -> Self {
        let name = self.name.rsplit('/').next().unwrap_or_default().into();
        Self {
            path: Some(self.name),
            name,
            ..self
        }
    }

    /// Makes sure that a row from `host` cannot pass for one of another machine.
    pub fn move_to(&mut self, host: &Name) {
        for label in self.path.iter_mut().chain([&mut self.name]) {
            *label = with_host(label, host);
        }
        self.host = Some(host.to_string());
    }

    /// Its path among several layers, or else its name.
    pub fn label(&self) -> &str {
        self.path.as_ref().unwrap_or(&self.name)
    }
}

/// As much of a command as a row has room for.
pub fn abridged_command(text: String) -> String {
    match text.len() > MAX_COMMAND {
        true => format!("{}…", &text[..text.floor_char_boundary(MAX_COMMAND)]),
        false => text,
    }
}

fn whole_seconds(time: SystemTime) -> Option<Timestamp> {
    Timestamp::from_second(Timestamp::try_from(time).ok()?.as_second()).ok()
}
