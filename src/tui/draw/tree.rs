//! Draws the tree: a line for each row, with what an alert is about beside it or on a second line.

use ratatui::layout::Rect;

use super::canvas::{Canvas, skip, width_of};
use super::detail::{self, has_detail};
use super::take_row;
use crate::text::abridged;
use crate::tui::{Hit, Item, ItemKind, ItemState, Outline, Role};

/// A panel with fewer rows is drawn without a border or gaps.
const MIN_HEIGHT_FOR_BORDER: u16 = 10;
/// From this width on, a row has room for its detail beside its name.
const WIDE_ROW: u16 = 70;
/// Beside a detail, a name is cut to this many columns.
const MAX_NAME: u16 = 20;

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
        lines.extend((has_detail(item) && !is_wide).then_some(TreeLine::Detail(index)));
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
    // Details that stand beside their names start in one column.
    let detailed = outline
        .items
        .iter()
        .filter(|item| is_wide && has_detail(item));
    let name_width = detailed
        .map(|item| width_of(&item.name).min(MAX_NAME))
        .max();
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
                detail::draw(canvas, row, item);
            }
            _ => entry(
                canvas,
                row,
                outline,
                index,
                name_width.filter(|_| has_detail(item)),
            ),
        }
    }
    if has_border {
        canvas.scrollbar(inside, outline.top, lines.len());
    }
}

/// With `name_width`, the row's detail follows a name of that width.
fn entry(
    canvas: &mut Canvas,
    mut row: Rect,
    outline: &Outline,
    index: usize,
    name_width: Option<u16>,
) {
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
    if let Some(width) = name_width {
        canvas.put(
            &mut Rect {
                width: width.min(row.width),
                ..row
            },
            &item.name,
            style,
        );
        skip(&mut row, width + 2);
        return detail::draw(canvas, row, item);
    }
    canvas.put(&mut row, &item.name, style);
    skip(&mut row, 2);
    if row.width >= 4 {
        let role = match item.state {
            ItemState::Failed(_) | ItemState::Lost => item.state.role(),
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
        (ItemState::Done | ItemState::Ended | ItemState::Lost, _) => item.state.word().into(),
        (_, Some(agent)) => agent.clone(),
        _ if item.command == item.name => String::new(),
        _ => item.command.clone(),
    }
}
