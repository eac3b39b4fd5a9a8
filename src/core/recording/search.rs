//! Watching new output for a pattern.

use std::ops::{ControlFlow, Range};

use regex::Regex;

use super::Recording;
use crate::model::Result;
use crate::shell::Tracker;
use crate::text::{Echo, Matcher};

/// The earlier bytes that give the screen on which a search starts. A full-screen program may have
/// drawn its labels long ago.
const SCREEN_WINDOW: u64 = 16 << 10;
const FULL_SCREEN_WINDOW: u64 = 4 << 20;

/// A line that matched.
pub struct Found {
    /// The line, after the two before it.
    pub lines: String,
    /// The offset just after it. In a foreign pane, the number of new lines up to it.
    pub end: u64,
}

/// A search that goes on where it left off, and passes over the echo of every `run`.
pub struct Search {
    matcher: Matcher,
    position: u64,
}

impl Search {
    pub fn new(recording: &Recording, pattern: Regex, from: u64, echo: Echo) -> Result<Self> {
        let progress = recording.progress();
        let mut starts = progress.latest.into_iter().chain(progress.typed);
        let is_fresh = !echo.is_empty() || starts.any(|command| command.output_at == from);
        let earlier = match progress.modes.full_screen.filter(|since| *since < from) {
            Some(since) => since.max(from.saturating_sub(FULL_SCREEN_WINDOW)),
            None if is_fresh => from,
            None => from.saturating_sub(SCREEN_WINDOW),
        };
        let mut matcher = Matcher::new(pattern, recording.terminal.meta.size, echo);
        recording
            .raw
            .read_all(earlier.max(recording.kept_from())..from, |bytes| {
                matcher.feed_earlier(bytes)
            })?;
        Ok(Self {
            matcher,
            position: from,
        })
    }

    /// Goes on from `offset` with a blank screen, so that no line is found twice.
    pub fn restart_at(&mut self, offset: u64) {
        self.matcher.clear();
        self.position = offset;
    }

    /// The offset from which another search would miss nothing.
    pub fn position(&self) -> u64 {
        self.position.saturating_sub(self.matcher.unfinished())
    }

    /// Searches up to `limit`.
    pub fn advance(&mut self, recording: &Recording, limit: u64) -> Result<Option<Found>> {
        self.position = self.position.max(recording.kept_from().min(limit));
        if self.position >= limit {
            return Ok(None);
        }
        for echo in recording.echoes(self.position..limit)? {
            if let Some(found) = self.read(recording, echo.start.min(limit))? {
                return Ok(Some(found));
            }
            self.position = self.position.max(echo.end.min(limit));
            // The prompt before the echo is a line of its own.
            self.matcher.feed(b"\r\n");
        }
        self.read(recording, limit)
    }

    fn read(&mut self, recording: &Recording, limit: u64) -> Result<Option<Found>> {
        let mut found = None;
        recording.raw.read(self.position..limit, |bytes| {
            let (taken, lines) = self.matcher.feed(bytes).unzip();
            self.position += taken.unwrap_or(bytes.len()) as u64;
            found = lines.map(|lines| Found {
                lines,
                end: self.position(),
            });
            found
                .as_ref()
                .map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        })?;
        Ok(found)
    }
}

impl Recording {
    /// The parts of `range` in which a command given by `run` is being shown, before it starts.
    fn echoes(&self, range: Range<u64>) -> Result<Vec<Range<u64>>> {
        let Some(latest) = &self.index.latest else {
            return Ok(Vec::new());
        };
        let starts = if latest.start.offset < range.start {
            vec![latest.start.clone()]
        } else {
            self.terminal.journal.index().starts_around(range.start)?
        };
        let mut echoes = Vec::new();
        for start in starts.iter().filter(|start| start.offset < range.end) {
            let end = match self.output_offset(start.cmd_id)? {
                Some(offset) => Some(offset),
                None if start.marked => self.first_mark(start.offset..range.end)?,
                None => self
                    .raw
                    .find(b'\n', start.offset..range.end)?
                    .map(|newline| newline + 1),
            };
            echoes.push(start.offset..end.unwrap_or(range.end));
        }
        echoes.retain(|echo| echo.end > range.start);
        Ok(echoes)
    }

    /// Where a command's output starts, if that is known without reading the log.
    fn output_offset(&self, id: u64) -> Result<Option<u64>> {
        if let Some(execution) = self.progress().execution(id) {
            return Ok(Some(execution.output_at));
        }
        let command = self.terminal.journal.index().command(id)?;
        Ok(command.and_then(|command| command.end?.output_offset))
    }

    /// The offset after the first mark in `range` that starts a command, whoever's it is.
    fn first_mark(&self, range: Range<u64>) -> Result<Option<u64>> {
        let mut tracker = Tracker::new(self.terminal.meta.token.clone(), Default::default());
        tracker.seek(range.start);
        let mut found = None;
        self.raw.read(range, |bytes| {
            tracker.feed(bytes, 0, |notice| {
                if let crate::shell::Notice::Started(started) = notice {
                    found.get_or_insert(started.output_at);
                }
            });
            found.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        })?;
        Ok(found)
    }
}
