//! A pane that is one of our terminals: its journal, and the recorder that writes it.

use std::io;
use std::os::fd::AsFd;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use anyhow::Context as _;

use super::Pane;
use crate::core::{Check, Recording, Terminal, follow};
use crate::journal::Mode;
use crate::model::{CursorKeys, Error, ErrorKind, Hint, Result};
use crate::recorder;
use crate::recorder::{Checkpoint, Continuity, Link, RecorderState};
use crate::sys;
use crate::sys::Process;
use crate::tmux;

/// Nothing wakes the followers of a terminal that has no recorder, so they poll this often.
const UNRECORDED_POLL: Duration = Duration::from_millis(20);
/// Long enough for another caller to finish attaching a recorder on a loaded machine.
const ATTACH_TIMEOUT: Duration = Duration::from_secs(10);
/// The recorder tries a full disk again sooner than this.
const STALL_TIMEOUT: Duration = Duration::from_millis(300);
/// The least and the most time allowed for output to reach the log. A wait acts on its verdict,
/// while a listing has many terminals to get through.
const FOLLOWER_TRANSIT: (Duration, Duration) =
    (Duration::from_millis(8), Duration::from_millis(200));
const LISTING_TRANSIT: (Duration, Duration) =
    (Duration::from_micros(200), Duration::from_millis(10));

pub struct Recorded {
    pub recording: Recording,
    link: Option<Link>,
    checkpoint: Option<Checkpoint>,
    alive: bool,
}

impl Recorded {
    pub fn open(mut terminal: Terminal, connects: bool, warnings: &mut Vec<Hint>) -> Result<Self> {
        terminal.journal.pin();
        if connects && terminal.meta.mode != Mode::Unknown && !terminal.is_current() {
            return Err(terminal.dead());
        }
        // The link comes first, so that nothing can happen unannounced after the files are read.
        let link = connects.then(|| terminal.connect()).transpose()?.flatten();
        let has_token = terminal.meta.token.is_some();
        let checkpoint = has_token
            .then(|| Checkpoint::open(&terminal.journal))
            .flatten();
        let state = checkpoint.as_ref().and_then(Checkpoint::read);
        let mut recorded = Self {
            link: link.filter(|_| {
                state
                    .as_ref()
                    .is_none_or(|state| terminal.is_served_by(state))
            }),
            checkpoint,
            alive: has_token || terminal.tmux_pane()?.is_some(),
            recording: Recording::open(terminal, state.map(|state| state.progress))?,
        };
        let lacks_recorder = recorded.link.is_none() && (connects || !recorded.has_recorder());
        if has_token && lacks_recorder && recorded.is_alive() {
            recorded.reattach(warnings)?;
            recorded.refresh()?;
        }
        Ok(recorded)
    }

    fn has_recorder(&self) -> bool {
        self.checkpoint
            .as_ref()
            .is_some_and(Checkpoint::has_recorder)
    }

    /// The recorder has gone: either the pane went with it, or it needs another.
    fn reattach(&mut self, warnings: &mut Vec<Hint>) -> Result<()> {
        let terminal = &self.recording.terminal;
        self.link = match self
            .leader()
            .map(|_| terminal.attach_recorder(Continuity::Broken))
        {
            // A recorder that cannot be reached still writes the journal, which can be polled.
            Some(Err(error)) if error.kind == ErrorKind::Unreachable && self.has_recorder() => None,
            attached => attached.transpose()?.flatten(),
        };
        self.alive = self.link.is_some() || self.has_recorder();
        let warning = Hint::from(
            "the terminal's recorder had stopped and is running again; output from meanwhile may be missing",
        );
        if self.link.is_some() && !warnings.contains(&warning) {
            warnings.push(warning);
        }
        self.checkpoint = Checkpoint::open(&terminal.journal);
        Ok(())
    }

    pub fn refresh(&mut self) -> Result<()> {
        if self.alive && self.link.is_none() {
            self.alive = self.has_recorder() || self.leader().is_some();
        }
        self.recording.refresh()
    }

    pub fn is_alive(&self) -> bool {
        self.alive && self.recording.progress().exit.is_none()
    }

    pub fn leader(&self) -> Option<Process> {
        let terminal = &self.recording.terminal;
        match terminal.meta.leader {
            Some(leader) => leader.find(),
            None => sys::process(terminal.tmux_pane().ok()??.pid),
        }
    }

    pub fn has_link(&self) -> bool {
        self.link.is_some()
    }

    pub fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        self.link.as_ref().map(Link::as_fd)
    }

    pub fn wake_on_output(&self) {
        self.link
            .iter()
            .for_each(|link| link.wake_beyond(self.recording.position()));
    }

    pub fn take_wake_ups(&mut self, warnings: &mut Vec<Hint>) -> Result<()> {
        match self.link.as_ref().is_some_and(Link::drain) {
            true => Ok(()),
            false => self.reattach(warnings),
        }
    }

    pub fn poll_interval(&self) -> Option<Duration> {
        (self.is_alive() && self.link.is_none()).then_some(UNRECORDED_POLL)
    }

    /// The encoding of the arrow keys, if a recorder has been following the program's requests.
    pub fn cursor_keys(&self) -> Option<CursorKeys> {
        self.link.as_ref()?;
        Some(match self.recording.progress().modes.application_keys {
            true => CursorKeys::Application,
            false => CursorKeys::Normal,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let sent = self.link.iter().try_for_each(|link| link.send(bytes));
        self.refresh()?;
        sent.map_err(|error| self.unconfirmed(error))
    }

    pub fn write_unconfirmed(&self, bytes: &[u8]) -> Result<()> {
        let sent = self.link.iter().try_for_each(|link| link.type_bytes(bytes));
        sent.map_err(|error| self.unconfirmed(error))
    }

    fn unconfirmed(&self, error: io::Error) -> Error {
        let terminal = &self.recording.terminal;
        if !self.is_alive() || self.leader().is_none() {
            return terminal.dead();
        }
        let message = format!(
            "the recorder did not confirm the input, which may or may not have arrived: {error}"
        );
        Error::new(ErrorKind::Unreachable, message).with_hint(terminal.hint("peek"))
    }

    /// Whether the log holds all that the terminal had printed when its job was last probed.
    ///
    /// The kernel shows a job blocked before its last output has come through tmux. That output
    /// may be its question, or the shell's mark that it has ended.
    pub fn is_caught_up(&self) -> bool {
        self.is_caught_up_within(match self.has_link() {
            true => FOLLOWER_TRANSIT,
            false => LISTING_TRANSIT,
        })
    }

    /// The same, when the log already ends with what the job was expected to print last.
    pub fn has_nothing_in_transit(&self) -> bool {
        self.is_caught_up_within(LISTING_TRANSIT)
    }

    fn is_caught_up_within(&self, (least, most): (Duration, Duration)) -> bool {
        let server = self.leader().map(|leader| leader.parent);
        let recorder = self
            .checkpoint
            .as_ref()
            .and_then(Checkpoint::read)
            .map(|state| state.pid);
        let carriers = || server.into_iter().chain(recorder).filter_map(sys::process);
        if carriers().any(|carrier| carrier.stopped) {
            return false;
        }
        let (began, mut is_first) = (Instant::now(), true);
        let caught_up = follow(&mut &self.recording.terminal.context, began + most, |_| {
            let in_transit =
                std::mem::take(&mut is_first) || carriers().any(|carrier| carrier.runnable);
            Ok(match self.recording.is_behind() {
                true => Check::Holds(false),
                false if in_transit => Check::again_in(least),
                false => Check::Holds(true),
            })
        });
        caught_up.is_ok_and(|caught_up| caught_up != Some(false))
    }
}

impl Pane {
    /// Fails if the recorder cannot write, since the journal then falls behind the terminal.
    pub fn require_working_recorder(&mut self) -> Result<()> {
        let failure = |pane: &Self| pane.recorded()?.checkpoint.as_ref()?.read()?.stalled;
        follow(self, Instant::now() + STALL_TIMEOUT, |pane| {
            Ok(failure(pane).map_or(Check::Holds(()), |_| Check::on_change()))
        })?;
        let Some(number) = failure(self).filter(|_| self.is_alive()) else {
            return Ok(());
        };
        let error = anyhow::Error::from(io::Error::from_raw_os_error(number));
        Err(error
            .context(format!("the output of {} cannot be recorded", self.label))
            .into())
    }
}

impl Terminal {
    /// Whether a recorder is writing its journal.
    pub(in crate::core) fn has_recorder(&self) -> bool {
        Checkpoint::open(&self.journal).is_some_and(|checkpoint| checkpoint.has_recorder())
    }

    /// Whether this build can talk to a recorder, and that recorder can cope with the log as it is.
    fn is_served_by(&self, state: &RecorderState) -> bool {
        let is_whole = || {
            self.journal
                .raw_stat()
                .is_some_and(|(_, len)| len >= state.progress.scanned)
        };
        state.is_compatible() && (state.repairs || is_whole())
    }

    /// Starts a recorder, unless another caller just has. `None` if the pane has gone.
    pub(in crate::core) fn attach_recorder(&self, continuity: Continuity) -> Result<Option<Link>> {
        let (Some(token), Some(leader)) = (&self.meta.token, self.meta.leader) else {
            return Ok(None);
        };
        let endpoint = &self.context.endpoint;
        let _turn = self
            .context
            .lock(&self.journal.file("attach.lock"), ATTACH_TIMEOUT)?;
        let state = Checkpoint::open(&self.journal).and_then(|checkpoint| checkpoint.read());
        if let Some(link) = self
            .connect()?
            .filter(|_| state.is_none_or(|state| self.is_served_by(&state)))
        {
            return Ok(Some(link));
        }
        let panes = endpoint.tmux.panes()?;
        let Some(pane) = panes
            .iter()
            .find(|pane| pane.pid == leader.pid && !pane.dead)
        else {
            return self
                .meta
                .live_leader()
                .map_or(Ok(None), |_| Err(self.on_lost_server()));
        };
        let socket = endpoint.runtime.socket(token)?;
        endpoint.runtime.forget(token);
        let command = recorder::command(
            &self.journal,
            &socket,
            token,
            continuity,
            self.meta.journal_limit,
        );
        let command = command.context("cannot find the pairmux binary")?;
        tmux::unless_gone(endpoint.tmux.pipe(&pane.id, &command))?;
        let lives = || sys::process(leader.pid).is_some();
        match Link::connect_soon(&socket, lives) {
            Err(_) if !lives() => Ok(None),
            link => link.map(Some).map_err(|error| {
                self.unreachable(format!("its recorder does not answer: {error}"))
            }),
        }
    }
}
