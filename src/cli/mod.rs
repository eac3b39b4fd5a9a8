//! The command line: arguments in, a reply out. It decides nothing about terminals.

mod completion;
mod grammar;
mod help;
mod reference;
mod sections;
mod watch;
pub mod worker;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};

use clap::error::ErrorKind;

use self::grammar::{Globals, ParsedArgs, Words};
use crate::commands::registry::{Action, CommandSpec};
use crate::commands::route::{Invocation, Routed, route};
use crate::commands::{Call, Printed};
use crate::core::Context;
use crate::host::worker::far_caller;
use crate::host::{Form, Message};
use crate::model::{Error, Result};
use crate::reply::{AnyReply, Palette};

const USAGE_STATUS: u8 = 2;

pub fn main(arguments: Vec<OsString>) -> u8 {
    let mut words = Words::new(arguments);
    let printed = dispatch(&mut words).unwrap_or_else(|error| Printed::Reply(error.into()));
    let Globals { json, check, .. } = words.globals;
    let (text, status) = match printed {
        Printed::Reply(reply) => {
            let text = match json {
                true => reply.to_json_line(),
                false => reply.to_plain(palette_of(form(json))).into_bytes(),
            };
            (text, reply.exit_status(check))
        }
        Printed::Text(text, status) => (text.into_bytes(), status),
        Printed::Exit(status) => (Vec::new(), status),
    };
    match print(&text) {
        // A reply that could not be written is a failure, unless the reader closed the pipe.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => status.max(1),
        _ => status,
    }
}

/// The form in which this process's reply is wanted.
fn form(json: bool) -> Form {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    Form {
        json,
        plain: !json,
        on_terminal: io::stdout().is_terminal(),
        in_colour: variable("NO_COLOR").is_empty() && variable("TERM") != "dumb",
    }
}

fn palette_of(form: Form) -> Palette {
    match form.in_colour {
        _ if !form.on_terminal => Palette::Plain,
        true => Palette::Colour,
        false => Palette::Monochrome,
    }
}

fn print(text: &[u8]) -> io::Result<()> {
    if let Some(caller) = far_caller() {
        return caller.tell(&Message::Output, text);
    }
    let mut stdout = io::stdout().lock();
    stdout.write_all(text).and_then(|()| stdout.flush())
}

fn dispatch(words: &mut Words) -> Result<Printed> {
    let word = match words.next_command().as_deref() {
        None => return Ok(Printed::Text(help::overview(), USAGE_STATUS)),
        Some("help" | "--help" | "-help" | "-h") => {
            let topic: Vec<_> = std::iter::from_fn(|| words.next_command()).collect();
            return Ok(Printed::Text(help::about(&topic), 0));
        }
        Some(completion::COMMAND) => return Ok(completion::complete(words.unread())),
        Some("--version") => "version".to_owned(),
        Some(word) => word.to_owned(),
    };
    let Some(mut command) = sections::named(&word) else {
        words.skip_rest();
        let complaint = format!("{word:?} is not a pairmux command");
        if words.globals.json {
            return Err(Error::usage(complaint).with_hint("pairmux help"));
        }
        let text = format!("{complaint}\n\n{}", help::overview());
        return Ok(Printed::Text(text, USAGE_STATUS));
    };
    let mut path = format!("pairmux {}", command.name);
    loop {
        let definition = || command.definition().bin_name(&path);
        let members = match command.action {
            // An agent treats a hook's output as an instruction, and its failure as a veto.
            Action::Run(_, run) if path == "pairmux agent state" => {
                return call(command, definition(), words, run).or(Ok(Printed::Exit(0)));
            }
            // An MCP client reads standard output as the protocol, and shows standard error.
            Action::Run(_, run) if path == "pairmux mcp serve" => {
                return match call(command, definition(), words, run) {
                    Err(error) if !words.globals.json => {
                        let reply: Box<dyn AnyReply> = error.into();
                        let _ = write!(io::stderr(), "{}", reply.to_plain(Palette::Plain));
                        Ok(Printed::Exit(reply.exit_status(false)))
                    }
                    outcome => outcome,
                };
            }
            Action::Run(_, run) => return call(command, definition(), words, run),
            Action::Group(_, members) => members,
        };
        let word = words.next_command().unwrap_or_default();
        if matches!(word.as_str(), "--help" | "-h" | "help") {
            return Ok(Printed::Text(help::page(definition()), 0));
        }
        let Some(member) = members.iter().find(|member| member.name == word) else {
            words.skip_rest();
            let names = Vec::from_iter(members.iter().map(|member| member.name)).join(", ");
            let error = Error::usage(format!("{path} must be followed by one of: {names}"));
            return Err(with_help(error, &path));
        };
        command = member;
        path = format!("{path} {}", command.name);
    }
}

fn call(
    command: &'static CommandSpec,
    mut definition: clap::Command,
    words: &mut Words,
    run: fn(&Call<'_>) -> Result<Printed>,
) -> Result<Printed> {
    let path = definition.get_bin_name().unwrap_or_default().to_owned();
    let usage = |error| with_help(error, &path);
    let parsed = words.rest(&definition, command.surplus);
    if words.globals.help {
        return Ok(Printed::Text(help::page(definition), 0));
    }
    // A call from another machine has been parsed there already.
    let unparsed = |error| match far_caller() {
        Some(_) => Error::too_old(error),
        None => usage(error),
    };
    let parsed = parsed.map_err(unparsed)?;
    let context = Context::from_environment(words.globals.socket.as_deref())?;
    let matches = definition.try_get_matches_from_mut(parsed.for_clap());
    let matches = matches.map_err(|error| unparsed(from_clap(&error, &context)))?;
    let call = Call {
        matches: &matches,
        flags: &parsed.flags,
        context: &context,
        json: words.globals.json,
        print,
    };
    let outcome = match find_hosts(command, &definition, &parsed, &words.globals).map_err(usage)? {
        Some(routed) => routed.run_from_shell(&call),
        None => run(&call),
    };
    let mut outcome = outcome.map_err(usage)?;
    if let (Printed::Reply(reply), [first, ..]) = (&mut outcome, &parsed.ignored[..]) {
        reply.prepend_hint(format!("ignored: the arguments from {first:?} on").into());
    }
    Ok(outcome)
}

fn find_hosts(
    command: &'static CommandSpec,
    definition: &clap::Command,
    parsed: &ParsedArgs,
    globals: &Globals,
) -> Result<Option<Routed>> {
    let path = definition.get_bin_name().unwrap_or_default();
    let words = path.trim_start_matches("pairmux ");
    let mut call = Invocation::of_line(
        command,
        words,
        definition,
        &parsed.flags,
        &parsed.positionals,
    );
    call.socket.clone_from(&globals.socket);
    let mut routed = route(&call, globals.host.as_deref())?;
    routed
        .iter_mut()
        .for_each(|routed| routed.reply_in(form(globals.json)));
    Ok(routed)
}

fn from_clap(error: &clap::Error, context: &Context) -> Error {
    let rendered = error.render().to_string();
    let first_paragraph = rendered.split("\n\n").next().unwrap_or_default();
    let fault = first_paragraph.trim_start_matches("error: ");
    let fault = Vec::from_iter(fault.split_whitespace()).join(" ");
    match error.kind() {
        ErrorKind::MissingRequiredArgument if fault.contains("<NAME>") => {
            Error::usage(fault).with_hint(context.hints.command(["ls"]))
        }
        _ => Error::usage(fault),
    }
}

/// Points a usage error that has no hint of its own at the command's help.
fn with_help(mut error: Error, path: &str) -> Error {
    if error.is_usage() {
        error.hint.get_or_insert(format!("{path} --help").into());
    }
    error
}

/// Parses the arguments as a call would, without running anything.
#[cfg(any(test, fuzzing))]
pub fn parse_only(arguments: Vec<OsString>) {
    let mut words = Words::new(arguments);
    let mut next = words.next_command().and_then(|word| sections::named(&word));
    while let Some(command) = next {
        if let Action::Group(_, members) = command.action {
            let word = words.next_command().unwrap_or_default();
            next = members.iter().find(|member| member.name == word);
            continue;
        }
        if let Ok(parsed) = words.rest(&command.definition(), command.surplus) {
            let _ = command.definition().try_get_matches_from(parsed.for_clap());
        }
        return;
    }
}
