//! What happens to many panes: watching them, turning their changes into events, and passing those
//! on to a command or a human.

mod backlog;
mod callback;
mod cursor;
mod departure;
mod discovery;
mod event;
mod feed;
mod foreign;
pub mod notify;
mod position;
mod replay;
mod selection;
mod terminal;
mod text;
mod trigger;
mod watcher;

pub use callback::{CallbackPlan, CallbackResult, Callbacks};
pub use cursor::{Cursors, Origin};
#[cfg(test)]
pub use event::StreamLine;
pub use event::{EndReason, EventBody, EventRow, PaneEvent};
pub use feed::{Feed, Interest};
pub use selection::{Selection, Selectors};
pub use trigger::{Finish, On, Trigger};
pub use watcher::WatchSettings;
