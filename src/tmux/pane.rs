//! Finding, reading and ending panes.

use std::path::PathBuf;

use super::{Result, Script, Tmux, unless_gone};
use crate::model::{Name, PaneId};
use crate::tmux::Capture;

/// The pane option that makes a pane one of our terminals.
pub const NAME_OPTION: &str = "@pairmux_name";
pub(super) const FORMAT: &str = "#{pane_id}|#{pane_pid}|#{pane_dead}|#{pane_tty}|#{@pairmux_name}";

/// A pane that holds one of our terminals.
#[derive(Clone, Debug)]
pub struct TerminalPane {
    pub id: PaneId,
    pub pid: i32,
    /// Its program has ended, and `remain-on-exit` keeps it on view.
    pub dead: bool,
    pub tty: PathBuf,
    pub name: Name,
}

impl TerminalPane {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let mut fields = line.splitn(5, '|');
        Some(Self {
            id: fields.next()?.parse().ok()?,
            pid: fields.next()?.parse().ok()?,
            dead: fields.next()? == "1",
            tty: fields.next()?.into(),
            name: fields.next()?.parse().ok()?,
        })
    }
}

/// What there is to know of a server before a terminal is opened on it.
#[derive(Debug, Default)]
pub struct TerminalListing {
    pub panes: Vec<TerminalPane>,
    /// `window-size` is `manual` for all windows, with which a new window crashes the server.
    pub has_manual_size: bool,
}

impl Tmux {
    /// Every pane that holds a terminal.
    pub fn panes(&self) -> Result<Vec<TerminalPane>> {
        Ok(self.list_terminals()?.panes)
    }

    pub fn list_terminals(&self) -> Result<TerminalListing> {
        if !self.reach()? {
            // An empty list would hide the reason why there can be no server.
            let missing = std::io::Error::from(std::io::ErrorKind::NotFound);
            return super::program()
                .map(|_| TerminalListing::default())
                .ok_or(missing.into());
        }
        let script = Script::of(["show-options", "-gwv", "window-size"]).then([
            "list-panes",
            "-a",
            "-F",
            FORMAT,
        ]);
        let listing = unless_gone(self.run(&script))?;
        let mut panes: Vec<TerminalPane> = Vec::new();
        for pane in listing.lines().filter_map(TerminalPane::parse) {
            // Each viewer's session lists the same panes again.
            if panes.iter().all(|seen| seen.id != pane.id) {
                panes.push(pane);
            }
        }
        Ok(TerminalListing {
            panes,
            has_manual_size: listing.starts_with("manual\n"),
        })
    }

    /// The pid of a pane's first process, which tells whose pane it is, and what the pane shows.
    pub fn capture(&self, pane: &PaneId, form: Capture) -> Result<(Option<i32>, String)> {
        let pid = ["display-message", "-p", "-t", pane.as_str(), "#{pane_pid}"];
        let printed = self.run(&Script::of(pid).then(form.command(pane)))?;
        let (pid, screen) = printed.split_once('\n').unwrap_or_default();
        Ok((pid.parse().ok(), screen.into()))
    }

    /// Whether the cursor is past the start of its row.
    pub fn is_mid_line(&self, pane: &PaneId) -> Result<bool> {
        Ok(self.display(pane, "#{cursor_x}")? != "0")
    }

    /// The value of a format for a pane.
    pub fn display(&self, pane: &PaneId, format: &str) -> Result<String> {
        let script = Script::of(["display-message", "-p", "-t", pane.as_str(), format]);
        Ok(self.run(&script)?.trim_end_matches('\n').into())
    }

    /// Closes panes, as many to a call as its arguments have room for.
    pub fn kill_panes(&self, panes: &[TerminalPane]) -> Result<()> {
        for batch in panes.chunks(200) {
            let kill = |script: Script, pane: &TerminalPane| {
                script.then(["kill-pane", "-t", pane.id.as_str()])
            };
            // One that has just gone by itself drops the rest of the call.
            if self
                .run(&batch.iter().fold(Script::default(), kill))
                .is_err()
            {
                batch.iter().try_for_each(|pane| self.kill_pane(&pane.id))?;
            }
        }
        Ok(())
    }

    /// Closes a pane, if it still exists, and no other pane of its window.
    pub fn kill_pane(&self, pane: &PaneId) -> Result<()> {
        unless_gone(self.run(&Script::of(["kill-pane", "-t", pane.as_str()]))).map(drop)
    }
}
