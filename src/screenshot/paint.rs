//! Paints a picture's cells as pixels, and encodes them as a PNG.

use std::collections::HashMap;

use super::palette::{ColourTable, Rgb, blend};
use super::shapes;
use super::sprite::{Metrics, Sprite};
use super::typeface::Typeface;
use crate::text::picture::{Picture, Position, StyledCell};

pub struct Bitmap {
    pub width: usize,
    pub height: usize,
    pixels: Vec<Rgb>,
    /// The characters that no font has.
    pub missing: String,
}

/// The width and height of a picture's image, with a margin of one cell's width all round.
pub fn size(picture: &Picture, cell: Metrics) -> (usize, usize) {
    let margins = 2 * cell.width;
    let width = picture.width() * cell.width + margins;
    (width, picture.height() * cell.height + margins)
}

/// Each character, the corner of its first cell, and whether the cursor is on it.
fn characters(
    picture: &Picture,
    metrics: Metrics,
) -> impl Iterator<Item = (&StyledCell, [usize; 2], bool)> {
    picture.rows().enumerate().flat_map(move |(row, cells)| {
        let cells = cells.iter().enumerate().filter(|(_, cell)| cell.width > 0);
        cells.map(move |(column, cell)| {
            let corner =
                [column * metrics.width, row * metrics.height].map(|at| at + metrics.width);
            let mut columns = column..column + usize::from(cell.width);
            let has_cursor = columns.any(|column| picture.cursor == Some(Position { column, row }));
            (cell, corner, has_cursor)
        })
    })
}

impl Bitmap {
    pub fn paint(picture: &Picture, palette: &ColourTable, metrics: Metrics) -> Self {
        let (width, height) = size(picture, metrics);
        let mut bitmap = Self {
            width,
            height,
            pixels: vec![palette.background(); width * height],
            missing: String::new(),
        };
        let colours = |cell: &StyledCell, has_cursor: bool| match has_cursor {
            true => palette.cursor(),
            false => palette.colours(cell.style),
        };
        // Backgrounds go first, since a slanted letter reaches into the next cell.
        for (cell, corner, has_cursor) in characters(picture, metrics) {
            let room = metrics.spanning(cell.width);
            let (_, background) = colours(cell, has_cursor);
            bitmap.fill(corner, [room.width, room.height], background);
        }
        let mut typeface = Typeface::new(metrics);
        let mut underlines = HashMap::new();
        let visible = characters(picture, metrics).filter(|(cell, ..)| !cell.style.hidden);
        for (cell, [left, top], has_cursor) in visible {
            let (style, colour) = (cell.style, colours(cell, has_cursor).0);
            let draw_underline = || shapes::underline(style.underline, metrics);
            let underline = &*underlines
                .entry(style.underline)
                .or_insert_with(draw_underline);
            let underline_colour = palette.resolve(style.underline_colour).unwrap_or(colour);
            for left in (0..usize::from(cell.width)).map(|column| left + column * metrics.width) {
                bitmap.stamp([left, top], underline, underline_colour);
                for row in shapes::rules(style, metrics) {
                    bitmap.fill([left, top + row], [metrics.width, metrics.scale], colour);
                }
            }
            if cell.character != ' ' || !cell.marks.is_empty() {
                bitmap.stamp([left, top], typeface.sprite(cell), colour);
            }
        }
        bitmap.missing = typeface.missing.into_iter().collect();
        bitmap
    }

    fn fill(&mut self, [left, top]: [usize; 2], [width, height]: [usize; 2], colour: Rgb) {
        for row in self.pixels.chunks_mut(self.width).skip(top).take(height) {
            row[left..left + width].fill(colour);
        }
    }

    fn stamp(&mut self, [left, top]: [usize; 2], sprite: &Sprite, colour: Rgb) {
        for (x, y, ink) in sprite.pixels() {
            let x = left.checked_add_signed(x).filter(|x| *x < self.width);
            let y = top.checked_add_signed(y);
            let at = x.zip(y).map(|(x, y)| y * self.width + x);
            if let Some(pixel) = at.and_then(|at| self.pixels.get_mut(at)) {
                *pixel = blend(*pixel, ink.colour.unwrap_or(colour), ink.opacity);
            }
        }
    }

    pub fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        // Letters repeat exactly, which a filter would hide from the compressor.
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::config::Theme;
    use crate::text::picture::Clusters;

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn ink_stays_near_its_cell(text in "\x1b\\[[134]m([ -~\u{2300}-\u{28ff}\u{e0b0}-\u{e0b7}]|\\PC)\u{301}?") {
            let picture = Picture::parse(format!("\n {text}").as_bytes(), 5, 3, Clusters::Emoji);
            let palette = ColourTable::of(Theme::Dark);
            let bitmap = Bitmap::paint(&picture, palette, Metrics::at(1));
            for (at, _) in bitmap.pixels.iter().enumerate().filter(|(_, pixel)| **pixel != palette.background()) {
                prop_assert!((10..45).contains(&(at % bitmap.width)) && (20..56).contains(&(at / bitmap.width)));
            }
        }
    }
}
