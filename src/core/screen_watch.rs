//! Waiting for a text to be on a pane's screen, or to be gone from it.

use std::time::{Duration, Instant};

use regex::Regex;

use crate::core::{Check, Found, Pane, Recording, screen_lines};
use crate::model::Result;
use crate::tmux::Capture;

/// Each look starts a tmux client, so a screen that keeps changing is read no more often than this.
const LOOK_INTERVAL: Duration = Duration::from_millis(25);
/// A text is missing for less than this while a program clears its screen and draws it again.
const REDRAW: Duration = Duration::from_millis(100);

/// What is awaited of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Visible,
    Gone,
}

pub struct ScreenWatch {
    pattern: Regex,
    awaited: Presence,
    next_look: Instant,
    missing_since: Option<Instant>,
}

impl ScreenWatch {
    pub fn new(pattern: Regex, awaited: Presence) -> Self {
        Self {
            pattern,
            awaited,
            next_look: Instant::now(),
            missing_since: None,
        }
    }

    /// Holds with the lines that match, of which there are none for a text that is gone.
    pub(super) fn check(&mut self, pane: &Pane) -> Result<Check<Found>> {
        if Instant::now() < self.next_look {
            return Ok(Check::Again(self.next_look));
        }
        pane.wake_on_output();
        let Some(lines) = shown_lines(pane)? else {
            return Ok(Check::again_in(REDRAW));
        };
        self.next_look = Instant::now() + LOOK_INTERVAL;
        let end = pane.recording().map_or(0, Recording::position);
        let found = |lines| Check::Holds(Found { lines, end });
        Ok(match (self.awaited, matching(&self.pattern, &lines)) {
            (Presence::Visible, Some(lines)) => found(lines),
            (Presence::Gone, None) => {
                let proved_at = *self.missing_since.get_or_insert_with(Instant::now) + REDRAW;
                match Instant::now() < proved_at {
                    true => Check::Again(proved_at),
                    false => found(String::new()),
                }
            }
            _ => {
                self.missing_since = None;
                Check::on_change()
            }
        })
    }
}

/// The lines of the screen. Those of a shell are joined where they wrap.
fn shown_lines(pane: &Pane) -> Result<Option<Vec<String>>> {
    if pane.is_full_screen() {
        return Ok(pane
            .capture(Capture::PlainScreen)?
            .as_deref()
            .map(screen_lines));
    }
    let mut lines = pane
        .capture(Capture::Lines(0))?
        .as_deref()
        .map(screen_lines);
    let latest = pane.recording().and_then(|it| it.index.latest.as_ref());
    if let Some((lines, command)) = lines.as_mut().zip(latest) {
        remove_echo(lines, &command.start.text);
    }
    Ok(lines)
}

/// Takes a command out of the lines on which the shell displays it. It often holds the very words
/// that it is going to print.
fn remove_echo(lines: &mut [String], command: &str) {
    let typed = Vec::from_iter(command.trim().lines().map(str::trim));
    for start in 0..lines.len().saturating_sub(typed.len().saturating_sub(1)) {
        let shown = &mut lines[start..start + typed.len()];
        let is_echo = |(line, typed): (&String, &&str)| match typed.contains(' ') {
            true => line.contains(typed),
            // A lone word may be part of anything.
            false => line.rsplit(' ').next() == Some(typed),
        };
        if shown.iter().zip(&typed).all(is_echo) {
            for (line, typed) in shown.iter_mut().zip(&typed) {
                *line = line.replacen(typed, "", 1);
            }
        }
    }
}

/// The lines that match, or else a match that runs over several.
fn matching(pattern: &Regex, lines: &[String]) -> Option<String> {
    let found = lines.iter().filter(|line| pattern.is_match(line));
    match Vec::from_iter(found.cloned()) {
        found if found.is_empty() => Some(pattern.find(&lines.join("\n"))?.as_str().into()),
        found => Some(found.join("\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(pattern: &str, screen: &str, command: &str) -> Option<String> {
        let mut lines = screen_lines(screen);
        remove_echo(&mut lines, command);
        matching(&Regex::new(pattern).unwrap(), &lines)
    }

    #[test]
    fn a_command_does_not_match_but_its_output_does() {
        let command = "sleep 9; echo ready";
        assert_eq!(
            found("ready", "$ sleep 9; echo ready   [main]", command),
            None
        );
        let screen = "$ sleep 9; echo ready\nready\n$";
        assert_eq!(found("ready", screen, command).unwrap(), "ready");
    }

    #[test]
    fn a_line_of_a_command_counts_where_it_is_printed() {
        let command = "cat <<E\nall done\nE";
        assert_eq!(found("done", "$ cat <<E\nall done\nE", command), None);
        let screen = "$ cat <<E\nall done\nE\nall done";
        assert_eq!(found("done", screen, command).unwrap(), "all done");
        assert!(found("tools", "$ ls\ntools", "ls").is_some());
    }

    #[test]
    fn a_pattern_is_anchored_to_a_line_and_may_span_several() {
        assert_eq!(found("^b$", "a\nb\nc", "").unwrap(), "b");
        assert_eq!(found(r"a\s+b", "a\nb\nc", "").unwrap(), "a\nb");
    }
}
