//! Polls the sandbox's tmux until its state stops changing.

use std::time::{Duration, Instant};

use super::interrupt::{pause, receive, spawn};
use super::sandbox::Sandbox;
use crate::core::Context;
use crate::core::topology::Topology;
use crate::model::{Error, ErrorKind, Result};
use crate::sys;
use crate::tmux::{PaneInfo, Script, Tmux, unless_gone};
use crate::transcript::format::{storable, without_times};

/// A server may answer before tmux has acted, so two reads that agree must be well apart.
const GAP: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(8);
const READ_TIMEOUT: Duration = Duration::from_secs(10);

/// The error says what kept changing.
pub type Settled<T> = std::result::Result<T, String>;

#[derive(Default)]
struct TmuxSample {
    state: Topology,
    /// The server's process and those of its panes.
    pids: Vec<i32>,
    /// Describes a change that is known to be coming.
    pending: Option<String>,
}

/// Returns the state once two reads agree and no change is pending.
pub fn settled(sandbox: &mut Sandbox, context: &Context) -> Result<Settled<Topology>> {
    let mut earlier = read(sandbox, context)?;
    let began = Instant::now();
    loop {
        pause(context, GAP)?;
        let now = read(sandbox, context)?;
        let agrees = without_times(&earlier.state) == without_times(&now.state);
        match &now.pending {
            None if agrees => return Ok(Ok(now.state)),
            _ if began.elapsed() < TIMEOUT => earlier = now,
            None => return Ok(Err("its windows or panes kept changing".into())),
            Some(pending) => return Ok(Err(pending.clone())),
        }
    }
}

/// Reads the state once, with a timeout in case tmux hangs.
fn read(sandbox: &mut Sandbox, context: &Context) -> Result<TmuxSample> {
    let Some(server) = sandbox.server()? else {
        sandbox.adopt(&[]);
        return Ok(TmuxSample::default());
    };
    let sampling = spawn(move || sample(&server))?;
    let reading = receive(&sampling, Instant::now() + READ_TIMEOUT, context)?.map_err(|_| {
        let message = format!("the sandbox's tmux gave no answer in {READ_TIMEOUT:?}");
        Error::new(ErrorKind::Tmux, message)
            .with_hint("see that no step stops it, and record again")
    })??;
    sandbox.adopt(&reading.pids);
    Ok(reading)
}

fn sample(server: &Context) -> Result<TmuxSample> {
    let tmux = &server.endpoint.tmux;
    // Names are checked before the snapshot. If they were checked after it, tmux could rename a
    // window in between, and the old name in the snapshot would pass as settled.
    let misnamed = unless_gone(misnamed_window(tmux))?;
    let snapshot = tmux.snapshot(&[])?;
    let pid = snapshot.generation.split('-').next();
    let Some(pid) = pid.and_then(|pid| pid.parse().ok()) else {
        return Ok(TmuxSample::default());
    };
    // Until it has started its program, a pane's process is a copy of the server.
    let is_starting = |info: &&PaneInfo| {
        info.command.starts_with("tmux") && sys::arguments(info.pid) == sys::arguments(pid)
    };
    let live = snapshot.distinct_panes(|info| !info.dead);
    let pending = match live.iter().copied().find(is_starting) {
        Some(info) => Some(format!("{} did not start its program", info.pane)),
        None => misnamed.map(|window| format!("{window} did not take the name of its program")),
    };
    Ok(TmuxSample {
        state: storable(Topology::of(server, &snapshot)?),
        pids: live.iter().map(|info| info.pid).chain([pid]).collect(),
        pending,
    })
}

/// A window that tmux has yet to rename.
fn misnamed_window(tmux: &Tmux) -> crate::tmux::Result<Option<String>> {
    let Some(window) = tmux.window_due_for_rename()? else {
        return Ok(None);
    };
    // If the program changed without output, tmux checks the name again only when this is set.
    let option = ["-gw", "automatic-rename"];
    let value = tmux.run(&Script::of(["show-options", "-v"]).args(option))?;
    tmux.run(&Script::of(["set-option"]).args(option).args([value.trim()]))?;
    Ok(Some(window))
}
