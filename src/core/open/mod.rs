//! Opening a terminal.

mod again;
mod create;
mod occupant;
mod ready;
mod start;

pub use again::Reopening;
pub use occupant::Occupant;
pub use ready::{AGENT_TIMEOUT, await_agent};

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::config::Settings;
use crate::core::{Context, Pane};
use crate::journal::{Journal, JournalLimit};
use crate::model::{Error, Hint, Name, Result, Size};
use crate::status::Observation;

/// How long a shell's start-up files may take before a terminal is handed over without a prompt.
const SHELL_TIMEOUT: Duration = Duration::from_secs(10);

/// What a new terminal is to be. It also gets the caller's environment.
pub struct Blueprint {
    /// `None` takes the next free one of t1, t2, and so on.
    pub name: Option<Name>,
    pub cwd: PathBuf,
    pub occupant: Occupant,
    pub env: Vec<(String, String)>,
    pub size: Size,
    /// `None` takes the user's setting.
    pub journal_limit: Option<JournalLimit>,
}

/// Opens a terminal in `layer`, and waits until its shell or program has got going.
pub fn open_terminal(layer: &Context, blueprint: Blueprint) -> Result<(Pane, Observation)> {
    layer.require_access()?;
    let warnings = [
        layer.short_lived_server()?,
        blueprint.occupant.passed_over_shell(),
    ];
    let reservation = create::reserve(layer, blueprint.name.clone())?;
    let (mut pane, gate) = create::open(layer, &reservation, blueprint)?;
    let observed = ready::await_start(&mut pane, &gate)?;
    pane.warnings.extend(warnings.into_iter().flatten());
    Ok((pane, observed))
}

/// The limit of a new journal, and a warning if that may not be the one that its caller wants.
pub(super) fn journal_limit(
    journal: &Journal,
    wanted: Option<JournalLimit>,
) -> (JournalLimit, Option<Hint>) {
    let (limit, fault) = wanted.map_or_else(
        || Settings::load().into_journal_limit(),
        |limit| (limit, None),
    );
    match limit.is_set().then(|| journal.require_holes()) {
        Some(Err(error)) => {
            let why = format!("its file system cannot free part of a file: {error}");
            (
                JournalLimit::NONE,
                Some(format!("the journal has no limit, because {why}").into()),
            )
        }
        _ => (
            limit,
            fault.map(|fault| format!("a setting was ignored: {fault}").into()),
        ),
    }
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
