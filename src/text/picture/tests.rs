use proptest::prelude::*;

use super::compose::{Tile, WindowFrame};
use super::*;

fn row(capture: &str, clusters: Clusters) -> Vec<StyledCell> {
    Picture::parse(capture.as_bytes(), 12, 1, clusters).cells
}

fn style(sequences: &str) -> Style {
    row(&format!("{sequences}x"), Clusters::Emoji)[0].style
}

#[test]
fn colours_are_read_in_every_notation() {
    for (sequence, colour) in [
        ("31", Colour::Indexed(1)),
        ("97", Colour::Indexed(15)),
        ("38;5;200", Colour::Indexed(200)),
        ("38:5:200", Colour::Indexed(200)),
        ("38;2;1;4;7", Colour::Rgb(1, 4, 7)),
        ("38:2::1:4:7", Colour::Rgb(1, 4, 7)),
        ("31;39", Colour::Default),
    ] {
        let expected = Style {
            foreground: colour,
            ..Style::default()
        };
        assert_eq!(style(&format!("\x1b[{sequence}m")), expected, "{sequence}");
    }
    let style = style("\x1b[104;58;5;3;4:3;5:3m");
    assert_eq!(style.background, Colour::Indexed(12));
    assert_eq!(style.underline_colour, Colour::Indexed(3));
    assert!(style.underline == Underline::Curly && style.overline && !style.blink);
}

#[test]
fn a_style_and_the_line_drawing_set_last_beyond_their_row() {
    let picture = Picture::parse(b"\x1b[1m\x0elqk\nx\x0fx\tx", 9, 2, Clusters::Emoji);
    assert_eq!(Vec::from_iter(picture.lines()), ["┌─┐", "│x      x"]);
    assert!(picture.cells[9].style.bold && !picture.cells[8].style.bold);
}

#[test]
fn characters_take_the_cells_that_tmux_gave_them() {
    for (text, columns) in [
        ("漢e\u{301}", [3, 3, 3]),
        ("👩\u{200d}💻", [4, 2, 2]),
        ("❤\u{fe0f}", [1, 1, 2]),
        ("👍🏽", [4, 4, 2]),
        ("🇳🇱🇧🇪", [4, 4, 4]),
    ] {
        let found = ["3.2a", "3.3a", "3.6"].map(|version| {
            let cells = row(&format!("{text}|"), Clusters::of_tmux(version));
            cells.iter().position(|cell| cell.character == '|').unwrap()
        });
        assert_eq!(found, columns, "{text}");
    }
}

fn tile(text: &str, [left, top, width, height]: [usize; 4]) -> Tile {
    Tile {
        picture: Picture::parse(text.as_bytes(), width, height, Clusters::Emoji),
        left: left as isize,
        top: top as isize,
        title: format!("#[bold]{text}#[align=right]##"),
        ..Tile::default()
    }
}

fn frame(width: usize, height: usize, titles: &str) -> WindowFrame {
    WindowFrame {
        width,
        height,
        titles: titles.into(),
        ..WindowFrame::default()
    }
}

#[test]
fn borders_join_and_carry_titles() {
    let mut tiles = [
        tile("a", [0, 1, 7, 3]),
        tile("b", [8, 1, 8, 1]),
        tile("漢", [8, 3, 8, 1]),
    ];
    tiles[2].active = true;
    tiles[2].border = Style::described("fg=green");
    tiles[2].picture.cursor = Some(Position { column: 2, row: 0 });
    let window = frame(16, 4, "top").compose(&tiles);
    let expected = [
        "──a─#──┬──b──#──",
        "a      │b",
        "       ├──漢─#──",
        "       │漢",
    ];
    assert_eq!(Vec::from_iter(window.lines()), expected);
    assert_eq!(window.cursor, Some(Position { column: 10, row: 3 }));
    let is_green = |row: &[StyledCell]| row[7].style.foreground == Colour::Indexed(2);
    assert_eq!(
        Vec::from_iter(window.rows().map(is_green)),
        [false, false, true, true]
    );
}

#[test]
fn a_floating_pane_covers_whole_characters() {
    let mut tiles = [tile("x", [2, 1, 1, 1]), tile("\n漢字漢", [0, 0, 6, 3])];
    tiles[0].floating = true;
    let window = frame(6, 3, "off").compose(&tiles);
    assert_eq!(Vec::from_iter(window.lines()), [" ┌─┐", " │x│漢", " └─┘"]);
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn any_capture_gives_whole_harmless_cells(
        text in "(\x1b\\[[0-9;:]{0,12}m|\x1b\\]8;;|[\0-\u{a0}\u{202e}\u{200d}\u{301}\u{fe0f}漢🏽🇳]|\n|.){0,40}",
        bytes in prop::collection::vec(any::<u8>(), 0..20),
        width in 0..12_usize,
    ) {
        let mut tiles = [tile(&text, [0, 1, width, 3])];
        tiles[0].picture = Picture::parse(&[text.as_bytes(), &bytes].concat(), width, 3, Clusters::Emoji);
        for picture in [&tiles[0].picture, &frame(width, 4, "top").compose(&tiles)] {
            for row in picture.rows() {
                let widths = row.iter().map(|cell| usize::from(cell.width));
                prop_assert_eq!(widths.sum::<usize>(), width);
                prop_assert!(row.windows(2).all(|pair| (pair[0].width == 2) == (pair[1].width == 0)));
            }
            let is_harmful = |character: char| character.is_control() || character == '\u{202e}';
            prop_assert!(!picture.lines().any(|line| line.contains(is_harmful)));
        }
    }
}
