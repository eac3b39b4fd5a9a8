//! The side of `events` that knows how much more its caller wants.

use std::os::unix::process::parent_id;
use std::time::Duration;

use super::Events;
use super::source::EventSource;
use crate::core::Check;
use crate::events::{Callbacks, EndReason, PaneEvent};

/// Neither a parent's exit nor a callback's wakes us, so they are checked for this often.
const TICK: Duration = Duration::from_millis(100);

/// Takes the events of one call, and knows when the call is over.
pub struct Reader {
    /// How many more bytes of events are wanted, for a reply that has no `--max`.
    pub room: Option<usize>,
    /// With `--exit-with-parent`, the parent's pid at the start.
    parent: Option<u32>,
    /// How many more events are wanted.
    pub wanted: usize,
}

impl Reader {
    pub fn new(request: &Events) -> Self {
        let max = request.max.filter(|max| *max > 0);
        Self {
            room: None,
            parent: request.exit_with_parent.then(parent_id),
            wanted: max.map_or(usize::MAX, |max| max as usize),
        }
    }

    pub fn take(&mut self, source: &mut impl EventSource) -> Vec<PaneEvent> {
        let mut events = Vec::new();
        while self.wanted > 0
            && self.room != Some(0)
            && let Some(event) = source.next_event()
        {
            self.wanted -= 1;
            if let Some(room) = &mut self.room {
                *room =
                    room.saturating_sub(serde_json::to_vec(&event).map_or(0, |json| json.len()));
            }
            events.push(event);
        }
        events
    }

    /// Whether the call is over. An interruption has no reason to report.
    pub fn check(
        &self,
        source: &impl EventSource,
        callbacks: &Callbacks,
    ) -> Check<Option<EndReason>> {
        match self.parent {
            _ if self.wanted == 0 => Check::Holds(Some(EndReason::Max)),
            _ if source.is_exhausted() => Check::Holds(Some(EndReason::Dead)),
            Some(was) if was != parent_id() => Check::Holds(Some(EndReason::ParentExited)),
            _ if source.is_interrupted() => Check::Holds(None),
            None if !callbacks.is_busy() => Check::on_change(),
            _ => Check::again_in(TICK),
        }
    }
}
