//! fzf: a line for the search, a count of the matches, and the matches above or below them.

use super::{Controls, Menu, MenuOption, only};
use crate::text::picture::{Fill, Line, PaneScreen, StyledCell};

/// The sides of its border and its preview, and its scrollbar.
const SIDES: &str = "│┃║";
/// The pointer and the tick each have a column to the left of the labels.
const MARGIN: usize = 2;

pub fn read(screen: &PaneScreen, lines: &[Line<'_>]) -> Option<Menu> {
    let cursor = screen.picture.cursor?;
    let is_side = |cell: &StyledCell| SIDES.contains(cell.character);
    let typed = lines.get(cursor.row)?.before(cursor.column);
    let search = typed.from(typed.last_column_of(is_side).map_or(0, |side| side + 1));
    let left = search.trimmed().start.column;
    let row_at = |row: usize| {
        let line = lines.get(row)?.from(left);
        let right = line.from(left + MARGIN).column_of(is_side);
        Some(line.before(right.unwrap_or(line.end())))
    };
    let near = [
        Some(cursor.row),
        cursor.row.checked_sub(1),
        Some(cursor.row + 1),
    ];
    let (count_row, count) = near.into_iter().flatten().find_map(|row| {
        let after_search = if row == cursor.row { cursor.column } else { 0 };
        Some((row, Count::read(&row_at(row)?.from(after_search).text())?))
    })?;

    let below = Vec::from_iter((cursor.row.max(count_row) + 1..).map_while(row_at));
    let above = Vec::from_iter((0..cursor.row.min(count_row)).rev().map_while(row_at));
    let (grows_upwards, (header, mut options)) = [(false, below), (true, above)]
        .into_iter()
        .find_map(|(is_above, rows)| Some((is_above, split(&rows, &count)?)))?;
    // Without this, any list below a count of its items would pass for fzf.
    let selected = options.iter().find(|option| option.selected)?.start;
    let is_highlighted = lines[selected.row]
        .cell(selected.column)
        .is_some_and(is_filled);
    if grows_upwards {
        options.reverse();
    }
    (is_highlighted || screen.mouse.is_some()).then(|| Menu {
        question: header.map_or_else(|| search.text(), Line::text),
        is_whole: options.len() == count.matches,
        controls: Controls::Finder { grows_upwards },
        options,
        ..Menu::default()
    })
}

/// `4/70`, or `4/70 (0)` if several matches can be ticked.
struct Count {
    matches: usize,
    has_ticks: bool,
}

impl Count {
    fn read(text: &str) -> Option<Self> {
        // A spinner or `<` may come first, and in some versions a rule.
        let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut words = text.split(' ');
        let (matches, all) = words.next()?.split_once('/')?;
        Some(Self {
            matches: matches
                .parse()
                .ok()
                .filter(|_| all.parse::<usize>().is_ok())?,
            has_ticks: words.any(|word| word.starts_with('(')),
        })
    }
}

/// The first row of the header, and the options. `rows` lead away from the search.
fn split<'a>(rows: &[Line<'a>], count: &Count) -> Option<(Option<Line<'a>>, Vec<MenuOption>)> {
    let label = |row: &Line<'a>| row.from(row.start.column + MARGIN);
    let is_border = |row: &Line<'_>| row.has_at(row.start.column, "─━═");
    let has_gutter = |row: &Line<'_>| row.cells.first().is_some_and(is_marked);
    // Where the pointer has no gutter to move in, as without colours, a header is like an option.
    let has_gutters = rows.iter().filter(|row| has_gutter(row)).count() > 1 || count.matches == 1;
    let start = match has_gutters {
        true => rows
            .iter()
            .position(|row| has_gutter(row) && !is_border(row))?,
        false => rows.iter().position(|row| !row.is_blank())?,
    };
    let is_option =
        |row: &&Line<'_>| !is_border(row) && (has_gutter(row) || !(has_gutters || row.is_blank()));
    let listed = Vec::from_iter(rows[start..].iter().take_while(is_option).copied());
    let selected = only(&listed, |row| {
        label(row).cells.first().is_some_and(is_filled)
    })
    .or_else(|| only(&listed, |row| !row.has_at(row.start.column, " ")))?;
    let option = |(at, row): (usize, &Line<'a>)| MenuOption {
        checked: count
            .has_ticks
            .then(|| !row.has_at(row.start.column + 1, " ")),
        ..MenuOption::labelled(label(row), at == selected)
    };
    let header = rows[..start]
        .iter()
        .find(|row| !row.is_blank() && !is_border(row));
    Some((
        header.copied(),
        listed.iter().enumerate().map(option).collect(),
    ))
}

fn is_filled(cell: &StyledCell) -> bool {
    cell.fill() != Fill::default()
}

fn is_marked(cell: &StyledCell) -> bool {
    !cell.is_blank() || is_filled(cell)
}
