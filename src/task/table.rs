//! Tasks as a table for a person.

use super::view::TaskView;
use crate::text::{one_line, table};

const MAX_LAST_LINE: usize = 60;

/// A column's heading, and its cell for a task. A column in which no task has a cell is left out.
type Column = (&'static str, fn(&TaskView) -> Option<String>);

const COLUMNS: [Column; 10] = [
    ("BRANCH", |view| Some(view.branch.clone())),
    ("BASE", |view| Some(view.base.clone())),
    ("STATUS", |view| {
        match view.exit_code.filter(|code| *code != 0) {
            Some(code) => Some(format!("{} ({code})", view.status)),
            None => Some(view.status.to_string()),
        }
    }),
    ("AGENT", |view| view.agent.describe()),
    ("AHEAD", |view| known(view.ahead)),
    ("BEHIND", |view| known(view.behind)),
    ("DIRTY", |view| {
        known(view.dirty.map(|dirty| if dirty { "yes" } else { "no" }))
    }),
    ("CONFLICTS", |view| match view.conflicts.as_deref() {
        None => Some("?".into()),
        Some([]) => None,
        Some([only]) => Some(one_line(only)),
        Some(all) => Some(format!("{} files", all.len() + view.more_conflicts)),
    }),
    ("TERMINAL", |view| view.terminal.clone()),
    ("LAST LINE", |view| {
        Some(
            one_line(view.last_line.trim())
                .chars()
                .take(MAX_LAST_LINE)
                .collect(),
        )
    }),
];

fn known(value: Option<impl ToString>) -> Option<String> {
    Some(value.map_or("?".into(), |value| value.to_string()))
}

pub fn table_of(views: &[TaskView]) -> String {
    let is_used = |(_, cell): &Column| views.iter().any(|view| cell(view).is_some());
    let columns = Vec::from_iter(COLUMNS.into_iter().filter(is_used));
    let header = Vec::from_iter(columns.iter().map(|(heading, _)| heading.to_string()));
    let cells = |view| {
        Vec::from_iter(
            columns
                .iter()
                .map(|(_, cell)| cell(view).unwrap_or("-".into())),
        )
    };
    let rows = std::iter::once(header).chain(views.iter().map(cells));
    let indent = |line: &String| format!("  {}", line.trim_end());
    Vec::from_iter(table(rows).iter().map(indent)).join("\n")
}
