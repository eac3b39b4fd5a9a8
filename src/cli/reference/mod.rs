//! The whole command line at once, for the man page, the manual's reference and completion.

mod man;
#[cfg(test)]
mod markdown;

pub use man::page as man_page;

use clap::{Arg, ArgAction};

use super::help;
use super::sections::SECTIONS;

/// The whole command line as one clap definition. Calls are not parsed with it: it is slow to
/// build.
pub fn definition() -> clap::Command {
    let flag = |name: &'static str, about: &'static str| Arg::new(name).long(name).help(about);
    let commands = SECTIONS.iter().flat_map(|section| section.commands());
    let socket = "Use another tmux server [default: $PAIRMUX_SOCKET, else pairmux]";
    clap::Command::new("pairmux")
        .arg(flag("json", "Reply with one line of JSON").action(ArgAction::SetTrue))
        .arg(flag("socket", socket).value_name("LABEL"))
        .arg(flag("host", "Act on another machine, which host add has named").value_name("HOST"))
        .arg(flag("help", "Describe the command").action(ArgAction::SetTrue))
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .subcommands(commands.map(|command| command.definition()))
}

/// The documentation of one command.
struct Page {
    name: String,
    synopsis: String,
    paragraphs: Vec<String>,
    arguments: Vec<(String, String)>,
}

/// Each section's heading, with its commands. A group is replaced by its members.
fn sections() -> impl Iterator<Item = (&'static str, Vec<Page>)> {
    SECTIONS.iter().map(|section| {
        let commands = section.commands().map(|command| command.definition());
        let pages = commands.flat_map(|command| entries("", &command));
        (section.heading, pages.collect())
    })
}

fn entries(group: &str, command: &clap::Command) -> Vec<Page> {
    let name = format!("{group}{}", command.get_name());
    if command.has_subcommands() {
        let (group, members) = (format!("{name} "), command.get_subcommands());
        return members.flat_map(|member| entries(&group, member)).collect();
    }
    let about = command.get_long_about().or(command.get_about());
    let about = about.cloned().unwrap_or_default().to_string();
    let sentence = |text: &str| format!("{}.", text.trim_end_matches('.'));
    vec![Page {
        synopsis: help::synopsis(command.clone().bin_name(format!("pairmux {name}"))),
        paragraphs: about.split("\n\n").map(sentence).collect(),
        arguments: arguments(command.clone()),
        name,
    }]
}

/// Each argument as it is written, with its description.
fn arguments(mut command: clap::Command) -> Vec<(String, String)> {
    command.build();
    let describe = |arg: &Arg| {
        let mut about = arg.get_help().cloned().unwrap_or_default().to_string();
        let choices = arg.get_possible_values();
        if arg.get_action().takes_values() && !choices.is_empty() {
            let choices = Vec::from_iter(choices.iter().map(|choice| choice.get_name()));
            about += &format!(": {}", choices.join(", "));
        }
        if let [default] = arg.get_default_values()
            && arg.get_action().takes_values()
            && !arg.is_hide_default_value_set()
        {
            about += &format!(" [default: {}]", default.display());
        }
        let short = arg.get_short().map(|short| format!("-{short}, "));
        (format!("{}{arg}", short.unwrap_or_default()), about)
    };
    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set());
    shown.map(describe).collect()
}

pub fn common_arguments() -> Vec<(String, String)> {
    arguments(definition())
}
