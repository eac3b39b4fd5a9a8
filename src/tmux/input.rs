//! Typing into a pane that has no recorder.

use super::{Result, Script, Tmux};
use crate::model::{CursorKeys, PaneId};

/// Whether the server is older than 3.7. From that version on, `paste-buffer` spells out control
/// characters unless it is given `-S`, which earlier versions refuse.
const PASTES_RAW: &str = "#{m/r:(^|-)3[.][2-6]([^0-9]|$),#{version}}";

impl Tmux {
    /// Writes `bytes` to the pane's program as they are, even while the pane is in copy mode.
    ///
    /// They travel through a buffer, so they are in no process's arguments and have no size limit.
    pub fn type_bytes(&self, pane: &PaneId, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let buffer = format!("pairmux-{}-{pane}", std::process::id());
        let paste = |flags| format!("paste-buffer {flags} -b '{buffer}' -t '{pane}'");
        // Pasting into a dead pane crashes tmux before 3.4.
        let route = format!("#{{?pane_dead,dead,{PASTES_RAW}}}");
        let mut script = Script::of(["load-buffer", "-b", &buffer, "-"]);
        for (pastes_raw, flags) in [("1", "-r"), ("0", "-r -S")] {
            let applies = format!("#{{==:{route},{pastes_raw}}}");
            script = script.then([
                "if-shell",
                "-F",
                "-t",
                pane.as_str(),
                &applies,
                &paste(flags),
            ]);
        }
        let script = script.then(["delete-buffer", "-b", &buffer]);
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
