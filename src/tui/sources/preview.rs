//! Captures the screen of the selected row. A terminal's recorder announces output. A foreign pane
//! is polled: often while it changes, and less often the longer it stays the same.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Outbox, Update};
use crate::core::{Cancel, Context, Pane, Target, never, pause};
use crate::model::Result;
use crate::text::picture::Picture;
use crate::tui::{Item, ItemKind, ItemState, JobTarget, far};

/// The least time between two captures, each of which starts a tmux client.
const CAPTURE_GAP: Duration = Duration::from_millis(60);
/// A resize prints nothing, so even a quiet terminal is captured after this many intervals.
const SILENT_INTERVALS: u32 = 5;
/// More than a screen of what an ended terminal printed last.
const LOG_BYTES: usize = 32 << 10;

pub struct Preview {
    /// The key of the previewed row.
    pub key: String,
    pub shown: PreviewContent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PreviewContent {
    Screen(Picture),
    Log(String),
    /// Why there is nothing to see.
    Nothing(String),
}

pub fn follow(
    root: &Context,
    interval: Duration,
    outbox: &Outbox,
    items: &Receiver<(Item, Cancel)>,
) {
    while let Ok(first) = items.recv() {
        let (item, cancel) = items.try_iter().last().unwrap_or(first);
        let context = Context {
            cancel: Some(cancel),
            ..root.clone()
        };
        let key = || item.key.clone();
        let mut show = |shown| outbox.send(Update::Preview(Preview { key: key(), shown }));
        match &item.host {
            None => watch(&context, interval, &item, &mut show),
            Some(_) if item.kind == ItemKind::Host => {
                show(PreviewContent::Nothing(item.command.clone()))
            }
            Some(_) if item.state == ItemState::Unreachable => show(PreviewContent::Nothing(
                "Its host cannot be reached.".into(),
            )),
            Some(host) => far::watch_preview(host, &item, &context, interval, |heard| {
                show(heard.unwrap_or_else(|error| PreviewContent::Nothing(error.message)));
            }),
        }
    }
}

/// Calls `show` at the start and after each change, until `context` is cancelled.
pub fn watch(
    mut context: &Context,
    interval: Duration,
    item: &Item,
    show: &mut dyn FnMut(PreviewContent),
) {
    let terminal = item.terminal.as_ref().filter(|_| item.pane.is_some());
    let mut pane =
        terminal.and_then(|(path, _)| context.target(path).and_then(Target::connect).ok());
    let (mut last, mut changed_at) = (None, Instant::now());
    loop {
        let shown =
            capture(context, item).unwrap_or_else(|error| PreviewContent::Nothing(error.message));
        if last.as_ref() != Some(&shown) {
            show(last.insert(shown).clone());
            changed_at = Instant::now();
        }
        pane.iter().for_each(Pane::wake_on_output);
        let next = match &pane {
            _ if item.pane.is_none() => never(),
            Some(_) => Instant::now() + interval * SILENT_INTERVALS,
            None => Instant::now() + (changed_at.elapsed() / 4).min(interval),
        };
        let paused =
            pause(&mut context, Instant::now() + CAPTURE_GAP).and_then(|()| match &mut pane {
                Some(pane) => pause(pane, next),
                None => pause(&mut context, next),
            });
        if context.check_cancelled().is_err() {
            return;
        }
        pane.take_if(|_| paused.is_err());
    }
}

fn capture(root: &Context, item: &Item) -> Result<PreviewContent> {
    let tmux = &item.layer.endpoint.tmux;
    let mut panes = item.window.iter().flat_map(|window| &window.panes);
    if item.is_own || panes.any(|pane| pane.own) {
        return Ok(PreviewContent::Nothing("This dashboard runs here.".into()));
    }
    let picture = match (&item.window, &item.pane) {
        (Some(window), _) => {
            let panes = Vec::from_iter(window.panes.iter().map(|pane| pane.id.clone()));
            Picture::of_window(tmux, &window.id, &panes)?
        }
        (None, Some(pane)) => Picture::of_pane(tmux, pane)?,
        (None, None) => {
            return Ok(PreviewContent::Log(
                JobTarget::at(root, item)?.log(LOG_BYTES)?.output,
            ));
        }
    };
    let ended = || PreviewContent::Nothing("It has just ended.".into());
    Ok(picture.map_or_else(ended, PreviewContent::Screen))
}
