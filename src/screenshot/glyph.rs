//! One character of one font, fitted to its cells: an outline, or the bitmap of a colour emoji.

use std::io::Cursor;

use ab_glyph::{Font, GlyphId, GlyphImageFormat, OutlinedGlyph, PxScaleFactor, point};

use super::sprite::{Metrics, Sprite};

/// The font size, in cell heights. At this size DejaVu Sans Mono advances by one cell.
const EM: f32 = 0.83;
/// Raises partial coverage, since thin strokes blended in sRGB look weaker than they are.
const WEIGHT: f32 = 0.8;
/// Far more than any emoji font's largest bitmap.
const MAX_BITMAP: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GlyphFit {
    /// At the position that a monospaced font gives it.
    AsDesigned,
    /// In the middle of its cells, and shrunk if it is too large for them.
    Fitted,
}

pub fn draw(
    font: &impl Font,
    character: char,
    cell: Metrics,
    placement: GlyphFit,
) -> Option<Sprite> {
    let id = Some(font.glyph_id(character)).filter(|id| id.0 != 0)?;
    bitmap(font, id, cell).or_else(|| outline(font, id, cell, placement))
}

fn outline(font: &impl Font, id: GlyphId, cell: Metrics, placement: GlyphFit) -> Option<Sprite> {
    let outline = font.outline(id)?;
    let (bounds, width, height) = (outline.bounds, cell.width as f32, cell.height as f32);
    let mut factor = EM * height / font.units_per_em()?;
    let mut origin = point(0.0, cell.baseline as f32);
    if placement == GlyphFit::Fitted {
        let middle = (bounds.min.y + bounds.max.y) / 2.0;
        let by_height = height / bounds.height().abs();
        let fitting = (width / bounds.width()).min(by_height).min(factor);
        origin.x = (width - (bounds.min.x + bounds.max.x) * fitting) / 2.0;
        origin.y -= middle * (factor - fitting);
        factor = fitting;
    }
    let scale = PxScaleFactor {
        horizontal: factor,
        vertical: factor,
    };
    let glyph = OutlinedGlyph::new(id.with_scale_and_position(height, origin), outline, scale);
    let (corner, mut sprite) = (glyph.px_bounds().min, Sprite::default());
    glyph.draw(|x, y, coverage| {
        let x = corner.x as isize + x as isize;
        let y = corner.y as isize + y as isize;
        // The rasteriser leaves specks of rounding error outside the outline.
        if coverage > 0.004 {
            sprite.add(x, y, coverage.powf(WEIGHT), None);
        }
    });
    Some(sprite)
}

fn bitmap(font: &impl Font, id: GlyphId, cell: Metrics) -> Option<Sprite> {
    let image = font.glyph_raster_image2(id, 2 * cell.height as u16);
    let image = image.filter(|image| matches!(image.format, GlyphImageFormat::Png))?;
    let mut decoder = png::Decoder::new(Cursor::new(image.data));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info().ok()?;
    let size = reader.output_buffer_size();
    let mut bytes = vec![0; size.filter(|size| *size <= MAX_BITMAP)?];
    let frame = reader.next_frame(&mut bytes).ok()?;
    let (width, height) = (frame.width as usize, frame.height as usize);
    // Scale down: each pixel is the mean of the source pixels in it, weighted by their opacity.
    let (side, longest) = (cell.width.min(cell.height), width.max(height));
    let mut sums = vec![([0_usize; 3], 0, 0); side * side];
    for (at, pixel) in bytes.chunks(frame.color_type.samples()).enumerate() {
        let (alpha, colour) = pixel.split_last()?;
        let x = (at % width + (longest - width) / 2) * side / longest;
        let y = (at / width + (longest - height) / 2) * side / longest;
        let (channels, opacity, count) = sums.get_mut(y * side + x)?;
        for (sum, channel) in channels.iter_mut().zip(colour.iter().cycle()) {
            *sum += usize::from(*channel) * usize::from(*alpha);
        }
        (*opacity, *count) = (*opacity + usize::from(*alpha), *count + 1);
    }
    let (left, top) = ((cell.width - side) / 2, (cell.height - side) / 2);
    let mut sprite = Sprite::default();
    for (at, (channels, opacity, count)) in sums.into_iter().enumerate() {
        let colour = channels.map(|sum| (sum / opacity.max(1)) as u8);
        let coverage = opacity as f32 / (255 * count.max(1)) as f32;
        let (x, y) = (left + at % side, top + at / side);
        sprite.add(x as isize, y as isize, coverage, Some(colour));
    }
    Some(sprite)
}
