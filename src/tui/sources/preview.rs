//! The screen of the selected row. A terminal's recorder says when to look again; any other pane
//! is looked at often while it changes, and ever less often while it does not.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::{News, Post};
use crate::core::{Cancel, Context, Pane, Target, never, pause};
use crate::model::Result;
use crate::text::picture::Picture;
use crate::tui::item::Item;
use crate::tui::job::logged;

/// The least time between two looks. Each starts a tmux client.
const FRAME: Duration = Duration::from_millis(60);
/// A terminal can be resized in silence, so it too is looked at after this many intervals.
const SILENT_INTERVALS: u32 = 5;
/// More than a screen of what an ended terminal printed last.
const LOG_BYTES: usize = 32 << 10;

pub struct Preview {
    /// That of its item.
    pub key: String,
    pub shown: Shown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Screen(Picture),
    Log(String),
    /// Why there is nothing to see.
    Nothing(String),
}

pub fn follow(top: &Context, interval: Duration, post: &Post, items: &Receiver<(Item, Cancel)>) {
    while let Ok(first) = items.recv() {
        let (item, cancel) = items.try_iter().last().unwrap_or(first);
        watch(top, interval, post, &item, &cancel);
    }
}

fn watch(top: &Context, interval: Duration, post: &Post, item: &Item, cancel: &Cancel) {
    let terminal = item.terminal.as_ref().filter(|_| item.pane.is_some());
    let context = Context {
        cancel: Some(cancel.clone()),
        ..top.clone()
    };
    let mut pane =
        terminal.and_then(|(path, _)| context.target(path).and_then(Target::connect).ok());
    let (mut last, mut changed_at) = (None, Instant::now());
    loop {
        let shown = look(top, item).unwrap_or_else(|error| Shown::Nothing(error.message));
        if last.as_ref() != Some(&shown) {
            let (key, shown) = (item.key.clone(), last.insert(shown).clone());
            post.send(News::Preview(Preview { key, shown }));
            changed_at = Instant::now();
        }
        pane.iter().for_each(Pane::wake_on_output);
        let next = match &pane {
            _ if item.pane.is_none() => never(),
            Some(_) => Instant::now() + interval * SILENT_INTERVALS,
            None => Instant::now() + (changed_at.elapsed() / 4).min(interval),
        };
        let paused = pause(&mut &context, Instant::now() + FRAME).and_then(|()| match &mut pane {
            Some(pane) => pause(pane, next),
            None => pause(&mut &context, next),
        });
        if context.check_cancelled().is_err() {
            return;
        }
        pane.take_if(|_| paused.is_err());
    }
}

fn look(top: &Context, item: &Item) -> Result<Shown> {
    let tmux = &item.layer.endpoint.tmux;
    let picture = match (&item.window, &item.pane) {
        _ if item.is_own => return Ok(Shown::Nothing("This dashboard runs here.".into())),
        (Some(window), _) if window.panes.iter().any(|pane| pane.own) => {
            return Ok(Shown::Nothing("This dashboard runs here.".into()));
        }
        (Some(window), _) => {
            let panes = Vec::from_iter(window.panes.iter().map(|pane| pane.id.clone()));
            Picture::of_window(tmux, &window.id, &panes)?
        }
        (None, Some(pane)) => Picture::of_pane(tmux, pane)?,
        (None, None) => return Ok(Shown::Log(logged(top, item, LOG_BYTES)?.output)),
    };
    Ok(picture.map_or_else(
        || Shown::Nothing("It has just ended.".into()),
        Shown::Screen,
    ))
}
