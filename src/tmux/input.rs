//! Typing into a pane that has no recorder.

use super::{Result, Script, Tmux};
use crate::model::{CursorKeys, PaneId};

impl Tmux {
    /// Writes `bytes` to the pane's program as they are, even while the pane is in copy mode.
    ///
    /// They travel through a buffer, so they are in no process's arguments and have no size limit.
    pub fn type_bytes(&self, pane: &PaneId, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let buffer = format!("pairmux-{}-{pane}", std::process::id());
        let paste = format!("paste-buffer -d -r -b '{buffer}' -t '{pane}'");
        let discard = format!("delete-buffer -b '{buffer}'");
        // Pasting into a dead pane crashes tmux before 3.4.
        let script = Script::of(["load-buffer", "-b", &buffer, "-"])
            .then(["if-shell", "-F", "-t", pane.as_str(), "#{pane_dead}"])
            .args([discard, paste]);
        let pasted = self.run_with_input(&script, Some(bytes));
        if pasted.is_err() {
            // It may be a secret. If this fails too, the server and its buffers are gone.
            let _ = self.run(&Script::of(["delete-buffer", "-b", &buffer]));
        }
        pasted.map(drop)
    }

    /// The encoding of the arrow keys that the pane's program expects.
    pub fn cursor_keys(&self, pane: &PaneId) -> Result<CursorKeys> {
        Ok(
            match self.display(pane, "#{keypad_cursor_flag}")?.as_str() {
                "1" => CursorKeys::Application,
                _ => CursorKeys::Normal,
            },
        )
    }
}
