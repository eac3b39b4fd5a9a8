//! Where a command's output lies in the raw log, and how the command ended.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use super::Recording;
use crate::journal::{Command, Event, Journal, Kind};
use crate::model::{Error, Result, Size};
use crate::shell::{Ending, Execution, Notice, Receipt, Resume, Tracker};
use crate::status::ends_like_a_shell_prompt;
use crate::sys::Lock;

/// The exit code of a command that never started, or whose end was never marked.
pub const NO_CODE: i32 = -1;

/// Where a command's output lies in the raw log.
#[derive(Clone, Copy, Debug)]
pub struct CommandSpan {
    /// `None` for a command that was typed.
    pub id: Option<u64>,
    pub started: bool,
    pub output_at: u64,
    /// The pane's size, if it was not the terminal's own.
    pub size: Option<Size>,
    pub end: Option<CommandEnd>,
}

#[derive(Clone, Copy, Debug)]
pub struct CommandEnd {
    pub code: i32,
    pub at: u64,
    pub duration_ms: Option<u64>,
}

/// The command whose end somebody waits for.
#[derive(Clone, Debug)]
pub enum Subject {
    Command(Box<Command>),
    /// Whichever ends next.
    Next,
}

impl CommandEnd {
    /// The end of a command, if the index has it.
    pub fn on_record(command: &Command) -> Option<Self> {
        let (start, record) = (&command.start, command.end.as_ref()?);
        let elapsed = || u64::try_from(record.ts.as_millisecond() - start.ts.as_millisecond()).ok();
        // A restart records an end long after it happened.
        let is_timely = !record.keeps_notes;
        Some(Self {
            code: record.exit_code.unwrap_or(NO_CODE),
            at: record.offset,
            duration_ms: record
                .duration_ms
                .or_else(|| elapsed().filter(|_| is_timely)),
        })
    }
}

impl CommandSpan {
    /// The result of a command in a foreign pane, which has no log.
    pub(in crate::core) fn unrecorded(code: i32, duration: Duration) -> Self {
        let end = CommandEnd {
            code,
            at: 0,
            duration_ms: Some(duration.as_millis() as u64),
        };
        Self {
            id: None,
            started: true,
            output_at: 0,
            size: None,
            end: Some(end),
        }
    }

    /// The command's output, up to `now` if it has not ended.
    pub fn output(&self, now: u64) -> Range<u64> {
        self.output_at..self.end.map_or(now, |end| end.at)
    }
}

fn end_of(start: Option<&Event>, ending: Ending) -> CommandEnd {
    let elapsed = |start: &Event| (ending.time - start.ts.as_millisecond()).max(0) as u64;
    CommandEnd {
        code: ending.code,
        at: ending.at,
        duration_ms: start.map(elapsed),
    }
}

impl Recording {
    /// The command with the id that a caller gave.
    pub fn command(&self, id: &str) -> Result<Command> {
        let number = id.parse().ok();
        let found = number
            .map(|id| self.terminal.journal.index().command(id))
            .transpose()?;
        found.flatten().ok_or_else(|| {
            let name = self.terminal.label();
            let known = match self.index.next_id() - 1 {
                0 => "it has run none".into(),
                last => format!("its commands are 1 to {last}"),
            };
            Error::bad_args(format!("{name} has no command {id:?}; {known}"))
                .with_hint(self.terminal.hint("log"))
        })
    }

    pub fn span(&self, command: &Command) -> Result<CommandSpan> {
        let start = &command.start;
        let mut span = CommandSpan {
            id: Some(command.id()),
            started: true,
            output_at: self.position(),
            size: start.size,
            end: None,
        };
        if let Some(record) = &command.end {
            span.end = CommandEnd::on_record(command);
            span.output_at = match record.output_offset {
                Some(offset) => offset,
                None => self.locate(start, record.offset)?.0,
            };
        } else if !start.marked {
            let phase_at = self.progress().phase_at;
            match self.located.get() {
                Some((at, known)) if at == phase_at && known.id == span.id => return Ok(known),
                _ => (span.output_at, span.end) = self.locate(start, self.position())?,
            }
            // Until the echo is complete, more output can move the start without any mark.
            self.located
                .set(Some((phase_at, span)).filter(|_| span.output_at < self.position()));
        } else if let Some(execution) = self.progress().execution(command.id()) {
            // A nested command that ends its shell ends with the program that provided the shell.
            let outer = self.progress().latest.and_then(|outer| outer.end);
            let outer = outer.filter(|end| start.within.is_some() && end.at >= execution.output_at);
            span.output_at = execution.output_at;
            span.end = execution
                .end
                .or(outer)
                .map(|ending| end_of(Some(start), ending));
        } else {
            span.started = false;
        }
        Ok(span)
    }

    /// The span of a command in a terminal that has ended. One that ended its shell has the shell's
    /// exit code, and one that was cut off has none.
    pub fn final_span(&self, command: &Command) -> Result<CommandSpan> {
        let span = self.span(command)?;
        let has_ended_shell = span.started && command.start.within.is_none() && !self.was_killed();
        let exit = self.progress().exit.filter(|_| has_ended_shell);
        let cut_off = CommandEnd {
            code: NO_CODE,
            at: self.position(),
            duration_ms: None,
        };
        let end = exit.map_or(cut_off, |exit| end_of(Some(&command.start), exit));
        Ok(CommandSpan {
            end: span.end.or(Some(end)),
            ..span
        })
    }

    /// Finds a command that pairmux 0.5.2 typed, whose marks do not name it: the first start after
    /// it, and the first end after that. Without a start, the output follows the echo.
    fn locate(&self, start: &Event, limit: u64) -> Result<(u64, Option<CommandEnd>)> {
        let mut tracker = Tracker::trusting_all_marks(start.offset);
        let (mut begun, mut ending, mut settled) = (None, None, false);
        let now = jiff::Timestamp::try_from(self.raw.extent().1).unwrap_or_default();
        self.raw.read(start.offset..limit, |bytes| {
            tracker.feed(bytes, now.as_millisecond(), |notice| match notice {
                Notice::Started(started) if begun.is_none() => {
                    (begun, ending) = (Some(started.output_at), None);
                }
                Notice::Ended(ended) if ending.is_none() => {
                    (ending, settled) = (ended.end, begun.is_some());
                }
                _ => {}
            });
            if settled {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        let limit = ending.map_or(limit, |ending| ending.at);
        let output_at = match begun {
            Some(offset) => offset,
            None => self.after_echo(start.offset..limit)?,
        };
        Ok((output_at, ending.map(|ending| end_of(Some(start), ending))))
    }

    fn after_echo(&self, range: Range<u64>) -> Result<u64> {
        Ok(self
            .raw
            .find(b'\n', range.clone())?
            .map_or(range.end, |newline| newline + 1))
    }

    /// The innermost command given by `run` that is still going.
    pub fn running(&self) -> Result<Option<Command>> {
        for command in self.index.pending() {
            let span = self.span(command)?;
            let is_on_its_way = || {
                let holder = || Lock::holder(&self.terminal.journal.file(Journal::WRITE_LOCK));
                command.start.age() < super::ABANDONED_AFTER
                    || holder().is_some()
                    || self.is_beyond_recall(command)
            };
            if span.end.is_none() && (span.started || is_on_its_way()) {
                return Ok(Some(command.clone()));
            }
        }
        Ok(None)
    }

    /// Whether a shell has a command that has not marked its start, and may yet run it.
    pub(in crate::core) fn is_beyond_recall(&self, command: &Command) -> bool {
        self.progress().phase_at <= command.start.offset
            && Receipt::read(&self.terminal.journal).id == command.id()
    }

    /// The latest command, if a human typed it and it had started by `offset`.
    pub(in crate::core) fn typed_command_at(&self, offset: u64) -> Result<Option<CommandSpan>> {
        let is_it = |latest: &Execution| {
            latest.id == 0
                && latest.output_at <= offset
                && latest.end.is_none_or(|end| end.at >= offset)
        };
        self.progress()
            .latest
            .filter(is_it)
            .map_or(Ok(None), |latest| self.typed_span(latest))
    }

    /// The subject, ended where the prompt starts at which a shell without hooks is waiting.
    pub(in crate::core) fn unmarked_end(
        &self,
        subject: &Subject,
        resume: Resume,
    ) -> Result<Option<CommandSpan>> {
        let open = match (subject, resume) {
            (_, Resume::Nothing) => None,
            (Subject::Command(command), _) => Some(self.span(command)?),
            (Subject::Next, _) => self.typed_command_at(self.position())?,
        };
        let Some(span) = open.filter(|span| span.started && span.end.is_none()) else {
            return Ok(None);
        };
        let (mut at, mut prompt_at) = (
            self.position().saturating_sub(4096).max(span.output_at),
            span.output_at,
        );
        while let Some(newline) = self.raw.find(b'\n', at..self.position())? {
            (at, prompt_at) = (newline + 1, newline + 1);
        }
        let code = if matches!(resume, Resume::Succeeded) {
            0
        } else {
            NO_CODE
        };
        let end = CommandEnd {
            code,
            at: prompt_at,
            duration_ms: None,
        };
        Ok(Some(CommandSpan {
            end: Some(end),
            ..span
        }))
    }

    /// What to wait for if the caller means the command at hand.
    pub fn subject(&self) -> Result<Subject> {
        Ok(self
            .running()?
            .filter(|command| !command.reported)
            .map_or(Subject::Next, |command| Subject::Command(command.into())))
    }

    /// The subject's span, once it has ended.
    pub fn completion(&self, subject: &Subject) -> Result<Option<CommandSpan>> {
        let span = match subject {
            Subject::Command(command) => {
                let mut current = self.index.latest.iter().chain(&self.index.outer);
                let command = match current.find(|each| each.id() == command.id()) {
                    Some(current) => current.clone(),
                    None => self.command(&command.id().to_string())?,
                };
                // For a caller of this life, a command that a restart cut off has died with it.
                let is_cut_off = command.end.as_ref().is_some_and(|end| {
                    end.life > self.terminal.meta.life && end.exit_code == Some(NO_CODE)
                });
                (!is_cut_off).then(|| self.span(&command)).transpose()?
            }
            Subject::Next => self.next_ended()?,
        };
        Ok(span.filter(|span| span.end.is_some()))
    }

    fn next_ended(&self) -> Result<Option<CommandSpan>> {
        for execution in self.ended.iter().copied() {
            if let Some(span) = self.ended_span(execution)? {
                return Ok(Some(span));
            }
        }
        Ok(None)
    }

    /// Every command that has ended since the last time that anyone asked, oldest first.
    pub fn take_finished(&mut self) -> Result<Vec<CommandSpan>> {
        let ended = std::mem::take(&mut self.ended).into_iter();
        ended
            .filter_map(|execution| self.ended_span(execution).transpose())
            .collect()
    }

    fn ended_span(&self, execution: Execution) -> Result<Option<CommandSpan>> {
        let command =
            (execution.id > 0).then(|| self.terminal.journal.index().command(execution.id));
        match command.transpose()?.flatten() {
            Some(command) => self.span(&command).map(Some),
            None => self.typed_span(execution),
        }
    }

    /// `None` if nothing but Enter was typed.
    fn typed_span(&self, execution: Execution) -> Result<Option<CommandSpan>> {
        let mut span = CommandSpan {
            id: None,
            started: true,
            output_at: execution.output_at,
            size: None,
            end: execution.end.map(|ending| end_of(None, ending)),
        };
        if execution.presumed {
            span.output_at = self.after_echo(span.output(self.position()))?;
            let echo = self
                .render(execution.output_at..span.output_at, String::new())?
                .finish();
            let only_prompt = echo.ends_with(" \n") && ends_like_a_shell_prompt(echo.trim());
            if echo.trim().is_empty() || only_prompt {
                return Ok(None);
            }
        }
        Ok(Some(span))
    }

    /// A command that has ended since its `run` returned, and whose result nobody has been given.
    pub fn late_result(&self) -> Result<Option<CommandSpan>> {
        for command in self.index.unreported() {
            let span = self.span(command)?;
            if span.end.is_some() {
                return Ok(Some(span));
            }
        }
        Ok(None)
    }

    /// Puts a command's end in the index. One that has none ends here, with no exit code.
    pub fn record_end(&self, span: &CommandSpan) -> Result<()> {
        Ok(self
            .terminal
            .journal
            .index()
            .append(&self.end_event(span))?)
    }

    pub(in crate::core) fn end_event(&self, span: &CommandSpan) -> Event {
        let output = span.output(self.position());
        Event {
            cmd_id: span.id.unwrap_or(0),
            offset: output.end,
            exit_code: Some(span.end.map_or(NO_CODE, |end| end.code)),
            output_offset: Some(output.start),
            duration_ms: span.end.and_then(|end| end.duration_ms),
            ..Event::now(Kind::CmdEnd)
        }
    }
}
