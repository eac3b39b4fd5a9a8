//! Draws a window in box-drawing characters, scaled down to fit a terminal.

use std::collections::{BTreeMap, BTreeSet};

use unicode_width::UnicodeWidthStr;

use super::frames::{PaneView, WindowView};
use super::screens::PaneLine;
use crate::status::PaneStatus;
use crate::text::picture::{Clusters, Picture, Tile, WindowFrame};
use crate::text::wrap;

/// The columns and rows between the outer borders, unless there are too many panes for that.
const EXTENT: (i64, i64) = (75, 8);
/// The least distance between two borders: room for an id, and for a title row.
const MIN_PANE: (i64, i64) = (7, 2);
/// A window whose panes need more than this is listed and not drawn.
const MAX_WINDOW: (usize, usize) = (200, 100);

/// The rows of the picture. Floating panes are listed below it.
pub fn draw(window: &WindowView<'_>, screens: &BTreeMap<&str, &[PaneLine]>) -> Vec<String> {
    let (mut listed, tiled): (Vec<_>, Vec<_>) = window.panes.iter().partition(|p| p.floating);
    let spans = |pane: &PaneView<'_>| {
        let span = |start, length| [i64::from(start), i64::from(start) + i64::from(length) + 1];
        (span(pane.left, pane.width), span(pane.top, pane.height))
    };
    let columns = scale(tiled.iter().flat_map(|p| spans(p).0), EXTENT.0, MIN_PANE.0);
    let rows = scale(tiled.iter().flat_map(|p| spans(p).1), EXTENT.1, MIN_PANE.1);
    let size = |edges: &BTreeMap<i64, usize>| edges.values().last().map_or(0, |last| last + 1);
    let frame = WindowFrame {
        width: size(&columns),
        height: size(&rows),
        ..WindowFrame::default()
    };
    let mut picture = Picture::default();
    if frame.width > MAX_WINDOW.0 || frame.height > MAX_WINDOW.1 {
        listed.extend(tiled);
    } else {
        let tiles = Vec::from_iter(tiled.iter().map(|pane| {
            let (across, down) = spans(pane);
            let lines = screens.get(pane.id).copied().unwrap_or_default();
            tile(across.map(|x| columns[&x]), down.map(|y| rows[&y]), lines)
        }));
        picture = frame.compose(&tiles);
        for (pane, tile) in tiled.iter().zip(&tiles) {
            let title = fit(&format!(" {} ", title(pane)), tile.picture.width());
            let title = Picture::parse(title.as_bytes(), title.width(), 1, Clusters::Marks);
            picture.paste(&title, tile.left, tile.top - 1);
        }
    }
    let listed = listed.into_iter().map(|pane| {
        let floating = if pane.floating { "floating " } else { "" };
        format!("{}, {floating}at {},{}", title(pane), pane.left, pane.top)
    });
    picture.lines().chain(listed).collect()
}

/// Maps each edge to where it is drawn: in proportion, but at least `least` after the previous one.
fn scale(edges: impl Iterator<Item = i64>, extent: i64, least: i64) -> BTreeMap<i64, usize> {
    let edges = BTreeSet::from_iter(edges);
    let (Some(&first), Some(&last)) = (edges.first(), edges.last()) else {
        return BTreeMap::new();
    };
    let (length, mut next) = ((last - first).max(1), 0);
    let placed = edges.iter().map(|&edge| {
        let position = (((edge - first) * extent + length / 2) / length).max(next);
        next = position + least;
        (edge, position as usize)
    });
    placed.collect()
}

fn title(pane: &PaneView<'_>) -> String {
    let active = if pane.active { "*" } else { "" };
    let (id, name, width, height) = (pane.id, &pane.title, pane.width, pane.height);
    match pane.status {
        PaneStatus::Idle => format!("{id}{active} {name} {width}x{height}"),
        status => format!("{id}{active} {name} {width}x{height} {status}"),
    }
}

/// The last of a pane's `lines`, between the borders at these columns and rows.
fn tile([left, right]: [usize; 2], [top, bottom]: [usize; 2], lines: &[PaneLine]) -> Tile {
    let (width, height) = (right - left - 1, bottom - top - 1);
    let last = lines[lines.len().saturating_sub(height)..].iter();
    let row = |line: &PaneLine| fit(&format!(" {}", line.text.replace('\t', "  ")), width) + "\n";
    let text = String::from_iter(last.map(row));
    Tile {
        picture: Picture::parse(text.as_bytes(), width, height, Clusters::Marks),
        left: left as isize + 1,
        top: top as isize + 1,
        ..Tile::default()
    }
}

/// As much of `text` as fits in `width` columns, with an ellipsis if that is not all of it.
fn fit(text: &str, width: usize) -> String {
    match wrap(text, width).len() {
        1 => text.into(),
        _ => format!("{}…", &text[..wrap(text, width - 1)[0].end]),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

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
            let lines = [PaneLine { text, typed: false }];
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
