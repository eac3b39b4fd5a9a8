//! Writing into a frame. All text goes through here, and loses its control characters on the way.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Frame, Moment};
use crate::tui::app::Hit;
use crate::tui::field::Field;
use crate::tui::item::State;
use crate::tui::pager::wrap;
use crate::tui::theme::{Theme, Tone, in_ascii};

/// No row is wider, so no more of a text is looked at.
const MAX_TEXT: usize = 4000;

pub struct Canvas {
    pub buffer: Buffer,
    pub theme: Theme,
    pub moment: Moment,
    pub hits: Vec<(Rect, Hit)>,
    pub cursor: Option<Position>,
    is_moving: bool,
}

/// A text as one line, with a mark for each line break.
fn visible(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' => '↵',
        _ if character.is_control() => ' ',
        _ => character,
    };
    text.chars().take(MAX_TEXT).map(shown).collect()
}

pub fn width_of(text: &str) -> u16 {
    visible(text).width() as u16
}

/// The lines of a text, broken at spaces where it has them.
pub fn paragraphs(text: &str, width: u16) -> Vec<&str> {
    let mut lines = Vec::new();
    for mut rest in text.lines() {
        loop {
            let head = &rest[..rest.floor_char_boundary(MAX_TEXT)];
            let mut end = wrap(
                &head.replace(|c: char| c.is_ascii_control(), " "),
                width.into(),
            )[0]
            .end;
            if end < rest.len() && !rest[end..].starts_with(' ') {
                end = rest[..end]
                    .rfind(' ')
                    .filter(|space| *space > 0)
                    .unwrap_or(end);
            }
            lines.push(&rest[..end]);
            rest = rest[end..].trim_start_matches(' ');
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

impl Canvas {
    pub fn new(area: Rect, theme: Theme, moment: Moment) -> Self {
        let mut blank = Cell::default();
        blank.set_style(theme.ink(Tone::Text).patch(theme.ground(Tone::Ground)));
        Self {
            buffer: Buffer::filled(area, blank),
            theme,
            moment,
            hits: Vec::new(),
            cursor: None,
            is_moving: false,
        }
    }

    pub fn finish(mut self) -> Frame {
        for cell in self
            .buffer
            .content
            .iter_mut()
            .filter(|_| self.theme.is_ascii)
        {
            if let Some(plain) = cell.symbol().parse().ok().and_then(in_ascii) {
                cell.set_char(plain);
            }
        }
        Frame {
            buffer: self.buffer,
            cursor: self.cursor,
            is_moving: self.is_moving,
        }
    }

    pub fn ink(&self, tone: Tone) -> Style {
        self.theme.ink(tone)
    }

    pub fn hit(&mut self, area: Rect, hit: Hit) {
        self.hits.push((area, hit));
    }

    pub fn glyph(&mut self, state: State) -> &'static str {
        self.is_moving |= state == State::Working;
        state.glyph(self.moment.tick)
    }

    pub fn tint(&mut self, area: Rect, tone: Tone) {
        self.buffer.set_style(area, self.theme.ground(tone));
    }

    /// Empties an area, and any wide character that reaches into it.
    pub fn clear(&mut self, area: Rect) {
        let style = self.ink(Tone::Text).patch(self.theme.ground(Tone::Ground));
        for at in area.intersection(self.buffer.area).positions() {
            self.buffer[at].reset();
            self.buffer[at].set_style(style);
            if at.x == area.x && at.x > 0 && self.buffer[(at.x - 1, at.y)].symbol().width() > 1 {
                self.buffer[(at.x - 1, at.y)].set_char(' ');
            }
        }
    }

    /// Writes at the left of a row, takes that part off the row, and returns it. What does not fit
    /// ends in an ellipsis.
    pub fn put(&mut self, row: &mut Rect, text: &str, style: Style) -> Rect {
        if row.is_empty() {
            return Rect::ZERO;
        }
        let text = visible(text);
        let (room, is_cut) = (usize::from(row.width), text.width() > row.width.into());
        let (mut end, _) =
            self.buffer
                .set_stringn(row.x, row.y, &text, room - usize::from(is_cut), style);
        if is_cut {
            (end, _) = self.buffer.set_stringn(end, row.y, "…", 1, style);
        }
        let used = Rect::new(row.x, row.y, end - row.x, 1);
        (row.x, row.width) = (end, row.width - used.width);
        used
    }

    pub fn say(&mut self, row: &mut Rect, text: &str, tone: Tone) -> Rect {
        self.put(row, text, self.ink(tone))
    }

    /// The same at the right of a row, if all of it fits.
    pub fn put_right(&mut self, row: &mut Rect, text: &str, style: Style) -> Rect {
        let width = width_of(text);
        let Some(left) = row.width.checked_sub(width) else {
            return Rect::ZERO;
        };
        row.width = left;
        self.put(
            &mut Rect::new(row.right(), row.y, width, row.height),
            text,
            style,
        )
    }

    /// A key and what it does, if both fit.
    pub fn button(&mut self, row: &mut Rect, (key, word): (&str, &str), tone: Tone, hit: Hit) {
        if width_of(key) + width_of(word) + 2 <= row.width {
            let key = self.put(row, &format!(" {key}"), self.ink(tone).bold());
            let word = self.say(row, &format!(" {word}"), Tone::Muted);
            self.hit(key.union(word), hit);
            skip(row, 1);
        }
    }

    /// Draws a border. Returns the room for a title on it, and the room inside.
    pub fn panel(&mut self, area: Rect, tone: Tone) -> (Rect, Rect) {
        let block = Block::bordered().border_type(BorderType::Rounded);
        let inside = block.inner(area);
        block
            .border_style(self.ink(tone))
            .render(area, &mut self.buffer);
        (super::inset(super::split_rows(area, 1).0, 2), inside)
    }

    /// Marks on a panel's right border which part of `total` rows is in observed.
    pub fn scrollbar(&mut self, inside: Rect, top: usize, total: usize) {
        let height = usize::from(inside.height);
        if total <= height || inside.is_empty() {
            return;
        }
        let length = (height * height / total).max(1);
        let start = ((height - length) * top)
            .div_ceil(total - height)
            .min(height - length);
        let style = self.ink(Tone::Muted);
        for y in (inside.y..).skip(start).take(length) {
            if let Some(cell) = self.buffer.cell_mut((inside.right(), y)) {
                cell.set_char('┃').set_style(style);
            }
        }
    }

    /// A field's text, moved so that its cursor is in observed.
    pub fn field(&mut self, mut row: Rect, field: &Field, has_focus: bool) {
        let mut cursor = row.as_position();
        if field.text.is_empty() {
            self.put(&mut row, &field.placeholder, self.ink(Tone::Muted).italic());
        } else if field.is_secret {
            self.put(&mut row, "typed, and hidden", self.ink(Tone::Good).italic());
        } else {
            let mut room = usize::from(row.width).saturating_sub(2);
            let fitting = field.text[..field.cursor]
                .char_indices()
                .rev()
                .take(MAX_TEXT)
                .take_while(|(_, c)| {
                    let left = room.checked_sub(c.width().unwrap_or(1));
                    left.map(|left| room = left).is_some()
                });
            let start = fitting.last().map_or(field.cursor, |(offset, _)| offset);
            cursor.x += width_of(&field.text[start..field.cursor]);
            self.say(&mut row, &field.text[start..], Tone::Text);
        }
        if has_focus && self.buffer.area.contains(cursor) {
            self.cursor = Some(cursor);
        }
    }
}

/// Leaves some columns at the left of a row as they are.
pub fn skip(row: &mut Rect, columns: u16) {
    let columns = columns.min(row.width);
    (row.x, row.width) = (row.x + columns, row.width - columns);
}
