//! Views: the temporary tmux sessions through which users attach to terminals.

use std::process::ExitStatus;

use super::window::SIZE_OPTION;
use super::{Result, SESSION_TARGET, Script, Tmux, unless_gone};
use crate::model::{PaneId, Size};
use crate::sys;

/// The prefix of a view's session name. Numbers follow it.
pub(super) const VIEW: &str = "view-";

/// The session option that holds the pid of the process that created a view.
const OWNER_OPTION: &str = "@pairmux_viewer";

/// For the view's status line. tmux fills in the user's own prefix key.
const HOW_TO_LEAVE: &str = "Leave with #{s/C-/Ctrl-/:prefix} d ";

/// Whether a session's name is that of a view.
pub fn is_view(session: &str) -> bool {
    let numbers = session.strip_prefix(VIEW);
    numbers.is_some_and(|numbers| numbers.split('-').all(|n| n.parse::<u32>().is_ok()))
}

/// One of pairmux's windows, with the size that it has when nobody is viewing it.
struct SizedWindow {
    id: String,
    own_size: Size,
    viewed: bool,
}

impl Tmux {
    /// Whether someone has the pane on screen. While nobody is attached this starts no process.
    pub fn is_watched(&self, pane: &PaneId) -> bool {
        let viewers = || self.display(pane, "#{window_active_clients}");
        self.has_clients() && viewers().is_ok_and(|count| !matches!(count.as_str(), "" | "0"))
    }

    pub fn has_session(&self) -> Result<bool> {
        let script = Script::of(["has-session", "-t", SESSION_TARGET]);
        unless_gone(self.run(&script).map(|_| true))
    }

    /// Shows the terminals on the caller's own tty until they detach.
    ///
    /// Each viewer gets a session of their own over the same windows, so that one changing window
    /// does not move another. A window fits its viewer, and goes back to its own size afterwards.
    pub fn view(&self, pane: Option<&PaneId>) -> Result<ExitStatus> {
        let view = format!("{VIEW}{}", std::process::id());
        let script = self.view_script(&view, pane)?;
        let target = format!("={view}:");
        let script = script.then(["set-option", "-t", &target, "status-right", HOW_TO_LEAVE]);
        let script = script.then(["attach-session", "-t", &target]);
        self.while_viewed(&view, || Ok(self.client(&script).status()?))
    }

    /// Makes the session `view`, unattached, with `pane` in front.
    pub(super) fn view_script(&self, view: &str, pane: Option<&PaneId>) -> Result<Script> {
        self.remove_abandoned_views()?;
        // An adopted pane is in a session of the user's own.
        let session = pane.map(|pane| self.session_of(pane)).transpose()?;
        let session = session.as_deref().unwrap_or(SESSION_TARGET);
        let create = ["new-session", "-d", "-t", session, "-s", view];
        let sizing = |value| ["set-option", "-gw", "window-size", value];
        // A new session starts with a window of its own, which crashes tmux under `window-size
        // manual`.
        let script = match self.list_terminals()?.has_manual_size {
            true => Script::of(sizing("latest"))
                .then(create)
                .then(sizing("manual")),
            false => Script::of(create),
        };
        // With `destroy-unattached`, tmux crashes if another client exits while the viewer is
        // detaching, so pairmux removes the session itself.
        let set = ["set-option", "-t", &format!("={view}:")];
        let script = script.then(set).args(["destroy-unattached", "off"]);
        let owner = std::process::id().to_string();
        let script = script.then(set).args([OWNER_OPTION, &owner]);
        let Some(pane) = pane else {
            return Ok(script);
        };
        let target = format!("={view}:.{pane}");
        let script = script.then(["select-window", "-t", &target]);
        Ok(script.then(["select-pane", "-t", &target]))
    }

    /// A session that holds the pane, and if possible not a view, which may end at any moment.
    fn session_of(&self, pane: &PaneId) -> Result<String> {
        let filter = format!("#{{&&:#{{==:#{{pane_id}},{pane}}},#{{==:#{{{OWNER_OPTION}}},}}}}");
        let list = ["list-panes", "-a", "-f", &filter, "-F", "#{session_id}"];
        match self.run(&Script::of(list))?.lines().next() {
            Some(session) => Ok(session.into()),
            None => Ok(pane.to_string()),
        }
    }

    /// Removes a view and its key table, which detaches any client in it.
    pub(super) fn remove_view(&self, view: &str) {
        // Either may have gone, or never have been made.
        let _ = self.run(&Script::of(["kill-session", "-t", &format!("={view}:")]));
        let _ = self.run(&Script::of(["unbind-key", "-a", "-T", view]));
    }

    /// Removes unattached views whose creating process has died.
    fn remove_abandoned_views(&self) -> Result<()> {
        let format = format!("#{{session_attached}} #{{{OWNER_OPTION}}} #{{session_name}}");
        let listing = unless_gone(self.run(&Script::of(["list-sessions", "-F", &format])))?;
        for line in listing.lines() {
            if let ["0", owner, view] = Vec::from_iter(line.splitn(3, ' '))[..]
                && is_view(view)
                && owner.parse().is_ok_and(|pid| sys::process(pid).is_none())
            {
                self.remove_view(view);
            }
        }
        Ok(())
    }

    /// Lets the windows follow their viewers' sizes while `attach` runs, and then removes `view`.
    pub(super) fn while_viewed<T>(
        &self,
        view: &str,
        attach: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        // tmux limits the length of a command, so the windows are changed in batches.
        let windows = self.sized_windows()?;
        for batch in windows.chunks(50) {
            let loosen = |script: Script, window: &SizedWindow| {
                let set = ["set-option", "-w", "-t", &window.id];
                let script = script.then(set).args(["aggressive-resize", "on"]);
                script.then(set).args(["window-size", "latest"])
            };
            unless_gone(self.run(&batch.iter().fold(Script::default(), loosen)))?;
        }
        let outcome = attach();
        self.remove_view(view);
        self.restore_sizes()?;
        outcome
    }

    fn restore_sizes(&self) -> Result<()> {
        let mut windows = self.sized_windows()?;
        windows.retain(|window| !window.viewed);
        for batch in windows.chunks(50) {
            let restore = |script: Script, window: &SizedWindow| {
                let size = [window.own_size.columns(), window.own_size.rows()];
                let [columns, rows] = size.map(|count| count.to_string());
                let resize = script.then(["resize-window", "-t", &window.id]);
                resize.args(["-x", &columns, "-y", &rows])
            };
            unless_gone(self.run(&batch.iter().fold(Script::default(), restore)))?;
        }
        Ok(())
    }

    fn sized_windows(&self) -> Result<Vec<SizedWindow>> {
        let format = format!("#{{window_id}} #{{window_active_clients}} #{{{SIZE_OPTION}}}");
        let script = Script::of(["list-windows", "-t", SESSION_TARGET, "-F", &format]);
        let parse = |line: &str| {
            let mut fields = line.split(' ');
            Some(SizedWindow {
                id: fields.next()?.into(),
                viewed: fields.next()? != "0",
                own_size: fields.next()?.parse().ok()?,
            })
        };
        let listing = unless_gone(self.run(&script))?;
        Ok(listing.lines().filter_map(parse).collect())
    }
}
