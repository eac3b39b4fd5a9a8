//! `agent install` and `agent uninstall`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Hooks, SettingsEdit, edit_settings};
use crate::commands::Request;
use crate::core::Context;
use crate::model::Result;
use crate::reply::{Body, Plain, Reply, Status};

/// Add pairmux's hooks to a coding agent's settings, with a backup
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstallHooks {
    /// An agent's name, as agent ls lists it
    #[arg(value_name = "KIND")]
    pub agent: String,
    /// Say what would change, and write nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

/// Take pairmux's hooks out of a coding agent's settings, with a backup
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UninstallHooks {
    /// An agent's name, as agent ls lists it
    #[arg(value_name = "KIND")]
    pub agent: String,
    /// Say what would change, and write nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct HooksReply {
    output: String,
    /// The file that was changed or written.
    path: PathBuf,
    /// Whether the settings differ from before, or would.
    changed: bool,
    /// Where the earlier settings were saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    backup: Option<PathBuf>,
}

impl Body for HooksReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            output: &self.output,
            ..Plain::default()
        }
    }
}

impl Request for InstallHooks {
    type Body = HooksReply;

    fn execute(self, _: &Context) -> Result<Reply<HooksReply>> {
        let hooks = Hooks::of(self.agent.parse()?)?;
        let reply = edit(&hooks, true, self.dry_run)?;
        let advice = hooks.profile.after_install.as_deref();
        Ok(reply.with_next(advice.filter(|_| !self.dry_run).map(Into::into)))
    }
}

impl Request for UninstallHooks {
    type Body = HooksReply;

    fn execute(self, _: &Context) -> Result<Reply<HooksReply>> {
        edit(&Hooks::of(self.agent.parse()?)?, false, self.dry_run)
    }
}

fn edit(hooks: &Hooks, installs: bool, dry_run: bool) -> Result<Reply<HooksReply>> {
    let (done, wanted) = match installs {
        true => (Status::Installed, hooks.commands()),
        false => (Status::Uninstalled, Vec::new()),
    };
    let SettingsEdit {
        path,
        is_changed,
        backup,
    } = edit_settings(hooks, installs, dry_run)?;
    let verb = match (is_changed, dry_run) {
        (false, _) => "nothing to change in",
        (true, true) => "would change",
        (true, false) => "changed",
    };
    let mut lines = vec![format!("{verb} {}", path.display())];
    lines.extend(
        wanted
            .iter()
            .map(|(event, command)| format!("  {event}: {command}")),
    );
    lines.extend(
        backup
            .iter()
            .map(|backup| format!("backup: {}", backup.display())),
    );
    let body = HooksReply {
        output: lines.join("\n"),
        path,
        changed: is_changed,
        backup,
    };
    Ok(Reply::new(
        if dry_run { Status::DryRun } else { done },
        body,
    ))
}
