//! Composes a window from its panes, with borders and titles as tmux draws them.

use std::collections::BTreeMap;

use super::{Clusters, Picture, Position, Style, StyledCell, markup};

const UP: usize = 1;
const DOWN: usize = 2;
const LEFT: usize = 4;
const RIGHT: usize = 8;
/// The columns of border that tmux leaves on each side of a title.
const TITLE_MARGIN: usize = 2;

/// The properties of a window that all its panes share.
#[derive(Clone, Debug, Default)]
pub struct WindowFrame {
    pub width: usize,
    pub height: usize,
    /// The values of `pane-border-lines` and `pane-border-status`.
    pub lines: String,
    pub titles: String,
    pub clusters: Clusters,
}

/// A pane's picture and its position in the window.
#[derive(Clone, Debug, Default)]
pub struct Tile {
    pub picture: Picture,
    pub left: isize,
    pub top: isize,
    pub active: bool,
    /// The pane floats over the tiled ones.
    pub floating: bool,
    pub border: Style,
    pub title: String,
}

impl Tile {
    /// The cells around the pane, with the directions in which its outline leaves each.
    fn outline(&self) -> impl Iterator<Item = ((isize, isize), usize)> {
        let (left, top) = (self.left - 1, self.top - 1);
        let right = self.left + self.picture.width() as isize;
        let bottom = self.top + self.picture.height() as isize;
        let horizontal = (left..right)
            .flat_map(move |x| [top, bottom].map(|y| [((x, y), RIGHT), ((x + 1, y), LEFT)]));
        let vertical = (top..bottom)
            .flat_map(move |y| [left, right].map(|x| [((x, y), DOWN), ((x, y + 1), UP)]));
        horizontal.chain(vertical).flatten()
    }

    /// In a window of two panes, tmux styles the half of their border nearer the origin as the
    /// first pane's.
    fn owns_half(&self, (x, y): (isize, isize)) -> bool {
        let width = self.picture.width() as isize;
        let height = self.picture.height() as isize;
        let is_near = match x < self.left || x == self.left + width {
            true => y <= height / 2,
            false => x <= width / 2,
        };
        is_near == (self.left == 0 && self.top == 0)
    }
}

impl WindowFrame {
    pub fn compose(&self, tiles: &[Tile]) -> Picture {
        let mut window = Picture::blank(self.width, self.height);
        let (floating, tiled): (Vec<_>, Vec<_>) = tiles.iter().partition(|tile| tile.floating);
        for layer in std::iter::once(&tiled[..]).chain(floating.chunks(1)) {
            self.draw_borders(&mut window, layer);
            for tile in layer {
                window.paste(&tile.picture, tile.left, tile.top);
                self.draw_title(&mut window, tile);
            }
        }
        window.cursor = tiles.iter().find(|tile| tile.active).and_then(|tile| {
            let cursor = tile.picture.cursor?;
            let (x, y) = (cursor.column as isize, cursor.row as isize);
            window.position(tile.left + x, tile.top + y)
        });
        window
    }

    fn draw_borders(&self, window: &mut Picture, tiles: &[&Tile]) {
        // Indexed by the sum of the directions in which the border leaves a cell.
        let glyphs = match self.lines.as_str() {
            "double" => " ║║║═╝╗╣═╚╔╠═╩╦╬",
            "heavy" => " ┃┃┃━┛┓┫━┗┏┣━┻┳╋",
            "simple" => " |||-+++-+++-+++",
            "spaces" => "                ",
            _ => " │││─┘┐┤─└┌├─┴┬┼",
        };
        let glyphs = Vec::from_iter(glyphs.chars());
        let mut borders = BTreeMap::new();
        for tile in tiles {
            for (at, direction) in tile.outline() {
                let (directions, style) = borders.entry(at).or_insert((0, tile.border));
                *directions |= direction;
                if self.has_style_of(tile, at, tiles.len()) {
                    *style = tile.border;
                }
            }
        }
        for ((x, y), (directions, style)) in borders {
            if let Some(at) = window.position(x, y) {
                window.put(at, StyledCell::narrow(glyphs[directions], style));
            }
        }
    }

    /// Whether a border that `tile` shares with others takes its style.
    fn has_style_of(&self, tile: &Tile, (x, y): (isize, isize), panes: usize) -> bool {
        let is_horizontal = (tile.left..tile.left + tile.picture.width() as isize).contains(&x);
        match self.titles.as_str() {
            "top" if is_horizontal => y < tile.top,
            "bottom" if is_horizontal => y > tile.top,
            "off" if panes == 2 => tile.owns_half((x, y)),
            _ => tile.active,
        }
    }

    fn draw_title(&self, window: &mut Picture, tile: &Tile) {
        let y = match self.titles.as_str() {
            "top" => tile.top - 1,
            "bottom" => tile.top + tile.picture.height() as isize,
            _ => return,
        };
        let room = tile.picture.width().saturating_sub(2 * TITLE_MARGIN);
        let parts = markup::title(&tile.title, tile.border, room, self.clusters);
        for (halves, part) in parts.iter().enumerate() {
            let indent = TITLE_MARGIN + (room - part.width()) * halves / 2;
            window.paste(part, tile.left + indent as isize, y);
        }
    }
}

impl Picture {
    fn position(&self, x: isize, y: isize) -> Option<Position> {
        let (column, row) = (x.try_into().ok()?, y.try_into().ok()?);
        (column < self.width() && row < self.height()).then_some(Position { column, row })
    }

    /// Copies `part` over this picture, with its top left corner at `left` and `top`.
    pub fn paste(&mut self, part: &Self, left: isize, top: isize) {
        for (y, row) in (top..).zip(part.rows()) {
            for (x, cell) in (left..).zip(row) {
                if let Some(at) = self.position(x, y) {
                    self.put(at, cell.clone());
                }
            }
        }
    }
}
