//! Reading text for the pager, and copying text to the clipboard.

use std::io::Write as _;
use std::process::{self, Stdio};

use super::RowAction;
use crate::commands::{task::TaskDiff, task::TaskLog};
use crate::reply::OutputText;
use crate::text::counted;
use crate::tmux::Tmux;
use crate::tui::command::{CLICKS, GROUPS, MOTIONS};
use crate::tui::review::{Review, Reviewed};
use crate::tui::{Item, ItemState, Job, JobResult, Pager, Role};

/// The pager can wrap and search this much without a noticeable delay.
const MAX_BYTES: usize = 4 << 20;

/// A pager for `output`, which ends with a warning if the output was truncated.
fn page(kind: &str, item: &Item, output: OutputText) -> Pager {
    let mut text = output.output;
    text.extend(output.truncated.map(|cut| format!("\n\x1b[0;33m{cut}")));
    Pager::new(format!("{kind} · {}", item.title), &text)
}

/// Shows tmux's scrollback, which has colours, or the journal once the pane has gone.
pub fn history(item: &Item) -> Job {
    if item.pane.is_none() {
        return journal(item);
    }
    let read = Job::on(item, "reading", |target| {
        let text = target.act(RowAction::History(MAX_BYTES))?.text;
        let pager = page("History", target.item, text);
        Ok(JobResult::Pager(pager.newest_last().into()))
    });
    read.read_only()
}

pub fn journal(item: &Item) -> Job {
    let read = Job::on(item, "reading", |target| {
        let pager = page(
            "Journal",
            target.item,
            target.act(RowAction::Journal(MAX_BYTES))?.text,
        );
        Ok(JobResult::Pager(pager.newest_last().into()))
    });
    read.read_only()
}

pub fn review(item: &Item) -> Job {
    let read = Job::on(item, "comparing", |target| {
        let diff = target.execute(TaskDiff {
            branch: target.branch(),
            max_bytes: Some(MAX_BYTES),
            repo: None,
        })?;
        let mut item = target.item.clone();
        if diff.files.is_empty() {
            return Ok(JobResult::Toast(format!(
                "{} has changed nothing",
                item.title
            )));
        }
        // The row may be a minute old.
        if let Some((card, now)) = item.task.as_mut().zip(diff.about.task) {
            card.conflicts = now.conflicts.unwrap_or_default();
        }
        let review = Review {
            item,
            shown: Reviewed {
                diff_hash: diff.diff_hash,
                is_cut: diff.patch.truncated.is_some(),
            },
            files: diff.files,
            patch: diff.patch.output,
        };
        Ok(JobResult::Pager(
            review.into_pager(&diff.about.warnings).into(),
        ))
    });
    read.read_only()
}

pub fn test_output(item: &Item) -> Job {
    let read = Job::on(item, "reading the test of", |target| {
        let log = target.execute(TaskLog {
            branch: target.branch(),
            test: true,
            max_bytes: Some(MAX_BYTES),
            ..TaskLog::default()
        })?;
        let pager = page("Test", target.item, log.text);
        Ok(JobResult::Pager(pager.newest_last().into()))
    });
    read.read_only()
}

/// The help page, in as many columns as fit in `width`.
pub fn help(width: u16) -> Pager {
    const COLUMN: usize = 40;
    let block = |heading: &str, entries: Vec<(Role, &str, &str)>| {
        let rest = COLUMN - 7;
        let entry = |(role, key, text): (Role, &str, &str)| {
            // The first roles are numbered like the ANSI colours, of which 8 is grey.
            let colour = (role as u8).min(8);
            format!("\x1b[1;38;5;{colour}m{key:>5}\x1b[m  {text:rest$}")
        };
        let heading = format!("\x1b[1m{heading:COLUMN$}\x1b[m");
        let lines = std::iter::once(heading).chain(entries.into_iter().map(entry));
        Vec::from_iter(lines.chain([" ".repeat(COLUMN)]))
    };
    let key = |(key, text)| (Role::Accent, key, text);
    let [step_in, viewing, tasks, change, rest] = GROUPS.map(|(heading, entries)| {
        let keys = entries.iter().map(|entry| key((entry.1, entry.3)));
        block(heading, keys.collect())
    });
    let states = ItemState::LEGEND.map(|(state, text)| (state.role(), state.glyph(), text));
    let marks = [
        (Role::Branch, "↑2 ↓1", "Commits ahead of and behind base"),
        (Role::Branch, "±", "Uncommitted work"),
        (Role::Bad, "≠", "Conflicts with its base"),
        (Role::Accent, "✎", "Notes that are still unread"),
    ];
    let blocks = [
        step_in,
        viewing,
        block("Move", MOTIONS.map(key).into()),
        tasks,
        change,
        rest,
        block("Mouse", CLICKS.map(key).into()),
        block("Marks", states.into_iter().chain(marks).collect()),
    ];
    let cuts: &[usize] = match usize::from(width.saturating_sub(4)) / COLUMN {
        0 | 1 => &[0, 8],
        2 => &[0, 4, 8],
        _ => &[0, 3, 6, 8],
    };
    let columns = Vec::from_iter(cuts.windows(2).map(|cut| blocks[cut[0]..cut[1]].concat()));
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    let blank = " ".repeat(COLUMN);
    let row =
        |at: usize| String::from_iter(columns.iter().map(|c| c.get(at).unwrap_or(&blank).as_str()));
    Pager::new("Help", &Vec::from_iter((0..height).map(row)).join("\n"))
}

/// Copies text through the tmux that we run `inside`, if any, and through a clipboard program.
pub fn copy(text: String, inside: Option<Tmux>) -> Job {
    let copy = Job::new("copying", move |_| {
        let through_terminal = inside.map_or(Ok(true), |tmux| tmux.copy(&text))?;
        let destination = match through_program(&text) || through_terminal {
            true => "the clipboard",
            false => "tmux's paste buffer",
        };
        let lines = counted(text.lines().count(), "line");
        Ok(JobResult::Toast(format!("sent {lines} to {destination}")))
    });
    copy.read_only()
}

/// Returns whether one of the desktop's clipboard programs took the text.
fn through_program(text: &str) -> bool {
    let has = |variable| std::env::var_os(variable).is_some();
    let programs: [(bool, &[&str]); 3] = [
        (cfg!(target_os = "macos"), &["pbcopy"]),
        (has("WAYLAND_DISPLAY"), &["wl-copy"]),
        (has("DISPLAY"), &["xclip", "-selection", "clipboard"]),
    ];
    let feed = |words: &[&str]| {
        let mut command = process::Command::new(words[0]);
        command.args(&words[1..]).stdin(Stdio::piped());
        // These programs leave a child behind to serve the text, which would hold a pipe open.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        let fed = child.stdin.take()?.write_all(text.as_bytes());
        Some(child.wait().ok()?.success() && fed.is_ok())
    };
    let mut available = programs.iter().filter(|(is_available, _)| *is_available);
    available.any(|(_, words)| feed(words) == Some(true))
}
