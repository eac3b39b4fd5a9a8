//! One row of the tree, with all that is needed to show it and to act on it.

use jiff::Timestamp;

use crate::core::topology::WindowNode;
use crate::core::{Attention, Context};
use crate::host::Host;
use crate::model::PaneId;
use crate::status::Prompt;
use crate::task::Card;
use crate::tui::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Heading,
    Host,
    Terminal,
    Task,
    Session,
    Window,
    Pane,
}

/// A row's status as the dashboard shows it, from the least urgent to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ItemState {
    /// Its host does not answer.
    Unreachable,
    Ended,
    /// It went with its server or its machine, and can be restored.
    Lost,
    Done,
    Failed(i32),
    Idle,
    /// An agent at its message box, or an editor: it reads input, but is not blocked on a human.
    Ready,
    Running,
    /// An agent in the middle of a turn.
    Working,
    /// An agent whose turn has ended, and which nobody has looked at since.
    Finished,
    TurnFailed,
    Asking,
}

#[derive(Clone, Debug)]
pub struct Item {
    /// Identifies the row from one listing to the next.
    pub key: String,
    pub kind: ItemKind,
    pub depth: usize,
    pub name: String,
    /// The full name, for use outside the tree.
    pub title: String,
    pub state: ItemState,
    /// The row needs a human. Not set on its parents, nor on a second row for the same pane.
    pub is_alert: bool,
    pub question: Option<Prompt>,
    pub attention: Attention,
    pub command: String,
    pub agent: Option<String>,
    pub directory: String,
    pub branch: Option<String>,
    pub notes: Vec<String>,
    /// When it last printed, in seconds since the epoch.
    pub activity: Option<i64>,
    /// The dashboard itself runs in this pane.
    pub is_own: bool,
    /// The host that it is on, unless that is this machine.
    pub host: Option<Host>,
    /// The context that addresses the row's tmux server, if that is on this machine.
    pub layer: Context,
    /// The terminal's path, and its creation time, which tells it from a later one of that name.
    pub terminal: Option<(String, Timestamp)>,
    pub task: Option<Card>,
    /// The row's id in tmux, which is valid only in this `generation` of the server.
    pub id: String,
    pub generation: Option<String>,
    /// The id of its session.
    pub session: String,
    /// The row's live pane, or the active one if it has several.
    pub pane: Option<PaneId>,
    /// The window to preview, if the row covers more than one pane.
    pub window: Option<WindowNode>,
}

impl Item {
    pub fn new(kind: ItemKind, key: String, name: &str, layer: &Context) -> Self {
        Self {
            key,
            kind,
            depth: 0,
            name: name.into(),
            title: name.into(),
            state: ItemState::Ended,
            is_alert: false,
            question: None,
            attention: Attention::default(),
            command: String::new(),
            agent: None,
            directory: String::new(),
            branch: None,
            notes: Vec::new(),
            activity: None,
            is_own: false,
            host: None,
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
        let is_single = self.window.is_none() && self.kind != ItemKind::Session;
        is_single && self.pane.is_some() && !self.is_own && self.state >= ItemState::Idle
    }

    /// Whether each of the lowercase `words` occurs in the row's name, command, branch or status.
    pub fn matches(&self, words: &str) -> bool {
        let optional = [
            self.branch.as_ref(),
            self.agent.as_ref(),
            self.question.as_ref().map(|question| &question.text),
            self.attention.dialog.as_ref().map(|dialog| &dialog.gist),
            self.task.as_ref().map(|task| &task.prompt),
        ];
        let mut texts = vec![self.title.as_str(), &self.command, self.state.word()];
        texts.extend(optional.into_iter().flatten().map(String::as_str));
        let all = texts.join("\n").to_lowercase();
        words.split_whitespace().all(|word| all.contains(word))
    }
}

impl ItemState {
    pub const LEGEND: [(Self, &str); 11] = [
        (Self::Asking, "It asks, and needs you"),
        (Self::Finished, "Finished, and not yet looked at"),
        (Self::TurnFailed, "Its last turn failed"),
        (Self::Working, "An agent at work"),
        (Self::Running, "A command that is running"),
        (Self::Ready, "An agent or an editor at rest"),
        (Self::Idle, "A shell at its prompt"),
        (Self::Done, "Ended, with status 0"),
        (Self::Failed(1), "Ended, with another status"),
        (Self::Ended, "Killed"),
        (Self::Lost, "Lost with its server or machine"),
    ];

    /// Its word, colour and mark. Each has a mark of its own, so that none depends on colour.
    fn look(self) -> (&'static str, Role, &'static str) {
        match self {
            Self::Unreachable => ("unreachable", Role::Muted, "?"),
            Self::Ended => ("ended", Role::Muted, "■"),
            Self::Lost => ("lost", Role::Alert, "⊘"),
            Self::Done => ("done", Role::Good, "✓"),
            Self::Failed(_) => ("failed", Role::Bad, "✗"),
            Self::Idle => ("idle", Role::Muted, "○"),
            Self::Ready => ("ready", Role::Agent, "◇"),
            Self::Running => ("running", Role::Good, "●"),
            Self::Working => ("working", Role::Agent, "◐"),
            Self::Finished => ("finished", Role::Good, "★"),
            Self::TurnFailed => ("turn failed", Role::Bad, "▲"),
            Self::Asking => ("needs you", Role::Alert, "◆"),
        }
    }

    pub fn word(self) -> &'static str {
        self.look().0
    }

    pub fn role(self) -> Role {
        self.look().1
    }

    pub fn glyph(self) -> &'static str {
        self.look().2
    }
}
