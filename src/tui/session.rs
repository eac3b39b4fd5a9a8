//! The main loop: wait for input or updates, apply them, and draw.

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

use super::actions::{RowAction, send, view};
use super::console::Console;
use super::draw::{self, Clock};
use super::input::Decoder;
use super::sources::{Inbox, Outbox, Sources, Update};
use crate::core::{Cancel, Context};
use crate::sys;
use crate::tmux::Visit;
use crate::tui::{App, Effect, Item, ItemKind, ItemState, Job, JobResult, far};

/// How long the first frame waits for all three listings, since a partial frame would flicker.
const LISTINGS_TIMEOUT: Duration = Duration::from_millis(60);
/// How long a frame waits for the preview of a newly selected row, for the same reason.
const PREVIEW_TIMEOUT: Duration = Duration::from_millis(25);
/// The longest wait for the list of terminals at the start, and for visits to end at exit.
const TMUX_TIMEOUT: Duration = Duration::from_secs(3);
/// Escape is a key unless the rest of a sequence follows within this time.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(30);
const SPINNER_STEP: Duration = Duration::from_millis(250);
/// The time between frames when only the ages on screen change.
const IDLE_REDRAW: Duration = Duration::from_secs(15);

/// The id of a job whose progress and result are not shown. Those of the others start at 1.
const UNLISTED_JOB: u64 = 0;

pub struct Session {
    root: Context,
    app: App,
    /// `None` while tmux has the terminal.
    console: Option<Console>,
    /// The id of the visit whose tmux client has the terminal.
    attached_visit: Option<u64>,
    decoder: Decoder,
    read_at: Instant,
    outbox: Outbox,
    inbox: Inbox,
    sources: Sources,
    /// Until the first frame: whether the terminals, the servers and the tasks are still unlisted.
    unlisted: Option<[bool; 3]>,
    /// The key of the previewed row, and a description of its panes.
    watched: Option<(String, String)>,
    /// The next frame may wait for its preview until this time.
    hold_until: Instant,
    cancels: BTreeMap<u64, PipeWriter>,
    visits: BTreeMap<u64, (Option<Visit>, JoinHandle<()>)>,
    status: Option<u8>,
}

impl Session {
    pub fn start(root: &Context, app: App, interval: Duration) -> io::Result<Self> {
        // Each terminal takes descriptors. In a process with threads, Linux pauses for milliseconds
        // whenever it doubles the descriptor table, so the table is grown before any thread starts.
        let _ = rustix::io::fcntl_dupfd_cloexec(rustix::stdio::stdin(), 1000);
        let (outbox, inbox) = Outbox::open()?;
        // Signal handlers, unlike a signal mask, are not inherited by the programs that we start.
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH])?;
        let signal_outbox = outbox.clone();
        thread::spawn(move || {
            for signal in signals.forever() {
                signal_outbox.send(Update::Signal(signal));
            }
        });
        let (sources, console) = (Sources::start(root, interval, &outbox), Console::take()?);
        if app.theme.is_automatic {
            console.ask_background()?;
        }
        Ok(Self {
            root: root.clone(),
            app,
            console: Some(console),
            attached_visit: None,
            decoder: Decoder::default(),
            read_at: Instant::now(),
            outbox,
            inbox,
            sources,
            unlisted: Some([true; 3]),
            watched: None,
            hold_until: Instant::now() + LISTINGS_TIMEOUT,
            cancels: BTreeMap::new(),
            visits: BTreeMap::new(),
            status: None,
        })
    }

    pub fn run(mut self) -> io::Result<u8> {
        let outcome = self.serve();
        self.console = None;
        self.cancels.retain(|id, _| !self.visits.contains_key(id));
        // Each visit has window sizes to restore and key bindings to remove. Its server may hang.
        let (visits, (ended, end)) = (std::mem::take(&mut self.visits), mpsc::channel());
        drop(self.inbox);
        thread::spawn(move || {
            for (visit, thread) in visits.into_values() {
                while !thread.is_finished() {
                    visit.iter().for_each(Visit::end);
                    thread::sleep(PREVIEW_TIMEOUT);
                }
            }
            ended.send(())
        });
        let _ = end.recv_timeout(TMUX_TIMEOUT);
        outcome
    }

    fn serve(&mut self) -> io::Result<u8> {
        let began = Instant::now();
        loop {
            self.follow_selection(began)?;
            let timeout = self.draw(began)?;
            self.read(timeout);
            let mut has_changed = false;
            for update in self.inbox.take() {
                has_changed |= self.apply_update(update)?;
            }
            if has_changed {
                self.app.rebuild(&self.root);
            }
            self.app.end_look();
            while !self.app.effects.is_empty() {
                for effect in std::mem::take(&mut self.app.effects) {
                    self.apply_effect(effect)?;
                }
            }
            if let Some(status) = self.status {
                return Ok(status);
            }
        }
    }

    fn follow_selection(&mut self, began: Instant) -> io::Result<()> {
        let is_awaited = |unlisted: [bool; 3]| match unlisted {
            [true, ..] => began.elapsed() < TMUX_TIMEOUT,
            _ => unlisted.contains(&true) && self.hold_until > Instant::now(),
        };
        if self.unlisted.is_some_and(is_awaited) {
            return Ok(());
        }
        if self.unlisted.take().is_some() {
            let first = self.app.outline.alerts().next();
            self.app.outline.step(isize::MIN);
            first.into_iter().for_each(|index| self.app.reveal(index));
        }
        let is_visible = self.console.is_some() && self.app.pager.is_none();
        let item = self.app.outline.selected().filter(|_| is_visible);
        let panes = |item: &Item| {
            let layout = item.window.as_ref().map(|window| &window.layout);
            let panes = (&item.pane, layout, &item.terminal, &item.generation);
            let fault = (item.kind == ItemKind::Host).then_some(&item.command);
            format!(
                "{panes:?} {fault:?} {}",
                item.state == ItemState::Unreachable
            )
        };
        let wanted = item.map(|item| (item.key.clone(), panes(item)));
        if wanted != self.watched {
            self.sources.watch(item)?;
            (self.watched, self.hold_until) = (wanted, Instant::now() + PREVIEW_TIMEOUT);
        }
        Ok(())
    }

    /// Draws a frame, and returns the time until the next one is due.
    fn draw(&mut self, began: Instant) -> io::Result<Option<Duration>> {
        let (Some(console), now) = (&mut self.console, Instant::now()) else {
            return Ok(None);
        };
        let lacks_preview = self.watched.is_some() && self.app.shown().is_none();
        if self.unlisted.is_some() && began.elapsed() < SPINNER_STEP {
            return Ok(Some(PREVIEW_TIMEOUT / 5));
        }
        if now < self.hold_until && lacks_preview {
            return Ok(Some(self.hold_until - now));
        }
        self.app.toast.take_if(|(_, until)| *until <= now);
        let clock = Clock {
            second: Timestamp::now().as_second(),
            tick: (began.elapsed().as_millis() / SPINNER_STEP.as_millis()) as usize,
        };
        let frame = draw::frame(&mut self.app, console.area(), clock);
        console.show(frame.buffer, frame.cursor)?;
        let toast = self.app.toast.as_ref().map(|(_, until)| *until - now);
        let is_animated = frame.is_changing || self.unlisted.is_some() || self.app.look.is_some();
        let tick = match is_animated {
            true => SPINNER_STEP,
            false => IDLE_REDRAW,
        };
        Ok(Some(toast.unwrap_or(tick).min(tick)))
    }

    /// Sleeps until there is input or an update, and handles the input.
    fn read(&mut self, timeout: Option<Duration>) {
        let keyboard = rustix::stdio::stdin();
        // Keys that come before the first listing would act on an empty tree.
        let is_listening = self.console.is_some() && self.unlisted.is_none();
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
        inputs.into_iter().for_each(|input| self.app.handle(input));
    }

    /// Applies an update. Returns whether the tree has to be rebuilt.
    fn apply_update(&mut self, update: Update) -> io::Result<bool> {
        let (app, mut listing) = (&mut self.app, None);
        match update {
            Update::Terminals(listed) => {
                app.terminals_error = listed.as_ref().err().map(ToString::to_string);
                app.listings.terminals = listed.unwrap_or_default();
                (app.has_terminals_listed, listing) = (true, Some(0));
            }
            Update::Servers(servers, fault) => {
                (app.listings.servers, app.servers_error, listing) = (servers, fault, Some(1))
            }
            Update::Tasks(tasks, projects) => {
                app.listings.set_tasks(tasks);
                (app.listings.projects, listing) = (projects, Some(2));
            }
            Update::Host(listed) => {
                app.listings.hosts.insert(listed.host.name.clone(), listed);
                return Ok(true);
            }
            Update::HostRemoved(name) => return Ok(app.listings.hosts.remove(&name).is_some()),
            Update::Preview(preview) => {
                if app.preview.take().is_some_and(|old| old.key != preview.key) {
                    app.pan = 0;
                }
                app.preview = Some(preview);
            }
            Update::JobEnded(id, outcome) => {
                let is_creation = matches!(outcome, Ok(JobResult::Created(..)));
                app.finish(id, outcome);
                self.cancels.remove(&id);
                self.visits.remove(&id);
                // A foreign pane announces no changes, so its preview is restarted after a job.
                let is_foreign = |item: &Item| item.terminal.is_none();
                if app.outline.selected().is_some_and(is_foreign) {
                    self.watched = None;
                }
                if self.attached_visit == Some(id) {
                    (self.attached_visit, self.console) = (None, Some(Console::take()?));
                }
                // The row that the job has created may be listed already, and is to be selected.
                return Ok(is_creation);
            }
            Update::NeedsTerminal(id, released) if self.attached_visit.is_none() => {
                (self.console, self.attached_visit) = (None, Some(id));
                let _ = released.send(());
            }
            Update::NeedsTerminal(..) => {}
            Update::Signal(SIGWINCH) => self.apply_effect(Effect::Redraw)?,
            Update::Signal(SIGTSTP) => self.apply_effect(Effect::Suspend)?,
            Update::Signal(signal) => self.status = Some(128 + signal as u8),
        }
        if let Some((unlisted, listing)) = self.unlisted.as_mut().zip(listing) {
            unlisted[listing] = false;
        }
        Ok(listing.is_some())
    }

    fn apply_effect(&mut self, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Run(id, job) => drop(self.spawn(id, job)?),
            Effect::Visit(id, item) => self.visit(id, &item)?,
            Effect::MarkSeen(item) => {
                self.spawn(UNLISTED_JOB, send::mark_seen(&item))?;
                self.app.rebuild(&self.root);
            }
            Effect::Cancel => self.cancels.clear(),
            Effect::Copy(text) => {
                let inside = crate::tmux::callers_pane().map(|(tmux, ..)| tmux);
                if let (Some(console), None) = (&self.console, &inside) {
                    console.copy(&text)?;
                }
                self.app.run(view::copy(text, inside));
            }
            Effect::Refresh(layer) => self.sources.refresh(layer),
            Effect::Redraw => self.console.iter_mut().for_each(Console::invalidate),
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
        let (mut root, outbox) = (self.root.clone(), self.outbox.clone());
        root.cancel = Some(cancel);
        thread::Builder::new().spawn(move || outbox.send(Update::JobEnded(id, (job.work)(&root))))
    }

    fn visit(&mut self, id: u64, item: &Item) -> io::Result<()> {
        let tmux = item.layer.endpoint.tmux.clone();
        let visit = Visit::new(tmux, item.pane.clone());
        let (running, outbox) = (visit.clone(), self.outbox.clone());
        let job = Job::on(item, "visiting", move |target| {
            let release_terminal = || {
                let (released, on_release) = mpsc::channel();
                outbox.send(Update::NeedsTerminal(id, released));
                on_release.recv().is_ok()
            };
            target.act(RowAction::Check)?;
            match &target.item.host {
                Some(host) if release_terminal() => far::visit(host, target.item, &target.context)?,
                Some(_) => {}
                None => running.run(release_terminal)?,
            }
            Ok(JobResult::Toast(String::new()))
        });
        let thread = self.spawn(id, job)?;
        self.visits
            .insert(id, (item.host.is_none().then_some(visit), thread));
        Ok(())
    }
}
