//! `log --turns`: a coding agent's earlier replies.

use std::collections::VecDeque;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::core::{Output, Pane};
use crate::journal::TurnEnd;

/// One turn that a hook reported the end of.
#[derive(Serialize, JsonSchema)]
pub struct LoggedTurn {
    /// Counted from 1.
    turn: usize,
    /// When it ended.
    #[schemars(with = "String")]
    at: Timestamp,
    reply: Option<String>,
    /// The agent's own word for why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl LoggedTurn {
    fn text(&self) -> String {
        let failure = self.error.iter().map(|error| format!(", failed: {error}"));
        let (failure, reply) = (String::from_iter(failure), self.reply.as_deref());
        let reply = reply.unwrap_or("(no reply)").trim_end();
        format!(
            "--- turn {}, ended {:.0}{failure}\n{reply}",
            self.turn, self.at
        )
    }
}

/// The latest turns that fit in `bytes`, oldest first, and the same as text.
pub fn logged_turns(pane: &Pane, bytes: usize) -> (Vec<LoggedTurn>, Output) {
    let journal = pane.report_journal();
    // An older pairmux kept only the latest turn, in the report.
    let only = journal.agent_report().filter(|_| journal.turns_len() == 0);
    let ends = journal
        .turns_since(0)
        .chain(only.and_then(|report| report.turn));
    let (mut turns, mut size, mut dropped) = (VecDeque::new(), 0, (0, 0));
    for (
        index,
        TurnEnd {
            at, reply, error, ..
        },
    ) in ends.enumerate()
    {
        let turn = LoggedTurn {
            turn: index + 1,
            at,
            reply,
            error,
        };
        size += turn.text().len() + 1;
        turns.push_back(turn);
        while size > bytes.saturating_add(1)
            && let Some(oldest) = turns.pop_front()
        {
            let text = oldest.text();
            size -= text.len() + 1;
            dropped = (dropped.0 + text.lines().count(), dropped.1 + text.len() + 1);
        }
    }
    let text = Vec::from_iter(turns.iter().map(LoggedTurn::text)).join("\n");
    let log = pane
        .terminal()
        .map_or_else(|| pane.hint("log"), |terminal| terminal.hint("log"));
    let mut output = Output::verbatim(&text, usize::MAX, log.args(["--turns"]));
    (output.cut.omitted_lines, output.cut.omitted_bytes) = (dropped.0 as u64, dropped.1 as u64);
    if dropped.0 == 0 && turns.is_empty() {
        output.warning = Some("no hook has reported the end of a turn here".into());
    }
    (turns.into(), output)
}
