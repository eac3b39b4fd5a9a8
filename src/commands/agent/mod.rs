//! `agent`: coding agents' profiles, and the hooks by which they report.

mod check;
mod install;
mod ls;
mod state;

pub use check::CheckProfiles;
pub use install::{InstallHooks, UninstallHooks};
pub use ls::ListAgents;
pub use state::ReportState;
