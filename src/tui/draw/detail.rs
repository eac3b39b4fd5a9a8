//! What a row that needs attention is about: its question, or how its turn ended.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use crate::tui::{Item, ItemState, Role};

/// A failure stays worth reading after it has been seen.
pub fn has_detail(item: &Item) -> bool {
    item.is_alert || (item.state == ItemState::TurnFailed && item.attention.finished.is_some())
}

pub fn question_text(text: &str) -> &str {
    match text.trim() {
        "" => "It waits for input.",
        text => text,
    }
}

/// How its agent's last turn ended, if it has.
pub fn outcome(item: &Item) -> Option<String> {
    let finished = item.attention.finished.as_ref()?;
    let printed = item.task.as_ref().map(|task| task.last_line.trim());
    Some(match (&finished.error, &finished.last_line) {
        (Some(error), line) => format!("Failed: {}", line.as_ref().unwrap_or(error)),
        (None, Some(line)) => line.clone(),
        (None, None) if item.agent.is_some() => "It has stopped; its screen shows how.".into(),
        (None, None) => printed
            .filter(|line| !line.is_empty())
            .unwrap_or("It has exited.")
            .into(),
    })
}

/// What an alert asks, or how and when it finished.
pub fn draw(canvas: &mut Canvas, mut row: Rect, item: &Item) {
    if let Some(question) = &item.question {
        let gist = item.attention.dialog.as_ref().map(|dialog| &dialog.gist);
        let text = question_text(gist.unwrap_or(&question.text));
        // The end of a long path would be cut off.
        let inner = text
            .strip_prefix(&item.directory)
            .and_then(|rest| rest.strip_prefix('/'));
        let inner = inner.filter(|_| !item.directory.is_empty());
        canvas.print(&mut row, inner.unwrap_or(text), Role::Alert);
    } else if let Some((finished, text)) = item.attention.finished.as_ref().zip(outcome(item)) {
        let age = canvas.age(finished.at.as_second());
        canvas.put_right(&mut row, &format!(" {age} ago"), canvas.ink(Role::Muted));
        let has_failed = item.state.role() == Role::Bad;
        canvas.print(
            &mut row,
            &text,
            if has_failed { Role::Bad } else { Role::Text },
        );
    }
}
