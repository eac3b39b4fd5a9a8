//! The dashboard's state, and how news changes it. It does no I/O: what has to be done is left in
//! [`App::effects`].

mod keys;
mod mouse;
mod perform;

pub use mouse::Hit;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ratatui::layout::Rect;

use super::field::Field;
use super::input::Input;
use super::item::Item;
use super::job::{Done, Job};
use super::modal::Modal;
use super::outline::Outline;
use super::pager::Pager;
use super::sources::{Preview, Shown};
use super::theme::Theme;
use super::tree::World;
use crate::core::Context;
use crate::model::Error;
use crate::model::Result;

/// How long the footer says that something has worked.
const TOAST: Duration = Duration::from_secs(5);

pub enum Effect {
    Run(u64, Job),
    Visit(u64, Box<Item>),
    /// Ends the waits of every job.
    Cancel,
    Copy(String),
    /// Look at everything again, and at this layer besides.
    Refresh(Option<Context>),
    Redraw,
    Suspend,
    Quit,
}

/// A job that has not ended.
pub struct Running {
    pub label: String,
    pub is_change: bool,
    /// The title and the fields of the form that it came from.
    draft: Option<(String, Vec<Field>)>,
}

/// An outcome that stays on screen until the human has done something else.
pub struct Report {
    pub text: String,
    pub has_failed: bool,
}

/// Keys go to a pane.
pub struct Typing {
    pub item: Item,
    /// They wait for the job before them, so that none overtakes another.
    queue: VecDeque<Input>,
    job: Option<u64>,
    pub is_on: bool,
}

pub struct App {
    top: Context,
    reference: fn() -> String,
    pub theme: Theme,
    /// The directory that is written as `~`.
    pub home: Option<PathBuf>,
    pub world: World,
    pub outline: Outline,
    pub preview: Option<Preview>,
    pub filter: Field,
    pub is_filtering: bool,
    pub is_zoomed: bool,
    /// The columns of the preview that are out of observed to the left.
    pub pan: usize,
    /// Where the human has put the divider.
    pub tree_width: Option<u16>,
    pub modal: Option<Modal>,
    pub pager: Option<Pager>,
    pub typing: Option<Typing>,
    pub jobs: BTreeMap<u64, Running>,
    last_job: u64,
    /// The forms whose jobs have failed, by title.
    drafts: BTreeMap<String, Vec<Field>>,
    /// A new row, to select once it is listed.
    awaited: Option<String>,
    pub toast: Option<(String, Instant)>,
    pub reports: Vec<Report>,
    /// Why the terminals, and the servers, cannot be listed.
    pub faults: [Option<String>; 2],
    pub has_terminals_listed: bool,
    pub effects: Vec<Effect>,
    /// The last frame: its size, and what a click on each part of it means.
    pub area: Rect,
    pub hits: Vec<(Rect, Hit)>,
    last_press: Option<((u16, u16), Instant)>,
    is_dragging: bool,
}

impl App {
    pub fn new(top: Context, theme: Theme, reference: fn() -> String) -> Self {
        Self {
            top,
            reference,
            theme,
            home: std::env::home_dir(),
            world: World::default(),
            outline: Outline::default(),
            preview: None,
            filter: Field::new("/", "name, command, branch or status"),
            is_filtering: false,
            is_zoomed: false,
            pan: 0,
            tree_width: None,
            modal: None,
            pager: None,
            typing: None,
            jobs: BTreeMap::new(),
            last_job: 0,
            drafts: BTreeMap::new(),
            awaited: None,
            toast: None,
            reports: Vec::new(),
            faults: [None, None],
            has_terminals_listed: false,
            effects: Vec::new(),
            area: Rect::default(),
            hits: Vec::new(),
            last_press: None,
            is_dragging: false,
        }
    }

    /// Brings the tree up to date with [`App::world`].
    pub fn rebuild(&mut self) {
        self.outline.replace(self.world.items(&self.top));
        if let Some(index) = self.awaited.as_ref().and_then(|key| self.outline.find(key)) {
            self.awaited = None;
            self.reveal(index);
        }
        let typed_into = self.typed_into().map(|item| item.key.clone());
        let is_there = |item: &Item| Some(&item.key) == typed_into.as_ref() && item.takes_input();
        if typed_into.is_some() && !self.outline.selected().is_some_and(is_there) {
            self.stop_typing("it has ended");
        }
    }

    /// Selects a row, whatever hides it.
    pub fn reveal(&mut self, index: usize) {
        self.outline.select(index);
        if !self.outline.is_selected(index) {
            self.clear_filter();
            self.outline.select(index);
        }
    }

    fn clear_filter(&mut self) {
        (self.filter, self.is_filtering) = (self.filter.clone().holding(""), false);
        self.outline.set_filter("");
    }

    pub fn typed_into(&self) -> Option<&Item> {
        let typing = self.typing.as_ref().filter(|typing| typing.is_on);
        typing.map(|typing| &typing.item)
    }

    /// The selected row's screen, once that has been read.
    pub fn shown(&self) -> Option<&Shown> {
        let (preview, item) = self.preview.as_ref().zip(self.outline.selected())?;
        (preview.key == item.key).then_some(&preview.shown)
    }

    fn enlist(&mut self, label: String, is_change: bool) -> u64 {
        self.last_job += 1;
        let draft = self.modal.as_ref().and_then(Modal::draft);
        let running = Running {
            label,
            is_change,
            draft,
        };
        self.jobs.insert(self.last_job, running);
        self.last_job
    }

    pub fn run(&mut self, job: Job) -> u64 {
        let id = self.enlist(job.label.clone(), job.is_change);
        self.effects.push(Effect::Run(id, job));
        id
    }

    fn say(&mut self, text: impl Into<String>) {
        self.toast = Some((text.into(), Instant::now() + TOAST));
    }

    /// Takes in the end of a job.
    pub fn finish(&mut self, id: u64, outcome: Result<Done>) {
        let Some(job) = self.jobs.remove(&id) else {
            return;
        };
        let was_typing = self
            .typing
            .as_mut()
            .and_then(|t| t.job.take_if(|job| *job == id))
            .is_some();
        // What opens by itself must not take keys that were meant for something else.
        let is_free = self.modal.is_none() && self.typed_into().is_none() && !self.is_filtering;
        let mut layer = None;
        match outcome {
            Ok(Done::Said(text)) if text.is_empty() => {}
            Ok(Done::Said(text)) => self.say(text),
            Ok(Done::Told(text)) => self.reports.push(Report {
                text,
                has_failed: false,
            }),
            Ok(Done::Made(text, key, made_in)) => {
                self.say(text);
                (self.awaited, layer) = (is_free.then_some(key), Some(made_in));
                self.rebuild();
            }
            Ok(Done::Page(pager)) if is_free => self.pager = Some(*pager),
            Ok(Done::Ask(modal)) if is_free => self.modal = Some(*modal),
            Ok(_) => self.say(format!("gave up {}", job.label)),
            Err(error) => {
                let mut text = explained(error);
                if let Some((title, fields)) = job.draft {
                    text.push_str("\nWhat you typed is kept in its form.");
                    self.drafts.insert(title, fields);
                }
                self.reports.push(Report {
                    text,
                    has_failed: true,
                });
                if was_typing {
                    self.stop_typing("the keys did not arrive");
                }
            }
        }
        match was_typing {
            true => self.type_on(),
            false if job.is_change => self.effects.push(Effect::Refresh(layer)),
            false => {}
        }
    }
}

fn explained(error: Error) -> String {
    error.hint.map_or(error.message.clone(), |hint| {
        format!("{}\n{hint}", error.message)
    })
}
