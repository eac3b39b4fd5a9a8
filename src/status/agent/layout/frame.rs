//! Finding the rows of a dialog. Like a message box, it must end the screen.

use super::{beside_bar, widest};
use crate::status::agent::capture::{ScreenRow, joined, paragraphs};
use crate::status::agent::profile::{DialogProfile, FrameLayout, ProfileRegex};

/// The most rows that stay above a rounded frame whose top has scrolled away, such as tabs.
const MAX_PINNED_ROWS: usize = 2;

/// What is inside a dialog's frame.
pub struct DialogBody {
    pub rows: Vec<ScreenRow>,
    /// False if its top is off the screen.
    pub has_top: bool,
    /// The columns that its text can fill.
    pub width: usize,
}

impl DialogBody {
    pub fn find(screen: &[ScreenRow], profile: &DialogProfile) -> Option<Self> {
        let is_kept = |row: &&ScreenRow| !ProfileRegex::finds(&profile.ignore, &row.text);
        let mut rows = Vec::from_iter(screen.iter().filter(is_kept).cloned());
        rows.truncate(rows.iter().rposition(|row| !row.is_blank())? + 1);
        let mut width = widest(&rows);
        let (rows, has_top) = match profile.frame.get_ref() {
            FrameLayout::TopRule => below_rule(&rows)?,
            FrameLayout::Ruled => between_rules(&rows, profile)?,
            FrameLayout::Open => open(&rows, profile)?,
            FrameLayout::Bar => (beside_bar(&rows)?.1, true),
            FrameLayout::Line => (rows[paragraphs(&rows).pop()?].to_vec(), true),
            FrameLayout::Rounded => {
                width = rows.last()?.width().saturating_sub(4);
                rounded(&rows)?
            }
        };
        Some(Self {
            rows,
            has_top,
            width,
        })
    }
}

type Rows = (Vec<ScreenRow>, bool);

fn below_rule(rows: &[ScreenRow]) -> Option<Rows> {
    // Dashed rules set off a part of the dialog.
    let starts_block = |row: &ScreenRow| row.is_flush() && !row.text.starts_with('╌');
    match rows.iter().rposition(starts_block) {
        Some(at) => rows[at].is_rule().then(|| (rows[at + 1..].to_vec(), true)),
        None => Some((rows.to_vec(), false)),
    }
}

fn between_rules(rows: &[ScreenRow], profile: &DialogProfile) -> Option<Rows> {
    let bottom = rows.iter().rposition(ScreenRow::is_rule)?;
    // With `start`, there may be further rules inside, as around a text field.
    let is_top = |at: &usize| {
        rows[*at].is_rule() && ProfileRegex::allows(&profile.start, &rows[at + 1].text)
    };
    let top = (0..bottom).rfind(is_top)?;
    let below = &rows[bottom + 1..];
    let ends_screen = below.is_empty() || ProfileRegex::finds(&profile.below, &joined(below));
    ends_screen.then(|| (rows[top + 1..bottom].to_vec(), true))
}

fn open(rows: &[ScreenRow], profile: &DialogProfile) -> Option<Rows> {
    let is_marked = |row: &ScreenRow| profile.mark.is_some_and(|mark| row.text.starts_with(mark));
    // The marked option may reach into the first column, as no other row of the dialog does.
    let mut flush = (0..rows.len()).rev().filter(|at| rows[*at].is_flush());
    let last = flush.next();
    let history = match last {
        Some(at) if is_marked(&rows[at]) && has_number(&rows[at]) => flush.next(),
        _ => last,
    };
    let own = &rows[history.map_or(0, |at| at + 1)..];
    let is_heading = |at: &usize| {
        let row = &own[*at];
        profile.bold_heading && row.style(row.indent()).bold && !has_number(row)
    };
    let mut starts = paragraphs(own).into_iter().map(|part| part.start);
    // The last paragraph has the key hints, which may be bold too.
    starts.next_back();
    let is_start = |row: &ScreenRow| ProfileRegex::finds(&profile.start, &row.text);
    match starts
        .rfind(is_heading)
        .or_else(|| own.iter().rposition(is_start))
    {
        Some(start) => Some((own[start..].to_vec(), true)),
        None => history.is_none().then(|| (own.to_vec(), false)),
    }
}

/// Whether the row's first word, after any mark, is like `1.`.
fn has_number(row: &ScreenRow) -> bool {
    let text = row.text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let number = text
        .split_once('.')
        .map(|(digits, _)| digits.parse::<u32>());
    number.is_some_and(|number| number.is_ok())
}

fn rounded(rows: &[ScreenRow]) -> Option<Rows> {
    let (last, above) = rows.split_last()?;
    if last.indent() > 2 || !last.trimmed().starts_with("╰─") {
        return None;
    }
    let is_side = |row: &ScreenRow| row.indent() == last.indent() && row.trimmed().starts_with('│');
    let top = above.iter().rposition(|row| !is_side(row));
    let has_top = top.is_some_and(|top| above[top].trimmed().starts_with("╭─"));
    let first = top.map_or(0, |top| top + 1);
    let inside = |row: &ScreenRow| {
        let border = usize::from(row.text.ends_with('│'));
        row.slice(last.indent() + 2..row.text.chars().count() - border)
    };
    // These say only that the list scrolls.
    let is_arrow = |row: &ScreenRow| matches!(row.trimmed(), "▲" | "▼");
    let inside = above[first..]
        .iter()
        .map(inside)
        .filter(|row| !is_arrow(row));
    (has_top || first <= MAX_PINNED_ROWS).then(|| (inside.collect(), has_top))
}
