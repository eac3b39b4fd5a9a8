//! Waiting until what a new terminal runs has got going.

use std::time::{Duration, Instant};

use super::SHELL_TIMEOUT;
use crate::core::{Check, Keyboard, Pane, follow};
use crate::journal::{Activity, Mode};
use crate::model::Result;
use crate::shell::{Gate, Phase};
use crate::status::agent::AgentObservation;
use crate::status::{Observation, PaneStatus, SETTLE};
use crate::sys;

/// How long an agent may take to show its first screen, and the silence after which an unfamiliar
/// one is taken to be that screen.
pub const AGENT_TIMEOUT: Duration = Duration::from_secs(30);
const AGENT_SILENCE: Duration = Duration::from_secs(3);
/// Gemini CLI shows its message box for a moment before its trust menu.
const AGENT_SETTLE: Duration = Duration::from_millis(600);
/// How long a program may stay busy before `new` returns with it running.
const PROGRAM_TIMEOUT: Duration = Duration::from_secs(1);

/// Waits for an agent's message box or its first dialog.
pub fn await_agent(pane: &mut Pane, deadline: Instant) -> Result<Observation> {
    let mut box_since = None;
    let ready = follow(pane, deadline, |pane| {
        let observed = pane.observe()?;
        box_since = observed
            .agent_is(Activity::Idle)
            .then(|| box_since.unwrap_or_else(Instant::now));
        let is_settled = box_since.is_none_or(|since| since.elapsed() >= AGENT_SETTLE);
        // A hook may report before the agent has drawn anything that we know.
        let is_drawn =
            |agent: &AgentObservation| agent.screen.sign.is_some() || agent.screen.dialog.is_some();
        let is_ready = is_settled && observed.known_agent().is_some_and(is_drawn);
        let is_stuck = pane.quiet() >= AGENT_SILENCE && !pane.probe().job.working;
        Ok(match is_ready || is_stuck || !pane.is_alive() {
            true => Check::Holds(observed),
            false => Check::Again(pane.next_probe()),
        })
    })?;
    ready.map_or_else(|| pane.observe(), Ok)
}

/// Waits for a shell's first prompt, or for a program to get going.
pub fn await_start(pane: &mut Pane, gate: &Gate) -> Result<Observation> {
    let (began, mode) = (Instant::now(), pane.require_recording()?.terminal.meta.mode);
    let ready = follow(pane, began + sys::within(SHELL_TIMEOUT), |pane| {
        // A probe would only slow down a shell whose prompt is about to be marked.
        let is_at_prompt = pane.require_recording()?.progress().phase == Phase::Prompt;
        if mode == Mode::Hooks && !is_at_prompt && pane.is_alive() && began.elapsed() < SETTLE {
            return Ok(Check::Again(began + SETTLE));
        }
        let has_begun = gate.is_passed() && began.elapsed() >= SETTLE;
        let mut observed = pane.observe()?;
        if observed.unhooked.is_some() && Keyboard::repair_hooks(pane)? {
            observed = pane.observe()?;
        }
        let is_ready = match (observed.status, mode) {
            (PaneStatus::Dead, _) | (PaneStatus::Idle, Mode::Hooks) => true,
            (PaneStatus::Running, _) if pane.is_program() => {
                let is_calm = || pane.quiet() >= SETTLE && !pane.probe().job.working;
                has_begun && (began.elapsed() >= PROGRAM_TIMEOUT || is_calm())
            }
            (status, _) => has_begun && status != PaneStatus::Running,
        };
        Ok(if is_ready {
            Check::Holds(observed)
        } else {
            Check::Again(pane.next_probe())
        })
    })?;
    if let Some(limits) = gate.lowered_limits() {
        pane.warn(format!("these limits are lower than yours, because the tmux server was started under them: {limits}"));
    }
    ready.map_or_else(|| pane.observe(), Ok)
}
