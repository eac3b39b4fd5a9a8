//! Entries of `next`: commands that work when pasted into a shell, and advice in prose.

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Socket, own_host, quote, without_own_host};

/// One suggestion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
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

    /// For a command other than pairmux: says where to run it, if the caller is on another machine.
    pub fn on_own_host(self) -> Self {
        match own_host() {
            Some(host) => self.after(&format!("on {host}")),
            None => self,
        }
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

/// Writes commands that reach the same host and server as the caller did.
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

    pub fn socket(&self) -> Option<&Socket> {
        self.socket.as_ref()
    }

    /// The hint for a failure that has no better one.
    pub fn doctor() -> Hint {
        Self::default().command(["doctor"])
    }

    /// `pairmux WORDS...`
    pub fn command<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Hint {
        let (words, mut program) = (Vec::from_iter(words), Hint("pairmux".into()));
        if let Some(host) = own_host()
            && words.iter().all(|word| without_own_host(word) == *word)
        {
            program = program.args(["--host", host.as_str()]);
        }
        match &self.socket {
            Some(socket) => program.args(["--socket", socket.as_str()]),
            None => program,
        }
        .args(words)
    }
}
