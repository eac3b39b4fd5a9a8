//! The handle on a pane. It is bound to one life of that pane, and never moves on to another that
//! gets its name or its id.

mod agent;
mod asked;
mod evidence;
mod history;
mod kernel;
mod notes;
mod polled;
mod recorded;
mod repl;
mod screen;
mod screen_diff;
mod shell;

pub use agent::{foreground_programs, program_of};
pub use evidence::observe_all;
pub use polled::{CONCEALED_MARK, capture_lines, screen_lines};
pub use screen_diff::ScreenDiff;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use self::polled::Polled;
use self::recorded::Recorded;
use crate::core::{
    Cancel, Check, CommandSpan, Context, Followed, Keyboard, Recording, Terminal, follow,
};
use crate::journal::{Ended, Journal};
use crate::model::{CursorKeys, Error, ErrorKind, Hint, PaneId, Result};
use crate::status::SETTLE;
use crate::sys::{LineMode, Process, Tty};
use crate::tmux;
use crate::tmux::{Capture, PaneInfo, ServerSnapshot};

/// A program can start to read without printing anything, and the kernel tells nobody. So a busy
/// pane is probed at least this often.
const SLOWEST_PROBE: Duration = Duration::from_millis(500);

/// A pane, as of the last [`Pane::refresh`].
pub struct Pane {
    /// The caller, at the layer that holds the pane.
    pub context: Context,
    /// Things that the reply should mention.
    pub warnings: Vec<Hint>,
    label: String,
    backing: Backing,
    /// An observation has taken in changes, so checks that came before it have to be repeated.
    has_unseen_changes: bool,
}

enum Backing {
    /// One of our terminals, known by its journal.
    Recorded(Box<Recorded>),
    /// A foreign pane, known only by asking tmux.
    Polled(Box<Polled>),
}

impl Pane {
    /// A terminal, for one observation. This wakes no other process.
    pub fn open(terminal: Terminal) -> Result<Self> {
        Self::of_terminal(terminal, false)
    }

    /// A terminal, with a link to its recorder, which wakes [`follow`](super::follow) and takes input.
    pub fn connect(terminal: Terminal) -> Result<Self> {
        Self::of_terminal(terminal, true)
    }

    fn of_terminal(terminal: Terminal, connects: bool) -> Result<Self> {
        let (context, label) = (terminal.context.clone(), terminal.label().into());
        let mut warnings = Vec::new();
        let recorded = Recorded::open(terminal, connects, &mut warnings)?;
        if tmux::are_sockets_forbidden() && recorded.is_alive() {
            warnings.push(super::sandbox::ONLY_THE_JOURNAL.into());
        }
        Ok(Self {
            context,
            label,
            backing: Backing::Recorded(recorded.into()),
            warnings,
            has_unseen_changes: false,
        })
    }

    /// A pane that is not one of our terminals.
    pub fn foreign(context: &Context, snapshot: &ServerSnapshot, info: &PaneInfo) -> Self {
        Self {
            context: context.clone(),
            warnings: Vec::new(),
            has_unseen_changes: false,
            label: context.label(&info.pane),
            backing: Backing::Polled(Polled::new(snapshot, info).into()),
        }
    }

    /// What the caller calls it: a terminal's path, or a foreign pane's id.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its journal, if it is one of our terminals.
    pub fn recording(&self) -> Option<&Recording> {
        self.recorded().map(|recorded| &recorded.recording)
    }

    /// The same, for something that cannot be done without a journal.
    pub fn require_recording(&self) -> Result<&Recording> {
        self.recording()
            .ok_or_else(|| self.context.not_a_terminal(&self.label))
    }

    pub fn recording_mut(&mut self) -> Option<&mut Recording> {
        match &mut self.backing {
            Backing::Recorded(recorded) => Some(&mut recorded.recording),
            Backing::Polled(_) => None,
        }
    }

    pub fn terminal(&self) -> Option<&Terminal> {
        self.recording().map(|recording| &recording.terminal)
    }

    fn recorded(&self) -> Option<&Recorded> {
        match &self.backing {
            Backing::Recorded(recorded) => Some(recorded),
            Backing::Polled(_) => None,
        }
    }

    pub fn id(&self) -> Result<PaneId> {
        match &self.backing {
            Backing::Recorded(recorded) => recorded.recording.terminal.pane_id(),
            Backing::Polled(polled) => Ok(polled.info.pane.clone()),
        }
    }

    /// Takes in whatever has happened.
    pub fn refresh(&mut self) -> Result<()> {
        match &mut self.backing {
            Backing::Recorded(recorded) => recorded.refresh(),
            Backing::Polled(polled) => polled.refresh(&self.context),
        }
    }

    pub fn is_alive(&self) -> bool {
        match &self.backing {
            Backing::Recorded(recorded) => recorded.is_alive(),
            Backing::Polled(polled) => polled.is_alive(),
        }
    }

    pub fn require_alive(&self) -> Result<()> {
        self.is_alive().then_some(()).ok_or_else(|| self.dead())
    }

    /// Whether it runs a program in place of a shell.
    pub fn is_program(&self) -> bool {
        self.terminal()
            .is_some_and(|terminal| terminal.meta.is_program())
    }

    /// The exit code of a terminal's shell or program, once it has one.
    pub fn exit_code(&self) -> Option<i32> {
        Some(self.recording()?.progress().exit?.code)
    }

    /// The pane's first process.
    pub fn leader(&self) -> Option<Process> {
        match &self.backing {
            Backing::Recorded(recorded) => recorded.leader(),
            Backing::Polled(polled) => polled.leader(),
        }
    }

    /// The pane's tty, while it lives. Afterwards the device goes to another pane.
    pub fn tty(&self) -> Option<Tty> {
        let path = match &self.backing {
            Backing::Recorded(recorded) => &recorded.recording.terminal.meta.tty,
            Backing::Polled(polled) => &polled.info.tty,
        };
        self.is_alive().then(|| Tty::open(path))?
    }

    pub fn line_mode(&self) -> Option<LineMode> {
        self.tty()?.line_mode()
    }

    /// The time since the pane last printed anything or was given input.
    pub fn quiet(&self) -> Duration {
        match &self.backing {
            Backing::Recorded(recorded) => recorded.recording.quiet(),
            Backing::Polled(polled) => polled.quiet(),
        }
    }

    /// Whether a program has the alternate screen.
    pub fn is_full_screen(&self) -> bool {
        match &self.backing {
            Backing::Recorded(recorded) => {
                recorded.recording.progress().modes.full_screen.is_some()
            }
            Backing::Polled(polled) => polled.info.full_screen,
        }
    }

    /// What the pane shows, or `None` if it has gone.
    pub fn capture(&self, form: Capture) -> Result<Option<String>> {
        let Some(id) = self.id_in_tmux() else {
            return Ok(None);
        };
        let tmux = &self.context.endpoint.tmux;
        let captured = tmux::unless_gone(tmux.capture(&id, form).map(Some))?;
        let is_own = self.is_own_pane(captured.as_ref().and_then(|(pid, _)| *pid))?;
        Ok(captured.filter(|_| is_own).map(|(_, screen)| screen))
    }

    /// Its id, unless it is a dead terminal, whose id may be another pane's by now.
    fn id_in_tmux(&self) -> Option<PaneId> {
        let is_there = self.is_alive() || self.recorded().is_none();
        self.id().ok().filter(|_| is_there)
    }

    /// Whether the pane that tmux knows by our id, and whose first process has this pid, is this one.
    /// If not, this one has gone, or its server has lost its socket to another.
    fn is_own_pane(&self, pid: Option<i32>) -> Result<bool> {
        let own = match &self.backing {
            Backing::Recorded(recorded) => recorded
                .recording
                .terminal
                .meta
                .leader
                .map(|leader| leader.pid),
            Backing::Polled(polled) => Some(polled.info.pid),
        };
        match self.terminal() {
            _ if own.is_none_or(|own| Some(own) == pid) => Ok(pid.is_some()),
            Some(terminal) if terminal.meta.live_leader().is_some() => {
                Err(terminal.on_lost_server())
            }
            _ => Ok(false),
        }
    }

    /// Where a coding agent's hooks leave their report for this pane.
    pub fn report_journal(&self) -> Journal {
        match &self.backing {
            Backing::Recorded(recorded) => recorded.recording.terminal.journal.clone(),
            Backing::Polled(polled) => self
                .context
                .endpoint
                .store
                .pane_journal(polled.info.pane.as_str()),
        }
    }

    /// The file of one of the pane's locks. `None` for a terminal whose directory is gone.
    pub fn lock_file(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(match self.terminal() {
            Some(terminal) => terminal
                .journal
                .dir()
                .exists()
                .then(|| terminal.journal.file(name)),
            None => Some(
                self.context
                    .endpoint
                    .store
                    .lock_file(&format!("{}.{name}", self.id()?))?,
            ),
        })
    }

    /// Makes this moment the start of the output and the commands that matter. Returns its offset
    /// in a terminal's log.
    pub fn start_output(&mut self) -> Result<u64> {
        let Some(recording) = self.recording_mut() else {
            return self.start_diff().map(|()| 0);
        };
        recording.forget_earlier_commands();
        Ok(recording.progress().scanned)
    }

    /// Asks to be woken by any further output, and not only by marks.
    pub fn wake_on_output(&self) {
        self.recorded()
            .iter()
            .for_each(|recorded| recorded.wake_on_output());
    }

    /// When to probe for a question again: once output has settled, and then ever less often.
    pub fn next_probe(&self) -> Instant {
        let quiet = self.quiet();
        let delay = match SETTLE.checked_sub(quiet) {
            Some(left) => self.await_reply().map_or(left, |soon| soon.min(left)),
            None => {
                self.wake_on_output();
                (quiet / 4).min(SLOWEST_PROBE)
            }
        };
        Instant::now() + delay
    }

    /// Waits up to `timeout` for something that marks or output make true. Returns `false` if it
    /// did not happen, or the terminal ended first.
    pub fn await_recorded(
        &mut self,
        timeout: Duration,
        holds: impl Fn(&Recording) -> bool,
    ) -> Result<bool> {
        let held = follow(self, Instant::now() + timeout, |pane| {
            let held = holds(pane.require_recording()?);
            if held || !pane.is_alive() {
                return Ok(Check::Holds(held));
            }
            pane.wake_on_output();
            Ok(Check::on_change())
        })?;
        Ok(held == Some(true))
    }

    /// Records that the caller is getting this result, so that no later wait returns it again.
    pub fn mark_reported(&mut self, span: &CommandSpan) {
        self.forget_question();
        let index = self.terminal().map(|terminal| terminal.journal.index());
        if let Some(Err(error)) = index
            .zip(span.id)
            .map(|(index, id)| index.append_reported(id))
        {
            self.warn(format!(
                "a later wait may return this result again: {error:#}"
            ));
        }
    }

    pub fn warn(&mut self, warning: impl Into<Hint>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// `pairmux VERB LABEL`
    pub fn hint(&self, verb: &str) -> Hint {
        self.context.hints.command([verb, self.label()])
    }

    /// The command that prints a pane's whole scrollback.
    pub fn scrollback_hint(&self) -> Hint {
        self.context.hints.command([
            "mux",
            "capture",
            self.label(),
            "--lines",
            "100000",
            "--max-bytes",
            "0",
        ])
    }

    pub fn dead(&self) -> Error {
        let Some(terminal) = self.terminal() else {
            return Error::new(
                ErrorKind::Dead,
                format!("the program in {} has ended", self.label),
            )
            .with_hint(self.context.hints.command(["mux", "capture", self.label()]));
        };
        match self.ended() {
            Some(Ended::Lost) => terminal.dead().with_hint(self.restore_hint()),
            _ => terminal.dead(),
        }
    }

    pub fn busy(&self, why: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Busy, format!("{} is busy: {why}", self.label))
            .with_hint(self.hint("peek"))
    }

    /// The encoding of the arrow keys that the pane's program expects.
    pub(super) fn cursor_keys(&self) -> Result<CursorKeys> {
        match self.recorded().and_then(Recorded::cursor_keys) {
            Some(keys) => Ok(keys),
            None => Ok(self.context.endpoint.tmux.cursor_keys(&self.id()?)?),
        }
    }

    /// Types `bytes`, and returns once tmux has them. Only a [`Keyboard`] can call this.
    pub(super) fn write(&mut self, _: &Keyboard, bytes: &[u8]) -> Result<()> {
        match &mut self.backing {
            Backing::Recorded(recorded) if recorded.has_link() => return recorded.write(bytes),
            Backing::Recorded(_) => {}
            Backing::Polled(polled) => polled.expect_change(),
        }
        if self.recorded().is_some() && self.capture(Capture::PlainScreen)?.is_none() {
            return Err(self.dead());
        }
        Ok(self.context.endpoint.tmux.type_bytes(&self.id()?, bytes)?)
    }

    /// The same without waiting for the recorder's word, for input whose effect is awaited anyway.
    pub(super) fn write_unconfirmed(&mut self, keyboard: &Keyboard, bytes: &[u8]) -> Result<()> {
        match self.recorded().filter(|recorded| recorded.has_link()) {
            Some(recorded) => recorded.write_unconfirmed(bytes),
            None => self.write(keyboard, bytes),
        }
    }
}

impl Followed for Pane {
    fn cancel(&self) -> Option<&Cancel> {
        self.context.cancel.as_ref()
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        let link = self.recorded().and_then(Recorded::wake_source);
        Vec::from_iter(link.map(|link| PollFd::from_borrowed_fd(link, PollFlags::IN)))
    }

    fn next_poll(&self) -> Option<Instant> {
        let interval = match &self.backing {
            _ if self.has_unseen_changes => Duration::ZERO,
            Backing::Recorded(recorded) => recorded.poll_interval()?,
            Backing::Polled(polled) => polled.poll_interval(),
        };
        Some(Instant::now() + interval)
    }

    fn catch_up(&mut self, woken: &[bool]) -> Result<()> {
        self.has_unseen_changes = false;
        if let (Backing::Recorded(recorded), [true]) = (&mut self.backing, woken) {
            recorded.take_wake_ups(&mut self.warnings)?;
        }
        self.refresh()
    }
}
