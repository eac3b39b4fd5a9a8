//! `agent`: the hooks by which coding agents report.

mod install;
mod state;

pub use install::{InstallHooks, UninstallHooks};
pub use state::ReportState;
