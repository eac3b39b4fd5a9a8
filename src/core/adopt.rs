//! Making a terminal of a pane that pairmux did not open.

use std::fs;

use super::tap::await_prompt;
use crate::core::{Context, Keyboard, Pane, Server, Terminal};
use crate::journal::{Event, Journal, Kind, Meta, Mode};
use crate::model::{Error, ErrorKind, Name, Result, Size};
use crate::recorder::Continuity;
use crate::shell::{Dialect, Resume};
use crate::sys;
use crate::sys::private_dir;
use crate::tmux::{NAME_OPTION, PaneInfo, Script};

/// Gives a foreign pane a name, a journal and a recorder, and gives its shell our hooks. A failure
/// leaves the pane as it was.
pub fn adopt(server: &Server, info: &PaneInfo, name: &Name) -> Result<Pane> {
    let (context, id) = (&server.context, &info.pane);
    let exists = |message: String| {
        Error::new(ErrorKind::Exists, message).with_hint(context.hints.command(["ls"]))
    };
    let store = &context.endpoint.store;
    let reservation = store.reserve(name)?;
    let mut foreign = Pane::foreign(context, &server.snapshot, info);
    let _lock = foreign.lock_for_command()?;
    let is_idle = await_prompt(&mut foreign)?;
    let snapshot = context.endpoint.tmux.snapshot(&[])?;
    let info = snapshot.pane(id).ok_or_else(|| foreign.dead())?;
    if let Some(current) = &info.terminal {
        return Err(exists(format!("{id} is the terminal {current} already")));
    } else if reservation.is_none()
        || snapshot
            .panes
            .iter()
            .any(|other| other.terminal.as_ref() == Some(name))
    {
        return Err(exists(format!("the name {name} is in use")));
    } else if info.piped {
        let message = format!("{id} is piped to another program, and a pane has only one pipe");
        let hint = foreign
            .hint("run")
            .example("COMMAND")
            .because("works beside that pipe");
        return Err(Error::new(ErrorKind::Busy, message).with_hint(hint));
    }
    let journal = store.fresh_journal(name);
    let had_journal = journal.dir().exists();
    store.retire(name)?;
    let option = ["set-option", "-p", "-t", id.as_str()];
    let convert = || {
        server.apply(Script::of(option).args([NAME_OPTION, name.as_str()]))?;
        describe(context, &journal, name, info)?;
        let mut pane = Pane::connect(context.terminal(name.as_str())?)?;
        let keyboard = Keyboard::take(&mut pane)?;
        take_over(&mut pane, &keyboard, is_idle).map(|()| pane)
    };
    convert().inspect_err(|_| {
        let unname = Script::of(option).args(["-u", NAME_OPTION]);
        let _ = server.apply(unname.then(["pipe-pane", "-t", id.as_str()]));
        let _ = fs::remove_dir_all(journal.dir());
        if had_journal {
            let _ = fs::rename(store.archive(name).dir(), journal.dir());
        }
    })
}

/// Gives a recorder to a terminal that has none: an adopted pane, or one of pairmux 0.5.2's. If it
/// is idle, its shell gets our hooks too. 0.5.2 can still drive it afterwards.
pub fn take_over(pane: &mut Pane, keyboard: &Keyboard, is_idle: bool) -> Result<()> {
    let shell = pane.leader().ok_or_else(|| pane.dead())?;
    let dialect = Dialect::of_interactive(&shell).filter(|_| !pane.is_program());
    let mut terminal = pane.require_recording()?.terminal.clone();
    terminal.meta.pane_id = terminal.pane_id()?.to_string();
    terminal.meta.token = Some(Terminal::fresh_token()?);
    terminal.meta.leader = Some(shell.id());
    terminal.meta.server = sys::process(shell.parent).map(|server| server.id());
    terminal.meta.mode = dialect.map_or(Mode::Sentinel, |_| Mode::Hooks);
    terminal
        .attach_recorder(Continuity::Unbroken)?
        .ok_or_else(|| terminal.dead())?;
    terminal.journal.write_meta(&terminal.meta)?;
    *pane = Pane::connect(terminal)?;
    dialect.filter(|_| is_idle).map_or(Ok(()), |dialect| {
        keyboard.install_hooks(pane, dialect, Resume::Nothing)
    })
}

/// Starts the journal of a terminal that has neither a recorder nor hooks yet.
fn describe(context: &Context, journal: &Journal, name: &Name, info: &PaneInfo) -> Result<()> {
    let leader = sys::process(info.pid);
    let shell = leader.filter(|leader| Dialect::of_interactive(leader).is_some());
    private_dir(journal.dir())?;
    journal.raw_for_writing().map_err(anyhow::Error::from)?;
    journal
        .index()
        .append(&Event::now(Kind::Created).with_text(name.as_str()))?;
    Ok(journal.write_meta(&Meta {
        name: name.to_string(),
        pane_id: info.pane.to_string(),
        tty: info.tty.clone(),
        shell: shell.map(|shell| shell.name).unwrap_or_default(),
        mode: Mode::Sentinel,
        socket: context.endpoint.socket().to_string(),
        created_at: jiff::Timestamp::now(),
        size: Size::new(info.width, info.height).unwrap_or_default(),
        cwd: Some(info.cwd.clone()),
        journal_limit: super::open::journal_limit(journal, None).0,
        ..Meta::default()
    })?)
}
