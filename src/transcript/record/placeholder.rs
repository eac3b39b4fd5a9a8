//! Replaces what differs between runs, paths and server generations, with fixed placeholders in
//! results, and the placeholders with the real values in arguments.

use anyhow::Context as _;
use serde_json::{Map, Value, json};

use crate::core::topology::Topology;
use crate::model::Result;
use crate::transcript::json;

/// A shorter generation could be part of any other text.
const MIN_GENERATION: usize = 8;

pub struct Placeholders {
    /// Each real path and its placeholder.
    paths: Vec<(String, String)>,
    /// In the order in which they were first seen.
    generations: Vec<String>,
}

impl Placeholders {
    pub fn new(paths: Vec<(String, String)>) -> Self {
        let generations = Vec::new();
        Self { paths, generations }
    }

    pub fn state(&mut self, state: &Topology) -> Result<Topology> {
        let fixed = serde_json::from_value(self.result(&json!(state)));
        Ok(fixed.context("cannot rewrite the state of tmux")?)
    }

    /// `value` with placeholders, as it is stored.
    pub fn result(&mut self, value: &Value) -> Value {
        self.learn(value);
        json::rewritten(value, &|text| {
            let mut text = text.to_owned();
            for (real, fixed) in &self.paths {
                text = text.replace(real, fixed);
                // JSON in a string may have its slashes escaped.
                text = text.replace(&real.replace('/', r"\/"), &fixed.replace('/', r"\/"));
            }
            let generations = self.generations.iter().enumerate();
            generations.fold(text, |text, (n, real)| text.replace(real, &token(n)))
        })
    }

    fn learn(&mut self, value: &Value) {
        for node in json::nodes(value, "") {
            let text = node.value.as_str().unwrap_or_default();
            if let Some(inside) = json::embedded(text) {
                self.learn(&inside);
            } else if node.name == "generation"
                && text.len() >= MIN_GENERATION
                // An error may quote a placeholder that matched no generation.
                && !text.starts_with("generation-")
                && !self.generations.iter().any(|known| known == text)
            {
                self.generations.push(text.into());
            }
        }
    }

    /// `arguments` with the real values, as they are sent.
    pub fn live(&self, arguments: &Map<String, Value>) -> Value {
        json::rewritten(&arguments.clone().into(), &|text| {
            let mut generations = self.generations.iter().enumerate();
            if let Some((_, real)) = generations.find(|(n, _)| token(*n) == text) {
                return real.clone();
            }
            let paths = self.paths.iter();
            paths.fold(text.into(), |text, (real, fixed)| {
                replace_path(&text, fixed, real)
            })
        })
    }
}

fn token(index: usize) -> String {
    format!("generation-{}", index + 1)
}

/// Replaces `path` where it is a whole path or the start of one, and not in `/a/sandbox` or
/// `/sandboxes`.
fn replace_path(text: &str, path: &str, with: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-.~".contains(c);
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(path) {
        let end = start + path.len();
        if !text[..start].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
            replaced.extend([&text[copied..start], with]);
            copied = end;
        }
    }
    replaced + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_stored_is_sent_as_it_was() {
        let mut placeholders = Placeholders::new(vec![("/tmp/x1".into(), "/sandbox".into())]);
        let real = json!({"generation": "12-1700000000", "cwd": "cd '/tmp/x1/a' /tmp/x1"});
        let stored = placeholders.result(&real);
        let fixed = json!({"generation": "generation-1", "cwd": "cd '/sandbox/a' /sandbox"});
        assert_eq!(stored, fixed);
        assert_eq!(placeholders.live(stored.as_object().unwrap()), real);
        let others = json!({"a": "generation-2", "b": "/srv/sandbox /sandboxes ./sandbox"});
        assert_eq!(placeholders.live(others.as_object().unwrap()), others);
    }
}
