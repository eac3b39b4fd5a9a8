//! Characters that are drawn as shapes and not from a font: those that must meet the edges of their
//! cell, and a few symbols that coding agents use and common fonts lack.

use super::lines;
use super::sprite::{Metrics, Sprite};
use crate::text::picture::{Style, Underline};

/// For each character from `▖`, its quarters as bits: from the top left, row by row.
const QUADRANTS: [u8; 10] = [4, 8, 1, 13, 9, 7, 11, 2, 6, 14];
/// The bit of each dot of a braille pattern, row by row.
const BRAILLE: [[u32; 2]; 4] = [[0, 3], [1, 4], [2, 5], [6, 7]];

pub fn draw(character: char, cell: Metrics) -> Option<Sprite> {
    let code = character as u32;
    let (width, height, stroke) = (cell.width as f32, cell.height as f32, cell.scale as f32);
    let shape = |is_inside: &dyn Fn(f32, f32) -> bool| Some(Sprite::of_shape(cell, is_inside));
    // Edges fall between pixels, so that bars side by side show no seam.
    let eighths = |extent: f32, count: u32| (extent * count as f32 / 8.0).round();
    // From the middle of a lower-case letter, in cell widths.
    let centred = |x: f32, y: f32| (x / width - 0.5, (y - height * 0.52) / width);
    match character {
        '▀' => shape(&|_, y| y < height / 2.0),
        '▁'..='█' => shape(&|_, y| y > height - eighths(height, code - 0x2580)),
        '▉'..='▏' => shape(&|x, _| x < eighths(width, 0x2590 - code)),
        '▐' => shape(&|x, _| x > width / 2.0),
        '░'..='▓' => Some(Sprite::of_coverage(cell, |_, _| {
            (code - 0x2590) as f32 / 4.0
        })),
        '▔' => shape(&|_, y| y < eighths(height, 1)),
        '▕' => shape(&|x, _| x > width - eighths(width, 1)),
        '▖'..='▟' => shape(&|x, y| {
            let quarter = u8::from(x > width / 2.0) + 2 * u8::from(y > height / 2.0);
            QUADRANTS[code as usize - 0x2596] >> quarter & 1 == 1
        }),
        '\u{2800}'..='\u{28ff}' => shape(&|x, y| {
            let (x, y) = (2.0 * x / width, 4.0 * y / height);
            let is_raised = code >> BRAILLE[y as usize][x as usize] & 1 == 1;
            is_raised && (x.fract() - 0.5).hypot(y.fract() - 0.5) < 0.32
        }),
        // Powerline's separators: pointed then round, facing right then left, solid then thin.
        '\u{e0b0}'..='\u{e0b7}' => shape(&|x, y| {
            let x = if code & 2 == 0 { x } else { width - x };
            let y = (y - height / 2.0).abs() * 2.0 * width / height;
            let depth = width - if code & 4 == 0 { x + y } else { x.hypot(y) };
            depth > 0.0 && (code & 1 == 0 || depth < 1.4 * stroke)
        }),
        '⎿' => shape(&|x, y| {
            let (x, y) = (x - 2.0 * stroke, cell.baseline as f32 - y);
            x > 0.0 && y > 0.0 && x.min(y) < stroke
        }),
        '⏴' | '⏵' | '⏸' | '⏹' | '⏺' => shape(&|x, y| {
            let (x, y) = centred(x, y);
            let is_in_square = x.abs().max(y.abs()) < 0.4;
            is_in_square
                && match character {
                    '⏴' => 2.0 * y.abs() < 0.4 + x,
                    '⏵' => 2.0 * y.abs() < 0.4 - x,
                    '⏸' => x.abs() > 0.1,
                    '⏺' => x.hypot(y) < 0.4,
                    _ => true,
                }
        }),
        _ => lines::draw(character, cell),
    }
}

/// The box that is drawn for a character that no font has.
pub fn empty_box(cell: Metrics) -> Sprite {
    let stroke = cell.scale as f32;
    Sprite::of_shape(cell, |x, y| {
        let (right, bottom) = (cell.width as f32, (cell.baseline + cell.scale) as f32);
        let to_nearest_side = x.min(right - x).min(y - 2.0 * stroke).min(bottom - y);
        (stroke..2.0 * stroke).contains(&to_nearest_side)
    })
}

pub fn underline(kind: Underline, cell: Metrics) -> Sprite {
    let stroke = cell.scale as f32;
    Sprite::of_shape(cell, |x, y| {
        let (phase, depth) = (x / cell.width as f32, (y - cell.baseline as f32) / stroke);
        let is_at = |middle: f32| (depth - middle).abs() < 0.5;
        match kind {
            Underline::None => false,
            Underline::Single => is_at(2.5),
            Underline::Double => is_at(1.5) || is_at(3.5),
            Underline::Curly => is_at(3.0 + 1.2 * (phase * std::f32::consts::TAU).sin()),
            Underline::Dotted => is_at(2.5) && (phase * 5.0).fract() < 0.5,
            Underline::Dashed => is_at(2.5) && (0.2..0.8).contains(&phase),
        }
    })
}

/// The top pixel row of the strikethrough and of the overline, if the style has them.
pub fn rules(style: Style, cell: Metrics) -> impl Iterator<Item = usize> {
    let struck = style.struck.then_some(cell.height / 2);
    struck.into_iter().chain(style.overline.then_some(0))
}
