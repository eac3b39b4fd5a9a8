//! Opening a terminal.

mod create;
mod ready;

pub use ready::{AGENT_TIMEOUT, await_agent};

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::core::{Context, Pane, Terminal};
use crate::model::{Error, Hint, Name, Result, Size, Text};
use crate::shell::{Launch, unhooked};
use crate::status::Observation;
use crate::sys::find_program;

/// How long a shell's start-up files may take before a terminal is handed over without a prompt.
const SHELL_TIMEOUT: Duration = Duration::from_secs(10);
/// Linux's limit for one argument, less our own part of it.
const MAX_PROGRAM: usize = 127 << 10;

/// What a new terminal is to be. It also gets the caller's environment.
pub struct Blueprint {
    /// `None` takes the next free one of t1, t2, and so on.
    pub name: Option<Name>,
    pub cwd: PathBuf,
    pub occupant: Occupant,
    pub env: Vec<(String, String)>,
    pub size: Size,
}

/// What a terminal runs.
pub enum Occupant {
    Program(Text),
    Shell {
        /// What the caller called it.
        given: String,
        path: PathBuf,
        /// The caller named it for this terminal, so it becomes the terminal's `$SHELL`.
        is_explicit: bool,
    },
}

/// Opens a terminal in `layer`, and waits until its shell or program has got going.
pub fn open_terminal(layer: &Context, blueprint: Blueprint) -> Result<(Pane, Observation)> {
    layer.require_access()?;
    let warnings = [
        layer.short_lived_server()?,
        blueprint.occupant.passed_over_shell(),
    ];
    let mut launch = Launch::inheriting(&Terminal::fresh_token()?, blueprint.cwd);
    if let Occupant::Shell {
        path,
        is_explicit: true,
        ..
    } = &blueprint.occupant
    {
        launch.set("SHELL", path);
    }
    for (name, value) in &blueprint.env {
        launch.set(name, value);
    }
    let reservation = create::reserve(layer, blueprint.name)?;
    let (mut pane, gate) = create::open(
        layer,
        &reservation,
        blueprint.occupant,
        launch,
        blueprint.size,
    )?;
    let observed = ready::await_start(&mut pane, &gate)?;
    pane.warnings.extend(warnings.into_iter().flatten());
    if let Some(limits) = gate.lowered_limits() {
        pane.warn(format!("these limits are lower than yours, because the tmux server was started under them: {limits}"));
    }
    Ok((pane, observed))
}

/// The absolute form of the directory that the caller named, or else of the caller's own. tmux
/// would silently start elsewhere if it could not be entered.
pub fn starting_directory(wanted: Option<&Path>) -> Result<PathBuf> {
    let wanted = wanted
        .filter(|cwd| !cwd.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // Looking up "." inside it needs the same permission as entering it.
    let entered = fs::metadata(wanted.join(".")).and_then(|_| std::path::absolute(wanted));
    entered.map_err(|error| {
        Error::bad_args(format!("cannot start in {}: {error}", wanted.display()))
            .with_hint("create the directory, or name another with --cwd")
    })
}

impl Occupant {
    pub fn program(command: Text) -> Result<Self> {
        if command.0.contains(&0) || command.0.len() > MAX_PROGRAM {
            return Err(
                Error::bad_args("the command holds a NUL byte, or is longer than 127 KiB")
                    .with_hint("save it in a file, and run that"),
            );
        }
        Ok(Self::Program(command))
    }

    /// Says so if this is a shell in place of the user's own, which has another language.
    fn passed_over_shell(&self) -> Option<Hint> {
        let Self::Shell {
            given,
            is_explicit: false,
            ..
        } = self
        else {
            return None;
        };
        let own = std::env::var("SHELL").ok().filter(|own| !own.is_empty())?;
        let is_chosen = own == *given || std::env::var_os("PAIRMUX_SHELL").is_some();
        let warning =
            format!("this terminal runs {given}, because run is not known to work in {own}");
        (!is_chosen).then(|| warning.into())
    }

    /// The shell that the caller has `chosen`, or else the one that the environment names.
    pub fn shell(context: &Context, chosen: Option<&str>) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_explicit = chosen.is_some();
        let chosen = chosen
            .map(String::from)
            .or_else(|| variable("PAIRMUX_SHELL"));
        let given = chosen
            .clone()
            .or_else(|| variable("SHELL").filter(|shell| unhooked::takes_commands(shell.as_ref())))
            .unwrap_or_else(|| "bash".into());
        let candidates = match (&chosen, given.rsplit('/').next()) {
            (Some(_), _) => vec![given.as_str()],
            // Where $SHELL says only sh, bash makes the better terminal.
            (None, Some("sh")) => vec!["bash", &given],
            (None, name) => vec![&given, name.unwrap_or_default(), "bash", "sh"],
        };
        let Some(path) = candidates.into_iter().find_map(find_program) else {
            let hint = context.hints.command(["new", "--shell", "/bin/sh"]);
            return Err(
                Error::bad_args(format!("the shell {given} is not an executable file"))
                    .with_hint(hint),
            );
        };
        Ok(Self::Shell {
            given,
            path,
            is_explicit,
        })
    }
}
