//! The plain-text form of a reply.

use std::fmt;

use super::error::ErrorCode;
use super::palette::Tone;
use super::pane::Truncated;
use super::{Palette, Status};
use crate::core::{Row, dropped_notice};
use crate::journal::{Ended, Mode};
use crate::model::{Error, Hint};
use crate::text::defused;
use crate::text::{one_line, table};

/// The parts of a reply's body that its plain form shows, in the order in which it shows them.
#[derive(Default)]
pub struct Plain<'a> {
    pub terminal: Option<&'a str>,
    pub mode: Mode,
    pub exit_code: Option<i32>,
    pub duration_ms: Option<u64>,
    pub rows: &'a [Row],
    /// Prose or a table, for members that have no place of their own here.
    pub summary: String,
    pub output: &'a str,
    /// The caller asked for the output's colours, and tmux wrote their escape sequences.
    pub is_styled: bool,
    pub notes: &'a [String],
    pub truncated: Option<&'a Truncated>,
}

impl Plain<'_> {
    pub fn summary(summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            ..Self::default()
        }
    }

    /// This text as one section of another reply's summary.
    pub fn section(&self, status: Status) -> String {
        self.write(status, None, &[], Palette::Plain)
    }

    pub(super) fn write(
        &self,
        status: Status,
        error: Option<&Error>,
        next: &[Hint],
        palette: Palette,
    ) -> String {
        let mut lines = vec![self.first_line(status, error, palette)];
        lines.extend(error.map(|error| defused(&error.message).into()));
        lines.extend(self.row_lines(palette));
        // In a pipe or a file, the output has to be exact: it may be a patch.
        let is_exact = palette == Palette::Plain || self.is_styled;
        let output = if is_exact {
            self.output.into()
        } else {
            defused(self.output)
        };
        let texts = [defused(&self.summary), output]
            .into_iter()
            .filter(|text| !text.is_empty());
        lines.extend(texts.map(|text| text.strip_suffix('\n').unwrap_or(&text).into()));
        lines.extend(titled(
            palette.paint(Tone::Attention, "notes from human:"),
            self.notes,
        ));
        lines.extend(
            self.truncated
                .map(|truncated| palette.paint(Tone::Faint, truncated)),
        );
        lines.extend(titled(palette.paint(Tone::Faint, "next:"), next));
        lines.join("\n") + "\n"
    }

    fn first_line(&self, status: Status, error: Option<&Error>, palette: Palette) -> String {
        let tone = Tone::of(status, self.exit_code);
        let mode = (self.mode != Mode::Unknown).then(|| format!("mode={}", self.mode));
        let fields = [
            Some(palette.paint(tone, status)),
            error.map(|error| palette.paint(tone, ErrorCode::from(error.kind))),
            self.terminal.map(|name| format!("terminal={name}")),
            mode.map(|mode| palette.paint(Tone::Faint, mode)),
            self.exit_code
                .map(|code| palette.paint(tone, format_args!("exit={code}"))),
            self.duration_ms
                .map(|ms| palette.paint(Tone::Faint, format_args!("duration={ms}ms"))),
        ];
        Vec::from_iter(fields.into_iter().flatten()).join("  ")
    }

    fn row_lines(&self, palette: Palette) -> Vec<String> {
        let header = ["NAME", "STATUS", "MODE", "CMD"].map(String::from);
        let lines = table(std::iter::once(header).chain(self.rows.iter().map(cells)));
        let Some((header, lines)) = lines.split_first().filter(|_| !self.rows.is_empty()) else {
            return Vec::new();
        };
        let painted = self.rows.iter().zip(lines).map(|(row, line)| {
            let (label, rest) = line.split_at(row.label().len());
            let status = palette.paint(Tone::of(row.status.into(), row.exit_code), row.status);
            format!(
                "  {label}{}",
                rest.replacen(&row.status.to_string(), &status, 1)
            )
        });
        std::iter::once(format!("  {}", palette.paint(Tone::Faint, header)))
            .chain(painted)
            .collect()
    }
}

impl fmt::Display for Truncated {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dropped_bytes > 0 {
            write!(out, "{}", dropped_notice(self.dropped_bytes))?;
            if self.omitted_lines + self.omitted_bytes == 0 {
                return Ok(());
            }
            writeln!(out)?;
        }
        match (self.omitted_lines, self.omitted_bytes) {
            (lines, 0) => write!(out, "… {lines} more line(s)"),
            (0, bytes) => write!(out, "… {bytes} earlier byte(s) omitted"),
            (lines, bytes) => write!(out, "… {lines} more line(s) plus {bytes} earlier byte(s)"),
        }?;
        write!(out, "; full: {}", self.get_full)
    }
}

fn titled(title: String, items: &[impl fmt::Display]) -> impl Iterator<Item = String> {
    let title = (!items.is_empty()).then_some(title);
    title.into_iter().chain(
        items
            .iter()
            .map(|item| format!("  {}", defused(&item.to_string()))),
    )
}

fn cells(row: &Row) -> [String; 4] {
    let lost = row
        .last_cmd
        .as_ref()
        .or(row.command.as_ref())
        .filter(|_| row.ended == Some(Ended::Lost));
    let command = row.current_cmd.as_ref().or(lost);
    let details = [
        Some(command.map_or("-".into(), |command| one_line(command))),
        row.agent.describe().map(|agent| format!("[{agent}]")),
        row.attention.unseen.then(|| "[unseen]".into()),
        row.lock_holder.map(|pid| format!("[lock:{pid}]")),
        (row.notes > 0).then(|| format!("[notes:{}]", row.notes)),
        row.child_socket.as_ref().map(|s| format!("[layer:{s}]")),
        row.exit_code.map(|code| format!("[exit:{code}]")),
        (row.ended == Some(Ended::Lost)).then(|| "[lost]".into()),
        row.last_activity.map(|time| format!("({time})")),
    ];
    let details: Vec<String> = details.into_iter().flatten().collect();
    let (status, mode) = (row.status.to_string(), row.mode.to_string());
    [row.label().to_owned(), status, mode, details.join("  ")]
}
