//! The rules that give a pane its status, in the order in which they are tried.

use super::{
    Evidence, JobEvidence, MarkEvidence, Missing, Observation, PaneStatus, SETTLE, Truth,
    WORDING_SETTLE, classify,
};
use crate::journal::Mode;
use crate::shell::{Dialect, Phase, Resume};
use crate::sys::Reading;

type Verdict<T> = std::result::Result<T, Missing>;

/// What the pane is doing, or else which evidence is needed to say.
pub fn decide(evidence: &Evidence) -> Verdict<Observation> {
    match evidence.alive {
        Truth::No => return Ok(Observation::new(PaneStatus::Dead, "its process has ended")),
        Truth::Unknown => return Ok(Observation::busy(None, "nothing shows that it has ended")),
        Truth::Yes => {}
    }
    let at_prompt = match &evidence.marks {
        Some(marks) => is_at_marked_prompt(evidence, marks)?,
        None => is_at_unmarked_prompt(evidence)?,
    };
    if at_prompt {
        return Ok(Observation::new(
            PaneStatus::Idle,
            "the shell is at its prompt",
        ));
    }
    let agent = evidence.agent.as_ref().ok_or(Missing::Agent)?;
    let agent = agent.as_ref().map(|agent| Box::new(agent.observe()));
    let observed = match agent.as_ref().filter(|agent| agent.status.is_some()) {
        Some(agent) => Observation::busy(agent.prompt(), "the agent's hooks or screen say so"),
        None => observe_job(evidence)?,
    };
    Ok(Observation { agent, ..observed })
}

/// What a job is doing, from the kernel's evidence and its last line.
fn observe_job(evidence: &Evidence) -> Verdict<Observation> {
    if evidence.quiet < SETTLE {
        return Ok(Observation::busy(
            None,
            "it has only just printed or been given input",
        ));
    }
    if evidence.job()?.job.reading == Reading::No {
        return Ok(Observation::busy(None, "nothing is reading the terminal"));
    }
    let job = evidence.job_with_line()?;
    if let Some(marks) = &evidence.marks
        && let Some(observed) = shell_without_hooks(evidence, marks, job)?
    {
        return Ok(observed);
    }
    Ok(match classify(job, evidence.secret_wording) {
        None => Observation::busy(None, "nothing shows that it asks"),
        Some(_) if !evidence.caught_up.ok_or(Missing::CaughtUp)? => {
            Observation::busy(None, "more output has come")
        }
        prompt => Observation::busy(prompt, "it waits for input"),
    })
}

/// Whether a terminal's shell waits for a command, as far as its marks and the kernel say.
fn is_at_marked_prompt(evidence: &Evidence, marks: &MarkEvidence) -> Verdict<bool> {
    match marks.phase {
        _ if marks.is_program || marks.has_open_command => return Ok(false),
        Phase::Command | Phase::Continuation => return Ok(false),
        Phase::Starting if marks.mode == Mode::Hooks => return Ok(false),
        _ if marks.shell.is_some_and(|shell| shell.marks_starts) => return Ok(true),
        _ => {}
    }
    // This shell prints no mark when someone types a command at it.
    let Some(shell) = evidence.shell()?.filter(|shell| !shell.is_replaced) else {
        return Ok(false);
    };
    if marks.shell.is_some() && !shell.has_new_line {
        return Ok(true);
    }
    let job = evidence.job()?;
    Ok(job.waits_for_command() || job.sleeps_unexplained())
}

/// The same for a pane that has no marks. Its screen is read only if the kernel leaves a doubt.
fn is_at_unmarked_prompt(evidence: &Evidence) -> Verdict<bool> {
    let shell = evidence.shell()?.and_then(|shell| shell.dialect);
    let at_prompt = |job: &JobEvidence| match (shell, job.job.reading) {
        _ if job.unread_input || job.is_worded() => false,
        (None, _) => job.is_relayed() && job.shows_shell_prompt(),
        (_, Reading::Unknown) => !job.job.working && (job.is_raw() || job.shows_shell_prompt()),
        // The shell's `read`, and a command inside `$(...)`, leave the tty in canonical mode.
        (Some(shell), Reading::Blocked) if !job.is_raw() => {
            job.job.names.len() == 1 && (shell == Dialect::Posix || job.shows_shell_prompt())
        }
        _ => job.is_raw(),
    };
    let job = evidence.job()?;
    Ok(match job.job.reading {
        Reading::No => false,
        reading if reading != Reading::BlockedForByte && at_prompt(job) => true,
        _ => at_prompt(evidence.job_with_line()?),
    })
}

/// Recognises a shell that is back at its prompt without having printed a mark: after `exec`, with
/// its hooks removed, or with its marks lost in a gap.
fn shell_without_hooks(
    evidence: &Evidence,
    marks: &MarkEvidence,
    job: &JobEvidence,
) -> Verdict<Option<Observation>> {
    let looks_right = job.shows_shell_prompt()
        || (job.unfinished && !job.is_worded() && (job.editing || job.line.ends_with('>')));
    let waits =
        job.waits_for_command() || (job.sleeps_unexplained() && job.quiet >= WORDING_SETTLE);
    if !looks_right || !waits || marks.is_program {
        return Ok(None);
    }
    let Some(shell) = evidence.shell()? else {
        return Ok(None);
    };
    let idle = Observation::new(PaneStatus::Idle, "a shell without hooks is at its prompt");
    if marks.mode == Mode::Sentinel {
        return Ok(job.shows_shell_prompt().then_some(idle));
    }
    // The other shells prompt through a line editor. In canonical mode it is their `read` that asks.
    let Some(dialect) = shell
        .dialect
        .filter(|dialect| *dialect == Dialect::Posix || job.is_raw())
    else {
        return Ok(None);
    };
    // A command that `run` gave marks its own end whatever becomes of the hooks. While it is open,
    // this line is more likely a question of its own.
    let is_lost = marks.has_gap
        || !marks.has_open_command
        || (dialect == Dialect::Posix && job.job.reading == Reading::Blocked);
    let resume = match marks.phase {
        Phase::Starting => Resume::Nothing,
        _ if shell.is_replaced => Resume::Succeeded,
        Phase::Command if is_lost && job.shows_shell_prompt() => Resume::WithLastStatus,
        _ => return Ok(None),
    };
    Ok(Some(Observation {
        unhooked: Some((dialect, resume)),
        ..idle
    }))
}
