//! `agent ls`: the agents that have a profile.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::Request;
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::status::agent::{Agent, ProfileSource};
use crate::sys::find_program;
use crate::text::table;

/// List the coding agents that pairmux can drive
///
/// A file NAME.toml in $XDG_CONFIG_HOME/pairmux/agents adds an agent, or replaces a built-in one.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListAgents {
    /// Print this agent's profile instead, to start your own from
    #[arg(long, value_name = "KIND")]
    pub profile: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct AgentsReply {
    agents: Vec<AgentRow>,
    /// With `--profile`: the profile's text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    output: String,
}

#[derive(Serialize, JsonSchema)]
struct AgentRow {
    name: &'static str,
    /// `built-in`, or the path of the user's profile.
    source: String,
    /// Whether its program is on PATH.
    installed: bool,
    /// The release of the agent that the profile was written for.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<&'static str>,
    /// The command that continues the conversation `{id}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<&'static str>,
    /// What is wrong with the profile, with its file and line.
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<&'static str>,
}

impl AgentRow {
    fn of(source: &'static ProfileSource) -> Self {
        let profile = source.load().ok().map(Agent::profile);
        let program = profile.map_or(source.name.as_str(), |profile| profile.program());
        Self {
            name: &source.name,
            source: source.origin(),
            installed: find_program(program).is_some(),
            version: profile.and_then(|profile| profile.version.as_deref()),
            resume: profile.and_then(|profile| profile.resume.as_deref()),
            fault: source.load().err(),
        }
    }
}

impl Body for AgentsReply {
    fn plain(&self) -> Plain<'_> {
        let cells = |row: &AgentRow| {
            let installed = if row.installed { "yes" } else { "no" };
            let version = row.fault.map_or(row.version.unwrap_or("-"), |_| "(faulty)");
            [row.name, installed, version, &row.source].map(String::from)
        };
        let heading = ["NAME", "INSTALLED", "WRITTEN FOR", "SOURCE"].map(String::from);
        let rows = table([heading].into_iter().chain(self.agents.iter().map(cells)));
        Plain {
            summary: if self.output.is_empty() {
                rows.join("\n") + "\n"
            } else {
                String::new()
            },
            output: &self.output,
            ..Plain::default()
        }
    }
}

impl Request for ListAgents {
    type Body = AgentsReply;

    fn execute(self, context: &Context) -> Result<Reply<AgentsReply>> {
        let mut sources = ProfileSource::all();
        let mut output = String::new();
        if let Some(name) = &self.profile {
            sources.retain(|source| source.name == *name);
            let unknown = || {
                Error::bad_args(format!("{name:?} has no profile"))
                    .with_hint(context.hints.command(["agent", "ls"]))
            };
            output = sources.first().ok_or_else(unknown)?.text().into();
        }
        let agents = Vec::from_iter(sources.into_iter().map(AgentRow::of));
        let faults = Vec::from_iter(agents.iter().filter_map(|row| row.fault).map(Into::into));
        Ok(Reply::new(Status::Ok, AgentsReply { agents, output }).with_next(faults))
    }
}
