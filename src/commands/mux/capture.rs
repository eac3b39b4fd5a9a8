//! `mux capture`: the last lines of panes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::{Request, args};
use crate::core::{Context, Output, Server, screen_lines};
use crate::model::{ObjectKind, PaneId, Result};
use crate::reply::{Body, OutputText, Plain, Reply, Status};
use crate::text::{Cut, Excerpt, Limits};
use crate::tmux::{Capture, PaneInfo};

const DEFAULT_LINES: usize = 50;

/// Read the last lines of a pane, or of each pane of a window or session
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MuxCapture {
    /// An id ($1, @2, %3) or an exact name
    pub target: String,
    /// How many lines, scrollback included [default: 50]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    #[schemars(range(min = 1))]
    pub lines: Option<u32>,
    /// Keep colours and attributes, as escape sequences
    #[arg(long)]
    #[serde(default)]
    pub ansi: bool,
    /// Bytes of output to keep; 0 for all [default: 65536]
    #[arg(long, value_name = "BYTES")]
    pub max_bytes: Option<usize>,
    /// Fail if tmux has restarted since the `mux ls` that gave this value
    #[arg(long)]
    pub generation: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct CaptureReply {
    #[serde(flatten)]
    pub text: OutputText,
    /// For a window or a session, the text of each pane by its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    panes: Option<BTreeMap<String, String>>,
    id: String,
    #[serde(skip)]
    is_styled: bool,
}

impl Body for CaptureReply {
    fn plain(&self) -> Plain<'_> {
        self.text.add_to(Plain {
            is_styled: self.is_styled,
            ..Plain::default()
        })
    }
}

impl Request for MuxCapture {
    type Body = CaptureReply;

    fn execute(self, context: &Context) -> Result<Reply<CaptureReply>> {
        let (server, target) =
            context.tmux_object(&self.target, None, self.generation.as_deref())?;
        let count = self.lines.map_or(DEFAULT_LINES, |count| count as usize);
        let infos = server.panes_in(&target);
        let form = match self.ansi {
            true => Capture::Styled,
            false => Capture::Lines,
        };
        let mut screens = lines_of(&server, &infos, form(count + 1))?;
        // Wrapped rows join into fewer lines, and the first may be only the end of a line. If that
        // leaves too few, the whole scrollback is read.
        let is_short = |info: &&PaneInfo| {
            let lines = screens.get(&info.pane);
            info.history > count + 1 && lines.is_some_and(|lines| lines.len() <= count)
        };
        let short: Vec<_> = infos.iter().copied().filter(is_short).collect();
        screens.extend(lines_of(&server, &short, form(Capture::ALL))?);
        let budget = args::budget(self.max_bytes) / infos.len().max(1);
        let (mut texts, mut parts, mut cut) = (BTreeMap::new(), Vec::new(), Cut::default());
        for (pane, lines) in infos
            .iter()
            .filter_map(|info| screens.get_key_value(&info.pane))
        {
            let mut text = lines[lines.len().saturating_sub(count)..].join("\n");
            if text.len() > budget {
                let kept = Excerpt::of(&text, Limits::tail(count, budget));
                cut.omitted_lines += kept.omitted_lines;
                cut.omitted_bytes += kept.omitted_bytes;
                text = kept.text;
            }
            parts.extend((infos.len() > 1).then(|| format!("==> {pane} <==")));
            parts.push(text.clone());
            texts.insert(pane.to_string(), text);
        }
        if texts.is_empty() {
            return Err(server.missing(&self.target, None));
        }
        let (label, count) = (server.context.label(&target.id), count.to_string());
        let whole = context.hints.command(["mux", "capture", &label]);
        let whole = whole.args(["--lines", &count, "--max-bytes", "0"]);
        cut.text = parts.join("\n");
        let body = CaptureReply {
            text: Output::of_cut(cut, whole.args(self.ansi.then_some("--ansi"))).into(),
            panes: (target.kind != ObjectKind::Pane).then_some(texts),
            id: target.id,
            is_styled: self.ansi,
        };
        Ok(Reply::new(Status::Ok, body))
    }
}

/// The lines of each pane. There are none if tmux has restarted since `server` was read.
pub fn lines_of(
    server: &Server,
    infos: &[&PaneInfo],
    capture: Capture,
) -> Result<BTreeMap<PaneId, Vec<String>>> {
    if infos.is_empty() {
        return Ok(BTreeMap::new());
    }
    let captures = Vec::from_iter(infos.iter().map(|info| (info.pane.clone(), capture)));
    let snapshot = server.context.endpoint.tmux.snapshot(&captures)?;
    let is_same_server = snapshot.generation == server.snapshot.generation;
    let screens = snapshot.screens.into_iter().filter(|_| is_same_server);
    let lines = screens.map(|((id, _), text)| (id, screen_lines(&text)));
    Ok(lines.collect())
}
