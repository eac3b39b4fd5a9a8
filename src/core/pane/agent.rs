//! Gathering what is known of a coding agent in a pane.

mod dialog_serial;

use std::time::Duration;

use super::Pane;
use crate::core::Recording;
use crate::journal::{Activity, AgentReport, Reporter};
use crate::model::Result;
use crate::status::agent::{AgentEvidence, ProfileSource, Program, Screen, State};
use crate::sys;
use crate::sys::Process;
use crate::tmux::Capture;

impl Pane {
    /// The screen is captured only if an agent's process or report is there, so that other
    /// terminals start no tmux client.
    pub(super) fn agent_evidence(&mut self) -> Result<Option<AgentEvidence>> {
        let process = self.agent_process();
        if process.is_none() && self.current_report().is_none() {
            return Ok(None);
        }
        Ok(Some(self.read_agent(process)?.0))
    }

    /// The evidence on the program in the foreground, which has the profile `process` if any, and
    /// the capture that it rests on.
    pub fn read_agent(
        &mut self,
        process: Option<&'static ProfileSource>,
    ) -> Result<(AgentEvidence, String)> {
        let printed_before = self.raw_len();
        let capture = match self.recording() {
            Some(_) => self.capture(Capture::Screen)?.unwrap_or_default(),
            None => self.captured()?.1,
        };
        // After the capture, so that a hook is not older than the screen that it is weighed against.
        let report = self.current_report();
        let mut screen = self.read_screen(&capture, process);
        self.identify_dialog(&mut screen, &capture, printed_before, report.as_ref());
        if let Some(Err(fault)) = process.map(ProfileSource::load) {
            self.warn(fault);
        }
        // Output that has come since the last refresh is on the screen too.
        let printed = self
            .terminal()
            .and_then(|terminal| terminal.journal.last_activity()?.elapsed().ok());
        let sent = self
            .recording()
            .and_then(|recording| recording.index.sent.as_ref());
        let evidence = AgentEvidence {
            process,
            report: report
                .map(|report| (report.age(), report))
                .map(|(age, report)| (report, age)),
            screen,
            quiet: self
                .quiet_for_verdict()
                .min(printed.unwrap_or(Duration::MAX)),
            sent: sent.map(|sent| (sent.clone(), sent.age())),
        };
        Ok((evidence, capture))
    }

    fn read_screen(&self, capture: &str, process: Option<&'static ProfileSource>) -> Screen {
        let (screen, _) = Screen::explain(capture.as_bytes(), process);
        let agent = process.map_or(screen.agent, |source| source.load().ok());
        match agent.filter(|agent| agent.is_line_based()) {
            Some(_) if process.is_none() => {
                Screen::unknown("a prompt that any program could print ends the screen")
            }
            Some(_) if self.line_mode().is_some_and(|mode| mode.canonical) => Screen {
                state: State::Working,
                agent,
                ..Screen::unknown("the agent is not reading keys")
            },
            // It runs a command in a terminal of its own, and that command may prompt too.
            Some(_) if self.probe().job.holds_pty => Screen {
                agent,
                ..Screen::unknown("a command that the agent runs has the keyboard")
            },
            _ => screen,
        }
    }

    /// The hooks' latest report, if whoever made it is still there.
    pub(in crate::core) fn current_report(&self) -> Option<AgentReport> {
        let phase_at = self
            .recording()
            .map(|recording| recording.progress().phase_at);
        let is_current = |report: &AgentReport| match report.reporter {
            _ if report.state == Activity::Gone => false,
            Reporter::Command(offset) => Some(offset) == phase_at,
            Reporter::Process(_) => report.has_live_process(),
        };
        self.report_journal().agent_report().filter(is_current)
    }

    pub(super) fn agent_process(&self) -> Option<&'static ProfileSource> {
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
        let with_screen = |program: &Program| program.agent().filter(|_| !program.is_headless());
        job.iter().find_map(with_screen)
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
