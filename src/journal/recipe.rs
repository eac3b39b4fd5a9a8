//! What it takes to start a terminal again: how it was made, where its shell was last, and which
//! conversation its agent was in.
//!
//! The environment that a terminal inherited is not here, or anywhere else.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Journal;
use crate::model::Text;
use crate::sys::ProcessId;

const RECIPE: &str = "recipe.json";
const CONVERSATION: &str = "conversation.json";
const DIRECTORY: &str = "cwd";

/// How a terminal was made, apart from what `meta.json` says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    pub runs: Runs,
    /// The values of `--env`.
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runs {
    Shell { path: StoredText, is_explicit: bool },
    Program(StoredText),
    Agent(AgentRecipe),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentRecipe {
    /// The name of its profile.
    pub name: String,
    /// The caller's own command for it, without our hooks.
    pub command: Option<StoredText>,
    /// Flags or variables gave it hooks for this run.
    pub was_given_hooks: bool,
    /// The variables that locate its settings. `None` is one that was not set.
    pub variables: BTreeMap<String, Option<StoredText>>,
}

/// Bytes in JSON: a string, unless they are not UTF-8.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredText {
    Unicode(String),
    Bytes(Vec<u8>),
}

impl StoredText {
    pub fn new(bytes: &[u8]) -> Self {
        str::from_utf8(bytes)
            .map_or_else(|_| Self::Bytes(bytes.into()), |s| Self::Unicode(s.into()))
    }

    pub fn text(&self) -> Text {
        Text(match self {
            Self::Unicode(text) => text.clone().into(),
            Self::Bytes(bytes) => bytes.clone(),
        })
    }

    pub fn os_string(&self) -> OsString {
        OsString::from_vec(self.text().0)
    }
}

/// The conversation of the coding agent in a terminal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    /// The name of the agent's profile.
    pub agent: String,
    pub id: String,
    /// The file in which the agent says that it saves it.
    pub file: Option<PathBuf>,
    /// The agent is known to have had a message in it.
    pub has_begun: bool,
    pub process: Option<ProcessId>,
}

impl Journal {
    /// `None` for an adopted pane, and for a terminal of an earlier release.
    pub fn recipe(&self) -> Option<Recipe> {
        self.read_json(RECIPE)
    }

    pub fn write_recipe(&self, recipe: &Recipe) -> anyhow::Result<()> {
        self.replace(RECIPE, recipe)
    }

    pub fn conversation(&self) -> Option<Conversation> {
        self.read_json(CONVERSATION)
    }

    pub fn write_conversation(&self, conversation: Option<&Conversation>) -> anyhow::Result<()> {
        let Some(conversation) = conversation else {
            self.remove(CONVERSATION);
            return Ok(());
        };
        self.replace(CONVERSATION, conversation)
    }

    /// The directory in which the recorder last saw the shell.
    pub fn directory(&self) -> Option<PathBuf> {
        let mut path = self.read_end(DIRECTORY, usize::MAX);
        path.truncate(memchr::memchr(0, &path)?);
        Some(OsString::from_vec(path).into())
    }

    pub fn write_directory(&self, path: &Path) -> anyhow::Result<()> {
        // The file is overwritten in place, and the NUL hides the rest of a longer path meanwhile.
        self.write(DIRECTORY, &[path.as_os_str().as_bytes(), b"\0"].concat())
    }
}
