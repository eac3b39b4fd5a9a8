//! The dashboard's state, and how input and finished jobs change it. It does no I/O itself, but
//! queues it in [`App::effects`].

mod keys;
mod mouse;
mod perform;
mod seen;
mod tasks;

pub use mouse::Hit;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ratatui::layout::Rect;

use super::sources::{Preview, PreviewContent};
use super::tree::Listings;
use crate::core::Context;
use crate::model::Result;
use crate::tui::{ColourScheme, Field, InputEvent, Item, Job, JobResult, Modal, Outline, Pager};

/// How long a toast stays in the footer.
const TOAST_DURATION: Duration = Duration::from_secs(5);

pub enum Effect {
    Run(u64, Job),
    Visit(u64, Box<Item>),
    /// Records that the user has looked at this row.
    MarkSeen(Box<Item>),
    /// Cancels every running job.
    Cancel,
    Copy(String),
    /// Poll all sources now, and add this layer to the polled servers.
    Refresh(Option<Context>),
    Redraw,
    Suspend,
    Quit,
}

/// A job that has not ended.
pub struct RunningJob {
    pub label: String,
    pub is_change: bool,
    row: Option<String>,
    /// The title and the fields of the form that it came from.
    draft: Option<(String, Vec<Field>)>,
}

/// A job's message of success or failure, which stays on screen until the next key or click.
pub type JobReport = std::result::Result<String, String>;

/// The state of typing directly into a pane.
pub struct Typing {
    pub item: Item,
    /// Keys wait here until the previous ones have been sent, so that they stay in order.
    queue: VecDeque<InputEvent>,
    job: Option<u64>,
    pub is_on: bool,
}

#[derive(Default)]
pub struct App {
    /// Renders the command line's help.
    reference: Option<fn() -> String>,
    pub theme: ColourScheme,
    /// The directory that is written as `~`.
    pub home: Option<PathBuf>,
    pub listings: Listings,
    pub outline: Outline,
    pub preview: Option<Preview>,
    pub filter: Field,
    pub is_filtering: bool,
    pub is_zoomed: bool,
    /// How many columns the preview is scrolled to the right.
    pub pan: usize,
    /// Set once the user has dragged the divider.
    pub tree_width: Option<u16>,
    pub modal: Option<Modal>,
    pub pager: Option<Pager>,
    /// The review that the pager was opened from, and that comes back after it.
    covered_review: Option<Pager>,
    /// The unseen row that the user has selected, and when that will count as a look.
    pub look: Option<(String, Instant)>,
    pub typing: Option<Typing>,
    pub jobs: BTreeMap<u64, RunningJob>,
    last_job: u64,
    /// The forms whose jobs have failed, by title.
    drafts: BTreeMap<String, Vec<Field>>,
    /// A new row, to select once it is listed.
    pending_selection: Option<String>,
    pub toast: Option<(String, Instant)>,
    pub reports: Vec<JobReport>,
    /// Why the terminals or the servers cannot be listed.
    pub terminals_error: Option<String>,
    pub servers_error: Option<String>,
    pub has_terminals_listed: bool,
    pub effects: Vec<Effect>,
    /// The size of the last frame, and what a click on each part of it means.
    pub area: Rect,
    pub hits: Vec<(Rect, Hit)>,
    last_press: Option<((u16, u16), Instant)>,
    is_dragging: bool,
}

impl App {
    pub fn new(theme: ColourScheme, reference: fn() -> String) -> Self {
        Self {
            reference: Some(reference),
            theme,
            home: std::env::home_dir(),
            filter: Field::new("/", "name, command, branch or status"),
            ..Self::default()
        }
    }

    /// Brings the tree up to date with [`App::listings`].
    pub fn rebuild(&mut self, root: &Context) {
        self.outline.replace(self.listings.items(root));
        if let Some(index) = self
            .pending_selection
            .as_ref()
            .and_then(|key| self.outline.find(key))
        {
            self.pending_selection = None;
            self.reveal(index);
        }
        let typing_target = self.typing_target().map(|item| item.key.clone());
        let is_there =
            |item: &Item| Some(&item.key) == typing_target.as_ref() && item.takes_input();
        if typing_target.is_some() && !self.outline.selected().is_some_and(is_there) {
            self.stop_typing("it has ended");
        }
    }

    /// Selects a row, clearing the filter if that hides it.
    pub fn reveal(&mut self, index: usize) {
        self.outline.select(index);
        if !self.outline.is_selected(index) {
            self.clear_filter();
            self.outline.select(index);
        }
    }

    fn clear_filter(&mut self) {
        (self.filter, self.is_filtering) = (self.filter.clone().with_text(""), false);
        self.outline.set_filter("");
    }

    pub fn typing_target(&self) -> Option<&Item> {
        let typing = self.typing.as_ref().filter(|typing| typing.is_on);
        typing.map(|typing| &typing.item)
    }

    /// The selected row's screen, once that has been read.
    pub fn shown(&self) -> Option<&PreviewContent> {
        let (preview, item) = self.preview.as_ref().zip(self.outline.selected())?;
        (preview.key == item.key).then_some(&preview.shown)
    }

    fn register_job(&mut self, label: String, is_change: bool, row: Option<String>) -> u64 {
        self.last_job += 1;
        let draft = self.modal.as_ref().and_then(Modal::draft);
        let running = RunningJob {
            label,
            is_change,
            row,
            draft,
        };
        self.jobs.insert(self.last_job, running);
        self.last_job
    }

    pub fn run(&mut self, job: Job) -> u64 {
        let id = self.register_job(job.label.clone(), job.is_change, job.row.clone());
        self.effects.push(Effect::Run(id, job));
        id
    }

    fn show_toast(&mut self, text: impl Into<String>) {
        self.toast = Some((text.into(), Instant::now() + TOAST_DURATION));
    }

    /// Applies the result of a job.
    pub fn finish(&mut self, id: u64, outcome: Result<JobResult>) {
        let Some(job) = self.jobs.remove(&id) else {
            return;
        };
        let typing = self.typing.as_mut().filter(|typing| typing.job == Some(id));
        let was_typing = typing.and_then(|typing| typing.job.take()).is_some();
        // A pager or modal that opens late must not take keys that were meant for something else.
        let is_free = self.modal.is_none() && self.typing_target().is_none() && !self.is_filtering;
        let mut layer = None;
        match outcome {
            Ok(JobResult::Toast(text)) if text.is_empty() => {}
            Ok(JobResult::Toast(text)) => self.show_toast(text),
            Ok(JobResult::Report(text)) => {
                // The task has changed or gone, so its review is out of date.
                let is_outdated = |pager: &mut Pager| {
                    pager
                        .review
                        .as_ref()
                        .is_some_and(|review| Some(&review.item.key) == job.row.as_ref())
                };
                self.pager.take_if(is_outdated);
                self.covered_review.take_if(is_outdated);
                self.reports.push(Ok(text.trim_end().into()));
            }
            Ok(JobResult::Created(text, key, made_in)) => {
                self.show_toast(text);
                (self.pending_selection, layer) = (is_free.then_some(key), Some(made_in));
            }
            Ok(JobResult::Pager(pager)) if is_free => {
                let is_review = pager.review.is_some();
                let earlier = self.pager.replace(*pager);
                self.covered_review =
                    earlier.filter(|earlier| earlier.review.is_some() && !is_review);
            }
            Ok(JobResult::Modal(modal)) if is_free => self.modal = Some(*modal),
            Ok(_) => self.show_toast(format!("gave up {}", job.label)),
            Err(error) => {
                let mut text = error.message;
                text.extend(error.hint.map(|hint| format!("\n{hint}")));
                let has_text = |(_, fields): &(_, Vec<Field>)| {
                    fields.iter().any(|field| !field.text.is_empty())
                };
                if let Some((title, fields)) = job.draft.filter(has_text) {
                    text.push_str("\nWhat you typed is kept in its form.");
                    self.drafts.insert(title, fields);
                }
                self.reports.push(Err(text));
                if was_typing {
                    self.stop_typing("the keys did not arrive");
                }
            }
        }
        match was_typing {
            true => self.send_queued_keys(),
            false if job.is_change => self.effects.push(Effect::Refresh(layer)),
            false => {}
        }
    }
}
