//! A foreign pane. It has no recorder and no marks, so all that is known of it comes from the kernel
//! and from tmux.

use std::time::{Duration, Instant};

use super::{Backing, Pane, ScreenDiff};
use crate::core::Context;
use crate::core::recording::INPUT_IN_FLIGHT;
use crate::model::{PaneId, Result};
use crate::status::PaneStatus;
use crate::sys;
use crate::sys::{Process, ProcessId};
use crate::tmux::{Capture, PaneInfo, ServerSnapshot};

/// Nothing announces a change in such a pane, so it is polled: soon at first, and then less often.
const POLL: (Duration, Duration) = (Duration::from_millis(3), Duration::from_millis(200));
/// The scrollback that each poll reads while new output matters, to catch what has left the screen.
const FOLLOWED_ROWS: usize = 2000;

pub struct Polled {
    pub info: PaneInfo,
    /// The life of the server that `info` is from.
    generation: String,
    leader: Option<ProcessId>,
    is_gone: bool,
    /// The rows of scrollback that each poll reads.
    scrollback: usize,
    /// The text and the styled screen of the last poll, if it read them.
    pub captured: Option<(String, String)>,
    /// When the text was last seen to change, or the time by which input should have changed it.
    changed_at: Option<Instant>,
    polled_since: Instant,
    /// The lines that were there before the output of interest.
    baseline: ScreenDiff,
}

impl Polled {
    pub fn new(snapshot: &ServerSnapshot, info: &PaneInfo) -> Self {
        Self {
            info: info.clone(),
            generation: snapshot.generation.clone(),
            leader: sys::process(info.pid).map(|leader| leader.id()),
            is_gone: false,
            scrollback: 0,
            captured: None,
            changed_at: None,
            polled_since: Instant::now(),
            baseline: ScreenDiff::default(),
        }
    }

    pub fn captures(&self) -> [(PaneId, Capture); 2] {
        Pane::captures_of(&self.info.pane, self.scrollback)
    }

    pub fn refresh(&mut self, context: &Context) -> Result<()> {
        self.update(&context.endpoint.tmux.snapshot(&self.captures())?);
        Ok(())
    }

    /// Takes in a snapshot that has this pane's [`Polled::captures`].
    pub fn update(&mut self, snapshot: &ServerSnapshot) {
        let is_same_life =
            |info: &&PaneInfo| snapshot.generation == self.generation && info.pid == self.info.pid;
        let Some(info) = snapshot.pane(&self.info.pane).filter(is_same_life) else {
            self.is_gone = true;
            return;
        };
        let [text, styled] = self
            .captures()
            .map(|(pane, form)| snapshot.screen(&pane, form).unwrap_or_default().to_owned());
        if self
            .captured
            .as_ref()
            .is_some_and(|(before, _)| *before != text)
        {
            self.changed_at = Some(Instant::now());
        }
        (self.info, self.captured) = (info.clone(), Some((text, styled)));
    }

    pub fn is_alive(&self) -> bool {
        !self.is_gone && !self.info.dead
    }

    pub fn leader(&self) -> Option<Process> {
        self.leader.filter(|_| self.is_alive())?.find()
    }

    /// Notes that input is on its way.
    pub fn expect_change(&mut self) {
        self.polled_since = Instant::now();
        self.changed_at = Some(self.polled_since + INPUT_IN_FLIGHT);
    }

    /// tmux counts activity only in whole seconds and for whole windows, so our own polls say more.
    pub fn quiet(&self) -> Duration {
        let millis = jiff::Timestamp::now().as_millisecond() - (self.info.activity + 1) * 1000;
        let by_tmux = Duration::from_millis(millis.try_into().unwrap_or(0));
        self.changed_at
            .map_or(by_tmux.max(self.polled_since.elapsed()), |at| at.elapsed())
    }

    pub fn poll_interval(&self) -> Duration {
        (self.polled_since.elapsed() / 8).clamp(POLL.0, POLL.1)
    }

    fn lines(&self) -> Vec<String> {
        screen_lines(self.captured.as_ref().map_or("", |(text, _)| text))
    }
}

/// What only a foreign pane has. For a terminal these do nothing.
impl Pane {
    /// What to ask tmux for, so that [`Pane::update`] finds it. `rows` are those of scrollback.
    pub fn captures_of(pane: &PaneId, rows: usize) -> [(PaneId, Capture); 2] {
        [Capture::Lines(rows), Capture::Screen].map(|form| (pane.clone(), form))
    }

    /// What tmux last said of the pane.
    pub fn info(&self) -> Option<&PaneInfo> {
        self.polled().map(|polled| &polled.info)
    }

    /// Refreshes the pane from a snapshot that several panes share. Returns the pane's lines.
    pub fn update(&mut self, snapshot: &ServerSnapshot, rows: usize) -> Vec<String> {
        let Backing::Polled(polled) = &mut self.backing else {
            return Vec::new();
        };
        polled.scrollback = rows;
        polled.update(snapshot);
        polled.lines()
    }

    /// Makes what the pane shows now the start of [`Pane::new_lines`].
    pub(super) fn start_diff(&mut self) -> Result<()> {
        if let Backing::Polled(polled) = &mut self.backing {
            (polled.scrollback, polled.captured) = (FOLLOWED_ROWS, None);
            polled.refresh(&self.context)?;
        }
        let takes_input = self.observe()?.status != PaneStatus::Running;
        if let Backing::Polled(polled) = &mut self.backing {
            polled
                .baseline
                .advance(polled.lines(), polled.info.mid_line, takes_input);
        }
        Ok(())
    }

    /// The lines that have appeared since [`Pane::start_output`], less the echo of input.
    pub fn new_lines(&self, status: PaneStatus) -> Vec<String> {
        let diff = |polled: &Polled| {
            polled.baseline.clone().advance(
                polled.lines(),
                polled.info.mid_line,
                status == PaneStatus::Idle,
            )
        };
        self.polled()
            .map(|polled| diff(polled).output)
            .unwrap_or_default()
    }

    pub(super) fn polled(&self) -> Option<&Polled> {
        match &self.backing {
            Backing::Polled(polled) => Some(polled),
            Backing::Recorded(_) => None,
        }
    }
}

/// How a mark of `mux run` starts in a pane that it could not pipe.
pub const CONCEALED_MARK: &str = "[pairmux:";

/// The lines of a capture as they are, without the blank rows under the last.
pub fn capture_lines(capture: &str) -> Vec<&str> {
    capture.trim_end().lines().map(str::trim_end).collect()
}

/// The same, without the concealed marks of `mux run`.
pub fn screen_lines(capture: &str) -> Vec<String> {
    let visible = |line: &str| {
        let mark = line
            .split_once(CONCEALED_MARK)
            .and_then(|(before, rest)| Some((before, rest.split_once(']')?)));
        match mark.filter(|(_, (fields, _))| fields.contains(";pm=")) {
            Some(("", (_, ""))) => None,
            Some((before, (_, after))) => Some([before, after].concat()),
            None => Some(line.to_owned()),
        }
    };
    capture_lines(capture)
        .into_iter()
        .filter_map(visible)
        .collect()
}
