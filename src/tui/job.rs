//! Jobs: requests that run on another thread, usually for one row of the tree.

use crate::commands::{Request, log::Log, mux::MuxSend, send::SendInput, task::TaskLog};
use crate::core::{Context, Step};
use crate::model::{Error, ErrorKind, Result};
use crate::reply::OutputText;
use crate::tui::{Item, Modal, Pager};

type Work = Box<dyn FnOnce(&Context) -> Result<JobResult> + Send>;

pub struct Job {
    /// Shown in the footer while the job runs.
    pub label: String,
    /// The job changes something, so the dashboard asks before quitting in the middle of it.
    pub is_change: bool,
    /// The key of the row that it is for.
    pub row: Option<String>,
    /// Called with the context of the layer that the dashboard was started for.
    pub work: Work,
}

/// The result of a job that succeeded.
pub enum JobResult {
    /// A few words that the footer shows briefly.
    Toast(String),
    /// A message that stays on screen until it is dismissed.
    Report(String),
    /// A toast, the key of the new row, and the layer that the row is in.
    Created(String, String, Context),
    Pager(Box<Pager>),
    Modal(Box<Modal>),
}

impl Job {
    pub fn new(
        label: impl Into<String>,
        work: impl FnOnce(&Context) -> Result<JobResult> + Send + 'static,
    ) -> Self {
        Self {
            label: label.into(),
            is_change: true,
            row: None,
            work: Box::new(work),
        }
    }

    /// A job for one row. It fails if the row's terminal or server has been replaced meanwhile.
    pub fn on(
        item: &Item,
        doing: &str,
        work: impl FnOnce(JobTarget<'_>) -> Result<JobResult> + Send + 'static,
    ) -> Self {
        let item = item.clone();
        let label = format!("{doing} {}", item.title);
        Self {
            row: Some(item.key.clone()),
            ..Self::new(label, move |root| work(JobTarget::at(root, &item)?))
        }
    }

    pub fn read_only(mut self) -> Self {
        self.is_change = false;
        self
    }
}

/// The addresses by which requests reach a row.
pub struct JobTarget<'a> {
    pub item: &'a Item,
    /// The context for `address`, which is a terminal's path or a foreign pane's id.
    pub context: Context,
    pub address: String,
    /// The context for the tmux ids in `item`.
    pub layer: Context,
}

impl<'a> JobTarget<'a> {
    /// Checks that the row is current: names and ids are reused, and a form can stay open for long.
    pub fn at(root: &Context, item: &'a Item) -> Result<Self> {
        let mut layer = item.layer.clone();
        layer.cancel.clone_from(&root.cancel);
        let (mut context, mut address) = (root.clone(), String::new());
        let mut is_current = true;
        if item.host.is_some() {
            // The host checks before each action, and nothing here can be reached by the row's address.
        } else if let Some((path, created_at)) = &item.terminal {
            is_current = root.terminal(path)?.meta.created_at == *created_at;
            address.clone_from(path);
        } else if let Some(generation) = &item.generation {
            is_current = layer.endpoint.tmux.snapshot(&[])?.generation == *generation;
            address.extend(item.pane.as_ref().map(ToString::to_string));
            context = layer.clone();
        }
        if !is_current {
            let title = &item.title;
            let message = format!("{title} has ended since it was shown; nothing was done");
            return Err(Error::new(ErrorKind::Stale, message));
        }
        context.repository = item.task.as_ref().map(|task| task.repository.clone());
        Ok(Self {
            item,
            context,
            address,
            layer,
        })
    }

    /// Executes a request for the row's `address` or task.
    pub fn execute<R: Request>(&self, request: R) -> Result<R::Body> {
        request.execute(&self.context)?.into_body()
    }

    /// The toast for a finished job, such as `killed t1`.
    pub fn toast(&self, did: &str) -> Result<JobResult> {
        Ok(JobResult::Toast(format!("{did} {}", self.item.title)))
    }

    /// The branch of its task.
    pub fn branch(&self) -> String {
        let task = self.item.task.as_ref();
        task.map(|task| task.branch.clone()).unwrap_or_default()
    }

    pub fn send(&self, sequence: Vec<Step>, paste: bool) -> Result<()> {
        let input = SendInput {
            terminal: self.address.clone(),
            sequence,
            paste,
            ..SendInput::default()
        };
        let generation = self.item.generation.clone();
        match self.item.terminal {
            Some(_) => self.execute(input).map(drop),
            None => self.execute(MuxSend { input, generation }).map(drop),
        }
    }

    /// The last `bytes` of the terminal's journal or the task's log, which outlive the pane.
    pub fn log(&self, bytes: usize) -> Result<OutputText> {
        if self.item.terminal.is_none() {
            let log = TaskLog {
                branch: self.branch(),
                max_bytes: Some(bytes),
                ..TaskLog::default()
            };
            return Ok(self.execute(log)?.text);
        }
        let log = Log {
            terminal: self.address.clone(),
            max_bytes: Some(bytes),
            // Without a range, `log` reads only the journal's end, which is enough for a screen.
            range: (bytes > 1 << 16).then(|| "1:end".into()),
            ..Log::default()
        };
        Ok(self.execute(log)?.text)
    }
}
