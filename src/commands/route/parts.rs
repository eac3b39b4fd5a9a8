//! The parts of one call, running side by side, each on a thread of its own.

use std::io::{PipeWriter, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Instant;

use anyhow::Context as _;
use rustix::event::{PollFd, PollFlags};

use crate::core::{Cancel, Context, Followed};
use crate::model::Result;
use crate::sys;

/// A part waits once this many reports have not been taken.
const MAX_QUEUE: usize = 256;

/// Follow this to hear from the parts. Dropping it cancels them, without waiting for any.
pub struct Parts<T> {
    /// The whole call's.
    cancel: Option<Cancel>,
    /// What each part runs in.
    context: Context,
    _trigger: PipeWriter,
    reporter: Reporter<T>,
    reports: Receiver<T>,
    woken: UnixStream,
}

pub struct Reporter<T>(SyncSender<T>, Arc<UnixStream>);

impl<T> Reporter<T> {
    /// Says whether anyone still listens.
    pub fn report(&self, what: T) -> bool {
        let is_heard = self.0.send(what).is_ok();
        // An error means that a wake-up is pending already.
        let _ = (&*self.1).write(&[0]);
        is_heard
    }
}

impl<T: Send + 'static> Parts<T> {
    pub fn new(context: &Context) -> Result<Self> {
        sys::raise_descriptor_limit();
        let open = || -> std::io::Result<Self> {
            let ((cancel, trigger), (waker, woken)) = (Cancel::new()?, UnixStream::pair()?);
            waker.set_nonblocking(true)?;
            woken.set_nonblocking(true)?;
            let (sender, reports) = mpsc::sync_channel(MAX_QUEUE);
            Ok(Self {
                cancel: context.cancel.clone(),
                context: Context {
                    cancel: Some(cancel),
                    ..context.clone()
                },
                _trigger: trigger,
                reporter: Reporter(sender, waker.into()),
                reports,
                woken,
            })
        };
        Ok(open().context("cannot open a pipe")?)
    }

    pub fn start(&self, part: impl FnOnce(&Context, &Reporter<T>) + Send + 'static) -> Result<()> {
        let Reporter(sender, waker) = &self.reporter;
        let (context, reporter) = (
            self.context.clone(),
            Reporter(sender.clone(), waker.clone()),
        );
        let thread = std::thread::Builder::new().spawn(move || part(&context, &reporter));
        Ok(thread.map(drop).context("cannot start a thread")?)
    }

    /// The reports that have not been taken, oldest first.
    pub fn take_all(&self) -> Vec<T> {
        self.reports.try_iter().take(MAX_QUEUE).collect()
    }
}

impl<T> Followed for Parts<T> {
    fn cancel(&self) -> Option<&Cancel> {
        self.cancel.as_ref()
    }

    fn wake_sources(&self) -> Vec<PollFd<'_>> {
        vec![PollFd::new(&self.woken, PollFlags::IN)]
    }

    fn next_poll(&self) -> Option<Instant> {
        None
    }

    fn catch_up(&mut self, _: &[bool]) -> Result<()> {
        let _ = (&self.woken).read(&mut [0; MAX_QUEUE]);
        Ok(())
    }
}
