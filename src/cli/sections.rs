//! The sections of the help: the registry's commands, and those that only the command line has.

use super::completion::Completions;
use super::watch::Watch;
use super::{help, reference};
use crate::commands::registry::{self, CommandSpec, Surplus};
use crate::commands::{Call, Printed};
use crate::mcp::Serve;
use crate::model::Result;
use crate::tui::Tui;

/// Commands that share a heading in the help.
pub struct Section {
    pub heading: &'static str,
    pub purpose: &'static str,
    groups: &'static [&'static [CommandSpec]],
}

const fn section(
    heading: &'static str,
    purpose: &'static str,
    groups: &'static [&'static [CommandSpec]],
) -> Section {
    Section {
        heading,
        purpose,
        groups,
    }
}

#[rustfmt::skip]
pub const SECTIONS: [Section; 8] = [
    section("Terminals", "Open shells, run commands, answer their questions", &[registry::TERMINALS]),
    section("Coding agents", "Drive Claude Code, Codex, Gemini CLI and others safely", &[registry::AGENTS]),
    section("Fleets", "Follow many terminals; reach any tmux pane", &[registry::FLEETS]),
    section("Worktrees", "Give each agent a branch, then test and merge it", &[registry::TASKS]),
    section("Hosts", "Do all this on other machines, as NAME@HOST", &[registry::HOSTS]),
    section("For people", "See who needs you, and step in", &[DISPLAYS, registry::PEOPLE]),
    section("MCP", "Offer all this as tools; record and replay calls", &[SERVER, registry::TRANSCRIPTS]),
    section("Set-up", "Check the machine; teach agents and shells", &[registry::SETUP, MANUALS, registry::VERSION]),
];

const DISPLAYS: &[CommandSpec] = &[
    CommandSpec::without_reply::<Tui>("tui", |call| {
        let tui = call.arguments::<Tui>()?;
        tui.run(call.context, help::overview).map(Printed::Exit)
    }),
    CommandSpec::without_reply::<Watch>("watch", |call| {
        call.arguments::<Watch>()?.run(call.context)
    })
    .surplus(Surplus::Ignored),
];

const SERVER: &[CommandSpec] = &[CommandSpec::group(
    "mcp",
    "Offer these commands as MCP tools",
    &[CommandSpec::without_reply::<Serve>("serve", serve)],
)];

const MANUALS: &[CommandSpec] = &[
    CommandSpec::without_reply::<Completions>("completions", |call| {
        let script = call.arguments::<Completions>()?.script();
        Ok(Printed::Text(script.into(), 0))
    }),
    CommandSpec::without_reply::<Man>("man", |_| Ok(Printed::Text(reference::man_page(), 0))),
];

/// Print the man page; read it with pairmux man | man -l -
#[derive(clap::Args)]
struct Man {}

impl Section {
    pub fn commands(&self) -> impl Iterator<Item = &'static CommandSpec> + use<> {
        self.groups.iter().copied().flatten()
    }
}

/// The command or the group that `word` calls.
pub fn named(word: &str) -> Option<&'static CommandSpec> {
    let word = if word == "list" { "ls" } else { word };
    let mut commands = SECTIONS.iter().flat_map(Section::commands);
    commands.find(|entry| entry.name == word)
}

fn serve(call: &Call<'_>) -> Result<Printed> {
    // Standard output belongs to the protocol.
    let failure = call.arguments::<Serve>()?.run(call.context).err();
    Ok(Printed::Exit(failure.map_or(0, |error| {
        eprintln!("pairmux mcp serve: {error:#}");
        1
    })))
}
