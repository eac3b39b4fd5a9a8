//! Reading the sandbox's tmux until it has come to rest.

use std::time::{Duration, Instant};

use super::patience::{aside, pause, receive};
use super::sandbox::Sandbox;
use crate::core::Context;
use crate::core::topology::Topology;
use crate::model::{Error, ErrorKind, Result};
use crate::sys;
use crate::tmux::{PaneInfo, Script, Tmux, unless_gone};
use crate::transcript::format::{storable, timeless};

/// A server may answer before tmux has acted, so two reads that agree must be well apart.
const GAP: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(8);
const READ_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Reading {
    state: Topology,
    /// The server's process and those of its panes.
    pids: Vec<i32>,
    /// What is known to be about to change.
    pending: Option<String>,
}

/// The state once two reads agree and nothing is on its way, or else what kept changing.
pub fn settled(
    sandbox: &mut Sandbox,
    context: &Context,
) -> Result<std::result::Result<Topology, String>> {
    let mut earlier = read(sandbox, context)?;
    let began = Instant::now();
    loop {
        pause(context, GAP)?;
        let now = read(sandbox, context)?;
        let agrees = timeless(&earlier.state) == timeless(&now.state);
        match &now.pending {
            None if agrees => return Ok(Ok(now.state)),
            _ if began.elapsed() < TIMEOUT => earlier = now,
            None => return Ok(Err("its windows or panes kept changing".into())),
            Some(pending) => return Ok(Err(pending.clone())),
        }
    }
}

/// One look, unless tmux hangs.
fn read(sandbox: &mut Sandbox, context: &Context) -> Result<Reading> {
    let Some(server) = sandbox.server()? else {
        sandbox.adopt(&[]);
        return Ok(Reading::default());
    };
    let (looking, deadline) = (aside(move || look(&server))?, Instant::now() + READ_TIMEOUT);
    let reading = receive(&looking, Some(deadline), context)?.map_err(|_| {
        let message = format!("the sandbox's tmux gave no answer in {READ_TIMEOUT:?}");
        Error::new(ErrorKind::Tmux, message)
            .with_hint("see that no step stops it, and record again")
    })??;
    sandbox.adopt(&reading.pids);
    Ok(reading)
}

fn look(server: &Context) -> Result<Reading> {
    let tmux = &server.endpoint.tmux;
    let survey = tmux.snapshot(&[])?;
    let pid = survey.generation.split('-').next();
    let Some(pid) = pid.and_then(|pid| pid.parse().ok()) else {
        return Ok(Reading::default());
    };
    // Until it has started its program, a pane's process is a copy of the server.
    let is_starting = |place: &&PaneInfo| {
        place.command.starts_with("tmux") && sys::arguments(place.pid) == sys::arguments(pid)
    };
    let live = survey.distinct_panes(|place| !place.dead);
    let pending = match live.iter().copied().find(is_starting) {
        Some(place) => Some(format!("{} did not start its program", place.pane)),
        None => unless_gone(misnamed_window(tmux))?
            .map(|window| format!("{window} did not take the name of its program")),
    };
    Ok(Reading {
        state: storable(Topology::of(server, &survey)?),
        pids: live.iter().map(|place| place.pid).chain([pid]).collect(),
        pending,
    })
}

/// A window that tmux has yet to rename.
fn misnamed_window(tmux: &Tmux) -> crate::tmux::Result<Option<String>> {
    let Some(window) = tmux.window_due_for_rename()? else {
        return Ok(None);
    };
    // After a silent change of program, tmux looks again only when this option is set.
    let option = ["-gw", "automatic-rename"];
    let value = tmux.run(&Script::of(["show-options", "-v"]).args(option))?;
    tmux.run(&Script::of(["set-option"]).args(option).args([value.trim()]))?;
    Ok(Some(window))
}
