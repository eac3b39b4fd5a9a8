//! One of the panes of a wait.

use std::time::Instant;

use rustix::event::PollFd;

use super::WaitReply;
use crate::core::{
    Cancel, Check, CommandSpan, Condition, Followed, Outcome, Pane, first_outcome, follow, never,
};
use crate::model::Result;
use crate::reply::{Reply, TurnReply};

pub struct Waiter {
    /// Its place among the names that the caller gave.
    pub place: usize,
    pub pane: Pane,
    pub conditions: Vec<Condition>,
    /// What had ended its wait before that began.
    known: Option<Outcome>,
    /// The command whose end has ended its wait.
    ended: Option<CommandSpan>,
    /// The caller may not use the result, so it does not count as reported.
    pub is_tentative: bool,
}

impl Waiter {
    pub fn new(
        place: usize,
        pane: Pane,
        conditions: Vec<Condition>,
        known: Option<Outcome>,
    ) -> Self {
        Self {
            place,
            pane,
            conditions,
            known,
            ended: None,
            is_tentative: false,
        }
    }

    pub fn is_over(&self) -> bool {
        self.known.is_some()
    }

    /// Removes the next of `waiters` whose wait ends, or none if the deadline comes first.
    pub fn take_next(
        waiters: &mut Vec<Self>,
        deadline: Instant,
    ) -> Result<Option<(Self, Outcome)>> {
        let found = follow(&mut waiters[..], deadline, Self::first_to_end)?;
        Ok(found.map(|(index, outcome)| {
            let mut waiter = waiters.remove(index);
            if let Outcome::Ended(span) = outcome {
                waiter.ended = Some(span);
            }
            (waiter, outcome)
        }))
    }

    fn first_to_end(waiters: &mut [Self]) -> Result<Check<(usize, Outcome)>> {
        let known = |(index, waiter): (usize, &mut Self)| Some((index, waiter.known.take()?));
        if let Some(known) = waiters.iter_mut().enumerate().find_map(known) {
            return Ok(Check::Holds(known));
        }
        let mut next = never();
        for (index, waiter) in waiters.iter_mut().enumerate() {
            match first_outcome(&mut waiter.conditions, &mut waiter.pane, None)? {
                Check::Holds(outcome) => return Ok(Check::Holds((index, outcome))),
                Check::Again(at) => next = next.min(at),
            }
        }
        Ok(Check::Again(next))
    }

    /// Completes the pane's reply. Only now does its result count as reported, so a wait that is
    /// cancelled earlier loses none.
    pub fn hand_over(mut self, reply: Reply<TurnReply>) -> Reply<WaitReply> {
        // An agent's driver never calls `run` or `peek`, which would show it the notes.
        let is_agent = reply.body.state.agent.name.is_some();
        let notes = is_agent.then(|| self.pane.human_notes());
        if let Some(span) = self.ended.as_ref().filter(|_| !self.is_tentative) {
            self.pane.mark_reported(span);
        }
        let body = |turn| WaitReply {
            turn,
            notes: notes.unwrap_or_default(),
            ..WaitReply::default()
        };
        reply.map(body).with_warnings(self.pane)
    }
}

impl Followed for Waiter {
    fn cancel(&self) -> Option<&Cancel> {
        self.pane.cancel()
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        self.pane.wake_sources()
    }

    fn next_poll(&self) -> Option<Instant> {
        self.pane.next_poll()
    }

    fn catch_up(&mut self, woken: &[bool]) -> Result<()> {
        self.pane.catch_up(woken)
    }
}
