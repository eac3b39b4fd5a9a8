//! Tab completion. Each shell's script hands the words so far to `pairmux __complete`, which follows
//! them through the commands' definitions, and prints a candidate and its description on each line.

mod values;

use std::ffi::OsString;

use clap::Arg;

use self::values::Offer;
use super::grammar::{is_list, is_named};
use super::reference;
use crate::commands::Printed;
use crate::text::one_line;

pub const COMMAND: &str = "__complete";
/// Exit statuses that ask the shell to complete file or directory names itself.
const FILES: u8 = 10;
const DIRECTORIES: u8 = 11;

/// Print a shell's script for tab completion, which knows the terminals' names
///
/// Load it from your start-up file: eval "$(pairmux completions bash)", the same for zsh
/// after compinit, or pairmux completions fish | source.
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Completions {
    pub fn script(&self) -> &'static str {
        match self.shell {
            Shell::Bash => include_str!("pairmux.bash"),
            Shell::Zsh => include_str!("pairmux.zsh"),
            Shell::Fish => include_str!("pairmux.fish"),
        }
    }
}

/// `words` are as typed, quotes and all. The last is the one to complete.
pub(super) fn complete(words: &[OsString]) -> Printed {
    let words = Vec::from_iter(words.iter().map(|word| unquoted(&word.to_string_lossy())));
    let Some((current, before)) = words.split_last() else {
        return Printed::Exit(0);
    };
    let root = reference::definition();
    let mut position = CompletionState::new(&root);
    before.iter().for_each(|word| position.consume(word));
    let (kept, offer) = position.offer(current);
    let candidates = match offer {
        Offer::Files => return Printed::Exit(FILES),
        Offer::Directories => return Printed::Exit(DIRECTORIES),
        Offer::Words(candidates) => candidates,
    };
    let lines = candidates
        .into_iter()
        .map(|(word, about)| (format!("{kept}{word}"), one_line(&about)))
        .filter(|(word, _)| word.starts_with(current) && !word.contains(char::is_control))
        .map(|(word, about)| format!("{}\n", format!("{word}\t{about}").trim_end_matches('\t')));
    Printed::Text(lines.collect(), 0)
}

/// A word without the shell's quoting, which may still be open.
fn unquoted(word: &str) -> String {
    let (mut text, mut quote, mut rest) = (String::new(), None, word.chars());
    while let Some(next) = rest.next() {
        match (quote, next) {
            (None, '\'' | '"') => quote = Some(next),
            (Some(open), _) if open == next => quote = None,
            (None | Some('"'), '\\') => text.extend(rest.next()),
            _ => text.push(next),
        }
    }
    text
}

/// What the words so far say about the next one.
struct CompletionState<'a> {
    root: &'a clap::Command,
    command: &'a clap::Command,
    /// The names of the commands so far.
    path: Vec<&'a str>,
    positionals: usize,
    /// The flag whose value comes next.
    pending_flag: Option<&'a Arg>,
    allows_flags: bool,
    socket: Option<String>,
}

impl<'a> CompletionState<'a> {
    fn new(root: &'a clap::Command) -> Self {
        Self {
            root,
            command: root,
            path: Vec::new(),
            positionals: 0,
            pending_flag: None,
            allows_flags: true,
            socket: None,
        }
    }

    fn flags(&self) -> impl Iterator<Item = &'a Arg> + use<'a> {
        let is_root = self.path.is_empty();
        let own = self.command.get_arguments().filter(move |_| !is_root);
        let all = own.chain(self.root.get_arguments());
        all.filter(|arg| !arg.is_positional() && !arg.is_hide_set())
    }

    /// The flag that `word` names, and any value after its `=`.
    fn flag<'w>(&self, word: &'w str) -> Option<(&'a Arg, Option<&'w str>)> {
        let name = word.strip_prefix('-').filter(|_| self.allows_flags)?;
        let name = name.trim_start_matches('-');
        let mut parts = name.splitn(2, '=');
        let (name, value) = (parts.next()?, parts.next());
        Some((self.flags().find(|flag| is_named(flag, name))?, value))
    }

    fn consume(&mut self, word: &str) {
        let given = self.pending_flag.take().map(|flag| (flag, Some(word)));
        match given.or_else(|| self.flag(word)) {
            Some((flag, None)) => {
                self.pending_flag = Some(flag).filter(|f| f.get_action().takes_values())
            }
            Some((flag, value)) if flag.get_id() == "socket" => self.socket = value.map(Into::into),
            Some(_) => {}
            None if word == "--" => self.allows_flags = false,
            None if word == "help" && self.path.is_empty() => {}
            None => match self.command.find_subcommand(word) {
                Some(member) => {
                    self.command = member;
                    self.path.push(member.get_name());
                }
                None => self.positionals += 1,
            },
        }
    }

    /// The candidates for `current`, and the prefix of it that each of them keeps.
    fn offer<'w>(&self, current: &'w str) -> (&'w str, Offer) {
        let about =
            |text: Option<&clap::builder::StyledStr>| text.cloned().unwrap_or_default().to_string();
        let (arg, value) = match (self.pending_flag, self.flag(current)) {
            (Some(flag), _) => (Some(flag), current),
            (None, Some((flag, Some(value)))) => (Some(flag), value),
            _ if self.allows_flags && current.starts_with('-') => {
                let flag =
                    |arg: &Arg| Some((format!("--{}", arg.get_long()?), about(arg.get_help())));
                return ("", Offer::Words(self.flags().filter_map(flag).collect()));
            }
            _ if self.command.has_subcommands() && self.positionals == 0 => {
                let members = self.command.get_subcommands();
                let members = members.map(|each| (each.get_name().into(), about(each.get_about())));
                return ("", Offer::Words(members.collect()));
            }
            _ => {
                let mut all = self.command.get_positionals();
                let list = || all.find(|arg| is_list(arg));
                let next = self.command.get_positionals().nth(self.positionals);
                (next.or_else(list), current)
            }
        };
        let Some(arg) = arg else {
            return ("", Offer::Words(Vec::new()));
        };
        let is_series = arg.get_value_delimiter().is_some() || self.path == ["wait"];
        let item = value.rsplit(',').next().filter(|_| is_series);
        let item = item.unwrap_or(value);
        let offer = values::of(&self.path, arg, item, self.socket.as_deref());
        (&current[..current.len() - item.len()], offer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::quote;
    use proptest::prelude::*;

    fn offered(line: &str) -> String {
        match complete(&Vec::from_iter(line.split(' ').map(OsString::from))) {
            Printed::Text(text, _) => {
                Vec::from_iter(text.lines().filter_map(|line| line.split('\t').next())).join(" ")
            }
            Printed::Exit(status) => format!("status {status}"),
            Printed::Reply(_) => unreachable!(),
        }
    }

    #[test]
    fn commands_flags_and_fixed_values() {
        for (line, expected) in [
            ("--json --socket run pe", "peek"),
            ("help task ab", "abort"),
            ("mux new-", "new-session new-window"),
            ("run t --t", "--timeout --tail"),
            ("run t --timeout --t", ""),
            ("run t -- --t", ""),
            ("ls --so", "--socket"),
            ("events --on at", "attention"),
            ("events --on=at", "--on=attention"),
            ("mcp serve --toolsets agent,t", "agent,terminal agent,task"),
            ("new --agent 'c", "claude codex copilot"),
            ("skill install -t gem", "gemini"),
            ("new --cwd x", "status 11"),
            ("screen --file x", "status 10"),
            ("bogus p", ""),
        ] {
            assert_eq!(offered(line), expected, "{line}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn unquoting_undoes_quoting(word in "[a '\"\\\\$é]{0,12}") {
            prop_assert_eq!(unquoted(&quote(&word)), word);
        }
    }
}
