//! Driving coding agents: messages, answers to their dialogs, and the hooks by which they report.
//!
//! [`protocol`] decides which keys may be sent, and knows nothing of tmux. [`AgentPane`] gives it a
//! real pane.

mod advice;
mod hooks;
mod install;
mod pane;
mod protocol;
mod report;
mod settings;

pub use advice::advice_on_screen;
pub use hooks::Hooks;
pub use install::{SettingsEdit, edit_settings};
pub use pane::{AgentFailure, AgentPane, Delivery, Refused};
pub use protocol::{Message, Pick, ScreenReading, TurnOutcome};
pub use report::record_report;
