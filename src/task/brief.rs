//! Getting the prompt to an interactive agent, exactly once.

use super::failure::Attempt;
use super::record::Stage;
use super::store::Task;
use crate::agent::{AgentFailure, AgentPane, Message, Pick};
use crate::core::{Pane, Terminal};
use crate::journal::Kind;
use crate::model::{Error, ErrorKind, Result, Span};
use crate::status::agent::{Agent, DialogKind, Screen};

/// An agent that has just started has no work to finish first.
const TIMEOUT: Span = Span::seconds(60);

/// Refuses a prompt that could not arrive intact, before anything is made for it.
pub fn check(agent: Agent, prompt: &str) -> Result<()> {
    let message = Message::new(prompt.as_bytes(), false).map_err(|error| match error.kind {
        ErrorKind::Unsafe => error.with_hint("start the prompt with another word"),
        _ => error,
    })?;
    if message.has_tab() && !agent.keeps_tabs {
        return Err(Error::bad_args(format!("{agent} turns tabs into spaces"))
            .with_hint("use spaces, or name a file for it to read"));
    }
    Ok(())
}

fn screen(terminal: &Terminal) -> Result<Screen> {
    let agent = Pane::open(terminal.clone())?.observe()?.agent;
    Ok(agent.map(|agent| agent.screen).unwrap_or_default())
}

impl Task<'_> {
    /// Tells the agent the prompt. After a refusal, the same `task start` tries again.
    pub fn brief(&mut self, terminal: &Terminal, may_trust: bool) -> Attempt<()> {
        if self.record.stage == Stage::Telling && !screen(terminal)?.has_draft() {
            let (since, _) = terminal.journal.index().since(self.record.told_from)?;
            if since
                .iter()
                .any(|event| event.kind == Kind::Sent && event.text == "enter")
            {
                return Ok(());
            }
        }
        let told = self.tell(terminal);
        let asks_for_trust = |screen: Screen| {
            screen
                .dialog
                .is_some_and(|dialog| dialog.kind == DialogKind::Trust)
        };
        if told.is_ok() || !may_trust || !asks_for_trust(screen(terminal)?) {
            return told;
        }
        AgentPane::new(Pane::connect(terminal.clone())?)?.answer(Pick::Trust, None)?;
        self.tell(terminal)
    }

    fn tell(&mut self, terminal: &Terminal) -> Attempt<()> {
        // An earlier attempt may have left the prompt in the box. Any other draft is someone's.
        let message = Message::new(self.record.prompt.as_bytes(), false)?;
        let clear = message.is_in(&screen(terminal)?);
        self.record.told_from = terminal.journal.index().len();
        self.enter(Stage::Telling)?;
        let told = AgentPane::new(Pane::connect(terminal.clone())?)?.tell(
            &message,
            clear,
            TIMEOUT.deadline(),
        );
        if told.as_ref().is_err_and(AgentFailure::is_unsent) {
            self.enter(Stage::Launching)?;
        }
        Ok(told.map(drop)?)
    }
}
