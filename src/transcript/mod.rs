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
