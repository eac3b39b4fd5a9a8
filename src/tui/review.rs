//! The review of a task: its patch in a pager, with a list of the files and where each begins.

use std::fmt::Write as _;

use crate::task::FileChange;
use crate::text::one_line;
use crate::tui::{Item, Pager};

pub struct Review {
    pub item: Item,
    pub shown: Reviewed,
    pub files: Vec<FileChange>,
    /// The patch as git gave it, for copying.
    pub patch: String,
}

/// Names exactly the work that a review shows.
#[derive(Clone)]
pub struct Reviewed {
    pub diff_hash: String,
    /// The patch was too long, and only its end is shown.
    pub is_cut: bool,
}

impl Review {
    /// `warnings` say what the patch does not show.
    pub fn into_pager(self, warnings: &[String]) -> Pager {
        let (mut text, starts) = coloured(&self.patch, &self.files, self.shown.is_cut);
        for warning in warnings {
            let _ = write!(text, "\n\x1b[33m{}\x1b[m", one_line(warning));
        }
        let mut pager = Pager::new(format!("Review {}", self.item.title), &text);
        (pager.sections, pager.review) = (starts, Some(self));
        pager
    }
}

/// The patch with colours and a heading for each file, and the line at which each file begins. A
/// file's own control characters are shown, so that none can hide a change.
fn coloured(patch: &str, files: &[FileChange], is_cut: bool) -> (String, Vec<usize>) {
    // A file that has changed its type has the same header twice.
    let mut headers = Vec::from_iter(patch.lines().filter(|line| line.starts_with("diff ")));
    headers.dedup();
    let mut starts = vec![0; files.len().saturating_sub(headers.len())];
    let mut lines =
        Vec::from_iter(is_cut.then(|| ("33", "… the start of the patch is left out".into())));
    let (mut header, mut is_in_hunk) = ("", is_cut);
    for line in patch.lines() {
        if line.starts_with("diff ") {
            is_in_hunk = false;
            if std::mem::replace(&mut header, line) != line {
                lines.extend((!lines.is_empty()).then(|| ("0", String::new())));
                let path = files.get(starts.len()).map_or(line, |file| &file.path);
                starts.push(lines.len());
                lines.push(("1;34", format!("━━ {}", one_line(path))));
            }
            continue;
        }
        is_in_hunk |= line.starts_with("@@");
        let repeats_heading = ["index ", "--- ", "+++ "]
            .iter()
            .any(|start| line.starts_with(start));
        let colour = match line.bytes().next() {
            _ if !is_in_hunk && repeats_heading => continue,
            _ if !is_in_hunk => "90",
            Some(b'@') => "36",
            Some(b'+') => "32",
            Some(b'-') => "31",
            _ => "0",
        };
        lines.push((
            colour,
            line.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}"),
        ));
    }
    let mut text = String::new();
    for (colour, line) in lines {
        let _ = writeln!(text, "\x1b[{colour}m{line}\x1b[m");
    }
    (text, starts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_begins_at_its_heading_even_in_a_patch_that_was_cut() {
        let files = ["a", "link", "c"].map(|path| FileChange {
            path: path.into(),
            ..FileChange::default()
        });
        let link =
            "diff --git a/link b/link\nindex 1..2\n--- a/link\n@@ -1 +0,0 @@\n--- a comment\n";
        let patch = format!("+end of a\n{link}{link}diff --git a/c b/c\nold mode 100644\n");
        let (text, starts) = coloured(&patch, &files, true);
        let lines = Vec::from_iter(text.lines());
        assert_eq!(starts, [0, 3, 9]);
        assert!(
            lines[3].contains("━━ link") && lines[9].contains("━━ c"),
            "{text}"
        );
        assert_eq!(text.matches("--- a comment").count(), 2);
    }
}
