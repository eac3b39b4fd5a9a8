//! Transcripts: a series of MCP calls, each with what tmux held after it.
//!
//! [`ScenarioRunner`] makes one from a scenario and fit to publish; [`LiveTranscript`] keeps one of a server at
//! work, for its owner alone. `docs/transcripts.md` describes the files.

mod check;
mod file;
mod format;
mod json;
mod leak;
mod live;
mod record;
mod replay;
mod scenario;

pub use check::{Fault, check_file};
pub use live::LiveTranscript;
pub use record::ScenarioRunner;
pub use replay::replay_file;

/// `1 call`, `2 calls`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most `limit` characters of `text`, with a mark where it was cut.
fn abridged(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
