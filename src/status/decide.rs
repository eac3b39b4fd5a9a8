//! The rules that give a pane its status, in the order in which they are tried.

use super::{
    Evidence, JobEvidence, MarkEvidence, Missing, Observation, PaneStatus, SETTLE, SHAPE_SETTLE,
    ShellProcess, Truth, WORDING_SETTLE, classify,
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
    } else if evidence.marks.is_some_and(|marks| marks.is_prompt_due())
        && !evidence.has_awaited_prompt
    {
        return Err(Missing::Prompt);
    }
    let agent = evidence.agent.as_ref().ok_or(Missing::Agent)?;
    let agent = agent.as_ref().map(|agent| Box::new(agent.observe()));
    let observed = match &agent {
        Some(agent) if agent.status.is_some() => {
            Observation::busy(agent.prompt(), "the agent's hooks or screen say so")
        }
        Some(agent) if agent.may_be_working => {
            Observation::busy(None, "the agent's screen would not show work")
        }
        _ => observe_job(evidence)?,
    };
    Ok(Observation { agent, ..observed })
}

/// What a job is doing, from the kernel's evidence and its last line.
fn observe_job(evidence: &Evidence) -> Verdict<Observation> {
    if evidence.quiet < SETTLE && !has_finished_reply(evidence)? {
        return Ok(Observation::busy(
            None,
            "it has only just printed or been given input",
        ));
    }
    if evidence.job()?.job.reading == Reading::No {
        return Ok(Observation::busy(None, "nothing is reading the terminal"));
    }
    let job = evidence.job_with_line()?;
    let unhooked = evidence
        .marks
        .map(|marks| shell_without_hooks(evidence, &marks, job));
    let observed = match (
        unhooked.transpose()?.flatten(),
        classify(job, evidence.secret_wording),
    ) {
        (Some(idle), _) => idle,
        _ if may_be_starting(evidence, job)? => {
            return Ok(Observation::busy(
                None,
                "a new shell may be about to prompt",
            ));
        }
        _ if is_mark_late(evidence)? => {
            return Ok(Observation::busy(None, "the shell's mark is on its way"));
        }
        (None, None) => return Ok(Observation::busy(None, "nothing shows that it asks")),
        (None, prompt) => Observation::busy(prompt, "it waits for input"),
    };
    Ok(match evidence.caught_up.ok_or(Missing::CaughtUp)? {
        true => observed,
        false => Observation::busy(None, "more output has come"),
    })
}

/// Whether a program that was given one line has shown that it wants the next, so that no silence
/// is needed. The terminal's own shell has marks for that.
fn has_finished_reply(evidence: &Evidence) -> Verdict<bool> {
    Ok(evidence.has_reply
        && evidence.job()?.job.reading >= Reading::Multiplexed
        && evidence.job_with_line()?.is_back_at_prompt()
        && (evidence.marks.is_some_and(|marks| marks.is_program) || evidence.shell()?.is_none()))
}

/// A shell that waits for a command asks nothing, even if its marks have yet to say so.
fn is_mark_late(evidence: &Evidence) -> Verdict<bool> {
    let Some(marks) = evidence.marks.filter(|marks| marks.has_open_command) else {
        return Ok(false);
    };
    let awaits_command = evidence.shell()?.map(|shell| shell.awaits_command());
    Ok(match marks.phase {
        Phase::Continuation => false,
        // The command has not begun, so the line on the screen is still the prompt.
        Phase::Prompt => awaits_command.is_some_and(|awaits| awaits != Truth::No),
        _ => awaits_command == Some(Truth::Yes),
    })
}

/// A shell that has just started draws its prompt before it has quite finished.
fn may_be_starting(evidence: &Evidence, job: &JobEvidence) -> Verdict<bool> {
    let Some(marks) = evidence.marks.filter(|marks| !marks.is_program) else {
        return Ok(false);
    };
    let is_new = |shell: ShellProcess| {
        (shell.is_replaced || marks.phase == Phase::Starting) && shell.at_top_level != Truth::No
    };
    Ok(job.quiet < WORDING_SETTLE
        && job.shows_usual_shell_prompt()
        && evidence.shell()?.is_some_and(is_new))
}

/// Whether a terminal's shell waits for a command, as far as its marks and the kernel say.
fn is_at_marked_prompt(evidence: &Evidence, marks: &MarkEvidence) -> Verdict<bool> {
    match marks.phase {
        _ if marks.is_program || marks.has_open_command => return Ok(false),
        Phase::Command | Phase::Continuation => return Ok(false),
        Phase::Starting if marks.mode == Mode::Hooks => return Ok(false),
        // Prompt hooks come between the end of a command and the prompt, and they may ask.
        Phase::Finished if marks.has_own_hooks => return Ok(false),
        _ => {}
    }
    let is_last_word = marks.shell.is_some_and(|shell| shell.from_editor) && !marks.has_new_output;
    if is_last_word && !marks.has_gap {
        return Ok(true);
    }
    let marks_starts = marks.shell.is_some_and(|shell| shell.marks_starts);
    let Some(shell) = evidence.shell()? else {
        return Ok(marks.shell.is_some() && !marks.has_new_line && evidence.is_shell_hidden);
    };
    Ok(match shell.awaits_command() {
        _ if shell.is_replaced => false,
        Truth::Yes => true,
        Truth::No => false,
        // No line has been entered since the mark, or it would have been marked too.
        Truth::Unknown
            if marks.shell.is_some() && !marks.has_gap && (marks_starts || !marks.has_new_line) =>
        {
            // A bare Enter starts no command, but a prompt hook may then run a program that asks.
            let may_be_in_hook =
                marks.has_new_line && marks.shell.is_some_and(|shell| !shell.from_editor);
            (marks.shell.is_some_and(|shell| !shell.keyed) || shell.is_raw)
                && (!may_be_in_hook || evidence.job()?.job.names.len() == 1)
        }
        Truth::Unknown if marks.shell.is_none() => {
            evidence.job()?.waits_for_command() || evidence.job()?.sleeps_unexplained()
        }
        Truth::Unknown => resembles_prompt(&shell, evidence.job_with_line()?),
    })
}

/// The same for a pane that has no marks. Its screen is read only if the kernel leaves a doubt.
fn is_at_unmarked_prompt(evidence: &Evidence) -> Verdict<bool> {
    let Some(shell) = evidence.shell()? else {
        // Only the screen tells what is at the far end of ssh.
        let job = evidence.job()?;
        return Ok(job.job.reading != Reading::No
            && job.is_relayed()
            && !job.unread_input
            && evidence.job_with_line()?.shows_shell_prompt());
    };
    Ok(match shell.awaits_command() {
        Truth::Unknown => resembles_prompt(&shell, evidence.job_with_line()?),
        known => known == Truth::Yes,
    })
}

/// The last resort for a shell of which neither a mark nor the kernel can say: it is alone in the
/// foreground, it waits, and its line has what prompts have and questions lack.
fn resembles_prompt(shell: &ShellProcess, job: &JobEvidence) -> bool {
    // The other shells prompt through a line editor. In canonical mode it is their `read` that asks.
    let has_right_mode = job.is_raw() || shell.dialect == Some(Dialect::Posix);
    let waits = job.waits_for_command() || job.sleeps_unexplained();
    has_right_mode && waits && job.job.names.len() == 1 && job.shows_usual_shell_prompt()
}

/// Recognises a shell that is back at its prompt without having printed a mark: after `exec`, with
/// its hooks removed, or with its marks lost in a gap.
fn shell_without_hooks(
    evidence: &Evidence,
    marks: &MarkEvidence,
    job: &JobEvidence,
) -> Verdict<Option<Observation>> {
    let Some(shell) = evidence.shell()?.filter(|_| !marks.is_program) else {
        return Ok(None);
    };
    // A command that `run` gave marks its own end whatever becomes of the hooks. While it is open,
    // a line that only resembles a prompt is more likely a question of its own.
    let may_have_ended = shell.is_replaced || marks.has_gap || !marks.has_open_command;
    let is_at_prompt = match shell.awaits_command() {
        Truth::Unknown if marks.mode == Mode::Sentinel => {
            job.shows_shell_prompt() && job.quiet >= SHAPE_SETTLE
        }
        Truth::Unknown => {
            may_have_ended
                && resembles_prompt(&shell, job)
                && (job.waits_for_command() || job.quiet >= SHAPE_SETTLE)
        }
        known => known == Truth::Yes,
    };
    let resume = match marks.phase {
        _ if !is_at_prompt => return Ok(None),
        Phase::Starting => Resume::Nothing,
        _ if shell.is_replaced => Resume::Succeeded,
        Phase::Command => Resume::WithLastStatus,
        Phase::Continuation => return Ok(None),
        // The command is still on its way to the shell.
        _ if marks.has_open_command && !marks.has_gap => return Ok(None),
        _ if marks.has_open_command => Resume::WithLastStatus,
        _ => Resume::Nothing,
    };
    let idle = Observation::new(PaneStatus::Idle, "a shell without hooks is at its prompt");
    Ok(match shell.dialect {
        _ if marks.mode == Mode::Sentinel => Some(idle),
        dialect => dialect.map(|dialect| Observation {
            unhooked: Some((dialect, resume)),
            ..idle
        }),
    })
}
