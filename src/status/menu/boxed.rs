//! The boxes of whiptail and dialog: a question, perhaps a list, and a row of buttons.
//!
//! dialog draws a frame around the list, and always has the cursor on a button. whiptail has no
//! such frame, and its cursor is on whatever has the focus.

use super::frame::Frame;
use super::option::{split_checkbox, words};
use super::{Controls, Menu, MenuOption, only};
use crate::text::picture::{Line, PaneScreen, Position};

/// What whiptail's scrollbar is made of.
const SCROLLBAR: &str = "↑↓▮▒█";

pub fn read(screen: &PaneScreen, lines: &[Line<'_>]) -> Option<Menu> {
    let frames = Frame::all_in(lines);
    let mut around_cursor = frames.iter().filter(|frame| frame.contains(screen.cursor));
    around_cursor.find_map(|frame| read_box(&frame.inside(), screen.cursor))
}

fn read_box(rows: &[Line<'_>], cursor: Position) -> Option<Menu> {
    let (large_buttons, panels): (Vec<_>, Vec<_>) =
        Frame::all_in(rows).into_iter().partition(Frame::is_button);
    let labels = match &large_buttons[..] {
        [] => bracketed(*rows.iter().rfind(|row| !row.is_blank())?)?,
        frames => Vec::from_iter(frames.iter().map(|frame| frame.inside()[0])),
    };
    let end = large_buttons.first().map_or(labels[0].row(), Frame::top);
    let body = &rows[..end - rows[0].row()];
    let (list, is_whole) = match &panels[..] {
        [] => unframed_list(body),
        // A frame that has the cursor in it is a text field.
        [panel] if !panel.contains(cursor) => (panel.inside(), !panel.scrolls()),
        _ => (Vec::new(), true),
    };
    let content = panels
        .first()
        .map(Frame::top)
        .or(list.first().map(|it| it.row()));
    let text = body.iter().take_while(|row| Some(row.row()) != content);
    let text = text
        .map(|row| row.text())
        .filter(|it| !it.ends_with(['_', '─']));
    let is_radio = list.iter().any(|row| row.starts_with("("));
    let options = options(&list, rows[0]);
    let button = |label: &Line<'_>| MenuOption::labelled(*label, label.contains(cursor));
    Some(Menu {
        question: words(&Vec::from_iter(text).join(" ")),
        buttons: labels.iter().map(button).collect(),
        accepting_button: (!panels.is_empty()).then_some(0),
        controls: match is_radio && options.iter().all(|option| option.checked.is_some()) {
            true => Controls::RadioList,
            false => Controls::List,
        },
        options,
        is_whole,
    })
}

/// The labels of a row that holds nothing but `<buttons>`.
fn bracketed(row: Line<'_>) -> Option<Vec<Line<'_>>> {
    let (mut rest, mut labels) = (row.trimmed(), Vec::new());
    while !rest.is_blank() {
        let end = rest.column_of(|cell| cell.character == '>');
        let end = end.filter(|_| rest.starts_with("<"))?;
        labels.push(rest.from(rest.start.column + 1).before(end));
        rest = rest.from(end + 1).trimmed();
    }
    Some(labels)
}

/// The rows of whiptail's list, and whether it has no scrollbar.
fn unframed_list<'a>(body: &[Line<'a>]) -> (Vec<Line<'a>>, bool) {
    let Some(edge) = body.first().and_then(|row| row.cells.first()) else {
        return (Vec::new(), true);
    };
    let is_painted = |row: &Line<'_>| {
        let text = row.trimmed().cells;
        // A text field is painted too, and filled with underscores.
        // Without colours, only the inside of a checkbox is.
        text.iter().take(2).any(|cell| cell.fill() != edge.fill()) && !row.text().ends_with('_')
    };
    let Some(known) = body.iter().position(is_painted) else {
        return (Vec::new(), true);
    };
    let column = body[known].trimmed().start.column;
    // The question starts at the margin. A list that does so too is set off by a blank row.
    let is_at_margin = column <= body[known].start.column + 1;
    let belongs = |row: &&Line<'_>| match row.is_blank() {
        true => !is_at_margin,
        false => row.before(column).is_blank(),
    };
    let list = &body[known - body[..known].iter().rev().take_while(belongs).count()..];
    let scrollbar = list.iter().find(|row| !row.is_blank()).and_then(|first| {
        let last = first.trimmed().end() - 1;
        first.has_at(last, SCROLLBAR).then_some(last)
    });
    let cut = |row: &Line<'a>| row.before(scrollbar.unwrap_or(row.end()));
    (list.iter().map(cut).collect(), scrollbar.is_none())
}

/// The options of a list. The selected one has a fill that no other has, and nor has `plain`.
fn options(list: &[Line<'_>], plain: Line<'_>) -> Vec<MenuOption> {
    let list = Vec::from_iter(list.iter().copied().filter(|row| !row.is_blank()));
    let has_own_fill = |row: &Line<'_>| {
        let others = list
            .iter()
            .chain([&plain])
            .filter(|it| it.row() != row.row());
        let cells = others.flat_map(|other| other.cells);
        let is_own = |run: Line<'_>| cells.clone().all(|it| it.fill() != run.cells[0].fill());
        row.trimmed().runs().any(is_own)
    };
    let selected = only(&list, has_own_fill);
    let texts = Vec::from_iter(list.iter().map(|row| split_checkbox(*row).1));
    // A tag and an item are two columns, with a gap that runs through every row.
    let is_gap = |column: &usize| texts.iter().all(|text| !text.has_text_at(*column));
    let gap = texts
        .first()
        .and_then(|first| (first.start.column..first.end()).find(is_gap));
    let option = |(at, row): (usize, &Line<'_>)| {
        let (checked, text) = split_checkbox(*row);
        let columns = gap
            .into_iter()
            .flat_map(|gap| [text.before(gap), text.from(gap)]);
        MenuOption {
            checked,
            aliases: columns.map(|column| words(&column.text())).collect(),
            ..MenuOption::labelled(text, Some(at) == selected)
        }
    };
    list.iter().enumerate().map(option).collect()
}
