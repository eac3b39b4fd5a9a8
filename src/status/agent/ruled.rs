//! A message box between two rules, as Claude Code and Codex draw it.

use super::capture::{Row, flat};

/// More rows than this below the box are something other than its footer.
const MAX_FOOTER: usize = 12;
/// The prompt and the space after it.
const GUTTER: usize = 2;

/// A screen, cut at its box.
pub struct Ruled<'a> {
    pub above: &'a [Row],
    /// The character before the text, unless it has scrolled out of view.
    pub prompt: Option<char>,
    pub inside: &'a [Row],
    pub footer: &'a [Row],
    width: usize,
}

impl<'a> Ruled<'a> {
    /// The box must be the last thing on the screen: one with a shell's prompt below it is a relic.
    pub fn find(rows: &'a [Row]) -> Option<Self> {
        let bottom = rows.iter().rposition(Row::is_flush)?;
        let flush = rows[..bottom].iter().rposition(Row::is_flush)?;
        let has_scrolled = rows[flush].is_rule() && rows[flush].text.contains(" ↑ ");
        let (top, prompt) = match has_scrolled {
            true => (flush, None),
            false => (flush.checked_sub(1)?, rows[flush].text.chars().next()),
        };
        let (inside, footer) = (&rows[top + 1..bottom], &rows[bottom + 1..]);
        let has_gutter = |row: &Row| row.text.chars().nth(1).is_none_or(char::is_whitespace);
        let is_box = rows[top].is_rule()
            && rows[bottom].is_rule()
            && !inside.is_empty()
            && inside.iter().all(has_gutter);
        let above = &rows[..top];
        (is_box && footer.len() <= MAX_FOOTER).then_some(Self {
            above,
            prompt,
            inside,
            footer,
            width: rows[bottom].width(),
        })
    }

    /// The text in the box. A placeholder is faint, but for a first letter under the cursor.
    pub fn draft(&self) -> String {
        let text = |row: &Row| {
            // An arrow in the last column says that there is more.
            let has_arrow = row.width() == self.width && row.text.ends_with(['↑', '↓']);
            row.slice(GUTTER..row.text.chars().count() - usize::from(has_arrow))
        };
        let rows: Vec<_> = self.inside.iter().map(text).collect();
        let styles: Vec<_> = rows
            .iter()
            .flat_map(Row::marks)
            .map(|(_, style)| style)
            .collect();
        let is_placeholder = match &styles[..] {
            [] => false,
            [only] => only.faint,
            [first, rest @ ..] => (first.faint || first.inverse) && rest.iter().all(|s| s.faint),
        };
        match is_placeholder {
            true => String::new(),
            false => Vec::from_iter(rows.into_iter().map(|row| row.text)).join("\n"),
        }
    }

    pub fn footer_says(&self, phrases: &[&str]) -> bool {
        let footer = flat(self.footer).to_lowercase();
        phrases.iter().any(|phrase| footer.contains(phrase))
    }
}
