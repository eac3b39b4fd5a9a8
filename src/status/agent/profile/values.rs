//! The values in a profile that are checked as it is parsed, so that a fault has a line.

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::model::Key;

/// A regular expression in which `^` and `$` match at the ends of each row.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct ProfileRegex(Regex);

impl TryFrom<String> for ProfileRegex {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let built = RegexBuilder::new(&pattern).multi_line(true).build();
        built.map(Self).map_err(|error| {
            // The lines before the last repeat the pattern.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default();
            let cause = cause.trim_start_matches("error: ");
            format!("{pattern:?} is not a regular expression: {cause}")
        })
    }
}

impl std::ops::Deref for ProfileRegex {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}

impl ProfileRegex {
    /// Whether `pattern` is given and matches.
    pub fn finds(pattern: &Option<Self>, text: &str) -> bool {
        pattern.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    /// Whether `pattern` matches, or is not given.
    pub fn allows(pattern: &Option<Self>, text: &str) -> bool {
        pattern.as_ref().is_none_or(|regex| regex.is_match(text))
    }
}

/// A key, named as for `send --key`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct KeyName(pub Key);

impl TryFrom<String> for KeyName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let key = name.parse().map(Self);
        key.map_err(|unknown| format!("{unknown}; the keys are {}", Key::NAMES))
    }
}

pub fn yes() -> bool {
    true
}
