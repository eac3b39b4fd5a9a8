//! Visits: views opened from the dashboard or another tmux, with a key and a status-line button that return to it.
//!
//! Both belong to the view's own session and key table, which end with it, so none of the user's
//! options or bindings is changed.

use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use super::view::VIEW;
use super::{Error, Result, Script, Tmux, callers_pane, is_before, is_view, unless_gone};
use crate::model::PaneId;

/// How often to check whether the user has left the view, which tmux does not announce.
const DETACH_POLL: Duration = Duration::from_millis(400);

/// The first tmux that can set the clipboard with a recent ncurses. Earlier ones crash.
const SAFE_CLIPBOARD: (u32, u32) = (3, 4);

/// The view's status line. tmux fills in the window's name, since the user may switch windows.
const STATUS_LINE: &str = "#[fill=colour236,range=left,fg=colour234,bg=colour111,bold] ◂ Back  Ctrl-q \
                   #[norange,fg=colour252,bg=colour236,nobold]  #W";

/// One visit to a pane, from the caller's own terminal.
#[derive(Clone, Debug)]
pub struct Visit {
    tmux: Tmux,
    pane: Option<PaneId>,
    /// The name of the view's session and of its key table.
    name: String,
}

/// The client that shows the caller's own pane on the visited server, and its way back there.
struct ReturnPoint {
    client: String,
    target: String,
}

impl Visit {
    /// The key that ends a visit.
    pub const BACK: &str = "C-q";

    pub fn new(tmux: Tmux, pane: Option<PaneId>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let name = format!("{VIEW}{}-{number}", std::process::id());
        Self { tmux, pane, name }
    }

    /// Returns when the visit is over. If the caller runs in a pane of the same server, its client
    /// is switched to the view. Otherwise `release_terminal` must free the tty for a new client, or
    /// return false to give up.
    pub fn run(&self, release_terminal: impl FnOnce() -> bool) -> Result<()> {
        let return_point = self.return_point()?;
        if return_point.is_none() && !release_terminal() {
            return Ok(());
        }
        let script = self.setup_script(return_point.as_ref())?;
        self.copy_keys();
        self.tmux.while_viewed(&self.name, || match &return_point {
            Some(return_point) => self.switch(script, return_point),
            None => self.attach(script),
        })
    }

    /// Ends the visit from another thread.
    pub fn end(&self) {
        self.tmux.remove_view(&self.name);
    }

    fn command<const N: usize>(&self, words: [&str; N]) -> Result<String> {
        self.tmux.run(&Script::of(words))
    }

    fn target(&self) -> String {
        format!("={}:", self.name)
    }

    fn return_point(&self) -> Result<Option<ReturnPoint>> {
        let inside =
            callers_pane().filter(|(tmux, ..)| tmux.socket_path() == self.tmux.socket_path());
        let Some(own) = inside.and_then(|(_, _, pane)| Some(pane?.to_string())) else {
            return Ok(None);
        };
        let format = "#{client_activity} #{pane_id} #{session_id} #{client_name} #{session_name}";
        let clients = self.command(["list-clients", "-F", format])?;
        let viewer = |line: &str| match Vec::from_iter(line.splitn(5, ' '))[..] {
            [active, pane, session, client, name] if pane == own => {
                // A view ends as soon as its viewer leaves it.
                let target = match is_view(name) {
                    true => own.clone(),
                    false => format!("{session}:.{own}"),
                };
                let client = client.into();
                Some((active.parse::<u64>().ok()?, ReturnPoint { client, target }))
            }
            _ => None,
        };
        let latest = clients.lines().filter_map(viewer).max_by_key(|v| v.0);
        Ok(latest.map(|(_, return_point)| return_point))
    }

    /// Copies the user's `root` bindings into the view's key table, which replaces `root`.
    fn copy_keys(&self) {
        let keys = self.command(["list-keys", "-T", "root"]);
        let table = format!(" -T {} ", self.name);
        let moved = |line: &str| line.replacen(" -T root ", &table, 1) + "\n";
        let keys = String::from_iter(keys.unwrap_or_default().lines().map(moved));
        let source = Script::of(["source-file", "-"]);
        // A failure is harmless: the key that returns is bound separately.
        let _ = self.tmux.run_with_input(&source, Some(keys.as_bytes()));
    }

    fn setup_script(&self, return_point: Option<&ReturnPoint>) -> Result<Script> {
        let options = [
            ("key-table", self.name.as_str()),
            ("mouse", "on"),
            ("status", "on"),
            ("status-format[0]", STATUS_LINE),
            ("detach-on-destroy", return_point.map_or("on", |_| "off")),
        ];
        let mut script = self.tmux.view_script(&self.name, self.pane.as_ref())?;
        for (option, value) in options {
            script = script.then(["set-option", "-t", &self.target(), option, value]);
        }
        for key in [Self::BACK, "MouseDown1StatusLeft"] {
            script = script.then(["bind-key", "-T", &self.name, key]);
            script = match return_point {
                Some(return_point) => script.args(["switch-client", "-t", &return_point.target]),
                None => script.args(["detach-client"]),
            };
        }
        Ok(script)
    }

    fn switch(&self, script: Script, return_point: &ReturnPoint) -> Result<()> {
        let script = script.then([
            "switch-client",
            "-c",
            &return_point.client,
            "-t",
            &self.target(),
        ]);
        self.tmux.run(&script)?;
        while !unless_gone(self.command(["list-clients", "-t", &self.target()]))?.is_empty() {
            std::thread::sleep(DETACH_POLL);
        }
        Ok(())
    }

    fn attach(&self, script: Script) -> Result<()> {
        let script = script.then(["attach-session", "-t", &self.target()]);
        let mut client = self.tmux.client(&script);
        // The client draws on its standard input, and prints only a message when it exits.
        client.stdin(Stdio::inherit()).stdout(Stdio::null());
        let ended = client.output()?;
        match String::from_utf8_lossy(&ended.stderr).trim() {
            stderr if ended.status.success() || stderr.is_empty() => Ok(()),
            stderr => Err(Error::Failed {
                command: "attach-session".into(),
                stderr: stderr.into(),
            }),
        }
    }
}

impl Tmux {
    /// Puts text in a new paste buffer. Returns whether it also went to the viewer's clipboard.
    pub fn copy(&self, text: &str) -> Result<bool> {
        let version = self.run(&Script::of(["display-message", "-p", "#{version}"]))?;
        let reaches = !is_before(&version, SAFE_CLIPBOARD);
        let load = Script::of(["load-buffer"]).args(reaches.then_some("-w"));
        self.run_with_input(&load.args(["-"]), Some(text.as_bytes()))?;
        Ok(reaches)
    }
}
