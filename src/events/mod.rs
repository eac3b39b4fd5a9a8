//! What happens to many panes: watching them, turning their changes into events, and passing those
//! on to a command or a human.

mod callback;
mod event;
mod feed;
mod foreign;
mod judge;
pub mod notify;
mod roster;
mod selection;
mod terminal;
mod text;
mod watcher;

pub use callback::{CallbackPlan, CallbackResult, Callbacks};
#[cfg(test)]
pub use event::StreamLine;
pub use event::{EndReason, EventBody, EventRow, PaneEvent};
pub use feed::{Feed, Interest};
pub use judge::{Finish, On};
pub use selection::{Selection, Selectors};
pub use watcher::WatchSettings;
