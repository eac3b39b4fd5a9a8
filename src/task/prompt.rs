//! Messages to a task's interactive agent. Its prompt is delivered exactly once.

use super::failure::TaskResult;
use super::record::Stage;
use super::store::Task;
use crate::agent::{AgentFailure, AgentPane, Message, Pick};
use crate::core::{Pane, Terminal};
use crate::journal::{Event, Kind};
use crate::model::{Error, ErrorKind, Hint, Result, Span};
use crate::status::agent::{Agent, DialogKind, Screen};

/// How long delivery may take. The agent has just started or is idle, so it has no work to finish.
const TIMEOUT: Span = Span::seconds(60);

/// Refuses a prompt that could not arrive intact, before the task is created.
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
    pub fn deliver_prompt(&mut self, terminal: &Terminal, may_trust: bool) -> TaskResult<()> {
        if self.record.stage == Stage::Telling && !screen(terminal)?.has_draft() {
            let (since, _) = terminal.journal.index().since(self.record.told_from)?;
            let is_enter = |event: &Event| event.kind == Kind::Sent && event.text == "enter";
            if since.iter().any(is_enter) {
                return Ok(());
            }
        }
        let told = self.tell(terminal);
        let dialog = || screen(terminal).map(|screen| screen.dialog.map(|dialog| dialog.kind));
        if told.is_ok() || !may_trust || dialog()? != Some(DialogKind::Trust) {
            return told;
        }
        AgentPane::new(Pane::connect(terminal.clone())?)?.answer(Pick::Trust, None)?;
        self.tell(terminal)
    }

    /// Gives the agent a later message. Returns the command that waits for its reply.
    pub fn tell_agent(&self, text: &str) -> Result<Hint> {
        let terminal = self.terminal()?;
        let terminal =
            terminal.ok_or_else(|| Error::new(ErrorKind::Dead, "its terminal has gone"))?;
        let mut agent = AgentPane::new(Pane::connect(terminal.clone())?)?;
        let message = Message::new(text.as_bytes(), false)?;
        let clear = message.is_in(&screen(&terminal)?);
        let told = agent.tell(&message, clear, TIMEOUT.deadline());
        told.map_err(|failure| failure.error)?;
        Ok(terminal.hint("wait"))
    }

    fn tell(&mut self, terminal: &Terminal) -> TaskResult<()> {
        // Only a prompt that an earlier attempt left in the box is cleared, never a person's draft.
        let message = Message::new(self.record.prompt.as_bytes(), false)?;
        let clear = message.is_in(&screen(terminal)?);
        self.record.told_from = terminal.journal.index().len();
        self.enter(Stage::Telling)?;
        let mut agent = AgentPane::new(Pane::connect(terminal.clone())?)?;
        let told = agent.tell(&message, clear, TIMEOUT.deadline());
        if told.as_ref().is_err_and(AgentFailure::is_unsent) {
            self.enter(Stage::Launching)?;
        }
        Ok(told.map(drop)?)
    }
}
