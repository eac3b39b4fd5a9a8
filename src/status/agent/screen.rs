//! What a reader makes of a screen.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Agent;
use super::capture::Row;
use crate::model::sha256_hex;
use crate::text::one_line;

/// Hex digits in a fingerprint: short enough to copy, too long to meet by chance.
const FINGERPRINT_LEN: usize = 12;

/// What an agent is doing, as far as its screen says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Idle,
    Working,
    Dialog,
    #[default]
    Unknown,
}

/// A verdict on a screen, with its reason.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Screen {
    pub state: State,
    #[schemars(with = "Option<String>")]
    pub agent: Option<Agent>,
    /// The text in the message box, if there is a box.
    pub draft: Option<String>,
    pub reason: &'static str,
    pub dialog: Option<Dialog>,
    /// The text in a box whose Enter would run it as a shell command.
    #[serde(skip)]
    pub shell_draft: Option<String>,
}

/// What a dialog is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DialogKind {
    Trust,
    Command,
    Edit,
    Question,
    Menu,
}

/// A question with options.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Dialog {
    pub kind: DialogKind,
    pub question: String,
    /// The rest of what it shows: the command, the change, the folder.
    pub subject: String,
    /// Empty on a page that can only be confirmed.
    pub options: Vec<Choice>,
    /// A hash of all the above but the position of the mark.
    pub fingerprint: String,
    /// A digit only moves the mark.
    #[serde(skip)]
    pub needs_enter: bool,
    /// The mark is on a text field.
    #[serde(skip)]
    pub is_typing: bool,
    /// In the folder-trust menu, the index of the option that accepts.
    #[serde(skip)]
    pub trusting: Option<usize>,
}

/// One option.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Choice {
    pub number: Option<u32>,
    pub label: String,
    pub selected: bool,
}

impl Screen {
    pub fn unknown(reason: &'static str) -> Self {
        Self {
            reason,
            ..Self::default()
        }
    }

    pub fn idle(draft: String) -> Self {
        Self {
            state: State::Idle,
            ..Self::working(draft, "the message box is shown, with no sign of work")
        }
    }

    pub fn working(draft: String, reason: &'static str) -> Self {
        Self {
            state: State::Working,
            draft: Some(draft),
            ..Self::unknown(reason)
        }
    }

    pub fn asking(dialog: Dialog) -> Self {
        Self {
            state: State::Dialog,
            dialog: Some(dialog),
            ..Self::unknown("a dialog has the keyboard")
        }
    }

    pub fn asking_over(dialog: Dialog, draft: String) -> Self {
        Self {
            draft: Some(draft),
            reason: "a dialog stands over a live message box",
            ..Self::asking(dialog)
        }
    }

    pub fn shell_mode(draft: String) -> Self {
        Self {
            shell_draft: Some(draft),
            ..Self::unknown("the box is in shell mode, where Enter runs a command")
        }
    }

    pub fn has_draft(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| !draft.is_empty())
    }
}

impl Dialog {
    pub fn new(kind: DialogKind, question: &str, shown: &[Row], options: Vec<Choice>) -> Self {
        let is_drawing = |c: char| c.is_whitespace() || "╌─╭╮╰╯│".contains(c);
        let lines = shown.iter().filter(|row| !row.text.chars().all(is_drawing));
        let lines = lines.map(|row| row.text.trim().trim_matches('│').trim());
        let subject = Vec::from_iter(lines.filter(|line| *line != question)).join("\n");
        let mut hashed = format!("{kind:?}\0{question}\0{subject}");
        for option in &options {
            hashed.push_str(&format!("\0{:?} {}", option.number, option.label));
        }
        Self {
            kind,
            question: question.into(),
            subject,
            options,
            fingerprint: sha256_hex(hashed.as_bytes())[..FINGERPRINT_LEN].into(),
            needs_enter: false,
            is_typing: false,
            trusting: None,
        }
    }

    /// Makes it the folder-trust menu, accepted by the option that starts with `label`.
    pub(super) fn trusted_by(self, label: &str) -> Self {
        let trusting = self
            .options
            .iter()
            .position(|option| option.label.starts_with(label));
        Self { trusting, ..self }
    }

    pub fn marked(&self) -> Option<usize> {
        self.options.iter().position(|option| option.selected)
    }
}

/// The plain form, for a reply's summary.
impl fmt::Display for Screen {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("screen: ")?;
        self.state.serialize(&mut *out)?;
        if let Some(agent) = self.agent {
            write!(out, "  agent={agent}")?;
        }
        writeln!(out, "  ({})", self.reason)?;
        if let Some(draft) = self.draft.as_ref().filter(|_| self.has_draft()) {
            writeln!(out, "draft: {}", one_line(draft))?;
        }
        let Some(dialog) = &self.dialog else {
            return Ok(());
        };
        dialog.kind.serialize(&mut *out)?;
        writeln!(
            out,
            ": {}  fingerprint={}",
            dialog.question, dialog.fingerprint
        )?;
        for line in dialog.subject.lines() {
            writeln!(out, "  | {line}")?;
        }
        for option in &dialog.options {
            let mark = if option.selected { '>' } else { ' ' };
            let number = option.number.map(|n| format!("{n}. ")).unwrap_or_default();
            writeln!(out, "  {mark} {number}{}", option.label)?;
        }
        Ok(())
    }
}
