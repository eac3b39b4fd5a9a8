//! Decoders that each undo one encoding, wherever it occurs in a text. Any input is valid.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::{Captures, Regex};

type Decode = fn(&str) -> String;

pub const ALL: [(&str, Decode); 6] = [
    ("backslash escapes", backslashes),
    ("percent-encoding", percents),
    ("HTML entities", entities),
    ("terminal escapes", without_controls),
    ("base64", base64),
    ("hex", hex),
];

/// Random bytes rarely decode to readable text of this length.
const MIN_READABLE: usize = 8;

/// Replaces each match of `pattern`, unless `decode` makes nothing of it.
fn replaced(text: &str, pattern: &Option<Regex>, decode: fn(&str) -> Option<String>) -> String {
    let decode = |found: &Captures<'_>| decode(&found[0]).unwrap_or_else(|| found[0].into());
    let replace = |pattern: &Regex| pattern.replace_all(text, decode).into_owned();
    pattern.as_ref().map(replace).unwrap_or_default()
}

/// JSON's escapes, and those of shells and C.
fn backslashes(text: &str) -> String {
    static ESCAPE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(\\u[[:xdigit:]]{4})+|(\\x[[:xdigit:]]{2})+|(\\[0-3][0-7]{2})+|\\.").ok()
    });
    replaced(text, &ESCAPE, |run| {
        let numbers = |radix| {
            let digits = run.split(['\\', 'u', 'x']);
            digits.filter_map(move |digits| u16::from_str_radix(digits, radix).ok())
        };
        let bytes = |radix| Vec::from_iter(numbers(radix).map(|byte| byte as u8));
        Some(match run.as_bytes()[1..] {
            [b'u', _, ..] => String::from_utf16_lossy(&Vec::from_iter(numbers(16))),
            [b'x', _, ..] => String::from_utf8_lossy(&bytes(16)).into(),
            [b'0'..=b'3', _, ..] => String::from_utf8_lossy(&bytes(8)).into(),
            [b'n' | b'r'] => "\n".into(),
            [b't' | b'b' | b'f' | b'0'] => " ".into(),
            [b'e'] => "\x1b".into(),
            _ => run[1..].into(),
        })
    })
}

fn percents(text: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(text);
    decoded.decode_utf8_lossy().into()
}

fn entities(text: &str) -> String {
    static ENTITY: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("&#[xX]?[[:xdigit:]]+;|&sol;|&amp;").ok());
    replaced(text, &ENTITY, |entity| {
        let code = match entity.trim_matches(['&', '#', ';']) {
            "sol" => u32::from('/'),
            "amp" => u32::from('&'),
            number => match number.strip_prefix(['x', 'X']) {
                Some(digits) => u32::from_str_radix(digits, 16).ok()?,
                None => number.parse().ok()?,
            },
        };
        char::from_u32(code).map(String::from)
    })
}

/// Replaces each escape with a line break, which the search joins over. Colours may start in the
/// middle of a word, as grep's do.
fn without_controls(text: &str) -> String {
    static CONTROL: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\(B|[\x00\r]").ok());
    replaced(text, &CONTROL, |_| Some("\n".into()))
}

/// Decodes either alphabet of base64, wrapped or not, from any offset in a word.
fn base64(text: &str) -> String {
    let is_digit = |c: char| c.is_ascii_alphanumeric() || "+/-_".contains(c);
    decoded_runs(text, is_digit, 4, |run| {
        let run = run.replace('-', "+").replace('_', "/");
        // Zero bits fill the last group, whatever is left of it.
        let filler = &"AAA"[..run.len().next_multiple_of(4) - run.len()];
        let decoded = STANDARD_NO_PAD.decode(format!("{run}{filler}"));
        let mut bytes = decoded.unwrap_or_default();
        bytes.truncate(run.len() * 3 / 4);
        bytes
    })
}

/// As `xxd -p` and `od -An -tx1` print it.
fn hex(text: &str) -> String {
    let is_digit = |c: char| c.is_ascii_hexdigit();
    decoded_runs(&text.replace(' ', ""), is_digit, 2, |run| {
        let pair = |at| u8::from_str_radix(run.get(at..at + 2)?, 16).ok();
        (0..run.len()).step_by(2).filter_map(pair).collect()
    })
}

/// Decodes each run of digits from every offset within a group, and returns the readable parts.
fn decoded_runs(
    text: &str,
    is_digit: fn(char) -> bool,
    group: usize,
    decode: fn(&str) -> Vec<u8>,
) -> String {
    let unwrapped = text.contains('\n').then(|| text.replace(['\r', '\n'], ""));
    let texts = [text].into_iter().chain(unwrapped.as_deref());
    let mut readable = String::new();
    for run in texts.flat_map(|text| text.split(|c| !is_digit(c))) {
        for offset in (0..group).filter(|offset| offset + 4 <= run.len()) {
            let bytes = decode(&run[offset..]);
            let decoded = String::from_utf8_lossy(&bytes);
            let is_noise = |c: char| {
                c == char::REPLACEMENT_CHARACTER || (c.is_control() && !"\t\n\r\x1b".contains(c))
            };
            for part in decoded.split(is_noise) {
                if part.len() >= MIN_READABLE.min(bytes.len()) {
                    // Not a line break, across which the parts would be joined.
                    readable.extend([part, "|"]);
                }
            }
        }
    }
    readable
}
