//! The selectors of `log`: which bytes of the journal to read, and which of their lines to keep.

use std::ops::RangeInclusive;

use regex::Regex;

use super::{Log, MAX_REPLY};
use crate::commands::args;
use crate::core::{CommandSpan, Context, Output, Recording};
use crate::model::{Error, Hint, Result};
use crate::text::{Excerpt, Grep, Limits, LineRange};

const MAX_CONTEXT: usize = 1000;

/// Which lines of the chosen bytes to keep.
pub enum Filter {
    All,
    /// Those that match, and so many around each.
    Grep(Regex, usize),
    Range(RangeInclusive<u64>),
}

impl Log {
    pub(super) fn has_selector(&self) -> bool {
        let selectors = [&self.grep, &self.range, &self.since];
        self.command_id.is_some() || selectors.iter().any(|given| given.is_some())
    }

    /// The selected output, and with `--grep` the number of matches.
    pub(super) fn select(
        &self,
        recording: &Recording,
        command: Option<CommandSpan>,
        filter: Filter,
    ) -> Result<(Output, Option<u64>)> {
        let end = recording.position();
        let (mut range, size) =
            command.map_or((0..end, None), |span| (span.output(end), span.size));
        if let Some(cursor) = &self.since {
            range.start = range.start.max(recording.offset_of(cursor)?);
        }
        let unbounded = self.has_selector().then_some(0);
        let bytes = args::budget(self.max_bytes.or(unbounded)).min(MAX_REPLY);
        let limits = args::chosen_ends(self.head, self.tail, Limits::tail(usize::MAX, bytes));
        let (out, start) = (Excerpt::new(limits), range.start);
        let (max_matches, mut matches) = (self.max_matches.unwrap_or(u64::MAX), None);
        let mut output = match filter {
            Filter::All => recording.show_through(range, size, out, |out| out),
            Filter::Grep(pattern, around) => {
                let grep = Grep::new(pattern, around, out).at_most(max_matches);
                recording.show_through(range, size, grep, |grep| {
                    matches = Some(grep.matches);
                    grep.out
                })
            }
            Filter::Range(lines) => {
                recording.show_through(range, size, LineRange::new(lines, out), |s| s.out)
            }
        }?;
        let is_too_large = bytes == MAX_REPLY && output.cut.omitted_bytes > 0;
        output.cut.omitted_lines += matches.unwrap_or(0).saturating_sub(max_matches);
        let get_full = match self.has_selector() {
            _ if is_too_large => recording.log_since(start).args(["--follow"]),
            true => self.without_limits(recording, command),
            false => recording.whole_log(),
        };
        Ok((output.with_get_full(get_full), matches))
    }

    /// This call with only its selectors. `last` becomes a number, which keeps its meaning.
    fn without_limits(&self, recording: &Recording, command: Option<CommandSpan>) -> Hint {
        let id = command.and_then(|span| span.id).map(|id| id.to_string());
        let given = [
            ("--cmd", &id),
            ("--grep", &self.grep),
            ("--range", &self.range),
            ("--since", &self.since),
            ("--context", &self.context.map(|lines| lines.to_string())),
        ];
        let words = given
            .iter()
            .filter_map(|(flag, value)| Some([*flag, value.as_deref()?]));
        recording.terminal.hint("log").args(words.flatten())
    }

    /// Checks that the flags go together, and returns the filter that they ask for.
    pub(super) fn filter(&self, context: &Context) -> Result<Filter> {
        let cuts_lines = self.head.is_some() || self.tail.is_some() || self.max_matches.is_some();
        let greps = self.grep.is_some();
        let faults = [
            (
                self.turns && (self.follow || self.has_selector() || cuts_lines),
                "--turns goes with no other flag but --max-bytes",
            ),
            (
                self.range.is_some() && (greps || self.command_id.is_some()),
                "--range goes with neither --cmd nor --grep",
            ),
            (
                self.follow && (self.range.is_some() || cuts_lines),
                "--follow goes with none of --range, --head, --tail and --max-matches",
            ),
            (
                self.context
                    .is_some_and(|lines| !greps || lines > MAX_CONTEXT),
                "--context goes with --grep, and is at most 1000",
            ),
            (
                self.max_matches.is_some() && !greps,
                "--max-matches goes with --grep",
            ),
        ];
        args::refuse_first(faults)?;
        let example = |flag| context.hints.command(["log", &self.terminal, flag]);
        if let Some(pattern) = args::pattern(self.grep.as_deref(), || example("--grep"))? {
            return Ok(Filter::Grep(pattern, self.context.unwrap_or(0)));
        }
        let Some(range) = &self.range else {
            return Ok(Filter::All);
        };
        line_range(range).map(Filter::Range).ok_or_else(|| {
            Error::bad_args(format!(
                "{range:?} is not a range: lines count from 1, as A:B or A:end"
            ))
            .with_hint(example("--range").args(["100:160"]))
        })
    }
}

fn line_range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once(':')?;
    let first: u64 = first.trim().parse().ok().filter(|first| *first > 0)?;
    let last = match last.trim() {
        "end" => u64::MAX,
        number => u64::try_from(number.parse::<i64>().ok()?).unwrap_or(u64::MAX),
    };
    (first <= last).then_some(first..=last)
}
