//! Real terminals for AI agents, over tmux, that a human can step into.
//!
//! The stable interfaces are the command line, its JSON envelope, the MCP tools and the journal's
//! files. The library exports only [`main`]. `docs/architecture.md` is the map of the modules.

mod agent;
mod cli;
mod commands;
mod config;
mod core;
mod events;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod host;
mod journal;
mod mcp;
mod model;
mod recorder;
mod reply;
mod restore;
mod screenshot;
mod shell;
mod status;
mod sys;
mod task;
mod text;
mod tmux;
mod transcript;
mod tui;

use std::ffi::OsString;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn main() -> u8 {
    sys::prepare_process();
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    // The helpers behind a terminal live for days or must be quick, so they never touch the CLI's pages.
    match arguments.split_first() {
        Some((word, rest)) if word == recorder::COMMAND => recorder::main(rest),
        Some((word, rest)) if word == shell::host::COMMAND => shell::host::main(rest),
        Some((word, rest)) if word == shell::drain::COMMAND => shell::drain::main(rest),
        Some((word, rest)) if word == host::link::COMMAND => host::link::main(rest),
        Some((word, _)) if word == host::server::COMMAND => host::server::main(),
        Some((word, _)) if word == host::worker::COMMAND => cli::worker::main(),
        _ => cli::main(arguments),
    }
}

/// Fails unless a generated file of the manual has this content. `UPDATE_DOCS=1` writes it first.
#[cfg(test)]
fn assert_generated(file: &str, content: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == content;
    assert!(
        is_current,
        "{file} is out of date: UPDATE_DOCS=1 cargo test --lib"
    );
}

/// Settings for property tests: the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0x7061_6972),
        failure_persistence: None,
        ..Default::default()
    }
}
