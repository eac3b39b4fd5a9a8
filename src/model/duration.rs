//! Durations, read and written as Go does: `1.5s`, `1h30m`, `0`.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, Instant};

const NANOS_PER_SECOND: u128 = 1_000_000_000;
const UNITS: [(&str, u128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("µs", 1_000),
    ("μs", 1_000),
    ("ms", 1_000_000),
    ("s", NANOS_PER_SECOND),
    ("m", 60 * NANOS_PER_SECOND),
    ("h", 3600 * NANOS_PER_SECOND),
];
/// About 292 years, so that adding one to the clock cannot overflow.
const MAX_NANOS: u128 = i64::MAX as u128;

/// A text that is not a duration.
#[derive(Debug, thiserror::Error)]
#[error("a duration is a number with a unit, such as 500ms, 30s or 1h30m")]
pub struct InvalidDuration;

/// A length of time. A negative one counts as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub Duration);

impl Span {
    pub const fn seconds(count: u64) -> Self {
        Self(Duration::from_secs(count))
    }

    /// The moment at which this much time will have passed.
    pub fn deadline(self) -> Instant {
        Instant::now() + self.0
    }

    /// The same for a timeout where zero means no limit.
    pub fn deadline_unless_zero(self) -> Option<Instant> {
        (!self.0.is_zero()).then(|| self.deadline())
    }

    pub fn doubled(self) -> Self {
        Self((self.0 * 2).min(Duration::from_nanos(MAX_NANOS as u64)))
    }
}

impl FromStr for Span {
    type Err = InvalidDuration;

    fn from_str(text: &str) -> Result<Self, InvalidDuration> {
        let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
        if rest == "0" {
            return Ok(Self(Duration::ZERO));
        }
        let numeric = |c: char| c.is_ascii_digit() || c == '.';
        let mut nanos = 0;
        loop {
            let (number, tail) = rest.split_at(rest.find(|c| !numeric(c)).ok_or(InvalidDuration)?);
            let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
            let (_, scale) = UNITS
                .iter()
                .find(|(u, _)| *u == unit)
                .ok_or(InvalidDuration)?;
            nanos += scaled(number, *scale).ok_or(InvalidDuration)?;
            if nanos > MAX_NANOS {
                return Err(InvalidDuration);
            }
            rest = tail;
            if rest.is_empty() {
                let nanos = if text.starts_with('-') { 0 } else { nanos };
                return Ok(Self(Duration::from_nanos(nanos as u64)));
            }
        }
    }
}

/// The decimal `number` times `scale`, rounded down.
fn scaled(number: &str, scale: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || (whole.is_empty() && fraction.is_empty()) {
        return None;
    }
    let digits = |text: &str| match text {
        "" => Some(0),
        _ => text.parse::<u64>().ok().map(u128::from),
    };
    let fraction = &fraction[..fraction.len().min(18)];
    Some(digits(whole)? * scale + digits(fraction)? * scale / 10u128.pow(fraction.len() as u32))
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self.0.as_nanos();
        let decimal = |value: u128, places: usize| {
            let scale = 10u128.pow(places as u32);
            let text = format!("{}.{:0places$}", value / scale, value % scale);
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        };
        let minutes = self.0.as_secs() / 60;
        let seconds = || decimal(nanos % (60 * NANOS_PER_SECOND), 9);
        match nanos {
            0 => write!(out, "0s"),
            1..1_000 => write!(out, "{nanos}ns"),
            1_000..1_000_000 => write!(out, "{}µs", decimal(nanos, 3)),
            1_000_000..NANOS_PER_SECOND => write!(out, "{}ms", decimal(nanos, 6)),
            _ if minutes == 0 => write!(out, "{}s", seconds()),
            _ if minutes < 60 => write!(out, "{minutes}m{}s", seconds()),
            _ => write!(out, "{}h{}m{}s", minutes / 60, minutes % 60, seconds()),
        }
    }
}

super::json_string!(Span);

/// A duration that may also be given in whole days, as in `7d`.
#[derive(Clone, Copy, Debug)]
pub struct Age(pub Duration);

impl FromStr for Age {
    type Err = InvalidDuration;

    fn from_str(text: &str) -> Result<Self, InvalidDuration> {
        match text.strip_suffix('d').map(str::parse::<u32>) {
            Some(Ok(days)) => Ok(Self(Duration::from_secs(u64::from(days) * 86_400))),
            // Read as zero, a negative age would select everything.
            _ if text.starts_with('-') => Err(InvalidDuration),
            _ => text.parse().map(|Span(length)| Self(length)),
        }
    }
}

super::json_string!(Age);

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn reads_and_writes_gos_forms() {
        for (text, shown) in [
            ("0", "0s"),
            ("-5s", "0s"),
            (".5s", "500ms"),
            ("1.s", "1s"),
            ("+1.5s", "1.5s"),
            ("30m1h", "1h30m0s"),
            ("300s", "5m0s"),
            ("1500us", "1.5ms"),
            ("10µs", "10µs"),
        ] {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for text in [
            "", "5", "1d", "s", ".s", "1..2s", "5 s", "PT5S", "1s2", "9999999h",
        ] {
            assert!(text.parse::<Span>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn an_age_may_be_in_days() {
        assert_eq!("7d".parse::<Age>().unwrap().0.as_secs(), 604_800);
        assert_eq!("36h".parse::<Age>().unwrap().0.as_secs(), 129_600);
        assert!("1.5d".parse::<Age>().is_err() && "-1h".parse::<Age>().is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn what_is_written_reads_back(nanos in 0..i64::MAX as u64, shift in 0..63u32) {
            let span = Span(Duration::from_nanos(nanos >> shift));
            prop_assert_eq!(span.to_string().parse::<Span>().unwrap(), span);
        }
    }
}
