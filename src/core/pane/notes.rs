//! The notes that people have left on a terminal for whoever drives it.

use super::Pane;
use crate::core::KILL_NOTE;

impl Pane {
    /// The unseen notes, oldest first, without the one that `kill` leaves.
    pub fn human_notes(&self) -> Vec<String> {
        let unseen = self.recording().map(|recording| &recording.index.unseen);
        let mut notes = unseen.cloned().unwrap_or_default();
        while !self.is_alive() && notes.pop_if(|note| note == KILL_NOTE).is_some() {}
        notes
    }

    /// The unseen notes as of now, which then count as seen. The caller must show them.
    pub fn take_notes(&mut self) -> Vec<String> {
        let index = self.terminal().map(|terminal| terminal.journal.index());
        match index
            .filter(|_| self.is_alive())
            .map(|index| index.take_unseen())
        {
            Some(Ok(notes)) => notes,
            _ => self.human_notes(),
        }
    }
}
