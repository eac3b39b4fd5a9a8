//! `restore`: bringing back the terminals that were lost with their server or machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Request;
use crate::core::Context;
use crate::model::{Hint, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::restore::{Outcome, Sweep, TerminalOutcome, restore};
use crate::text::{one_line, table};

/// Start every lost terminal again, as after a reboot
///
/// Shells start in their last directories, and agents resume their conversations. No old command
/// runs again, so programs are skipped.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    /// Only these, and the terminals that they opened
    #[arg(value_name = "NAME")]
    #[serde(default)]
    pub terminals: Vec<String>,
    /// Say what would be restored, and start nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct RestoreReply {
    pub restored: Vec<TerminalOutcome>,
    pub skipped: Vec<TerminalOutcome>,
}

impl Body for RestoreReply {
    fn plain(&self) -> Plain<'_> {
        let restored = self.restored.iter().map(|each| ("restored", each));
        let all = restored.chain(self.skipped.iter().map(|each| ("skipped", each)));
        let cells = |(verdict, each): (&str, &TerminalOutcome)| {
            [
                each.terminal.clone(),
                verdict.into(),
                one_line(&each.reason),
            ]
        };
        let lines = table(all.map(cells));
        Plain::summary(String::from_iter(
            lines.iter().map(|line| format!("  {line}\n")),
        ))
    }
}

impl Request for Restore {
    type Body = RestoreReply;

    fn execute(self, context: &Context) -> Result<Reply<RestoreReply>> {
        let named = self.terminals.iter().map(|name| context.terminal(name));
        let named: Vec<_> = named.collect::<Result<_>>()?;
        let sweep = sweep_of(self.dry_run);
        let listing = context.hints.command(["ls", "--tree"]);
        Ok(reply_of(restore(context, &named, sweep)?, sweep, listing))
    }
}

pub(super) fn sweep_of(dry_run: bool) -> Sweep {
    if dry_run { Sweep::DryRun } else { Sweep::Start }
}

/// `listing` is the command that shows the result.
pub(super) fn reply_of(outcome: Outcome, sweep: Sweep, listing: Hint) -> Reply<RestoreReply> {
    let Outcome {
        restored,
        skipped,
        mut advice,
    } = outcome;
    let status = match sweep {
        Sweep::DryRun => Status::DryRun,
        Sweep::Start if restored.is_empty() => Status::Ok,
        Sweep::Start => Status::Restored,
    };
    advice.extend((restored.is_empty() && skipped.is_empty()).then(|| "nothing is lost".into()));
    advice.push(listing);
    Reply::new(status, RestoreReply { restored, skipped }).with_next(advice)
}
