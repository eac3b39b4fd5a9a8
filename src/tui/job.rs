//! Work for another thread: one of the core's requests, aimed at a row of the tree.

use super::item::Item;
use super::modal::Modal;
use super::pager::Pager;
use crate::commands;
use crate::commands::log::Log;
use crate::commands::send::SendInput;
use crate::commands::{Request, mux};
use crate::core::{Context, Step};
use crate::model::{Error, ErrorKind, Result};
use crate::reply::OutputText;
use crate::status::{PaneStatus, Prompt};

type Work = Box<dyn FnOnce(&Context) -> Result<Done> + std::marker::Send>;

pub struct Job {
    /// What the footer says meanwhile.
    pub label: String,
    /// It changes something, so quitting would cut it short.
    pub is_change: bool,
    /// Takes the caller, at the top layer.
    pub work: Work,
}

/// What comes of a job.
pub enum Done {
    /// A few words, for the footer.
    Said(String),
    /// More, which must not be missed.
    Told(String),
    /// With the key of the new row, and the layer that it is in.
    Made(String, String, Context),
    Page(Box<Pager>),
    Ask(Box<Modal>),
}

impl Job {
    pub fn new(
        label: impl Into<String>,
        work: impl FnOnce(&Context) -> Result<Done> + std::marker::Send + 'static,
    ) -> Self {
        Self {
            label: label.into(),
            is_change: true,
            work: Box::new(work),
        }
    }

    /// A job about one row, which is refused if the row is no longer what was shown.
    pub fn on(
        item: &Item,
        doing: &str,
        work: impl FnOnce(JobTarget<'_>) -> Result<Done> + std::marker::Send + 'static,
    ) -> Self {
        let item = item.clone();
        Self::new(format!("{doing} {}", item.title), move |top| {
            work(JobTarget::at(top, &item)?)
        })
    }

    pub fn looking(self) -> Self {
        Self {
            is_change: false,
            ..self
        }
    }
}

/// How requests reach a row.
pub struct JobTarget<'a> {
    pub item: &'a Item,
    /// For `target`: a terminal's path from the top, or a pane's id in its own layer.
    pub context: Context,
    pub target: String,
    /// For the ids of `item`.
    pub layer: Context,
}

impl<'a> JobTarget<'a> {
    /// Names and ids are used again, and a form can stay open for a long time.
    pub fn at(top: &Context, item: &'a Item) -> Result<Self> {
        let layer = Context {
            cancel: top.cancel.clone(),
            ..item.layer.clone()
        };
        let pane = item.pane.as_ref().map(ToString::to_string);
        let (context, target, is_same) = match (&item.terminal, &item.generation) {
            (Some((path, created_at)), _) => {
                let is_same = top.terminal(path)?.meta.created_at == *created_at;
                (top.clone(), path.clone(), is_same)
            }
            (None, Some(generation)) => {
                let is_same = layer.endpoint.tmux.snapshot(&[])?.generation == *generation;
                (layer.clone(), pane.unwrap_or_default(), is_same)
            }
            (None, None) => (top.clone(), String::new(), true),
        };
        if !is_same {
            let message = format!(
                "{} has ended since it was shown; nothing was done",
                item.title
            );
            return Err(Error::new(ErrorKind::Stale, message));
        }
        let context = Context {
            repository: item.task.as_ref().map(|task| task.repository.clone()),
            ..context
        };
        Ok(Self {
            item,
            context,
            target,
            layer,
        })
    }

    pub fn said(&self, did: &str) -> Result<Done> {
        Ok(Done::Said(format!("{did} {}", self.item.title)))
    }

    /// The branch of its task.
    pub fn branch(&self) -> String {
        let task = self.item.task.as_ref();
        task.map(|task| task.branch.clone()).unwrap_or_default()
    }

    pub fn send(&self, sequence: Vec<Step>, paste: bool) -> Result<()> {
        let input = SendInput {
            terminal: self.target.clone(),
            sequence,
            paste,
            ..SendInput::default()
        };
        let generation = self.item.generation.clone();
        match self.item.terminal {
            Some(_) => input.execute(&self.context).map(drop),
            None => mux::MuxSend { input, generation }
                .execute(&self.context)
                .map(drop),
        }
    }

    /// Whether it is idle at this moment, and what it asks.
    pub fn observe(&self) -> Result<(bool, Option<Prompt>)> {
        let observed = self.context.target(&self.target)?.open()?.observe()?;
        Ok((observed.status == PaneStatus::Idle, observed.prompt))
    }
}

/// The end of what a terminal or a task has printed, which outlives both.
pub fn logged(top: &Context, item: &Item, bytes: usize) -> Result<OutputText> {
    let aim = JobTarget::at(top, item)?;
    if item.terminal.is_none() {
        let log = commands::task::TaskLog {
            branch: aim.branch(),
            all: false,
            max_bytes: Some(bytes),
        };
        return Ok(log.execute(&aim.context)?.into_body()?.text);
    }
    let log = Log {
        terminal: aim.target,
        max_bytes: Some(bytes),
        // Without a selector it reads only the end of the journal, which is enough for a screen.
        range: (bytes > 1 << 16).then(|| "1:end".into()),
        ..Log::default()
    };
    Ok(log.execute(&aim.context)?.into_body()?.text)
}
