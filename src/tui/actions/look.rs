//! Texts for the pager, and for the clipboard.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use crate::commands::Request;
use crate::commands::mux::MuxCapture;
use crate::commands::task::TaskDiff;
use crate::reply::OutputText;
use crate::tmux::Tmux;
use crate::tui::command::{CLICKS, GROUPS, MOTIONS};
use crate::tui::item::{Item, State};
use crate::tui::job::{Done, Job, logged};
use crate::tui::pager::Pager;
use crate::tui::theme::Tone;

/// A pager wraps and searches this much between two keys.
const MAX_BYTES: usize = 4 << 20;

fn page(kind: &str, item: &Item, reply: &OutputText, text: &str) -> Pager {
    let cut = reply
        .truncated
        .as_ref()
        .map(|cut| format!("\n\x1b[0;33m{cut}"));
    Pager::new(
        format!("{kind} · {}", item.title),
        &format!("{text}{}", cut.unwrap_or_default()),
    )
}

/// tmux's scrollback, which has colours, or the journal once the pane has gone.
pub fn history(item: &Item) -> Job {
    let Some(pane) = item.pane.clone() else {
        return journal(item);
    };
    let read = Job::on(item, "reading", move |aim| {
        let capture = MuxCapture {
            target: pane.to_string(),
            lines: Some(u32::MAX),
            ansi: true,
            max_bytes: Some(MAX_BYTES),
            generation: aim.item.generation.clone(),
        };
        let reply = capture.execute(&aim.layer)?.body.text;
        Ok(Done::Page(
            page("History", aim.item, &reply, &reply.output)
                .newest_last()
                .into(),
        ))
    });
    read.looking()
}

pub fn journal(item: &Item) -> Job {
    let read = Job::on(item, "reading", |aim| {
        let reply = logged(&aim.context, aim.item, MAX_BYTES)?;
        Ok(Done::Page(
            page("Journal", aim.item, &reply, &reply.output)
                .newest_last()
                .into(),
        ))
    });
    read.looking()
}

pub fn diff(item: &Item) -> Job {
    let read = Job::on(item, "comparing", |aim| {
        let diff = TaskDiff {
            branch: aim.branch(),
            max_bytes: Some(MAX_BYTES),
        };
        let reply = diff.execute(&aim.context)?.body.patch;
        if reply.output.is_empty() {
            return Ok(Done::Said(format!(
                "{} has changed nothing",
                aim.item.title
            )));
        }
        Ok(Done::Page(
            page("Diff", aim.item, &reply, &coloured(&reply.output)).into(),
        ))
    });
    read.looking()
}

/// A patch with colours. A file's own control characters are shown, so that none can hide a change.
pub fn coloured(patch: &str) -> String {
    let (mut text, mut is_in_hunk) = (String::new(), false);
    for line in patch.lines() {
        let (is_file, is_hunk) = (line.starts_with("diff "), line.starts_with("@@"));
        is_in_hunk = (is_in_hunk || is_hunk) && !is_file;
        let colour = match line.bytes().next() {
            _ if is_file => "1;34",
            _ if is_hunk => "36",
            _ if !is_in_hunk => "90",
            Some(b'+') => "32",
            Some(b'-') => "31",
            _ => "0",
        };
        let gap = if is_file && !text.is_empty() {
            "\n"
        } else {
            ""
        };
        let visible = line.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
        let _ = writeln!(text, "{gap}\x1b[{colour}m{visible}\x1b[m");
    }
    text
}

/// In as many columns as `width` has room for.
pub fn help(width: u16) -> Pager {
    const COLUMN: usize = 40;
    let block = |heading: &str, entries: Vec<(Tone, &str, &str)>| {
        let rest = COLUMN - 7;
        let entry = |(tone, key, text): (Tone, &str, &str)| {
            // The first tones have the numbers of a terminal's colours, and 8 is its grey.
            let colour = (tone as u8).min(8);
            format!("\x1b[1;38;5;{colour}m{key:>5}\x1b[m  {text:rest$}")
        };
        let heading = format!("\x1b[1m{heading:COLUMN$}\x1b[m");
        let lines = std::iter::once(heading).chain(entries.into_iter().map(entry));
        Vec::from_iter(lines.chain([" ".repeat(COLUMN)]))
    };
    let key = |(key, text)| (Tone::Accent, key, text);
    let [step_in, look, change, rest] = GROUPS.map(|(heading, entries)| {
        block(
            heading,
            entries
                .iter()
                .map(|entry| key((entry.1, entry.3)))
                .collect(),
        )
    });
    let states = State::LEGEND.map(|(state, text)| (state.tone(), state.glyph(0), text));
    let marks = [
        (Tone::Branch, "↑2 ±", "Commits, and uncommitted work"),
        (Tone::Accent, "✎", "Notes that are still unread"),
    ];
    let blocks = [
        step_in,
        look,
        block("Move", MOTIONS.map(key).into()),
        change,
        rest,
        block("Mouse", CLICKS.map(key).into()),
        block("Marks", states.into_iter().chain(marks).collect()),
    ];
    let cuts: &[usize] = match usize::from(width.saturating_sub(4)) / COLUMN {
        0 | 1 => &[0, 7],
        2 => &[0, 4, 7],
        _ => &[0, 3, 5, 7],
    };
    let columns = Vec::from_iter(cuts.windows(2).map(|cut| blocks[cut[0]..cut[1]].concat()));
    let (height, blank) = (
        columns.iter().map(Vec::len).max().unwrap_or(0),
        " ".repeat(COLUMN),
    );
    let row =
        |at: usize| String::from_iter(columns.iter().map(|c| c.get(at).unwrap_or(&blank).as_str()));
    Pager::new("Help", &Vec::from_iter((0..height).map(row)).join("\n"))
}

/// The ways to a clipboard besides the terminal's own: the tmux that we run `inside`, and a program.
pub fn copy(text: String, inside: Option<Tmux>) -> Job {
    let copy = Job::new("copying", move |_| {
        let through_terminal = inside.map_or(Ok(true), |tmux| tmux.copy(&text))?;
        let place = match through_program(&text) || through_terminal {
            true => "the clipboard",
            false => "tmux's paste buffer",
        };
        Ok(Done::Said(match text.lines().count() {
            1 => format!("sent 1 line to {place}"),
            lines => format!("sent {lines} lines to {place}"),
        }))
    });
    copy.looking()
}

/// Returns whether the desktop has a program for it, and that has taken the text.
fn through_program(text: &str) -> bool {
    let has = |variable| std::env::var_os(variable).is_some();
    let programs: [(bool, &[&str]); 3] = [
        (cfg!(target_os = "macos"), &["pbcopy"]),
        (has("WAYLAND_DISPLAY"), &["wl-copy"]),
        (has("DISPLAY"), &["xclip", "-selection", "clipboard"]),
    ];
    let feed = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).stdin(Stdio::piped());
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let fed = child
            .stdin
            .take()
            .map(|mut input| input.write_all(text.as_bytes()));
        Some(child.wait().ok()?.success() && fed?.is_ok())
    };
    programs
        .iter()
        .any(|(fits, words)| *fits && feed(words) == Some(true))
}
