//! Opening a terminal's window, and piping it to a recorder.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::pane::{FORMAT, NAME_OPTION};
use super::{Error, Result, SESSION, SESSION_TARGET, Script, TerminalPane, Tmux};
use crate::model::{Name, PaneId, Size, quote_bytes};

/// Others may be starting or stopping the server at the same moment, and each lost race costs one
/// attempt.
const ATTEMPTS: usize = 20;
/// The window option that holds the size to go back to when a viewer leaves.
pub(super) const SIZE_OPTION: &str = "@pairmux_size";

/// No command has this name. tmux fails on it, and drops the rest of the call.
const LIST_FIRST: &str = "pairmux-must-list-first";

/// A window to open.
pub struct Window<'a> {
    pub name: &'a Name,
    /// A name that no other window has, by which the commands of one call find it.
    pub unique: &'a str,
    pub size: Size,
    /// As the listing has it. The setting is lifted for as long as the window takes to open.
    /// `None` if there has been no listing: see [`Error::needs_listing`].
    pub has_manual_size: Option<bool>,
    /// Several words, which tmux runs without the user's `default-shell`.
    pub program: &'a [OsString],
    /// The pane's pid is added as a last argument.
    pub recorder: &'a [OsString],
}

impl Error {
    /// Whether a window was not opened because its name may be in use or its size manual, which
    /// only a listing can settle.
    pub fn needs_listing(&self) -> bool {
        self.says(&[LIST_FIRST])
    }
}

impl Tmux {
    /// Opens the window, with its recorder attached, starting the session and server if need be.
    pub fn open(&self, window: &Window<'_>) -> Result<TerminalPane> {
        let mut has_session = self.reach()?;
        if !has_session {
            self.version()?;
        }
        let is_guarded = has_session && window.has_manual_size.is_none();
        let mut attempts = 1..ATTEMPTS;
        let error = loop {
            let mut script = window.script(has_session);
            if is_guarded {
                script = window.guard().followed_by(script);
            }
            let command = script.summary();
            let outcome = match has_session {
                true => self.run(&script),
                false => self.run_starting(script),
            };
            let error = match outcome {
                Ok(printed) => match printed.lines().find_map(TerminalPane::parse) {
                    Some(pane) => return Ok(pane),
                    None => Error::Failed {
                        command,
                        stderr: format!("it reported no pane: {}", printed.trim()),
                    },
                },
                Err(error) if error.needs_listing() => return Err(error),
                Err(error) => error,
            };
            has_session = error.says(&["duplicate session"]);
            if !(has_session || error.is_gone()) || attempts.next().is_none() {
                break error;
            }
        };
        // An old tmux complains about some flag; its age is the better explanation.
        match self.version() {
            Err(old @ Error::Old(_)) => Err(old),
            _ => Err(error),
        }
    }

    /// Pipes a pane to `recorder`, in place of whatever it was piped to.
    pub fn pipe(&self, pane: &PaneId, recorder: &[OsString]) -> Result<()> {
        self.run(&piped(Script::default(), pane.as_str(), recorder))
            .map(drop)
    }
}

impl Window<'_> {
    /// A command that fails unless the window can be opened without a listing, which would cost a
    /// tmux client of its own.
    fn guard(&self) -> Script {
        let is_namesake = format!("#{{?#{{==:#{{{NAME_OPTION}}},{}}},1,}}", self.name);
        let obstacles = [
            // The target does not exist, so that `window-size` is the global option. With a viewer
            // attached, tmux would read the option of the viewer's window instead.
            "#{window_id}",
            "#{?#{==:#{window-size},manual},1,}",
            &format!("#{{S:#{{W:#{{P:{is_namesake}}}}}}}"),
        ];
        // An expansion that tmux gives up on is empty, and so counts as an obstacle.
        let is_clear = format!("#{{?{},0,1}}", obstacles.concat());
        let nowhere = format!("={}:", self.unique);
        Script::of(["if-shell", "-F", "-t", &nowhere, &is_clear, "", LIST_FIRST])
    }

    fn script(&self, has_session: bool) -> Script {
        let (columns, rows) = (
            self.size.columns().to_string(),
            self.size.rows().to_string(),
        );
        let size = ["-x", &columns, "-y", &rows];
        let target = &format!("{SESSION_TARGET}={}", self.unique);
        let sizing = |script: Script, value| match self.has_manual_size {
            Some(true) => script.then(["set-option", "-gw", "window-size", value]),
            _ => script,
        };
        let script = if has_session {
            // On the user's own server, this hides a global hook from our session alone.
            sizing(Script::default(), "latest")
                .then(["set-option", "-t", SESSION_TARGET, "after-new-window", ""])
                .then(["new-window", "-d", "-t", SESSION_TARGET])
        } else {
            // Settings in the user's tmux.conf that would crash a new server or end it at once.
            sizing(Script::of(["start-server"]), "latest")
                .then([
                    "if-shell",
                    "-F",
                    "#{&&:#{==:#{window-size},manual},#{==:#{window_id},}}",
                ])
                .args(["set-option -g window-size latest"])
                .then(["set-option", "-s", "exit-unattached", "off"])
                .then(["new-session", "-d", "-s", SESSION])
                .args(size)
        };
        let script = script.args(["-n", self.unique, "--"]).args(self.program);
        let script = match has_session {
            true => script,
            // On the user's own server, `after-new-session` may have renamed or split the window.
            false => script
                .then([
                    "rename-window",
                    "-t",
                    &format!("{SESSION_TARGET}^"),
                    self.unique,
                ])
                .then(["kill-pane", "-a", "-t", &format!("{target}.top-left")]),
        };
        let script = script
            .then([
                "set-option",
                "-t",
                SESSION_TARGET,
                "destroy-unattached",
                "off",
            ])
            .then([
                "set-option",
                "-p",
                "-t",
                target,
                NAME_OPTION,
                self.name.as_str(),
            ])
            .then([
                "set-option",
                "-w",
                "-t",
                target,
                SIZE_OPTION,
                &self.size.to_string(),
            ])
            // Each would take a row or a column. Scrollbars are unknown before tmux 3.6.
            .then([
                "set-option",
                "-w",
                "-t",
                target,
                "pane-border-status",
                "off",
            ])
            .then(["set-option", "-wq", "-t", target, "pane-scrollbars", "off"])
            // This also pins the size, which would otherwise be that of the latest viewer.
            .then(["resize-window", "-t", target])
            .args(size);
        piped(sizing(script, "manual"), target, self.recorder)
            .then(["display-message", "-p", "-t", target, FORMAT])
            .then(["rename-window", "-t", target, self.name.as_str()])
    }
}

fn piped(script: Script, target: &str, recorder: &[OsString]) -> Script {
    let mut command = b"exec".to_vec();
    for word in recorder {
        command.push(b' ');
        command.extend(quote_bytes(word.as_bytes()));
    }
    let mut command = Script::literal(&command, b"#%");
    command.push(" #{pane_pid}");
    // Piped input to a pane that remains after its exit crashes the server.
    script
        .then(["set-option", "-p", "-t", target, "remain-on-exit", "off"])
        .then(["pipe-pane", "-I", "-O", "-t", target])
        .args([command])
}
