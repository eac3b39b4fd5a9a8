//! The question that the last reply reported.
//!
//! Its answer comes in a later call, and by then the question may have gone. `send` must not give
//! that answer to the shell, and `wait --human` must not wait for an answer that has been given.

use std::time::Instant;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Pane;
use crate::core::{Check, CommandSpan, Keyboard, Recording, follow};
use crate::journal::{Activity, Command};
use crate::model::Result;
use crate::status::{Observation, PaneStatus, PromptKind, Truth};

const FILE: &str = "asked.json";

/// It holds no text, because the line of a question may show what has been typed.
#[derive(Serialize, Deserialize)]
pub struct Asked {
    pub kind: PromptKind,
    /// The length of the log at the time.
    pub position: u64,
    /// It was a question, and not a coding agent's empty message box.
    pub is_for_human: bool,
    time: Timestamp,
    /// The id of the next command. Once `run` has used it, this record is out of date.
    next_id: u64,
    /// The command that asked, if `run` gave it.
    command: Option<u64>,
}

impl Pane {
    /// Keeps the question that the caller is being told of, or forgets the last one if there is none.
    pub fn remember(&self, observed: &Observation) -> Result<()> {
        let Some((recording, prompt)) = self.recording().zip(observed.prompt.as_ref()) else {
            self.forget_question();
            return Ok(());
        };
        let asked = Asked {
            kind: prompt.kind,
            position: recording.position(),
            is_for_human: !observed.agent_is(Activity::Idle),
            time: Timestamp::now(),
            next_id: recording.index.next_id(),
            command: recording.running()?.as_ref().map(Command::id),
        };
        // A caller who can only read the journal cannot answer either.
        let _ =
            serde_json::to_vec(&asked).map(|asked| recording.terminal.journal.write(FILE, &asked));
        Ok(())
    }

    pub(in crate::core) fn forget_question(&self) {
        self.terminal()
            .iter()
            .for_each(|terminal| terminal.journal.remove(FILE));
    }

    /// The question of the last reply, unless something has been sent or run since.
    pub fn asked(&self) -> Option<Asked> {
        let Recording {
            terminal, index, ..
        } = self.recording()?;
        let asked: Asked = serde_json::from_slice(&terminal.journal.read_end(FILE, 1024)).ok()?;
        let is_answered = index
            .sent
            .as_ref()
            .is_some_and(|sent| sent.ts >= asked.time);
        (asked.next_id == index.next_id() && !is_answered).then_some(asked)
    }

    fn is_idle_without_marks(&mut self) -> Result<bool> {
        let Some(shell) = self
            .shell_process()
            .filter(|shell| shell.awaits_command() != Truth::No)
        else {
            return Ok(false);
        };
        let settled = Instant::now() + shell.settle_time().saturating_sub(self.quiet());
        follow(self, settled, |_| Ok(Check::<()>::on_change()))?;
        Ok(self.observe()?.status == PaneStatus::Idle)
    }

    /// Whether whatever asked that question has ended, and if so with what result. It says so once.
    pub fn take_stale_question(
        &mut self,
        keyboard: &Keyboard,
    ) -> Result<Option<Option<CommandSpan>>> {
        let Some(asked) = self.asked() else {
            return Ok(None);
        };
        let recording = self.require_recording()?;
        let span = match asked.command {
            Some(id) => Some(recording.span(&recording.command(&id.to_string())?)?),
            None => recording.typed_command_at(asked.position)?,
        };
        let ended = span.filter(|span| span.end.is_some());
        if ended.is_none() && !keyboard.is_at_prompt() && !self.is_idle_without_marks()? {
            return Ok(None);
        }
        self.forget_question();
        ended.iter().for_each(|span| self.mark_reported(span));
        Ok(Some(ended))
    }
}
