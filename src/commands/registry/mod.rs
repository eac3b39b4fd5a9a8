//! The one list of commands, from which the command line, its help and completion, the MCP tools
//! and the schemas are all made.
//!
//! Only the clap definition of the command that is called is ever built, since building them all
//! would double the cost of a call.

mod routings;
mod table;
#[cfg(test)]
mod tests;
mod wording;

pub use table::{AGENTS, FLEETS, HOSTS, PEOPLE, SETUP, TASKS, TERMINALS, TRANSCRIPTS, VERSION};

use clap::Args;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::commands::route::{Invocation, Routing, route};
use crate::commands::{Call, Edit, Printed, Request, Tool, ToolOutput, Toolset};
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::schema_of;
use crate::task::ShowProgress;

/// One command, or one group of commands.
pub struct CommandSpec {
    pub name: &'static str,
    pub surplus: Surplus,
    pub action: Action,
    /// The schema of its reply, if it gives one.
    pub reply_schema: Option<fn() -> Value>,
    pub tool: Option<Tool>,
    /// `None` if it acts only on this machine.
    pub routing: Option<Routing>,
}

/// What a command does with more arguments than it takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Surplus {
    Refused,
    Ignored,
    /// Unknown flags are positionals too: they are probably part of an unquoted command.
    Kept,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// The functions that define the command's arguments and that run it.
    Run(
        fn(clap::Command) -> clap::Command,
        fn(&Call<'_>) -> Result<Printed>,
    ),
    /// A summary, and the commands whose names follow this one's.
    Group(&'static str, &'static [CommandSpec]),
}

fn entries() -> impl Iterator<Item = &'static CommandSpec> {
    let sections = [
        TERMINALS,
        AGENTS,
        FLEETS,
        TASKS,
        HOSTS,
        PEOPLE,
        TRANSCRIPTS,
        SETUP,
        VERSION,
    ];
    sections.into_iter().flatten()
}

/// The command that `words` call.
pub fn find(words: &str) -> Option<&'static CommandSpec> {
    let (first, second) = words.split_once(' ').unwrap_or((words, ""));
    let entry = entries().find(|entry| entry.name == first)?;
    match entry.action {
        Action::Run(..) => second.is_empty().then_some(entry),
        Action::Group(_, members) => members.iter().find(|member| member.name == second),
    }
}

/// Every command that is not a group, with the words that call it.
pub fn all_commands() -> impl Iterator<Item = (String, &'static CommandSpec)> {
    entries().flat_map(|entry| match entry.action {
        Action::Run(..) => vec![(entry.name.to_owned(), entry)],
        Action::Group(_, members) => members
            .iter()
            .map(|member| (format!("{} {}", entry.name, member.name), member))
            .collect(),
    })
}

impl CommandSpec {
    /// A request that is not offered as an MCP tool.
    const fn request<R: Args + Request>(name: &'static str) -> Self {
        Self {
            reply_schema: Some(schema_of::<R::Body>),
            routing: Some(Routing::PLAIN),
            ..Self::without_reply::<R>(name, |call| call.arguments::<R>()?.run_from_shell(call))
        }
    }

    /// A request that is also an MCP tool.
    const fn tool<R: Args + Request + JsonSchema + DeserializeOwned>(
        name: &'static str,
        toolset: Toolset,
        title: &'static str,
        traits: u8,
    ) -> Self {
        Self {
            tool: Some(Tool::of::<R>(toolset, title, traits)),
            ..Self::request::<R>(name)
        }
        .edited(wording::of(name, toolset))
    }

    /// A command that uses the terminal or the standard streams itself, and returns no reply.
    pub const fn without_reply<A: Args>(
        name: &'static str,
        run: fn(&Call<'_>) -> Result<Printed>,
    ) -> Self {
        Self::new(name, Action::Run(A::augment_args, run))
    }

    pub const fn group(name: &'static str, about: &'static str, members: &'static [Self]) -> Self {
        Self::new(name, Action::Group(about, members))
    }

    const fn new(name: &'static str, action: Action) -> Self {
        Self {
            name,
            surplus: Surplus::Refused,
            action,
            reply_schema: None,
            tool: None,
            routing: None,
        }
    }

    pub const fn surplus(self, surplus: Surplus) -> Self {
        Self { surplus, ..self }
    }

    /// Changes names or descriptions where those of the command line do not suit a tool.
    const fn edited(mut self, edits: &'static [Edit]) -> Self {
        if let Some(tool) = &mut self.tool {
            tool.edits = edits;
        }
        self
    }

    const fn only_here(self) -> Self {
        Self {
            routing: None,
            ..self
        }
    }

    const fn on_hosts(self, routing: Routing) -> Self {
        Self {
            routing: Some(routing),
            ..self
        }
    }

    /// The schema of the request of `tool`, which is this command's, with `host` if it takes one.
    pub fn tool_arguments(&self, tool: &Tool) -> schemars::Schema {
        let mut schema = (tool.input_schema)();
        if self.routing.is_some() {
            let members = schema
                .ensure_object()
                .entry("properties")
                .or_insert(Map::new().into());
            members["host"] = serde_json::json!({"type": "string", "description": "A host's name"});
        }
        schema
    }

    /// Runs the command as a tool, on the machine that its arguments name. `words` call it.
    pub fn call_tool(
        &'static self,
        words: &str,
        mut fields: Map<String, Value>,
        context: &Context,
        progress: ShowProgress<'_>,
    ) -> Result<ToolOutput> {
        let tool = self
            .tool
            .as_ref()
            .ok_or_else(|| Error::usage(format!("{words} is not a tool")))?;
        let host = fields.remove("host");
        let mut call = Invocation::of_tool(self, words, fields.clone());
        call.socket = context.hints.socket().map(ToString::to_string);
        match route(&call, host.as_ref().and_then(Value::as_str))? {
            Some(routed) => routed.run_as_tool(context, progress),
            None => (tool.call)(fields, context, progress),
        }
    }

    pub fn definition(&self) -> clap::Command {
        let bare = clap::Command::new(self.name)
            .no_binary_name(true)
            .args_override_self(true)
            .disable_help_flag(true)
            .disable_help_subcommand(true);
        match self.action {
            Action::Run(describe, _) => describe(bare),
            Action::Group(summary, members) => bare
                .about(summary)
                .subcommand_required(true)
                .subcommands(members.iter().map(Self::definition)),
        }
    }
}
