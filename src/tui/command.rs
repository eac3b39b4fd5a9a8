//! Everything that the dashboard can be asked to do. The keys, the palette, the footer and the help
//! all come from this table.

use crate::tui::{Item, ItemKind, ItemState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UiCommand {
    NextAlert,
    Answer,
    Attach,
    Send,
    Type,
    Secret,
    Note,
    Interrupt,
    History,
    Journal,
    Diff,
    Copy,
    Filter,
    Zoom,
    NewTerminal,
    NewTask,
    NewWindow,
    NewSession,
    SplitRight,
    SplitBelow,
    Rename,
    Kill,
    Restore,
    Sync,
    Merge,
    Squash,
    KeepBranch,
    TestOutput,
    Abort,
    Prune,
    Palette,
    Theme,
    Refresh,
    Cancel,
    Reference,
    Help,
    Quit,
}

/// A command, its key, its label in the footer, and its description.
pub type CommandRow = (UiCommand, &'static str, &'static str, &'static str);

#[rustfmt::skip]
pub const GROUPS: [(&str, &[CommandRow]); 5] = {
    use UiCommand::*;
    [
        ("Step in", &[
            (NextAlert, "Tab", "next", "Go to the next that needs you"),
            (Answer, "a", "answer", "Answer its question or dialog"),
            (Attach, "Enter", "attach", "Attach; Ctrl-q comes back"),
            (Send, "s", "send", "Send a line, or tell an agent"),
            (Type, "i", "type", "Type into it from here"),
            (Secret, "p", "secret", "Type a secret, unechoed"),
            (Note, "m", "note", "Leave a note for its driver"),
            (Interrupt, "c", "interrupt", "Interrupt its job or turn"),
        ]),
        ("Look", &[
            (History, "h", "history", "Scroll and search its history"),
            (Journal, "L", "journal", "Read its journal, as plain text"),
            (Copy, "y", "copy", "Copy its screen"),
            (Filter, "/", "filter", "Filter the tree"),
            (Zoom, "z", "zoom", "Zoom the preview, or stop"),
        ]),
        ("Tasks", &[
            (NewTask, "T", "task", "New task in a worktree"),
            (Diff, "d", "review", "Review its diff; ] [ change file"),
            (Sync, "u", "sync", "Sync: merge its base into it"),
            (Merge, "M", "merge", "Merge it into its base"),
            (Squash, "S", "squash", "Squash it into one commit there"),
            (KeepBranch, "K", "keep", "Keep its branch, without a merge"),
            (TestOutput, "o", "output", "Read its last test's output"),
            (Abort, "X", "abort", "Abort it, saving its work"),
        ]),
        ("Change", &[
            (NewTerminal, "n", "new", "New terminal or agent"),
            (NewWindow, "w", "window", "New window in its session"),
            (NewSession, "N", "session", "New session in your tmux"),
            (SplitRight, "|", "split", "Split it to the right"),
            (SplitBelow, "-", "split", "Split it below"),
            (Rename, "r", "rename", "Rename the window or session"),
            (Kill, "x", "kill", "Kill it"),
            (Restore, "U", "restore", "Restore it, if it is lost"),
            (Prune, "P", "prune", "Prune ended terminals"),
        ]),
        ("Dashboard", &[
            (Palette, ":", "commands", "Command palette"),
            (Theme, "t", "theme", "Switch between dark and light"),
            (Refresh, "R", "refresh", "Refresh and redraw"),
            (Cancel, "C", "cancel", "Cancel what is still waiting"),
            (Reference, "H", "reference", "Command-line reference"),
            (Help, "?", "help", "Help"),
            (Quit, "q", "quit", "Quit"),
        ]),
    ]
};

/// The help's entries for navigation keys, which have no command.
pub const MOTIONS: [(&str, &str); 5] = [
    ("↑ ↓", "Select; also k j g G PgUp PgDn"),
    ("← →", "Fold and unfold; also Space"),
    ("< >", "Pan the preview"),
    ("S-Tab", "The one before that needs you"),
    ("Esc", "Clear the filter, or close"),
];
pub const CLICKS: [(&str, &str); 5] = [
    ("click", "Select, or press a button"),
    ("twice", "Attach"),
    ("right", "Commands for that row"),
    ("wheel", "Scroll; history on the preview"),
    ("drag", "Move the divider"),
];

impl UiCommand {
    pub fn all() -> impl Iterator<Item = &'static CommandRow> {
        GROUPS.iter().flat_map(|(_, entries)| *entries)
    }

    pub fn of_key(key: &str) -> Option<Self> {
        let key = match key {
            "C-p" => ":",
            "C-c" => "q",
            "C-l" => "R",
            "F1" => "?",
            key => key,
        };
        Some(Self::all().find(|entry| entry.1 == key)?.0)
    }

    /// The command's key and its label in the footer.
    pub fn caption(self) -> (&'static str, &'static str) {
        let entry = Self::all().find(|entry| entry.0 == self);
        entry.map_or(("", ""), |entry| (entry.1, entry.2))
    }

    /// Whether it acts on the selected row, which the user has then looked at.
    pub fn needs_row(self) -> bool {
        use UiCommand::*;
        let is_global = GROUPS[4].1.iter().any(|entry| entry.0 == self);
        !is_global
            && !matches!(
                self,
                NextAlert | Filter | Zoom | NewTerminal | NewTask | NewSession | Prune
            )
    }

    /// Why the command does not apply to the selected row, or `None` if it does.
    pub fn why_unavailable(self, selected: Option<&Item>) -> Option<&'static str> {
        use UiCommand::*;
        let Some(item) = selected else {
            return self.needs_row().then_some("nothing is selected");
        };
        let (has_pane, is_task) = (item.pane.is_some(), item.task.is_some());
        Some(match self {
            _ if self.needs_row() && item.state == ItemState::Unreachable => {
                "its host cannot be reached"
            }
            _ if self.needs_row() && item.kind == ItemKind::Host => "select one of its terminals",
            SplitRight | SplitBelow if item.host.is_some() => "it is on another machine",
            Answer | Attach | Send | Type | Kill if !has_pane && item.state >= ItemState::Idle => {
                "its terminal is in a layer that this dashboard does not show"
            }
            Attach if item.is_own => "this dashboard runs there",
            Answer if item.question.is_none() => "it is not asking anything",
            Attach | SplitRight | SplitBelow if !has_pane => "select something that is alive",
            Send | Type | Secret | Interrupt if !item.takes_input() => "select one live pane",
            Note if item.terminal.is_none() => "only a terminal takes notes",
            Journal if item.terminal.is_none() && !is_task => "only a terminal has a journal",
            Diff | Sync | Merge | Squash | KeepBranch | TestOutput | Abort if !is_task => {
                "select a task"
            }
            NewWindow if item.generation.is_none() => "select a row of a tmux session",
            Rename if item.kind == ItemKind::Pane => "select its window",
            Rename if !matches!(item.kind, ItemKind::Session | ItemKind::Window) => {
                "a terminal or a task keeps its name, by which agents address it"
            }
            Restore if item.state != ItemState::Lost => "only what is lost can be restored",
            Kill if !has_pane => "it has ended; P prunes what is left",
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_commands_share_a_key_and_the_manual_lists_each() {
        let manual = include_str!("../../docs/dashboard.md").replace("\\|", "|");
        for (command, key, ..) in UiCommand::all() {
            assert_eq!(UiCommand::of_key(key), Some(*command));
            assert!(manual.contains(&format!("`{key}`")), "{key}");
        }
    }
}
