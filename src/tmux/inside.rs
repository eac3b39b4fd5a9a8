//! `$TMUX`, which tells a process in a pane which server is around it.
//!
//! In a terminal it must not lead a command's own `tmux kill-server` to pairmux's server. Nor can
//! it be unset: the command would reach the user's server, and start-up files that run tmux unless
//! they are inside it would attach there. So it names a socket that only this terminal uses.

use std::path::Path;

use super::Tmux;
use crate::model::PaneId;

/// The variable in which a terminal has the `$TMUX` that tmux gave its pane.
pub const REAL_ADDRESS: &str = "PAIRMUX_TMUX";
/// The pid and the session that follow such a socket. No server has this pid.
const NO_SERVER: &str = ",0,0";

/// `TMUX` and [`REAL_ADDRESS`] for the terminal with this token, whose pane this process is in.
pub fn terminal_variables(token: &str) -> Option<[(&'static str, String); 2]> {
    let real = std::env::var("TMUX").ok()?;
    let (sockets, _) = real.rsplit_once('/')?;
    let own = format!("{sockets}/inside-{token}{NO_SERVER}");
    Some([("TMUX", own), (REAL_ADDRESS, real)])
}

/// The server and the pane that the caller runs in, by tmux's own variables. `None` outside tmux,
/// and under a server that `tmux -L` cannot reach.
pub fn callers_pane() -> Option<(Tmux, i32, Option<PaneId>)> {
    let mut address = std::env::var("TMUX").ok()?;
    if address.ends_with(NO_SERVER) {
        address = std::env::var(REAL_ADDRESS).ok()?;
    }
    let [_session, pid, path] = Vec::from_iter(address.rsplitn(3, ','))[..] else {
        return None;
    };
    let path = Path::new(path);
    let socket = path.file_name()?.to_str()?.parse().ok()?;
    let tmux = Tmux::under(path.parent()?.parent()?, socket);
    let pane = std::env::var("TMUX_PANE").unwrap_or_default().parse().ok();
    (tmux.socket_path() == path.canonicalize().ok()?).then_some((tmux, pid.parse().ok()?, pane))
}
