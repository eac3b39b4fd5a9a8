//! Feeding a terminal's bytes to its [`Progress`].

use super::mark::{self, Sequence};
use super::progress::{Modes, Notice, Phase, Progress};

/// Keeps a [`Progress`] up to date with bytes in any chunking.
#[derive(Clone, Debug)]
pub struct Tracker {
    /// Without one, every mark is believed, as it has to be for pairmux 0.5.2's.
    token: Option<String>,
    pub progress: Progress,
    /// The start of a sequence that the next bytes may complete.
    carry: Vec<u8>,
}

impl Tracker {
    pub fn new(token: Option<String>, progress: Progress) -> Self {
        Self {
            token,
            progress,
            carry: Vec::new(),
        }
    }

    /// Believes every mark from `offset` on, where a shell is at its prompt.
    pub fn trusting_all_marks(offset: u64) -> Self {
        let mut progress = Progress::default();
        progress.scanned = offset;
        progress.enter(Phase::Prompt, offset);
        Self::new(None, progress)
    }

    /// The offset of the next byte to feed.
    pub fn position(&self) -> u64 {
        self.progress.scanned + self.carry.len() as u64
    }

    /// Goes on at another offset, as when the log was changed behind our back.
    pub fn seek(&mut self, offset: u64) {
        self.carry.clear();
        self.progress.scanned = offset;
    }

    pub fn feed(&mut self, mut bytes: &[u8], time: i64, mut notify: impl FnMut(Notice)) {
        // Joining only a sequence's worth to the carry spares copying the whole chunk.
        while !self.carry.is_empty() && !bytes.is_empty() {
            let (more, rest) = bytes.split_at(bytes.len().min(mark::MAX_LEN));
            let joined = [&self.carry, more].concat();
            self.scan(&joined, time, &mut notify);
            bytes = rest;
        }
        if !bytes.is_empty() {
            self.scan(bytes, time, &mut notify);
        }
    }

    fn scan(&mut self, bytes: &[u8], time: i64, notify: &mut impl FnMut(Notice)) {
        let (progress, token) = (&mut self.progress, self.token.as_deref());
        let base = progress.scanned;
        let whole = mark::scan(bytes, |sequence, start, end| {
            let span = base + start as u64..base + end as u64;
            match sequence {
                Sequence::Modes(modes, on) => progress.set_modes(modes, on, span.start),
                Sequence::Reset => progress.modes = Modes::default(),
                Sequence::Mark(mark, stamp) => {
                    let stamp = stamp.filter(|stamp| Some(stamp.token) == token);
                    if stamp.is_some() || token.is_none() {
                        progress.apply(mark, stamp, span, time).map(&mut *notify);
                    }
                }
            }
        });
        progress.scanned += whole as u64;
        self.carry.clear();
        self.carry.extend_from_slice(&bytes[whole..]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shell::Execution;

    /// `<` and `>` stand for the start and the end of a mark.
    fn marks(text: &str) -> Vec<u8> {
        text.replace('<', "\x1b]").replace('>', "\x07").into_bytes()
    }

    fn track(token: Option<&str>, bytes: &[u8], chunk: usize) -> (Progress, Vec<(u64, i32)>) {
        let mut tracker = Tracker::new(token.map(Into::into), Progress::default());
        let mut ended = Vec::new();
        for piece in bytes.chunks(chunk) {
            tracker.feed(piece, 0, |notice| {
                if let Notice::Ended(Execution {
                    id, end: Some(end), ..
                }) = notice
                {
                    ended.push((id, end.code));
                }
            });
        }
        (tracker.progress, ended)
    }

    const FIRST: &str =
        "<133;A;pm=t.1.9;ksn>$ <133;C;pm=t.2.1>one<133;D;3;pm=t.2.1><133;A;pm=t.3.9;ks>";

    #[test]
    fn imitations_and_replays_end_nothing() {
        let forged = "<133;D;0><7779;p;0><133;D;0;pm=other.9.2><133;A>";
        let bytes = marks(&format!(
            "{FIRST}<133;C;pm=t.4.2>{forged}{FIRST}<133;C;pm=t.4.2>"
        ));
        let (progress, ended) = track(Some("t"), &bytes, 4096);
        assert_eq!((progress.phase, ended), (Phase::Command, vec![(1, 3)]));
    }

    #[test]
    fn a_count_that_no_shell_could_reach_is_ignored() {
        let bytes = marks(&format!("{FIRST}<133;C;pm=t.{}.1>", u64::MAX));
        assert_eq!(track(Some("t"), &bytes, 4096).0.next_epoch(), 10_003);
    }

    #[test]
    fn a_bare_enter_ends_nothing() {
        let bytes = marks(&format!("{FIRST}\r\n<133;D;3;pm=t.3.0><133;A;pm=t.4.9;ks>"));
        assert_eq!(track(Some("t"), &bytes, 4096).1, [(1, 3)]);
    }

    #[test]
    fn an_open_sequence_hides_no_mark() {
        let bytes = marks(&format!("\x1bPdata<0;title{FIRST}"));
        assert_eq!(track(Some("t"), &bytes, 4096).1, [(1, 3)]);
    }

    #[test]
    fn without_a_token_any_mark_counts() {
        let bytes = marks("<133;A><133;C;x=y\x1b\\<133;D;7><133;A><7779;p;5><133;D>");
        assert_eq!(track(None, &bytes, 4096).1, [(0, 7), (0, 5)]);
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn chunking_changes_nothing(
            pieces in prop::collection::vec(
                "<133;[ACDP];[0-9];pm=t\\.[0-9]\\.[0-2]>?|\x1b\\[\\?(1|1049|2004)[hl]|[<>\x1b\\\\x]|x{190}",
                0..40,
            ),
            chunk in 1..300usize,
        ) {
            let bytes = marks(&pieces.concat());
            prop_assert_eq!(track(Some("t"), &bytes, chunk), track(Some("t"), &bytes, usize::MAX));
        }
    }
}
