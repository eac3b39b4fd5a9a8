//! The frames of a replay, which both the text and the HTML page are drawn from.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::screens::{PaneLine, Screens, plain};
use crate::core::topology::{Topology, WindowNode};
use crate::status::PaneStatus;
use crate::text::one_line;
use crate::tmux::layout::{Cell, Content};
use crate::transcript::check::{Fault, faults_in};
use crate::transcript::format::{RecordedStep, Transcript, without_times};

/// Frame 0 is the state before the first call, and frame `n` follows call `n`.
#[derive(Serialize)]
pub struct ReplayFrame<'a> {
    pub call: Option<CallView<'a>>,
    /// `None` if the recorded state is inconsistent.
    pub sessions: Option<Vec<SessionView<'a>>>,
    /// The call left tmux as it was, and put nothing new in a pane.
    pub unchanged: bool,
    /// The panes whose text has changed, with all of it.
    pub screens: BTreeMap<String, Vec<PaneLine>>,
    /// The pane that the call was about.
    pub subject: Option<String>,
    pub faults: Vec<String>,
}

#[derive(Serialize)]
pub struct CallView<'a> {
    pub tool: &'a str,
    pub caption: &'a str,
    pub read_only: bool,
    pub is_error: bool,
    pub arguments: Vec<(&'a str, String)>,
    /// A summary of the result, such as `done` and `exit 0`.
    pub outcome: Vec<String>,
    /// Its output, or its error.
    pub output: String,
    /// The whole result.
    pub result: String,
    /// As `data:` URLs.
    pub images: Vec<String>,
}

#[derive(Serialize)]
pub struct SessionView<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub windows: Vec<WindowView<'a>>,
}

#[derive(Serialize)]
pub struct WindowView<'a> {
    pub id: &'a str,
    pub index: u32,
    pub name: &'a str,
    pub active: bool,
    pub zoomed: bool,
    pub width: u32,
    pub height: u32,
    /// The panes that no zoom hides.
    pub panes: Vec<PaneView<'a>>,
}

/// A pane at its cell in the layout.
#[derive(Serialize)]
pub struct PaneView<'a> {
    pub id: &'a str,
    /// Its terminal's name, if it is one, and its program.
    pub title: String,
    pub status: PaneStatus,
    pub active: bool,
    pub floating: bool,
    pub left: i32,
    pub top: i32,
    pub width: u32,
    pub height: u32,
}

pub fn of<'a>(transcript: &'a Transcript, faults: &[Fault]) -> Vec<ReplayFrame<'a>> {
    let mut faults_of = BTreeMap::<usize, Vec<String>>::new();
    for fault in faults {
        let step = fault.at.split('/').nth(2).and_then(|n| n.parse().ok());
        let frame = step.map_or(0, |step: usize| step + 1);
        faults_of.entry(frame).or_default().push(fault.to_string());
    }
    let mut frames = vec![ReplayFrame {
        call: None,
        sessions: sessions(&transcript.tmux_before),
        unchanged: false,
        screens: BTreeMap::new(),
        subject: None,
        faults: faults_of.remove(&0).unwrap_or_default(),
    }];
    let mut screens = Screens::default();
    for (before, step) in transcript.calls() {
        let subject = screens.follow(before, step);
        let screens = screens.take_changed();
        let is_passive = step.read_only || screens.is_empty();
        frames.push(ReplayFrame {
            call: Some(call(step)),
            sessions: sessions(&step.tmux),
            unchanged: is_passive && without_times(before) == without_times(&step.tmux),
            screens,
            subject,
            faults: faults_of.remove(&frames.len()).unwrap_or_default(),
        });
    }
    frames
}

fn call(step: &RecordedStep) -> CallView<'_> {
    let data = step.data();
    let member = |name: &str| data[name].as_str().map(one_line);
    let outcome = [
        step.is_error.then(|| "error".into()),
        member("status").filter(|_| !step.is_error),
        member("id"),
        step.exit_code().map(|code| format!("exit {code}")),
        data["duration_ms"].as_u64().map(|ms| format!("{ms} ms")),
    ];
    let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), plain);
    let arguments = step.arguments.iter();
    CallView {
        tool: &step.tool,
        caption: &step.caption,
        read_only: step.read_only,
        is_error: step.is_error,
        arguments: Vec::from_iter(arguments.map(|(name, value)| (name.as_str(), shown(value)))),
        outcome: outcome.into_iter().flatten().collect(),
        output: plain(&match step.is_error {
            true => step.error_text(),
            false => step.output(),
        }),
        result: match &*data {
            Value::Null => step.text(),
            data => format!("{data:#}"),
        },
        images: step.content.iter().filter_map(image).collect(),
    }
}

/// An image as a `data:` URL. SVG is left out, since it can carry scripts.
fn image(part: &Value) -> Option<String> {
    let kinds = ["image/png", "image/jpeg", "image/gif", "image/webp"];
    let kind = kinds.into_iter().find(|kind| part["mimeType"] == *kind)?;
    Some(format!("data:{kind};base64,{}", part["data"].as_str()?))
}

fn sessions(state: &Topology) -> Option<Vec<SessionView<'_>>> {
    faults_in(state, "").is_empty().then_some(())?;
    let views = state.sessions.iter().map(|session| {
        Some(SessionView {
            id: &session.id,
            name: &session.name,
            windows: session.windows.iter().map(window).collect::<Option<_>>()?,
        })
    });
    views.collect()
}

fn window(window: &WindowNode) -> Option<WindowView<'_>> {
    let root: Cell = window.layout.parse().ok()?;
    let panes = root.leaves().into_iter().filter_map(|cell| {
        let mut panes = window.panes.iter();
        let pane = panes.find(|pane| cell.content == Content::Pane(Some(pane.id.clone())))?;
        let cell = match window.zoomed {
            true => pane.active.then_some(&root)?,
            false => cell,
        };
        let names = pane.terminal.iter().chain([&pane.command]);
        Some(PaneView {
            id: pane.id.as_str(),
            title: Vec::from_iter(names.map(|name| one_line(name))).join(": "),
            status: pane.status,
            active: pane.active,
            floating: cell.floating,
            left: cell.left.saturating_sub(root.left),
            top: cell.top.saturating_sub(root.top),
            width: cell.width,
            height: cell.height,
        })
    });
    Some(WindowView {
        id: &window.id,
        index: window.index,
        name: &window.name,
        active: window.active,
        zoomed: window.zoomed,
        width: root.width,
        height: root.height,
        panes: panes.collect(),
    })
}
