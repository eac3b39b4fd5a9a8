//! The order of a result's members. Clients show a model only the start of a large result, so what
//! happened has to come before what was printed. A `Value` keeps its members in alphabetical order.

use serde::{Serialize, Serializer};
use serde_json::Value;

const FIRST: [&str; 7] = [
    "schema",
    "ok",
    "status",
    "error",
    "exit_code",
    "prompt",
    "next",
];
const LAST: &str = "output";

/// A value that is written with the members of each object in that order.
pub struct InReadingOrder<'a>(pub &'a Value);

fn rank(member: &str) -> usize {
    let leading = FIRST.iter().position(|first| *first == member);
    leading.unwrap_or(FIRST.len() + usize::from(member == LAST))
}

impl Serialize for InReadingOrder<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(members) => {
                let mut members = Vec::from_iter(members);
                members.sort_by_key(|(name, _)| rank(name));
                out.collect_map(members.into_iter().map(|(name, value)| (name, Self(value))))
            }
            Value::Array(items) => out.collect_seq(items.iter().map(Self)),
            plain => plain.serialize(out),
        }
    }
}
