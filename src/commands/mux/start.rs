//! Starting a pane, and waiting until its command, directory and name have stopped changing.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;

use super::names::name_warning;
use crate::core::topology::Topology;
use crate::core::{Check, Pane, Server, follow, starting_directory};
use crate::model::{Error, ErrorKind, ObjectKind, PaneId, Result, Text, TmuxObject};
use crate::reply::{Body, Plain, Reply, Status};
use crate::status::PaneStatus;
use crate::sys::find_program;
use crate::tmux::Script;

/// The longest command that fits in one call to tmux beside a long directory and a name.
const MAX_COMMAND: usize = 8 << 10;
/// How long a shell's start-up files may take before the reply shows it as running.
const SHELL_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a program may stay busy, or be known only as the `sh` that starts it.
const PROGRAM_TIMEOUT: Duration = Duration::from_millis(300);
/// tmux renames a window at most twice a second.
const NAME_TIMEOUT: Duration = Duration::from_millis(1500);

#[derive(Serialize, JsonSchema)]
pub struct CreatedReply {
    pub topology: Topology,
    pub id: String,
    /// The id of the new pane.
    pub pane: PaneId,
    #[serde(skip)]
    kind: ObjectKind,
}

impl Body for CreatedReply {
    fn plain(&self) -> Plain<'_> {
        Plain::summary(format!("{} {}\n{}", self.kind, self.id, self.topology))
    }
}

/// Where a new pane starts, and with what.
pub struct PaneStart {
    dir: PathBuf,
    command: Option<OsString>,
    /// The columns and rows of a new session.
    pub size: Option<(usize, usize)>,
}

impl PaneStart {
    pub fn new(cwd: Option<&Path>, command: Option<Text>) -> Result<Self> {
        let dir = starting_directory(cwd)?;
        let Text(command) = command.unwrap_or_default();
        if command.contains(&0) || command.len() > MAX_COMMAND {
            let error = Error::bad_args("the command holds a NUL byte, or is longer than 8 KiB");
            return Err(error.with_hint("save it in a file, and run that"));
        }
        Ok(Self {
            dir,
            command: (!command.is_empty()).then(|| OsString::from_vec(with_exec(command))),
            size: None,
        })
    }

    /// `script` is the command that makes a pane, with the flags that are its own.
    pub fn open(
        self,
        server: &Server,
        script: Script,
        kind: ObjectKind,
        name: Option<&str>,
    ) -> Result<Reply<CreatedReply>> {
        let dir = Script::literal(self.dir.as_os_str().as_bytes(), b"#");
        let mut script = script.printing_ids().args(["-d", "-c"]).args([dir]);
        if let Some(command) = self.command.clone() {
            script = script.args(["--", "/bin/sh", "-c"]).args([command]);
        }
        if kind != ObjectKind::Pane {
            refuse_manual_sizes(server)?;
        }
        let short_lived = server.context.short_lived_server()?;
        let printed = server.apply(script)?;
        let (session, window, pane) = Script::created_ids(&printed).ok_or_else(|| {
            let message = format!("tmux reported no pane: {}", printed.trim());
            Error::new(ErrorKind::Tmux, message).with_hint(server.list_hint())
        })?;
        let server = Server::open(&server.context, None)?;
        match self.size.map(|size| fit(&server, &pane, size)) {
            Some(Err(error)) if error.kind != ErrorKind::NoTerminal => return Err(error),
            _ => {}
        }
        self.await_program(&server, &pane)?;
        if kind != ObjectKind::Pane {
            await_name(&server, &pane)?;
        }
        let id = match kind {
            ObjectKind::Session => session,
            ObjectKind::Window => window,
            ObjectKind::Pane => pane.to_string(),
        };
        let (target, snapshot) = (TmuxObject { kind, id }, server.settled()?);
        let warning = match snapshot.pane(&pane) {
            None => Some(format!("{pane} has closed already: its program ended at once").into()),
            Some(_) => name.and_then(|name| name_warning(&snapshot, &target, name)),
        };
        let body = CreatedReply {
            topology: Topology::of(&server.context, &snapshot)?,
            id: target.id,
            pane,
            kind,
        };
        Ok(Reply::new(Status::Created, body)
            .with_next(short_lived)
            .with_next(warning))
    }

    /// Waits for a shell's first prompt, or for a program to start. Until the pane's process calls
    /// exec, tmux reports its command as `tmux`.
    fn await_program(&self, server: &Server, pane: &PaneId) -> Result<()> {
        let Some(info) = server.snapshot.pane(pane) else {
            return Ok(());
        };
        let began = Instant::now();
        let mut pane = Pane::foreign(&server.context, &server.snapshot, info);
        follow(&mut pane, began + SHELL_TIMEOUT, |pane| {
            let info = pane.info().cloned().unwrap_or_default();
            let is_ready = match pane.observe()?.status {
                PaneStatus::Dead => true,
                _ if info.command.starts_with("tmux") || info.cwd.is_empty() => false,
                PaneStatus::Running if self.command.is_some() => {
                    let has_started = info.command != "sh" && !pane.probe().job.working;
                    has_started || began.elapsed() >= PROGRAM_TIMEOUT
                }
                status => status != PaneStatus::Running,
            };
            Ok(match is_ready {
                true => Check::Holds(()),
                false => Check::on_change(),
            })
        })?;
        Ok(())
    }
}

/// Waits until a new window that tmux names has the name of its program.
fn await_name(server: &Server, pane: &PaneId) -> Result<()> {
    let tmux = &server.context.endpoint.tmux;
    if !tmux.is_rename_due(pane) {
        return Ok(());
    }
    // tmux only updates the name after output, or when this option is set, so we set and unset it.
    let set = ["set-option", "-w", "-t", pane.as_str()];
    let script = Script::of(set).args(["automatic-rename", "on"]);
    let _ = server.apply(script.then(set).args(["-u", "automatic-rename"]));
    let began = Instant::now();
    follow(&mut &server.context, began + NAME_TIMEOUT, |_| {
        Ok(match tmux.is_rename_due(pane) {
            true => Check::again_in((began.elapsed() / 8).max(Duration::from_millis(3))),
            false => Check::Holds(()),
        })
    })?;
    Ok(())
}

/// Puts `exec` before a simple command, so that tmux reports the program's name and not `sh`.
fn with_exec(command: Vec<u8>) -> Vec<u8> {
    let is_simple = !command.iter().any(|byte| b";&|()\n".contains(byte));
    let mut words = str::from_utf8(&command)
        .unwrap_or_default()
        .split_whitespace();
    let is_program = |word: &str| !word.contains('=') && find_program(word).is_some();
    match is_simple && words.next().is_some_and(is_program) {
        true => [b"exec ", &command[..]].concat(),
        false => command,
    }
}

/// If window-size is manual globally, creating a window crashes tmux with all of its panes.
fn refuse_manual_sizes(server: &Server) -> Result<()> {
    let show = Script::of(["show-options", "-gwv", "window-size"]);
    if server.snapshot.panes.is_empty() || server.apply(show)?.trim() != "manual" {
        return Ok(());
    }
    let message =
        "this server has window-size set to manual for all windows, and a new one would crash it";
    let socket = server.context.endpoint.socket();
    Err(Error::new(ErrorKind::Unsafe, message)
        .with_hint(format!("tmux -L {socket} set-option -g window-size latest")))
}

/// tmux 3.2 gives a detached session the size of the client that made it, whatever it was told.
fn fit(server: &Server, pane: &PaneId, (columns, rows): (usize, usize)) -> Result<()> {
    let info = server.snapshot.pane(pane);
    if info.is_some_and(|info| !info.layout.contains(&format!(",{columns}x{rows},"))) {
        let resize = Script::of(["resize-window", "-t", pane.as_str()]);
        let resize = resize.args([format!("-x{columns}"), format!("-y{rows}")]);
        // Resizing pins the size, which whoever attaches would not expect.
        server.apply(resize.then(["set-option", "-wu", "-t", pane.as_str(), "window-size"]))?;
    }
    Ok(())
}
