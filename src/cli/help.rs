//! Help, written from the commands' definitions.

use std::fmt::Write;

use super::reference;
use super::sections::{self, SECTIONS};
use crate::commands::registry::{Action, CommandSpec};

pub const PURPOSE: &str = "real terminals for AI agents, that a human can step into";
const COLUMNS: usize = 80;
const INDENT: usize = 17;

/// The list of all commands, which fits a screen of 80 by 24.
pub fn overview() -> String {
    let mut text = format!(
        "pairmux {}: {PURPOSE}\nUsage: pairmux [--json] [--socket LABEL] [--host HOST] COMMAND [ARGUMENTS]\n\n",
        crate::VERSION
    );
    for section in SECTIONS {
        let names = [true, false].map(|with_members| names(section.commands(), with_members));
        let names = &names[usize::from(INDENT + names[0].len() > COLUMNS)];
        let (heading, purpose) = (section.heading, section.purpose);
        let _ = writeln!(text, "{heading:15}{purpose}");
        for line in folded(names) {
            let _ = writeln!(text, "{:INDENT$}{line}", "");
        }
    }
    text + "\nTry:   pairmux run demo 'echo hello' --create\n\
            More:  pairmux COMMAND --help, or man pairmux\n"
}

/// A list of names on one line, or on two if it does not fit.
fn folded(names: &str) -> Vec<&str> {
    let fitting = names.get(..COLUMNS - INDENT + 1);
    match fitting.and_then(|fitting| fitting.rfind("  ")) {
        Some(at) => vec![&names[..at], &names[at + 2..]],
        None => vec![names],
    }
}

fn names(commands: impl Iterator<Item = &'static CommandSpec>, with_members: bool) -> String {
    let name = |command: &CommandSpec| match command.action {
        Action::Run(..) => command.name.to_owned(),
        Action::Group(_, members) if with_members => {
            let members = names(members.iter(), false).replace("  ", "|");
            format!("{} {members}", command.name)
        }
        Action::Group(..) => format!("{} ...", command.name),
    };
    Vec::from_iter(commands.map(name)).join("  ")
}

/// The page of the command that `topic` names, or else the overview.
pub fn about(topic: &[String]) -> String {
    let Some(command) = topic.first().and_then(|word| sections::named(word)) else {
        return overview();
    };
    let (mut definition, mut path) = (command.definition(), format!("pairmux {}", command.name));
    if let Some(member) = topic.get(1).and_then(|w| definition.find_subcommand(w)) {
        path = format!("{path} {}", member.get_name());
        definition = member.clone();
    }
    page(definition.bin_name(path))
}

/// The help of one command.
pub fn page(definition: clap::Command) -> String {
    let summary = definition.get_long_about().or(definition.get_about());
    let summary = summary.cloned();
    let mut definition = definition.about(summary.unwrap_or_default());
    let mut text = format!("{}\nEvery command takes:\n", definition.render_help());
    for (flag, about) in reference::common_arguments() {
        let _ = writeln!(text, "  {flag:17} {about}");
    }
    text
}

/// A command with all its arguments, on one line.
pub fn synopsis(mut definition: clap::Command) -> String {
    definition.build();
    let mut words = vec![definition.get_bin_name().unwrap_or_default().to_owned()];
    let members = Vec::from_iter(definition.get_subcommands().map(clap::Command::get_name));
    words.extend((!members.is_empty()).then(|| members.join("|")));
    let shown = definition.get_arguments().filter(|arg| !arg.is_hide_set());
    for arg in shown {
        let is_bare = arg.is_positional() || arg.is_required_set();
        words.push(match is_bare {
            true => arg.to_string(),
            false => format!("[{arg}]"),
        });
    }
    words.join(" ")
}

#[test]
fn the_overview_fits_one_screen() {
    let overview = about(&[]);
    assert!(overview.lines().count() < 24, "{overview}");
    assert!(overview.lines().all(|line| line.len() <= 80), "{overview}");
}
