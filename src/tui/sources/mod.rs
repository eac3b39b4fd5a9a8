//! The threads that look at the world. Each reports only changes, and none can hold up a frame.

mod preview;
mod servers;
mod tasks;
mod terminals;

pub use preview::{Preview, Shown};
pub use servers::Server;
pub use terminals::Listed;

use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::item::Item;
use super::job::Done;
use crate::core::{Cancel, Context};
use crate::model::Result;
use crate::task::Card;

/// What other threads tell the one that draws.
pub enum News {
    Terminals(Result<Vec<Listed>>),
    /// With what is wrong with those that could not be read.
    Servers(Vec<Server>, Option<String>),
    Tasks(Vec<Card>),
    Preview(Preview),
    /// A job has ended.
    Done(u64, Result<Done>),
    /// A visit needs the terminal, and waits to be told that it has it.
    Lend(u64, Sender<()>),
    Signal(i32),
}

/// Sends news, and wakes a thread that sleeps on the keyboard too.
#[derive(Clone)]
pub struct Post(Sender<News>, Arc<UnixStream>);

pub struct Inbox(Receiver<News>, UnixStream);

impl Post {
    pub fn open() -> io::Result<(Self, Inbox)> {
        let ((sender, receiver), (bell, ear)) = (mpsc::channel(), UnixStream::pair()?);
        bell.set_nonblocking(true)?;
        ear.set_nonblocking(true)?;
        Ok((Self(sender, bell.into()), Inbox(receiver, ear)))
    }

    pub fn send(&self, news: News) {
        // Nobody listens any more, or the bell is ringing already.
        let _ = self.0.send(news);
        let _ = (&*self.1).write(&[0]);
    }
}

impl Inbox {
    pub fn take(&self) -> Vec<News> {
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
    tasks: Sender<tasks::Cue>,
    preview: Sender<(Item, Cancel)>,
    /// Dropping it ends the watch on the last item.
    watch: Option<PipeWriter>,
}

impl Sources {
    /// `interval` is the time between looks at what cannot wake us.
    pub fn start(top: &Context, interval: Duration, post: &Post) -> Self {
        let spawn = |work: Box<dyn FnOnce(Context, Post) + Send>| {
            let (top, post) = (top.clone(), post.clone());
            thread::spawn(move || work(top, post));
        };
        let (servers, layers) = mpsc::channel();
        let (tasks, cues) = mpsc::channel();
        let (preview, items) = mpsc::channel();
        let cue = tasks.clone();
        spawn(Box::new(move |top, post| {
            terminals::follow(&top, interval, &post, &cue)
        }));
        spawn(Box::new(move |top, post| {
            servers::follow(&top, interval, &post, &layers)
        }));
        spawn(Box::new(move |top, post| {
            tasks::follow(&top, interval, &post, &cues)
        }));
        spawn(Box::new(move |top, post| {
            preview::follow(&top, interval, &post, &items)
        }));
        Self {
            servers,
            tasks,
            preview,
            watch: None,
        }
    }

    /// Looks at once at everything that is otherwise polled, and at `layer` besides.
    pub fn refresh(&self, layer: Option<Context>) {
        let _ = self.servers.send(layer);
        let _ = self.tasks.send(tasks::Cue::Refresh);
    }

    /// Makes `item` the one whose screen is reported.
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
