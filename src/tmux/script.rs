//! Command lines for tmux, in which data stays data.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Commands that one client runs in order. The first to fail drops the rest.
#[derive(Debug, Default)]
pub struct Script {
    commands: Vec<Vec<OsString>>,
    /// What the client's environment has besides, and with it that of a server that it starts.
    pub(super) variables: Vec<(&'static str, OsString)>,
}

impl Script {
    pub fn of<Word: AsRef<OsStr>>(words: impl IntoIterator<Item = Word>) -> Self {
        Self::default().then(words)
    }

    /// Adds a command.
    pub fn then<Word: AsRef<OsStr>>(mut self, words: impl IntoIterator<Item = Word>) -> Self {
        self.commands.push(Vec::new());
        self.args(words)
    }

    pub(super) fn followed_by(mut self, rest: Self) -> Self {
        self.commands.extend(rest.commands);
        self
    }

    /// Adds arguments to the last command.
    pub fn args<Word: AsRef<OsStr>>(mut self, words: impl IntoIterator<Item = Word>) -> Self {
        if let Some(command) = self.commands.last_mut() {
            command.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        }
        self
    }

    /// `text` for an argument in which tmux expands the given characters: `#` in a format, and
    /// also `%` where it calls strftime.
    pub fn literal(text: &[u8], expanded: &[u8]) -> OsString {
        let mut literal = Vec::with_capacity(text.len());
        let mut runs = text.chunk_by(|a, b| a == b).peekable();
        while let Some(run) = runs.next() {
            // Before `[`, any number of `#` is taken for the start of a style, and left as it is.
            let is_style = run[0] == b'#' && runs.peek().is_some_and(|next| next[0] == b'[');
            let is_doubled = expanded.contains(&run[0]) && !is_style;
            literal.extend(run.repeat(1 + usize::from(is_doubled)));
        }
        OsString::from_vec(literal)
    }

    pub(super) fn has(&self, command: &str) -> bool {
        self.commands
            .iter()
            .any(|words| words.first().is_some_and(|word| word == command))
    }

    pub(super) fn arguments(&self) -> Vec<OsString> {
        let mut arguments = Vec::new();
        for command in &self.commands {
            if !arguments.is_empty() {
                arguments.push(";".into());
            }
            // tmux takes a final `;` on any argument for the end of the command.
            arguments.extend(
                command
                    .iter()
                    .map(|w| match w.as_bytes().strip_suffix(b";") {
                        Some(stem) => OsString::from_vec([stem, b"\\;"].concat()),
                        None => w.clone(),
                    }),
            );
        }
        arguments
    }

    /// The names of the commands, for a message.
    pub(super) fn summary(&self) -> String {
        let names = self.commands.iter().filter_map(|words| words.first());
        let mut names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
        names.dedup();
        names.join(" ; ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_final_semicolon_stays_in_its_argument() {
        let script = Script::of(["a", "b;", "c;d"]).then(["e", ";"]);
        assert_eq!(script.arguments(), ["a", "b\\;", "c;d", ";", "e", "\\;"]);
    }

    #[test]
    fn formats_are_doubled() {
        assert_eq!(Script::literal(b"C#%d", b"#"), "C##%d");
        assert_eq!(Script::literal(b"C#%d", b"#%"), "C##%%d");
        assert_eq!(Script::literal(b"#[a ##[b ##{c}", b"#"), "#[a ##[b ####{c}");
    }
}
