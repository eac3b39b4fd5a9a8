//! What a pane is doing: pure functions from evidence to an observation.
//!
//! [`decide`] is the only place that gives a pane its status. Nothing here does I/O; `core` gathers
//! the evidence. `docs/status.md` describes the rules.

pub mod agent;
mod decide;
mod evidence;
mod field;
pub mod menu;
mod observation;
mod question;
mod silence;
#[cfg(test)]
mod tests;
mod wording;

pub use decide::decide;
pub use evidence::{Evidence, MarkEvidence, Missing, ShellProcess, Truth};
pub use observation::{Observation, PaneStatus};
pub use question::{JobEvidence, Prompt, PromptKind, SETTLE, WORDING_SETTLE, classify};
pub use silence::SHAPE_SETTLE;
pub use wording::{ends_like_a_shell_prompt, is_usual_shell_prompt};
