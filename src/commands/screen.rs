//! `screen`: what an agent's screen says.

use std::io::Read;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::AgentPane;
use crate::commands::Request;
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::{Reply, ScreenReply, Status};
use crate::status::agent::Screen;

/// Far more than the largest pane with a colour for every cell.
const MAX_CAPTURE: u64 = 4 << 20;

/// Say whether a coding agent is idle, working or showing a dialog
///
/// A dialog comes with its options and the fingerprint that answer needs. An unfamiliar screen is
/// unknown.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadScreen {
    /// A terminal's name, or a pane's id
    #[arg(value_name = "TARGET")]
    pub terminal: Option<String>,
    /// Read saved output of tmux capture-pane -e -p instead
    #[arg(long, value_name = "FILE")]
    pub file: Option<PathBuf>,
}

impl Request for ReadScreen {
    type Body = ScreenReply;

    fn execute(self, context: &Context) -> Result<Reply<ScreenReply>> {
        match (&self.terminal, &self.file) {
            (Some(name), None) => {
                let agent = AgentPane::new(context.target(name)?.open()?)?;
                Ok(Reply::with_screen(&agent.pane, Status::Ok, agent.screen()?))
            }
            (None, Some(file)) => {
                let screen = Some(Screen::read(&saved(file)?));
                Ok(Reply::new(
                    Status::Ok,
                    ScreenReply {
                        screen,
                        ..ScreenReply::default()
                    },
                ))
            }
            _ => Err(Error::usage("give either a target or --file")),
        }
    }
}

fn saved(file: &Path) -> Result<Vec<u8>> {
    let mut capture = Vec::new();
    let read =
        std::fs::File::open(file).and_then(|f| f.take(MAX_CAPTURE + 1).read_to_end(&mut capture));
    let fault = match read {
        Err(error) => format!("cannot read {}: {error}", file.display()),
        Ok(len) if len as u64 > MAX_CAPTURE => {
            format!("{} is over 4 MiB, which no screen is", file.display())
        }
        Ok(_) => return Ok(capture),
    };
    Err(Error::bad_args(fault).with_hint("save a screen with: tmux capture-pane -e -p > FILE"))
}
