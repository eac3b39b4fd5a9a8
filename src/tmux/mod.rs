//! The only code that starts tmux.
//!
//! Commands go as an argument vector, never through a shell, and [`Script`] escapes what tmux
//! itself would interpret.

mod input;
mod inside;
pub mod layout;
mod naming;
mod pane;
mod picture;
mod reach;
mod screen;
mod script;
mod snapshot;
mod start;
mod view;
mod visit;
mod window;

pub use inside::{REAL_ADDRESS, callers_pane, terminal_variables};
pub use pane::{NAME_OPTION, TerminalListing, TerminalPane};
pub use reach::{Witness, are_sockets_forbidden};
#[cfg(test)]
pub use screen::parse as parse_screen;
pub use script::Script;
pub use snapshot::{Capture, PaneInfo, ServerSnapshot};
pub use start::program;
pub use view::is_view;
pub use visit::Visit;
pub use window::Window;

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::model::{ErrorKind, Hints, Socket};
use crate::sys;

/// The session that holds the terminals, on every socket.
pub const SESSION: &str = "pairmux";
/// That session as a target. Without `=`, tmux would match any name that starts with it.
const SESSION_TARGET: &str = "=pairmux:";
/// The oldest tmux with pane options and `new-session -e`.
const OLDEST: (u32, u32) = (3, 2);

/// tmux answers in milliseconds, unless it is stopped or starting on a loaded machine.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

/// What a client says when it never got through to a server.
const NO_SOCKET: [&str; 3] = [
    "no server running",
    "(No such file or directory)",
    "(Connection refused)",
];

pub type Result<T> = std::result::Result<T, Error>;

/// Why tmux did not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start tmux: {0}")]
    Missing(#[from] io::Error),
    #[error("tmux {0} is too old: 3.2 or later is needed")]
    Old(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("a sandbox forbids connecting to tmux")]
    Forbidden,
    #[error("`tmux {command}` failed: {stderr}")]
    Failed { command: String, stderr: String },
}

impl Error {
    /// Whether tmux's complaint holds any of these phrases.
    pub fn says(&self, phrases: &[&str]) -> bool {
        matches!(self, Self::Failed { stderr, .. } if phrases.iter().any(|p| stderr.contains(p)))
    }

    /// Whether there is no server, or it went away during the call.
    pub fn is_no_server(&self) -> bool {
        self.says(&NO_SOCKET) || self.says(&["server exited", "lost server", "no current target"])
    }

    /// Whether the target, or the whole server, does not exist.
    pub fn is_gone(&self) -> bool {
        self.is_no_server() || self.says(&["can't find", "no such"])
    }
}

/// The command that installs tmux on this kind of system.
pub fn install_advice() -> &'static str {
    if cfg!(target_os = "macos") {
        "install tmux 3.2 or later: brew install tmux"
    } else {
        "install tmux 3.2 or later with your package manager, such as: sudo apt-get install tmux"
    }
}

impl From<Error> for crate::model::Error {
    fn from(error: Error) -> Self {
        let socket_trouble = ["error connecting", "name too long", "create directory"];
        let hint = match &error {
            Error::Unreachable(_) => {
                return Self::new(ErrorKind::Unreachable, error).with_hint(Hints::doctor());
            }
            Error::Forbidden => return Self::sandboxed("connecting to tmux"),
            Error::Missing(_) | Error::Old(_) => install_advice(),
            _ if error.says(&socket_trouble) => {
                "give tmux a short, writable directory for its socket: export TMUX_TMPDIR=\"$TMPDIR\""
            }
            Error::Failed { .. } => {
                return Self::new(ErrorKind::Tmux, error).with_hint(Hints::doctor());
            }
        };
        Self::new(ErrorKind::Tmux, error).with_hint(hint)
    }
}

/// One tmux server, which may not be running.
#[derive(Clone, Debug)]
pub struct Tmux {
    socket: Socket,
    /// `TMUX_TMPDIR`, resolved as tmux resolves it.
    base: PathBuf,
    witness: Option<Arc<dyn Witness>>,
}

impl Tmux {
    /// The server that `tmux -L SOCKET` reaches from this environment.
    pub fn new(socket: Socket) -> Self {
        let base = std::env::var_os("TMUX_TMPDIR").filter(|base| !base.is_empty());
        Self::under(base.as_deref().map_or(Path::new("/tmp"), Path::new), socket)
    }

    /// The server with its socket under another `TMUX_TMPDIR`.
    pub fn under(base: &Path, socket: Socket) -> Self {
        let base = base.canonicalize().unwrap_or_else(|_| cleaned(base));
        Self {
            socket,
            base,
            witness: None,
        }
    }

    pub fn with_witness(self, witness: Arc<dyn Witness>) -> Self {
        Self {
            witness: Some(witness),
            ..self
        }
    }

    /// Another server in the same directory.
    pub fn sibling(&self, socket: Socket) -> Self {
        let base = self.base.clone();
        Self {
            socket,
            base,
            witness: None,
        }
    }

    pub fn socket(&self) -> &Socket {
        &self.socket
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    pub fn socket_path(&self) -> PathBuf {
        let user = rustix::process::getuid().as_raw();
        self.base.join(format!("tmux-{user}/{}", self.socket))
    }

    /// Whether any client is attached, which tmux shows by making its socket executable.
    pub fn has_clients(&self) -> bool {
        let socket = self.socket_path().metadata();
        socket.is_ok_and(|socket| socket.permissions().mode() & 0o100 != 0)
    }

    fn client(&self, script: &Script) -> Command {
        // tmux-continuum neither saves nor restores while it sees another command line that starts
        // with `tmux`. The full path keeps our servers and clients from counting.
        let mut client = Command::new(program().unwrap_or("tmux".into()));
        // Without -u, a client in the C locale prints `_` for anything that is not ASCII.
        client.args(["-u", "-L", self.socket.as_str()]);
        client.args(script.arguments());
        // A server inherits from the client that starts it, and outlives that client's caller.
        if script.has("start-server") || script.has("new-session") {
            sys::withhold_descriptors();
        }
        if script.has("start-server") {
            sys::spare_limits(&mut client);
            let shared =
                std::env::vars_os().filter(|(name, _)| is_for_the_server(&name.to_string_lossy()));
            let home = std::env::home_dir().filter(|home| home.is_dir());
            client
                .env_clear()
                .envs(shared)
                .current_dir(home.unwrap_or("/".into()));
        }
        client.envs(script.variables.iter().cloned());
        client.env("TMUX_TMPDIR", &self.base);
        // Inside a pane, these would pick a default target on a server that they do not belong to.
        client.env_remove("TMUX").env_remove("TMUX_PANE");
        client
    }

    /// Runs the commands in one client and returns what they printed.
    pub fn run(&self, script: &Script) -> Result<String> {
        self.run_with_input(script, None)
    }

    /// The same, with `input` on the client's standard input.
    pub fn run_with_input(&self, script: &Script, input: Option<&[u8]>) -> Result<String> {
        match self.run_once(script, input) {
            Err(error) if error.says(&NO_SOCKET) && self.revive()? => self.run_once(script, input),
            Err(error) if error.says(&["error connecting", "not permitted"]) => {
                self.reach().and(Err(error))
            }
            outcome => outcome,
        }
    }

    fn run_once(&self, script: &Script, input: Option<&[u8]>) -> Result<String> {
        let timeout = sys::within(CALL_TIMEOUT);
        let (mut client, deadline) = (self.client(script), Instant::now() + timeout);
        let output = sys::output_by(&mut client, input.unwrap_or_default(), deadline);
        let output = output.map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut => self.unreachable(format!(
                "it did not answer within {timeout:.1?}, so it may be stopped or out of descriptors"
            )),
            _ => Error::Missing(error),
        })?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        Err(Error::Failed {
            command: format!("-L {} {}", self.socket, script.summary()),
            stderr: String::from_utf8_lossy(&output.stderr).trim().into(),
        })
    }

    /// Stops the server, if there is one.
    pub fn kill_server(&self) -> Result<()> {
        unless_gone(self.run(&Script::of(["kill-server"]))).map(drop)
    }

    /// The version of the tmux on PATH, unless it is too old.
    pub fn version(&self) -> Result<String> {
        let printed = self.run(&Script::of(["-V"]))?;
        let version = printed.trim().trim_start_matches("tmux ").to_owned();
        if is_old(&version) {
            return Err(Error::Old(version));
        }
        Ok(version)
    }
}

/// Whether tmux, the user's tmux.conf or a window that a human opens may need this variable.
fn is_for_the_server(name: &str) -> bool {
    const NAMES: &str = "HOME PATH USER LOGNAME SHELL LANG LANGUAGE LOCPATH TZ TMPDIR EDITOR VISUAL \
                         DISPLAY WAYLAND_DISPLAY LD_LIBRARY_PATH PAIRMUX_STATE_DIR";
    NAMES.split(' ').any(|kept| kept == name)
        || ["LC_", "XDG_", "TERMINFO", "TMUX_"]
            .iter()
            .any(|family| name.starts_with(family))
}

/// Treats a missing server or target as an empty answer.
pub fn unless_gone<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(error) if error.is_gone() => Ok(T::default()),
        other => other,
    }
}

fn is_old(version: &str) -> bool {
    is_before(version, OLDEST)
}

/// Builds without a number (`master`) are taken to be recent.
fn is_before(version: &str, release: (u32, u32)) -> bool {
    let mut numbers = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse::<u32>().ok());
    let found = numbers.next().zip(numbers.next());
    found.is_some_and(|found| found < release)
}

/// `path` made absolute, with `.` and `..` resolved by name.
fn cleaned(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut cleaned = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            cleaned.pop();
        } else {
            cleaned.push(component);
        }
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        for version in ["3.2", "3.2a", "3.10", "next-3.6", "master", "openbsd-7.4"] {
            assert!(!is_old(version), "{version}");
        }
        assert!(is_old("3.1c") && is_old("2.9"));
    }
}
