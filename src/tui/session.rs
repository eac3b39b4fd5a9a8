//! The loop of the thread that has the terminal: sleep, take input and news, act, draw.

use std::collections::BTreeMap;
use std::io::{self, PipeWriter};
use std::os::fd::AsFd;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rustix::io::Errno;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;

use super::actions::look;
use super::app::{App, Effect};
use super::console::Console;
use super::draw::{self, Moment};
use super::input::Decoder;
use super::item::Item;
use super::job::{Done, Job};
use super::sources::{Inbox, News, Post, Sources};
use crate::core::{Cancel, Context};
use crate::sys;
use crate::tmux::Visit;

/// The first frame waits this long for every listing, and each frame for its preview. A frame that
/// is whole a moment later is better than two.
const TIMEOUT: (Duration, Duration) = (Duration::from_millis(60), Duration::from_millis(25));
/// For what there is no going on without: the terminals at the start, and tidying up at the end.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// Escape is a key unless the rest of a sequence follows within this time.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(30);
/// A step of a spinner, and the time between frames when only ages change.
const TICKS: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(15));

pub struct Session {
    top: Context,
    app: App,
    /// `None` while tmux has the terminal.
    console: Option<Console>,
    /// The visit that has it.
    borrower: Option<u64>,
    decoder: Decoder,
    read_at: Instant,
    post: Post,
    inbox: Inbox,
    sources: Sources,
    /// Which of the three listings have yet to come, until the first frame.
    unheard: Option<[bool; 3]>,
    /// What the preview follows: a row's key and its panes.
    watched: Option<(String, String)>,
    /// Until when the next frame may wait.
    held: Instant,
    cancels: BTreeMap<u64, PipeWriter>,
    visits: BTreeMap<u64, (Visit, JoinHandle<()>)>,
    status: Option<u8>,
}

impl Session {
    pub fn start(top: &Context, app: App, interval: Duration) -> io::Result<Self> {
        // Each terminal takes descriptors. Once there are threads, Linux pauses for milliseconds
        // each time that it doubles their table, so that is made large now.
        drop(rustix::io::fcntl_dupfd_cloexec(
            rustix::stdio::stdin(),
            1000,
        ));
        let (post, inbox) = Post::open()?;
        // Handlers, unlike a mask, are not passed on to the servers and shells that we start.
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH])?;
        let teller = post.clone();
        thread::spawn(move || {
            signals
                .forever()
                .for_each(|signal| teller.send(News::Signal(signal)))
        });
        let (sources, console) = (Sources::start(top, interval, &post), Console::take()?);
        if app.theme.is_automatic {
            console.ask_background()?;
        }
        Ok(Self {
            top: top.clone(),
            app,
            console: Some(console),
            borrower: None,
            decoder: Decoder::default(),
            read_at: Instant::now(),
            post,
            inbox,
            sources,
            unheard: Some([true; 3]),
            watched: None,
            held: Instant::now() + TIMEOUT.0,
            cancels: BTreeMap::new(),
            visits: BTreeMap::new(),
            status: None,
        })
    }

    pub fn run(mut self) -> io::Result<u8> {
        let outcome = self.serve();
        self.console = None;
        // Each has sizes to restore and keys to remove, unless its server has stopped answering.
        let (visits, (ended, end)) = (std::mem::take(&mut self.visits), mpsc::channel());
        drop(self.inbox);
        thread::spawn(move || {
            for (visit, thread) in visits.into_values() {
                while !thread.is_finished() {
                    visit.end();
                    thread::sleep(TIMEOUT.1);
                }
            }
            ended.send(())
        });
        let _ = end.recv_timeout(LONGEST_WAIT);
        outcome
    }

    fn serve(&mut self) -> io::Result<u8> {
        let began = Instant::now();
        loop {
            self.aim_preview(began)?;
            let timeout = self.draw(began)?;
            self.read(timeout);
            let mut has_moved = false;
            for news in self.inbox.take() {
                has_moved |= self.hear(news)?;
            }
            if has_moved {
                self.app.rebuild();
            }
            while !self.app.effects.is_empty() {
                std::mem::take(&mut self.app.effects)
                    .into_iter()
                    .try_for_each(|effect| self.cause(effect))?;
            }
            if let Some(status) = self.status {
                return Ok(status);
            }
        }
    }

    fn aim_preview(&mut self, began: Instant) -> io::Result<()> {
        let is_awaited = |unheard: [bool; 3]| match unheard {
            [true, ..] => began.elapsed() < LONGEST_WAIT,
            _ => unheard.contains(&true) && self.held > Instant::now(),
        };
        if self.unheard.is_some_and(is_awaited) {
            return Ok(());
        }
        if self.unheard.take().is_some() {
            let first = self.app.outline.calls().next();
            self.app.outline.step(isize::MIN);
            first.into_iter().for_each(|index| self.app.reveal(index));
        }
        let is_visible = self.console.is_some() && self.app.pager.is_none();
        let item = self.app.outline.selected().filter(|_| is_visible);
        let panes = |item: &Item| {
            let layout = item.window.as_ref().map(|window| &window.layout);
            format!(
                "{:?}",
                (&item.pane, layout, &item.terminal, &item.generation)
            )
        };
        let wanted = item.map(|item| (item.key.clone(), panes(item)));
        if wanted != self.watched {
            self.sources.watch(item)?;
            (self.watched, self.held) = (wanted, Instant::now() + TIMEOUT.1);
        }
        Ok(())
    }

    /// Returns how long the frame will be true for, if nothing happens.
    fn draw(&mut self, began: Instant) -> io::Result<Option<Duration>> {
        let (Some(console), now) = (&mut self.console, Instant::now()) else {
            return Ok(None);
        };
        let lacks_preview = self.watched.is_some() && self.app.shown().is_none();
        if self.unheard.is_some() && began.elapsed() < TICKS.0 {
            return Ok(Some(TIMEOUT.1 / 5));
        }
        if now < self.held && lacks_preview {
            return Ok(Some(self.held - now));
        }
        self.app.toast.take_if(|(_, until)| *until <= now);
        let moment = Moment {
            second: Timestamp::now().as_second(),
            tick: (began.elapsed().as_millis() / TICKS.0.as_millis()) as usize,
        };
        let frame = draw::frame(&mut self.app, console.area(), moment);
        console.show(frame.buffer, frame.cursor)?;
        let toast = self.app.toast.as_ref().map(|(_, until)| *until - now);
        let tick = if frame.is_moving || self.unheard.is_some() {
            TICKS.0
        } else {
            TICKS.1
        };
        Ok(Some(toast.unwrap_or(tick).min(tick)))
    }

    /// Sleeps until there is input or news, and takes the input.
    fn read(&mut self, timeout: Option<Duration>) {
        let keyboard = rustix::stdio::stdin();
        // Keys that come before the first listing would act on an empty tree.
        let is_listening = self.console.is_some() && self.unheard.is_none();
        let sources = [self.inbox.as_fd(), keyboard];
        let escape = self.decoder.is_undecided().then_some(ESCAPE_TIMEOUT);
        let timeout = timeout.into_iter().chain(escape).min();
        let ready = sys::wait_readable(&sources[..1 + usize::from(is_listening)], timeout);
        let mut inputs = Vec::new();
        if ready.get(1) == Some(&true) {
            let mut bytes = [0; 4096];
            match rustix::io::read(keyboard, &mut bytes) {
                Ok(len @ 1..) => inputs = self.decoder.feed(&bytes[..len]),
                Err(Errno::INTR | Errno::AGAIN) => {}
                _ => self.status = Some(128 + SIGHUP as u8),
            }
            self.read_at = Instant::now();
        } else if self.read_at.elapsed() >= ESCAPE_TIMEOUT {
            inputs.extend(self.decoder.decide());
        }
        inputs.into_iter().for_each(|input| self.app.take(input));
    }

    /// Returns whether the tree has to be built again.
    fn hear(&mut self, news: News) -> io::Result<bool> {
        let (app, mut listing) = (&mut self.app, None);
        match news {
            News::Terminals(listed) => {
                app.faults[0] = listed.as_ref().err().map(ToString::to_string);
                (app.world.terminals, app.has_terminals_listed) =
                    (listed.unwrap_or_default(), true);
                listing = Some(0);
            }
            News::Servers(servers, fault) => {
                (app.world.servers, app.faults[1], listing) = (servers, fault, Some(1))
            }
            News::Tasks(tasks) => (app.world.tasks, listing) = (tasks, Some(2)),
            News::Preview(preview) => {
                if app
                    .preview
                    .as_ref()
                    .is_some_and(|last| last.key != preview.key)
                {
                    app.pan = 0;
                }
                app.preview = Some(preview);
            }
            News::Done(id, outcome) => {
                app.finish(id, outcome);
                self.cancels.remove(&id);
                self.visits.remove(&id);
                // A pane that is not ours cannot say that the job has changed it.
                self.watched.take_if(|_| {
                    app.outline
                        .selected()
                        .is_some_and(|item| item.terminal.is_none())
                });
                if self.borrower.take_if(|borrower| *borrower == id).is_some() {
                    self.console = Some(Console::take()?);
                }
            }
            News::Lend(id, go_ahead) if self.borrower.is_none() => {
                (self.console, self.borrower) = (None, Some(id));
                let _ = go_ahead.send(());
            }
            News::Lend(..) => {}
            News::Signal(SIGWINCH) => self.cause(Effect::Redraw)?,
            News::Signal(SIGTSTP) => self.cause(Effect::Suspend)?,
            News::Signal(signal) => self.status = Some(128 + signal as u8),
        }
        if let Some((unheard, listing)) = self.unheard.as_mut().zip(listing) {
            unheard[listing] = false;
        }
        Ok(listing.is_some())
    }

    fn cause(&mut self, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Run(id, job) => drop(self.spawn(id, job)?),
            Effect::Visit(id, item) => self.visit(id, &item)?,
            Effect::Cancel => self.cancels.clear(),
            Effect::Copy(text) => {
                let inside = crate::tmux::callers_pane().map(|(tmux, ..)| tmux);
                if let (Some(console), None) = (&self.console, &inside) {
                    console.copy(&text)?;
                }
                self.app.run(look::copy(text, inside));
            }
            Effect::Refresh(layer) => self.sources.refresh(layer),
            Effect::Redraw => self.console.iter_mut().for_each(Console::forget),
            Effect::Suspend => {
                let had_console = self.console.take().is_some();
                sys::suspend()?;
                self.console = had_console.then(Console::take).transpose()?;
            }
            Effect::Quit => self.status = Some(0),
        }
        Ok(())
    }

    fn spawn(&mut self, id: u64, job: Job) -> io::Result<JoinHandle<()>> {
        let (cancel, canceller) = Cancel::new()?;
        self.cancels.insert(id, canceller);
        let top = Context {
            cancel: Some(cancel),
            ..self.top.clone()
        };
        let post = self.post.clone();
        thread::Builder::new().spawn(move || post.send(News::Done(id, (job.work)(&top))))
    }

    fn visit(&mut self, id: u64, item: &Item) -> io::Result<()> {
        let tmux = item.layer.endpoint.tmux.clone();
        let visit = Visit::new(tmux, item.pane.clone().unwrap_or_default());
        let (made, post) = (visit.clone(), self.post.clone());
        let job = Job::on(item, "visiting", move |_| {
            made.make(|| {
                let (go_ahead, lent) = mpsc::channel();
                post.send(News::Lend(id, go_ahead));
                lent.recv().is_ok()
            })?;
            Ok(Done::Said(String::new()))
        });
        let thread = self.spawn(id, job)?;
        self.visits.insert(id, (visit, thread));
        Ok(())
    }
}
