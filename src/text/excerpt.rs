//! Keeps the head and the tail of a text of any length, within a budget.

use super::Sink;

/// The line that marks omitted text.
const GAP: &str = "…";
/// The buffer may grow to this size before its middle is discarded.
const TRIM_THRESHOLD: usize = 256 << 10;

/// How much of a text to keep.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// `None` asks for a tail alone, with no line to mark the gap.
    pub head: Option<usize>,
    pub tail: usize,
    pub bytes: usize,
}

impl Limits {
    /// The first `head` lines and the last `tail`.
    pub const fn ends(head: usize, tail: usize, bytes: usize) -> Self {
        let head = Some(head);
        Self { head, tail, bytes }
    }

    /// Every line that fits in `bytes`.
    pub const fn whole(bytes: usize) -> Self {
        Self::tail(usize::MAX, bytes)
    }

    /// The last `lines` lines.
    pub const fn tail(lines: usize, bytes: usize) -> Self {
        Self {
            head: None,
            tail: lines,
            bytes,
        }
    }

    fn lines(self) -> usize {
        self.head.unwrap_or(0).saturating_add(self.tail)
    }
}

/// What was kept, and how much was not.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Cut {
    pub text: String,
    pub omitted_lines: u64,
    /// Zero unless the limit on bytes, and not only the limit on lines, cut something.
    pub omitted_bytes: u64,
    /// Raw bytes of the text that its journal no longer has.
    pub dropped_bytes: u64,
}

/// A sink that drops blank lines at both ends and applies [`Limits`] to the rest.
pub struct Excerpt {
    limits: Limits,
    /// The start of the text, once `end` no longer holds it.
    start: Option<String>,
    end: String,
    trim_at: usize,
    newlines: u64,
    bytes: u64,
    /// White space that is kept only if text follows it.
    blank: String,
    in_text: bool,
}

impl Excerpt {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            start: None,
            end: String::new(),
            trim_at: TRIM_THRESHOLD,
            newlines: 0,
            bytes: 0,
            blank: String::new(),
            in_text: false,
        }
    }

    /// Applies `limits` to a text that is already whole.
    pub fn of(text: &str, limits: Limits) -> Cut {
        let mut excerpt = Self::new(limits);
        for line in text.split('\n') {
            excerpt.text(line);
            excerpt.end_line();
        }
        excerpt.finish()
    }

    fn push_blank(&mut self) {
        let line_start = self.blank.rfind('\n').map_or(0, |newline| newline + 1);
        let blank = &self.blank[if self.bytes == 0 { line_start } else { 0 }..];
        self.newlines += blank.bytes().filter(|byte| *byte == b'\n').count() as u64;
        self.bytes += blank.len() as u64;
        self.end.push_str(blank);
        self.blank.clear();
    }

    fn trim(&mut self) {
        // One character over the budget is kept, so that `finish` sees that it was exceeded.
        let (lines, bytes) = (self.limits.lines(), self.limits.bytes.saturating_add(4));
        let dropped = self.end.len() - last_bytes(last_lines(&self.end, lines), bytes).len();
        if dropped > 0 {
            let start = || first_bytes(first_lines(&self.end, lines), bytes).to_owned();
            self.start = self.start.take().or_else(|| Some(start()));
            self.end.drain(..dropped);
        }
        self.trim_at = TRIM_THRESHOLD.max(self.end.len() * 2);
    }

    /// Keeps fewer lines than were first asked for.
    pub fn narrowed(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub fn finish(self) -> Cut {
        let Limits { head, tail, bytes } = self.limits;
        let total = self.newlines + u64::from(self.bytes > 0);
        let all_lines = total <= self.limits.lines() as u64;
        if all_lines && self.bytes <= bytes as u64 {
            return Cut {
                text: self.end,
                ..Cut::default()
            };
        }
        let start = self.start.as_deref().unwrap_or(&self.end);
        let (front, back) = match head {
            _ if all_lines => (Some(start), Some(self.end.as_str())),
            _ => (
                head.filter(|n| *n > 0).map(|n| first_lines(start, n)),
                (tail > 0).then(|| last_lines(&self.end, tail)),
            ),
        };
        let gap = (all_lines || head.is_some()).then_some(GAP);
        let parts = |front, back| [front, gap, back].into_iter().flatten().collect::<Vec<_>>();
        let len = |part: Option<&str>| part.map_or(0, str::len);
        let overhead = parts(front.map(|_| ""), back.map(|_| "")).join("\n").len();
        let fits = !all_lines && len(front) + len(back) + overhead <= bytes;
        // Each end gets half of the room, and whatever the other does not need.
        let room = bytes.saturating_sub(overhead);
        let front = front.map(|f| first_bytes(f, (room / 2).max(room.saturating_sub(len(back)))));
        let back = back.map(|b| last_bytes(b, room - len(front)));
        let kept = [front, back].into_iter().flatten();
        let kept_lines: usize = kept.map(|part| part.split('\n').count()).sum();
        let omitted_bytes = self.bytes.saturating_sub((len(front) + len(back)) as u64);
        let text = (overhead <= bytes).then(|| parts(front, back).join("\n"));
        Cut {
            text: text.unwrap_or_default(),
            omitted_lines: total.saturating_sub(kept_lines as u64),
            omitted_bytes: if fits { 0 } else { omitted_bytes },
            dropped_bytes: 0,
        }
    }
}

impl Sink for Excerpt {
    fn text(&mut self, piece: &str) {
        self.in_text |= !piece.trim_ascii_start().is_empty();
        if self.in_text {
            self.push_blank();
            self.bytes += piece.len() as u64;
            self.end.push_str(piece);
        } else {
            self.blank.push_str(piece);
        }
        if self.blank.len() > TRIM_THRESHOLD {
            self.push_blank();
        }
        if self.end.len() > self.trim_at {
            self.trim();
        }
    }

    fn end_line(&mut self) {
        self.in_text = false;
        self.blank.push('\n');
    }
}

fn first_lines(text: &str, count: usize) -> &str {
    let mut newlines = memchr::memchr_iter(b'\n', text.as_bytes());
    let end = count.checked_sub(1).map_or(Some(0), |n| newlines.nth(n));
    &text[..end.unwrap_or(text.len())]
}

fn last_lines(text: &str, count: usize) -> &str {
    let Some(skipped) = count.checked_sub(1) else {
        return "";
    };
    let newline = memchr::memrchr_iter(b'\n', text.as_bytes()).nth(skipped);
    &text[newline.map_or(0, |newline| newline + 1)..]
}

fn first_bytes(text: &str, count: usize) -> &str {
    &text[..text.floor_char_boundary(count)]
}

fn last_bytes(text: &str, count: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(count))..]
}
