//! Turning parts of the raw log into text.

use std::ops::{ControlFlow, Range};

use super::{CommandSpan, NO_CODE, Recording};
use crate::model::{Error, ErrorKind, Hint, Result, Size};
use crate::text::{Cut, Excerpt, Limits, Renderer, Sink};

/// The raw bytes behind `peek`.
const RECENT_WINDOW: u64 = 64 << 10;
/// How far a window's start may move to begin with a whole line.
const LINE_SLACK: u64 = 4096;

/// Text from a pane, cut to the caller's limits.
pub struct Output {
    pub cut: Cut,
    /// The command that prints what was cut.
    pub get_full: Hint,
    /// Where it ends, for a later `--since`. Only a terminal has cursors.
    pub cursor: Option<String>,
    /// Why some of the text may be missing, apart from the cut.
    pub warning: Option<Hint>,
}

impl Output {
    /// Text that is not from the log, such as a screen or an agent's reply.
    pub fn of_text(text: &str, limits: Limits, get_full: Hint) -> Self {
        Self::of_cut(Excerpt::of(text, limits), get_full)
    }

    /// The same, but unchanged if it fits in `bytes`, down to its blank lines.
    pub fn verbatim(text: &str, bytes: usize, get_full: Hint) -> Self {
        match text.len() <= bytes {
            true => Self::of_cut(
                Cut {
                    text: text.into(),
                    ..Cut::default()
                },
                get_full,
            ),
            false => Self::of_text(text, Limits::tail(usize::MAX, bytes), get_full),
        }
    }

    pub fn of_cut(cut: Cut, get_full: Hint) -> Self {
        Self {
            cut,
            get_full,
            cursor: None,
            warning: None,
        }
    }

    pub fn with_get_full(self, get_full: Hint) -> Self {
        Self { get_full, ..self }
    }
}

impl Recording {
    /// A renderer for the bytes from `offset` on.
    pub fn renderer<S: Sink>(&self, offset: u64, size: Option<Size>, sink: S) -> Renderer<S> {
        let mut renderer = Renderer::new(size.unwrap_or(self.terminal.meta.size), sink);
        if self
            .progress()
            .modes
            .full_screen
            .is_some_and(|since| since < offset)
        {
            renderer.start_on_alternate_screen();
        }
        renderer
    }

    /// Feeds `range` to a renderer, until its sink has had enough.
    pub fn feed<S: Sink>(&self, renderer: &mut Renderer<S>, range: Range<u64>) -> Result<()> {
        Ok(self.raw.read(self.kept_part(range)?, |bytes| {
            renderer.feed(bytes);
            if renderer.sink().is_satisfied() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?)
    }

    pub fn render<S: Sink>(&self, range: Range<u64>, sink: S) -> Result<Renderer<S>> {
        let mut renderer = self.renderer(range.start, None, sink);
        self.feed(&mut renderer, range)?;
        Ok(renderer)
    }

    /// Renders `range` into `sink`, from which `cut` then takes the text.
    pub fn show_through<S: Sink>(
        &self,
        range: Range<u64>,
        size: Option<Size>,
        sink: S,
        cut: impl FnOnce(S) -> Excerpt,
    ) -> Result<Output> {
        let mut renderer = self.renderer(range.start, size, sink);
        self.feed(&mut renderer, range.clone())?;
        Ok(self.finish_output(renderer, range, cut))
    }

    pub fn show(&self, range: Range<u64>, size: Option<Size>, limits: Limits) -> Result<Output> {
        self.show_through(range, size, Excerpt::new(limits), |excerpt| excerpt)
    }

    /// Where the last `window` bytes start, or the first whole line in them.
    pub fn window_start(&self, window: u64) -> Result<u64> {
        match self.position().saturating_sub(window) {
            0 => Ok(0),
            start => self.line_start_near(start),
        }
    }

    /// Where the next line starts, or `start` itself if that is far off.
    pub(super) fn line_start_near(&self, start: u64) -> Result<u64> {
        let newline = self
            .raw
            .find(b'\n', start..self.position().min(start + LINE_SLACK))?;
        Ok(newline.map_or(start, |newline| newline + 1))
    }

    /// The end of the log, reading at most `window` bytes.
    pub fn show_last(&self, window: u64, limits: Limits) -> Result<Output> {
        let (start, end) = (self.window_start(window)?, self.position());
        let mut output = self.show(start..end, None, limits)?;
        let dropped = self.dropped_in(0..end);
        output.cut.omitted_bytes += start.saturating_sub(dropped);
        output.cut.dropped_bytes = dropped;
        Ok(output.with_get_full(self.whole_log()))
    }

    pub fn show_recent(&self, limits: Limits) -> Result<Output> {
        self.show_last(RECENT_WINDOW, limits)
    }

    /// The output of a command, up to now if it has not ended.
    pub fn show_command(&self, span: &CommandSpan, limits: Limits) -> Result<Output> {
        self.require_intact(span)?;
        let output = self.show(span.output(self.position()), span.size, limits)?;
        Ok(output.with_get_full(self.log_of(span)))
    }

    /// Finishes a renderer that has been fed `range`.
    pub fn finish_output<S: Sink>(
        &self,
        renderer: Renderer<S>,
        range: Range<u64>,
        cut: impl FnOnce(S) -> Excerpt,
    ) -> Output {
        // A cursor inside a character or an escape sequence would spoil the text after it.
        let end = range
            .end
            .saturating_sub(renderer.unfinished())
            .max(range.start);
        Output {
            cut: Cut {
                dropped_bytes: self.dropped_in(range.clone()),
                ..cut(renderer.finish()).finish()
            },
            get_full: self.log_since(range.start),
            cursor: Some(self.terminal.cursor(end)),
            warning: self
                .doubt_about(range.start..end)
                .map(|why| format!("some of this output may be missing: {why}").into()),
        }
    }

    /// Why a part of the log may not be all that the terminal printed then.
    fn doubt_about(&self, range: Range<u64>) -> Option<&'static str> {
        let progress = self.progress();
        let is_lost = progress
            .lost
            .as_ref()
            .is_some_and(|lost| range.start <= lost.end && lost.start <= range.end);
        if is_lost || range.end > self.raw.len() {
            Some("the journal was cut short or deleted")
        } else if progress
            .gap
            .is_some_and(|gap| range.start < gap && gap <= range.end)
        {
            Some("for a while the terminal could not be recorded")
        } else {
            let late = progress
                .late
                .filter(|late| range.start <= *late && *late <= range.end);
            late.map(|_| "a process that the command left behind was still printing; peek shows the rest")
        }
    }

    /// Fails if the log no longer has a command's start mark where the index says that it is. The
    /// text there would then be some other output.
    pub fn require_intact(&self, span: &CommandSpan) -> Result<()> {
        const BELL: u8 = 7;
        let Some(command) = span
            .id
            .map(|id| self.terminal.journal.index().command(id))
            .transpose()?
            .flatten()
        else {
            return Ok(());
        };
        let has_mark = command.start.marked
            && command
                .end
                .is_some_and(|end| end.exit_code != Some(NO_CODE));
        let mark_end = span.output_at.saturating_sub(1)..span.output_at;
        if !has_mark
            || self.raw.find(BELL, mark_end)?.is_some()
            || span.output_at <= self.kept_from()
        {
            return Ok(());
        }
        let (id, code) = (
            command.start.cmd_id,
            span.end.map_or(NO_CODE, |end| end.code),
        );
        let message = format!(
            "command {id} exited with {code}, but its output is gone: the journal was cut short or overwritten"
        );
        Err(Error::new(ErrorKind::Stale, message).with_hint(self.terminal.hint("log")))
    }

    /// The cursor for everything that has been printed so far.
    pub fn cursor(&self) -> String {
        self.terminal.cursor(self.progress().scanned)
    }

    /// The command that prints all of the terminal's output.
    pub fn whole_log(&self) -> Hint {
        self.terminal.hint("log").args(["--range", "1:end"])
    }

    /// The command that prints everything from `offset` on.
    pub fn log_since(&self, offset: u64) -> Hint {
        self.terminal
            .hint("log")
            .args(["--since", &self.terminal.cursor(offset)])
    }

    /// The command that prints all of a command's output.
    pub fn log_of(&self, span: &CommandSpan) -> Hint {
        match span.id {
            Some(id) => self.terminal.hint("log").args(["--cmd", &id.to_string()]),
            None => self.log_since(span.output_at),
        }
    }
}
