//! What is known of each machine in `events` over several, and the cursor that covers them all.

use super::part::MachineState;
use crate::events::{EventBody, EventRow, On, PaneEvent};
use crate::model::{Error, ErrorKind, Name};
use crate::status::PaneStatus;

#[derive(Default)]
pub struct Machine {
    /// `None` for this one.
    pub host: Option<Name>,
    /// Its own cursor, after the last of its events that the caller has had.
    pub cursor: Option<String>,
    /// Where to go on from is not known, so events may have been missed.
    pub has_gap: bool,
    /// `None` until it has reported.
    pub state: Option<MachineState>,
    /// Why it does not report at present.
    pub lost: Option<Error>,
    /// A match that says that all has finished there. It waits for the other machines.
    pub finished: Option<PaneEvent>,
}

impl Machine {
    /// One of `machines`, which starts from its own part of the cursor `since`.
    pub fn new(host: Option<Name>, since: Option<&str>, machines: usize) -> Self {
        let own = |part: &str| match (part.split_once('='), &host) {
            (Some((name, cursor)), Some(host)) => (name == host.as_str()).then(|| cursor.into()),
            (None, _) if host.is_none() || machines == 1 => Some(part.into()),
            _ => None,
        };
        let cursor = since.and_then(|since| since.split(',').filter_map(own).next_back());
        Self {
            has_gap: since.is_some() && cursor.is_none(),
            cursor,
            host,
            ..Self::default()
        }
    }

    pub fn name(&self) -> &str {
        self.host.as_ref().map_or("this machine", Name::as_str)
    }

    pub fn is_silent(&self) -> bool {
        self.state.is_none() && self.lost.is_none()
    }

    /// The notice that it cannot be reached, if that is so.
    pub fn absence(&self) -> Option<EventBody> {
        let error = self
            .lost
            .as_ref()
            .filter(|error| error.kind != ErrorKind::NoTerminal)?;
        Some(EventBody::Unreachable {
            host: self.name().into(),
            message: error.message.clone(),
        })
    }

    /// Whether what the caller named has ended there, or is not there at all.
    pub fn is_exhausted(&self) -> bool {
        match &self.lost {
            Some(error) => error.kind == ErrorKind::NoTerminal,
            None => self.state.is_some_and(|state| state.is_exhausted),
        }
    }

    /// Keeps an event that only says that all has finished, and gives any other back.
    pub fn hold(&mut self, mut event: PaneEvent) -> Option<PaneEvent> {
        let asks = |row: &EventRow| row.status == PaneStatus::AwaitingInput;
        let is_finish = matches!(&event.body, EventBody::Matched { on, matches, .. }
            if *on == On::Completed || (*on == On::Attention && !matches.iter().any(asks)));
        if !is_finish {
            // Its cursor must not go back.
            self.finished.iter_mut().for_each(|held| held.cursor = None);
            return Some(event);
        }
        if let Some(earlier) = self.finished.take() {
            add_matches(&mut event, earlier);
        }
        self.finished = Some(event);
        None
    }
}

/// Adds the rows of the match `other` that `event` does not have.
pub fn add_matches(event: &mut PaneEvent, other: PaneEvent) {
    if let (
        EventBody::Matched { matches, .. },
        EventBody::Matched {
            matches: mut more, ..
        },
    ) = (&mut event.body, other.body)
    {
        more.retain(|row| matches.iter().all(|known| known.label() != row.label()));
        matches.extend(more);
    }
}

/// Each machine's cursor, after its name if it is one host among several machines.
pub fn joint_cursor(machines: &[Machine]) -> Option<String> {
    let part = |machine: &Machine| match (&machine.host, machine.cursor.as_ref()?) {
        (Some(host), cursor) if machines.len() > 1 => Some(format!("{host}={cursor}")),
        (_, cursor) => Some(cursor.clone()),
    };
    let parts = Vec::from_iter(machines.iter().filter_map(part));
    (!parts.is_empty()).then(|| parts.join(","))
}

#[test]
fn a_machine_finds_its_own_part_of_a_cursor_or_admits_a_gap() {
    let machines = |hosts: &[&str], since| {
        Vec::from_iter(
            hosts
                .iter()
                .map(|host| Machine::new(host.parse().ok(), Some(since), hosts.len())),
        )
    };
    let three = machines(&["", "a", "new"], "1-2,a=3-4,gone=5-6");
    assert_eq!(joint_cursor(&three).unwrap(), "1-2,a=3-4");
    assert_eq!(
        Vec::from_iter(three.iter().map(|it| it.has_gap)),
        [false, false, true]
    );
    assert_eq!(joint_cursor(&machines(&["a"], "3-4")).unwrap(), "3-4");
    assert_eq!(joint_cursor(&machines(&["a"], "1-2,a=3-4")).unwrap(), "3-4");
}
