//! A window from its panes: each in its place, with borders and titles as tmux draws them.

use std::collections::BTreeMap;

use super::{Cell, Clusters, Picture, Position, Style, markup};

const UP: usize = 1;
const DOWN: usize = 2;
const LEFT: usize = 4;
const RIGHT: usize = 8;
/// The columns of border that tmux leaves on each side of a title.
const TITLE_MARGIN: usize = 2;

/// What is the same for all the panes of a window.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub width: usize,
    pub height: usize,
    /// The values of `pane-border-lines` and `pane-border-status`.
    pub lines: String,
    pub titles: String,
    pub clusters: Clusters,
}

/// A pane as it lies in its window.
#[derive(Clone, Debug, Default)]
pub struct Tile {
    pub picture: Picture,
    pub left: isize,
    pub top: isize,
    pub active: bool,
    /// It lies over the others.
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
        let level = (left..right)
            .flat_map(move |x| [top, bottom].map(|y| [((x, y), RIGHT), ((x + 1, y), LEFT)]));
        let upright = (top..bottom)
            .flat_map(move |y| [left, right].map(|x| [((x, y), DOWN), ((x, y + 1), UP)]));
        level.chain(upright).flatten()
    }

    /// Of the one border between two panes, the half nearer the origin is the first pane's.
    fn owns_half(&self, (x, y): (isize, isize)) -> bool {
        let (width, height) = (
            self.picture.width() as isize,
            self.picture.height() as isize,
        );
        let is_upright = x < self.left || x == self.left + width;
        let is_near = if is_upright {
            y <= height / 2
        } else {
            x <= width / 2
        };
        is_near == (self.left == 0 && self.top == 0)
    }
}

impl Frame {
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
            window.position(
                tile.left + cursor.column as isize,
                tile.top + cursor.row as isize,
            )
        });
        window
    }

    fn draw_borders(&self, window: &mut Picture, tiles: &[&Tile]) {
        // By the sum of the directions.
        let glyphs = Vec::from_iter(
            match self.lines.as_str() {
                "double" => " ║║║═╝╗╣═╚╔╠═╩╦╬",
                "heavy" => " ┃┃┃━┛┓┫━┗┏┣━┻┳╋",
                "simple" => " |||-+++-+++-+++",
                "spaces" => "                ",
                _ => " │││─┘┐┤─└┌├─┴┬┼",
            }
            .chars(),
        );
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
                window.put(at, Cell::narrow(glyphs[directions], style));
            }
        }
    }

    /// Whether a border that `tile` shares with others takes its style.
    fn has_style_of(&self, tile: &Tile, (x, y): (isize, isize), panes: usize) -> bool {
        let is_level = (tile.left..tile.left + tile.picture.width() as isize).contains(&x);
        match self.titles.as_str() {
            "top" if is_level => y < tile.top,
            "bottom" if is_level => y > tile.top,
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

    fn paste(&mut self, part: &Self, left: isize, top: isize) {
        for (y, row) in (top..).zip(part.rows()) {
            for (x, cell) in (left..).zip(row) {
                if let Some(at) = self.position(x, y) {
                    self.put(at, cell.clone());
                }
            }
        }
    }
}
