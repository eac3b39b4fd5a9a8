//! Writing text into a frame. All text goes through here, where control characters are removed.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Clock;
use crate::text::{short_age, wrap};
use crate::tui::theme::in_ascii;
use crate::tui::{ColourScheme, Field, Hit, ItemState, Role, UiCommand};

/// No row is wider than this, so the rest of a text is ignored.
const MAX_TEXT: usize = 4000;

pub struct Canvas {
    pub buffer: Buffer,
    pub theme: ColourScheme,
    pub clock: Clock,
    pub hits: Vec<(Rect, Hit)>,
    pub cursor: Option<Position>,
    /// The frame has a spinner or an age in seconds, and so has to be redrawn soon.
    pub is_changing: bool,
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

/// Wraps a text at spaces where it can, and otherwise anywhere.
pub fn paragraphs(text: &str, width: u16) -> Vec<&str> {
    let mut lines = Vec::new();
    for mut rest in text.lines() {
        loop {
            let head = &rest[..rest.floor_char_boundary(MAX_TEXT)];
            let head = head.replace(|c: char| c.is_ascii_control(), " ");
            let mut end = wrap(&head, width.into())[0].end;
            if end < rest.len() && !rest[end..].starts_with(' ') {
                let last_space = rest[..end].rfind(' ');
                end = last_space.filter(|space| *space > 0).unwrap_or(end);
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
    pub fn new(area: Rect, theme: ColourScheme, clock: Clock) -> Self {
        let mut blank = Cell::default();
        blank.set_style(theme.ink(Role::Text).patch(theme.background(Role::Base)));
        Self {
            buffer: Buffer::filled(area, blank),
            theme,
            clock,
            hits: Vec::new(),
            cursor: None,
            is_changing: false,
        }
    }

    pub fn finish(mut self) -> Self {
        let cells = self.buffer.content.iter_mut();
        for cell in cells.filter(|_| self.theme.is_ascii) {
            if let Some(plain) = cell.symbol().parse().ok().and_then(in_ascii) {
                cell.set_char(plain);
            }
        }
        self
    }

    pub fn ink(&self, role: Role) -> Style {
        self.theme.ink(role)
    }

    pub fn hit(&mut self, area: Rect, hit: Hit) {
        self.hits.push((area, hit));
    }

    pub fn glyph(&mut self, state: ItemState) -> &'static str {
        if state != ItemState::Working {
            return state.glyph();
        }
        self.is_changing = true;
        ["◐", "◓", "◑", "◒"][self.clock.tick % 4]
    }

    /// The time since `second`.
    pub fn age(&mut self, second: i64) -> String {
        let age = self.clock.second - second;
        self.is_changing |= age < 60;
        short_age(age)
    }

    pub fn tint(&mut self, area: Rect, role: Role) {
        self.buffer.set_style(area, self.theme.background(role));
    }

    /// Empties an area, and any wide character that reaches into it.
    pub fn clear(&mut self, area: Rect) {
        let style = self
            .ink(Role::Text)
            .patch(self.theme.background(Role::Base));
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
        let (buffer, room) = (&mut self.buffer, room - usize::from(is_cut));
        let (mut end, _) = buffer.set_stringn(row.x, row.y, &text, room, style);
        if is_cut {
            (end, _) = buffer.set_stringn(end, row.y, "…", 1, style);
        }
        let used = Rect::new(row.x, row.y, end - row.x, 1);
        (row.x, row.width) = (end, row.width - used.width);
        used
    }

    pub fn print(&mut self, row: &mut Rect, text: &str, role: Role) -> Rect {
        self.put(row, text, self.ink(role))
    }

    /// For a path, whose end says most: what does not fit is cut from its start.
    pub fn print_end(&mut self, row: &mut Rect, text: &str, role: Role) {
        let starts = text.char_indices().map(|(start, _)| start);
        let cut =
            starts.map(|start| format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..]));
        let fitting = { cut }.find(|text| width_of(text) <= row.width);
        self.print(row, &fitting.unwrap_or_default(), role);
    }

    pub fn print_bold(&mut self, row: &mut Rect, text: &str, role: Role) -> Rect {
        self.put(row, text, self.ink(role).bold())
    }

    /// Writes at the right of a row, if the whole text fits.
    pub fn put_right(&mut self, row: &mut Rect, text: &str, style: Style) -> Rect {
        let width = width_of(text);
        let Some(left) = row.width.checked_sub(width) else {
            return Rect::ZERO;
        };
        row.width = left;
        let mut right = Rect::new(row.right(), row.y, width, row.height);
        self.put(&mut right, text, style)
    }

    /// Draws the button for a command, with `label` if given and otherwise with its usual one.
    pub fn command(&mut self, row: &mut Rect, command: UiCommand, label: Option<&str>, role: Role) {
        let (key, usual) = command.caption();
        let caption = (key, label.unwrap_or(usual));
        self.button(row, caption, role, Hit::Command(command));
    }

    /// Draws a clickable key with its label, if both fit.
    pub fn button(&mut self, row: &mut Rect, (key, word): (&str, &str), role: Role, hit: Hit) {
        if width_of(key) + width_of(word) + 2 <= row.width {
            let key = self.put(row, &format!(" {key}"), self.ink(role).bold());
            let word = self.print(row, &format!(" {word}"), Role::Muted);
            self.hit(key.union(word), hit);
            skip(row, 1);
        }
    }

    /// Draws a border. Returns the room for a title on it, and the room inside.
    pub fn panel(&mut self, area: Rect, role: Role) -> (Rect, Rect) {
        let block = Block::bordered().border_type(BorderType::Rounded);
        let (inside, block) = (block.inner(area), block.border_style(self.ink(role)));
        block.render(area, &mut self.buffer);
        (super::inset(super::split_rows(area, 1).0, 2), inside)
    }

    /// Marks on a panel's right border which part of `total` rows is visible.
    pub fn scrollbar(&mut self, inside: Rect, top: usize, total: usize) {
        let height = usize::from(inside.height);
        if total <= height || inside.is_empty() {
            return;
        }
        let length = (height * height / total).max(1);
        let travel = height - length;
        let start = (travel * top).div_ceil(total - height).min(travel);
        let style = self.ink(Role::Muted);
        for y in (inside.y..).skip(start).take(length) {
            if let Some(cell) = self.buffer.cell_mut((inside.right(), y)) {
                cell.set_char('┃').set_style(style);
            }
        }
    }

    /// Draws a field's text, scrolled so that its cursor is visible.
    pub fn field(&mut self, mut row: Rect, field: &Field, has_focus: bool) {
        let mut cursor = row.as_position();
        if field.text.is_empty() {
            self.put(&mut row, &field.placeholder, self.ink(Role::Muted).italic());
        } else if field.is_secret {
            self.put(&mut row, "typed, and hidden", self.ink(Role::Good).italic());
        } else {
            let mut room = usize::from(row.width).saturating_sub(2);
            let before_cursor = field.text[..field.cursor].char_indices().rev();
            let fitting = before_cursor.take(MAX_TEXT).take_while(|(_, c)| {
                let left = room.checked_sub(c.width().unwrap_or(1));
                left.map(|left| room = left).is_some()
            });
            let start = fitting.last().map_or(field.cursor, |(offset, _)| offset);
            cursor.x += width_of(&field.text[start..field.cursor]);
            self.print(&mut row, &field.text[start..], Role::Text);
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
