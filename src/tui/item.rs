//! One row of the tree, with all that is needed to show it and to act on it.

use jiff::Timestamp;

use super::theme::Tone;
use crate::core::Context;
use crate::core::topology::WindowNode;
use crate::model::PaneId;
use crate::status::Prompt;
use crate::task::Card;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading,
    Terminal,
    Task,
    Session,
    Window,
    Pane,
}

/// A status as a person wants it told, from the least urgent to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ended,
    Done,
    Failed(i32),
    Idle,
    /// An agent at its message box, or the user's own editor: it reads, but nobody is held up.
    Ready,
    Running,
    /// The same, of an agent.
    Working,
    Asking,
}

#[derive(Clone, Debug)]
pub struct Item {
    /// The same from one listing to the next.
    pub key: String,
    pub kind: Kind,
    pub depth: usize,
    pub name: String,
    /// Its name where its parents are not shown.
    pub title: String,
    pub state: State,
    /// It is counted among those who need a human. Its parents and its doubles are not.
    pub calls: bool,
    pub question: Option<Prompt>,
    pub command: String,
    pub agent: Option<String>,
    pub directory: String,
    pub branch: Option<String>,
    pub notes: Vec<String>,
    /// When it last printed, in seconds since the epoch.
    pub activity: Option<i64>,
    /// The dashboard runs in it.
    pub is_own: bool,
    /// The caller, at its tmux server.
    pub layer: Context,
    /// Its path, and what tells it from a later terminal of that name.
    pub terminal: Option<(String, Timestamp)>,
    pub task: Option<Card>,
    /// Its id in tmux, and the life of the server that the id belongs to.
    pub id: String,
    pub generation: Option<String>,
    /// The id of its session.
    pub session: String,
    /// Its live pane, or the active one of its several.
    pub pane: Option<PaneId>,
    /// The window that stands for it, if that is more than the pane.
    pub window: Option<WindowNode>,
}

impl Item {
    pub fn new(kind: Kind, key: String, name: &str, layer: &Context) -> Self {
        Self {
            key,
            kind,
            depth: 0,
            name: name.into(),
            title: name.into(),
            state: State::Ended,
            calls: false,
            question: None,
            command: String::new(),
            agent: None,
            directory: String::new(),
            branch: None,
            notes: Vec::new(),
            activity: None,
            is_own: false,
            layer: layer.clone(),
            terminal: None,
            task: None,
            id: String::new(),
            generation: None,
            session: String::new(),
            pane: None,
            window: None,
        }
    }

    pub fn terminal_key(path: &str) -> String {
        format!("terminal {path}")
    }

    pub fn tmux_key(layer: &Context, id: &str) -> String {
        format!("tmux {} {id}", layer.endpoint.socket())
    }

    /// Whether there is exactly one pane that input would go to.
    pub fn takes_input(&self) -> bool {
        let is_single = self.window.is_none() && self.kind != Kind::Session;
        is_single && self.pane.is_some() && !self.is_own && self.state >= State::Idle
    }

    /// Whether each of the words, in lower case, is somewhere in what describes it.
    pub fn matches(&self, words: &str) -> bool {
        let texts = [
            Some(self.title.as_str()),
            Some(&self.command),
            self.branch.as_deref(),
            self.agent.as_deref(),
            self.question
                .as_ref()
                .map(|question| question.text.as_str()),
            self.task.as_ref().map(|task| task.prompt.as_str()),
            Some(self.state.word()),
        ];
        let all = Vec::from_iter(texts.into_iter().flatten())
            .join("\n")
            .to_lowercase();
        words.split_whitespace().all(|word| all.contains(word))
    }
}

impl State {
    pub const LEGEND: [(Self, &str); 8] = [
        (Self::Asking, "It asks, and needs you"),
        (Self::Working, "An agent at work"),
        (Self::Running, "A command that is running"),
        (Self::Ready, "An agent or an editor at rest"),
        (Self::Idle, "A shell at its prompt"),
        (Self::Done, "Ended, with status 0"),
        (Self::Failed(1), "Ended, with another status"),
        (Self::Ended, "Killed, or gone with its server"),
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Ended => "ended",
            Self::Done => "done",
            Self::Failed(_) => "failed",
            Self::Idle => "idle",
            Self::Ready => "ready",
            Self::Running => "running",
            Self::Working => "working",
            Self::Asking => "needs you",
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Ended | Self::Idle => Tone::Muted,
            Self::Done | Self::Running => Tone::Good,
            Self::Failed(_) => Tone::Bad,
            Self::Ready | Self::Working => Tone::Agent,
            Self::Asking => Tone::Call,
        }
    }

    /// Each state has a shape of its own, so that none depends on colour.
    pub fn glyph(self, tick: usize) -> &'static str {
        match self {
            Self::Ended => "■",
            Self::Done => "✓",
            Self::Failed(_) => "✗",
            Self::Idle => "○",
            Self::Ready => "◇",
            Self::Running => "●",
            Self::Working => ["◐", "◓", "◑", "◒"][tick % 4],
            Self::Asking => "◆",
        }
    }
}
