//! The part of a reply that says what a screen's text cannot: its size, its cursor and its selection.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::advice::is_pager;
use super::{Reply, Status, TurnReply};
use crate::core::{Output, Pane};
use crate::model::{Point, Result};
use crate::status::menu::Menu;
use crate::status::{Prompt, PromptKind};
use crate::text::picture::{PaneScreen, Position};
use crate::text::{Limits, one_line};

/// A screen with more is a colour chart, and has no selection to find among them.
const MAX_HIGHLIGHTS: usize = 100;

/// The screen that `output` shows. Rows and columns are counted from 1.
#[derive(Serialize, JsonSchema)]
pub struct View {
    cols: usize,
    rows: usize,
    cursor: Cursor,
    /// The program is on the alternate screen, as editors and pagers are.
    alternate: bool,
    /// The spans that stand out as a selection does, from the top down. At most 100.
    highlights: Vec<Highlight>,
}

#[derive(Serialize, JsonSchema)]
struct Cursor {
    row: usize,
    col: usize,
    visible: bool,
}

#[derive(Serialize, JsonSchema)]
struct Highlight {
    row: usize,
    col: usize,
    text: String,
}

impl Highlight {
    fn new(start: Position, text: String) -> Self {
        let Point { column: col, row } = start.into();
        Self { row, col, text }
    }
}

impl View {
    fn of(screen: &PaneScreen) -> Self {
        let spans = screen.picture.highlights().into_iter();
        let mut highlights = Vec::from_iter(spans.map(|it| Highlight::new(it.start, it.text())));
        // Many menus show their selection only by a pointer, or by the colour of its text.
        let selected = Menu::read(screen).and_then(|mut menu| {
            let option = menu.options.swap_remove(menu.selected()?);
            Some(Highlight::new(option.start, option.label))
        });
        let is_missing = |it: &Highlight| highlights.iter().all(|other| other.row != it.row);
        highlights.extend(selected.filter(is_missing));
        highlights.sort_by_key(|highlight| highlight.row);
        highlights.truncate(MAX_HIGHLIGHTS);
        let Point { column: col, row } = screen.cursor.into();
        let visible = screen.shows_cursor();
        Self {
            cols: screen.picture.width(),
            rows: screen.picture.height(),
            cursor: Cursor { row, col, visible },
            alternate: screen.is_alternate,
            highlights,
        }
    }
}

/// The plain form, for a reply's summary. It has only what the screen's text lacks.
impl fmt::Display for View {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in self.highlights.chunk_by(|a, b| a.row == b.row) {
            let texts = Vec::from_iter(row.iter().map(|span| one_line(&span.text)));
            writeln!(
                out,
                "highlighted in row {}: {}",
                row[0].row,
                texts.join(" | ")
            )?;
        }
        Ok(())
    }
}

impl Reply<TurnReply> {
    /// The reply with a screen as its output.
    pub fn with_view(mut self, pane: &Pane, screen: &PaneScreen, limits: Limits) -> Self {
        let look = pane.hint("peek").args(["--screen"]);
        self.next
            .retain(|hint| *hint != look && *hint != pane.hint("peek"));
        let whole = look.args(["--max-bytes", "0"]);
        self.body.text = match limits.tail {
            usize::MAX => Output::verbatim(&screen.text(), limits.bytes, whole),
            _ => Output::of_text(&screen.text(), limits, whole),
        }
        .into();
        self.body.view = Some(View::of(screen));
        self
    }

    /// The same if the reply leaves a full-screen program showing, whose output is only the changes
    /// to its screen. A coding agent's replies have their own `screen`.
    pub fn with_view_if_full_screen(self, pane: &Pane, limits: Limits) -> Result<Self> {
        let state = &self.body.state;
        let takes_keys = |prompt: &Prompt| prompt.kind == PromptKind::Raw;
        // git has less stay on the ordinary screen, where it scrolls both ways all the same.
        let is_paging = state.prompt.iter().any(|prompt| is_pager(pane, prompt));
        let may_be_drawn = match self.status {
            Status::AwaitingInput => {
                is_paging || pane.is_full_screen() || state.prompt.iter().any(takes_keys)
            }
            Status::Running | Status::PatternFound => pane.may_be_full_screen(),
            _ => false,
        };
        if !may_be_drawn || state.screen.is_some() {
            return Ok(self);
        }
        Ok(
            match pane
                .screen()?
                .filter(|screen| is_paging || screen.is_full_screen())
            {
                Some(screen) => self.with_view(pane, &screen, limits),
                None => self,
            },
        )
    }
}
