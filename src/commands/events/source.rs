//! Where the events of a call come from: this machine, or several.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::time::Instant;

use rustix::event::PollFd;

use super::Events;
use crate::core::{Cancel, Context, Followed};
use crate::events::{Cursors, EventBody, EventRow, Feed, Finish, PaneEvent};
use crate::model::Result;

/// Follow it to wait for more events.
pub trait EventSource: Followed {
    /// What is there before the first event.
    fn rows(&self) -> Vec<EventRow>;

    /// The next event that is there now. The cursor moves past it.
    fn next_event(&mut self) -> Option<PaneEvent>;

    fn cursor(&self) -> Option<String>;

    /// Whether events are known to be waiting.
    fn has_more(&self) -> bool;

    /// Whether no further event is possible.
    fn is_exhausted(&self) -> bool;

    /// Whether the call was cancelled, or the reader of its stream has gone.
    fn is_interrupted(&self) -> bool;

    /// Makes it an interruption when the other end of this pipe closes.
    fn end_with(&mut self, pipe: Option<OwnedFd>);

    /// Called when the call's timeout has passed.
    fn time_out(&mut self) -> Result<()>;

    /// Whether it covers another machine.
    fn is_elsewhere(&self) -> bool {
        false
    }

    /// The hosts that are not heard from at present.
    fn unreachable(&self) -> Vec<String> {
        Vec::new()
    }

    /// Changes to that list. Only a stream has them, and they do not count as its events.
    fn take_notices(&mut self) -> Vec<EventBody> {
        Vec::new()
    }
}

pub struct LocalSource {
    pub feed: Feed,
    cursors: Cursors,
    cursor: Option<String>,
    waiting: VecDeque<PaneEvent>,
}

impl LocalSource {
    pub fn open(request: &Events, context: &Context) -> Result<Self> {
        let (mut cursors, origin) = Cursors::open(context, request.since.as_deref())?;
        let feed = request.feed_from(context, origin, Finish::Together, None)?;
        Ok(Self {
            cursor: cursors.advance(feed.first_positions()),
            feed,
            cursors,
            waiting: VecDeque::new(),
        })
    }
}

impl EventSource for LocalSource {
    fn rows(&self) -> Vec<EventRow> {
        self.feed.rows.values().cloned().collect()
    }

    fn next_event(&mut self) -> Option<PaneEvent> {
        if self.waiting.is_empty() {
            self.waiting = self.feed.take_events().into();
        }
        let mut event = self.waiting.pop_front()?;
        self.cursor = self.cursors.advance(std::mem::take(&mut event.advance));
        event.cursor.clone_from(&self.cursor);
        Some(event)
    }

    fn cursor(&self) -> Option<String> {
        self.cursor.clone()
    }

    fn has_more(&self) -> bool {
        !self.waiting.is_empty() || self.feed.watcher.is_resuming()
    }

    fn is_exhausted(&self) -> bool {
        self.waiting.is_empty() && self.feed.is_exhausted()
    }

    fn is_interrupted(&self) -> bool {
        self.feed.watcher.is_interrupted
    }

    fn end_with(&mut self, pipe: Option<OwnedFd>) {
        self.feed.watcher.reader = pipe;
    }

    /// The cursor also passes the changes that were not asked for.
    fn time_out(&mut self) -> Result<()> {
        if self.waiting.is_empty() {
            self.cursor = self.cursors.advance(self.feed.take_silent_advance());
        }
        Ok(())
    }
}

impl Followed for LocalSource {
    fn cancel(&self) -> Option<&Cancel> {
        self.feed.cancel()
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        self.feed.wake_sources()
    }

    fn next_poll(&self) -> Option<Instant> {
        self.feed.next_poll()
    }

    fn catch_up(&mut self, woken: &[bool]) -> Result<()> {
        self.feed.catch_up(woken)
    }
}
