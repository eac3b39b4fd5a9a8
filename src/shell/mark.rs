//! Finding marks, and the few modes that matter to input, in a terminal's bytes.
//!
//! This looks for byte patterns and keeps no terminal state, so that a program which leaves an
//! escape sequence open cannot hide the mark after it.

const ESCAPE: u8 = 0x1b;
/// A sequence longer than this is not one of ours.
pub const MAX_LEN: usize = 192;
/// fish counts in floating point, which is exact up to here.
const MAX_SEQ: u64 = 1 << 53;

/// What a mark says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark<'a> {
    /// The shell is about to prompt. The letters say what it can do.
    Prompt(&'a str),
    /// It prompts for the rest of an unfinished command.
    Continuation,
    Start,
    End(i32),
    /// A shell without hooks is ready for a script.
    TypedReady,
    TypedStart,
    TypedEnd(i32),
    /// The pane's program has exited.
    Exit(i32),
    /// Some output before this point was not recorded.
    Gap,
    /// The log was cut short, and has lost everything from the stamp's subject up to this point.
    Lost,
    /// The command that is about to end has left output on its way.
    Late,
}

/// The `pm=TOKEN.SEQ.SUBJECT` field of our own marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp<'a> {
    pub token: &'a str,
    pub seq: u64,
    /// The command's id, or in a prompt the shell's pid.
    pub subject: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Sequence<'a> {
    Mark(Mark<'a>, Option<Stamp<'a>>),
    /// Private modes, separated by `;`, and whether they were set.
    Modes(&'a str, bool),
    Reset,
}

enum Parsed<'a> {
    Whole(Sequence<'a>, usize),
    Incomplete,
    Other,
}

pub fn exit_mark(token: &str, code: i32) -> String {
    format!("\x1b]7779;exit;{code};pm={token}.0.0\x07")
}

pub fn gap_mark(token: &str) -> String {
    format!("\x1b]7779;gap;pm={token}.0.0\x07")
}

pub fn lost_mark(token: &str, from: u64) -> String {
    format!("\x1b]7779;lost;pm={token}.0.{from}\x07")
}

pub fn late_mark(token: &str) -> String {
    format!("\x1b]7779;late;pm={token}.0.0\x07")
}

pub fn end_mark(token: &str, seq: u64, id: u64, code: i32) -> String {
    format!("\x1b]133;D;{code};pm={token}.{seq}.{id}\x07")
}

/// Reports each sequence with its span. Returns where an incomplete one at the end starts.
pub fn scan<'a>(bytes: &'a [u8], mut found: impl FnMut(Sequence<'a>, usize, usize)) -> usize {
    for start in memchr::memchr_iter(ESCAPE, bytes) {
        let candidate = &bytes[start..bytes.len().min(start + MAX_LEN)];
        match parse(candidate) {
            Parsed::Whole(sequence, len) => found(sequence, start, start + len),
            Parsed::Incomplete if candidate.len() < MAX_LEN => return start,
            Parsed::Incomplete | Parsed::Other => {}
        }
    }
    bytes.len()
}

fn parse(bytes: &[u8]) -> Parsed<'_> {
    match bytes {
        [_] | [_, b'['] => Parsed::Incomplete,
        [_, b'c', ..] => Parsed::Whole(Sequence::Reset, 2),
        [_, b'[', b'?', rest @ ..] => {
            let len = rest
                .iter()
                .take_while(|b| b.is_ascii_digit() || **b == b';')
                .count();
            match (rest.get(len), str::from_utf8(&rest[..len])) {
                (None, _) => Parsed::Incomplete,
                (Some(end @ (b'h' | b'l')), Ok(modes)) => {
                    Parsed::Whole(Sequence::Modes(modes, *end == b'h'), len + 4)
                }
                _ => Parsed::Other,
            }
        }
        [_, b']', rest @ ..] => {
            let len = rest.iter().take_while(|b| !b.is_ascii_control()).count();
            let terminator = match rest[len..] {
                [] | [ESCAPE] => return Parsed::Incomplete,
                [0x07, ..] => 1,
                [ESCAPE, b'\\', ..] => 2,
                _ => return Parsed::Other,
            };
            let mark = str::from_utf8(&rest[..len]).ok().and_then(parse_mark);
            mark.map_or(Parsed::Other, |mark| {
                Parsed::Whole(mark, 2 + len + terminator)
            })
        }
        _ => Parsed::Other,
    }
}

fn parse_mark(payload: &str) -> Option<Sequence<'_>> {
    let mut fields = payload.split(';');
    let (family, kind) = (fields.next()?, fields.next()?);
    let code = fields
        .clone()
        .next()
        .and_then(|code| code.parse().ok())
        .unwrap_or(-1);
    let stamp = fields.find_map(|field| {
        let mut parts = field.strip_prefix("pm=")?.split('.');
        Some(Stamp {
            token: parts.next()?,
            seq: parts.next()?.parse().ok().filter(|seq| *seq < MAX_SEQ)?,
            subject: parts.next()?.parse().ok()?,
        })
    });
    let mark = match (family, kind) {
        ("133", "A") => Mark::Prompt(fields.next().unwrap_or_default()),
        ("133", "P") if stamp.is_some() => Mark::Continuation,
        ("133", "C") => Mark::Start,
        ("133", "D") => Mark::End(code),
        ("7779", "ready") => Mark::TypedReady,
        ("7779", "begin") => Mark::TypedStart,
        ("7779", "p") => Mark::TypedEnd(code),
        ("7779", "exit") if stamp.is_some() => Mark::Exit(code),
        ("7779", "gap") => Mark::Gap,
        ("7779", "lost") => Mark::Lost,
        ("7779", "late") => Mark::Late,
        _ => return None,
    };
    Some(Sequence::Mark(mark, stamp))
}
