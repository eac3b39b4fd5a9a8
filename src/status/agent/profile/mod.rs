//! The format of an agent's profile. `docs/agent-profiles.md` describes it for users.

mod conversation;
mod dialogs;
mod hooks;
mod rules;
mod source;
mod values;

pub use dialogs::{ChooseBy, DialogProfile, FrameLayout, KindRule};
pub use hooks::{HookProfile, TranscriptFormat};
pub use rules::{BoxLayout, BoxProfile, Conditions, Region, RuleState};
pub use source::ProfileSource;
pub use values::{KeyName, ProfileRegex};

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use self::conversation::ConversationProfile;
use self::rules::ScreenRule;
use crate::model::Error;

/// How to start, read and hook one agent.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The name of its file, less `.toml`.
    #[serde(skip)]
    pub name: &'static str,
    /// The release of the agent that the profile was written for.
    pub version: Option<String>,
    #[serde(default)]
    programs: Vec<String>,
    // `ProfileSource` reads these two, without parsing the rest.
    #[serde(default)]
    packages: Vec<String>,
    #[serde(default, rename = "headless")]
    _headless: Vec<String>,
    start: Option<String>,
    /// The command that continues the conversation `{id}`.
    pub resume: Option<String>,
    /// The keys that stop a turn.
    #[serde(default)]
    pub interrupt: Vec<KeyName>,
    /// How the stand-in for a long paste starts. It ends with `]`.
    pub paste_marker: Option<String>,
    /// Whether a tab in a message reaches the model as a tab.
    #[serde(default = "values::yes")]
    pub keeps_tabs: bool,
    /// It ignores keys after tmux has told it that the terminal lost the focus.
    #[serde(default)]
    pub needs_focus: bool,
    /// The characters of a scrollbar in the last columns.
    #[serde(default)]
    pub(super) scrollbar: String,
    /// Matches, in one of the last rows, where a sidebar starts.
    pub(super) sidebar: Option<ProfileRegex>,
    pub hooks: Option<HookProfile>,
    #[serde(default)]
    pub conversation: ConversationProfile,
    #[serde(rename = "box")]
    pub(super) message_box: BoxProfile,
    #[serde(default, rename = "rule")]
    pub(super) rules: Vec<ScreenRule>,
    #[serde(default, rename = "dialog")]
    pub(super) dialogs: Vec<DialogProfile>,
}

impl Profile {
    /// The shell command that starts it.
    pub fn start_command(&self) -> &str {
        let program = self.programs.first().map(String::as_str);
        self.start.as_deref().or(program).unwrap_or(self.name)
    }

    /// The program that has to be on PATH.
    pub fn program(&self) -> &str {
        let first_word = self.start_command().split_whitespace().next();
        first_word.unwrap_or(self.name)
    }

    /// Whether a word of a shell command is the agent's program, or the package that has it.
    pub fn is_program(&self, word: &str) -> bool {
        let name = word.rsplit('/').next().unwrap_or(word);
        let is_packaged = |package: &String| word.contains(package.trim_matches('/'));
        let is_named = name == self.name || self.programs.iter().any(|program| program == name);
        !word.contains(['=', ' ']) && (is_named || self.packages.iter().any(is_packaged))
    }

    /// Whether it prompts like a shell, and so reads no keys while it works.
    pub fn is_line_based(&self) -> bool {
        self.message_box.layout == BoxLayout::Line
    }
}

/// An agent whose profile has been loaded.
#[derive(Clone, Copy)]
pub struct Agent(&'static Profile);

impl Agent {
    /// Every agent whose profile has no fault.
    pub fn all() -> impl Iterator<Item = Self> {
        let sources = ProfileSource::all().into_iter();
        sources.filter_map(|source| source.load().ok())
    }

    pub fn profile(self) -> &'static Profile {
        self.0
    }
}

impl std::ops::Deref for Agent {
    type Target = Profile;

    fn deref(&self) -> &Profile {
        self.0
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl FromStr for Agent {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let sources = ProfileSource::all();
        let Some(source) = sources.iter().find(|source| source.name == name) else {
            let known = Vec::from_iter(sources.iter().map(|source| source.name.as_str()));
            return Err(Error::bad_args(format!(
                "{name:?} is not an agent that pairmux can drive"
            ))
            .with_hint(format!("the agents are {}", known.join(", "))));
        };
        source.require()
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl serde::Serialize for Agent {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name)
    }
}
