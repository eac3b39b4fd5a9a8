//! `transcript check`: whether a transcript is consistent, and whether a rerun gives the same one.

mod calls;
mod compare;
mod state;
#[cfg(test)]
mod tests;

pub use calls::named_ids;
pub use state::faults_in;

use std::path::Path;

use derive_more::Display;
use schemars::JsonSchema;
use serde::Serialize;

use super::Findings;
use super::format::Transcript;
use super::record::{ScenarioRunner, interruptibly};
use super::scenario::Scenario;
use crate::core::Context;
use crate::model::{Error, Result};
use crate::text::one_line;

/// The rules, by the names that the manual gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Parents,
    Ids,
    Active,
    Layout,
    Arguments,
    Results,
    Reads,
    Errors,
    Output,
    ExitCode,
    Rerun,
}

#[derive(Debug, Serialize, JsonSchema, Display)]
#[display("{}: {message}", one_line(at))]
pub struct Fault {
    pub check: Rule,
    /// A JSON pointer.
    pub at: String,
    pub message: String,
}

impl Rule {
    fn broken(self, at: impl Into<String>, message: impl AsRef<str>) -> Fault {
        Fault {
            check: self,
            at: at.into(),
            message: one_line(message.as_ref()),
        }
    }
}

/// Checks the transcript in `file`. If it is consistent, `rerun` makes its calls again, and the
/// differences are returned too.
pub fn check_file(
    context: &Context,
    file: &Path,
    rerun: Option<&ScenarioRunner>,
) -> Result<(Findings, Vec<Fault>)> {
    let owned = file.to_owned();
    let stored = interruptibly(context, move || Transcript::load(&owned))?;
    let findings = findings(&stored);
    let differences = match rerun.filter(|_| findings.faults.is_empty()) {
        Some(runner) => compare::differences(&stored, &runner.rerun(&stored, file, context)?),
        None => Vec::new(),
    };
    Ok((findings, differences))
}

impl ScenarioRunner {
    fn rerun(&self, stored: &Transcript, file: &Path, context: &Context) -> Result<Transcript> {
        if stored.live {
            let message = "a transcript from mcp serve --record cannot be run again: it started \
                           from your own tmux, and lacks what was typed";
            return Err(Error::bad_args(message).with_hint("leave out --rerun"));
        }
        // A transcript is untrusted, so it never decides which program is started.
        if self.server.is_none() && stored.server.name != "pairmux" {
            let name = crate::text::abridged(&stored.server.name, 80);
            let error = Error::bad_args(format!("it was recorded from the server {name:?}"));
            return Err(error.with_hint("give the command that starts that server: --server CMD"));
        }
        let scenario = Scenario::of_transcript(stored, file)?;
        Ok(self.record(&scenario, context)?.0)
    }
}

/// Applies every check to a transcript.
pub fn findings(transcript: &Transcript) -> Findings {
    let states = transcript.states();
    let mut faults = Vec::from_iter(states.flat_map(|(at, state)| faults_in(state, &at)));
    if !transcript.live {
        faults.extend(calls::faults(transcript));
    }
    let mut parts = transcript.steps.iter().flat_map(|step| &step.content);
    Findings {
        steps: transcript.steps.len(),
        is_live: transcript.live,
        has_images: parts.any(|part| part["type"] == "image"),
        is_cut_short: transcript.is_cut_short,
        faults,
    }
}
