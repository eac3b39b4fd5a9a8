//! What is a coding agent doing? Pure functions from its screen and its hooks' reports to a verdict.
//!
//! All that is particular to one agent is in its own file, as a [`Profile`]. A reader needs
//! positive evidence for every state, so an unfamiliar screen is `unknown`.

mod activity;
mod capture;
mod claude;
mod codex;
mod gemini;
mod observation;
mod options;
mod process;
mod ruled;
mod screen;
#[cfg(test)]
mod tests;

pub use activity::{AgentStatus, Signs, Source};
pub use observation::{AgentEvidence, AgentObservation};
pub use process::{ForegroundKind, Program};
pub use screen::{Choice, Dialog, DialogKind, Screen, State};

use std::fmt;
use std::str::FromStr;

use self::capture::Row;
use crate::journal::Activity;
use crate::model::Error;

const PROFILES: [&Profile; 3] = [&claude::PROFILE, &codex::PROFILE, &gemini::PROFILE];

/// How to recognise, read and hook one agent.
pub struct Profile {
    /// What users call it, which is also its command.
    pub name: &'static str,
    /// Its npm package, which shows in the path of its script.
    package: &'static str,
    /// Arguments with which it runs one prompt and has no screen.
    headless: &'static [&'static str],
    /// `None` for a screen that is not this agent's.
    read: fn(&[Row]) -> Option<Screen>,
    /// How the stand-in for a long paste starts. It ends with `]`.
    pub paste_marker: &'static str,
    /// With text in its box, it looks idle while it works.
    pub draft_hides_work: bool,
    pub keeps_tabs: bool,
    /// The variable that moves its directory, and the directory's path under that.
    pub home_variable: (&'static str, &'static str),
    /// Its directory otherwise, under HOME.
    pub home: &'static str,
    /// The file in that directory that holds its hooks.
    pub settings: &'static str,
    /// Its hook events, with what each means.
    pub events: &'static [(&'static str, Activity)],
    pub carrier: Carrier,
    /// A hook takes a name, which the agent shows in place of its long command.
    pub names_hooks: bool,
    /// Finds the latest reply in the end of its session file, if its hook's copy is not exact.
    pub saved_reply: Option<fn(&str) -> Option<String>>,
    pub after_install: &'static str,
}

/// How hooks can be given to one run of an agent, without a change to the user's files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    /// `--settings JSON`
    SettingsFlag,
    /// `-c notify=[...]`, which reports only the end of a turn.
    NotifyFlag,
    None,
}

/// An agent whose screens we can read.
#[derive(Clone, Copy)]
pub struct Agent(&'static Profile);

impl Agent {
    pub fn all() -> impl Iterator<Item = Self> {
        PROFILES.into_iter().map(Self)
    }
}

impl std::ops::Deref for Agent {
    type Target = Profile;

    fn deref(&self) -> &Profile {
        self.0
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl FromStr for Agent {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::all().find(|agent| agent.name == name).ok_or_else(|| {
            let known = PROFILES.map(|profile| profile.name).join(", ");
            Error::bad_args(format!("{name:?} is not an agent that pairmux can drive"))
                .with_hint(format!("the agents are {known}"))
        })
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl serde::Serialize for Agent {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name)
    }
}

impl Screen {
    /// Reads the output of `capture-pane -e -p`.
    pub fn read(capture: &[u8]) -> Self {
        let rows = capture::rows(capture);
        let read = |agent: Agent| {
            Some(Self {
                agent: Some(agent),
                ..(agent.read)(&rows)?
            })
        };
        Agent::all().find_map(read).unwrap_or_else(|| {
            Self::unknown("no known agent's message box or dialog ends the screen")
        })
    }
}
