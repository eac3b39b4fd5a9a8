//! `task trust`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::Request;
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Body, Plain, Reply, Status};
use crate::task::{DEFAULTS_FILE, Defaults, GitTimeout, TaskStore};

/// Show the commands in the repository's .pairmux.toml, and let tasks run them until they change
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskTrust {
    /// Only show them
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
    /// The repository [default: the current one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
    /// What the caller has shown the user, which is trusted in place of what the file says by now.
    #[arg(skip)]
    #[serde(skip)]
    pub shown: Option<Defaults>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct TrustReply {
    /// What `.pairmux.toml` says.
    defaults: Defaults,
    /// Whether its commands may run.
    trusted: bool,
}

impl Body for TrustReply {
    fn plain(&self) -> Plain<'_> {
        let commands = self.defaults.commands().join("\n  ");
        let may = if self.trusted { "may" } else { "may not yet" };
        Plain::summary(match commands.is_empty() {
            true => format!("the repository has no commands in {DEFAULTS_FILE}"),
            false => format!("tasks {may} run these commands of {DEFAULTS_FILE}:\n  {commands}"),
        })
    }
}

impl Request for TaskTrust {
    type Body = TrustReply;

    fn execute(self, context: &Context) -> Result<Reply<TrustReply>> {
        let store = TaskStore::open_in(context, self.repo, GitTimeout::DEFAULT)?;
        let defaults = self.shown.map_or_else(|| store.defaults(), Ok)?;
        let status = match self.dry_run {
            true => Status::DryRun,
            false => store.trust(&defaults).map(|()| Status::Trusted)?,
        };
        let trusted = store.is_trusted(&defaults);
        let next = (!trusted).then(|| store.hint(["trust"]));
        Ok(Reply::new(status, TrustReply { defaults, trusted }).with_next(next))
    }
}
