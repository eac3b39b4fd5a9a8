//! Driving coding agents: messages, answers to their dialogs, and the hooks by which they report.
//!
//! [`protocol`] decides which keys may be sent, and knows nothing of tmux. [`AgentPane`] gives it a
//! real pane.

mod advice;
mod command_line;
mod conversation;
mod failure;
mod hooks;
mod install;
mod pane;
mod payload;
mod protocol;
mod report;
mod settings;
mod start;

pub use advice::advice_on_screen;
pub use conversation::holder_of;
pub use failure::{AgentFailure, Delivery, Refused};
pub use hooks::{Hooks, agent_directory};
pub use install::{SettingsEdit, edit_settings};
pub use pane::AgentPane;
pub use protocol::{Message, Pick, ScreenReading, TurnOutcome};
pub use report::record_report;
pub use start::{agent_occupant, fresh_occupant, resume_hint, resumed_occupant};
