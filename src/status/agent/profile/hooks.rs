//! The part of a profile about hooks.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::ProfileRegex;
use crate::journal::Activity;

/// `[hooks]`
///
/// In `flags`, `environment` and `files`, `{hooks}` stands for the JSON that sets up `events`,
/// `{pairmux}` for this binary's path as a JSON string, and `{dir}` for the directory of `files`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookProfile {
    /// The agent's own directory, under HOME.
    pub home: String,
    /// The variable that moves that directory, and the directory's path under its value.
    pub home_variable: Option<(String, String)>,
    /// The file in that directory that `agent install` edits, or with `plugin` writes.
    pub settings: String,
    /// The one of `files` that `agent install` writes, for an agent that has no hook settings.
    pub plugin: Option<String>,
    /// Its hook events, with what each means.
    #[serde(default)]
    pub events: Vec<(String, Activity)>,
    /// A hook takes a name, which the agent shows in place of its long command.
    #[serde(default)]
    pub named: bool,
    /// The arguments that give one run its hooks.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The variables that do.
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    /// The files that those refer to, by name.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// It runs identical hooks once, so `flags` do no harm beside installed hooks.
    #[serde(default)]
    pub merges: bool,
    /// A file, and a pattern that finds a setting in it which `flags` or `environment` would
    /// override. The agent then starts without hooks.
    pub conflict: Option<(String, ProfileRegex)>,
    /// A glob for the session file of the thread `{id}`. Reports of other threads are ignored.
    pub thread_file: Option<String>,
    pub transcript: Option<TranscriptFormat>,
    /// What `agent install` tells the user afterwards.
    pub after_install: Option<String>,
}

/// Where the reply is in a session file of JSON lines, for hooks that have no exact copy.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TranscriptFormat {
    /// The `type` of the agent's records, and of the user's.
    reply: String,
    message: String,
    /// A JSON pointer to the text of a reply.
    text: String,
    /// Matches the record that ends a turn, for hooks that have no copy of the reply at all.
    end: Option<ProfileRegex>,
}

impl TranscriptFormat {
    /// Whether `transcript` has the end of the turn that started then. `None` if the format has no
    /// record for that.
    pub fn has_end_since(&self, transcript: &str, started: Timestamp) -> Option<bool> {
        let end = self.end.as_ref()?;
        let time = |line: &str| {
            let record: Value = serde_json::from_str(line).ok()?;
            record["timestamp"].as_str()?.parse::<Timestamp>().ok()
        };
        let last = transcript.lines().rfind(|line| end.is_match(line));
        Some(last.and_then(time) > Some(started))
    }

    /// The reply that ends `transcript`, unless a message has come since.
    pub fn last_reply(&self, transcript: &str) -> Option<String> {
        let lines = transcript.lines().rev();
        let last = lines
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .find(|record| record["type"] == self.reply || record["type"] == self.message)?;
        let text = last.pointer(&self.text)?.as_str()?;
        (last["type"] == self.reply && !text.is_empty()).then(|| text.into())
    }
}
