//! The header, which counts rows by status, and the footer, which shows alerts and keys.

use ratatui::layout::Rect;

use super::canvas::{Canvas, skip, width_of};
use crate::tmux::Visit;
use crate::tui::{App, Hit, Item, ItemKind, ItemState, Pager, Role, UiCommand};

/// The footer names this many alerts, if it is at least `WIDE_FOOTER` columns wide.
const NAMED_ALERTS: usize = 3;
const WIDE_FOOTER: u16 = 100;

pub fn header(canvas: &mut Canvas, mut row: Rect, app: &App) {
    canvas.tint(row, Role::Raised);
    canvas.put(&mut row, " pairmux ", canvas.theme.chip(Role::Accent));
    skip(&mut row, 1);
    if app.is_filtering || !app.filter.text.is_empty() {
        let clear = canvas.put_right(&mut row, " Esc clear ", canvas.ink(Role::Muted));
        canvas.hit(row, Hit::Command(UiCommand::Filter));
        canvas.hit(clear, Hit::Key("Escape"));
        canvas.print_bold(&mut row, "/ ", Role::Accent);
        return canvas.field(row, &app.filter, app.is_filtering);
    }
    if let Some(fault) = app.terminals_error.as_ref().or(app.servers_error.as_ref()) {
        canvas.print(&mut row, &format!("✗ {fault}"), Role::Bad);
        return;
    }
    let is_single_pane = |item: &&Item| {
        !matches!(item.kind, ItemKind::Heading | ItemKind::Session) && item.window.is_none()
    };
    let counted = [
        ItemState::Finished,
        ItemState::TurnFailed,
        ItemState::Working,
        ItemState::Running,
        ItemState::Ready,
        ItemState::Idle,
        ItemState::Failed(1),
        ItemState::Done,
        ItemState::Lost,
    ];
    for state in counted {
        let items = app.outline.items.iter().filter(is_single_pane);
        let has_state = |item: &&Item| !item.is_own && item.state.word() == state.word();
        let count = items.filter(has_state).count();
        let text = format!(" {count} {}  ", state.word());
        if count > 0 && width_of(&text) < row.width {
            canvas.print(&mut row, state.glyph(), state.role());
            canvas.print(&mut row, &text, Role::Muted);
        }
    }
}

pub fn footer(canvas: &mut Canvas, mut row: Rect, app: &App) {
    canvas.tint(row, Role::Raised);
    if let Some(item) = app.typing_target() {
        canvas.put(&mut row, " typing ", canvas.theme.chip(Role::Good));
        let stop = Hit::Key(Visit::BACK);
        canvas.button(&mut row, ("Ctrl-q", "stop"), Role::Good, stop);
        let text = format!(" every other key goes to {}", item.title);
        canvas.print(&mut row, &text, Role::Muted);
        return;
    }
    if let Some(pager) = app.pager.as_ref().filter(|pager| pager.is_typing) {
        match_count(canvas, &mut row, pager);
        canvas.print_bold(&mut row, " / ", Role::Accent);
        return canvas.field(row, &pager.query, true);
    }
    if app.review().is_none() {
        alerts(canvas, &mut row, app);
    }
    let is_narrow = row.width < 60;
    for command in [UiCommand::Quit, UiCommand::Help, UiCommand::Palette] {
        let (key, word) = command.caption();
        let word = if is_narrow { "" } else { word };
        let width = width_of(key) + width_of(word) + if is_narrow { 2 } else { 3 };
        if app.pager.is_none() && width <= row.width && !(is_narrow && command == UiCommand::Quit) {
            row.width -= width;
            let mut area = Rect::new(row.right(), row.y, width, row.height);
            canvas.command(&mut area, command, Some(word), Role::Accent);
        }
    }
    if let Some((text, _)) = &app.toast {
        canvas.print(&mut row, &format!(" {text}"), Role::Text);
    } else if let Some(job) = app.jobs.values().next_back() {
        let glyph = canvas.glyph(ItemState::Working);
        canvas.print(&mut row, &format!(" {glyph} {} ", job.label), Role::Agent);
        commands(canvas, row, job.is_change.then_some(UiCommand::Cancel));
    } else if let Some(pager) = &app.pager {
        match_count(canvas, &mut row, pager);
        let mut captions = vec![("q", "close")];
        if pager.review.is_some() {
            captions.extend([("]", "next"), ("[", "previous"), ("s", "comment")]);
            captions.extend(
                [UiCommand::Sync, UiCommand::Merge, UiCommand::Squash].map(UiCommand::caption),
            );
        }
        captions.push(("/", "search"));
        if !pager.matches.is_empty() {
            captions.extend([("n", "next"), ("N", "previous")]);
        }
        captions.push(("y", "copy"));
        for caption in captions {
            canvas.button(&mut row, caption, Role::Accent, Hit::Key(caption.0));
        }
    } else {
        use UiCommand::*;
        let selected = app.outline.selected();
        let busy = [ItemState::Asking, ItemState::Working, ItemState::Running];
        let is_busy = selected.is_some_and(|item| busy.contains(&item.state));
        let is_lost = selected.is_some_and(|item| item.state == ItemState::Lost);
        let likely: &[_] = match selected.and_then(|item| item.task.as_ref()) {
            _ if is_lost => &[Restore, Diff, Journal, NewTerminal, NewTask],
            Some(_) if is_busy => &[Answer, Attach, NewTask, Diff, Send, Interrupt, Abort],
            Some(task) if !task.conflicts.is_empty() => {
                &[Answer, Sync, Diff, NewTask, Attach, Send, Abort]
            }
            Some(_) => &[
                Answer, Diff, Merge, NewTask, Attach, Send, Squash, Sync, Abort,
            ],
            None => &[
                Answer,
                Attach,
                Send,
                History,
                NewTerminal,
                NewTask,
                Kill,
                Filter,
                Zoom,
                Type,
                Note,
            ],
        };
        let applies = |command: &UiCommand| command.why_unavailable(selected).is_none();
        commands(canvas, row, likely.iter().copied().filter(applies));
    }
}

/// Draws buttons for as many of the commands as fit, in order.
fn commands(canvas: &mut Canvas, mut row: Rect, commands: impl IntoIterator<Item = UiCommand>) {
    for command in commands {
        let before = row;
        canvas.command(&mut row, command, None, Role::Accent);
        if row == before {
            break;
        }
    }
}

fn match_count(canvas: &mut Canvas, row: &mut Rect, pager: &Pager) {
    let (text, role) = match pager.matches.len() {
        _ if pager.query.text.is_empty() => return,
        0 => (" no match ".into(), Role::Bad),
        count => (format!(" {} of {count} ", pager.current + 1), Role::Muted),
    };
    canvas.put_right(row, &text, canvas.ink(role));
}

fn alerts(canvas: &mut Canvas, row: &mut Rect, app: &App) {
    let waiting = Vec::from_iter(app.outline.alerts().map(|index| &app.outline.items[index]));
    let text = match waiting.len() {
        0 => return,
        1 => " ◆ 1 needs you ".into(),
        count => format!(" ◆ {count} need you "),
    };
    let is_wide = row.width >= WIDE_FOOTER;
    let chip = canvas.put(row, &text, canvas.theme.chip(Role::Alert));
    if app.pager.is_some() {
        return;
    }
    canvas.hit(chip, Hit::Command(UiCommand::NextAlert));
    for item in waiting.iter().take(NAMED_ALERTS).filter(|_| is_wide) {
        let mut room = Rect::new(row.x, row.y, row.width.min(18), row.height);
        let name = canvas.print(&mut room, &format!(" {}", item.title), item.state.role());
        canvas.hit(name, Hit::Row(item.key.clone()));
        skip(row, name.width + 1);
    }
    canvas.command(row, UiCommand::NextAlert, None, Role::Alert);
}
