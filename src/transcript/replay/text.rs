//! Prints the frames as text. No recorded control character reaches the user's terminal.

use std::collections::BTreeMap;

use super::canvas;
use super::frames::{CallView, ReplayFrame, SessionView};
use super::screens::{PaneLine, plain};
use crate::text::{abridged, counted, one_line};
use crate::transcript::format::Transcript;

const MAX_OUTPUT_LINES: usize = 20;
const MAX_LINE: usize = 400;

pub fn write(transcript: &Transcript, frames: &[ReplayFrame<'_>]) -> String {
    let mut lines = Vec::from_iter(plain(&transcript.prompt).lines().map(|l| format!("> {l}")));
    let mut screens = BTreeMap::new();
    for (number, frame) in frames.iter().enumerate() {
        let changed = frame.screens.iter();
        screens.extend(changed.map(|(pane, lines)| (pane.as_str(), lines.as_slice())));
        let heading = match &frame.call {
            None => "before the first call".into(),
            Some(call) if call.caption.is_empty() => call.tool.into(),
            Some(call) => format!("{} · {}", call.tool, call.caption),
        };
        let mut body = frame.call.as_ref().map(exchange).unwrap_or_default();
        body.extend(frame.faults.iter().map(|fault| format!("! {fault}")));
        if frame.unchanged && frame.sessions.is_some() {
            body.push("tmux is unchanged".into());
        }
        match &frame.sessions {
            None => body.push("the recorded state is inconsistent, and is not drawn".into()),
            Some(_) if frame.unchanged && frame.screens.is_empty() => {}
            Some(sessions) => body.extend(state(sessions, &screens)),
        }
        lines.extend((!lines.is_empty()).then(String::new));
        lines.push(format!("frame {number}/{}: {heading}", frames.len() - 1));
        lines.extend(body.iter().map(|line| format!("  {line}")));
    }
    String::from_iter(lines.iter().map(|line| one_line(line) + "\n"))
}

fn exchange(call: &CallView<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, value) in &call.arguments {
        let value = abridged(value, MAX_LINE).replace('\n', "⏎");
        lines.push(format!("→ {name}: {value}"));
    }
    lines.push(match &call.outcome[..] {
        [] => "← ok".into(),
        outcome => format!("← {}", outcome.join(", ")),
    });
    let output = Vec::from_iter(call.output.trim_end().lines());
    let (shown, more) = output.split_at(output.len().min(MAX_OUTPUT_LINES));
    let indented = |line: &&str| format!("  {}", abridged(line, MAX_LINE));
    lines.extend(shown.iter().map(indented));
    if !more.is_empty() {
        lines.push(format!("  … and {}", counted(more.len(), "more line")));
    }
    lines
}

fn state(sessions: &[SessionView<'_>], screens: &BTreeMap<&str, &[PaneLine]>) -> Vec<String> {
    let mut lines = Vec::from_iter(sessions.is_empty().then(|| "no sessions".into()));
    for session in sessions {
        for window in &session.windows {
            let active = if window.active { "*" } else { "" };
            let zoomed = if window.zoomed { " (zoomed)" } else { "" };
            lines.push(format!(
                "{} {}  {}{active} {}: {}{zoomed}",
                session.id, session.name, window.id, window.index, window.name
            ));
            lines.extend(canvas::draw(window, screens));
        }
    }
    lines
}
