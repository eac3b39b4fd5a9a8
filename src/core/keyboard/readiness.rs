//! Waiting until a shell can take a command, or saying why none can.

use std::time::{Duration, Instant};

use super::Keyboard;
use super::start::abandon;
use crate::core::recording::{ABANDONED_AFTER, NO_CODE};
use crate::core::{Check, Pane, Recording, follow, never};
use crate::journal::{Command, Mode};
use crate::model::{Error, Result};
use crate::shell::{Dialect, Phase, Resume, nested};
use crate::status::{JobEvidence, Observation, PaneStatus, SETTLE, Truth, WORDING_SETTLE};
use crate::sys;
use crate::text::one_line;

/// A command that was just interrupted or answered gets this long to end before it counts as busy.
pub const BUSY_GRACE: Duration = Duration::from_millis(300);
/// A shell gets this long to start or to draw its prompt, however short the caller's timeout is.
const LEAST_FOR_PROMPT: Duration = Duration::from_secs(2);
/// A shell that sits at its prompt this long after our key has lost it.
pub const KEY_TIMEOUT: Duration = Duration::from_secs(2);
/// A tty changes mode without telling anyone, so it is polled.
const MODE_POLL: Duration = Duration::from_millis(5);

/// Which shell is to run a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The terminal's own.
    Own,
    /// One that a program in the terminal provides, and never the terminal's own.
    Nested,
    /// Whichever has the foreground.
    Foreground,
}

/// How a command gets to its shell.
pub enum Route {
    /// By the key that our hooks bind in the line editor.
    Key,
    /// By a line that calls our hooks.
    Line,
    /// By typing it, at a shell that we have no hooks for.
    Sentinel,
    /// By an exchange with a POSIX shell that cannot see our files.
    Nested { prompt: String },
}

impl Keyboard {
    /// Waits until a shell can take a command. Returns the keyboard, and how to deliver it.
    pub(super) fn await_shell(
        pane: &mut Pane,
        placement: Placement,
        deadline: Instant,
    ) -> Result<(Self, Route)> {
        let began = Instant::now();
        let for_prompt = deadline
            .saturating_duration_since(began)
            .max(sys::within(LEAST_FOR_PROMPT));
        release_abandoned_exchange(pane)?;
        pane.require_working_recorder()?;
        let ready = follow(pane, never(), |pane| {
            pane.require_alive()?;
            let latest = pane.require_recording()?.index.latest.as_ref();
            let left_nested = latest.is_some_and(|command| command.start.within.is_some());
            record_finished(pane)?;
            let keyboard = Self::take(pane)?;
            let observed = match keyboard.is_at_prompt() {
                true => keyboard.observed.clone(),
                false => pane.observe()?,
            };
            let is_idle = observed.status == PaneStatus::Idle;
            if is_idle
                && (placement == Placement::Nested
                    || (placement == Placement::Foreground && left_nested))
            {
                return Err(no_nested_shell(pane));
            }
            let lacks_recorder = pane.require_recording()?.terminal.meta.token.is_none();
            if lacks_recorder && (is_idle || placement != Placement::Own) {
                crate::core::adopt::take_over(pane, &keyboard, is_idle)?;
                return Ok(Check::Again(Instant::now()));
            }
            if let Some((dialect, resume)) = observed.unhooked {
                keyboard.install_hooks(pane, dialect, resume)?;
                return Ok(Check::Again(Instant::now()));
            }
            let route = match placement {
                _ if has_keys_on_the_way(pane)? => None,
                _ if is_idle => keyboard.own_route(pane, began.elapsed())?,
                Placement::Own => None,
                _ => nested_route(pane)?,
            };
            if let Some(route) = route {
                close_unmarked(pane, &route)?;
                return Ok(Check::Holds((keyboard, route)));
            }
            if began.elapsed() >= time_allowed(pane, &observed, placement, for_prompt)? {
                return Err(refusal(pane)?);
            }
            pane.wake_on_output();
            Ok(Check::again_in(MODE_POLL.max(began.elapsed() / 8)))
        })?;
        ready.ok_or_else(|| pane.busy("its shell has not reached a prompt"))
    }

    /// The way into the terminal's own idle shell, once it is listening.
    fn own_route(&self, pane: &mut Pane, waited: Duration) -> Result<Option<Route>> {
        let progress = pane.require_recording()?.progress();
        let Some(marked) = progress.shell else {
            return Ok(Some(Route::Sentinel));
        };
        let Some(shell) = pane.shell() else {
            // From another pid namespace, only the marks can be seen.
            return Ok(Some(if marked.keyed {
                Route::Key
            } else {
                Route::Line
            }));
        };
        if !shell.is_in_foreground() {
            return Ok(None);
        }
        if marked.is_replaced_by(&shell) {
            let is_waiting = pane
                .describe(&shell)
                .is_some_and(|shell| shell.awaits_command() == Truth::Yes);
            if let Some(dialect) = Dialect::of_interactive(&shell).filter(|_| is_waiting) {
                self.install_hooks(pane, dialect, Resume::Nothing)?;
            }
            return Ok(None);
        }
        pane.recording_mut()
            .into_iter()
            .for_each(|recording| recording.note_shell(&shell));
        // A key that came before the editor took the tty would be echoed.
        if marked.keyed && pane.line_mode().is_none_or(|mode| !mode.canonical) {
            return Ok(Some(Route::Key));
        }
        let listens = !marked.keyed || (waited > BUSY_GRACE && pane.probe().waits_for_command());
        Ok(listens.then_some(Route::Line))
    }
}

/// How long what the terminal is doing may yet turn into a prompt.
fn time_allowed(
    pane: &Pane,
    observed: &Observation,
    placement: Placement,
    for_prompt: Duration,
) -> Result<Duration> {
    let recording = pane.require_recording()?;
    let progress = recording.progress();
    // Start-up files or prompt hooks are at work. In a shell that marks no starts, so may a command be.
    let is_prompt_due = match progress.phase {
        Phase::Starting | Phase::Finished => true,
        Phase::Prompt => progress.shell.is_some_and(|shell| {
            shell.marks_starts || !recording.has_new_line(progress.phase_at).unwrap_or(true)
        }),
        Phase::Command | Phase::Continuation => false,
    };
    let is_prompt_due = is_prompt_due
        && recording.terminal.meta.mode == Mode::Hooks
        && recording.running()?.is_none();
    Ok(match observed.status {
        PaneStatus::Idle => for_prompt,
        PaneStatus::Running if is_prompt_due => for_prompt,
        // A far shell's prompt follows the end of its last command by a round trip.
        PaneStatus::Running if placement != Placement::Own && pane.quiet() < KEY_TIMEOUT => {
            KEY_TIMEOUT
        }
        _ if pane.quiet() < KEY_TIMEOUT => {
            let shell = pane.shell_process();
            BUSY_GRACE + shell.map_or(Duration::ZERO, |shell| shell.settle_time())
        }
        _ => Duration::ZERO,
    })
}

/// Whether the keys of a command that was taken back may still be held up in the recorder, tmux or
/// the tty. They would load the next command, which would then get its own keys as input.
fn has_keys_on_the_way(pane: &Pane) -> Result<bool> {
    let latest = pane.require_recording()?.index.latest.as_ref();
    let was_taken_back =
        latest.and_then(|command| command.end.as_ref()?.exit_code) == Some(NO_CODE);
    let is_shell_behind = || {
        pane.tty().is_some_and(|tty| tty.has_unread_input())
            || pane.shell().is_some_and(|shell| shell.runnable)
    };
    Ok(was_taken_back && (!pane.is_caught_up() || is_shell_behind() || pane.quiet() < SETTLE))
}

/// Frees a nested shell that said too late that it was ready, and still waits for its command.
fn release_abandoned_exchange(pane: &mut Pane) -> Result<()> {
    let recording = pane.require_recording()?;
    let progress = recording.progress();
    let is_unserved = |command: &&Command| {
        progress.ready_for == command.id() && progress.execution(command.id()).is_none()
    };
    let Some(command) = recording.index.latest.as_ref().filter(is_unserved) else {
        return Ok(());
    };
    if !recording.is_beyond_recall(command) && progress.ready_at == recording.position() {
        let keyboard = Keyboard::take(pane)?;
        pane.write(&keyboard, nested::RELEASE)?;
    }
    Ok(())
}

/// Records the end of each pending command that has one, or that its `run` never got started.
fn record_finished(pane: &mut Pane) -> Result<()> {
    for command in Vec::from_iter(pane.require_recording()?.index.pending().cloned()) {
        if !pane.require_recording()?.span(&command)?.started {
            let has_started = |now: &Recording| now.progress().execution(command.id()).is_some();
            if !pane.await_recorded(
                ABANDONED_AFTER.saturating_sub(command.start.age()),
                has_started,
            )? {
                abandon(pane, &command)?;
                continue;
            }
        }
        let recording = pane.require_recording()?;
        let span = recording.span(&command)?;
        if span.end.is_some() {
            recording.record_end(&span)?;
            pane.refresh()?;
        }
    }
    Ok(())
}

/// With a shell at its prompt, a command that is still open can only have ended without a mark.
fn close_unmarked(pane: &mut Pane, route: &Route) -> Result<()> {
    let recording = pane.require_recording()?;
    let is_in_that_shell =
        |open: &&Command| !matches!(route, Route::Nested { .. }) || open.start.within.is_some();
    let Some(open) = recording.index.pending().next().filter(is_in_that_shell) else {
        return Ok(());
    };
    recording.record_end(&recording.span(open)?)?;
    pane.refresh()
}

fn nested_route(pane: &mut Pane) -> Result<Option<Route>> {
    let job = pane.probe_with_line()?;
    let running = pane.require_recording()?.running()?;
    // While a nested command runs, only a prompt that lasts shows that it has started a shell.
    let lasts =
        running.is_none_or(|command| command.start.within.is_none()) || job.quiet >= WORDING_SETTLE;
    Ok(
        (lasts && has_nested_shell(pane, &job)).then(|| Route::Nested {
            prompt: format!("{} ", job.line),
        }),
    )
}

fn has_nested_shell(pane: &Pane, job: &JobEvidence) -> bool {
    if job.is_relayed() {
        return job.shows_shell_prompt();
    }
    let own = pane
        .recording()
        .and_then(|recording| recording.progress().shell)
        .map(|shell| shell.pid);
    let members = pane
        .leader()
        .into_iter()
        .flat_map(|leader| sys::foreground_members(&leader));
    let mut shells = members
        .filter(|member| {
            Some(member.pid) != own
                && Dialect::of_interactive(member).is_some_and(|dialect| dialect != Dialect::Fish)
        })
        .filter_map(|member| pane.describe(&member));
    shells.any(|shell| match shell.awaits_command() {
        Truth::Unknown => job.shows_shell_prompt(),
        known => known == Truth::Yes && job.unfinished,
    })
}

pub fn no_nested_shell(pane: &Pane) -> Error {
    let name = pane.label();
    let message = format!(
        "{name}'s own shell has the foreground, so the command would run there: the nested shell has ended, or never started"
    );
    Error::bad_args(message).with_hint(
        pane.hint("peek")
            .because("then start it again, or drop --nested"),
    )
}

fn refusal(pane: &mut Pane) -> Result<Error> {
    const MOST_QUOTED: usize = 200;
    if pane.is_idle()? && !pane.is_caught_up() {
        return Ok(pane
            .require_recording()?
            .terminal
            .unreachable("its recorder or its tmux server is stopped; the command was not run"));
    }
    let job = pane.probe_with_line()?;
    let recording = pane.require_recording()?;
    let why = match (recording.running()?, recording.progress().phase) {
        (Some(command), _) => {
            let text = &command.start.text;
            let text = one_line(&text[..text.floor_char_boundary(MOST_QUOTED)]);
            format!("command {} is still running: {text}", command.id())
        }
        (_, Phase::Continuation) => {
            "someone has entered part of a command; Ctrl-C discards it".into()
        }
        (_, Phase::Starting | Phase::Finished) if !pane.is_program() => {
            "its shell has not reached a prompt: a start-up file or a prompt hook is at work, or asks a question".into()
        }
        _ => format!(
            "{} has the foreground",
            job.job.names.first().map_or("a program", String::as_str)
        ),
    };
    if !has_nested_shell(pane, &job) {
        return Ok(pane.busy(why));
    }
    let nested = pane.hint("run").example("COMMAND --nested");
    Ok(pane
        .busy(format!(
            "{why}; a shell is waiting inside it, which `{nested}` reaches"
        ))
        .with_hint(nested))
}
