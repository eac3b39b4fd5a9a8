//! Checks that each call, its result, and the states before and after it agree.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Fault, Rule};
use crate::core::topology::Topology;
use crate::model::ObjectKind;
use crate::status::PaneStatus;
use crate::text::abridged;
use crate::transcript::format::{RecordedStep, Transcript, panes, windows, with_windows};
use crate::transcript::json;

const SIGILS: [char; 3] = ['$', '@', '%'];
/// A member whose name ends in one of these words holds a target, and not just text like an id.
const TARGETS: &str = "id pane window session target terminal worker supervisor source destination";

pub fn faults(transcript: &Transcript) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut returned = BTreeSet::from_iter(ids(&transcript.tmux_before).map(String::from));
    for (number, (before, step)) in transcript.calls().enumerate() {
        let at = format!("/steps/{number}");
        // An error is the right answer to an unknown id, and may quote that id.
        if !step.is_error {
            faults.extend(unknown_ids_in_arguments(step, before, &returned, &at));
            faults.extend(unknown_ids_in_result(step, before, &at));
        }
        if step.read_only && arrangement(before) != arrangement(&step.tmux) {
            let message = format!("{} only reads, but the state changed", step.tool);
            faults.push(Rule::Reads.broken(format!("{at}/tmux"), message));
        }
        faults.extend(unmet_expectations(step, &at));
        returned.extend(ids_in_text(&format!("{} {}", step.text(), step.data())));
    }
    faults
}

/// The tmux ids that `value` uses as targets, with their JSON pointers. `$1` in a command is not
/// one.
pub fn named_ids<'a>(
    value: &'a Value,
    at: &str,
) -> impl Iterator<Item = (String, &'a str)> + use<'a> {
    json::nodes(value, at).filter_map(|node| {
        let id = node.value.as_str()?;
        ObjectKind::of_id(id)?;
        let word = json::words(node.name).pop()?;
        let mut targets = TARGETS.split(' ');
        let is_target = targets.any(|target| target == word.trim_end_matches('s'));
        is_target.then_some((node.at, id))
    })
}

fn ids(state: &Topology) -> impl Iterator<Item = &str> {
    let sessions = state.sessions.iter().map(|session| session.id.as_str());
    sessions
        .chain(windows(state).map(|window| window.id.as_str()))
        .chain(panes(state).map(|pane| pane.id.as_str()))
}

/// Everything in `text` that looks like a tmux id.
fn ids_in_text(text: &str) -> impl Iterator<Item = String> {
    text.match_indices(SIGILS).map(|(start, sigil)| {
        let digits = text[start + 1..].chars().take_while(char::is_ascii_digit);
        sigil.chars().chain(digits).collect()
    })
}

fn unknown_ids_in_arguments(
    step: &RecordedStep,
    before: &Topology,
    returned: &BTreeSet<String>,
    at: &str,
) -> Vec<Fault> {
    let arguments = step.arguments.clone().into();
    let present = BTreeSet::from_iter(ids(before));
    let faults = named_ids(&arguments, &format!("{at}/arguments")).filter_map(|(at, id)| {
        let fault = match (present.contains(id), returned.contains(id)) {
            (false, _) => "does not exist before the call",
            (true, false) => "is in no earlier result",
            (true, true) => return None,
        };
        Some(Rule::Arguments.broken(at, format!("{id} {fault}")))
    });
    faults.collect()
}

fn unknown_ids_in_result(step: &RecordedStep, before: &Topology, at: &str) -> Vec<Fault> {
    let data = step.data();
    let mut present = BTreeSet::from_iter(ids(&step.tmux));
    let destructive = ["kill", "close", "destroy", "delete", "remove"];
    if json::mentions(&step.tool, &destructive) || data["status"] == "dead" {
        present.extend(ids(before));
    }
    let member = match step.structured_content {
        Some(_) => "structuredContent",
        None => "content/0/text",
    };
    let named = named_ids(&data, &format!("{at}/{member}"));
    named
        .filter(|(_, id)| present.insert(id))
        .map(|(at, id)| Rule::Results.broken(at, format!("{id} does not exist after the call")))
        .collect()
}

/// The state without what running programs change by themselves.
fn arrangement(state: &Topology) -> Topology {
    with_windows(state.clone(), |window| {
        let mut panes = window.panes.iter();
        if panes.any(|pane| pane.active && pane.command == window.name) {
            window.name.clear();
        }
        window.status = PaneStatus::Idle;
        for pane in &mut window.panes {
            (pane.status, pane.activity) = (PaneStatus::Idle, 0);
            (pane.command, pane.cwd, pane.agent, pane.branch) = Default::default();
        }
    })
}

/// The ways in which a result differs from what its step expects.
fn unmet_expectations(step: &RecordedStep, at: &str) -> Vec<Fault> {
    let (expect, tool) = (step.expect.clone().unwrap_or_default(), &step.tool);
    let error_text = || abridged(&step.error_text(), 300);
    let error = match (&expect.error, step.is_error) {
        (None, true) => Some(format!("{tool} failed: {}", error_text())),
        (Some(_), false) => Some(format!("{tool} should have failed")),
        (Some(wanted), true) if !step.error_text().contains(wanted) => Some(format!(
            "{tool} should have failed with {wanted:?}, not {}",
            error_text()
        )),
        _ => None,
    };
    if let Some(message) = error {
        return vec![Rule::Errors.broken(format!("{at}/isError"), message)];
    }
    let output = step.output();
    let quoted = format!("{:?}", abridged(&output, 200));
    let missing = expect.output.filter(|wanted| !output.contains(wanted));
    let missing = missing.map(|wanted| format!("the output lacks {wanted:?}: it is {quoted}"));
    let wrong_code = match (step.exit_code(), expect.exit_code) {
        (None, Some(wanted)) => Some(format!("there is no exit code, and {wanted} is expected")),
        (Some(code), wanted) if code != wanted.unwrap_or(0) => Some(format!(
            "the exit code is {code}, not {}; the output is {quoted}",
            wanted.unwrap_or(0)
        )),
        _ => None,
    };
    let faults = [(Rule::Output, missing), (Rule::ExitCode, wrong_code)].into_iter();
    Vec::from_iter(faults.filter_map(|(rule, message)| Some(rule.broken(at, message?))))
}
