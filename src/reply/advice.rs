//! What to do next, for each state that a pane can be in.

use crate::agent;
use crate::core::Pane;
use crate::model::Hint;
use crate::status::agent::{ProfileSource, State};
use crate::status::{Observation, PaneStatus, PromptKind};

/// Above this size, replies suggest starting the terminal afresh.
pub const LARGE_JOURNAL: u64 = 256 << 20;

pub fn advice(pane: &Pane, observed: &Observation) -> Vec<Hint> {
    if let Some(agent) = &observed.agent {
        let has_profile = agent
            .name
            .as_ref()
            .is_some_and(|name| ProfileSource::exists(name));
        match (&observed.prompt, agent.screen.state) {
            (None, _) => return vec![pane.hint("wait")],
            // A password is asked for in the ordinary way, whoever asks.
            (Some(prompt), State::Unknown) if prompt.kind == PromptKind::Secret => {}
            (Some(prompt), State::Unknown) if !has_profile => return advice_on(pane, prompt.kind),
            _ => return agent::advice_on_screen(pane, &agent.screen),
        }
    }
    let is_foreign = pane.terminal().is_none();
    match (observed.status, &observed.prompt) {
        (_, Some(prompt)) if is_foreign => {
            advice_on(pane, prompt.kind).into_iter().take(1).collect()
        }
        (_, Some(prompt)) => advice_on(pane, prompt.kind),
        (PaneStatus::Dead, _) if is_foreign => vec![pane.context.hints.command(["mux", "ls"])],
        (PaneStatus::Dead, _) => vec![pane.hint("log"), pane.context.hints.command(["new"])],
        (PaneStatus::Idle, _) => vec![pane.hint("run").example("\"echo hello\"")],
        _ if is_foreign => vec![pane.hint("wait")],
        _ => vec![
            pane.hint("peek"),
            pane.hint("send").example("--text ... --enter"),
        ],
    }
}

fn advice_on(pane: &Pane, kind: PromptKind) -> Vec<Hint> {
    let answer = pane.hint("send").example("--text <answer> --enter");
    let screen = pane.hint("peek").args(["--screen"]);
    let wait = |how| {
        pane.hint("wait")
            .example(how)
            .because("if it is only working")
    };
    match kind {
        PromptKind::Open => vec![answer],
        PromptKind::Secret => vec![
            "this prompt is for a human: do not guess the secret, and do not type it".into(),
            pane.hint("wait")
                .args(["--human", "--notify"])
                .because("call them and wait"),
        ],
        PromptKind::Raw => vec![
            "a program is reading single keys; see what it shows before pressing any, since Enter accepts whatever it asks".into(),
            screen,
            wait("--pattern RE"),
            answer,
        ],
        PromptKind::Inferred => vec![
            "the program stopped in mid-line and may be asking; look before answering".into(),
            screen,
            wait("--done"),
            answer,
        ],
    }
}

pub fn advice_on_size(pane: &Pane) -> Option<Hint> {
    let size = pane.recording()?.position();
    (size > LARGE_JOURNAL).then(|| {
        let new = pane.context.hints.command(["new", "--name", pane.label()]);
        let (kill, prune) = (pane.hint("kill"), pane.hint("prune"));
        format!(
            "the journal holds {} MB; to free that, run `{kill}`, `{new}` and `{prune}`",
            size >> 20
        )
        .into()
    })
}
