//! A list with no frame: the rows that line up with the selected one, and the question above them.

use super::option::words;
use super::{Menu, MenuOption};
use crate::text::picture::{Line, PaneScreen, StyledCell};

/// What may stand to the left of a label: the arrows of a list that scrolls, and the dash of an
/// option that is disabled.
const MARGIN_MARKS: &str = " ↑↓-";
/// The rows below a list that may hold a description, an error and the keys. A list with a marked
/// question is surely a menu, and may have as many below as above.
const MAX_FOOTER_ROWS: usize = 3;
/// The rows above a list that may hold its question and instructions.
const MAX_HEADER_ROWS: usize = 8;
/// Libraries add their instructions to a question after one of these.
const INSTRUCTIONS: [&str; 5] = [" (Use ", " (Press ", " [Use ", " ›", " …"];

/// The menu whose selected option has this text. `lines` ends with the last row that is not blank.
pub fn around(screen: &PaneScreen, lines: &[Line<'_>], selected: Line<'_>) -> Option<Menu> {
    let column = selected.start.column;
    let is_option = |line: &Line<'_>| {
        let mut margin = line.before(column).cells.iter();
        margin.all(|cell| MARGIN_MARKS.contains(cell.character))
            && line.has_text_at(column)
            && !is_question(*line)
            && !is_key_help(*line)
    };
    // Separators, descriptions and the rest of a long label may stand between the options.
    let belongs = |line: &&Line<'_>| {
        let continues = line.row() > 0 && fills_its_row(lines[line.row() - 1]);
        is_option(line)
            || is_separator(**line)
            || (!line.is_blank() && (continues || line.before(column + 1).is_blank()))
    };
    let (above, below) = (&lines[..selected.row()], &lines[selected.row() + 1..]);
    let above = &above[above.len() - above.iter().rev().take_while(belongs).count()..];
    let below = &below[..below.iter().take_while(belongs).count()];
    let unselected = |rows: &[Line<'_>]| {
        let options = rows
            .iter()
            .filter(|it| is_option(it) && !is_separator(**it));
        Vec::from_iter(options.map(|line| MenuOption::read(line.from(column), false)))
    };
    let mut options = unselected(above);
    let asked =
        marked_question(&lines[..options.first().map_or(selected.row(), |it| it.start.row)]);
    // A heading may line up with the options.
    let is_heading =
        |it: &MenuOption| it.label.ends_with(':') || (asked.is_none() && it.label.ends_with('?'));
    if options.first().is_some_and(is_heading) {
        options.remove(0);
    }
    options.push(MenuOption::read(selected, true));
    options.extend(unselected(below));

    let header = &lines[..options[0].start.row];
    let footer = &lines[selected.row() + below.len() + 1..];
    let is_list = options.len() > 1 || asked.is_some();
    let footer_rows = asked.as_ref().map_or(MAX_FOOTER_ROWS, |_| MAX_HEADER_ROWS);
    (is_list && is_in_use(screen, footer, footer_rows)).then(|| Menu {
        question: asked.unwrap_or_else(|| heading(header)),
        options,
        ..Menu::default()
    })
}

/// Whether the rows below a list are its own, and not what a program has printed since.
fn is_in_use(screen: &PaneScreen, footer: &[Line<'_>], max_rows: usize) -> bool {
    let shown = Vec::from_iter(footer.iter().copied().filter(|line| !line.is_blank()));
    let has_cursor = |line: Line<'_>| screen.shows_cursor() && line.contains(screen.cursor);
    let takes_input = |line| is_question(line) || (has_cursor(line) && !is_key_help(line));
    shown.len() <= max_rows && !shown.into_iter().any(takes_input)
}

/// The question that starts with `?`, as the libraries modelled on inquirer write it.
fn marked_question(header: &[Line<'_>]) -> Option<String> {
    let header = &header[header.len().saturating_sub(MAX_HEADER_ROWS)..];
    let start = header.iter().rposition(|line| is_question(*line))?;
    let mut text = String::new();
    for line in &header[start..] {
        if line.is_blank() || is_separator(*line) {
            break;
        }
        text += &line.text();
        text += if fills_its_row(*line) { "" } else { " " };
    }
    let end = INSTRUCTIONS.iter().filter_map(|it| text.find(it)).min();
    let (_mark, question) = text[..end.unwrap_or(text.len())].split_once(' ')?;
    Some(words(question))
}

/// The last row of text above a list.
fn heading(header: &[Line<'_>]) -> String {
    let is_text = |line: &&Line<'_>| !(line.is_blank() || is_separator(**line));
    let mut rows = header.iter().rev().take(MAX_HEADER_ROWS).filter(is_text);
    let first = rows.clone().find(|line| !is_key_help(**line));
    first
        .or(rows.next())
        .map(|it| it.text())
        .unwrap_or_default()
}

fn is_question(line: Line<'_>) -> bool {
    let start = line.before(4).text() + " ";
    start.starts_with("? ") || start.starts_with("[?] ")
}

/// Whether a row explains the keys.
pub fn is_key_help(line: Line<'_>) -> bool {
    let text = line.text().to_lowercase();
    let names = ["↑↓", "↓↑", "↑/↓", "arrow key", "up/down", "up and down"];
    names.iter().any(|name| text.contains(name))
}

/// Whether a row is a rule, which may have a title in it.
fn is_separator(line: Line<'_>) -> bool {
    let cells = line.trimmed().cells;
    let is_stroke = |cell: &StyledCell| "-─=".contains(cell.character);
    matches!(cells, [first, _, .., last] if is_stroke(first) && is_stroke(last))
}

fn fills_its_row(line: Line<'_>) -> bool {
    line.cells.last().is_some_and(|cell| !cell.is_blank())
}
