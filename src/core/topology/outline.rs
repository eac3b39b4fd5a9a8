//! A topology as a tree that a person can read.

use std::fmt;

use super::{PaneNode, Topology};
use crate::text::{one_line, table};

impl fmt::Display for Topology {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.sessions.is_empty() {
            return writeln!(out, "no sessions");
        }
        let windows = self.sessions.iter().flat_map(|session| &session.windows);
        let mut rows = table(windows.flat_map(|window| &window.panes).map(cells)).into_iter();
        for session in &self.sessions {
            let attached = if session.attached { " (attached)" } else { "" };
            writeln!(out, "{} {}{attached}", session.id, one_line(&session.name))?;
            for (number, window) in session.windows.iter().enumerate() {
                let (twig, trunk) = branches(number + 1 == session.windows.len());
                let (id, index, name) = (&window.id, window.index, one_line(&window.name));
                let zoomed = if window.zoomed { " (zoomed)" } else { "" };
                let star = star(window.active);
                writeln!(out, "{twig}{id}{star} {index}: {name}{zoomed}")?;
                for (number, row) in rows.by_ref().take(window.panes.len()).enumerate() {
                    let (twig, _) = branches(number + 1 == window.panes.len());
                    writeln!(out, "{trunk}{twig}{}", row.trim_end())?;
                }
            }
        }
        writeln!(out, "generation {}", self.generation)
    }
}

/// What goes before a node, and before its children.
fn branches(is_last: bool) -> (&'static str, &'static str) {
    match is_last {
        true => ("└─ ", "   "),
        false => ("├─ ", "│  "),
    }
}

fn star(active: bool) -> &'static str {
    if active { "*" } else { "" }
}

fn cells(pane: &PaneNode) -> [String; 5] {
    let tag = |label, name: &Option<String>| Some(format!("[{label}:{}]", name.as_ref()?));
    let prompt = pane.prompt.as_ref();
    let details = [
        Some(pane.cwd.clone()),
        tag("branch", &pane.branch),
        tag("terminal", &pane.terminal),
        tag("agent", &pane.agent),
        pane.own.then(|| "[you]".into()),
        prompt.map(|prompt| format!("asks: {}", prompt.text)),
    ];
    [
        format!("{}{}", pane.id, star(pane.active)),
        format!("{}x{}", pane.width, pane.height),
        pane.status.to_string(),
        one_line(&pane.command),
        one_line(&Vec::from_iter(details.into_iter().flatten()).join("  ")),
    ]
}
