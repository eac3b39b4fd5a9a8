//! The part of a profile about resuming a conversation.

use serde::Deserialize;

/// `[conversation]`
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConversationProfile {
    /// The flag that gives a new conversation an id of our choice, for a run without hooks.
    pub id_flag: Option<String>,
    /// The end of the path of a file that the agent keeps open while it is in the conversation `{id}`.
    pub open_file: Option<String>,
    /// The variables that locate its settings and conversations, besides the hooks' `home_variable`.
    pub variables: Vec<String>,
    /// The flags that choose a conversation or give it a message. They are left out on resuming.
    pub drops: Vec<String>,
    /// The flags that take no value, so that a word after one is a message.
    pub switches: Vec<String>,
    /// The flags that take several values.
    pub lists: Vec<String>,
    /// A word that belongs to no flag is not a message, and is kept.
    pub keeps_operands: bool,
}
