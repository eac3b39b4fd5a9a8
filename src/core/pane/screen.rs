//! What a pane's screen shows. Each look starts a tmux client, so statuses do without it, and only
//! a reply that has a use for it looks.

use super::Pane;
use crate::model::Result;
use crate::status::Observation;
use crate::status::menu::Menu;
use crate::text::picture::PaneScreen;

impl Pane {
    /// The screen as it is now, or `None` if the pane has gone.
    pub fn screen(&self) -> Result<Option<PaneScreen>> {
        let Some(id) = self.id_in_tmux() else {
            return Ok(None);
        };
        let found = self.context.endpoint.tmux.screen(&id)?;
        let is_own = self.is_own_pane(found.as_ref().map(|(pid, _)| *pid))?;
        Ok(found.filter(|_| is_own).map(|(_, screen)| screen))
    }

    /// The same, for something that cannot be done without it.
    pub fn require_screen(&self) -> Result<PaneScreen> {
        self.screen()?.ok_or_else(|| self.dead())
    }

    /// Whether the screen may turn out to be [full](PaneScreen::is_full_screen), by what is known
    /// without a look. Every curses program switches the arrow keys to their other encoding.
    pub fn may_be_full_screen(&self) -> bool {
        let modes = self
            .recording()
            .map(|recording| &recording.progress().modes);
        self.is_full_screen() || modes.is_some_and(|modes| modes.application_keys)
    }

    /// Gives the observed prompt its question and its options, if it is a menu's. A coding agent's
    /// dialogs are left to its profile.
    pub fn with_menu(&self, mut observed: Observation) -> Observation {
        let prompt = observed.prompt.as_mut();
        if let Some(prompt) = prompt.filter(|it| observed.agent.is_none() && it.may_be_menu())
            // The status holds without the screen, so a server that does not answer is no error.
            && let Ok(Some(screen)) = self.screen()
            && let Some(menu) = Menu::read(&screen)
        {
            prompt.take_from(&menu);
        }
        observed
    }
}
