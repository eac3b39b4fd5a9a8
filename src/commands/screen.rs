//! `screen`: what an agent's screen says.

use std::io::Read;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::AgentPane;
use crate::commands::Request;
use crate::core::Context;
use crate::model::{Error, Result};
use crate::reply::{Body, Plain, Reply, ScreenReply, Status};
use crate::status::agent::{Explanation, ProfileSource, Screen};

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
    /// Also say which rules of the profiles were tried, and which matched
    #[arg(long)]
    #[serde(default)]
    pub explain: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ReadScreenReply {
    #[serde(flatten)]
    pub shown: ScreenReply,
    /// With `--explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Explanation>,
}

impl Body for ReadScreenReply {
    fn plain(&self) -> Plain<'_> {
        let mut plain = self.shown.plain();
        plain
            .summary
            .extend(self.explanation.iter().map(Explanation::to_string));
        plain
    }
}

impl Request for ReadScreen {
    type Body = ReadScreenReply;

    fn execute(self, context: &Context) -> Result<Reply<ReadScreenReply>> {
        let (reply, explanation) = match (&self.terminal, &self.file) {
            (Some(name), None) => {
                let mut agent = AgentPane::new(context.target(name)?.open()?)?;
                let (screen, explanation) = match self.explain {
                    true => agent.explain()?,
                    false => (agent.screen()?, Explanation::default()),
                };
                (
                    Reply::with_screen(&agent.pane, Status::Ok, screen),
                    explanation,
                )
            }
            (None, Some(file)) => {
                let (screen, explanation) = Screen::explain(&read_capture(file)?, None);
                let body = ScreenReply {
                    screen: Some(screen),
                    ..ScreenReply::default()
                };
                // The user's profiles are tried first, so each of them was needed.
                let own = ProfileSource::all()
                    .into_iter()
                    .filter(|it| it.path.is_some());
                let faults = own.filter_map(|source| source.load().err());
                (
                    Reply::new(Status::Ok, body).with_next(faults.map(Into::into)),
                    explanation,
                )
            }
            _ => return Err(Error::usage("give either a target or --file")),
        };
        Ok(reply.map(|shown| ReadScreenReply {
            shown,
            explanation: self.explain.then_some(explanation),
        }))
    }
}

/// The content of a saved capture.
pub(super) fn read_capture(file: &Path) -> Result<Vec<u8>> {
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
