//! `mux search`: a pattern in every pane.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::capture::lines_of;
use crate::commands::{Request, args};
use crate::core::{Context, Server};
use crate::model::{Error, Name, PaneId, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::text::one_line;
use crate::tmux::{Capture, PaneInfo};

/// How many of each pane's last matching lines are returned.
const DEFAULT_MATCHES: usize = 50;
/// Of a matching line, this many bytes around the match are returned.
const MAX_MATCH: usize = 1000;

/// Find the lines that match in every pane, scrollback included
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MuxSearch {
    /// What to look for; start it with (?i) to ignore case
    #[arg(value_name = "REGEX")]
    pub pattern: String,
    /// Only in this session, window or pane
    #[arg(long)]
    pub target: Option<String>,
    /// The most lines to return for each pane, newest kept [default: 50]
    #[arg(long, value_name = "COUNT")]
    pub max: Option<usize>,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct SearchReply {
    /// The panes in which some line matches.
    matches: Vec<PaneMatches>,
    #[serde(skip)]
    summary: String,
}

#[derive(Serialize, JsonSchema)]
struct PaneMatches {
    pane: PaneId,
    window: String,
    session: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    terminal: Option<String>,
    /// How many lines match, returned or not.
    count: usize,
    lines: Vec<String>,
}

impl Body for SearchReply {
    fn plain(&self) -> Plain<'_> {
        Plain::summary(&self.summary)
    }
}

impl Request for MuxSearch {
    type Body = SearchReply;

    fn execute(self, context: &Context) -> Result<Reply<SearchReply>> {
        let source = Some(self.pattern.as_str()).filter(|source| !source.is_empty());
        let pattern = args::pattern(source, || context.hints.command(["mux", "search"]))?;
        let pattern = pattern.ok_or_else(|| Error::usage("the pattern is empty"))?;
        let generation = self.generation.as_deref();
        let find = |target| context.tmux_object(target, None, generation);
        let (server, within) = match self.target.as_deref().map(find).transpose()? {
            Some((server, object)) => (server, Some(object)),
            None => (Server::open(context, generation)?, None),
        };
        let is_within = |info: &PaneInfo| within.iter().all(|target| info.is_in(target));
        let infos = server.snapshot.distinct_panes(is_within);
        let mut reply = SearchReply::default();
        // A few at a time, so that memory does not grow with the number of panes.
        for batch in infos.chunks(16) {
            let screens = lines_of(&server, batch, Capture::Lines(Capture::ALL))?;
            for info in batch {
                let around = |line: &String| Some(around(line, pattern.find(line)?.start()));
                let screen = screens.get(&info.pane).into_iter().flatten();
                let mut lines = Vec::from_iter(screen.filter_map(around));
                let count = lines.len();
                lines.drain(..count.saturating_sub(self.max.unwrap_or(DEFAULT_MATCHES)));
                if count == 0 {
                    continue;
                }
                let (session, window) = (one_line(&info.session_name), one_line(&info.window_name));
                let (pane, kept, summary) = (&info.pane, lines.len(), &mut reply.summary);
                *summary += &format!("{pane} ({session}:{window}): {kept} of {count} line(s)\n");
                summary.extend(lines.iter().map(|line| format!("  {line}\n")));
                reply.matches.push(PaneMatches {
                    pane: info.pane.clone(),
                    window: info.window_id.clone(),
                    session: info.session_id.clone(),
                    terminal: info.terminal.as_ref().map(Name::to_string),
                    count,
                    lines,
                });
            }
        }
        if reply.matches.is_empty() {
            reply.summary = format!("no line matches in {} pane(s)", infos.len());
        }
        Ok(Reply::new(Status::Ok, reply))
    }
}

fn around(line: &str, at: usize) -> String {
    if line.len() <= MAX_MATCH {
        return line.into();
    }
    let start = line.floor_char_boundary(at.saturating_sub(MAX_MATCH / 4));
    let end = line.floor_char_boundary(start + MAX_MATCH);
    let gap = |is_cut| if is_cut { "…" } else { "" };
    [gap(start > 0), &line[start..end], gap(end < line.len())].concat()
}
