//! Making sure that the prompt, when it is appended to the agent's command, becomes an argument.

use std::process::Command;

use anyhow::Context as _;

use crate::model::{Error, Result, Span};
use crate::sys;

/// Parsing takes a millisecond.
const PARSE_TIMEOUT: Span = Span::seconds(30);

/// The command without its final comments, ready for the prompt to be appended. Fails if anything
/// else at its end would swallow or run the prompt.
pub fn prepare(command: &str) -> Result<&str> {
    let command = command.trim_end();
    let last_line = command.rfind('\n').unwrap_or(0);
    for (at, _) in command
        .match_indices('#')
        .filter(|(at, _)| *at >= last_line)
    {
        if ends_outside_code(&command[..=at])? {
            return prepare(&command[..at]);
        }
    }
    check(command).map(|()| command)
}

/// Whether `command` ends in a comment or an open here-document. Anywhere else, a stray
/// parenthesis is a syntax error.
fn ends_outside_code(command: &str) -> Result<bool> {
    Ok(parses(&format!("{command} )"))? && parses(command)?)
}

fn check(command: &str) -> Result<()> {
    let is_escaped = |before: &str| (before.len() - before.trim_end_matches('\\').len()) % 2 == 1;
    let before_operator = command.strip_suffix([';', '&', '|', '<', '>']);
    let problem = if before_operator.is_some_and(|before| !is_escaped(before)) {
        "ends in an operator"
    } else if is_escaped(command) {
        "ends in a backslash"
    } else if ends_outside_code(command)? {
        "ends in a here-document"
    // `fi` is an ordinary word only where an argument can stand.
    } else if !parses(&format!("{command} fi"))? || !parses(command)? {
        "is not valid for sh, or does not end in a simple command"
    } else if !ends_with_program(command) {
        "ends without a program"
    } else {
        return Ok(());
    };
    let message = format!("the command {problem}, so no argument can be added to it");
    Err(Error::bad_args(message).with_hint("end it with the agent's program and its flags"))
}

/// Whether sh accepts `script`. Nothing in it is run.
fn parses(script: &str) -> Result<bool> {
    let mut sh = Command::new("/bin/sh");
    let output = sys::output_by(sh.arg("-n"), script.as_bytes(), PARSE_TIMEOUT.deadline());
    Ok(output.context("cannot run sh")?.status.success())
}

/// Whether the last simple command has more than assignments and redirections. If it does not, the
/// shell takes the prompt for the name of a program.
fn ends_with_program(command: &str) -> bool {
    let is_assignment = |word: &str| {
        let name = word.split_once('=').map_or("", |(name, _)| name);
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let mut words = last_words(command).into_iter();
    while let Some(word) = words.next() {
        let unnumbered = word.trim_start_matches(|c: char| c.is_ascii_digit());
        if unnumbered.starts_with(['<', '>']) {
            if word.ends_with(['<', '>']) {
                // The file is the next word.
                words.next();
            }
        } else if !is_assignment(&word) && !["exec", "eval", "command", "env"].contains(&&*word) {
            return true;
        }
    }
    false
}

/// The words of the last simple command, with `?` for whatever is quoted, escaped or substituted.
fn last_words(command: &str) -> Vec<String> {
    let (mut plain, mut characters) = (String::new(), command.chars());
    // The characters that close the quotes and parentheses that are open.
    let mut open = Vec::new();
    while let Some(next) = characters.next() {
        match (open.last().copied(), next) {
            (Some(closer), _) if closer == next => drop(open.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (Some('"' | '`'), _) => {}
            (_, '\'' | '"' | '`') => open.push(next),
            (_, '(') => open.push(')'),
            (Some(_), _) => {}
            (None, '#') if plain.is_empty() || plain.ends_with([' ', '\t']) => {
                characters.find(|c| *c == '\n');
                plain.clear();
                continue;
            }
            (None, ';' | '&' | '|' | '\n') if !plain.ends_with(['<', '>']) => {
                plain.clear();
                continue;
            }
            (None, _) => {
                plain.push(next);
                continue;
            }
        }
        plain.push('?');
    }
    plain.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_would_not_pass_the_prompt_on_is_refused() {
        for command in [
            "# only a comment",
            "agent; # and nothing after it",
            "agent;",
            "agent &&",
            "agent >",
            "agent \\",
            "agent 'open",
            "agent $(cat",
            "agent <<EOF\ntext\nEOF",
            "{ agent; }",
            "(agent)",
            "if true; then agent; fi",
            "if true; then agent;",
            "MODEL=x",
            "agent; MODEL='a b' 2>&1 > log",
            "cd sub && exec",
            "eval",
        ] {
            assert!(prepare(command).is_err(), "{command:?}");
        }
    }

    #[test]
    fn a_command_that_only_resembles_one_is_accepted() {
        for command in [
            "claude -p",
            "agent --tag '# one' a#b \\#",
            "# it's the cheap model\nagent",
            "MODEL=x agent --set a=b",
            "agent 'x; A=1'",
            "A=$(echo x; echo y) \"$AGENT\" 2>&1",
            "cd sub && exec agent \\\\",
            "find . -exec true \\;",
            "agent \\\n  --fast",
        ] {
            assert_eq!(prepare(command).unwrap(), command);
        }
    }

    #[test]
    fn final_comments_are_dropped() {
        for (command, kept) in [
            ("agent  # the cheap model", "agent"),
            ("agent '#' a#b # it's #1 \\\n# more\n", "agent '#' a#b"),
        ] {
            assert_eq!(prepare(command).unwrap(), kept);
        }
    }
}
