//! Watching a terminal's new output for a pattern, less the echo of any command.

use std::time::Instant;

use regex::Regex;

use crate::core::{CommandSpan, Recording, Search};
use crate::model::Result;
use crate::status::{PaneStatus, SETTLE};
use crate::text::Echo;

/// The most lines that one event quotes. A flood of matches is one match.
pub const MAX_LINES: usize = 20;

pub struct TextSearch {
    pattern: Regex,
    search: Search,
    /// How far the log has been searched.
    searched: u64,
    /// When the log was seen to have this length, with the shell at its prompt.
    held: Option<(Instant, u64)>,
}

impl TextSearch {
    pub fn new(recording: &Recording, pattern: Regex, from: u64) -> Self {
        let search = Search::new(recording, pattern.clone(), from, Echo::default());
        Self {
            pattern,
            search,
            searched: from,
            held: None,
        }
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
        let latest = recording
            .progress()
            .latest
            .filter(|command| !command.presumed);
        let starts = finished
            .iter()
            .map(|span| span.output_at)
            .chain(latest.map(|command| command.output_at));
        let (starts, mut lines) = (Vec::from_iter(starts), Vec::new());
        while let Some(found) = self.search.advance(recording, limit)? {
            if !is_echo(recording, found.end, limit, status, finished, &starts)? {
                lines.push(
                    found
                        .lines
                        .rsplit('\n')
                        .next()
                        .unwrap_or_default()
                        .to_owned(),
                );
            }
            let from = if lines.len() < MAX_LINES {
                found.end
            } else {
                limit
            };
            self.search = Search::new(recording, self.pattern.clone(), from, Echo::default());
        }
        self.searched = self.searched.max(limit);
        Ok(lines)
    }

    /// What appears at a prompt is either a background job's output or a command on its way in,
    /// and only a moment later can the two be told apart.
    fn limit(&mut self, recording: &Recording, status: PaneStatus) -> u64 {
        if status != PaneStatus::Idle || !self.is_behind(recording) {
            self.held = None;
            return recording.position();
        }
        let (since, position) = *self
            .held
            .get_or_insert((Instant::now(), recording.position()));
        let ripe = self
            .held
            .take_if(|_| since.elapsed() >= SETTLE)
            .map(|_| position);
        ripe.unwrap_or(0).max(recording.progress().phase_at)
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
    if finished
        .iter()
        .any(|span| span.output(limit).contains(&(end - 1)))
    {
        return Ok(false);
    }
    let raw = recording.terminal.journal.raw()?;
    let line_end = raw.find(b'\n', end - 1..limit)?;
    Ok(
        match (starts.iter().filter(|start| **start >= end).min(), line_end) {
            (Some(start), Some(at)) if at < *start => raw.find(b'\n', at + 1..*start)?.is_none(),
            (Some(_), _) => true,
            (None, _) => {
                line_end.is_none()
                    && status == PaneStatus::Idle
                    && end > recording.progress().phase_at
            }
        },
    )
}
