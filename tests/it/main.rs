//! The binary, driven as its users drive it, against real tmux and real shells.

#![allow(clippy::unwrap_used)]

mod agent;
mod cli;
mod dashboard;
mod fleet;
mod host;
mod install;
mod layout;
mod machines;
mod manual;
mod mcp;
mod restore;
mod screenshot;
mod support;
mod task;
mod terminal;
mod transcript;
