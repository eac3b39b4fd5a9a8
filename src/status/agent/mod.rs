//! What is a coding agent doing? From its screen and its hooks' reports to one verdict.
//!
//! All that is particular to one agent is in a TOML [`Profile`]. `layout` finds the message box or
//! the dialog, `read` applies the profile's rules, and `activity` weighs the result against the
//! hooks. Every state needs positive evidence, so an unfamiliar screen is `unknown`.
//!
//! Only [`ProfileSource::all`] reads files. Everything else is a pure function.

mod activity;
mod capture;
mod dialog;
mod label;
mod layout;
mod observation;
mod process;
mod profile;
mod read;
mod redraw;
mod screen;
#[cfg(test)]
mod tests;

pub use activity::{AgentStatus, Source};
pub use dialog::{Choice, Controls, Dialog, DialogKind, Submit, TextField};
pub use label::{Grade, LabelFile};
pub use observation::{AgentEvidence, AgentObservation};
pub use process::{ForegroundKind, Program};
pub use profile::{Agent, ChooseBy, HookProfile, Profile, ProfileSource, TranscriptFormat};
pub use read::Explanation;
pub use redraw::showed_something_else;
pub use screen::{BoxSign, Screen, State};
