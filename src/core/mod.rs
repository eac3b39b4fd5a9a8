//! Panes: finding one, observing it, following it, and typing into it.
//!
//! Each of those is done in one place: [`resolve`], [`Pane`], [`follow`] and [`Keyboard`]. A
//! terminal is a pane that pairmux records. Any other pane is foreign, and is polled through tmux.

mod adopt;
mod attention;
mod caller;
mod choose;
mod condition;
mod context;
mod follow;
mod handoff;
mod keyboard;
mod kill;
mod layer;
mod mouse;
mod open;
mod pane;
mod recording;
mod resolve;
mod row;
mod sandbox;
mod screen_watch;
mod server;
mod service;
mod stream;
mod tap;
mod terminal;
pub mod topology;
mod turn;

pub use crate::journal::KILL_NOTE;
pub use adopt::adopt;
pub use attention::{Attention, Finished};
pub use caller::Caller;
pub use choose::{Confirm, select_option};
pub use condition::{Condition, Outcome, Settling, first_outcome, warn_of_unready};
pub use context::{Cancel, Context, Endpoint, MAX_INPUT, SECRET_PATTERN, secret_pattern};
pub use follow::{Check, Followed, follow, never, pause};
pub use keyboard::{Input, Keyboard, Placement, Step};
pub use kill::{Killed, kill_terminals};
pub use mouse::Mouse;
pub use open::{
    AGENT_TIMEOUT, Blueprint, Occupant, Reopening, await_agent, open_terminal, starting_directory,
};
pub use pane::{Pane, ScreenDiff, foreground_programs, observe_all, program_of, screen_lines};
pub use recording::{
    CommandEnd, CommandSpan, Found, NO_CODE, Output, Recording, Search, Subject, dropped_notice,
};
pub use resolve::{Lookup, Target, objects_called, resolve};
pub use row::{AgentSummary, Row, abridged_command};
pub use screen_watch::{Presence, ScreenWatch};
pub use server::Server;
pub use service::Service;
pub use stream::{Batches, PrintBatch, Stream};
pub use tap::run_in_foreign_pane;
pub use terminal::Terminal;
pub use turn::{Turn, UNFINISHED_LINES};
