//! Whether a silent job is asking, when nothing shows what it waits for.
//!
//! That is always so on macOS, and on Linux for some processes of other users and of foreign panes.
//! The plainer the question, the less silence it needs.

use std::time::Duration;

use super::question::RAW_SETTLE;
use super::{JobEvidence, PromptKind, SETTLE, WORDING_SETTLE, wording};
use crate::shell::Dialect;
use crate::sys::Leaf;

/// Silence before the look of a line counts.
pub const SHAPE_SETTLE: Duration = Duration::from_millis(500);
/// Silence before any unfinished line does.
const INFERENCE_SETTLE: Duration = Duration::from_secs(10);
/// These read the files that they are given, or else their standard input, and nothing besides.
const FILTERS: [&str; 6] = ["cat", "head", "sort", "tail", "uniq", "wc"];

/// `worded` is the kind of question that the line's words make it.
pub(super) fn from_silence(seen: &JobEvidence, worded: Option<PromptKind>) -> Option<PromptKind> {
    let (needed, kind) = match silence_needed(seen, worded.is_some()) {
        _ if waits_elsewhere(seen) => return None,
        Some(needed) if seen.hides_input() => (needed, PromptKind::Secret),
        Some(needed) => (needed, worded.unwrap_or(seen.kind_by_mode())),
        None if is_parked(seen)
            && is_mid_line(seen)
            && !seen.is_server()
            && !seen.job.is_guarded =>
        {
            (INFERENCE_SETTLE, PromptKind::Inferred)
        }
        None => return None,
    };
    (seen.quiet >= needed).then_some(kind)
}

/// `None` if nothing suggests a question.
fn silence_needed(seen: &JobEvidence, is_worded: bool) -> Option<Duration> {
    if !is_parked(seen) {
        return (is_worded && seen.unfinished).then_some(WORDING_SETTLE);
    }
    let is_shaped = !seen.full_screen
        && (wording::is_request(&seen.line) || (is_mid_line(seen) && seen.is_prompt_shaped()));
    let is_drawn = seen.full_screen || seen.field.is_framed || is_mid_line(seen);
    let takes_keys = is_drawn && (seen.is_raw() || seen.hides_input());
    if (seen.repeats_prompt && is_mid_line(seen)) || seen.is_at_interpreter() {
        Some(SETTLE)
    } else if seen.unfinished && (is_shaped || is_worded) {
        Some(SHAPE_SETTLE)
    } else if seen.is_server() {
        None
    } else if is_shaped || takes_keys || has_familiar_reader(seen) {
        Some(SHAPE_SETTLE)
    } else if is_worded {
        Some(WORDING_SETTLE)
    } else {
        (seen.is_raw() && !wording::reports_progress(&seen.line)).then_some(RAW_SETTLE)
    }
}

fn is_parked(seen: &JobEvidence) -> bool {
    !seen.job.working && seen.mode.is_some()
}

fn is_mid_line(seen: &JobEvidence) -> bool {
    seen.unfinished && !wording::reports_progress(&seen.line)
}

/// Whether the job is waiting only for sleep(1), or for filters that read files.
fn waits_elsewhere(seen: &JobEvidence) -> bool {
    let is_occupied = |leaf: &Leaf| {
        leaf.has_tty_input && (leaf.name == "sleep" || (is_filter(leaf) && leaf.names_file))
    };
    !seen.job.leaves.is_empty() && seen.job.leaves.iter().all(is_occupied) && !seen.job.is_guarded
}

/// Whether a filter has the terminal as its input, or a shell sleeps with no child to wait for, as
/// it does in `read`.
fn has_familiar_reader(seen: &JobEvidence) -> bool {
    let mut leaves = seen.job.leaves.iter().filter(|leaf| leaf.has_tty_input);
    leaves.any(|leaf| match Dialect::of(leaf.name.as_ref()) {
        Some(_) => !wording::reports_progress(&seen.line),
        None => is_filter(leaf) && !leaf.names_file,
    })
}

fn is_filter(leaf: &Leaf) -> bool {
    FILTERS.contains(&leaf.name.as_str())
}

#[cfg(test)]
mod tests {
    use crate::status::PromptKind::{Inferred, Open, Raw, Secret};
    use crate::status::question::tests::verdict;
    use crate::sys::Reading;

    #[test]
    fn the_plainer_the_question_the_less_silence_it_needs() {
        for (line, traits, needed, kind) in [
            ("zorble ", "again", 50, Open),
            ("> ", "raw", 50, Open),
            ("Name: ", "", 500, Open),
            ("Use port 81? ", "server", 500, Open),
            ("What is your name?\n", "", 500, Open),
            ("Enter a name:\n", "", 500, Open),
            ("zorble ", "noecho", 500, Secret),
            ("zorble ", "raw", 500, Raw),
            ("~\n", "raw full", 500, Raw),
            ("Go? [y/N] ", "working", 800, Open),
            ("Press Enter\n", "", 800, Open),
            ("zorble\n", "raw", 2000, Raw),
            ("\n", "cat", 500, Open),
            ("\n", "bash", 500, Open),
            ("\n", "bash noecho", 500, Secret),
            ("Name: ", "sleep detached", 500, Open),
            ("zorble ", "", 10_000, Inferred),
        ] {
            assert_eq!(
                verdict(Reading::Unknown, line, needed - 1, traits),
                None,
                "{line}"
            );
            assert_eq!(
                verdict(Reading::Unknown, line, needed, traits),
                Some(kind),
                "{line}"
            );
        }
    }

    #[test]
    fn a_server_or_a_quiet_job_asks_nothing() {
        for (line, traits) in [
            ("press h + enter to show help\n", "server"),
            ("ready\n", "server raw"),
            ("downloading\n", "noecho"),
            ("Compiling... ", ""),
            ("Compiling... ", "noecho"),
            ("Downloading: ", ""),
            ("[===>    ] 40%", "raw"),
            ("[===>    ]", ""),
            ("Results:\n", ""),
            ("Name: ", "working"),
            ("zorble ", "guarded"),
            ("Go? [y/N] ", "sleep"),
            ("\n", "cat operand"),
            ("\n", "cat detached"),
            ("\n", "cat operand raw"),
            ("Linking... ", "bash"),
        ] {
            assert_eq!(
                verdict(Reading::Unknown, line, 60_000, traits),
                None,
                "{line}"
            );
        }
    }
}
