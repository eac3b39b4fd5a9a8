//! The threads that observe terminals, servers, tasks and the previewed screen. Each reports only
//! changes, and none can delay a frame.

mod hosts;
pub mod preview;
mod servers;
mod tasks;
pub mod terminals;

pub use hosts::ListedHost;
pub use preview::{Preview, PreviewContent};
pub use servers::ListedServer;
pub use terminals::ListedTerminal;

use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crate::core::{Cancel, Context};
use crate::model::{Name, Result};
use crate::task::{Card, Project};
use crate::tui::{Item, JobResult};

/// A message from another thread to the main loop.
pub enum Update {
    Terminals(Result<Vec<ListedTerminal>>),
    /// The servers, and the error of any that could not be read.
    Servers(Vec<ListedServer>, Option<String>),
    Tasks(Vec<Card>, Vec<Project>),
    Host(ListedHost),
    HostRemoved(Name),
    Preview(Preview),
    /// A job has ended.
    JobEnded(u64, Result<JobResult>),
    /// A visit needs the user's terminal, and waits for a message that it has been released.
    NeedsTerminal(u64, Sender<()>),
    Signal(i32),
}

/// Sends updates. A socket wakes the main loop, which sleeps in `poll` on the keyboard too.
#[derive(Clone)]
pub struct Outbox(Sender<Update>, Arc<UnixStream>);

pub struct Inbox(Receiver<Update>, UnixStream);

impl Outbox {
    pub fn open() -> io::Result<(Self, Inbox)> {
        let ((sender, receiver), (waker, woken)) = (mpsc::channel(), UnixStream::pair()?);
        waker.set_nonblocking(true)?;
        woken.set_nonblocking(true)?;
        Ok((Self(sender, waker.into()), Inbox(receiver, woken)))
    }

    pub fn send(&self, update: Update) {
        // An error means that the main loop has ended, or that a wake-up is already pending.
        let _ = self.0.send(update);
        let _ = (&*self.1).write(&[0]);
    }
}

impl Inbox {
    pub fn take(&self) -> Vec<Update> {
        let _ = (&self.1).read(&mut [0; 1024]);
        self.0.try_iter().collect()
    }
}

impl AsFd for Inbox {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.1.as_fd()
    }
}

pub struct Sources {
    servers: Sender<Option<Context>>,
    tasks: Sender<tasks::TaskEvent>,
    preview: Sender<(Item, Cancel)>,
    /// Dropping this cancels the preview of the current row.
    watch: Option<PipeWriter>,
}

/// Runs one source's `follow` function on a thread of its own.
fn spawn<C: Send + 'static>(
    (root, interval, outbox): (&Context, Duration, &Outbox),
    follow: fn(&Context, Duration, &Outbox, &C),
    channel: C,
) {
    let (root, outbox) = (root.clone(), outbox.clone());
    thread::spawn(move || follow(&root, interval, &outbox, &channel));
}

impl Sources {
    /// `interval` is the time between polls of whatever announces no changes.
    pub fn start(root: &Context, interval: Duration, outbox: &Outbox) -> Self {
        let (servers, layers) = mpsc::channel();
        let (tasks, task_events) = mpsc::channel();
        let (preview, items) = mpsc::channel();
        let source = (root, interval, outbox);
        spawn(source, terminals::follow, tasks.clone());
        spawn(source, servers::follow, layers);
        spawn(source, tasks::follow, task_events);
        spawn(source, hosts::follow, ());
        spawn(source, preview::follow, items);
        Self {
            servers,
            tasks,
            preview,
            watch: None,
        }
    }

    /// Polls the servers and the tasks now, and adds `layer` to the servers.
    pub fn refresh(&self, layer: Option<Context>) {
        let _ = self.servers.send(layer);
        let _ = self.tasks.send(tasks::TaskEvent::Refresh);
    }

    /// Starts to preview `item` in place of the previous row.
    pub fn watch(&mut self, item: Option<&Item>) -> io::Result<()> {
        self.watch = None;
        if let Some(item) = item {
            let (cancel, watch) = Cancel::new()?;
            let _ = self.preview.send((item.clone(), cancel));
            self.watch = Some(watch);
        }
        Ok(())
    }
}
