//! A window in box-drawing characters, small enough for a terminal.

use std::collections::{BTreeMap, BTreeSet};

use unicode_width::UnicodeWidthChar;

use super::frames::{PaneView, WindowView};
use super::screens::Line;
use crate::status::PaneStatus;

/// The distance between the outer borders, unless there are too many panes for it.
const EXTENT: (i64, i64) = (75, 8);
/// The least distance between two borders: room for an id, and for a title row.
const LEAST: (i64, i64) = (7, 2);
/// A window whose panes need more than this is listed and not drawn.
const MOST: (usize, usize) = (200, 100);

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;
/// By the directions in which a border leaves a cell.
const BORDERS: [char; 16] = [
    ' ', '│', '│', '│', '─', '┘', '┐', '┤', '─', '└', '┌', '├', '─', '┴', '┬', '┼',
];

#[derive(Clone, Default)]
struct Spot {
    borders: u8,
    /// Empty for the second half of a wide character.
    text: Option<String>,
}

/// The rows of the picture. Floating panes are listed below it.
pub fn draw(window: &WindowView<'_>, screens: &BTreeMap<&str, &[Line]>) -> Vec<String> {
    let (mut listed, tiled): (Vec<_>, Vec<_>) = window.panes.iter().partition(|p| p.floating);
    let spans = |pane: &PaneView<'_>| {
        let span = |start, length| [i64::from(start), i64::from(start) + i64::from(length) + 1];
        (span(pane.left, pane.width), span(pane.top, pane.height))
    };
    let columns = scale(tiled.iter().flat_map(|p| spans(p).0), EXTENT.0, LEAST.0);
    let rows = scale(tiled.iter().flat_map(|p| spans(p).1), EXTENT.1, LEAST.1);
    let size = |edges: &BTreeMap<i64, usize>| edges.values().last().map_or(0, |last| last + 1);
    let mut grid = Vec::new();
    if size(&columns) > MOST.0 || size(&rows) > MOST.1 {
        listed.extend(tiled);
    } else {
        grid = vec![vec![Spot::default(); size(&columns)]; size(&rows)];
        for pane in tiled {
            let (across, down) = spans(pane);
            let (across, down) = (across.map(|x| columns[&x]), down.map(|y| rows[&y]));
            let lines = screens.get(pane.id).copied().unwrap_or_default();
            frame(&mut grid, across, down);
            fill(&mut grid, across, down, pane, lines);
        }
    }
    let shown = |spot: Spot| {
        let border = || BORDERS[usize::from(spot.borders)].into();
        spot.text.unwrap_or_else(border)
    };
    let picture = grid
        .into_iter()
        .map(|row| row.into_iter().map(shown).collect());
    let listed = listed.into_iter().map(|pane| {
        let floating = if pane.floating { "floating " } else { "" };
        format!("{}, {floating}at {},{}", title(pane), pane.left, pane.top)
    });
    picture.chain(listed).collect()
}

/// Where each edge is drawn: in proportion, but never so close to the last that a pane is lost.
fn scale(edges: impl Iterator<Item = i64>, extent: i64, least: i64) -> BTreeMap<i64, usize> {
    let edges = BTreeSet::from_iter(edges);
    let (Some(&first), Some(&last)) = (edges.first(), edges.last()) else {
        return BTreeMap::new();
    };
    let (length, mut next) = ((last - first).max(1), 0);
    let placed = edges.iter().map(|&edge| {
        let place = (((edge - first) * extent + length / 2) / length).max(next);
        next = place + least;
        (edge, place as usize)
    });
    placed.collect()
}

fn frame(grid: &mut [Vec<Spot>], [left, right]: [usize; 2], [top, bottom]: [usize; 2]) {
    for (x, y) in (left..right).flat_map(|x| [(x, top), (x, bottom)]) {
        grid[y][x].borders |= RIGHT;
        grid[y][x + 1].borders |= LEFT;
    }
    for (x, y) in (top..bottom).flat_map(|y| [(left, y), (right, y)]) {
        grid[y][x].borders |= DOWN;
        grid[y + 1][x].borders |= UP;
    }
}

fn title(pane: &PaneView<'_>) -> String {
    let active = if pane.active { "*" } else { "" };
    let (id, name, width, height) = (pane.id, &pane.title, pane.width, pane.height);
    match pane.status {
        PaneStatus::Idle => format!("{id}{active} {name} {width}x{height}"),
        status => format!("{id}{active} {name} {width}x{height} {status}"),
    }
}

/// The pane's title on its top border, and its last lines inside.
fn fill(
    grid: &mut [Vec<Spot>],
    [left, right]: [usize; 2],
    [top, bottom]: [usize; 2],
    pane: &PaneView<'_>,
    lines: &[Line],
) {
    print(
        &mut grid[top][left + 1..right],
        &format!(" {} ", title(pane)),
    );
    let last = &lines[lines.len().saturating_sub(bottom - top - 1)..];
    for (row, line) in grid[top + 1..].iter_mut().zip(last) {
        print(&mut row[left + 2..right], &line.text.replace('\t', "  "));
    }
}

/// As much of `text` as fits, with a mark if that is not all.
fn print(row: &mut [Spot], text: &str) {
    let widths = text.chars().filter_map(|c| Some((c, c.width()?.min(2))));
    let is_cut = widths.clone().map(|(_, width)| width).sum::<usize>() > row.len();
    let (room, mut at, mut last) = (row.len() - usize::from(is_cut), 0, 0);
    for (character, width) in widths {
        if at + width > room {
            row[at].text = Some("…".into());
            return;
        }
        if width > 0 {
            last = at;
        }
        for spot in &mut row[at..at + width] {
            spot.text = Some(String::new());
        }
        row[last]
            .text
            .iter_mut()
            .for_each(|text| text.push(character));
        at += width;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    fn stack(widths: &[u32]) -> WindowView<'static> {
        let mut left = 0;
        let panes = widths.iter().map(|&width| {
            left += width as i32 + 1;
            PaneView {
                id: "%1",
                title: "sh".into(),
                status: PaneStatus::Idle,
                active: false,
                floating: false,
                left: left - width as i32 - 1,
                top: 0,
                width,
                height: 24,
            }
        });
        let panes = panes.collect();
        WindowView {
            id: "@0",
            index: 0,
            name: "w",
            active: true,
            zoomed: false,
            width: left as u32 - 1,
            height: 24,
            panes,
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn every_pane_is_drawn_and_the_rows_line_up(
            widths in prop::collection::vec(1..300_u32, 1..12),
            text in "[a-z日本\u{301}\t ]{0,90}",
        ) {
            let lines = [Line { text, typed: false }];
            let rows = draw(&stack(&widths), &BTreeMap::from([("%1", &lines[..])]));
            prop_assert_eq!(rows[0].matches("%1").count(), widths.len());
            prop_assert_eq!(rows[1].matches('│').count(), widths.len() + 1);
            prop_assert!(rows.iter().all(|row| row.width() == rows[0].width()), "{rows:#?}");
        }
    }

    #[test]
    fn a_window_of_too_many_panes_is_listed() {
        let rows = draw(&stack(&[1; 40]), &BTreeMap::new());
        assert_eq!((rows.len(), &*rows[39]), (40, "%1 sh 1x24, at 78,0"));
    }
}
