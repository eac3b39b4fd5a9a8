//! `ls`: every terminal of a layer, or of the tree below it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Request;
use crate::core::{Context, Pane, Row};
use crate::journal::Ended;
use crate::model::{Hints, Result};
use crate::reply::{Body, Plain, Reply, Status};

/// List the terminals, live and dead, with what each is doing
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ls {
    /// Also list the terminals that these have opened, to any depth, each with its path
    #[arg(long, short = 'r')]
    #[serde(default)]
    pub tree: bool,
    /// Also list every host's terminals
    #[arg(long)]
    #[serde(default)]
    pub all_hosts: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct LsReply {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub terminals: Vec<Row>,
    /// With `--all-hosts`: the hosts whose terminals could not be listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreachable: Vec<String>,
}

impl Body for LsReply {
    fn plain(&self) -> Plain<'_> {
        Plain {
            rows: &self.terminals,
            ..Plain::default()
        }
    }
}

impl Request for Ls {
    type Body = LsReply;

    fn execute(self, context: &Context) -> Result<Reply<LsReply>> {
        let mut reply = Reply::new(Status::Ok, LsReply::default());
        for terminal in if self.tree {
            context.tree()?
        } else {
            context.terminals()?
        } {
            let mut pane = Pane::open(terminal)?;
            let observed = pane.observe()?;
            let row = Row::of(&pane, pane.with_menu(observed))?;
            reply
                .body
                .terminals
                .push(if self.tree { row.with_path() } else { row });
            let labelled = |warning| format!("{}: {warning}", pane.label()).into();
            reply.next.extend(pane.warnings.iter().map(labelled));
        }
        let rows = &reply.body.terminals;
        let layer_of =
            |row: &Row| Some((row.name.clone(), row.child_socket.as_ref()?.parse().ok()?));
        let next = match rows.iter().find_map(layer_of).filter(|_| !self.tree) {
            Some((name, socket)) => vec![
                Hints::naming(socket)
                    .command(["ls"])
                    .because(&format!("the terminals that {name} drives")),
                context
                    .hints
                    .command(["ls", "--tree"])
                    .because("every layer at once"),
            ],
            None => Vec::from_iter(rows.is_empty().then(|| context.hints.command(["new"]))),
        };
        let has_lost = rows.iter().any(|row| row.ended == Some(Ended::Lost));
        let restore = || {
            context
                .hints
                .command(["restore"])
                .because("starts the lost terminals again")
        };
        Ok(reply.with_next(has_lost.then(restore)).with_next(next))
    }
}
