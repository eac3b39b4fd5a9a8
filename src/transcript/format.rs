//! The format of a transcript file, and how a tool's result is read, whichever server gave it.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::scenario::Expect;
use super::{file, json};
use crate::core::topology::{PaneNode, Topology, WindowNode};
use crate::model::{Error, ErrorKind, Result};

/// Members may be added under this name. Any other change takes a new one.
pub const SCHEMA: &str = "pairmux.transcript.v1";
/// What follows the last step of a live transcript, each of whose steps is one line.
pub const LIVE_ENDING: &str = "\n]}\n";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a transcript")]
pub struct Transcript {
    schema: String,
    /// Recorded by `mcp serve --record`: calls may overlap or fail, and people may change tmux too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub live: bool,
    pub recorder: String,
    pub tmux_version: String,
    pub server: ServerInfo,
    #[serde(default)]
    pub prompt: String,
    pub tmux_before: Topology,
    pub steps: Vec<RecordedStep>,
    /// The writer was killed in the middle of a step, which is left out.
    #[serde(skip)]
    pub is_cut_short: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerInfo {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a step")]
pub struct RecordedStep {
    pub tool: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub caption: String,
    /// The server says that the tool changes nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    /// The arguments as the scenario has them, if they hold references.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<Map<String, Value>>,
    pub arguments: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expect>,
    pub content: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structured_content: Option<Value>,
    pub is_error: bool,
    pub tmux: Topology,
}

impl Transcript {
    pub fn new(server: ServerInfo, tmux_version: String, tmux_before: Topology) -> Self {
        Self {
            schema: SCHEMA.into(),
            live: false,
            recorder: format!("pairmux {}", crate::VERSION),
            tmux_version,
            server,
            prompt: String::new(),
            tmux_before,
            steps: Vec::new(),
            is_cut_short: false,
        }
    }

    pub fn load(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "a transcript")]
        struct Heading {
            schema: Option<String>,
        }
        let text = file::read(path, ErrorKind::Invalid)?;
        let malformed = |fault| {
            Error::new(ErrorKind::Invalid, file::with_position(path, &text, &fault))
                .with_hint("correct the file there, or record it again")
        };
        let schema = match serde_json::from_str::<Heading>(&text) {
            Ok(heading) => heading.schema,
            Err(fault) => return Self::salvage(&text).ok_or_else(|| malformed(fault)),
        };
        let (fault, hint) = match schema {
            Some(schema) if schema == SCHEMA => {
                return serde_json::from_str(&text).map_err(malformed);
            }
            Some(schema) => (
                format!("is {:?}", crate::text::abridged(&schema, 60)),
                "read it with the version of pairmux that recorded it",
            ),
            None => (
                "is missing".into(),
                "a scenario has to be recorded first: pairmux transcript record SCENARIO --output FILE",
            ),
        };
        let message = format!("{}: /schema {fault}, and must be {SCHEMA}", path.display());
        Err(Error::new(ErrorKind::Invalid, message).with_hint(hint))
    }

    /// Recovers the complete steps of a live transcript whose last write was interrupted.
    fn salvage(text: &str) -> Option<Self> {
        let mut lines = text.lines().peekable();
        let mut whole: Self = serde_json::from_str(&format!("{}]}}", lines.next()?)).ok()?;
        let step =
            |line: &str| RecordedStep::deserialize(&mut serde_json::Deserializer::from_str(line));
        while let Some(Ok(step)) = lines.peek().map(|line| step(line)) {
            whole.steps.push(step);
            lines.next();
        }
        whole.is_cut_short = true;
        let is_torn = lines.count() <= 1 && !text.trim_end().ends_with(LIVE_ENDING.trim_end());
        (whole.live && whole.schema == SCHEMA && is_torn).then_some(whole)
    }

    /// Each state with its JSON pointer: the one before the first call, then one after each call.
    pub fn states(&self) -> impl Iterator<Item = (String, &Topology)> {
        let after = self.steps.iter().enumerate();
        let after = after.map(|(number, step)| (format!("/steps/{number}/tmux"), &step.tmux));
        std::iter::once(("/tmuxBefore".into(), &self.tmux_before)).chain(after)
    }

    /// Each step with the state before it.
    pub fn calls(&self) -> impl Iterator<Item = (&Topology, &RecordedStep)> {
        self.states().map(|(_, state)| state).zip(&self.steps)
    }
}

impl RecordedStep {
    /// Fills in the step's result from an MCP tool result.
    pub fn with_result(self, mut result: Value) -> Self {
        let mut take = |name| result.get_mut(name).map(Value::take).unwrap_or_default();
        Self {
            content: serde_json::from_value(take("content")).unwrap_or_default(),
            structured_content: Some(take("structuredContent")).filter(|data| !data.is_null()),
            is_error: take("isError") == true,
            ..self
        }
    }

    /// The text of the result's content.
    pub fn text(&self) -> String {
        let texts = self.content.iter().filter_map(|part| part["text"].as_str());
        Vec::from_iter(texts).join("\n")
    }

    /// The result as data: its structured content, or else JSON in its text, or else null.
    pub fn data(&self) -> Cow<'_, Value> {
        match &self.structured_content {
            Some(data) => Cow::Borrowed(data),
            None => Cow::Owned(json::embedded(&self.text()).unwrap_or_default()),
        }
    }

    /// What a pane printed, as far as the result tells.
    pub fn output(&self) -> String {
        let data = self.data();
        let lines = |name| match data.get(name)? {
            Value::String(text) => Some(text.clone()),
            Value::Array(lines) => {
                let lines: Option<Vec<_>> = lines.iter().map(Value::as_str).collect();
                Some(lines?.join("\n"))
            }
            _ => None,
        };
        let names = ["output", "stdout", "text", "content", "lines", "result"];
        match names.into_iter().find_map(lines) {
            None if data.is_null() => self.text(),
            found => found.unwrap_or_default(),
        }
    }

    pub fn exit_code(&self) -> Option<i64> {
        let data = self.data();
        let names = ["exit_code", "exitCode", "exit_status", "exitStatus"];
        names.into_iter().find_map(|name| data[name].as_i64())
    }

    /// What went wrong, in the server's words.
    pub fn error_text(&self) -> String {
        let data = self.data();
        match ["code", "message"].map(|name| data["error"][name].as_str()) {
            [Some(code), Some(message)] => format!("{code}: {message}"),
            _ => self.text(),
        }
    }
}

pub fn windows(state: &Topology) -> impl Iterator<Item = &WindowNode> {
    state.sessions.iter().flat_map(|session| &session.windows)
}

pub fn panes(state: &Topology) -> impl Iterator<Item = &PaneNode> {
    windows(state).flat_map(|window| &window.panes)
}

/// `state` with `change` made to each of its windows.
pub fn with_windows(mut state: Topology, change: impl FnMut(&mut WindowNode)) -> Topology {
    let sessions = state.sessions.iter_mut();
    sessions.flat_map(|each| &mut each.windows).for_each(change);
    state
}

/// Removes the panes' prompts, which are screen text and so may contain what was typed.
pub fn storable(state: Topology) -> Topology {
    with_windows(state, |window| {
        window.panes.iter_mut().for_each(|pane| pane.prompt = None);
    })
}

/// The state without its timestamps, for comparisons.
pub fn without_times(state: &Topology) -> Topology {
    with_windows(state.clone(), |window| {
        window.panes.iter_mut().for_each(|pane| pane.activity = 0);
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_file_that_is_torn_anywhere_keeps_its_earlier_steps() {
        let mut empty = Transcript::new(ServerInfo::default(), "3.4".into(), Topology::default());
        empty.live = true;
        let step = serde_json::to_string(&RecordedStep::default()).unwrap();
        let heading = serde_json::to_string(&empty).unwrap();
        let kept = format!("{}\n{step}", heading.strip_suffix("]}").unwrap());
        let addition = format!(",\n{step}{LIVE_ENDING}");
        for written in 1..addition.len() - 2 {
            let rest = LIVE_ENDING.get(written..).unwrap_or_default();
            let torn = format!("{kept}{}{rest}", &addition[..written]);
            let steps = Transcript::salvage(&torn).map(|whole| whole.steps.len());
            let whole_steps = 1 + usize::from(written >= 2 + step.len());
            assert_eq!(steps, Some(whole_steps), "{torn}");
        }
        let damaged = format!("{kept},\n{{oops}}{LIVE_ENDING}");
        assert_eq!(Transcript::salvage(&damaged), None);
    }
}
