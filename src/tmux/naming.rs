//! The ids of a new pane, and the names that tmux gives to windows by itself.

use super::{Result, Script, Tmux};
use crate::model::PaneId;

/// Whether a window that tmux names has yet to get the name that it should have.
const NAME_IS_DUE: &str =
    "#{&&:#{automatic-rename},#{!=:#{window_name},#{E:automatic-rename-format}}}";

impl Script {
    /// Makes the last command, which creates a pane, print what [`Script::created_ids`] reads.
    pub fn printing_ids(self) -> Self {
        self.args(["-P", "-F", "#{session_id} #{window_id} #{pane_id}"])
    }

    /// The session, window and pane in what such a script printed.
    pub fn created_ids(printed: &str) -> Option<(String, String, PaneId)> {
        // The user's hooks may print lines of their own.
        printed
            .lines()
            .find_map(|line| match Vec::from_iter(line.split(' '))[..] {
                [session, window, pane] => {
                    Some((session.into(), window.into(), pane.parse().ok()?))
                }
                _ => None,
            })
    }
}

impl Tmux {
    /// Whether tmux has yet to rename the pane's window after its program.
    pub fn is_rename_due(&self, pane: &PaneId) -> bool {
        self.display(pane, NAME_IS_DUE)
            .is_ok_and(|answer| answer == "1")
    }

    /// The id of any window that tmux has yet to rename.
    pub fn window_due_for_rename(&self) -> Result<Option<String>> {
        let format = format!("#{{?{NAME_IS_DUE},#{{window_id}},}}");
        let due = self.run(&Script::of(["list-windows", "-a", "-F", &format]))?;
        Ok(due.split_whitespace().next().map(Into::into))
    }
}
