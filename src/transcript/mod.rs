//! Transcripts: a series of MCP calls, each with what tmux held after it.
//!
//! [`ScenarioRunner`] records one from a scenario, fit to publish. [`LiveTranscript`] records the
//! calls that a running server gets, for its owner alone. `docs/transcripts.md` describes the
//! files.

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

/// What recording, checking or replaying a transcript found out about it.
pub struct Findings {
    pub steps: usize,
    /// It is from `mcp serve --record`, so only its states could be checked.
    pub is_live: bool,
    pub has_images: bool,
    /// The file ends in the middle of a step, which is left out.
    pub is_cut_short: bool,
    pub faults: Vec<Fault>,
}
