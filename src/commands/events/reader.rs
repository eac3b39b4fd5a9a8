//! The side of `events` that knows how much its caller has had, and how much more is wanted.

use std::os::unix::process::parent_id;
use std::time::Duration;

use crate::core::Check;
use crate::events::{Callbacks, Cursors, EndReason, EventBody, Feed, PaneEvent};

/// Neither a parent's exit nor a callback's wakes us, so they are checked for this often.
const TICK: Duration = Duration::from_millis(100);

/// Takes the events of one call, gives them their cursors, and knows when the call is over.
pub struct Reader {
    cursors: Cursors,
    /// The cursor after the last event that was taken.
    pub cursor: Option<String>,
    /// How many more bytes of events are wanted, for a reply that has no `--max`.
    pub room: Option<usize>,
    /// Some events were left for a later call.
    pub has_left_some: bool,
    /// With `--exit-with-parent`, the parent's pid at the start.
    parent: Option<u32>,
    /// How many more events are wanted.
    pub wanted: usize,
}

impl Reader {
    pub fn new(mut cursors: Cursors, feed: &Feed, max: Option<u64>, parent: Option<u32>) -> Self {
        Self {
            cursor: cursors.advance(feed.first_positions()),
            cursors,
            room: None,
            has_left_some: false,
            parent,
            wanted: max
                .filter(|max| *max > 0)
                .map_or(usize::MAX, |max| max as usize),
        }
    }

    pub fn take(&mut self, feed: &mut Feed) -> Vec<PaneEvent> {
        let mut events = Vec::new();
        for mut event in feed.take_events() {
            self.has_left_some = self.wanted == 0 || self.room == Some(0);
            if self.has_left_some {
                break;
            }
            self.cursor = self.cursors.advance(std::mem::take(&mut event.advance));
            event.cursor.clone_from(&self.cursor);
            self.wanted -= 1;
            if let Some(room) = &mut self.room {
                *room =
                    room.saturating_sub(serde_json::to_vec(&event).map_or(0, |json| json.len()));
            }
            events.push(event);
        }
        events
    }

    /// At a timeout, the cursor also passes the changes that were not asked for.
    pub fn time_out(&mut self, feed: &mut Feed) -> EndReason {
        self.cursor = self.cursors.advance(feed.take_silent_advance());
        EndReason::Timeout
    }

    /// An event about the call itself.
    pub fn own_event(&self, body: EventBody) -> PaneEvent {
        let mut event = PaneEvent::now(body);
        event.cursor.clone_from(&self.cursor);
        event
    }

    /// Whether the call is over. An interruption has no reason to report.
    pub fn check(&self, feed: &Feed, callbacks: &Callbacks) -> Check<Option<EndReason>> {
        match self.parent {
            _ if self.wanted == 0 => Check::Holds(Some(EndReason::Max)),
            _ if feed.is_exhausted() => Check::Holds(Some(EndReason::Dead)),
            Some(was) if was != parent_id() => Check::Holds(Some(EndReason::ParentExited)),
            _ if feed.watcher.is_interrupted => Check::Holds(None),
            None if !callbacks.is_busy() => Check::on_change(),
            _ => Check::again_in(TICK),
        }
    }
}
