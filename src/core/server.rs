//! One life of a tmux server: reading it, and changing it only while it is still the same server.

use std::time::{Duration, Instant};

use crate::core::Context;
use crate::model::{Error, ErrorKind, Hint, Hints, ObjectKind, Result, TmuxObject};
use crate::tmux::{PaneInfo, Script, ServerSnapshot};

/// Programs that keep changing a pane's command or directory must not hold a reply up for longer.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Server {
    pub context: Context,
    /// The server as it was when the call began.
    pub snapshot: ServerSnapshot,
}

impl Server {
    /// `generation` is the life of the server that the caller has its ids from, if the caller said.
    pub fn open(context: &Context, generation: Option<&str>) -> Result<Self> {
        let snapshot = context.endpoint.tmux.snapshot(&[])?;
        let server = Self {
            context: context.clone(),
            snapshot,
        };
        match generation {
            Some(given) if given != server.snapshot.generation => Err(server.stale()),
            _ => Ok(server),
        }
    }

    fn stale(&self) -> Error {
        let message = "tmux has restarted since that generation, so its ids may mean other things; \
                       nothing was changed";
        Error::new(ErrorKind::Stale, message).with_hint(self.list_hint())
    }

    /// The command that lists this server's panes.
    pub fn list_hint(&self) -> Hint {
        let hints = match self.context.depth() {
            0 => self.context.hints.clone(),
            _ => Hints::naming(self.context.endpoint.socket().clone()),
        };
        hints.command(["mux", "ls"])
    }

    pub fn panes_in(&self, object: &TmuxObject) -> Vec<&PaneInfo> {
        self.snapshot.distinct_panes(|info| info.is_in(object))
    }

    /// The pane that a lookup of one pane has found.
    pub fn only_pane(&self, object: &TmuxObject) -> Result<&PaneInfo> {
        let found = self.panes_in(object).pop();
        found.ok_or_else(|| self.missing(&object.id, Some(ObjectKind::Pane)))
    }

    /// Runs commands on the server of the snapshot, or on a new one if there was none.
    pub fn apply(&self, script: Script) -> Result<String> {
        let tmux = &self.context.endpoint.tmux;
        let outcome = match self.snapshot.generation.as_str() {
            "" => tmux.run_starting(script).map(Some),
            generation => tmux.run_in(generation, script),
        };
        let listing = self.list_hint();
        match outcome {
            Ok(printed) => printed.ok_or_else(|| self.stale()),
            Err(error) if error.says(&["duplicate session"]) => Err(Error::new(
                ErrorKind::Exists,
                "a session has that name already",
            )
            .with_hint(listing)),
            Err(error) if error.says(&["no space", "too small"]) => {
                Err(Error::bad_args("the pane is too small to split").with_hint(
                    self.context
                        .hints
                        .command(["mux", "resize"])
                        .example("TARGET --height ROWS"),
                ))
            }
            Err(error) if error.is_gone() && !self.snapshot.panes.is_empty() => Err(Error::new(
                ErrorKind::NoTerminal,
                "the target has just gone",
            )
            .with_hint(listing)),
            Err(error) => Err(error.into()),
        }
    }

    /// The server, once two reads in a row agree.
    pub fn settled(&self) -> Result<ServerSnapshot> {
        let read = || self.context.endpoint.tmux.snapshot(&[]);
        let shape = |snapshot: &ServerSnapshot| {
            let steady = |info: &PaneInfo| PaneInfo {
                activity: 0,
                history: 0,
                mid_line: false,
                ..info.clone()
            };
            Vec::from_iter(snapshot.panes.iter().map(steady))
        };
        let (began, mut snapshot) = (Instant::now(), read()?);
        loop {
            let earlier = std::mem::replace(&mut snapshot, read()?);
            if shape(&earlier) == shape(&snapshot) || began.elapsed() >= SETTLE_TIMEOUT {
                return Ok(snapshot);
            }
        }
    }
}
