//! A question that an agent asks, as read from its screen.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ChooseBy;
use super::capture::ScreenRow;
use crate::model::{Key, fingerprint, sha256_hex};

/// Hex digits in a fingerprint: short enough to copy, too long to meet by chance.
const FINGERPRINT_LEN: usize = 12;

/// What a dialog is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DialogKind {
    Trust,
    Command,
    Edit,
    Question,
    Menu,
}

/// A question with options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dialog {
    pub kind: DialogKind,
    pub question: String,
    /// The rest of what it shows: the command, the change, the folder. If some is hidden and a hook
    /// has reported all of it, this is the hook's copy.
    pub subject: String,
    /// The visible ones. Empty on a page that can only be confirmed or typed into.
    pub options: Vec<Choice>,
    /// Part of the subject, or some of the options, is not on the screen.
    pub truncated: bool,
    /// Names this dialog for `answer`. Moving the mark does not change it.
    pub fingerprint: String,
    /// The command or the file in the subject, if it is known which part that is.
    #[serde(skip)]
    pub about: Option<String>,
    /// The same for all that stays when the list scrolls or a checkbox is ticked.
    #[serde(skip)]
    pub page: u64,
    /// A text field has the keyboard.
    #[serde(skip)]
    pub is_typing: bool,
    /// In the folder-trust menu, the index of the option that accepts.
    #[serde(skip)]
    pub trusting: Option<usize>,
    #[serde(skip)]
    pub controls: Controls,
}

/// Which keys work a dialog.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Controls {
    pub choose: ChooseBy,
    /// The options are side by side.
    pub is_horizontal: bool,
    /// The key that ticks the marked checkbox, if its digit does not.
    pub toggle: Option<Key>,
    pub submit: Submit,
    /// The index of the option that closes the dialog, if Escape does not.
    pub cancel_option: Option<usize>,
    /// The part of the dialog in which typed text shows.
    pub field_text: String,
}

/// How checkboxes are submitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Submit {
    Key(Key),
    /// By Enter on a row after the last option.
    Row {
        is_marked: bool,
    },
}

impl Default for Submit {
    fn default() -> Self {
        Self::Key(Key::ENTER)
    }
}

/// One option.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// Null in a list without numbers, where `answer` takes the position, counted from 1.
    pub number: Option<u32>,
    pub label: String,
    /// It has the mark.
    pub selected: bool,
    /// Only for an option with a checkbox: whether that is ticked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    #[serde(skip)]
    pub field: Option<TextField>,
    /// What to type before Enter, in a dialog that reads a line.
    #[serde(skip)]
    pub letter: Option<char>,
}

/// The text field of an option.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextField {
    /// The key that opens it, if moving the mark to the option does not.
    pub open: Option<Key>,
    /// The key that gives this answer without any text.
    pub without_text: Option<Key>,
}

impl Choice {
    pub fn new(number: Option<u32>, label: &str, selected: bool) -> Self {
        Self {
            number,
            label: label.into(),
            selected,
            checked: None,
            field: None,
            letter: None,
        }
    }
}

fn short_hash(text: &str) -> String {
    sha256_hex(text.as_bytes())[..FINGERPRINT_LEN].into()
}

impl Dialog {
    /// `shown` is what stands before the options.
    pub fn new(
        kind: DialogKind,
        question: &str,
        shown: &[ScreenRow],
        options: Vec<Choice>,
    ) -> Self {
        let lines = shown.iter().filter(|row| !row.is_drawing());
        let lines = lines.map(|row| row.text.trim().trim_matches('│').trim());
        let subject = Vec::from_iter(lines.filter(|line| *line != question)).join("\n");
        let mut hashed = format!("{kind:?}\0{question}\0{subject}");
        // A wizard's row of tabs changes as its question is answered.
        let page = fingerprint(match kind {
            DialogKind::Question => question.as_bytes(),
            _ => hashed.as_bytes(),
        });
        for option in &options {
            hashed.push_str(&format!("\0{:?} {}", option.number, option.label));
        }
        Self {
            kind,
            question: question.into(),
            subject,
            options,
            truncated: false,
            fingerprint: short_hash(&hashed),
            about: None,
            page,
            is_typing: false,
            trusting: None,
            controls: Controls::default(),
        }
    }

    /// Sets it apart from every other dialog that looks the same. `occurrence` says which dialog of
    /// which process it is.
    pub fn identify(&mut self, occurrence: &str) {
        self.fingerprint = short_hash(&format!("{}\0{occurrence}", self.fingerprint));
        self.page = fingerprint(format!("{}\0{occurrence}", self.page).as_bytes());
    }

    /// Takes a hook's copy of the subject, if the screen hides some and shows a line of that copy.
    pub fn complete_subject(&mut self, whole: &str) {
        let is_quoted = |line: &str| {
            let line = line.trim();
            line.len() >= 4 && self.subject.lines().any(|shown| shown.ends_with(line))
        };
        // A diff's lines start with a sign that the screen may not show.
        let mut lines = whole
            .lines()
            .map(|line| line.trim_start_matches(['+', '-']));
        if self.truncated && lines.any(is_quoted) {
            self.subject = whole.into();
        }
        let unwrapped = |text: &str| text.replace(char::is_whitespace, "");
        if self.kind == DialogKind::Command && unwrapped(&self.subject).contains(&unwrapped(whole))
        {
            self.about = Some(whole.into());
        }
    }

    /// What to show of it where there is room for one line.
    pub fn gist(&self) -> &str {
        let asks_permission = matches!(self.kind, DialogKind::Command | DialogKind::Edit);
        match &self.about {
            Some(about) => about,
            None if asks_permission && !self.subject.is_empty() => &self.subject,
            None => &self.question,
        }
    }

    pub fn marked(&self) -> Option<usize> {
        self.options.iter().position(|option| option.selected)
    }

    pub fn has_checkboxes(&self) -> bool {
        self.options.iter().any(|option| option.checked.is_some())
    }

    /// What `answer` calls the option at `index`.
    pub fn number_of(&self, index: usize) -> u32 {
        let number = self.options.get(index).and_then(|option| option.number);
        number.unwrap_or(index as u32 + 1)
    }
}

/// The plain form, for a reply's summary.
impl fmt::Display for Dialog {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.serialize(&mut *out)?;
        write!(out, ": {}  fingerprint={}", self.question, self.fingerprint)?;
        writeln!(
            out,
            "{}",
            if self.truncated {
                "  (not all of it is on the screen)"
            } else {
                ""
            }
        )?;
        for line in self.subject.lines() {
            writeln!(out, "  | {line}")?;
        }
        for (index, option) in self.options.iter().enumerate() {
            let mark = if option.selected { '>' } else { ' ' };
            writeln!(out, "  {mark} {}. {}", self.number_of(index), option.label)?;
        }
        Ok(())
    }
}
