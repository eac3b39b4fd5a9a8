//! Starting a server that has the user's keys and options, but that their plug-ins and hooks leave
//! alone.
//!
//! Plug-ins are scripts that call `tmux`. The server's `PATH` starts with a filter by that name,
//! which holds back the calls of every process that descends from the reading of tmux.conf. Scripts
//! that a key starts later pass through it unchanged.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use super::{Result, Script, Tmux};
use crate::model::hex;
use crate::sys;

const FILTER: &str = include_str!("plugin_filter.sh");
/// The filter's directory, among tmux's sockets.
const FILTER_DIRECTORY: &str = ".pairmux";
/// The variable that turns the filter on. Its value tells which client has started the server.
const STARTING: &str = "PAIRMUX_STARTING";
/// The socket of the server that the user's plain `tmux` reaches.
const USERS_SOCKET: &str = "default";

/// The hooks that pairmux's own commands and terminals would set off. Those about viewers stay.
const HOOKS: &str = "after-set-option after-set-environment after-show-options after-new-session \
    after-new-window after-split-window after-kill-pane after-pipe-pane after-capture-pane \
    after-display-message after-list-panes after-list-windows after-list-sessions \
    after-list-clients after-list-keys after-bind-key after-unbind-key after-load-buffer \
    after-paste-buffer after-rename-session after-rename-window after-resize-pane \
    after-resize-window after-select-layout after-select-pane after-select-window command-error \
    pane-died pane-exited pane-title-changed session-closed session-created session-renamed \
    window-layout-changed window-linked window-renamed window-resized window-unlinked";

/// The switches of tmux-continuum and tmux-resurrect, for calls that avoid the filter: a tmux.conf
/// may replace `PATH`, and a viewer may load it again.
const NO_RESURRECTION: &str = "set-option -g @continuum-restore off ; \
    set-option -g @continuum-save-interval 0 ; set-option -gF @resurrect-dir '#{socket_path}.saved'";
/// A job from `run-shell -b` starts only at the server's next turn, and has to get the filter too.
const AWAIT_JOBS: &str = "run-shell -d 0.001";

/// The tmux on `PATH`. That is never the filter, which the server's foreign panes have there too.
pub fn program() -> Option<PathBuf> {
    let Some(dirs) = unfiltered_path() else {
        return sys::find_program("tmux");
    };
    dirs.iter()
        .find_map(|dir| sys::find_program(dir.join("./tmux").to_str()?))
}

fn unfiltered_path() -> Option<Vec<PathBuf>> {
    let path = std::env::var_os("PATH")?;
    Some(
        std::env::split_paths(&path)
            .filter(|dir| !dir.ends_with(FILTER_DIRECTORY))
            .collect(),
    )
}

impl Tmux {
    /// Runs a script that makes a session, and so starts the server if there is none. A server
    /// that is running already, and the user's own, are left as their tmux.conf has them.
    pub fn run_starting(&self, script: Script) -> Result<String> {
        if self.socket.as_str() == USERS_SOCKET {
            return self.run(&script);
        }
        let starter = hex(&sys::random::<6>()?);
        let is_ours = format!("#{{==:#{{{STARTING}}},{starter}}}");
        let unhook = |hook| format!("set-option -gqu {hook} ; ");
        let unhook = String::from_iter(HOOKS.split(' ').map(unhook));
        let tidy =
            format!("{unhook}{NO_RESURRECTION} ; {AWAIT_JOBS} ; set-environment -gu {STARTING}");
        // tmux holds back the commands of the client that starts it until tmux.conf has been read.
        let mut script = Script::of(["if-shell", "-F", &is_ours, &tidy]).followed_by(script);
        script.variables.push((STARTING, starter.into()));
        script
            .variables
            .extend(self.filtered_path().map(|path| ("PATH", path)));
        self.run(&script)
    }

    /// `PATH` with the filter in front. `None` if that cannot be written, in which case tmux says
    /// what is wrong with its directory.
    fn filtered_path(&self) -> Option<OsString> {
        let (filter, others) = (self.write_filter()?, unfiltered_path()?);
        std::env::join_paths(std::iter::once(filter).chain(others)).ok()
    }

    fn write_filter(&self) -> Option<PathBuf> {
        let socket = self.base.is_dir().then(|| self.socket_path())?;
        let sockets = socket.parent()?;
        sys::private_dir(sockets).ok()?;
        // Under /tmp, someone else may have made it first.
        let owner = fs::symlink_metadata(sockets).ok()?.uid();
        let dir = (owner == rustix::process::getuid().as_raw())
            .then(|| sockets.join(FILTER_DIRECTORY))?;
        let file = dir.join("tmux");
        if fs::read(&file).ok().as_deref() != Some(FILTER.as_bytes()) {
            sys::private_dir(&dir).ok()?;
            let written = sys::write_atomically(&file, |file| {
                file.write_all(FILTER.as_bytes())?;
                file.set_permissions(Permissions::from_mode(0o700))
            });
            written.ok()?;
        }
        Some(dir)
    }
}
