//! The argument grammar, which is looser than clap's for compatibility with pairmux 0.5.2. This
//! module rewrites a command line into a form that clap reads in only one way.
//!
//! Flags and positionals mix freely, any number of dashes starts a flag, a flag's value may look
//! like anything, the last repeat wins, and `--json`, `--socket` and `--host` may stand anywhere
//! before `--`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::{Arg, ArgAction};

use crate::commands::registry::Surplus;
use crate::model::{Error, Result};

/// These flags accept an empty value. For any other, an empty value means the default.
const TAKE_EMPTY: [&str; 6] = ["text", "key", "grep", "range", "env", "generation"];
/// These commands keep every empty value, so that an empty selector does not select everything.
const KEEP_EMPTY: [&str; 2] = ["events", "supervise"];

/// The flags that every command takes, or that affect how even an error is reported.
#[derive(Default)]
pub struct Globals {
    pub json: bool,
    pub socket: Option<String>,
    pub host: Option<String>,
    pub help: bool,
    pub check: bool,
}

/// A command's own arguments.
#[derive(Debug, Default, PartialEq)]
pub struct ParsedArgs {
    pub flags: Vec<(String, Option<OsString>)>,
    pub positionals: Vec<OsString>,
    pub ignored: Vec<OsString>,
}

impl ParsedArgs {
    pub fn for_clap(&self) -> impl Iterator<Item = OsString> {
        let flags = self.flags.iter().map(|(name, value)| {
            let mut flag = OsString::from(format!("--{name}"));
            flag.extend(value.iter().flat_map(|value| [OsStr::new("="), value]));
            flag
        });
        let positionals = self.positionals.iter().cloned();
        flags.chain(["--".into()]).chain(positionals)
    }
}

/// The arguments that have not been read yet.
pub struct Words {
    rest: std::vec::IntoIter<OsString>,
    pub globals: Globals,
}

/// A word that starts with a dash, as its name and any value after `=`.
fn as_flag(word: &OsStr) -> Option<(String, Option<OsString>)> {
    let bytes = word.as_bytes();
    let dashes = bytes.iter().take_while(|byte| **byte == b'-').count();
    let mut parts = bytes[dashes..].splitn(2, |byte| *byte == b'=');
    let name = parts.next().filter(|name| dashes > 0 && !name.is_empty())?;
    let value = parts.next().map(|value| OsStr::from_bytes(value).into());
    Some((String::from_utf8_lossy(name).into(), value))
}

/// Whether `name`, without its dashes, is the long or the short name of `flag`.
pub fn is_named(flag: &Arg, name: &str) -> bool {
    flag.get_long() == Some(name) || flag.get_short().is_some_and(|c| name.parse() == Ok(c))
}

/// Whether a positional argument takes any number of words.
pub fn is_list(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

impl Words {
    pub fn new(arguments: Vec<OsString>) -> Self {
        Self {
            rest: arguments.into_iter(),
            globals: Globals::default(),
        }
    }

    /// Consumes `word` if it is `--json`, `--socket` or `--host`.
    fn take_global(&mut self, word: &OsStr) -> bool {
        match as_flag(word) {
            Some((name, _)) if name == "json" => self.globals.json = true,
            Some((name, value)) if name == "socket" => {
                let label = value.or_else(|| self.rest.next());
                let label = label.map(|label| label.to_string_lossy().into_owned());
                self.globals.socket = label.or(self.globals.socket.take());
            }
            // A missing value is refused later, and never taken to mean this machine.
            Some((name, value)) if name == "host" => {
                let host = value.or_else(|| self.rest.next()).unwrap_or_default();
                self.globals.host = Some(host.to_string_lossy().into());
            }
            _ => return false,
        }
        true
    }

    /// The next word that could name a command.
    pub fn next_command(&mut self) -> Option<String> {
        loop {
            let word = self.rest.next()?;
            if word != "--" && !self.take_global(&word) {
                return Some(word.to_string_lossy().into());
            }
        }
    }

    pub fn unread(&self) -> &[OsString] {
        self.rest.as_slice()
    }

    /// Reads the remaining words, only to find a `--json` among them.
    pub fn skip_rest(&mut self) {
        while self.next_command().is_some() {}
    }

    /// Reads the arguments of the command that `definition` describes.
    pub fn rest(&mut self, definition: &clap::Command, surplus: Surplus) -> Result<ParsedArgs> {
        let (mut parsed, mut fault) = (ParsedArgs::default(), None);
        // Reading goes on after a fault, since a later `--json` decides how it is reported.
        while let Some(word) = self.rest.next() {
            if word == "--" {
                parsed.positionals.extend(self.rest.by_ref());
            } else if !self.take_global(&word) {
                let outcome = self.take_word(word, definition, surplus, &mut parsed);
                fault = fault.or(outcome.err());
            }
        }
        let room = definition.get_positionals().count();
        if parsed.positionals.len() > room && !definition.get_positionals().any(is_list) {
            parsed.ignored = parsed.positionals.split_off(room);
            if surplus == Surplus::Refused {
                let message = format!("{:?} has no place here", parsed.ignored[0]);
                fault = fault.or(Some(Error::usage(message)));
            }
        }
        fault.map_or(Ok(parsed), Err)
    }

    fn take_word(
        &mut self,
        word: OsString,
        definition: &clap::Command,
        surplus: Surplus,
        parsed: &mut ParsedArgs,
    ) -> Result<()> {
        let Some((name, value)) = as_flag(&word) else {
            parsed.positionals.push(word);
            return Ok(());
        };
        let Some(arg) = definition.get_arguments().find(|arg| is_named(arg, &name)) else {
            let in_command = surplus == Surplus::Kept && parsed.positionals.len() > 1;
            match name.as_str() {
                "help" | "h" if !in_command => self.globals.help = true,
                _ if surplus == Surplus::Kept => parsed.positionals.push(word),
                _ => {
                    return Err(Error::usage(format!(
                        "there is no flag {}; text that starts with a dash goes after --",
                        word.display()
                    )));
                }
            }
            return Ok(());
        };
        let name = arg.get_long().unwrap_or(&name).to_owned();
        if !arg.get_action().takes_values() {
            self.globals.check |= name == "check";
            parsed.flags.push((name, None));
            return Ok(());
        }
        let value = value.or_else(|| self.rest.next());
        let value = value.ok_or_else(|| Error::usage(format!("--{name} needs a value")))?;
        let is_kept =
            TAKE_EMPTY.contains(&name.as_str()) || KEEP_EMPTY.contains(&definition.get_name());
        if value.is_empty() && !is_kept {
            parsed.flags.retain(|(earlier, _)| *earlier != name);
        } else {
            parsed.flags.push((name, Some(value)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What clap would be given, with `|` between the words, and whether the reply is JSON.
    fn normalised(line: &str) -> (String, bool) {
        let mut words = Words::new(line.split('|').map(Into::into).collect());
        let command = crate::cli::sections::named(&words.next_command().unwrap()).unwrap();
        let text = match words.rest(&command.definition(), command.surplus) {
            Ok(parsed) => {
                let words = parsed.for_clap().map(|word| word.into_string().unwrap());
                Vec::from_iter(words).join("|")
            }
            Err(error) => error.message,
        };
        (text, words.globals.json)
    }

    #[test]
    fn the_loose_forms_of_0_5_2_are_accepted() {
        for (line, expected, json) in [
            (
                "-json=false|--|run|t|-timeout=5s|ls",
                "--timeout=5s|--|t|ls",
                true,
            ),
            (
                "run|t|---tail|-3|ls|-la|--socket",
                "--tail=-3|--|t|ls|-la",
                false,
            ),
            (
                "run|t|--timeout|1s|--timeout||--|--json",
                "--|t|--json",
                false,
            ),
            (
                "send|t|--text|--json|--enter=no",
                "--text=--json|--enter|--|t",
                false,
            ),
            ("send|t|--text||surplus", "--text=|--|t", false),
            ("peek|t|--tail", "--tail needs a value", false),
            ("new|stray|--json", "\"stray\" has no place here", true),
        ] {
            assert_eq!(normalised(line), (expected.into(), json), "{line}");
        }
    }
}
