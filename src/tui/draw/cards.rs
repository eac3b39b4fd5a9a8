//! The cards around a previewed screen: what the task is above it, and what it needs below.

use ratatui::layout::Rect;

use super::canvas::{Canvas, paragraphs, skip};
use super::detail::{outcome, question_text};
use super::{inset, split_rows, take_row};
use crate::status::PromptKind;
use crate::task::short_list;
use crate::tui::{Item, ItemState, Role, UiCommand};

/// A panel with fewer rows has no card but a dialog's.
const MIN_HEIGHT: u16 = 8;
/// The most lines of a question or a reply, and the most notes, that are shown.
const MAX_LINES: usize = 3;
/// With fewer rows than this above a dialog's card, the screen would only repeat part of the card.
const MIN_SCREEN_BY_DIALOG: u16 = 14;
/// The columns of a card that its margins and its mark take.
const MARGINS: u16 = 4;

/// The card below the screen.
struct Card<'a> {
    mark: &'static str,
    role: Role,
    lines: Vec<(&'a str, Role)>,
    buttons: Vec<(UiCommand, &'static str)>,
}

/// How many rows the inside of a preview needs to show all that `item` asks to have approved.
pub fn needed_height(item: &Item, width: u16) -> usize {
    let card = question(item, width).filter(|_| item.attention.dialog.is_some());
    card.map_or(0, |card| card.lines.len() + 1)
}

/// Draws the cards, and takes their rows off `area`. Without keys, the user is typing into the pane,
/// and needs its screen.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, item: &Item, has_keys: bool) {
    let asked = question(item, area.width).filter(|_| has_keys);
    if let Some(card) = asked.as_ref().filter(|_| item.attention.dialog.is_some()) {
        // Nothing else goes near it, since a task's prompt could be taken for what is asked.
        if usize::from(area.height) <= card.lines.len() + usize::from(MIN_SCREEN_BY_DIALOG) {
            card.draw(canvas, area, 0);
            area.height = 0;
        } else {
            card.draw(canvas, area, area.height);
        }
        return;
    }
    if area.height < MIN_HEIGHT {
        return;
    }
    above(canvas, area, item);
    let said = outcome(item);
    let finished = said
        .as_deref()
        .and_then(|said| result(item, said, area.width));
    if let Some(card) = asked
        .or(finished)
        .or_else(|| lost(item, area.width))
        .filter(|_| has_keys)
    {
        card.draw(canvas, area, area.height);
    }
}

/// The task's prompt, its conflicts and the notes, a row for each.
fn above(canvas: &mut Canvas, area: &mut Rect, item: &Item) {
    let mut line = |mark: &str, role, text: &str, button: Option<UiCommand>| {
        let row = take_row(area);
        canvas.tint(row, Role::Raised);
        let mut row = inset(row, 1);
        canvas.print(&mut row, &format!("{mark} "), role);
        canvas.print(
            &mut row,
            text,
            if role == Role::Bad { role } else { Role::Text },
        );
        skip(&mut row, 1);
        button
            .into_iter()
            .for_each(|command| canvas.command(&mut row, command, None, Role::Accent));
    };
    if let Some(task) = &item.task {
        line("›", Role::Branch, &task.prompt, None);
        if !task.conflicts.is_empty() {
            let text = format!(
                "Conflicts with {} in {}",
                task.base,
                short_list(&task.conflicts)
            );
            line("≠", Role::Bad, &text, Some(UiCommand::Sync));
        }
    }
    for note in &item.notes[item.notes.len().saturating_sub(MAX_LINES)..] {
        line("✎", Role::Accent, note, None);
    }
}

fn wrapped(text: &str, width: u16, role: Role) -> Vec<(&str, Role)> {
    let lines = paragraphs(text, width.saturating_sub(MARGINS));
    Vec::from_iter(lines.into_iter().map(|line| (line, role)))
}

fn question(item: &Item, width: u16) -> Option<Card<'_>> {
    let question = item.question.as_ref()?;
    let mut lines = wrapped(question_text(&question.text), width, Role::Alert);
    match &item.attention.dialog {
        Some(dialog) => {
            lines.extend(wrapped(&dialog.subject, width, Role::Text));
            let hidden = dialog
                .subject_truncated
                .then_some("(This is not all of it.)");
            lines.extend(hidden.map(|text| (text, Role::Bad)));
        }
        None => lines.truncate(MAX_LINES),
    }
    let how = match question.kind {
        _ if item.agent.is_some() => "choose an option",
        PromptKind::Secret => "type the secret, unechoed",
        PromptKind::Raw => "press keys",
        _ => "answer",
    };
    Some(Card {
        mark: ItemState::Asking.glyph(),
        role: Role::Alert,
        lines,
        buttons: vec![(UiCommand::Answer, how), (UiCommand::Attach, "attach")],
    })
}

/// How the agent's last turn ended, and what to do next. A command's own output says that already.
fn result<'a>(item: &Item, said: &'a str, width: u16) -> Option<Card<'a>> {
    item.agent.as_ref()?;
    let role = item.state.role();
    let mut lines = wrapped(
        said,
        width,
        if role == Role::Bad { role } else { Role::Text },
    );
    lines.truncate(MAX_LINES);
    let offers = [
        (UiCommand::Diff, "review"),
        (UiCommand::Send, "tell it more"),
        (UiCommand::Attach, "attach"),
    ];
    let applies = |(command, _): &(UiCommand, _)| command.why_unavailable(Some(item)).is_none();
    Some(Card {
        mark: item.state.glyph(),
        role,
        lines,
        buttons: offers.into_iter().filter(applies).collect(),
    })
}

fn lost(item: &Item, width: u16) -> Option<Card<'static>> {
    (item.state == ItemState::Lost).then(|| Card {
        mark: item.state.glyph(),
        role: Role::Alert,
        lines: wrapped(
            "It was lost with its tmux server or its machine.",
            width,
            Role::Text,
        ),
        buttons: vec![(UiCommand::Restore, "restore it")],
    })
}

impl Card<'_> {
    /// Draws it as low in `area` as `most_above` rows allow, and leaves in `area` the rows above it.
    fn draw(&self, canvas: &mut Canvas, area: &mut Rect, most_above: u16) {
        let shown = self
            .lines
            .len()
            .min(usize::from(area.height.saturating_sub(1)));
        let height = shown as u16 + 1;
        let mut card;
        (*area, card) = split_rows(*area, area.height.saturating_sub(height).min(most_above));
        card = split_rows(card, height).0;
        let is_question = self.role == Role::Alert;
        canvas.tint(
            card,
            if is_question {
                Role::AlertFill
            } else {
                Role::Raised
            },
        );
        card = inset(card, 1);
        for (number, (line, role)) in self.lines[..shown].iter().enumerate() {
            let mut row = take_row(&mut card);
            canvas.print(
                &mut row,
                if number == 0 { self.mark } else { " " },
                self.role,
            );
            skip(&mut row, 1);
            let style = canvas.ink(*role);
            canvas.put(
                &mut row,
                line,
                if *role == Role::Alert {
                    style.bold()
                } else {
                    style
                },
            );
        }
        skip(&mut card, 1);
        if shown < self.lines.len() {
            let more = format!(" {} more lines: a shows them", self.lines.len() - shown);
            canvas.print_bold(&mut card, &more, Role::Bad);
            return;
        }
        let role = if is_question {
            Role::Alert
        } else {
            Role::Accent
        };
        for (command, word) in &self.buttons {
            canvas.command(&mut card, *command, Some(word), role);
        }
    }
}
