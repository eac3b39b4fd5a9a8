//! A picture in little space, for sending it to another machine.

use serde::{Deserialize, Serialize};

use super::parse::Writer;
use super::{Clusters, Picture, Position, Style, StyledCell};

/// No pane is larger than this in either direction.
const MAX_SIDE: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct PackedPicture {
    width: usize,
    height: usize,
    cursor: Option<(usize, usize)>,
    styles: Vec<Style>,
    /// Each piece of text in one style: its row, its column, and its style's index.
    runs: Vec<(usize, usize, usize, String)>,
}

impl From<Picture> for PackedPicture {
    fn from(picture: Picture) -> Self {
        let (mut styles, mut runs) = (Vec::new(), Vec::new());
        // Machines may disagree on the width of anything else, so that gets a run of its own.
        let is_simple = |cell: &StyledCell| cell.width == 1 && cell.marks.is_empty();
        for (row, cells) in picture.rows().enumerate() {
            let mut column = 0;
            for run in cells.chunk_by(|a, b| a.style == b.style && is_simple(a) && is_simple(b)) {
                let style = run[0].style;
                let mut text = String::from_iter(
                    run.iter()
                        .filter(|cell| cell.width > 0)
                        .map(StyledCell::text),
                );
                if style == Style::default() {
                    text.truncate(text.trim_end_matches(' ').len());
                }
                if !text.is_empty() {
                    let index = styles
                        .iter()
                        .position(|known| *known == style)
                        .unwrap_or(styles.len());
                    styles.extend((index == styles.len()).then_some(style));
                    runs.push((row, column, index, text));
                }
                column += run.len();
            }
        }
        Self {
            width: picture.width(),
            height: picture.height(),
            cursor: picture.cursor.map(|at| (at.row, at.column)),
            styles,
            runs,
        }
    }
}

/// Whatever the other machine sent, the picture holds no control character and nothing out of place.
impl From<PackedPicture> for Picture {
    fn from(packed: PackedPicture) -> Self {
        let (width, height) = (packed.width.min(MAX_SIDE), packed.height.min(MAX_SIDE));
        let inside =
            |row, column| (row < height && column < width).then_some(Position { row, column });
        let mut writer = Writer::new(width, height, Clusters::default());
        for (row, column, index, text) in &packed.runs {
            if let Some((at, style)) = inside(*row, *column).zip(packed.styles.get(*index)) {
                writer.move_to(at);
                text.chars()
                    .for_each(|character| writer.write(character, *style));
            }
        }
        writer.picture.cursor = packed.cursor.and_then(|(row, column)| inside(row, column));
        writer.picture
    }
}

#[test]
fn a_picture_survives_packing_and_a_false_one_does_no_harm() {
    let capture = "a \x1b[1;44mb  \x1b[m日本e\u{301}\n\n  x".as_bytes();
    let mut picture = Picture::parse(capture, 12, 4, Clusters::default());
    picture.cursor = Some(Position { row: 2, column: 3 });
    let mut packed = PackedPicture::from(picture.clone());
    packed.runs.extend([
        (9, 0, 0, "y".into()),
        (3, 0, 9, "y".into()),
        (3, 0, 0, "\x1b\n".into()),
    ]);
    assert_eq!(Picture::from(packed), picture);
}
