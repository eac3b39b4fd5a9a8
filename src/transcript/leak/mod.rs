//! The leak guard: finds the recording user's paths and names in a document, in any encoding that a
//! program might apply to them by accident.

mod decode;
mod secret;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::Path;

use serde_json::Value;

use self::secret::Secret;
use super::json;
use crate::model::{Error, ErrorKind, Result};

/// How many encodings, one inside another, are undone.
const MAX_LAYERS: usize = 5;

pub struct Guard(Vec<Secret>);

/// What was found, and the encodings that hid it, from the outside in.
type Leak<'a> = (&'a Secret, Vec<&'static str>);

impl Guard {
    /// Guards the caller's own paths and names and the path `sandbox`, except for those `allowed`.
    pub fn for_caller(sandbox: &Path, allowed: &[String]) -> Self {
        let mut secrets = Secret::of_caller(sandbox);
        secrets.retain(|secret| !allowed.iter().any(|text| secret.is_covered_by(text)));
        Self(secrets)
    }

    pub fn inspect(&self, document: &Value) -> Result<()> {
        let Some((at, (secret, layers))) = self.find(document) else {
            return Ok(());
        };
        let how = match &layers[..] {
            [] => String::new(),
            _ => format!(" ({})", layers.join(", then ")),
        };
        let message = format!("{} appears at {at}{how}; nothing was written", secret.kind);
        Err(Error::new(ErrorKind::Leak, message).with_hint(
            "change the step so that it is not shown, or pass the name or path to --allow",
        ))
    }

    fn find(&self, document: &Value) -> Option<(String, Leak<'_>)> {
        // Single strings are searched first, since they give the most exact pointer.
        let single = json::nodes(document, "").find_map(|node| {
            let found = match node.value {
                Value::String(text) => self.in_text(text),
                Value::Object(members) => members.keys().find_map(|name| self.in_text(name)),
                _ => None,
            };
            Some((node.at, found?))
        });
        single.or_else(|| {
            let mut nodes = json::nodes(document, "");
            nodes.find_map(|node| Some((node.at, self.among_members(node.value)?)))
        })
    }

    /// Searches `text` under every combination of encodings.
    fn in_text(&self, text: &str) -> Option<Leak<'_>> {
        let mut pending = VecDeque::from([(text.to_owned(), Vec::new())]);
        let mut seen = HashSet::new();
        while let Some((text, layers)) = pending.pop_front() {
            // A terminal breaks a long line anywhere.
            if let Some(secret) = self.in_pieces(text.lines().map(str::trim)) {
                return Some((secret, layers));
            }
            for (name, decode) in decode::ALL.iter().filter(|_| layers.len() < MAX_LAYERS) {
                let decoded = decode(&text);
                if !decoded.is_empty() && decoded != text && seen.insert(decoded.clone()) {
                    pending.push_back((decoded, [&layers[..], &[*name]].concat()));
                }
            }
        }
        None
    }

    /// Searches the pieces joined together. The edge of a piece counts as a word boundary.
    fn in_pieces<'t>(&self, pieces: impl Iterator<Item = &'t str>) -> Option<&Secret> {
        let (mut joined, mut boundaries) = (String::new(), Vec::new());
        for piece in pieces {
            boundaries.push(joined.len());
            joined.push_str(&piece.to_lowercase());
        }
        self.0
            .iter()
            .find(|secret| secret.is_in(&joined, &boundaries))
    }

    /// Searches for a secret that is split over the strings of one array or object.
    fn among_members(&self, value: &Value) -> Option<Leak<'_>> {
        // An array's strings are in order, and so are its objects' members of the same name.
        let mut series: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
        match value {
            Value::String(text) => {
                let inside = json::embedded(text)?;
                let mut nodes = json::nodes(&inside, "");
                return nodes.find_map(|node| self.among_members(node.value));
            }
            Value::Object(members) => {
                series.insert(None, members.values().filter_map(Value::as_str).collect());
            }
            Value::Array(items) => {
                series.insert(None, items.iter().filter_map(Value::as_str).collect());
                for (name, value) in items.iter().filter_map(Value::as_object).flatten() {
                    series.entry(Some(name)).or_default().extend(value.as_str());
                }
            }
            _ => {}
        }
        let mut series = series.values().filter(|pieces| pieces.len() > 1);
        let (secret, layers) = series.find_map(|pieces| {
            let shuffled = || {
                let pieces = Vec::from_iter(pieces.iter().map(|piece| piece.to_lowercase()));
                let mut secrets = self.0.iter();
                let secret = secrets.find(|secret| secret.is_spelled_by(&pieces))?;
                Some((secret, Vec::new()))
            };
            let in_order = self.in_text(&pieces.join("\n"));
            in_order.or_else(|| value.is_object().then(shuffled)?)
        })?;
        let layers = [&["split over several strings"], &layers[..]].concat();
        Some((secret, layers))
    }
}

#[cfg(test)]
mod tests;
