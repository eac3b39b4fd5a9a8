//! Entries of `next`: commands that work when pasted into a shell, and advice in prose.

use derive_more::Display;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Socket, quote};

/// One suggestion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema, Display)]
#[schemars(inline)]
pub struct Hint(String);

impl Hint {
    /// Adds arguments to a command, quoted as needed.
    pub fn args<'a>(mut self, words: impl IntoIterator<Item = &'a str>) -> Self {
        for word in words {
            self.0.push(' ');
            self.0.push_str(&quote(word));
        }
        self
    }

    /// Adds words without quoting them: an example, or a placeholder for the reader to fill in.
    pub fn example(self, words: &str) -> Self {
        Self(format!("{} {words}", self.0))
    }

    /// Adds a shell comment that says when to run the command.
    pub fn because(self, comment: &str) -> Self {
        Self(format!("{}   # {comment}", self.0))
    }

    /// Puts advice before the command.
    pub fn after(self, advice: &str) -> Self {
        Self(format!("{advice}: {}", self.0))
    }
}

impl<Advice: Into<String>> From<Advice> for Hint {
    fn from(advice: Advice) -> Self {
        Self(advice.into())
    }
}

/// Writes commands that reach the same server as the caller did.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    socket: Option<Socket>,
}

impl Hints {
    /// For a caller whose environment would not lead to `socket` by itself.
    pub fn naming(socket: Socket) -> Self {
        Self {
            socket: Some(socket),
        }
    }

    /// `pairmux WORDS...`
    pub fn command<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Hint {
        let program = Hint("pairmux".into());
        match &self.socket {
            Some(socket) => program.args(["--socket", socket.as_str()]),
            None => program,
        }
        .args(words)
    }
}
