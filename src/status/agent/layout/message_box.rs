//! Finding the message box. It must end the screen: a box with a shell's prompt below it was left
//! behind by an agent that has exited.

use super::beside_bar;
use crate::status::agent::capture::{ScreenRow, flat, joined};
use crate::status::agent::profile::{BoxLayout, BoxProfile, ProfileRegex, Region};
use crate::text::{Colour, Style, Underline};

/// More rows than this below the box are something other than its footer.
const MAX_FOOTER: usize = 12;
/// In the open layout, the most rows between the rule and the prompt.
const MAX_MODE_ROWS: usize = 5;

/// A screen, cut at its message box.
pub struct MessageBox<'a> {
    pub above: &'a [ScreenRow],
    edge: &'a [ScreenRow],
    inside: &'a [ScreenRow],
    footer: &'a [ScreenRow],
    /// The rows inside, less the prompt and the margin.
    text: Vec<ScreenRow>,
}

impl<'a> MessageBox<'a> {
    pub fn find(rows: &'a [ScreenRow], profile: &BoxProfile) -> Option<Self> {
        match profile.layout {
            BoxLayout::Ruled if profile.prompts.is_empty() => Self::ruled_without_prompt(rows),
            BoxLayout::Ruled => {
                Self::ruled(rows, &profile.prompts).or_else(|| Self::unruled(rows, profile))
            }
            BoxLayout::Open => {
                // Without colours, two more rules stand in place of the shading around the text.
                let rules = (0..rows.len()).rev().filter(|at| rows[*at].is_rule());
                rules
                    .take(3)
                    .find_map(|rule| Self::open(rows, rule, &profile.prompts))
            }
            BoxLayout::Bar => Self::bar(rows),
            BoxLayout::Line => Self::line(rows, &profile.prompts),
        }
    }

    fn between(rows: &'a [ScreenRow], top: usize, bottom: usize, margin: usize) -> Option<Self> {
        let (inside, footer) = (rows.get(top + 1..bottom)?, &rows[bottom + 1..]);
        let text = |row: &ScreenRow| {
            // An arrow in the last column says that there is more.
            let has_arrow = row.width() == rows[bottom].width() && row.text.ends_with(['↑', '↓']);
            row.slice(margin..row.text.chars().count() - usize::from(has_arrow))
        };
        let is_box = rows[top].is_rule() && rows[bottom].is_rule() && !inside.is_empty();
        (is_box && footer.len() <= MAX_FOOTER).then(|| Self {
            above: &rows[..top],
            edge: &rows[top..=top],
            inside,
            footer,
            text: inside.iter().map(text).collect(),
        })
    }

    fn ruled(rows: &'a [ScreenRow], prompts: &str) -> Option<Self> {
        let bottom = rows.iter().rposition(ScreenRow::is_flush)?;
        let first = rows[..bottom].iter().rposition(ScreenRow::is_flush)?;
        let has_scrolled = rows[first].is_rule() && rows[first].text.contains(" ↑ ");
        let top = match rows[first].text.starts_with(|c| prompts.contains(c)) {
            true => first.checked_sub(1)?,
            false => has_scrolled.then_some(first)?,
        };
        let has_margin = |row: &ScreenRow| row.text.chars().nth(1).is_none_or(char::is_whitespace);
        Self::between(rows, top, bottom, 2).filter(|found| found.inside.iter().all(has_margin))
    }

    /// Empty rows stand in place of the rules. Only the footer tells it from a past message.
    fn unruled(rows: &'a [ScreenRow], profile: &BoxProfile) -> Option<Self> {
        let first = rows.iter().rposition(ScreenRow::is_flush)?;
        let (top, bottom) = (
            first.checked_sub(1)?,
            rows.iter().rposition(ScreenRow::is_blank)?,
        );
        let (inside, footer) = (rows.get(first..bottom)?, &rows[bottom + 1..]);
        let is_box = rows[top].is_blank()
            && rows[first]
                .text
                .starts_with(|c| profile.prompts.contains(c))
            && ProfileRegex::finds(&profile.unruled_footer, &joined(footer));
        is_box.then(|| Self {
            above: &rows[..top],
            edge: &rows[top..first],
            inside,
            footer,
            text: inside.iter().map(|row| row.after(2)).collect(),
        })
    }

    fn ruled_without_prompt(rows: &'a [ScreenRow]) -> Option<Self> {
        let bottom = rows.iter().rposition(ScreenRow::is_rule)?;
        let top = rows[..bottom].iter().rposition(ScreenRow::is_rule)?;
        Self::between(rows, top, bottom, 0)
    }

    /// Past messages look like this box, but have no rule above them.
    fn open(rows: &'a [ScreenRow], rule: usize, prompts: &str) -> Option<Self> {
        // A space, the prompt, and a space.
        const MARGIN: usize = 3;
        let is_shading = |row: &ScreenRow| row.text.starts_with(['▄', '▀']) || row.is_rule();
        let is_padding = |row: &ScreenRow| row.is_blank() || is_shading(row);
        let has_prompt = |row: &ScreenRow| {
            let margin = Vec::from_iter(row.slice(0..MARGIN).text.chars());
            matches!(margin[..], [' ', prompt] if prompts.contains(prompt))
        };
        let near = rule + 2..rows.len().min(rule + 2 + MAX_MODE_ROWS);
        let first = near.into_iter().find(|at| has_prompt(&rows[*at]))?;
        let continues = |row: &&ScreenRow| row.is_blank() || row.indent() >= MARGIN;
        let mut end = first + 1 + rows[first + 1..].iter().take_while(continues).count();
        // The footer's first row may be indented as far as the text is.
        if !rows.get(end).is_some_and(is_shading) {
            end = (first + 1..end)
                .rfind(|at| rows[*at].is_blank())
                .unwrap_or(end);
        }
        let (inside, footer) = (&rows[first..end], &rows[end..]);
        let is_left_behind = footer.iter().any(|row| row.is_flush() && !is_shading(row));
        (!is_left_behind && is_padding(&rows[first - 1])).then(|| Self {
            above: &rows[..rule],
            edge: &rows[rule..first],
            inside,
            footer,
            text: inside.iter().map(|row| row.after(MARGIN)).collect(),
        })
    }

    /// Beside the bar are an empty row, the text, an empty row and the mode. `╹` ends the bar.
    fn bar(rows: &'a [ScreenRow]) -> Option<Self> {
        let bottom = rows
            .iter()
            .rposition(|row| row.trimmed().starts_with('╹'))?;
        let (top, beside) = beside_bar(&rows[..bottom])?;
        let mode = beside.iter().rposition(ScreenRow::is_blank)? + 1;
        let (text, footer) = (beside.get(1..mode - 1)?, &rows[bottom + 1..]);
        let is_box = !text.is_empty() && beside[0].is_blank();
        (is_box && !footer.iter().any(ScreenRow::is_flush)).then(|| Self {
            above: &rows[..top],
            edge: &rows[top + mode..bottom],
            inside: &rows[top + 1..top + mode - 1],
            footer,
            text: text.to_vec(),
        })
    }

    /// A rule, perhaps the names of some files, and rows that all start with one prompt, such as
    /// `ask> `. A menu of completions may follow.
    fn line(rows: &'a [ScreenRow], prompts: &str) -> Option<Self> {
        let last = rows.iter().rposition(ScreenRow::is_flush)?;
        let (mode, _) = rows[last].text.split_once(|c| prompts.contains(c))?;
        let margin = mode.chars().count() + 2;
        let prompt = rows[last].slice(0..margin).text;
        let is_mode = mode
            .chars()
            .all(|c| c.is_ascii_lowercase() || "- ".contains(c));
        let other = rows[..last]
            .iter()
            .rposition(|row| row.slice(0..margin).text != prompt);
        let first = other.map_or(0, |other| other + 1);
        // Without colours, an empty row stands in place of the rule.
        let is_edge = |row: &ScreenRow| row.is_rule() || row.is_blank();
        let top = match rows[..first].iter().rposition(is_edge) {
            Some(rule) => rule,
            // A tall draft pushes the rule off the screen.
            None => (first == 0).then_some(0)?,
        };
        let is_box = is_mode && prompt.chars().count() < margin;
        (is_box && !rows[first..].iter().any(ScreenRow::is_blank)).then(|| Self {
            above: &rows[..top],
            edge: &rows[top..first],
            inside: &rows[first..=last],
            footer: &rows[last + 1..],
            text: Vec::from_iter(rows[first..=last].iter().map(|row| row.after(margin))),
        })
    }

    pub fn region(&self, region: Region) -> String {
        joined(match region {
            Region::Above => self.above,
            Region::LastBlock => {
                let start = self.above.iter().rposition(ScreenRow::is_flush);
                &self.above[start.unwrap_or(0)..]
            }
            Region::Edge => self.edge,
            Region::Box => self.inside,
            Region::Footer => self.footer,
        })
    }

    /// Whether the draft has pushed the box's upper edge off the screen.
    pub fn has_lost_top(&self) -> bool {
        self.edge.is_empty()
    }

    pub fn has_cursor(&self) -> bool {
        self.inside.iter().any(ScreenRow::has_cursor)
    }

    /// The text in the box, without a placeholder or a suggestion after the cursor.
    pub fn draft(&self, profile: &BoxProfile) -> String {
        let is_hint = |(_, style): (char, Style)| {
            style.faint || (profile.coloured_placeholder && style.foreground != Colour::Default)
        };
        let is_cursor = |style: Style| style.inverse || style.underline != Underline::None;
        let mut typed = self.text.clone();
        let cursor = typed.iter().enumerate().find_map(|(at, row)| {
            let mut columns = 0..row.text.chars().count();
            Some((at, columns.find(|column| is_cursor(row.style(*column)))?))
        });
        if let Some((at, column)) = cursor {
            let mut after = typed[at..].to_vec();
            after[0] = after[0].after(column + 1);
            let mut after = after.iter().flat_map(ScreenRow::visible).peekable();
            if after.peek().is_some() && after.all(is_hint) {
                typed.truncate(at + 1);
                typed[at] = typed[at].slice(0..column);
            }
        }
        let is_faint = typed
            .iter()
            .flat_map(ScreenRow::visible)
            .all(|(_, style)| style.faint);
        match is_faint || ProfileRegex::finds(&profile.placeholder, &flat(&self.text)) {
            true => String::new(),
            false => {
                let mut draft = joined(&typed);
                let suggested = profile
                    .suggestion
                    .as_ref()
                    .and_then(|it| it.captures(&draft)?.get(1));
                draft.truncate(suggested.map_or(draft.len(), |it| it.start()));
                draft
            }
        }
    }
}
