//! `attach`: shows a terminal on the caller's own tty, through a tmux client.

use std::io::IsTerminal;

use nix::sys::signal::Signal;

use crate::commands::{Call, Printed};
use crate::model::{Error, ErrorKind, Result};
use crate::sys;

/// Step into a terminal, to watch it or to type; leave with Ctrl-b d
///
/// Each viewer has a view of their own. The terminal fits the viewer's window meanwhile.
#[derive(Debug, Default, clap::Args)]
pub struct Attach {
    /// The terminal's name, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: Option<String>,
}

impl Attach {
    /// Returns once the user has detached.
    pub fn run(call: &Call<'_>) -> Result<Printed> {
        let (attach, context) = (call.arguments::<Self>()?, call.context);
        if std::env::var_os("TMUX").is_some_and(|value| !value.is_empty()) {
            return Err(Error::bad_args("this shell is already inside tmux")
                .with_hint("detach first (Ctrl-b d), or attach from another terminal window"));
        }
        if !std::io::stdout().is_terminal() {
            let message = "attach needs a terminal to draw on, and its output is redirected";
            let peek = context.hints.command(["peek"]).example("NAME --screen");
            return Err(Error::bad_args(message).with_hint(peek));
        }
        let open = |address: String| context.target(&address)?.open();
        let pane = attach.terminal.map(open).transpose()?;
        let layer = pane.as_ref().map_or(context, |pane| &pane.context);
        let tmux = &layer.endpoint.tmux;
        let id = match &pane {
            Some(pane) if pane.is_alive() => Some(pane.id()?),
            Some(pane) => {
                let terminal = pane.terminal().ok_or_else(|| pane.dead())?;
                let kept = format!("what it printed is in {}", terminal.journal.dir().display());
                return Err(terminal.dead().with_hint(terminal.hint("log").after(&kept)));
            }
            None if tmux.has_session()? => None,
            None => {
                let error = Error::new(ErrorKind::NoTerminal, "there is no terminal to attach to");
                return Err(error.with_hint(context.hints.command(["new"])));
            }
        };
        // Window sizes have to be restored even if the user's terminal is closed.
        sys::ignore(&[Signal::SIGHUP]);
        Ok(Printed::Exit(u8::from(!tmux.view(id.as_ref())?.success())))
    }
}
