//! What to do next, for each state that a pane can be in.

use std::path::Path;

use super::{Reply, TurnReply};
use crate::agent;
use crate::core::Pane;
use crate::journal::Ended;
use crate::model::Hint;
use crate::shell::Dialect;
use crate::status::agent::{ProfileSource, State};
use crate::status::{Observation, PaneStatus, Prompt, PromptKind, is_usual_shell_prompt};

/// Above this size, replies suggest starting the terminal afresh.
pub const LARGE_JOURNAL: u64 = 256 << 20;

const PAGERS: [&str; 4] = ["less", "more", "most", "pager"];
/// What only a pager has on its last line.
const PAGER_PROMPTS: [&str; 3] = ["(END)", "--More--", "q to quit)"];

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
            (Some(prompt), State::Unknown) if !has_profile => return advice_on(pane, prompt),
            _ => return agent::advice_on_screen(pane, &agent.screen),
        }
    }
    let is_foreign = pane.terminal().is_none();
    match (observed.status, &observed.prompt) {
        (_, Some(prompt)) if is_foreign => advice_on(pane, prompt).into_iter().take(1).collect(),
        (_, Some(prompt)) => advice_on(pane, prompt),
        (PaneStatus::Dead, _) if is_foreign => vec![pane.context.hints.command(["mux", "ls"])],
        (PaneStatus::Dead, _) if pane.ended() == Some(Ended::Lost) => {
            vec![pane.restore_hint(), pane.hint("log")]
        }
        (PaneStatus::Dead, _) => vec![pane.hint("log"), pane.context.hints.command(["new"])],
        (PaneStatus::Idle, _) => vec![pane.hint("run").example("\"echo hello\"")],
        _ if is_foreign => vec![pane.hint("wait")],
        _ => vec![
            pane.hint("wait").args(["--done", "--prompt"]),
            pane.hint("send").example("--text ... --enter --wait"),
        ],
    }
}

fn advice_on(pane: &Pane, prompt: &Prompt) -> Vec<Hint> {
    let screen = pane.hint("peek").args(["--screen"]);
    match prompt.kind {
        PromptKind::Secret => vec![
            "this prompt is for a human: do not guess the secret, and do not type it".into(),
            pane.hint("wait")
                .args(["--human", "--notify"])
                .because("call them and wait"),
        ],
        _ if !prompt.options.is_empty() => advice_at_menu(pane, prompt),
        _ if is_pager(pane, prompt) => vec![
            pane.hint("send").args(["--text", "q", "--wait"]),
            pane.hint("send")
                .args(["--key", "Space", "--wait"])
                .because("the next page"),
        ],
        _ if is_inner_shell(pane, prompt) => vec![pane.hint("run").example("COMMAND --nested")],
        PromptKind::Open => vec![answer(pane)],
        PromptKind::Raw if prompt.is_only_listening() => vec![
            screen,
            keys(pane),
            pane.hint("wait")
                .example("--pattern RE")
                .because("if it is only working"),
        ],
        PromptKind::Raw if prompt.rests_on("full-screen") => vec![screen, keys(pane)],
        PromptKind::Raw => vec![screen, answer(pane)],
        PromptKind::Inferred => vec![
            "the program stopped in mid-line and may be asking; look before answering".into(),
            screen,
            pane.hint("wait")
                .args(["--done"])
                .because("if it is only working"),
            answer(pane),
        ],
    }
}

fn answer(pane: &Pane) -> Hint {
    pane.hint("send").example("--text ANSWER --enter --wait")
}

fn keys(pane: &Pane) -> Hint {
    pane.hint("send").example("--key KEY --wait")
}

fn advice_at_menu(pane: &Pane, prompt: &Prompt) -> Vec<Hint> {
    let choose = pane.hint("choose").example("LABEL");
    match prompt.options.iter().any(|option| option.checked.is_some()) {
        true => vec![
            choose.example("--toggle"),
            pane.hint("send")
                .args(["--enter", "--wait"])
                .because("accept what is ticked"),
        ],
        false => vec![choose],
    }
}

pub(super) fn is_pager(pane: &Pane, prompt: &Prompt) -> bool {
    let is_worded = PAGER_PROMPTS.iter().any(|it| prompt.text.contains(it));
    // While a search is being typed, `q` would go into it.
    let may_be_one = (prompt.kind == PromptKind::Raw || prompt.text == ":")
        && !prompt.text.starts_with(['/', '?']);
    is_worded || (may_be_one && runs(pane, |name| PAGERS.contains(&name)))
}

/// Whether the prompt is that of a shell behind ssh, in a container or under sudo.
fn is_inner_shell(pane: &Pane, prompt: &Prompt) -> bool {
    let is_shell = |name: &str| Dialect::of(Path::new(name)).is_some();
    // psql's prompt is like root's.
    is_usual_shell_prompt(&prompt.text)
        && !prompt.text.ends_with('>')
        && !prompt.text.ends_with("=#")
        && (prompt.rests_on("relay") || runs(pane, is_shell))
}

fn runs(pane: &Pane, is_wanted: impl Fn(&str) -> bool) -> bool {
    pane.probe().job.names.iter().any(|name| is_wanted(name))
}

impl Reply<TurnReply> {
    /// Leaves out how to give input if the caller has just done so, at a prompt like the new one.
    pub fn drop_repeated_advice(&mut self, pane: &Pane, answered: &Prompt) {
        let Some(prompt) = &self.body.state.prompt else {
            return;
        };
        // IPython and irb count their lines, and every REPL has a prompt for continuing one.
        let shape = |text: &str| text.replace(char::is_numeric, "");
        let is_repl = shape(&prompt.text) == shape(&answered.text)
            || prompt.text.ends_with('>')
            || prompt.text == "...";
        let known = match answered.kind {
            _ if is_repl => vec![keys(pane), answer(pane)],
            PromptKind::Raw => vec![keys(pane)],
            _ => Vec::new(),
        };
        self.next.retain(|hint| !known.contains(hint));
    }
}

pub fn advice_on_size(pane: &Pane) -> Option<Hint> {
    let recording = pane
        .recording()
        .filter(|it| !it.terminal.meta.journal_limit.is_set())?;
    let size = recording.position();
    (size > LARGE_JOURNAL).then(|| {
        let new = pane.context.hints.command(["new", "--name", pane.label()]);
        let (kill, prune) = (pane.hint("kill"), pane.hint("prune"));
        format!(
            "the journal holds {} MB; to free that, run `{kill}`, `{new}` and `{prune}`. \
             The setting journal_limit, or --journal-limit, keeps a new terminal's journal small",
            size >> 20
        )
        .into()
    })
}
