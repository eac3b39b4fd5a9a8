//! One option of a menu, and how well a caller's words name it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::Colour;
use crate::text::picture::{Line, Position, StyledCell};

const EMPTY_BOXES: &str = "◯○◻☐⬡•";
const TICKED_BOXES: &str = "◉●◼☑☒⬢✓✔";
const GREY: Colour = Colour::Indexed(8);

/// An option of a menu.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MenuOption {
    pub label: String,
    /// The menu's pointer is on it.
    pub selected: bool,
    /// Only for an option with a checkbox: whether that is ticked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    /// Parts of the label that name it as exactly as the whole does, such as dialog's tag and item.
    #[serde(skip)]
    pub(super) aliases: Vec<String>,
    /// Where its label starts.
    #[serde(skip)]
    pub start: Position,
}

/// How some words name an option, from the best way to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Exact,
    InAnotherCase,
    Part,
}

impl MenuOption {
    /// The option with all of this text as its label.
    pub(super) fn labelled(text: Line<'_>, selected: bool) -> Self {
        let label = words(&text.text());
        let is_number = |word: &str| {
            let digits = word.strip_suffix([')', '.']);
            digits.is_some_and(|digits| digits.parse::<u32>().is_ok())
        };
        let numbered = label.split_once(' ').filter(|(word, _)| is_number(word));
        Self {
            aliases: Vec::from_iter(numbered.map(|(_, rest)| rest.into())),
            label,
            selected,
            checked: None,
            start: text.trimmed().start,
        }
    }

    /// The same for text that may have a checkbox before its label, and a hint after it.
    pub(super) fn read(text: Line<'_>, selected: bool) -> Self {
        let (checked, rest) = split_checkbox(text);
        Self {
            checked,
            ..Self::labelled(without_hint(rest), selected)
        }
    }

    pub fn likeness(&self, wanted: &str) -> Option<Likeness> {
        let names = || std::iter::once(&self.label).chain(&self.aliases);
        let wanted = words(wanted);
        let lower = wanted.to_lowercase();
        if names().any(|name| *name == wanted) {
            Some(Likeness::Exact)
        } else if names().any(|name| name.to_lowercase() == lower) {
            Some(Likeness::InAnotherCase)
        } else {
            let is_part = self.label.to_lowercase().contains(&lower);
            is_part.then_some(Likeness::Part)
        }
    }
}

/// `text` with one space between its words.
pub(super) fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Whether the checkbox that starts `text` is ticked, if there is one, and what follows it.
pub(super) fn split_checkbox(text: Line<'_>) -> (Option<bool>, Line<'_>) {
    let text = text.trimmed();
    let has = |offset, characters| text.has_at(text.start.column + offset, characters);
    if has(0, "[(") && has(1, " *xX✓✔") && has(2, "])") {
        (Some(!has(1, " ")), text.after(3))
    } else if has(1, " ") && (has(0, EMPTY_BOXES) || has(0, TICKED_BOXES)) {
        // Enquirer greys out the tick of an option that is not ticked.
        let is_greyed = has(0, "✔") && is_muted(&text.cells[0]);
        (Some(has(0, TICKED_BOXES) && !is_greyed), text.after(1))
    } else {
        (None, text)
    }
}

pub(super) fn is_muted(cell: &StyledCell) -> bool {
    cell.style.faint || cell.style.foreground == GREY
}

/// Leaves out a muted `(hint)` or `- hint`, which some menus show only beside the selected label.
fn without_hint(text: Line<'_>) -> Line<'_> {
    let starts_hint = |cells: &[StyledCell]| {
        let is_plain = |cell: &StyledCell| !is_muted(cell);
        matches!(cells, [before, space, first] if space.is_blank()
            && (is_plain(before) || is_plain(space))
            && is_muted(first)
            && "(-".contains(first.character))
    };
    match text.cells.windows(3).position(starts_hint) {
        Some(last) => text.before(text.start.column + last + 1),
        None => text,
    }
}
