//! Running one command in a foreign pane, with nothing installed there.
//!
//! A pane with no pipe gets one for the length of the command, and the output is exact. A pane has
//! room for only one pipe, so where the user has theirs the command is followed on the screen
//! instead, between marks of concealed text.

mod pipe;
mod run;

pub use run::{await_prompt, run_in_foreign_pane};

use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use self::pipe::Pipe;
use super::pane::{CONCEALED_MARK, capture_lines};
use crate::core::{Cancel, Followed, Output, Pane, Terminal};
use crate::model::Result;
use crate::shell::nested::Exchange;
use crate::text::Limits;
use crate::tmux::{Capture, PaneInfo, Script};

/// The token is new for each command, so each is the first.
const COMMAND_ID: u64 = 1;
/// The scrollback in which each poll seeks the end mark, after which only a prompt should follow.
const RECENT_ROWS: usize = 200;

/// How far the exchange with the shell has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ExchangeStage {
    Asked,
    Ready,
    Started,
    Ended(i32),
}

/// A foreign pane with the means to see one command's marks and output.
struct Tap<'a> {
    pane: &'a mut Pane,
    info: PaneInfo,
    token: String,
    limits: Limits,
    stage: ExchangeStage,
    printed_at: Instant,
    pipe: Option<Pipe>,
    /// Without a pipe: what the pane showed at the last poll.
    shown: String,
}

impl<'a> Tap<'a> {
    fn open(pane: &'a mut Pane, limits: Limits) -> Result<Self> {
        let (token, info) = (
            Terminal::fresh_token()?,
            pane.info().cloned().unwrap_or_default(),
        );
        let open = || Pipe::open(&pane.context.endpoint.tmux, &info, &token, limits);
        let pipe = (!info.piped).then(open).transpose()?;
        Ok(Self {
            pane,
            info,
            token,
            limits,
            stage: ExchangeStage::Asked,
            printed_at: Instant::now(),
            pipe,
            shown: String::new(),
        })
    }

    /// What to type, with the marks that this tap can see.
    fn exchange(&self, command: &[u8], prompt: &str) -> Exchange {
        let columns = usize::from(self.info.width).max(1);
        if self.pipe.is_some() {
            return Exchange::new(command, &self.token, COMMAND_ID, prompt, columns);
        }
        let recast = |code: &str| {
            // `ready` is erased along with the echo before it, so it must not start a row.
            let line_end = if code.contains(";ready;") { "" } else { r"\n" };
            // The escape keeps the echo of this code from being a mark itself.
            let start = format!(r"\033[8m{}", CONCEALED_MARK.replace(':', r"\072"));
            code.replace(r"\033]7779;", &start)
                .replace(r"\007", &format!(r"]\033[28m{line_end}"))
        };
        Exchange::marked_by(command, &self.token, COMMAND_ID, (prompt, columns), recast)
    }

    /// How each of this command's marks ends.
    fn stamp(&self) -> String {
        format!(";pm={}.0.{COMMAND_ID}", self.token)
    }

    /// This command's marks in a capture: where each starts, and what it says.
    fn marks<'t>(&self, shown: &'t str) -> Vec<(usize, &'t str)> {
        let stamp = self.stamp();
        let fields = |at: usize| {
            shown[at + CONCEALED_MARK.len()..]
                .split_once(']')?
                .0
                .strip_suffix(&stamp)
        };
        Vec::from_iter(
            shown
                .match_indices(CONCEALED_MARK)
                .filter_map(|(at, _)| Some((at, fields(at)?))),
        )
    }

    /// The time since the pane was last seen to print.
    fn quiet(&self) -> Duration {
        self.printed_at.elapsed()
    }

    /// Takes in what the pane has printed.
    fn advance(&mut self) -> Result<()> {
        let Some(pipe) = &mut self.pipe else {
            return self.read_screen();
        };
        if pipe.read() {
            self.printed_at = Instant::now();
        }
        let progress = &pipe.tracker.progress;
        self.stage = match progress.typed {
            Some(command) => command
                .end
                .map_or(ExchangeStage::Started, |end| ExchangeStage::Ended(end.code)),
            None if progress.ready_for == COMMAND_ID => ExchangeStage::Ready,
            None => ExchangeStage::Asked,
        };
        if pipe.is_closed && !matches!(self.stage, ExchangeStage::Ended(_)) {
            self.pane.refresh()?;
            if self.pane.is_alive() {
                return Err(self
                    .pane
                    .busy("someone replaced its pipe, so the command's result is unknown"));
            }
        }
        Ok(())
    }

    fn read_screen(&mut self) -> Result<()> {
        let shown = self.pane.capture(Capture::Lines(RECENT_ROWS))?;
        let Some(shown) = shown.filter(|shown| *shown != self.shown) else {
            return Ok(());
        };
        self.stage = match (
            self.marks(&shown).pop().map(|(_, fields)| fields),
            self.stage,
        ) {
            (Some("ready"), _) => ExchangeStage::Ready,
            (None, ExchangeStage::Asked) => ExchangeStage::Asked,
            (fields, _) => {
                let code = fields.and_then(|fields| fields.strip_prefix("p;")?.parse().ok());
                code.map_or(ExchangeStage::Started, ExchangeStage::Ended)
            }
        };
        (self.shown, self.printed_at) = (shown, Instant::now());
        Ok(())
    }

    /// The command's output so far.
    fn finish(mut self) -> Result<Output> {
        let get_full = self.pane.scrollback_hint();
        if let Some(renderer) = self.pipe.as_mut().and_then(|pipe| pipe.renderer.take()) {
            return Ok(Output::of_cut(renderer.finish().finish(), get_full));
        }
        self.pane.refresh()?;
        // Scrollback does not lead up to the alternate screen.
        let is_full_screen = self.pane.is_full_screen();
        let whole = self.pane.capture(Capture::Lines(if is_full_screen {
            0
        } else {
            Capture::ALL
        }))?;
        let whole = whole.unwrap_or_else(|| self.shown.clone());
        let marks = self.marks(&whole);
        let at = |kind| Some(marks.iter().find(|(_, fields)| fields.starts_with(kind))?.0);
        let (begun, before_end) = (at("begin"), &whole[..at("p;").unwrap_or(whole.len())]);
        let after_begin = begun.and_then(|at| before_end.get(at..)?.split_once(']'));
        let text = capture_lines(after_begin.map_or(before_end, |(_, output)| output)).join("\n");
        let lost = "the start of the output is missing: it has left the pane's scrollback";
        Ok(Output {
            warning: (begun.is_none() && !is_full_screen).then(|| lost.into()),
            ..Output::of_text(&text, self.limits, get_full)
        })
    }
}

impl Followed for Tap<'_> {
    fn cancel(&self) -> Option<&Cancel> {
        // Until the shell has the whole command, a cancellation would leave it waiting for the rest.
        self.pane
            .cancel()
            .filter(|_| self.stage >= ExchangeStage::Started)
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        let open = self.pipe.iter().filter(|pipe| !pipe.is_closed);
        open.map(|pipe| PollFd::new(&pipe.fifo, PollFlags::IN))
            .collect()
    }

    fn next_poll(&self) -> Option<Instant> {
        self.pane.next_poll()
    }

    fn catch_up(&mut self, _: &[bool]) -> Result<()> {
        self.advance()
    }
}

impl Drop for Tap<'_> {
    fn drop(&mut self) {
        if self.pipe.as_ref().is_some_and(|pipe| !pipe.is_closed) {
            let unpipe = Script::of(["pipe-pane", "-t", self.info.pane.as_str()]);
            let _ = self.pane.context.endpoint.tmux.run(&unpipe);
        }
    }
}
