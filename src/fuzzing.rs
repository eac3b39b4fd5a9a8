//! Properties that each parser must have for any input. `.fuzz/` checks them with cargo-fuzz, and
//! the tests with seeded random bytes. Ordinary builds leave this module out.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

use crate::journal::{Event, Journal};
use crate::model::{Age, Key, Name, Size, Socket, Span};
use crate::recorder::protocol::{Decoded, RecorderRequest};
use crate::shell::{Progress, Tracker};
use crate::text::{Echo, Excerpt, Limits, Matcher, Renderer};

type FuzzTarget = fn(&[u8]);

const CHECKS: [(&str, FuzzTarget); 6] = [
    ("arguments", arguments),
    ("values", values),
    ("marks", marks),
    ("rendering", rendering),
    ("index", index),
    ("protocol", protocol),
];

/// Runs the check that `PAIRMUX_FUZZ` names, or else the one that the first byte picks.
pub fn any(data: &[u8]) {
    static NAMED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("PAIRMUX_FUZZ").ok());
    let Some((pick, data)) = data.split_first() else {
        return;
    };
    let named = CHECKS.iter().find(|c| Some(c.0) == NAMED.as_deref());
    let (_, check) = named.unwrap_or(&CHECKS[usize::from(*pick) % CHECKS.len()]);
    check(data);
}

fn arguments(data: &[u8]) {
    let words = data.split(|byte| *byte == 0).map(Vec::from);
    crate::cli::parse_only(words.map(OsString::from_vec).collect());
}

fn values(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    if let Ok(span) = text.parse::<Span>() {
        assert_eq!(span.to_string().parse().ok(), Some(span));
        span.doubled().deadline();
    }
    if let Ok(name) = text.parse::<Name>() {
        let child = Socket::default().child(&name);
        assert!(child.as_str().parse::<Socket>().is_ok());
    }
    let _ = text.parse::<Age>();
    let _ = text.parse::<Key>();
    let _ = text.parse::<Size>();
}

/// The first byte is the size of the chunks.
fn chunked(data: &[u8]) -> (usize, &[u8]) {
    data.split_first()
        .map_or((1, data), |(len, rest)| (usize::from(*len) + 1, rest))
}

fn marks(data: &[u8]) {
    let (len, bytes) = chunked(data);
    for token in [None, Some("t".to_owned())] {
        let [whole, pieces] = [usize::MAX, len].map(|len| {
            let mut tracker = Tracker::new(token.clone(), Progress::default());
            bytes
                .chunks(len)
                .for_each(|piece| tracker.feed(piece, 0, drop));
            assert_eq!(tracker.position(), bytes.len() as u64);
            tracker.progress.next_epoch();
            tracker.progress
        });
        assert_eq!(whole, pieces);
    }
}

fn rendering(data: &[u8]) {
    static PATTERN: LazyLock<Option<regex::Regex>> = LazyLock::new(|| regex::Regex::new("x$").ok());
    let (len, bytes) = chunked(data);
    let size = Size::new(2 + len as u16 % 9, 2 + len as u16 % 4).unwrap_or_default();
    let [whole, pieces] = [usize::MAX, len].map(|len| {
        let mut renderer = Renderer::new(size, String::new());
        bytes.chunks(len).for_each(|piece| renderer.feed(piece));
        renderer.finish()
    });
    assert_eq!(whole, pieces);
    assert!(!whole.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    let limits = Limits {
        head: Some(len % 3),
        tail: len % 5,
        bytes: len,
    };
    assert!(Excerpt::of(&whole, limits).text.len() <= len);
    let mut follower = Renderer::new(size, String::new());
    for piece in bytes.chunks(len) {
        follower.feed(piece);
        follower.release();
    }
    if let Some(pattern) = PATTERN.clone() {
        Matcher::new(pattern, size, Echo::new(">", "a\rb")).feed(bytes);
    }
}

fn index(data: &[u8]) {
    static DIR: LazyLock<Option<tempfile::TempDir>> = LazyLock::new(|| tempfile::tempdir().ok());
    Event::parse(data);
    let Some(journal) = DIR.as_ref().map(|dir| Journal::at(dir.path().into())) else {
        return;
    };
    assert!(journal.write("index.jsonl", data).is_ok());
    let index = journal.index();
    let next = index.tail().map(|recent| recent.next_id());
    assert!(next.is_ok_and(|next| index.command(next - 1).is_ok()));
    assert!(index.since(data.len() as u64 / 2).is_ok() && index.starts_around(1).is_ok());
    let _ = std::fs::remove_file(journal.file("index.jsonl"));
}

fn protocol(data: &[u8]) {
    if let Decoded::Request(request, len) = RecorderRequest::decode(data) {
        assert!(len <= data.len());
        assert!(
            matches!(RecorderRequest::decode(&request.encode()), Decoded::Request(again, _) if again == request)
        );
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(600))]

        #[test]
        fn noise_breaks_no_parser(data in prop::collection::vec(any::<u8>(), 0..200)) {
            // The index check keeps a directory for the life of the process.
            prop_assume!(data.first().is_none_or(|pick| pick % 6 != 4));
            super::any(&data);
        }
    }
}
