//! Waiting until a shell can take a command, or saying why none can.

use std::time::{Duration, Instant};

use super::Keyboard;
use super::command::abandon;
use crate::core::recording::ABANDONED_AFTER;
use crate::core::{Check, Pane, Recording, follow, never};
use crate::journal::{Command, Mode};
use crate::model::{Error, Result};
use crate::shell::{Dialect, Phase, Resume};
use crate::status::{JobEvidence, Observation, PaneStatus, WORDING_SETTLE};
use crate::sys;
use crate::sys::Reading;
use crate::text::one_line;

/// A command that was just interrupted or answered gets this long to end before it counts as busy.
pub const BUSY_GRACE: Duration = Duration::from_millis(300);
/// How long a shell may take to start, to draw its prompt, or to begin a command.
pub const PROMPT_TIMEOUT: Duration = Duration::from_secs(10);
/// A shell that sits at its prompt this long after our key has lost it.
pub const KEY_TIMEOUT: Duration = Duration::from_secs(2);
/// A tty changes mode without telling anyone, so it is polled.
const MODE_POLL: Duration = Duration::from_millis(5);

/// Which shell is to run a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The terminal's own.
    Own,
    /// Whichever has the foreground.
    Nested,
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
    pub(super) fn await_shell(pane: &mut Pane, placement: Placement) -> Result<(Self, Route)> {
        let began = Instant::now();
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
            if is_idle && placement == Placement::Nested && left_nested {
                return Err(nested_shell_gone(pane));
            }
            let lacks_recorder = pane.require_recording()?.terminal.meta.token.is_none();
            if lacks_recorder && (is_idle || placement == Placement::Nested) {
                crate::core::adopt::take_over(pane, &keyboard, is_idle)?;
                return Ok(Check::Again(Instant::now()));
            }
            if let Some((dialect, resume)) = observed.unhooked {
                keyboard.install_hooks(pane, dialect, resume)?;
                return Ok(Check::Again(Instant::now()));
            }
            let route = match placement {
                _ if is_idle => keyboard.own_route(pane, began.elapsed())?,
                Placement::Nested => nested_route(pane)?,
                Placement::Own => None,
            };
            if let Some(route) = route {
                close_unmarked(pane, &route)?;
                return Ok(Check::Holds((keyboard, route)));
            }
            if began.elapsed() >= time_allowed(pane, &observed, placement)? {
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
        let (Some(marked), phase) = (progress.shell, progress.phase) else {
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
            if let Some(dialect) = Dialect::of_interactive(&shell) {
                self.install_hooks(pane, dialect, Resume::Nothing)?;
            }
            return Ok(None);
        }
        // A key that came before the editor took the tty would be echoed.
        if marked.keyed && pane.line_mode().is_none_or(|mode| !mode.canonical) {
            return Ok(Some(Route::Key));
        }
        let listens = (!marked.keyed && phase == Phase::Prompt)
            || (waited > BUSY_GRACE && pane.probe(false).waits_for_command());
        Ok(listens.then_some(Route::Line))
    }
}

/// How long what the terminal is doing may yet turn into a prompt.
fn time_allowed(pane: &Pane, observed: &Observation, placement: Placement) -> Result<Duration> {
    let recording = pane.require_recording()?;
    let is_starting = recording.progress().phase == Phase::Starting
        && recording.terminal.meta.mode == Mode::Hooks;
    Ok(match observed.status {
        PaneStatus::Idle => PROMPT_TIMEOUT,
        PaneStatus::Running if is_starting => PROMPT_TIMEOUT,
        // A far shell's prompt follows the end of its last command by a round trip.
        PaneStatus::Running if placement == Placement::Nested && pane.quiet() < KEY_TIMEOUT => {
            KEY_TIMEOUT
        }
        _ if pane.quiet() < KEY_TIMEOUT => BUSY_GRACE,
        _ => Duration::ZERO,
    })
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
    let mut dialects = members
        .filter(|member| Some(member.pid) != own)
        .filter_map(|member| Dialect::of_interactive(&member));
    let prompts = match job.job.reading {
        Reading::Unknown => job.shows_shell_prompt(),
        _ => job.waits_for_command() && job.unfinished && !job.is_worded(),
    };
    prompts && dialects.any(|dialect| dialect != Dialect::Fish)
}

fn nested_shell_gone(pane: &Pane) -> Error {
    let name = pane.label();
    let message =
        format!("the nested shell in {name} has ended, so the command would run in {name}'s own");
    Error::bad_args(message).with_hint(
        pane.hint("peek")
            .because("then start it again, or drop --nested"),
    )
}

fn refusal(pane: &mut Pane) -> Result<Error> {
    const MOST_QUOTED: usize = 200;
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
        (_, Phase::Starting) if !pane.is_program() => "its shell has not reached a prompt".into(),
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
