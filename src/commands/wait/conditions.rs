//! From the flags of `wait` to the conditions that end it.

use std::time::Duration;

use regex::Regex;

use super::Wait;
use crate::core::{Condition, Outcome, Pane, Presence, Recording, ScreenWatch, Settling, Subject};
use crate::model::Result;
use crate::text::Echo;

const DEFAULT_IDLE: Duration = Duration::from_millis(800);

/// The regular expressions of a call.
#[derive(Clone)]
pub struct Patterns {
    pub line: Option<Regex>,
    pub visible: Option<Regex>,
    pub gone: Option<Regex>,
}

impl Wait {
    /// What ends the wait for one pane. Of several that hold at once, the first is reported.
    pub(super) fn conditions(&self, pane: &mut Pane, patterns: Patterns) -> Result<Vec<Condition>> {
        // Among several results, a death is one like any other.
        if !self.awaits_all() && !self.can_outlive(pane)? {
            pane.require_alive()?;
        }
        let since = |cursor| pane.require_recording()?.offset_of(cursor);
        let since = self.since.as_deref().map(since).transpose()?;
        let from = pane.start_output()?;
        let subject = self.subject(pane)?;
        let pattern = patterns.line.map(|pattern| {
            Condition::pattern(pane, pattern, since.unwrap_or(from), Echo::default())
        });
        let mut conditions = Vec::from_iter(pattern.transpose()?);
        let watch = |pattern: Option<_>, awaited| Some(ScreenWatch::new(pattern?, awaited));
        conditions.extend(watch(patterns.visible, Presence::Visible).map(Condition::Screen));
        conditions.extend(watch(patterns.gone, Presence::Gone).map(Condition::Screen));
        if self.note || self.human {
            conditions.push(Condition::Note(pane.require_recording()?.index.len));
        }
        // If the command has failed, whatever listens on its port is some other server.
        let failure = subject.clone().filter(|_| self.awaits_sign());
        conditions.extend(failure.map(|subject| Condition::end_of(subject, true)));
        conditions.extend(self.services().into_iter().map(Condition::service));
        let ends_at_success =
            self.awaits_end() || self.human || self.command_id.is_some() || self.awaits_service();
        if let Some(subject) = subject.filter(|_| ends_at_success) {
            conditions.push(Condition::end_of(subject.clone(), false));
            conditions.push(Condition::unmarked_end_of(subject));
        }
        conditions.extend(self.human.then(|| Condition::answer(pane)));
        conditions.extend(self.settling().map(Condition::Settles));
        Ok(conditions)
    }

    /// Whether any condition was given.
    fn has_condition(&self) -> bool {
        self.awaits_sign()
            || self.awaits_screen()
            || self.idle_ms.is_some()
            || self.command_id.is_some()
            || self.done
            || self.prompt
            || self.note
            || self.human
    }

    /// Whether the end of the command at hand is awaited. Without a condition `--all` awaits it,
    /// since an idle shell would pass for a success.
    pub(super) fn awaits_end(&self) -> bool {
        self.done || (self.awaits_all() && !self.has_condition())
    }

    pub(super) fn awaits_screen(&self) -> bool {
        self.visible.is_some() || self.gone.is_some()
    }

    fn awaits_service(&self) -> bool {
        self.port.is_some() || self.url.is_some()
    }

    /// Whether a program is to give a sign while it runs: a line of output, or a ready server.
    pub(super) fn awaits_sign(&self) -> bool {
        self.pattern.is_some() || self.awaits_service()
    }

    /// The command whose end may end the wait.
    fn subject(&self, pane: &mut Pane) -> Result<Option<Subject>> {
        let needs_journal = self.done || self.human || self.command_id.is_some();
        if pane.recording().is_none() && !needs_journal {
            return Ok(None);
        }
        let is_busy = self.awaits_sign() && !pane.is_idle()?;
        let recording = pane.require_recording()?;
        let subject = recording.subject()?;
        Ok(match &self.command_id {
            Some(id) => Some(Subject::Command(id.find(recording)?.into())),
            None if self.done || is_busy => Some(subject),
            None if self.awaits_end() => Some(last_command(recording).unwrap_or(subject)),
            // A launcher that ended before the wait began must not look like a slow one.
            None if self.awaits_service() => {
                let mut owed = recording.index.pending().filter(|each| !each.reported);
                owed.next()
                    .map(|owed| Subject::Command(owed.clone().into()))
            }
            None => Some(subject).filter(|it| self.human && matches!(it, Subject::Command(_))),
        })
    }

    /// Whether the wait is about something that has happened already, and so survives a death.
    fn can_outlive(&self, pane: &Pane) -> Result<bool> {
        let Some(recording) = pane.recording() else {
            return Ok(false);
        };
        let is_owed =
            pane.is_program() || recording.index.pending().any(|command| !command.reported);
        let has_result = (self.done || self.awaits_service())
            && is_owed
            && (pane.exit_code().is_some() || recording.late_result()?.is_some());
        Ok(has_result || self.command_id.is_some() || self.since.is_some())
    }

    /// The conditions on the pane's status: `--idle`, `--prompt`, or the default.
    fn settling(&self) -> Option<Settling> {
        let given = self.idle_ms.map(|ms| Duration::from_millis(ms.into()));
        let idle = given.or((!self.has_condition()).then_some(DEFAULT_IDLE));
        let awaits_question = self.prompt || !self.human;
        (idle.is_some() || self.prompt).then(|| Settling {
            idle,
            raw_prompt: awaits_question.then(|| given.unwrap_or(DEFAULT_IDLE)),
            // The default silence is there for programs that redraw, not for a plain question.
            other_prompt: awaits_question.then(|| given.unwrap_or_default()),
            awaits_output: idle.is_none() && (self.awaits_sign() || self.awaits_screen()),
        })
    }

    /// What ends the wait before it has begun: an unseen note, or a result that nobody has had.
    pub(super) fn already(&self, pane: &Pane) -> Result<Option<Outcome>> {
        let Some(recording) = pane.recording() else {
            return Ok(None);
        };
        if let Some(note) = recording
            .index
            .unseen
            .last()
            .filter(|_| self.note || self.human)
        {
            return Ok(Some(Outcome::Noted(note.clone())));
        }
        let wants_late =
            (self.awaits_end() || self.human) && self.command_id.is_none() && self.since.is_none();
        Ok(recording
            .late_result()?
            .filter(|_| wants_late)
            .map(Outcome::Ended))
    }
}

/// The latest command of the terminal, running or not, if `run` gave it.
fn last_command(recording: &Recording) -> Option<Subject> {
    let given = recording.index.latest.as_ref()?;
    let is_latest = recording.progress().latest?.id == given.id();
    is_latest.then(|| Subject::Command(given.clone().into()))
}
