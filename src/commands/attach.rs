//! `attach`: shows a terminal on the caller's own tty, through a tmux client.

use std::io::IsTerminal;

use nix::sys::signal::Signal;

use crate::commands::{Call, Printed};
use crate::core::{Caller, Pane};
use crate::model::{Error, ErrorKind, Result};
use crate::sys;
use crate::tmux::Visit;

/// Step into a terminal, to watch it or to type; leave with Ctrl-b d
///
/// From inside tmux, leave with Ctrl-q. Each viewer has a view of their own. The terminal fits the viewer's window meanwhile.
#[derive(Debug, Default, clap::Args)]
pub struct Attach {
    /// The terminal's name, or a pane's id
    #[arg(value_name = "NAME")]
    pub terminal: Option<String>,
    /// The viewer, on another machine, is inside tmux or the dashboard there.
    #[arg(long, hide = true)]
    pub nested: bool,
}

impl Attach {
    /// Returns once the user has detached.
    pub fn run(call: &Call<'_>) -> Result<Printed> {
        let (attach, context) = (call.arguments::<Self>()?, call.context);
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
        let caller = Caller::from_environment();
        let is_mirror = caller.pane(context).is_some_and(|(own, own_pane)| {
            own.endpoint.tmux.socket_path() == tmux.socket_path()
                && id.as_ref().is_none_or(|id| id == own_pane)
        });
        if is_mirror {
            let error = Error::bad_args("this shell runs in what it would attach to");
            return Err(error.with_hint("name another terminal"));
        }
        // Window sizes have to be restored even if the user's terminal is closed.
        sys::ignore(&[Signal::SIGHUP]);
        // Inside tmux, the prefix key goes to the outer client, so the way back needs another.
        let has_viewed = match attach.nested || is_inside_tmux() {
            true => Visit::new(tmux.clone(), id).run(|| true).map(|()| true)?,
            false => tmux.view(id.as_ref())?.success(),
        };
        if let Some(mut pane) = pane.filter(|_| has_viewed) {
            // The terminal may have ended meanwhile, and then there is nothing to mark.
            let _ = mark_seen(&mut pane);
        }
        Ok(Printed::Exit(u8::from(!has_viewed)))
    }
}

pub fn is_inside_tmux() -> bool {
    std::env::var_os("TMUX").is_some_and(|value| !value.is_empty())
}

fn mark_seen(pane: &mut Pane) -> Result<()> {
    pane.refresh()?;
    let observed = pane.observe()?;
    let finished = pane.attention(&observed).finished;
    finished.map_or(Ok(()), |finished| pane.mark_seen(&finished))
}
