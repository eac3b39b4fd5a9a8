//! Other machines, reached through the user's ssh or any command like `docker exec -i`.
//!
//! ```text
//! caller ─┐                                  ┌─ worker (pairmux __call)
//! caller ─┴─ link ── transport ── server ────┴─ worker
//!    this machine  |             |  the host
//! ```
//!
//! One link for each host carries every call. On the host a worker runs each call as the command
//! line would. It outlives the link and keeps what it has written until the caller has it, so a
//! caller that connects again goes on where it was, and no call runs twice. This module moves
//! bytes, and knows nothing of any command.

mod claim;
mod connection;
mod dial;
mod exchange;
mod failure;
mod install;
pub mod link;
mod list;
mod outbox;
mod protocol;
pub mod server;
mod switch;
mod transport;
mod watch;
mod wire;
pub mod worker;

pub use exchange::{Exchange, Patience};
pub use install::install;
pub use list::{Host, in_parallel};
pub use protocol::{Arguments, FarCall, Form, Greeting, MAX_MESSAGE, Message, Viewer};
pub use transport::Transport;
pub use wire::Frame;
