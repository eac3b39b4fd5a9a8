//! `run --create`: opening the terminal if there is none.

use std::time::{Duration, Instant};

use super::Run;
use crate::commands::new::New;
use crate::core::{Check, Context, Pane, follow, never};
use crate::journal::Mode;
use crate::model::{ErrorKind, Result};
use crate::sys;

/// How long `--create` waits for another caller who is creating the same terminal.
const CREATION_TIMEOUT: Duration = Duration::from_secs(15);

impl Run {
    /// Whether any flag describes the terminal to create.
    pub(super) fn describes_terminal(&self) -> bool {
        self.cwd.is_some() || !self.env.is_empty() || self.shell.is_some() || self.size.is_some()
    }

    /// Sets `created` if this call made the terminal, even if it then fails.
    pub(super) fn find_or_create(&self, context: &Context, created: &mut bool) -> Result<Pane> {
        let find = || context.target(&self.terminal)?.connect();
        let give_up = Instant::now() + sys::within(CREATION_TIMEOUT);
        let has_journal = |pane: &Pane| {
            pane.terminal()
                .is_none_or(|terminal| terminal.meta.mode != Mode::Unknown)
        };
        let found = follow(&mut &*context, never(), |_| {
            match find() {
                Ok(pane) if pane.is_alive() && has_journal(&pane) => return Ok(Check::Holds(pane)),
                Err(error) if error.kind != ErrorKind::NoTerminal => return Err(error),
                _ => {}
            }
            match self.creation().open(context) {
                // Someone else is creating it, under a lock that cannot wake us.
                Err(error) if error.kind == ErrorKind::Exists && Instant::now() < give_up => {
                    Ok(Check::again_in(Duration::from_millis(10)))
                }
                outcome => {
                    *created = outcome.is_ok();
                    outcome.map(|(pane, _)| Check::Holds(pane))
                }
            }
        })?;
        let mut pane = found.map_or_else(find, Ok)?;
        if self.describes_terminal() && !*created {
            pane.warn("the terminal existed, so --cwd, --env, --shell and --size had no effect");
        }
        Ok(pane)
    }

    fn creation(&self) -> New {
        New {
            name: Some(self.terminal.clone()),
            cwd: self.cwd.clone(),
            env: self.env.clone(),
            shell: self.shell.clone(),
            size: self.size,
            ..New::default()
        }
    }
}
