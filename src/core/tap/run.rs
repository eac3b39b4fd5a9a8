//! The steps of a command in a foreign pane: await the prompt, hand the command over, await its end.

use std::time::{Duration, Instant};

use super::{ExchangeStage, Tap};
use crate::core::keyboard::BUSY_GRACE;
use crate::core::{Check, CommandSpan, Keyboard, NO_CODE, Outcome, Output, Pane, follow};
use crate::model::{Error, Result, Text};
use crate::shell::Dialect;
use crate::shell::nested;
use crate::status::{Observation, PaneStatus, SETTLE, WORDING_SETTLE};
use crate::sys;
use crate::sys::Lock;
use crate::text::Limits;

/// A shell that has the foreground and is not reading may be starting, or drawing its prompt.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a shell, however far away, gets to say that it is ready for the command.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// Runs `command` in the shell that has the pane's foreground.
pub fn run_in_foreign_pane(
    pane: &mut Pane,
    _: &Lock,
    command: &Text,
    limits: Limits,
    deadline: Instant,
) -> Result<(Outcome, Output)> {
    if !await_prompt(pane)? {
        let program = pane.info().map_or("a program", |info| &info.command);
        return Err(pane.busy(format!(
            "{program} has the foreground, and is at no shell prompt"
        )));
    }
    if pane
        .shell_process()
        .is_some_and(|shell| shell.dialect == Some(Dialect::Fish))
    {
        let adopt = pane
            .context
            .hints
            .command(["mux", "adopt", pane.label()])
            .example("--name NAME");
        return Err(Error::bad_args(format!(
            "{} runs fish, which is not a POSIX shell",
            pane.label()
        ))
        .with_hint(adopt.because("then pairmux run works in it")));
    }
    let keyboard = Keyboard::take(pane)?;
    let prompt = format!("{} ", pane.probe_with_line()?.line);
    let mut tap = Tap::open(pane, limits)?;
    let exchange = tap.exchange(&command.0, &prompt);
    keyboard.open_exchange(tap.pane, &exchange.opening)?;
    let has_left = |stage| {
        move |tap: &mut Tap<'_>| {
            Ok(if tap.stage > stage {
                Check::Holds(())
            } else {
                Check::on_change()
            })
        }
    };
    if follow(
        &mut tap,
        Instant::now() + sys::within(ANSWER_TIMEOUT),
        has_left(ExchangeStage::Asked),
    )?
    .is_none()
    {
        // Without any echo, the first line is held up on its way, and the shell will get it later.
        tap.pane.refresh()?;
        if tap.pane.probe_with_line()?.line == prompt.trim() {
            tap.pane.write(&keyboard, nested::RELEASE)?;
        }
        return Err(tap
            .pane
            .busy("it did not answer as a POSIX shell, so the command was not run"));
    }
    tap.pane.write(&keyboard, &exchange.script)?;
    let began = Instant::now();
    // Until the shell has read the whole command, it is our own loop that waits for input.
    follow(
        &mut tap,
        began + sys::within(ANSWER_TIMEOUT),
        has_left(ExchangeStage::Ready),
    )?;
    drop(keyboard);
    let outcome = await_end(&mut tap, began, deadline)?;
    Ok((outcome, tap.finish()?))
}

fn await_end(tap: &mut Tap<'_>, began: Instant, deadline: Instant) -> Result<Outcome> {
    let ended = |code| {
        Check::Holds(Outcome::Ended(CommandSpan::unrecorded(
            code,
            began.elapsed(),
        )))
    };
    let mut idle_since = None;
    let outcome = follow(tap, deadline, |tap| {
        if let ExchangeStage::Ended(code) = tap.stage {
            return Ok(ended(code));
        } else if tap.quiet() < SETTLE {
            idle_since = None;
            return Ok(Check::again_in(SETTLE));
        }
        tap.pane.refresh()?;
        let observed = tap.pane.observe()?;
        // The kernel shows a job blocked before its last output has come through tmux.
        tap.advance()?;
        let is_steady = tap.stage == ExchangeStage::Started && tap.quiet() >= SETTLE;
        idle_since = idle_since
            .or(Some(Instant::now()))
            .filter(|_| is_steady && observed.status == PaneStatus::Idle);
        Ok(match (tap.stage, observed.status) {
            (ExchangeStage::Ended(code), _) => ended(code),
            (_, PaneStatus::Dead) => Check::Holds(Outcome::Died),
            (_, PaneStatus::AwaitingInput) if is_steady => Check::Holds(Outcome::Settled(observed)),
            _ if idle_since.is_some_and(|since| since.elapsed() >= WORDING_SETTLE) => {
                tap.pane.warn("a shell is at its prompt, but the command marked no end; it may have started that shell");
                ended(NO_CODE)
            }
            _ => Check::on_change(),
        })
    })?;
    Ok(outcome.unwrap_or_else(|| Outcome::TimedOut(Observation::default())))
}

/// Waits until a foreign pane's shell is at a prompt. Returns `false` once there is no hope of that.
pub fn await_prompt(pane: &mut Pane) -> Result<bool> {
    let began = Instant::now();
    let is_idle = follow(pane, began + PROMPT_TIMEOUT, |pane| {
        pane.require_alive()?;
        let status = pane.observe()?.status;
        let may_prompt = |pane: &Pane| {
            status == PaneStatus::Running && (pane.shell().is_some() || pane.probe().is_relayed())
        };
        Ok(match status {
            PaneStatus::Idle => Check::Holds(true),
            _ if began.elapsed() < BUSY_GRACE || may_prompt(pane) => Check::on_change(),
            _ => Check::Holds(false),
        })
    })?;
    Ok(is_idle == Some(true))
}
