//! A list with a pointer before the selected option, as inquirer and questionary draw it.

use super::option::split_checkbox;
use super::{Menu, list};
use crate::text::picture::{Line, PaneScreen};

const POINTERS: &str = "❯»›>▸▶►→➜➤";
/// This is a pointer only while the cursor is hidden, since an editor may show a list of bullets.
const ASTERISK: &str = "*";

pub fn read(screen: &PaneScreen, lines: &[Line<'_>]) -> Option<Menu> {
    let pointed_at = |line: Line<'_>| {
        let (line, rest) = (line.trimmed(), line.trimmed().after(1));
        let has_pointer =
            line.starts_with(POINTERS) || (line.starts_with(ASTERISK) && !screen.shows_cursor());
        let is_apart =
            rest.start.column > line.start.column + 1 || split_checkbox(rest).0.is_some();
        (has_pointer && is_apart && !rest.is_blank()).then_some(rest.start)
    };
    let start = lines.iter().rev().find_map(|line| pointed_at(*line))?;
    let menu = list::around(screen, lines, lines[start.row].from(start.column))?;
    // A quotation, or npm's echo of a script, has the mark on several rows.
    let pointer = lines[start.row].trimmed().cells.first()?.character;
    (!menu.question.starts_with(pointer)).then_some(menu)
}
