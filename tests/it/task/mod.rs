//! Worktree tasks, on real repositories.

mod abort;
mod agent;
mod complete;
mod crash;
mod defaults;
mod landing;
mod leftovers;
pub mod project;
mod races;
mod review;
mod settings;
mod start;
mod sync;
mod timeouts;
