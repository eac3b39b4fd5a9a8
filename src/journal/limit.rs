//! How much of its output a journal keeps.
//!
//! Older output is cut out of `raw.log` as a hole, so every offset stays where it was. What is
//! kept follows from the log's length alone, and the recorder and its readers agree without asking.

use std::str::FromStr;

use serde::Serialize;

use super::Journal;
use crate::sys;

/// Below this, the journal's other files would take it past twice its limit.
const LEAST: u64 = 64 << 10;
/// File systems free whole blocks.
const BLOCK: u64 = 4 << 10;
/// Output is dropped in steps of this fraction of the limit.
const STEPS: u64 = 8;

#[derive(Debug, thiserror::Error)]
#[error("a journal's limit is a size of at least 64K, such as 64M or 2G, or 0 for none")]
pub struct InvalidLimit;

/// A number of bytes, or 0 for no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JournalLimit(u64);

impl JournalLimit {
    pub const NONE: Self = Self(0);

    pub const fn of(bytes: u64) -> Self {
        Self(bytes)
    }

    pub fn is_set(self) -> bool {
        self != Self::NONE
    }

    /// The first offset that a log of this length still has.
    pub fn kept_from(self, len: u64) -> u64 {
        let step = self.0 / STEPS / BLOCK * BLOCK;
        let steps = len.saturating_sub(self.0).checked_div(step);
        steps.unwrap_or(0) * step
    }
}

impl FromStr for JournalLimit {
    type Err = InvalidLimit;

    fn from_str(text: &str) -> Result<Self, InvalidLimit> {
        let text = text.trim().to_ascii_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let shift = match unit {
            "" | "b" => 0,
            "k" | "kb" | "kib" => 10,
            "m" | "mb" | "mib" => 20,
            "g" | "gb" | "gib" => 30,
            "t" | "tb" | "tib" => 40,
            _ => return Err(InvalidLimit),
        };
        let number: f64 = number.trim_end().parse().map_err(|_| InvalidLimit)?;
        let bytes = number * (1u64 << shift) as f64;
        let is_valid = bytes == 0.0 || (LEAST as f64..i64::MAX as f64).contains(&bytes);
        is_valid.then_some(Self(bytes as u64)).ok_or(InvalidLimit)
    }
}

impl std::fmt::Display for JournalLimit {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl Serialize for JournalLimit {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

crate::model::json_string!(JournalLimit);

impl Journal {
    /// Fails if the journal's file system cannot free part of a file. The log must still be empty.
    pub fn require_holes(&self) -> std::io::Result<()> {
        sys::punch_hole(&self.raw_for_writing()?, 0..BLOCK)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_limit_is_a_size_in_binary_units() {
        for (text, bytes) in [
            ("64M", 64 << 20),
            ("64 MiB", 64 << 20),
            ("1.5g", 3 << 29),
            ("65536", 64 << 10),
            ("0", 0),
        ] {
            assert_eq!(text.parse().ok(), Some(JournalLimit(bytes)), "{text}");
        }
        for text in [
            "", "M", "-1M", "63K", "64", "1e9", "nan", "64MM", "9999999T",
        ] {
            assert!(text.parse::<JournalLimit>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn at_least_the_limit_is_kept_and_little_more(limit in LEAST..1 << 30, len in 0..1u64 << 34) {
            let from = JournalLimit(limit).kept_from(len);
            prop_assert!((limit.min(len)..=limit + limit / STEPS).contains(&(len - from)));
            prop_assert_eq!((from % BLOCK, JournalLimit::NONE.kept_from(len)), (0, 0));
        }
    }
}
