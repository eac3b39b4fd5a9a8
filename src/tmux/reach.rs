//! Whether there is a server. A missing socket does not show that there is none: cleaners of
//! temporary directories delete the sockets of servers that go on running.

use std::fmt::Debug;
use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Error, Result, Tmux};
use crate::sys::{self, Process};

/// How long a server gets to make its socket again.
const REVIVAL_TIMEOUT: Duration = Duration::from_secs(2);

/// Something that knows of a server's process without its socket.
pub trait Witness: Debug + Send + Sync {
    fn server(&self) -> Option<Process>;
}

/// Whether a sandbox keeps this process from connecting to any Unix socket.
pub fn are_sockets_forbidden() -> bool {
    static FORBIDDEN: LazyLock<bool> = LazyLock::new(|| {
        // No socket can be there, so only a filter on the system calls gives these errors.
        let refusal = sys::connect("/dev/null/socket".as_ref()).err();
        matches!(
            refusal.and_then(|error| error.raw_os_error()),
            Some(libc::EPERM | libc::EACCES | libc::EAFNOSUPPORT)
        )
    });
    *FORBIDDEN
}

impl Tmux {
    /// Whether a server may be running. This starts no process.
    pub fn reach(&self) -> Result<bool> {
        let connected = sys::connect(&self.socket_path());
        // A file's mode gives EACCES. EPERM comes from a sandbox's rule for this path, or for all.
        if connected.as_ref().is_err_and(|error| {
            error.raw_os_error() == Some(libc::EPERM) || are_sockets_forbidden()
        }) {
            return Err(Error::Forbidden);
        }
        match connected.map_err(|error| error.kind()) {
            Ok(_) | Err(io::ErrorKind::WouldBlock) => Ok(true),
            Err(io::ErrorKind::PermissionDenied)
                if self.witnessed().is_some() || self.socket_path().exists() =>
            {
                Err(self.unreachable("this process may not connect to its socket"))
            }
            // tmux falls back to /tmp when its directory is missing; then only tmux can tell.
            Err(_) => Ok(self.revive()? || !self.base.is_dir()),
        }
    }

    /// The same, for a caller who goes on to ask tmux, and so hears of any trouble then.
    pub fn is_listening(&self) -> bool {
        self.reach().unwrap_or(true)
    }

    fn witnessed(&self) -> Option<Process> {
        self.witness.as_ref()?.server()
    }

    /// Has a server that has lost its socket make it again. Returns `false` if there is no server.
    pub(super) fn revive(&self) -> Result<bool> {
        let Some(server) = self.witnessed() else {
            return Ok(false);
        };
        let socket = self.socket_path();
        if let Some(Err(error)) = socket.parent().map(sys::private_dir) {
            return Err(self.unreachable(format!("its socket is gone, and {error:#}")));
        }
        let _ = kill(Pid::from_raw(server.pid), Signal::SIGUSR1);
        let deadline = Instant::now() + sys::within(REVIVAL_TIMEOUT);
        while server.id().find().is_some() {
            if sys::connect(&socket).is_ok() {
                return Ok(true);
            } else if Instant::now() >= deadline {
                let pid = server.pid;
                return Err(self.unreachable(format!(
                    "its socket is gone, and pid {pid} did not make it again"
                )));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(false)
    }

    pub(super) fn unreachable(&self, why: impl std::fmt::Display) -> Error {
        Error::Unreachable(format!(
            "the tmux server at {} cannot be reached: {why}",
            self.socket_path().display()
        ))
    }
}
