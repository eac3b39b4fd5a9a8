//! Following a program's reply to one line of input.
//!
//! A question is normally believed only after some silence, because a program also reads between the
//! lines of a burst. After a single line there is no burst: when the same prompt is back and the
//! program is reading again, the turn is over.

use std::time::Duration;

use super::Pane;
use super::evidence::line_at;
use crate::core::Recording;
use crate::journal::Event;
use crate::model::Result;

/// A longer reply, or a slower one, is left to the usual silence. That bounds the extra probes.
const MAX_REPLY: u64 = 64 << 10;
const MAX_DELAY: Duration = Duration::from_secs(1);
/// A program prints its prompt about this long before it reads.
const READ_DELAY: Duration = Duration::from_micros(300);

impl Pane {
    /// The latest input, if it was one line for a job, and little has been printed since.
    fn entered_line(&self) -> Option<(&Recording, &Event)> {
        let recording = self.recording()?;
        let sent = recording.index.sent.as_ref()?;
        let is_latest = recording.progress().phase_at <= sent.offset;
        let is_short = recording.position().saturating_sub(sent.offset) <= MAX_REPLY;
        (sent.one_line && is_latest && is_short).then_some((recording, sent))
    }

    /// Whether the job has got past the end of that line.
    pub(super) fn has_reply(&self) -> bool {
        self.entered_line()
            .is_some_and(|(recording, sent)| recording.has_new_line(sent.offset).unwrap_or(false))
    }

    /// Whether that line was entered at a prompt like `line`. Prompts may count, as IPython's does.
    pub(super) fn is_answered_prompt(&self, line: &str) -> Result<bool> {
        let Some((recording, sent)) = self.entered_line().filter(|_| self.has_reply()) else {
            return Ok(false);
        };
        let without_digits = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
        let (before, now) = (
            without_digits(&line_at(recording, sent.offset)?),
            without_digits(line),
        );
        // An earlier call may have typed the text, and this one only the Enter.
        Ok(!now.is_empty() && (before == now || before.starts_with(&format!("{now} "))))
    }

    /// While a quick reply is expected, asks to be woken by it, and says how soon to probe again.
    pub(super) fn await_reply(&self) -> Option<Duration> {
        self.entered_line()
            .filter(|(_, sent)| sent.age() < MAX_DELAY)?;
        self.wake_on_output();
        self.has_reply().then(|| READ_DELAY.max(self.quiet() / 2))
    }
}
