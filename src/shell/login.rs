//! The `PATH` of the user's login shell, for a process that a desktop program has started.
//!
//! Such a program gives its children only the system's directories. Homebrew, and with it tmux, is
//! added by a login file such as `.zprofile`.

use std::env::{join_paths, split_paths, var_os};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::sys;

/// Login files that start a version manager can take a second or two.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(3);
const SYSTEM_DIRECTORIES: [&str; 5] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/// This process's `PATH` with what the login shell adds to it. `None` if the environment comes from
/// a shell already, or the login shell does not answer.
pub fn login_path() -> Option<OsString> {
    let own = var_os("PATH").filter(|_| var_os("SHLVL").is_none())?;
    let mut shell = Command::new(var_os("SHELL")?);
    // Every shell's language can run this, and the line stands out among what login files print.
    shell.args(["-l", "-c", "/usr/bin/env"]);
    let printed = sys::output_by(&mut shell, b"", Instant::now() + LOGIN_TIMEOUT).ok()?;
    let mut lines = printed.stdout.rsplit(|byte| *byte == b'\n');
    let login = lines.find_map(|line| line.strip_prefix(b"PATH="))?;
    merged(&own, OsStr::from_bytes(login))
}

/// `own`, with the directories of `login` that it lacks put before the system's. A `PATH` without
/// any of the system's directories was restricted on purpose, and gives `None`.
fn merged(own: &OsStr, login: &OsStr) -> Option<OsString> {
    let mut dirs = Vec::from_iter(split_paths(own));
    let is_system = |dir: &Path| SYSTEM_DIRECTORIES.iter().any(|it| dir == Path::new(it));
    let at = dirs.iter().position(|dir| is_system(dir))?;
    let added = Vec::from_iter(split_paths(login).filter(|dir| !dirs.contains(dir)));
    dirs.splice(at..at, added);
    join_paths(dirs).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_login_shells_directories_go_between_the_callers_and_the_systems() {
        let merge = |own: &str| merged(own.as_ref(), "/brew:/bin:/venv".as_ref());
        assert_eq!(merge("/venv:/bin:/z").unwrap(), "/venv:/brew:/bin:/z");
        assert_eq!(merge("/venv"), None);
    }
}
