//! The part of a profile about the message box: where it is, and what the rows around it mean.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::ProfileRegex;

/// `[box]`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoxProfile {
    pub layout: BoxLayout,
    /// The characters that may stand before the text. Empty if none does.
    #[serde(default)]
    pub prompts: String,
    /// Matches the text that an empty box shows. Faint text needs no pattern.
    pub placeholder: Option<ProfileRegex>,
    /// Coloured text after the cursor is a suggestion, as faint text is.
    #[serde(default)]
    pub coloured_placeholder: bool,
    /// Its first group finds a suggestion at the end of a draft, which nobody has typed.
    pub suggestion: Option<ProfileRegex>,
    /// For a ruled box that may be drawn without its rules: matches the footer that it then has.
    pub unruled_footer: Option<ProfileRegex>,
    /// Matches a screen on which the agent works and shows no box.
    pub working_without: Option<ProfileRegex>,
    /// When no process says whose screen it is, one of these must hold.
    #[serde(default)]
    pub signs: Vec<Conditions>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BoxLayout {
    /// Between two rules.
    Ruled,
    /// Below a rule and a row for the mode, with nothing to close it.
    Open,
    /// To the right of a vertical bar.
    Bar,
    /// A prompt on the last line, as in a shell.
    Line,
}

/// A part of a screen that has a message box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    /// Every row above the box.
    Above,
    /// The end of those, from the last row that has text in the first column.
    LastBlock,
    /// The box's upper edge, and the row that names its mode.
    Edge,
    /// The rows of the box, with the prompt.
    Box,
    /// Every row below the box.
    Footer,
}

/// A pattern for each of some regions.
pub type Conditions = BTreeMap<Region, ProfileRegex>;

/// `[[rule]]`. The first that matches decides.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScreenRule {
    pub state: RuleState,
    /// Its position gives the rule's line in `screen --explain`.
    pub reason: Spanned<String>,
    /// All of these must match.
    #[serde(default)]
    pub when: Conditions,
    /// None of these may match.
    #[serde(default)]
    pub unless: Conditions,
    /// Whether the box must show a cursor in inverse video, or must not.
    pub cursor: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleState {
    /// Something shows that the turn has ended.
    Idle,
    /// The usual sign of work is missing. That does not disprove a hook.
    ProbablyIdle,
    /// The box has the keyboard, and only a hook can say whether the agent works.
    Unsure,
    Working,
    /// The turn has ended, but a subagent still works.
    Background,
    /// Enter would run the text as a shell command.
    Shell,
    /// Keys would go somewhere other than the main conversation.
    Unknown,
}
