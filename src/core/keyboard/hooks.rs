//! Loading our hooks into a shell that has lost them, or never had them.

use std::time::Duration;

use super::{Keyboard, on_empty_line};
use crate::core::{Pane, Recording};
use crate::model::Result;
use crate::shell::delivery::Editor;
use crate::shell::{Dialect, Resume};
use crate::sys;

/// Long enough for a shell to load them on a loaded machine.
const LOAD_TIMEOUT: Duration = Duration::from_secs(10);

impl Keyboard {
    /// Gives a terminal's shell its hooks back if it has lost them. Returns whether it did.
    pub(in crate::core) fn repair_hooks(pane: &mut Pane) -> Result<bool> {
        let keyboard = Self::take(pane)?;
        let Some((dialect, resume)) = pane.observe()?.unhooked else {
            return Ok(false);
        };
        keyboard.install_hooks(pane, dialect, resume).map(|()| true)
    }

    /// Types the line that loads the hooks into a shell that is at its prompt.
    pub(in crate::core) fn install_hooks(
        &self,
        pane: &mut Pane,
        dialect: Dialect,
        resume: Resume,
    ) -> Result<()> {
        let recording = pane.require_recording()?;
        let (terminal, seq) = (&recording.terminal, recording.progress().next_epoch());
        let typed_at = recording.position();
        let token = terminal.meta.token.as_deref().unwrap_or_default();
        let line = dialect.rehook(&terminal.journal, token, recording.progress(), resume)?;
        pane.write(self, &on_empty_line(pane, editor_of(pane), &line))?;
        let is_loaded =
            |now: &Recording| now.progress().seq >= seq && now.progress().phase_at > typed_at;
        if !pane.await_recorded(sys::within(LOAD_TIMEOUT), is_loaded)? && pane.is_alive() {
            return Err(pane.busy("its shell did not load pairmux's hooks"));
        }
        Ok(())
    }
}

/// Whether a raw tty at the prompt is the shell's doing, and not left over from some program.
pub fn editor_of(pane: &Pane) -> Editor {
    let program = pane.shell().and_then(|shell| sys::executable(shell.pid));
    let marked = pane
        .recording()
        .and_then(|recording| recording.progress().shell);
    let turned_off = marked.is_some_and(|shell| shell.marks_starts && !shell.keyed);
    match turned_off || program.is_some_and(|program| program.ends_with("dash")) {
        true => Editor::Absent,
        false => Editor::Present,
    }
}
