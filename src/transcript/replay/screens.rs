//! Reconstructs the text of each pane from the calls, since a transcript holds no screens.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::core::topology::Topology;
use crate::text::{abridged, render};
use crate::transcript::check::named_ids;
use crate::transcript::format::{RecordedStep, panes};
use crate::transcript::json;

/// More lines than a drawn pane has room for. The frame's call shows the whole output.
const MAX_LINES: usize = 60;
const MAX_COLUMNS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PaneLine {
    pub text: String,
    /// The line was typed by the caller.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub typed: bool,
}

#[derive(Default)]
pub struct Screens {
    lines: BTreeMap<String, Vec<PaneLine>>,
    changed: BTreeSet<String>,
}

impl Screens {
    /// Adds what a call shows of panes' text, and returns the pane that it was about.
    pub fn follow(&mut self, before: &Topology, step: &RecordedStep) -> Option<String> {
        // A new tmux server reuses the ids of the previous one.
        if before.generation != step.tmux.generation {
            let stale = std::mem::take(&mut self.lines);
            self.changed.extend(stale.into_keys());
        }
        if step.is_error {
            return None;
        }
        let data = step.data();
        let is_snapshot = json::mentions(&step.tool, &["capture", "peek", "snapshot"])
            && !json::mentions(&step.tool, &["since"])
            && !step.arguments.contains_key("since");
        if let Some(texts) = data["panes"].as_object().filter(|_| is_snapshot) {
            for (pane, text) in texts {
                self.lines.remove(pane);
                self.append(pane, text.as_str().unwrap_or_default(), false);
            }
            return None;
        }
        let pane = subject(before, step, &data)?;
        let argument = |name| step.arguments.get(name).and_then(Value::as_str);
        if is_snapshot {
            self.lines.remove(&pane);
        } else if let Some(command) = argument("command") {
            self.append(&pane, &format!("$ {command}"), true);
        } else if json::mentions(&step.tool, &["send", "tell", "paste", "keys"]) {
            let typed = argument("text").or(argument("keys"));
            self.append(&pane, typed.unwrap_or_default(), true);
            // Any other text of the result is a confirmation, not the pane's output.
            self.append(&pane, data["output"].as_str().unwrap_or_default(), false);
            return Some(pane);
        } else {
            if json::mentions(&step.tool, &["wait", "since", "peek"]) {
                self.continue_with(&pane, &plain(&step.output()));
            }
            return Some(pane);
        }
        self.append(&pane, &step.output(), false);
        Some(pane)
    }

    /// Appends text that may begin with lines which an earlier call has shown.
    fn continue_with(&mut self, pane: &str, text: &str) {
        let shown = self.lines.get(pane).map_or(&[][..], Vec::as_slice);
        let lines = Vec::from_iter(text.lines());
        let is_repeated = |count: &usize| {
            let end = shown[shown.len() - count..].iter();
            let end = end.map(|line| line.text.trim_end());
            end.eq(lines[..*count].iter().map(|line| line.trim_end()))
        };
        let repeated = (0..=shown.len().min(lines.len())).rfind(is_repeated);
        self.append(pane, &lines[repeated.unwrap_or(0)..].join("\n"), false);
    }

    fn append(&mut self, pane: &str, text: &str, typed: bool) {
        let lines = self.lines.entry(pane.into()).or_default();
        lines.extend(plain(text).trim_end().lines().map(|line| PaneLine {
            text: abridged(line, MAX_COLUMNS),
            typed,
        }));
        lines.drain(..lines.len().saturating_sub(MAX_LINES));
        self.changed.insert(pane.into());
    }

    /// The panes that have changed since this was last asked, with their text.
    pub fn take_changed(&mut self) -> BTreeMap<String, Vec<PaneLine>> {
        let changed = std::mem::take(&mut self.changed).into_iter();
        let text = |pane: &String| self.lines.get(pane).cloned().unwrap_or_default();
        changed.map(|pane| (pane.clone(), text(&pane))).collect()
    }
}

/// The one pane that the result names, or else the arguments.
fn subject(before: &Topology, step: &RecordedStep, data: &Value) -> Option<String> {
    let arguments = step.arguments.clone().into();
    [data, &arguments].into_iter().find_map(|value| {
        let ids = named_ids(value, "").filter(|(at, _)| at.rfind('/') == Some(0));
        let ids = ids.map(|(_, id)| id).find(|id| id.starts_with('%'));
        let named = || {
            let name = ["terminal", "pane", "target"].map(|member| value[member].as_str());
            let name = name.into_iter().flatten().next()?;
            let mut all = panes(&step.tmux).chain(panes(before));
            let pane = all.find(|pane| pane.terminal.as_deref() == Some(name))?;
            Some(pane.id.as_str())
        };
        ids.or_else(named).map(String::from)
    })
}

/// `text` as a terminal would show it, without escape sequences that could reach the reader's.
pub fn plain(text: &str) -> String {
    if !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        return text.into();
    }
    render(text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_is_read_again_is_shown_once() {
        let mut screens = Screens::default();
        screens.append("%0", "zero\none\ntwo", false);
        for text in ["one\ntwo\nthree", "three", "four"] {
            screens.continue_with("%0", text);
        }
        let shown = Vec::from_iter(screens.lines["%0"].iter().map(|line| &line.text));
        assert_eq!(shown, ["zero", "one", "two", "three", "four"]);
    }
}
