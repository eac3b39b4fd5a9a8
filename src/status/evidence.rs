//! Everything that can be known about a pane.
//!
//! Some of it is slow to get, and most verdicts do not need it. Those fields start as `None`, and
//! [`decide`](super::decide) names the one that it lacks.

use std::fmt;
use std::time::Duration;

use regex::Regex;

use super::agent::AgentEvidence;
use super::{JobEvidence, SETTLE, SHAPE_SETTLE};
use crate::journal::Mode;
use crate::shell::{Dialect, MarkedShell, Phase};
use crate::sys::Reading;

/// The answer to a question of fact. "Cannot tell" is not "no".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Truth {
    Yes,
    No,
    #[default]
    Unknown,
}

/// A part of the evidence that has to be gathered before there can be a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Shell,
    /// A moment for a prompt that is due, so that a shell does not count as busy between two commands.
    Prompt,
    Agent,
    Job,
    Line,
    CaughtUp,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub alive: Truth,
    /// The time since the pane last printed anything or was given input.
    pub quiet: Duration,
    /// `None` for a pane that is not a terminal, and so has no marks.
    pub marks: Option<MarkEvidence>,
    /// A job was given one line, and has printed something in reply.
    pub has_reply: bool,
    /// The user's own wording for secret prompts.
    pub secret_wording: Option<&'static Regex>,
    /// The pane's shell, if it is in the foreground.
    pub shell: Option<Option<ShellProcess>>,
    /// The shell that printed the marks cannot be seen: it is in another pid namespace, or exiting.
    pub is_shell_hidden: bool,
    pub has_awaited_prompt: bool,
    /// The coding agent in the foreground, if there is one.
    pub agent: Option<Option<AgentEvidence>>,
    /// What the kernel says of the foreground job.
    pub job: Option<JobEvidence>,
    /// `job` also has the last line of the screen.
    pub has_line: bool,
    /// Nothing that the job had printed was still on its way to us when `job` was gathered.
    pub caught_up: Option<bool>,
}

/// What a terminal's marks and index say.
#[derive(Clone, Copy, Debug, Default)]
pub struct MarkEvidence {
    /// The terminal runs a program in place of a shell.
    pub is_program: bool,
    pub mode: Mode,
    /// Its shell has the hooks of this or a later release, and not those of 0.5.2.
    pub has_own_hooks: bool,
    pub phase: Phase,
    /// The shell, as its last prompt described it.
    pub shell: Option<MarkedShell>,
    /// A command that `run` gave has not ended.
    pub has_open_command: bool,
    /// Some output since the last mark was not recorded.
    pub has_gap: bool,
    /// Something has been printed since the prompt's mark, and a line of it has ended.
    pub has_new_output: bool,
    pub has_new_line: bool,
}

/// What the kernel says of a shell that is in the foreground.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShellProcess {
    /// `None` if it is not an interactive shell that we have hooks for.
    pub dialect: Option<Dialect>,
    /// It has called exec since it got its hooks.
    pub is_replaced: bool,
    /// How the shell itself, and not some child of it, relates to the terminal.
    pub reading: Reading,
    /// Its interpreter is between two commands.
    pub at_top_level: Truth,
    pub is_raw: bool,
    pub has_unread_input: bool,
}

impl MarkEvidence {
    /// Whether the marks put the shell between two commands.
    pub fn is_prompt_due(&self) -> bool {
        self.has_own_hooks
            && !self.has_open_command
            && matches!(self.phase, Phase::Finished | Phase::Prompt)
    }
}

impl ShellProcess {
    /// The silence after which a prompt that has no mark is recognised.
    pub fn settle_time(&self) -> Duration {
        match self.reading {
            Reading::Unknown => SHAPE_SETTLE,
            _ => SETTLE,
        }
    }

    /// Whether the next line that is typed would be a command to this shell.
    pub fn awaits_command(&self) -> Truth {
        match (self.reading, self.at_top_level) {
            _ if self.has_unread_input => Truth::No,
            (Reading::No, _) | (_, Truth::No) => Truth::No,
            (Reading::Unknown, _) => Truth::Unknown,
            (_, Truth::Yes) => Truth::Yes,
            _ if self.is_raw => Truth::Unknown,
            // dash reads its commands a block at a time, and its `read` a byte at a time.
            (Reading::Blocked, _) if self.dialect == Some(Dialect::Posix) => Truth::Yes,
            (Reading::Blocked, _) => Truth::Unknown,
            _ => Truth::No,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Evidence {
    pub(super) fn shell(&self) -> std::result::Result<Option<ShellProcess>, Missing> {
        self.shell.ok_or(Missing::Shell)
    }

    pub(super) fn job(&self) -> std::result::Result<&JobEvidence, Missing> {
        self.job.as_ref().ok_or(Missing::Job)
    }

    pub(super) fn job_with_line(&self) -> std::result::Result<&JobEvidence, Missing> {
        let job = self.job()?;
        self.has_line.then_some(job).ok_or(Missing::Line)
    }
}

/// The form for `PAIRMUX_LOG`. It leaves out the screen, which may show what was typed.
impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "alive={:?} quiet={:.0?}", self.alive, self.quiet)?;
        self.marks
            .iter()
            .try_for_each(|marks| write!(out, " {marks:?}"))?;
        self.shell
            .iter()
            .flatten()
            .try_for_each(|shell| write!(out, " {shell:?}"))?;
        if let Some(Some(agent)) = &self.agent {
            let report = agent
                .report
                .as_ref()
                .map(|(report, age)| (report.state, age));
            write!(out, " screen={:?} report={report:.0?}", agent.screen.state)?;
        }
        let Some(job) = &self.job else {
            return Ok(());
        };
        let without_line = JobEvidence {
            line: String::new(),
            ..job.clone()
        };
        write!(out, " {without_line:?} worded={}", job.is_worded())
    }
}
