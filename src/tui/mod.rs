//! `tui`: the dashboard. It shows who needs a human, and lets them step in.
//!
//! It decides nothing about terminals: [`sources`] observe them through `core`, and [`actions`]
//! execute the same typed requests as the command line. Both run on other threads, so that the main
//! thread only reads keys and draws.

mod actions;
mod app;
mod command;
mod console;
mod draw;
pub mod far;
mod field;
mod input;
mod item;
mod job;
mod modal;
mod outline;
mod pager;
mod review;
mod session;
mod sources;
#[cfg(test)]
mod tests;
mod theme;
mod tree;

use std::io::{self, IsTerminal};
use std::time::Duration;

use self::app::{App, Effect, Hit};
use self::command::UiCommand;
use self::field::Field;
use self::input::InputEvent;
use self::item::{Item, ItemKind, ItemState};
use self::job::{Job, JobResult, JobTarget};
use self::modal::{Form, MenuItem, Modal, ModalEnd, ModalKind};
use self::outline::Outline;
use self::pager::Pager;
use self::session::Session;
use self::theme::{ColourScheme, Role};
use crate::config::Settings;
use crate::core::Context;
use crate::model::{Error, Result};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(2);

/// Open the dashboard: see who needs you, and step in
///
/// It shows every terminal and task, and your own tmux, with a live preview. ? lists the keys.
#[derive(clap::Args)]
pub struct Tui {}

impl Tui {
    /// Returns the exit status. `reference` renders the command line's help.
    pub fn run(self, context: &Context, reference: fn() -> String) -> Result<u8> {
        let settings = Settings::load().checked()?;
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if is_dumb || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            let error = Error::bad_args("tui needs a terminal to draw on and to read keys from");
            return Err(error.with_hint(context.hints.command(["ls", "--tree"])));
        }
        let app = App::new(ColourScheme::from_environment(settings.theme), reference);
        let interval = settings.refresh_interval.unwrap_or(DEFAULT_INTERVAL);
        let status = Session::start(context, app, interval).and_then(Session::run);
        Ok(status.map_err(|error| anyhow::Error::new(error).context("cannot use the terminal"))?)
    }
}
