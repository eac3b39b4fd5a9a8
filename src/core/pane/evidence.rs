//! Gathering the evidence that [`decide`] asks for.

use std::time::{Duration, Instant};

use super::{Backing, Pane, Recorded, capture_lines};
use crate::core::{Recording, pause, secret_pattern};
use crate::journal::Mode;
use crate::model::Result;
use crate::shell::Phase;
use crate::status::{
    Evidence, JobEvidence, MarkEvidence, Missing, Observation, PaneStatus, Prompt, SETTLE,
    WORDING_SETTLE, classify, decide,
};
use crate::sys;
use crate::tmux;
use crate::tmux::Capture;

/// Enough raw bytes to hold the last line, through a line editor's redrawing of it.
const LINE_WINDOW: u64 = 8 << 10;
/// How long an observation waits for a prompt that is due. A slower one counts as running.
const PROMPT_GRACE: Duration = Duration::from_millis(250);

impl Pane {
    /// What the pane is doing.
    pub fn observe(&mut self) -> Result<Observation> {
        self.complete(self.basic_evidence()?, Self::basic_evidence)
    }

    /// The same, for a caller who needs to know only whether a shell is at its prompt. Any job
    /// counts as running, so it is not probed.
    pub fn observe_shell(&mut self) -> Result<Observation> {
        let basic = |pane: &Self| {
            Ok(Evidence {
                agent: Some(None),
                quiet: Duration::ZERO,
                has_reply: false,
                ..pane.basic_evidence()?
            })
        };
        self.complete(basic(self)?, basic)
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

    /// Gathers whatever the verdict needs. `afresh` starts again after a wait for the prompt.
    fn complete(
        &mut self,
        mut evidence: Evidence,
        afresh: fn(&Self) -> Result<Evidence>,
    ) -> Result<Observation> {
        let began = Instant::now();
        loop {
            match decide(&evidence) {
                Ok(observed) => return Ok(self.traced(&evidence, observed)),
                Err(Missing::Prompt) if self.quiet().max(began.elapsed()) < PROMPT_GRACE => {
                    pause(
                        self,
                        Instant::now() + Duration::from_micros(500).max(began.elapsed() / 4),
                    )?;
                    self.has_unseen_changes = true;
                    evidence = afresh(self)?;
                }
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
            let (meta, is_prompting) = (&recording.terminal.meta, progress.phase == Phase::Prompt);
            Ok(MarkEvidence {
                has_own_hooks: meta.token.is_some() && meta.mode == Mode::Hooks,
                has_new_output: recording.position() > progress.phase_at,
                has_new_line: is_prompting && recording.has_new_line(progress.phase_at)?,
                is_program: self.is_program(),
                mode: meta.mode,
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
            has_reply: self.has_reply(),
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
            Missing::Shell => {
                let visible = self.shell().map(|shell| self.describe(&shell));
                let described = visible.or_else(|| self.describe_hidden_shell());
                evidence.is_shell_hidden = described.is_none();
                evidence.shell = Some(described.flatten());
            }
            Missing::Prompt => evidence.has_awaited_prompt = true,
            Missing::Agent => evidence.agent = Some(self.agent_evidence()?),
            Missing::Job => evidence.job = Some(self.probe()),
            Missing::Line => {
                self.read_line(evidence.job.get_or_insert_default())?;
                evidence.has_line = true;
            }
            Missing::CaughtUp => {
                let is_caught_up = |recorded: &Recorded| match &evidence.job {
                    Some(job) if job.is_back_at_prompt() => recorded.has_nothing_in_transit(),
                    _ => recorded.is_caught_up(),
                };
                evidence.caught_up = Some(self.recorded().is_none_or(is_caught_up));
            }
        }
        Ok(())
    }

    /// Whether tmux and the recorder have passed on all that they were given.
    pub(in crate::core) fn is_caught_up(&self) -> bool {
        self.recorded()
            .is_none_or(|recorded| recorded.is_caught_up())
    }

    /// What the kernel says of the foreground job.
    pub fn probe(&self) -> JobEvidence {
        let (quiet, facts) = (self.quiet_for_verdict(), self.job_facts());
        JobEvidence {
            quiet,
            mode: facts.mode,
            unread_input: facts.has_unread_input,
            job: facts.job,
            full_screen: self.is_full_screen(),
            editing: self
                .recording()
                .is_some_and(|recording| recording.progress().modes.bracketed_paste),
            ..JobEvidence::default()
        }
    }

    /// The same, with the last line of the screen.
    pub fn probe_with_line(&mut self) -> Result<JobEvidence> {
        let mut job = self.probe();
        self.read_line(&mut job)?;
        Ok(job)
    }

    fn read_line(&mut self, job: &mut JobEvidence) -> Result<()> {
        let progress = self.recording().map(Recording::progress);
        let gap_at_prompt = progress.and_then(|now| {
            now.gap
                .filter(|gap| now.phase == Phase::Prompt && *gap >= now.phase_at)
        });
        let text;
        (text, job.unfinished) = match self.recording() {
            None => {
                let text = capture_lines(&self.captured()?.0).join("\n");
                let mid_line = self.info().is_some_and(|info| info.mid_line) && !text.is_empty();
                (text, mid_line)
            }
            // The latest text was not recorded.
            Some(recording)
                if (gap_at_prompt.is_some() || recording.ends_in_gap()?) && self.is_alive() =>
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
        job.repeats_prompt =
            job.unfinished && !job.full_screen && self.is_answered_prompt(&job.line)?;
        if let Some((recording, gap)) = self.recording().zip(gap_at_prompt) {
            let before = line_at(recording, gap)?;
            job.is_known_prompt =
                job.unfinished && !before.is_empty() && job.line.starts_with(&before);
        }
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
            if missing == Missing::Prompt {
                break;
            } else if pane.needs_capture()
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
        .map(|(pane, evidence)| pane.complete(evidence, Pane::basic_evidence))
        .collect()
}

/// The line that the cursor was on when the log had `offset` bytes, trimmed.
pub(super) fn line_at(recording: &Recording, offset: u64) -> Result<String> {
    let renderer = recording.render(offset.saturating_sub(LINE_WINDOW)..offset, String::new())?;
    Ok(renderer.cursor_line().trim().into())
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
