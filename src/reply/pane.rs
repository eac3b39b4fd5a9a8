//! The parts of a reply that say what a pane is doing, and what it printed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::advice::advice;
use super::error::{CANNOT_RUN, TIMED_OUT};
use super::view::View;
use super::{Body, Plain, Reply, Status};
use crate::agent;
use crate::agent::Refused;
use crate::core::{AgentSummary, Outcome, Output, Pane, Recording};
use crate::journal::Mode;
use crate::model::{Hint, Result};
use crate::status::agent::Screen;
use crate::status::{Observation, Prompt};

/// The pane that a reply is about.
#[derive(Default, Serialize, JsonSchema)]
pub struct PaneName {
    /// The terminal's name or path, or the id of a pane that is not a terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<String>,
    #[serde(default, skip_serializing_if = "crate::model::is_default")]
    pub mode: Mode,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct OutputText {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<Truncated>,
}

/// What a reply leaves out of its output, and how to get it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Truncated {
    pub omitted_lines: u64,
    #[serde(default, skip_serializing_if = "crate::model::is_default")]
    pub omitted_bytes: u64,
    /// The bytes of it that the journal's limit has dropped for good.
    #[serde(default, skip_serializing_if = "crate::model::is_default")]
    pub dropped_bytes: u64,
    /// The command that prints all of it.
    pub get_full: Hint,
}

/// Where a pane has got to.
#[derive(Default, Serialize, JsonSchema)]
pub struct PaneState {
    /// The number of the command that is running, or that has just ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cmd_id: Option<u64>,
    /// The end of the output so far, for a later `--since`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<Prompt>,
    #[serde(flatten)]
    pub agent: AgentSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screen: Option<Screen>,
}

/// The body of a reply that has followed a pane until something happened.
#[derive(Default, Serialize, JsonSchema)]
pub struct TurnReply {
    #[serde(flatten)]
    pub name: PaneName,
    /// The command's exit code, or that of the terminal's own program once it has ended. -1 if the
    /// end was not marked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(flatten)]
    pub text: OutputText,
    #[serde(flatten)]
    pub state: PaneState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view: Option<View>,
    /// The caller awaited a line or a server that has not come.
    #[serde(skip)]
    pub is_unmatched: bool,
}

/// The body of a reply that has read a coding agent's screen.
#[derive(Default, Serialize, JsonSchema)]
pub struct ScreenReply {
    #[serde(flatten)]
    pub name: PaneName,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screen: Option<Screen>,
    /// The notes that nobody has seen, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl PaneName {
    pub fn of(pane: &Pane) -> Self {
        let mode = pane.terminal().map(|terminal| terminal.meta.mode);
        Self {
            terminal: Some(pane.label().into()),
            mode: mode.unwrap_or_default(),
        }
    }

    /// Drops the name of a foreign pane, for a reply that gives its `id` anyway.
    pub fn keep_only_terminal(&mut self) {
        self.terminal.take_if(|_| self.mode == Mode::Unknown);
    }

    pub fn plain(&self) -> Plain<'_> {
        Plain {
            terminal: self.terminal.as_deref(),
            mode: self.mode,
            ..Plain::default()
        }
    }
}

impl From<Output> for OutputText {
    fn from(Output { cut, get_full, .. }: Output) -> Self {
        let (omitted_lines, omitted_bytes) = (cut.omitted_lines, cut.omitted_bytes);
        let truncated = Truncated {
            omitted_lines,
            omitted_bytes,
            dropped_bytes: cut.dropped_bytes,
            get_full,
        };
        Self {
            output: cut.text,
            truncated: (omitted_lines + omitted_bytes + cut.dropped_bytes > 0).then_some(truncated),
        }
    }
}

impl OutputText {
    /// `plain` with this output added.
    pub fn add_to<'a>(&'a self, plain: Plain<'a>) -> Plain<'a> {
        Plain {
            output: &self.output,
            truncated: self.truncated.as_ref(),
            ..plain
        }
    }
}

impl PaneState {
    pub fn summary(&self) -> String {
        self.screen
            .as_ref()
            .map(Screen::to_string)
            .unwrap_or_default()
    }
}

impl Body for TurnReply {
    fn plain(&self) -> Plain<'_> {
        self.text.add_to(Plain {
            exit_code: self.exit_code,
            duration_ms: self.duration_ms,
            summary: self.state.summary()
                + &self.view.as_ref().map(View::to_string).unwrap_or_default(),
            ..self.name.plain()
        })
    }

    fn checked_exit_status(&self, status: Status) -> u8 {
        match (status, self.exit_code) {
            (Status::Done | Status::Dead, Some(0)) | (Status::Idle, _) if self.is_unmatched => {
                CANNOT_RUN
            }
            (Status::Timeout, _) if self.state.prompt.is_some() => CANNOT_RUN,
            (Status::Done | Status::Dead, Some(code)) => u8::try_from(code).unwrap_or(CANNOT_RUN),
            (Status::Timeout | Status::Running, _) => TIMED_OUT,
            (Status::AwaitingInput | Status::Dead, _) => CANNOT_RUN,
            _ => 0,
        }
    }
}

impl Body for ScreenReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            summary: self
                .screen
                .as_ref()
                .map(Screen::to_string)
                .unwrap_or_default(),
            notes: &self.notes,
            ..self.name.plain()
        }
    }
}

impl Reply<TurnReply> {
    /// A reply that names the pane and says no more.
    pub fn about(pane: &Pane, status: Status) -> Self {
        let mut body = TurnReply {
            name: PaneName::of(pane),
            ..TurnReply::default()
        };
        body.state.cursor = pane.recording().map(Recording::cursor);
        Self::new(status, body)
    }

    /// The reply that says what the pane is doing.
    pub fn observed(pane: &Pane, observed: Observation) -> Result<Self> {
        let observed = pane.with_menu(observed);
        pane.remember(&observed)?;
        let mut reply =
            Self::about(pane, observed.status.into()).with_next(advice(pane, &observed));
        reply.body.exit_code = pane.exit_code();
        let state = &mut reply.body.state;
        state.cmd_id = running_id(pane)?.filter(|_| observed.status.is_busy());
        state.agent = AgentSummary::of(&observed);
        state.prompt = observed.prompt;
        state.screen = observed.agent.map(|agent| agent.screen);
        Ok(reply)
    }

    /// The reply that says why a wait ended, without any output.
    pub fn outcome(pane: &mut Pane, outcome: Outcome) -> Result<Self> {
        Ok(match outcome {
            Outcome::Matched(_) => {
                let mut reply = Self::about(pane, Status::PatternFound);
                reply.body.state.cmd_id = running_id(pane)?;
                reply.with_next([pane.hint("peek")])
            }
            Outcome::Ready => {
                let mut reply = Self::about(pane, Status::Ready);
                reply.body.state.cmd_id = running_id(pane)?;
                reply
            }
            Outcome::Noted(note) => {
                let mut reply = Self::about(pane, Status::Note);
                let (mut notes, warning) = bounded_notes(pane, vec![note]);
                reply.body.text.output = notes.pop().unwrap_or_default();
                reply.with_next(warning).with_next([pane.hint("peek")])
            }
            Outcome::Ended(span) => {
                let mut reply = Self::about(pane, Status::Done);
                let end_of = |recording: &Recording| {
                    recording
                        .terminal
                        .cursor(span.output(recording.position()).end)
                };
                reply.body.exit_code = span.end.map(|end| end.code);
                reply.body.duration_ms = span.end.and_then(|end| end.duration_ms);
                reply.body.state.cmd_id = span.id;
                reply.body.state.cursor = pane.recording().map(end_of);
                reply
            }
            Outcome::Answered(observed)
            | Outcome::Settled(observed)
            | Outcome::TimedOut(observed) => Self::observed(pane, observed)?,
            Outcome::Died => {
                let observed = pane.observe()?;
                Self::observed(pane, observed)?
            }
        })
    }

    pub fn with_output(mut self, mut output: Output) -> Self {
        self.body.state.cursor = output.cursor.take().or(self.body.state.cursor);
        self.next.extend(output.warning.take());
        self.body.text = output.into();
        self
    }
}

impl Reply<ScreenReply> {
    /// A reply that carries an agent's screen, and what to do about it.
    pub fn with_screen(pane: &Pane, status: Status, screen: Screen) -> Self {
        let advice = agent::advice_on_screen(pane, &screen);
        let body = ScreenReply {
            name: PaneName::of(pane),
            screen: Some(screen),
            notes: pane.human_notes(),
        };
        Self::new(status, body)
            .with_next(pane.warnings.clone())
            .with_next(advice)
    }
}

impl From<Refused> for ScreenReply {
    fn from(refused: Refused) -> Self {
        Self {
            name: PaneName {
                terminal: Some(refused.label),
                mode: refused.mode,
            },
            screen: Some(refused.screen),
            notes: refused.notes,
        }
    }
}

impl<B> Reply<B> {
    /// Adds what the caller should know besides about the pane.
    pub fn with_warnings(self, pane: Pane) -> Self {
        let size = super::advice_on_size(&pane);
        self.with_next(pane.warnings).with_next(size)
    }
}

/// As many of the newest notes as leave room for a result, and a warning if that is not all.
pub fn bounded_notes(pane: &Pane, mut notes: Vec<String>) -> (Vec<String>, Option<Hint>) {
    const BUDGET: usize = 32 << 10;
    // Each note costs some bytes in a reply, however short it is.
    const OVERHEAD: usize = 16;
    let (count, mut room) = (notes.len(), BUDGET);
    let is_cut = notes
        .last()
        .is_some_and(|newest| newest.len() + OVERHEAD > BUDGET);
    if let Some(newest) = notes.last_mut() {
        newest.truncate(newest.floor_char_boundary(BUDGET - OVERHEAD));
    }
    let fits = |note: &&String| {
        room.checked_sub(note.len() + OVERHEAD)
            .inspect(|left| room = *left)
            .is_some()
    };
    let omitted = count - notes.iter().rev().take_while(fits).count();
    let warning = pane.terminal().filter(|_| is_cut || omitted > 0).map(|terminal| {
        let index = terminal.journal.index().path();
        let cut = if is_cut { ", and the newest is cut" } else { "" };
        format!("the notes are too long for one reply: {omitted} older one(s) are left out{cut}; all are in {}", index.display()).into()
    });
    (notes.split_off(omitted), warning)
}

fn running_id(pane: &Pane) -> Result<Option<u64>> {
    let running = pane.recording().map(Recording::running).transpose()?;
    Ok(running.flatten().map(|command| command.id()))
}
