//! `history`: the commands that `run` has given to a terminal.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Request;
use crate::core::{Context, Pane, abridged_command};
use crate::model::Result;
use crate::reply::{Body, PaneName, Plain, Reply, Status};
use crate::text::{one_line, table};

const DEFAULT_TAIL: usize = 50;

/// List the commands that run has given to a terminal, live or dead
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// The terminal's name
    #[arg(value_name = "NAME")]
    pub terminal: String,
    /// How many of the latest; 0 for all [default: 50]
    #[arg(long, value_name = "COUNT")]
    pub tail: Option<usize>,
    /// Read the journal that was set aside when the name was reused
    #[arg(long)]
    #[serde(default)]
    pub prev: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct HistoryReply {
    #[serde(flatten)]
    name: PaneName,
    /// Oldest first.
    commands: Vec<PastCommand>,
}

/// What is not known, or not yet, is null.
#[derive(Serialize, JsonSchema)]
struct PastCommand {
    cmd_id: u64,
    command: String,
    /// The directory in which it started.
    cwd: Option<String>,
    /// -1 if it was cut off.
    exit_code: Option<i32>,
    duration_ms: Option<u64>,
    #[schemars(with = "String")]
    started: Timestamp,
}

impl Body for HistoryReply {
    fn plain(&self) -> Plain<'_> {
        let header = ["ID", "STARTED", "EXIT", "TIME", "CWD", "COMMAND"].map(String::from);
        let cells = |past: &PastCommand| {
            [
                past.cmd_id.to_string(),
                format!("{:.0}", past.started),
                past.exit_code.map_or("-".into(), |code| code.to_string()),
                past.duration_ms.map_or("-".into(), |ms| format!("{ms}ms")),
                past.cwd.as_deref().map_or("-".into(), one_line),
                one_line(&abridged_command(past.command.clone())),
            ]
        };
        let header = (!self.commands.is_empty()).then_some(header);
        let lines = table(header.into_iter().chain(self.commands.iter().map(cells)));
        Plain {
            summary: String::from_iter(lines.iter().map(|line| format!("  {line}\n"))),
            ..self.name.plain()
        }
    }
}

impl Request for History {
    type Body = HistoryReply;

    fn execute(self, context: &Context) -> Result<Reply<HistoryReply>> {
        let terminal = match self.prev {
            true => context.previous_terminal(&self.terminal)?,
            false => context.terminal(&self.terminal)?,
        };
        let pane = Pane::open(terminal.clone())?;
        let count = match self.tail.unwrap_or(DEFAULT_TAIL) {
            0 => usize::MAX,
            count => count,
        };
        let mut commands = Vec::new();
        for command in terminal.journal.index().latest_commands(count)? {
            let end = pane.end_of(&command)?;
            commands.push(PastCommand {
                cmd_id: command.id(),
                command: command.start.text,
                cwd: command.start.cwd,
                exit_code: end.map(|end| end.code),
                duration_ms: end.and_then(|end| end.duration_ms),
                started: command.start.ts,
            });
        }
        let has_earlier = commands.len() == count && commands[0].cmd_id > 1;
        let all = terminal.hint("history").args(["--tail", "0"]);
        let output_of = |last: &PastCommand| {
            terminal
                .hint("log")
                .args(["--cmd", &last.cmd_id.to_string()])
        };
        let next = [
            commands.last().map(output_of),
            has_earlier.then(|| all.because("with the earlier ones")),
        ];
        let name = PaneName::of(&pane);
        let reply = Reply::new(Status::Ok, HistoryReply { name, commands });
        Ok(reply
            .with_next(pane.warnings)
            .with_next(next.into_iter().flatten()))
    }
}
