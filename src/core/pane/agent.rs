//! Gathering what is known of a coding agent in a pane.

use std::time::Duration;

use super::Pane;
use crate::core::Recording;
use crate::journal::{Activity, AgentReport, Reporter};
use crate::model::Result;
use crate::status::agent::{Agent, AgentEvidence, Program, Screen};
use crate::sys;
use crate::sys::Process;
use crate::tmux::Capture;

impl Pane {
    /// The screen is captured only if an agent's process or report is there, so that other
    /// terminals start no tmux client.
    pub(super) fn agent_evidence(&mut self) -> Result<Option<AgentEvidence>> {
        let phase_at = self
            .recording()
            .map(|recording| recording.progress().phase_at);
        let is_current = |report: &AgentReport| match report.reporter {
            _ if report.state == Activity::Gone => false,
            Reporter::Command(offset) => Some(offset) == phase_at,
            Reporter::Process(_) => report.has_live_process(),
        };
        let report = self.report_journal().agent_report().filter(is_current);
        let process = self.agent_process();
        if report.is_none() && process.is_none() {
            return Ok(None);
        }
        let styled = match self.recording() {
            Some(_) => self.capture(Capture::Screen)?.unwrap_or_default(),
            None => self.captured()?.1,
        };
        // Output that has come since the last refresh is on the screen too.
        let printed = self
            .terminal()
            .and_then(|terminal| terminal.journal.last_activity()?.elapsed().ok());
        let sent = self
            .recording()
            .and_then(|recording| recording.index.sent.as_ref());
        Ok(Some(AgentEvidence {
            process,
            report: report
                .map(|report| (report.age(), report))
                .map(|(age, report)| (report, age)),
            screen: Screen::read(styled.as_bytes()),
            quiet: self
                .quiet_for_verdict()
                .min(printed.unwrap_or(Duration::MAX)),
            sent: sent.map(|sent| (sent.clone(), sent.age())),
        }))
    }

    pub(super) fn agent_process(&self) -> Option<Agent> {
        // Every agent asks for bracketed paste, and hardly any command that `run` starts does.
        let is_plain = |recording: &Recording| !recording.progress().modes.bracketed_paste;
        if self.recording().is_some_and(is_plain) && !self.is_program() {
            return None;
        }
        let leader = self.leader()?;
        let job = match sys::process(leader.foreground).map(|first| program_of(&first)) {
            Some(first) if !first.may_launch() => vec![first],
            _ => foreground_programs(&leader),
        };
        job.iter()
            .filter(|program| !program.is_headless())
            .find_map(Program::agent)
    }
}

/// The names of a live process.
pub fn program_of(process: &Process) -> Program {
    let executable = sys::executable(process.pid).unwrap_or_default();
    let executable = executable.file_name().unwrap_or_default().to_string_lossy();
    Program {
        name: process.name.clone(),
        executable: executable.trim_end_matches(" (deleted)").into(),
        arguments: sys::arguments(process.pid),
    }
}

/// The programs in the foreground of the pane whose first process is `leader`.
pub fn foreground_programs(leader: &Process) -> Vec<Program> {
    sys::foreground_members(leader)
        .iter()
        .map(program_of)
        .collect()
}
