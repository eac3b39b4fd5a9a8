//! Finding a dialog's options: a list with a mark, or a row of buttons.

mod numbered;

use std::ops::Range;

use regex::Regex;
use unicode_width::UnicodeWidthStr;

use super::frame::DialogBody;
use crate::status::agent::Choice;
use crate::status::agent::capture::ScreenRow;
use crate::status::agent::profile::{DialogProfile, ProfileRegex};

/// The options among the rows of a dialog.
pub struct OptionList {
    pub rows: Range<usize>,
    /// If a row that submits the checkboxes follows them, whether it has the mark.
    pub submit_row: Option<bool>,
    form: ListForm,
}

enum ListForm {
    Numbered(Vec<numbered::NumberedOption>),
    Unnumbered(Vec<Choice>),
}

/// What may follow a label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    /// Nothing: every row of the option is part of it.
    Alone,
    /// A description, in a second column or in another colour below.
    Described,
}

impl OptionList {
    /// The last list in the dialog. What is asked about comes first, and may imitate one.
    pub fn find(body: &DialogBody, profile: &DialogProfile) -> Option<Self> {
        if let Some(labels) = &profile.buttons {
            return buttons(&body.rows, labels);
        }
        let plain = profile
            .mark
            .filter(|_| profile.unnumbered)
            .and_then(|mark| {
                let last = body
                    .rows
                    .iter()
                    .rposition(|row| row.trimmed().starts_with(mark))?;
                let row = &body.rows[last];
                let is_plain = !numbered::is_option(row, mark) && !is_submit_row(row, profile);
                is_plain.then_some((last, mark))
            });
        let Some((last, mark)) = plain else {
            return numbered::find(&body.rows, profile);
        };
        // A text field below the list may have the same mark.
        let marked = (0..=last)
            .rev()
            .filter(|at| body.rows[*at].trimmed().starts_with(mark));
        let mut lists = marked.filter_map(|at| unnumbered(body, at, mark));
        let first = lists.next()?;
        let is_field = first.rows.len() == 1 && last > 0 && body.rows[last - 1].is_rule();
        if is_field { lists.next() } else { Some(first) }
    }

    /// `width` is that of the space in which the list is drawn.
    pub fn choices(&self, labels: Labels, width: usize) -> Vec<Choice> {
        match &self.form {
            ListForm::Numbered(options) => {
                Vec::from_iter(options.iter().map(|option| option.choice(labels, width)))
            }
            ListForm::Unnumbered(choices) => choices.clone(),
        }
    }
}

fn is_submit_row(row: &ScreenRow, profile: &DialogProfile) -> bool {
    let text = row
        .trimmed()
        .trim_start_matches(|c| Some(c) == profile.mark);
    ProfileRegex::finds(&profile.submit_row, text.trim_start())
}

/// The rows around the marked one whose text starts in the same column as its text.
fn unnumbered(body: &DialogBody, marked: usize, mark: char) -> Option<OptionList> {
    let rows = &body.rows;
    let start_of = |row: &ScreenRow| row.text.chars().position(|c| c != ' ' && c != mark);
    // A tick may stand before one label, and push its first word to where the others start.
    let first_word = |row: &ScreenRow| row.text.chars().position(char::is_alphanumeric);
    let column = start_of(&rows[marked])?;
    let is_option = |row: &ScreenRow| {
        start_of(row) == Some(column)
            || (first_word(row).is_some() && first_word(row) == first_word(&rows[marked]))
    };
    let belongs = |row: &&ScreenRow| is_option(row) || row.indent() > column;
    let start = marked - rows[..marked].iter().rev().take_while(belongs).count();
    let end = marked + rows[marked..].iter().take_while(belongs).count();
    let mut choices: Vec<Choice> = Vec::new();
    for at in (start..end).filter(|at| is_option(&rows[*at])) {
        let text = rows[at].after(start_of(&rows[at])?).text;
        let word = text.split(' ').next().unwrap_or_default();
        let is_wrapped = at > start
            && at != marked
            && !word.starts_with(char::is_uppercase)
            && rows[at - 1].width() + 1 + word.width() >= body.width;
        match choices.last_mut().filter(|_| is_wrapped) {
            Some(last) => last.label = format!("{} {text}", last.label),
            None => {
                let label = text.split("  ").next().unwrap_or_default();
                choices.push(Choice::new(None, label, at == marked));
            }
        }
    }
    Some(OptionList {
        rows: start..end,
        submit_row: None,
        form: ListForm::Unnumbered(choices),
    })
}

/// The selected button is the one whose background is not that of its row.
fn buttons(rows: &[ScreenRow], labels: &Regex) -> Option<OptionList> {
    let starts_with_label = |row: &ScreenRow| {
        let first = labels.find(&row.text);
        first.is_some_and(|first| first.start() == row.indent())
    };
    let at = rows.iter().rposition(starts_with_label)?;
    let row = &rows[at];
    let found = Vec::from_iter(labels.find_iter(&row.text));
    let column = |offset: usize| row.text[..offset].chars().count();
    // Each button is padded with one space. After that comes the row's own background.
    let plain = row.style(column(found.first()?.end()) + 1).background;
    let choice = |label: &regex::Match<'_>| {
        let is_selected = row.style(column(label.start())).background != plain;
        Choice::new(None, label.as_str(), is_selected)
    };
    (found.len() > 1).then(|| OptionList {
        rows: at..at + 1,
        submit_row: None,
        form: ListForm::Unnumbered(found.iter().map(choice).collect()),
    })
}
