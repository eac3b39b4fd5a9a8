//! Probing a service again and again, without holding up the other conditions of a wait.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Context as _;

use super::{NotReady, Service, Verdict};
use crate::core::Check;
use crate::model::{Hint, Result};

/// A refused connection costs next to nothing, so it is tried this often.
const POLL: Duration = Duration::from_millis(20);
/// Each request is a line in the server's log, so requests slow down to one in this time.
const SLOWEST_REQUESTS: Duration = Duration::from_secs(1);
/// A new probe is awaited for this long, so that even a wait of no time learns its verdict.
const QUICK_ANSWER: Duration = Duration::from_millis(200);
/// How long the first request may go unanswered. Each one after a silence gets twice as long, since
/// a development server may compile a page before it answers.
const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

pub struct ServiceWatch {
    service: Service,
    /// The probe that is under way, on a thread of its own.
    pending: Option<Receiver<Verdict>>,
    next_probe: Instant,
    request_interval: Duration,
    answer_timeout: Duration,
    last_failure: Option<NotReady>,
}

impl ServiceWatch {
    pub fn new(service: Service) -> Self {
        Self {
            service,
            pending: None,
            next_probe: Instant::now(),
            request_interval: POLL,
            answer_timeout: FIRST_ANSWER_TIMEOUT,
            last_failure: None,
        }
    }

    /// Holds once the service is ready.
    pub fn check(&mut self) -> Result<Check<()>> {
        let (probe, timeout) = match self.pending.take() {
            Some(probe) => (probe, Duration::ZERO),
            None if Instant::now() < self.next_probe => return Ok(Check::Again(self.next_probe)),
            None => (self.start_probe()?, QUICK_ANSWER),
        };
        match probe.recv_timeout(timeout) {
            Ok(Ok(())) => return Ok(Check::Holds(())),
            Ok(Err(failure)) => self.note_failure(failure),
            Err(RecvTimeoutError::Timeout) => self.pending = Some(probe),
            Err(RecvTimeoutError::Disconnected) => {}
        }
        Ok(Check::again_in(POLL))
    }

    /// What the last probe found, for a wait that has ended for another reason.
    pub fn why_not_ready(&self) -> Option<Hint> {
        let why = match &self.last_failure {
            Some(NotReady::NoConnection(_)) | None if self.pending.is_some() => {
                "it has not answered".into()
            }
            failure => failure.as_ref()?.to_string(),
        };
        Some(format!("{} is not ready: {why}", self.service).into())
    }

    fn start_probe(&self) -> Result<Receiver<Verdict>> {
        let (sender, receiver) = mpsc::channel();
        let (service, timeout) = (self.service.clone(), self.answer_timeout);
        std::thread::Builder::new()
            .spawn(move || service.probe(timeout, |verdict| _ = sender.send(verdict)))
            .context("cannot start a thread")?;
        Ok(receiver)
    }

    fn note_failure(&mut self, failure: NotReady) {
        match failure {
            NotReady::NoConnection(_) => {}
            NotReady::Silent => self.answer_timeout *= 2,
            NotReady::NotHttp | NotReady::Status(_) => {
                self.request_interval = SLOWEST_REQUESTS.min(self.request_interval * 3 / 2);
                self.next_probe = Instant::now() + self.request_interval;
            }
        }
        self.last_failure = Some(failure);
    }
}
