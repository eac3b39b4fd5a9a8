//! Draws the tree: a line for each row, with what an alert is about beside it or on a second line.

use ratatui::layout::Rect;

use super::canvas::{Canvas, skip, width_of};
use super::take_row;
use crate::text::abridged;
use crate::tui::{Hit, Item, ItemKind, ItemState, Outline, Role};

/// A panel with fewer rows is drawn without a border or gaps.
const MIN_HEIGHT_FOR_BORDER: u16 = 10;
/// From this width on, a row has room for its detail beside its name.
const WIDE_ROW: u16 = 70;
/// Beside a detail, a name is cut to this many characters.
const MAX_NAME: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum TreeLine {
    Gap,
    Row(usize),
    Detail(usize),
}

pub fn draw(canvas: &mut Canvas, area: Rect, outline: &mut Outline) {
    let has_border = area.height >= MIN_HEIGHT_FOR_BORDER;
    let inside = match has_border {
        true => canvas.panel(area, Role::Border).1,
        false => area,
    };
    canvas.hit(area, Hit::Tree);
    let (mut lines, is_wide) = (Vec::new(), area.width >= WIDE_ROW);
    for &index in &outline.shown {
        let item = &outline.items[index];
        if item.kind == ItemKind::Heading && has_border && !lines.is_empty() {
            lines.push(TreeLine::Gap);
        }
        lines.push(TreeLine::Row(index));
        lines.extend((item.is_alert && !is_wide).then_some(TreeLine::Detail(index)));
    }
    let height = usize::from(inside.height);
    let is_selected =
        |line: &TreeLine| matches!(line, TreeLine::Row(at) if outline.is_selected(*at));
    let selected = lines.iter().position(is_selected);
    if let Some(at) = selected.filter(|_| outline.follows_selection) {
        // Keep one more line visible on each side, for the row's heading or its question.
        let margin = usize::from(height > 2);
        let least = (at + 1 + margin).saturating_sub(height);
        outline.top = outline.top.min(at.saturating_sub(margin)).max(least);
    }
    outline.top = outline.top.min(lines.len().saturating_sub(height));
    let mut rest = inside;
    if lines.is_empty() {
        let mut row = take_row(&mut rest);
        canvas.print(&mut row, " Nothing matches the filter.", Role::Muted);
    }
    for line in lines.iter().skip(outline.top).take(height) {
        let mut row = take_row(&mut rest);
        let (TreeLine::Row(index) | TreeLine::Detail(index)) = *line else {
            continue;
        };
        let item = &outline.items[index];
        if item.kind == ItemKind::Heading {
            canvas.print_bold(&mut row, &format!(" {}", item.name), Role::Muted);
            continue;
        }
        canvas.hit(row, Hit::Row(item.key.clone()));
        if outline.is_selected(index) {
            canvas.tint(row, Role::Selected);
            let role = match item.is_alert {
                true => item.state.role(),
                false => Role::Accent,
            };
            canvas.print(&mut row.clone(), "▌", role);
        } else if item.is_alert && item.state == ItemState::Asking {
            canvas.tint(row, Role::AlertFill);
        }
        row.width = row.width.saturating_sub(1);
        skip(&mut row, (2 * item.depth as u16 - 1).min(area.width / 3));
        match line {
            TreeLine::Detail(_) => {
                skip(&mut row, 4);
                detail(canvas, row, item);
            }
            _ => entry(canvas, row, outline, index, is_wide && item.is_alert),
        }
    }
    if has_border {
        canvas.scrollbar(inside, outline.top, lines.len());
    }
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
        (Some(error), Some(line)) => format!("Failed ({error}): {line}"),
        (Some(error), None) => format!("Failed: {error}"),
        (None, Some(line)) => line.clone(),
        (None, None) if item.agent.is_some() => "It has stopped; its screen shows how.".into(),
        (None, None) => printed
            .filter(|line| !line.is_empty())
            .unwrap_or("It has exited.")
            .into(),
    })
}

/// What an alert asks, or how and when it finished.
fn detail(canvas: &mut Canvas, mut row: Rect, item: &Item) {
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

fn entry(canvas: &mut Canvas, mut row: Rect, outline: &Outline, index: usize, has_detail: bool) {
    let (item, below) = (&outline.items[index], outline.below(index));
    let hidden = if outline.is_folded(index) { below } else { &[] };
    if below.is_empty() {
        skip(&mut row, 2);
    } else {
        let mark = if hidden.is_empty() { "▾ " } else { "▸ " };
        let mark = canvas.print(&mut row, mark, Role::Muted);
        canvas.hit(mark, Hit::Fold(item.key.clone()));
    }
    let glyph = canvas.glyph(item.state);
    canvas.print(&mut row, glyph, item.state.role());
    skip(&mut row, 1);
    let mut badge = |text: String, role: Role| {
        // The name keeps up to half of the row, and badges get the rest.
        let for_name = width_of(&item.name).min(row.width / 2);
        if width_of(&text) < row.width - for_name {
            canvas.put_right(&mut row, &format!(" {text}"), canvas.ink(role));
        }
    };
    match hidden.iter().filter(|item| item.is_alert).count() {
        0 if hidden.is_empty() => {}
        0 => badge(format!("+{}", hidden.len()), Role::Muted),
        count => badge(format!("◆ {count}"), Role::Alert),
    }
    if item
        .task
        .as_ref()
        .is_some_and(|task| !task.conflicts.is_empty())
    {
        badge("≠ conflict".into(), Role::Bad);
    }
    if let Some(progress) = progress(item) {
        badge(progress, Role::Branch);
    }
    let inherited = outline.parent(index).and_then(|parent| {
        let parent = &outline.items[parent];
        let of_task = parent.task.as_ref().map(|task| &task.branch);
        parent.branch.as_ref().or(of_task)
    });
    if let Some(branch) = item.branch.as_ref().filter(|own| Some(*own) != inherited) {
        badge(format!("⎇ {}", abridged(branch, 16)), Role::Branch);
    }
    if !item.notes.is_empty() {
        badge(format!("✎ {}", item.notes.len()), Role::Accent);
    }
    let style = match item.state {
        _ if item.is_alert => canvas.ink(item.state.role()).bold(),
        _ if outline.is_selected(index) || item.kind == ItemKind::Session => {
            canvas.ink(Role::Text).bold()
        }
        state if state < ItemState::Idle => canvas.ink(Role::Muted),
        _ => canvas.ink(Role::Text),
    };
    let name = abridged(&item.name, if has_detail { MAX_NAME } else { usize::MAX });
    canvas.put(&mut row, &name, style);
    skip(&mut row, 2);
    if has_detail {
        detail(canvas, row, item);
    } else if row.width >= 4 {
        let role = match item.state {
            ItemState::Failed(_) => Role::Bad,
            _ => Role::Muted,
        };
        canvas.print(&mut row, &doing(item), role);
    }
}

/// A task's commits ahead of its base and behind it, and `±` if it has uncommitted changes.
fn progress(item: &Item) -> Option<String> {
    let task = item.task.as_ref()?;
    let count = |mark, count: Option<u64>| Some(format!("{mark}{}", count.filter(|n| *n > 0)?));
    let dirty = (task.dirty == Some(true)).then(|| "±".to_owned());
    Some(
        Vec::from_iter(
            [count('↑', task.ahead), count('↓', task.behind), dirty]
                .into_iter()
                .flatten(),
        )
        .join(" "),
    )
    .filter(|text| !text.is_empty())
}

pub fn doing(item: &Item) -> String {
    match (item.state, &item.agent) {
        _ if item.kind == ItemKind::Session || item.window.is_some() => item.command.clone(),
        (ItemState::Failed(code), _) => format!("exit {code}"),
        (ItemState::Done | ItemState::Ended, _) => item.state.word().into(),
        (_, Some(agent)) => agent.clone(),
        _ if item.command == item.name => String::new(),
        _ => item.command.clone(),
    }
}
