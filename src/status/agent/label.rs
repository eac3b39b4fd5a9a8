//! Labels of saved captures, and how far a reading departs from its label.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dialog, DialogKind, Screen, State};

/// `labels.json`. Members that are not named here are the labeller's own notes.
#[derive(Deserialize)]
pub struct LabelFile {
    /// By the name of the capture's file.
    pub screens: BTreeMap<String, Label>,
}

/// What one capture shows.
#[derive(Deserialize)]
pub struct Label {
    pub agent: Option<String>,
    pub state: State,
    /// Other states that pass.
    #[serde(default)]
    also: Vec<State>,
    draft: Option<String>,
    dialog: Option<DialogLabel>,
}

/// A member that is null is not compared.
#[derive(Deserialize)]
struct DialogLabel {
    kind: Option<DialogKind>,
    question: Option<String>,
    truncated: Option<bool>,
    #[serde(default)]
    options: Vec<OptionLabel>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct OptionLabel {
    number: Option<u32>,
    label: String,
    #[serde(default)]
    selected: bool,
}

/// How bad a wrong reading is, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Unknown, where the screen can be read.
    Miss,
    Wrong,
    /// It could send a key astray, or end an agent that works.
    Unsafe,
}

fn words(text: Option<&str>) -> String {
    Vec::from_iter(text.unwrap_or_default().split_whitespace()).join(" ")
}

impl Label {
    /// The worst way in which `screen` differs from the label.
    pub fn difference(&self, screen: &Screen) -> Option<(Grade, String)> {
        let (wanted, state) = (self.state, screen.state);
        if state != wanted && (state == State::Dialog || !self.also.contains(&state)) {
            let grade = match (wanted, state) {
                (_, State::Unknown) => Grade::Miss,
                (State::Idle, State::Working) => Grade::Wrong,
                _ => Grade::Unsafe,
            };
            let why = format!("{wanted:?} read as {state:?}").to_lowercase();
            return Some((grade, format!("{why} ({})", screen.reason)));
        }
        let mut found = Vec::new();
        let agent = screen.agent.map(|agent| agent.name);
        if agent != self.agent.as_deref() && (state != State::Unknown || agent.is_some()) {
            found.push((
                Grade::Wrong,
                format!("agent {agent:?}, not {:?}", self.agent),
            ));
        }
        let (draft, labelled) = (words(screen.draft.as_deref()), words(self.draft.as_deref()));
        if state != State::Unknown && draft != labelled {
            let grade = if draft.is_empty() {
                Grade::Unsafe
            } else {
                Grade::Wrong
            };
            found.push((grade, format!("draft {draft:?}, not {labelled:?}")));
        }
        if let Some((label, dialog)) = self.dialog.as_ref().zip(screen.dialog.as_ref()) {
            found.extend(label.difference(dialog));
        }
        found.into_iter().max()
    }
}

impl DialogLabel {
    fn difference(&self, dialog: &Dialog) -> Option<(Grade, String)> {
        let option = |number, label: &str, selected| OptionLabel {
            number,
            label: words(Some(label)),
            selected,
        };
        let read = Vec::from_iter(
            dialog
                .options
                .iter()
                .map(|it| option(it.number, &it.label, it.selected)),
        );
        let wanted = Vec::from_iter(
            self.options
                .iter()
                .map(|it| option(it.number, &it.label, it.selected)),
        );
        let question = self.question.as_deref().map(|text| words(Some(text)));
        Some(if read != wanted {
            let at = read.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
            (
                Grade::Unsafe,
                format!("option {:?}, not {:?}", read.get(at), wanted.get(at)),
            )
        } else if self.truncated.is_some_and(|it| it != dialog.truncated) {
            (Grade::Wrong, format!("truncated is {}", dialog.truncated))
        } else if self.kind.is_some_and(|kind| kind != dialog.kind) {
            (
                Grade::Wrong,
                format!("kind {:?}", dialog.kind).to_lowercase(),
            )
        } else {
            let wanted = question.filter(|wanted| *wanted != words(Some(&dialog.question)))?;
            (
                Grade::Wrong,
                format!("question {:?}, not {wanted:?}", dialog.question),
            )
        })
    }
}
