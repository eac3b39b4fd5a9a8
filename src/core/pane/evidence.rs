//! Gathering the evidence that [`decide`] asks for.

use std::time::Duration;

use super::{Backing, Pane, capture_lines};
use crate::core::{Recording, secret_pattern};
use crate::model::Result;
use crate::shell;
use crate::shell::Dialect;
use crate::status::{
    Evidence, JobEvidence, MarkEvidence, Missing, Observation, PaneStatus, Prompt, SETTLE,
    ShellProcess, WORDING_SETTLE, classify, decide,
};
use crate::sys;
use crate::sys::{Process, Reading};
use crate::tmux;
use crate::tmux::Capture;

/// Enough raw bytes to hold the last line, through a line editor's redrawing of it.
const LINE_WINDOW: u64 = 8 << 10;

impl Pane {
    /// What the pane is doing.
    pub fn observe(&mut self) -> Result<Observation> {
        let evidence = self.basic_evidence()?;
        self.complete(evidence)
    }

    /// The same, for a caller who needs to know only whether a shell is at its prompt. Any job
    /// counts as running, so it is not probed.
    pub fn observe_shell(&mut self) -> Result<Observation> {
        let evidence = Evidence {
            agent: Some(None),
            quiet: Duration::ZERO,
            ..self.basic_evidence()?
        };
        self.complete(evidence)
    }

    pub fn is_idle(&mut self) -> Result<bool> {
        Ok(self.observe_shell()?.status == PaneStatus::Idle)
    }

    /// The question on the screen, however recently anything was printed or typed.
    pub fn question(&mut self) -> Result<(Option<Prompt>, JobEvidence)> {
        let mut job = self.probe_with_line()?;
        job.quiet = job.quiet.max(WORDING_SETTLE);
        Ok((classify(&job, secret_pattern()), job))
    }

    fn complete(&mut self, mut evidence: Evidence) -> Result<Observation> {
        loop {
            match decide(&evidence) {
                Ok(observed) => return Ok(self.traced(&evidence, observed)),
                Err(missing) => self.gather(missing, &mut evidence)?,
            }
        }
    }

    fn traced(&self, evidence: &Evidence, observed: Observation) -> Observation {
        sys::trace(|| {
            let prompt = observed
                .prompt
                .as_ref()
                .map(|prompt| (prompt.kind, &prompt.evidence));
            format!(
                "{} is {} ({}): prompt={prompt:?} {evidence}",
                self.label, observed.status, observed.reason
            )
        });
        observed
    }

    /// The evidence that costs nothing.
    fn basic_evidence(&self) -> Result<Evidence> {
        let marks = |recording: &Recording| -> Result<MarkEvidence> {
            let progress = recording.progress();
            Ok(MarkEvidence {
                is_program: self.is_program(),
                mode: recording.terminal.meta.mode,
                phase: progress.phase,
                shell: progress.shell,
                has_open_command: recording.running()?.is_some(),
                has_gap: progress.gap.is_some_and(|gap| gap >= progress.phase_at),
            })
        };
        Ok(Evidence {
            alive: self.is_alive().into(),
            quiet: self.quiet_for_verdict(),
            marks: self.recording().map(marks).transpose()?,
            secret_wording: secret_pattern(),
            ..Evidence::default()
        })
    }

    /// One poll cannot show that a foreign pane has been silent, and must still give a verdict.
    pub(super) fn quiet_for_verdict(&self) -> Duration {
        self.polled()
            .map_or(self.quiet(), |polled| polled.quiet().max(SETTLE))
    }

    fn gather(&mut self, missing: Missing, evidence: &mut Evidence) -> Result<()> {
        match missing {
            Missing::Shell => evidence.shell = Some(self.shell_process()?),
            Missing::Agent => evidence.agent = Some(self.agent_evidence()?),
            Missing::Job => {
                let is_shell = evidence.marks.is_none() && matches!(evidence.shell, Some(Some(_)));
                evidence.job = Some(self.probe(is_shell));
            }
            Missing::Line => {
                self.read_line(evidence.job.get_or_insert_default())?;
                evidence.has_line = true;
            }
            Missing::CaughtUp => {
                evidence.caught_up = Some(
                    self.recorded()
                        .is_none_or(|recorded| recorded.is_caught_up()),
                )
            }
        }
        Ok(())
    }

    /// A terminal's own shell, or the interactive shell in the foreground of a foreign pane.
    pub(in crate::core) fn shell(&self) -> Option<Process> {
        let Some(recording) = self.recording() else {
            let front = sys::process(self.leader()?.foreground);
            return front.filter(|front| Dialect::of_interactive(front).is_some());
        };
        if let Some(shell) = recording.progress().shell {
            return sys::process(shell.pid);
        }
        let leader = self.leader()?;
        if !shell::host::is_host(&leader) {
            return Some(leader);
        }
        sys::session(leader.pid)
            .into_iter()
            .find(|process| process.parent == leader.pid)
    }

    pub fn shell_process(&self) -> Result<Option<ShellProcess>> {
        let Some(shell) = self.shell().filter(Process::is_in_foreground) else {
            return Ok(None);
        };
        let progress = self.recording().map(Recording::progress);
        let marked = progress.and_then(|progress| progress.shell);
        let new_line =
            |recording: &Recording| recording.has_new_line(recording.progress().phase_at);
        Ok(Some(ShellProcess {
            dialect: Dialect::of_interactive(&shell),
            is_replaced: marked.is_some_and(|was| was.is_replaced_by(&shell)),
            has_new_line: self.recording().map(new_line).transpose()?.unwrap_or(false),
        }))
    }

    /// What the kernel says of the foreground job. `is_shell` says that a shell leads that job.
    pub fn probe(&self, is_shell: bool) -> JobEvidence {
        let mut job = JobEvidence {
            quiet: self.quiet_for_verdict(),
            full_screen: self.is_full_screen(),
            editing: self
                .recording()
                .is_some_and(|recording| recording.progress().modes.bracketed_paste),
            ..JobEvidence::default()
        };
        if let Some((tty, leader)) = self.tty().zip(self.leader()) {
            (job.mode, job.unread_input) = (tty.line_mode(), tty.has_unread_input());
            // Most panes hold a shell in its line editor, which spares a search of all processes.
            match (is_shell && job.is_raw()).then(|| sys::reading_of(&tty, leader.foreground)) {
                Some(
                    reading @ (Reading::Multiplexed | Reading::Blocked | Reading::BlockedForByte),
                ) => job.job.reading = reading,
                _ => job.job = sys::foreground(&tty, &leader),
            }
        }
        job
    }

    /// The same, with the last line of the screen.
    pub fn probe_with_line(&mut self) -> Result<JobEvidence> {
        let mut job = self.probe(false);
        self.read_line(&mut job)?;
        Ok(job)
    }

    fn read_line(&mut self, job: &mut JobEvidence) -> Result<()> {
        let text;
        (text, job.unfinished) = match self.recording() {
            None => {
                let text = capture_lines(&self.captured()?.0).join("\n");
                let mid_line = self.info().is_some_and(|info| info.mid_line) && !text.is_empty();
                (text, mid_line)
            }
            // The latest text was not recorded.
            Some(recording)
                if recording.progress().gap == Some(recording.position()) && self.is_alive() =>
            {
                let mid_line =
                    tmux::unless_gone(self.context.endpoint.tmux.is_mid_line(&self.id()?))?;
                (
                    self.capture(Capture::PlainScreen)?.unwrap_or_default(),
                    mid_line,
                )
            }
            Some(recording) => last_text(recording, job.full_screen)?,
        };
        job.set_line(&text);
        Ok(())
    }

    /// A foreign pane's text and styled screen, which are read now if no poll has read them.
    pub(super) fn captured(&mut self) -> Result<(String, String)> {
        if self.needs_capture() {
            self.refresh()?;
        }
        Ok(self
            .polled()
            .and_then(|polled| polled.captured.clone())
            .unwrap_or_default())
    }

    fn needs_capture(&self) -> bool {
        self.polled()
            .is_some_and(|polled| polled.captured.is_none() && polled.is_alive())
    }
}

/// Observes many panes of one server. The foreign ones whose screens are needed share one tmux call.
pub fn observe_all(panes: &mut [Pane]) -> Result<Vec<Observation>> {
    let mut gathered = Vec::new();
    let mut captures = Vec::new();
    for pane in panes.iter_mut() {
        let mut evidence = pane.basic_evidence()?;
        while let Err(missing) = decide(&evidence) {
            let has_agent =
                || pane.agent_process().is_some() || pane.report_journal().dir().exists();
            if pane.needs_capture()
                && (missing == Missing::Line || (missing == Missing::Agent && has_agent()))
            {
                captures.extend(
                    pane.polled()
                        .into_iter()
                        .flat_map(|polled| polled.captures()),
                );
                break;
            }
            pane.gather(missing, &mut evidence)?;
        }
        gathered.push(evidence);
    }
    if let Some(first) = panes.first().filter(|_| !captures.is_empty()) {
        let snapshot = first.context.endpoint.tmux.snapshot(&captures)?;
        for pane in panes.iter_mut() {
            if let Backing::Polled(polled) = &mut pane.backing
                && captures.contains(&polled.captures()[0])
            {
                polled.update(&snapshot);
            }
        }
    }
    panes
        .iter_mut()
        .zip(gathered)
        .map(|(pane, evidence)| pane.complete(evidence))
        .collect()
}

/// The latest text of a terminal, and whether the cursor is on a line of it.
fn last_text(recording: &Recording, full_screen: bool) -> Result<(String, bool)> {
    // What a command asks is in its own output, not in the line that started it.
    let (progress, end) = (recording.progress(), recording.position());
    let commands = progress.latest.into_iter().chain(progress.typed);
    let begun = commands
        .filter(|each| !each.presumed)
        .map(|each| each.output_at)
        .max();
    let from = end.saturating_sub(LINE_WINDOW).max(begun.unwrap_or(0));
    let renderer = recording.render(from..end, String::new())?;
    let line = renderer.cursor_line();
    let unfinished = !line.trim().is_empty();
    Ok((
        if unfinished && !full_screen {
            line
        } else {
            renderer.finish()
        },
        unfinished,
    ))
}
