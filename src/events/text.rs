//! Searching a terminal's new output for a pattern, ignoring the echo of command lines.

use std::time::Instant;

use regex::Regex;

use crate::core::{CommandSpan, Recording, Search};
use crate::model::Result;
use crate::status::{PaneStatus, SETTLE};
use crate::text::Echo;

/// The most lines that one event quotes. A flood of matches is one match.
pub const MAX_LINES: usize = 20;

pub struct TextSearch {
    search: Search,
    /// How far the log has been searched.
    searched: u64,
    /// When we saw the shell at its prompt, and the log's length then. See [`Self::limit`].
    held: Option<(Instant, u64)>,
}

impl TextSearch {
    pub fn new(recording: &Recording, pattern: Regex, from: u64) -> Result<Self> {
        Ok(Self {
            search: Search::new(recording, pattern, from, Echo::default())?,
            searched: from,
            held: None,
        })
    }

    /// The offset from which another search would find what this one has not.
    pub fn position(&self) -> u64 {
        self.search.position()
    }

    pub fn is_behind(&self, recording: &Recording) -> bool {
        self.searched < recording.position()
    }

    /// The lines that have matched since the last call. `finished` are the commands of that time.
    pub fn advance(
        &mut self,
        recording: &Recording,
        status: PaneStatus,
        finished: &[CommandSpan],
    ) -> Result<Vec<String>> {
        let limit = self.limit(recording, status);
        let latest = recording.progress().latest;
        let latest = latest.filter(|command| !command.presumed);
        let mut starts = Vec::from_iter(finished.iter().map(|span| span.output_at));
        starts.extend(latest.map(|command| command.output_at));
        let mut lines = Vec::new();
        while let Some(found) = self.search.advance(recording, limit)? {
            if !is_echo(recording, found.end, limit, status, finished, &starts)? {
                lines.extend(found.lines.rsplit('\n').next().map(String::from));
            }
            let is_full = lines.len() >= MAX_LINES;
            let from = if is_full { limit } else { found.end };
            self.search.restart_at(from);
        }
        self.searched = self.searched.max(limit);
        Ok(lines)
    }

    /// How far the log may be searched. Text at a prompt is either a background job's output or a
    /// command being typed, and the two can only be told apart a moment later.
    fn limit(&mut self, recording: &Recording, status: PaneStatus) -> u64 {
        if status != PaneStatus::Idle || !self.is_behind(recording) {
            self.held = None;
            return recording.position();
        }
        let now = (Instant::now(), recording.position());
        let (since, _) = *self.held.get_or_insert(now);
        let settled = self.held.take_if(|_| since.elapsed() >= SETTLE);
        let position = settled.map_or(0, |(_, position)| position);
        position.max(recording.progress().phase_at)
    }
}

/// Whether the match that ends at `end` is in a command line: one that is being typed, or the last
/// line before one of the `starts` of output. The log has been searched up to `limit`.
fn is_echo(
    recording: &Recording,
    end: u64,
    limit: u64,
    status: PaneStatus,
    finished: &[CommandSpan],
    starts: &[u64],
) -> Result<bool> {
    let is_output = |span: &CommandSpan| span.output(limit).contains(&(end - 1));
    if finished.iter().any(is_output) {
        return Ok(false);
    }
    let raw = recording.terminal.journal.raw()?;
    let line_end = raw.find(b'\n', end - 1..limit)?;
    let next_start = starts.iter().filter(|start| **start >= end).min();
    Ok(match (next_start, line_end) {
        (Some(start), Some(at)) if at < *start => raw.find(b'\n', at + 1..*start)?.is_none(),
        (Some(_), _) => true,
        (None, Some(_)) => false,
        (None, None) => status == PaneStatus::Idle && end > recording.progress().phase_at,
    })
}
