//! Driving coding agents: messages, answers to their dialogs, and the hooks by which they report.
//!
//! [`protocol`] decides which keys may be sent, and knows nothing of tmux. [`AgentPane`] gives it a
//! real pane.

mod advice;
mod failure;
mod hooks;
mod install;
mod pane;
mod payload;
mod protocol;
mod report;
mod settings;

pub use advice::advice_on_screen;
pub use failure::{AgentFailure, Delivery, Refused};
pub use hooks::{Hooks, agent_directory, start_command};
pub use install::{SettingsEdit, edit_settings};
pub use pane::AgentPane;
pub use protocol::{Message, Pick, ScreenReading, TurnOutcome};
pub use report::record_report;
