//! The text of the command that `run` is given.

use super::Run;
use crate::core::{Context, MAX_INPUT};
use crate::model::{Error, Result, Text, quote};

impl Run {
    /// Checks the command, reading it from standard input if it is `-`.
    pub(super) fn take_command(&mut self, context: &Context) -> Result<Text> {
        let example = context.hints.command(["run", &self.terminal]);
        if let Some(flag) = self.more_words.iter().find(|word| word.starts_with("--")) {
            let message =
                format!("the command must be a single argument, and {flag} is not a flag of run");
            let hint = example
                .example("\"COMMAND\"")
                .after("if it is the command's, put the whole command in quotes");
            return Err(Error::bad_args(message).with_hint(hint));
        } else if !self.more_words.is_empty() {
            let first = self.command.lossy();
            let words = std::iter::once(&*first).chain(self.more_words.iter().map(String::as_str));
            let hint = example
                .example(&as_one_argument(words))
                .after("put it in quotes");
            return Err(Error::bad_args("the command must be a single argument").with_hint(hint));
        }
        let mut text = std::mem::take(&mut self.command);
        if text.0 == b"-" {
            text = as_script(context.read_input()?);
        }
        let refuse = |why: &str, hint| Err(Error::bad_args(why).with_hint(hint));
        if text.0.len() > MAX_INPUT {
            let hint = example.example("\"sh FILE\"").after("save it in a file");
            refuse("the command is longer than 1 MiB", hint)
        } else if text.0.contains(&0) {
            let hint = example
                .example(r#""printf '\\0'""#)
                .after("have the shell produce it");
            refuse(
                "the command holds a NUL byte, which no shell can take",
                hint,
            )
        } else if text.0.trim_ascii().is_empty() {
            refuse(
                "there is no command to run",
                example.example("\"echo hello\""),
            )
        } else {
            Ok(text)
        }
    }
}

/// A script as an editor may have saved it: without its byte order mark, and with LF for CR LF if
/// every line ends so.
fn as_script(input: Vec<u8>) -> Text {
    if input.len() > MAX_INPUT {
        return Text(input);
    }
    let script = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input);
    let lines = || script.split_inclusive(|byte| *byte == b'\n');
    if !lines().all(|line| line.ends_with(b"\r\n") || !line.ends_with(b"\n")) {
        return Text(script.into());
    }
    let unix = |line: &[u8]| {
        line.strip_suffix(b"\r\n")
            .map_or(line.into(), |l| [l, b"\n"].concat())
    };
    Text(lines().flat_map(unix).collect())
}

/// The words as one command, quoted as one argument.
fn as_one_argument<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let command = words.map(quote).collect::<Vec<_>>().join(" ");
    match command.contains(['"', '\\', '$', '`', '!']) {
        true => quote(&command).into(),
        false => format!("\"{command}\""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_from_windows_loses_its_bom_and_carriage_returns() {
        assert_eq!(as_script("\u{feff}a\r\nb\r\nc".into()).0, b"a\nb\nc");
        assert_eq!(as_script("a\r\nb\n".into()).0, b"a\r\nb\n");
    }
}
