//! Which of the registry's tools a server offers, and what a model is told of them as a whole.

use std::sync::Arc;

use clap::ValueEnum;
use serde_json::json;

use super::client::ResultForm;
use super::tool::OfferedTool;
use crate::commands::{Tool, Toolset, registry};

const ADVICE: [(Toolset, &str); 4] = [
    (
        Toolset::Terminal,
        "Terminals keep their state. Open one with pairmux_new, or with create in pairmux_run. A \
         command that outlasts its timeout goes on: wait for it with pairmux_wait, done and prompt. \
         Answer questions with pairmux_send, and menus with its choose. Never type a secret: hand over with pairmux_wait, human and \
         notify.",
    ),
    (
        Toolset::Agent,
        "Drive another coding agent with pairmux_tell, and choose in its dialogs with \
         pairmux_answer, which needs the fingerprint of the screen that you read.",
    ),
    (
        Toolset::Task,
        "A task is an agent on a branch and worktree of its own, in the repository where this \
         server was started or in repo: start it, read its report, then complete or abort it.",
    ),
    (
        Toolset::Mux,
        "The mux tools reach any tmux pane, by the ids in pairmux_mux_ls.",
    ),
];

/// The tools of pairmux 0.5.2, which keep their order.
const FIRST: [&str; 10] = [
    "new", "run", "peek", "wait", "send", "log", "ls", "kill", "note", "doctor",
];

fn is_chosen(set: Toolset, chosen: &[Toolset]) -> bool {
    chosen.contains(&set) || chosen.contains(&Toolset::All)
}

/// The tools of the chosen sets, set by set.
pub fn tools(chosen: &[Toolset]) -> Vec<OfferedTool> {
    let all = registry::all_commands().filter_map(|(words, entry)| OfferedTool::of(&words, entry));
    let mut tools = Vec::from_iter(all.filter(|offered| is_chosen(offered.tool.toolset, chosen)));
    let rank = |offered: &OfferedTool| {
        let name = offered.name.trim_start_matches("pairmux_");
        FIRST.iter().position(|first| *first == name)
    };
    tools.sort_by_key(|offered| (offered.tool.toolset, rank(offered).unwrap_or(FIRST.len())));
    tools
}

/// A tool as `tools/list` has it. The schemas of the default tools' replies would more than double
/// that list, so these tools promise only the envelope.
pub fn listed(offered: &OfferedTool, form: ResultForm) -> rmcp::model::Tool {
    if offered.tool.toolset != Toolset::Terminal {
        return offered.describe(form);
    }
    let envelope = json!({"type": "object", "required": ["schema", "ok", "status"]});
    let described = offered.describe(ResultForm::ContentOnly);
    described.with_raw_output_schema(Arc::new(rmcp::model::object(envelope)))
}

pub fn instructions(sets: &[Toolset], read_only: bool) -> String {
    let mut parts = vec![
        "A reply's status says what happened, and its next says what to do, as command lines \
         that match these tools.",
    ];
    if read_only {
        parts.push("This server only reads: it cannot open, type into or end anything.");
    } else {
        let chosen = ADVICE.iter().filter(|(set, _)| is_chosen(*set, sets));
        parts.extend(chosen.map(|(_, advice)| *advice));
    }
    parts.join(" ")
}

/// The error message for a call to a tool that this server does not offer.
pub fn why_absent(name: &str) -> String {
    let all = tools(&[Toolset::All]);
    let known = all.iter().find(|offered| offered.name == name);
    let Some(set) = known.and_then(|known| known.tool.toolset.to_possible_value()) else {
        return format!("there is no tool {name}");
    };
    let set = set.get_name();
    let mut why = format!("{name} is not offered: it needs a server with {set} in --toolsets");
    if known.is_some_and(|known| !known.is(Tool::READ_ONLY)) {
        why.push_str(", and without --read-only");
    }
    why
}
