//! Unicode's box-drawing block, drawn to the edges of the cell so that neighbours join.

use super::sprite::{Metrics, Sprite};

/// For each character from U+2500, the weights of its arms: left, right, up and down.
const ARMS: &str = "\
    1100 2200 0011 0022 1100 2200 0011 0022 1100 2200 0011 0022 0101 0201 0102 0202 \
    1001 2001 1002 2002 0110 0210 0120 0220 1010 2010 1020 2020 0111 0211 0121 0112 \
    0122 0221 0212 0222 1011 2011 1021 1012 1022 2021 2012 2022 1101 2101 1201 2201 \
    1102 2102 1202 2202 1110 2110 1210 2210 1120 2120 1220 2220 1111 2111 1211 2211 \
    1121 1112 1122 2121 1221 2112 1212 2221 2212 2122 1222 2222 1100 2200 0011 0022 \
    3300 0033 0301 0103 0303 3001 1003 3003 0310 0130 0330 3010 1030 3030 0311 0133 \
    0333 3011 1033 3033 3301 1103 3303 3310 1130 3330 3311 1133 3333 0101 1001 1010 \
    0110 0000 0000 0000 1000 0010 0100 0001 2000 0020 0200 0002 1200 0012 2100 0021";
const NONE: u8 = b'0';
const DOUBLE: u8 = b'3';

pub fn draw(character: char, cell: Metrics) -> Option<Sprite> {
    let index = (character as usize).checked_sub(0x2500)?;
    let arms: [u8; 4] = ARMS.split(' ').nth(index)?.as_bytes().try_into().ok()?;
    let (width, height) = (cell.width as f32, cell.height as f32);
    let half_stroke = cell.scale as f32 / 2.0;
    let dashes = match character {
        '╌'..='╏' => 2.0,
        '┄'..='┇' => 3.0,
        '┈'..='┋' => 4.0,
        _ => 0.0,
    };
    Some(Sprite::of_shape(cell, |x, y| match character {
        '╭'..='╰' => from_arc(arms, cell, x, y) <= half_stroke,
        '╱'..='╳' => {
            let is_on =
                |x: f32| (x * height - y * width).abs() <= half_stroke * width.hypot(height);
            (character != '╱' && is_on(x)) || (character != '╲' && is_on(width - x))
        }
        _ => {
            let along = match arms[0] {
                NONE => y / height,
                _ => x / width,
            };
            let is_gap = (along * dashes).fract() > 0.65;
            !is_gap && is_on_arms(arms, cell, [x as usize, y as usize])
        }
    }))
}

/// The pixels that a line of this weight takes, in the middle of `extent`.
fn span(weight: u8, extent: usize, cell: Metrics) -> std::ops::Range<usize> {
    let thickness = usize::from(weight - NONE) * cell.scale;
    let start = (extent - thickness) / 2;
    start..start + thickness
}

/// Whether a pixel is on the character's lines. A double line is a wide one with its middle
/// removed.
fn is_on_arms(arms: [u8; 4], cell: Metrics, point: [usize; 2]) -> bool {
    let extents = [cell.width, cell.height];
    let (mut is_inked, mut is_hollow, mut is_bridged) = (false, false, false);
    let weights = arms.into_iter().enumerate();
    for (arm, weight) in weights.filter(|(_, weight)| *weight != NONE) {
        let (along, across) = (arm / 2, 1 - arm / 2);
        let covers = |weight: u8, reach: u8| {
            let middle = span(reach, extents[along], cell);
            let is_reached = match arm % 2 {
                0 => point[along] < middle.end,
                _ => point[along] >= middle.start,
            };
            is_reached && span(weight, extents[across], cell).contains(&point[across])
        };
        let crossing = [arms[2 * across], arms[2 * across + 1]];
        let is_covered = covers(weight, crossing[0].max(crossing[1]).max(b'1'));
        is_inked |= is_covered;
        if weight == DOUBLE {
            is_hollow |= covers(b'1', b'1');
        } else {
            // A single line crosses that gap, unless it ends at a double line that continues past
            // it.
            is_bridged |= is_covered && (arms[arm ^ 1] != NONE || crossing.contains(&NONE));
        }
    }
    is_bridged || (is_inked && !is_hollow)
}

/// How far a point is from the middle of a rounded corner's line.
fn from_arc(arms: [u8; 4], cell: Metrics, x: f32, y: f32) -> f32 {
    let inward = |at: f32, extent: usize, first_arm: u8| {
        let line = span(b'1', extent, cell);
        let offset = at - (line.start + line.end) as f32 / 2.0;
        if first_arm == NONE { offset } else { -offset }
    };
    let x = inward(x, cell.width, arms[0]);
    let y = inward(y, cell.height, arms[2]);
    let radius = cell.width as f32 * 0.4;
    match x < radius && y < radius {
        true => ((radius - x).hypot(radius - y) - radius).abs(),
        false => x.min(y).abs(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_arm_meets_its_edge_where_a_straight_line_does() {
        for cell in (1..=4).map(Metrics::at) {
            // The pixels on the left, right, top and bottom edge.
            let edges = |character: char| {
                let last = [cell.width, cell.height].map(|extent| extent as isize - 1);
                let mut edges: [Vec<_>; 4] = Default::default();
                for pixel @ (x, y, _) in draw(character, cell).unwrap().pixels() {
                    let is_on = [x == 0, x == last[0], y == 0, y == last[1]];
                    for arm in (0..4).filter(|arm| is_on[*arm]) {
                        edges[arm].push(pixel);
                    }
                }
                edges
            };
            let straight =
                [['│', '─', '━', '═'], ['─', '│', '┃', '║']].map(|lines| lines.map(edges));
            let solid = ('┌'..='╋').chain('═'..='╰').chain('╴'..='╿');
            for character in solid {
                let arms = ARMS.split(' ').nth(character as usize - 0x2500).unwrap();
                let drawn = edges(character);
                for (arm, weight) in arms.bytes().enumerate() {
                    let expected = &straight[arm / 2][usize::from(weight - NONE)][arm];
                    assert_eq!(expected.is_empty(), weight == NONE);
                    assert_eq!(drawn[arm], *expected, "{character} {arm} {cell:?}");
                }
            }
        }
    }
}
