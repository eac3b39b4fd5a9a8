//! Deciding that a human has answered a prompt.

use std::time::{Duration, Instant};

use crate::core::Pane;
use crate::journal::Activity;
use crate::model::Result;
use crate::status::{Observation, Prompt, PromptKind};
use crate::sys::Reading;

/// A rejected answer is asked for again within this time, as a rule.
const CONFIRMATION: Duration = Duration::from_millis(500);
/// A secret that is answered shows nothing, so only the kernel can tell, and it has to be asked.
const PROBE: Duration = Duration::from_millis(100);

pub struct Handoff {
    /// The question, and the length of the log when it was first seen.
    asked: Option<(Prompt, u64)>,
    /// The question of the caller's last reply, which may have been answered already.
    reported: Option<(Prompt, u64)>,
    clear_since: Option<Instant>,
}

impl Handoff {
    pub fn new(pane: &Pane) -> Self {
        let reported = pane
            .asked()
            .filter(|asked| asked.is_for_human)
            .map(|asked| {
                let (text, evidence) = (String::new(), Vec::new());
                (
                    Prompt {
                        kind: asked.kind,
                        text,
                        evidence,
                        options: Vec::new(),
                    },
                    asked.position,
                )
            });
        Self {
            asked: None,
            reported,
            clear_since: None,
        }
    }

    /// Whether a question was asked, has been answered, and has not come back.
    pub fn is_over(&mut self, pane: &mut Pane, observed: &Observation) -> Result<bool> {
        let position = pane.require_recording()?.position();
        if let Some(agent) = observed.known_agent() {
            self.asked = self.asked.take().or(self.reported.take());
            // An agent always reads its terminal, so only its dialogs count. A wizard is several.
            if agent.is(Activity::Blocked) {
                self.asked = observed.prompt.clone().map(|prompt| (prompt, position));
            }
            return Ok(self.stays_clear(self.asked.is_some() && !agent.is(Activity::Blocked)));
        }
        let is_idle = pane.is_idle()?;
        let (question, seen) = pane.question()?;
        let question = question.filter(|_| !is_idle);
        let Some((asked, offset)) = &self.asked else {
            self.asked = question
                .map(|prompt| (prompt, position))
                .or(self.reported.take());
            return Ok(false);
        };
        // The echo of keys is no answer; a new line is, and so is a reader that has moved on.
        let has_moved_on = match seen.job.reading {
            Reading::Unknown => asked.kind == PromptKind::Secret && question.is_none(),
            known => known == Reading::No,
        };
        let entered = is_idle || has_moved_on || pane.require_recording()?.has_new_line(*offset)?;
        let asks_again = question.is_some_and(|again| match (asked.kind, again.kind) {
            (_, PromptKind::Secret) | (PromptKind::Raw, PromptKind::Raw) => true,
            (PromptKind::Secret, _) => false,
            _ => seen.is_worded() || again.text.starts_with(&asked.text),
        });
        Ok(self.stays_clear(entered && !asks_again))
    }

    fn stays_clear(&mut self, is_clear: bool) -> bool {
        if !is_clear {
            self.clear_since = None;
            return false;
        }
        self.clear_since.get_or_insert_with(Instant::now).elapsed() >= CONFIRMATION
    }

    pub fn next_probe(&self) -> Option<Instant> {
        self.asked.as_ref().map(|_| Instant::now() + PROBE)
    }
}
